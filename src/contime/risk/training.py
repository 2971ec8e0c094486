"""Train the classifier of a rolling risk on a sample of rows, and predict held-out stays."""

from typing import Any

import lightgbm
import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Progress
from contime.early.lookahead.batch import each_series, inputs_at
from contime.early.lookahead.classifier.contributions import Background
from contime.early.lookahead.classifier.ensemble import Classifier, no_classifier
from contime.early.lookahead.classifier.linear import MOST_INPUTS, Ridge, fit_linear
from contime.early.lookahead.classifier.prefixes import PrefixRows
from contime.early.lookahead.classifier.trees import Forest, base_parameters, flatten, silence
from contime.early.lookahead.features.summaries import NAMES, Scale, fit_scale, input_count
from contime.early.lookahead.series_kernel import Observations
from contime.early.observations import only
from contime.evaluation import folds
from contime.risk.classifier import RollingClassifier
from contime.risk.targets import Targets
from contime.threads import all_cores

# Summaries of a variable that seldom changes would only help the trees to recognise patients.
OF_MEASURED = "pulse since"
OF_CHANGING = "recent level drift"
CHANGING = 8  # the variables that change most often; any that come near the first count too
TIME_UNIT = 8  # of `within`: the unit of time for the summaries
POSITIVE_ROWS, NEGATIVE_ROWS = 20_000, 60_000  # the most; rows of one stay are alike
CELLS = 25_000_000  # the most rows × inputs, when there are very many variables
HELD_OUT_EVENTS = 300  # enough to calibrate on, so that further folds need not be trained
ROUNDS, RATE = 200, 0.06
BACKGROUND = 500  # rows, against which explanations are measured


