"""Fit lookahead: a classifier on all series, and a halting rule on its held-out predictions."""

from dataclasses import replace

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Progress, Task
from contime.early.lookahead.classifier.blending import fit_classifiers
from contime.early.lookahead.classifier.contributions import Background
from contime.early.lookahead.classifier.prefixes import FOLDS, cut_folds, sample_prefixes
from contime.early.lookahead.classifier.trees import silence
from contime.early.lookahead.features.summaries import fit_scale
from contime.early.lookahead.frontier import Frontier
from contime.early.lookahead.model import LookaheadModel
from contime.early.lookahead.paths import Paths
from contime.threads import all_cores

MOST_PATHS = 6000  # enough to place a mean halt within 0.005
BACKGROUND = 500  # prefixes from which explanations learn what is typical


def _groups(task: Task) -> np.ndarray:
    """Number the groups of the training and then the validation series, for cross-validation."""
    each_alone = np.arange(len(task.train) + len(task.validation))
    if task.train_groups is None:
        return each_alone
    names, groups = np.unique(task.train_groups, return_inverse=True)
    if task.validation_groups is not None:
        others = np.unique(task.validation_groups, return_inverse=True)[1]
    elif FOLDS <= len(names) < len(groups):
        others = np.zeros(len(task.validation), int)  # they may overlap each other too
    else:
        return each_alone
    groups = np.concatenate([groups, len(names) + others])
    return groups if groups.any() else each_alone


def train(task: Task, progress: Progress) -> LookaheadModel:
    """Fit a model that waits for the whole series, and can take other operating points."""
    rng = np.random.default_rng(task.seed)
    progress("summarising prefixes", 0.0)
    series = SeriesSet.join([task.train, task.validation])
    labels = np.concatenate([task.train_labels, task.validation_labels])
    fold = cut_folds(labels, _groups(task))
    scale = fit_scale(series, task.horizon)
    rows = sample_prefixes(scale, series, labels, fold, task.classes, rng)
    traced = np.zeros(len(series), bool)
    traced[rng.permutation(len(series))[:MOST_PATHS]] = True

    with all_cores(silence) as threads:
        classifiers = fit_classifiers(scale, series, rows, rng, threads, progress)
    typical = rows.inputs[rng.choice(len(rows.inputs), BACKGROUND)]
    *blind, final = (LookaheadModel(scale, c, Background.of(c, typical)) for c in classifiers)
    progress("learning when to stop", 0.85)
    held = [np.flatnonzero(fold == k) for k in range(rows.folds)]
    sample = [index[traced[index]] for index in held]
    traces = [
        own for m, index in zip(blind, sample, strict=True) for own in m.trace(series.take(index))
    ]
    order = np.concatenate(sample)
    frontier = Frontier(Paths.join(traces), labels[order], fold[order])

    progress("learning when to stop", 1.0)
    folds = tuple(zip(held, blind, strict=True))
    return replace(final, tables=frontier.tables, frontier=frontier, blind=folds)