def train(
    series: SeriesSet, targets: Targets, groups: np.ndarray, seed: int, progress: Progress
) -> tuple[RollingClassifier, np.ndarray, np.ndarray]:
    """Fit an uncalibrated model. Also give some stays' positions, and their held-out risks."""
    progress("summarising stays", 0.0)
    rng = np.random.default_rng(seed)
    scale = fit_scale(series, np.inf)._replace(horizon=TIME_UNIT * targets.within)
    each = each_series(scale, series)
    columns = _columns(scale, each, series.end)
    sampled = _sample(targets.positive, len(columns), rng)
    rows, labels = only(targets.rows, sampled), targets.positive[sampled]
    inputs = inputs_at(scale, each, np.split(rows.time, rows.offsets[1:-1]), columns)
    # Signs are clearest just before an event, so positive rows count less the earlier they are.
    weight = np.where(labels, 1 - 0.85 * targets.remaining[sampled] / targets.within, 1) ** 2
    parameters = base_parameters(inputs) | _parameters(labels, seed)
    binned = lightgbm.Dataset(inputs, labels, weight=weight, params=base_parameters(inputs))
    binned.construct()
    held = _held_out(targets.eventful, groups, seed)
    fold = np.select([np.isin(rows.owner, stays) for stays in held], range(len(held)), len(held))

    def trees(seen: np.ndarray) -> Forest:
        booster = lightgbm.Booster(parameters, binned.subset(np.flatnonzero(seen).tolist()))
        for _ in range(ROUNDS):
            booster.update()
        return flatten(booster, ROUNDS)

    progress("training the classifier", 0.2)
    with all_cores(silence) as threads:
        forests = threads.map(trees, [fold >= 0, *(fold != k for k in range(len(held)))])
        *ridges, ridge = _ridges(inputs, labels, weight, fold, len(series))
        sample = inputs[:: max(1, len(inputs) // BACKGROUND)]
        pairs = zip(forests, [ridge, *ridges], strict=False)
        final, *blind = (_assemble(scale, columns, *pair, sample) for pair in pairs)
    progress("predicting held-out stays", 0.7)
    risk = np.full(len(targets.positive), np.nan)
    for model, stays in zip(blind, held, strict=True):
        own = np.isin(targets.rows.owner, stays)
        risk[own] = model.risks(series.take(stays), targets.rows.take(stays))
    return final, np.sort(np.concatenate(held)), risk[~np.isnan(risk)]


def _columns(scale: Scale, each: list[Observations], ends: np.ndarray) -> np.ndarray:
    """Choose the inputs: the time, the latest of every variable, and trends of the commonest."""
    some, variables = slice(None, None, 1 + len(each) // 500), np.arange(len(scale.centre))

    def of(names: str, chosen: np.ndarray) -> np.ndarray:
        return np.concatenate([1 + NAMES.index(n) * len(variables) + chosen for n in names.split()])

    final = inputs_at(scale, each[some], ends[some, None], of("count spread", variables))
    count, spread = np.hsplit(final, 2)
    changes = (count * (spread > 0)).sum(axis=0)  # `count` is a logarithm
    least = min(np.sort(changes)[-CHANGING:][0], changes.max() / 2)
    trends = of(OF_CHANGING, np.flatnonzero((changes >= least) & (changes > 0)))
    measured = of(OF_MEASURED, variables[~scale.static])
    return np.concatenate([[0], of("last", variables), measured, trends]).astype(np.uint32)


def _sample(positive: np.ndarray, width: int, rng: np.random.Generator) -> np.ndarray:
    """Mark [rows] to train on. Calibration undoes the change in the share of positives."""
    room = min(1.0, CELLS / width / (POSITIVE_ROWS + NEGATIVE_ROWS))
    share = room * np.where(
        positive, POSITIVE_ROWS / positive.sum(), NEGATIVE_ROWS / (~positive).sum()
    )
    return rng.random(len(positive)) < share


def _held_out(eventful: np.ndarray, groups: np.ndarray, seed: int) -> list[np.ndarray]:
    """Cut the stays into folds by patient, and keep as many as calibration needs."""
    held = [aside for _, aside in folds.cut(eventful.astype(int), groups, folds.FOLDS, seed)]
    events = np.cumsum([eventful[stays].sum() for stays in held])
    return held[: events.searchsorted(HELD_OUT_EVENTS) + 1]


def _parameters(labels: np.ndarray, seed: int) -> dict[str, Any]:
    return {
        "objective": "binary",
        "learning_rate": RATE,
        "min_data_in_leaf": int(np.clip(len(labels) / 200, 5, 100)),
        "lambda_l2": max(labels.sum() / 80, 1),
        "feature_fraction": 0.2,
        "seed": seed,
    }


def _ridges(
    inputs: np.ndarray, labels: np.ndarray, weight: np.ndarray, fold: np.ndarray, stays: int
) -> list[Ridge]:
    """Fit lookahead's linear model without each fold, and then on all rows."""
    time, share = inputs[:, :1].clip(0, 1), np.average(labels, weights=weight)
    rows = PrefixRows(
        np.hstack([time, inputs[:, 1:MOST_INPUTS]]),
        time,
        labels.astype(int),
        weight / weight.mean(),
        fold,
        np.array([1 - share, share]),
        per_series=max(1, len(labels) // stays),
        folds=int(fold.max()) + 1,
    )
    return fit_linear(rows)[0]


def _assemble(
    scale: Scale, columns: np.ndarray, forest: Forest, ridge: Ridge, sample: np.ndarray
) -> RollingClassifier:
    """Join trees and a linear model of those `columns` into a classifier of all the inputs."""

    def widened(array: np.ndarray) -> np.ndarray:
        wide = np.zeros((*array.shape[:-1], input_count(scale)), np.float32)
        wide[..., columns[: array.shape[-1]]] = array
        return wide

    narrow = Classifier(*forest, *ridge, no_classifier().calibration)
    cover, terms = Background.of(narrow, sample)
    linear: Any = {name: widened(getattr(ridge, name)) for name in ("bounds", "weight", "change")}
    classifier = narrow._replace(split=columns[forest.split], **linear)
    return RollingClassifier(scale, classifier, Background(cover, widened(terms)))
