"""Draw the random convolutions, and fit a ridge regression on them at each of several times."""

from concurrent.futures import Executor, wait
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from contime.early.lookahead.batch import SeriesRunner
from contime.early.lookahead.classifier.ensemble import no_classifier
from contime.early.lookahead.classifier.prefixes import PrefixRows
from contime.early.lookahead.features.intervals import MEASURES, bin_scores, quantile_edges
from contime.early.lookahead.features.shapes import (
    CLOSED,
    SLACK,
    TAPS,
    WIDTH,
    Shapes,
    Tracks,
    pass_stage,
)
from contime.early.lookahead.features.summaries import Scale
from contime.early.lookahead.series_kernel import Observations

BANKS, MOST_TRACKS = 16, 32  # with more tracks than banks, each has one
LEAST_VALUES = 8  # that a variable has in the mean series, if it is to have a shape
MOST_POINTS = 512
STAGES, CROWDING = 32, 1.7  # stage i is at (i / STAGES)^CROWDING: waiting is dearest early on
QUEUED = 8  # stages whose features are held at a time
LEAST_SERIES = 8  # that reach a stage
PENALTIES = np.array([0.01, 0.04, 0.15, 0.6, 2.5, 10], np.float32)  # × mean squared length
BINNED = 0.15  # what the intervals' bins add to that length, beside 1 from the kernels


class Readouts(NamedTuple):
    models: list[Shapes]  # one without each fold, then one on all the series
    scores: np.ndarray  # [rows, outputs] held-out, at each prefix of these series


def fit_shapes(
    scale: Scale,
    series: list[Observations],
    ends: np.ndarray,
    rows: PrefixRows,
    rng: np.random.Generator,
    threads: Executor,
) -> Readouts | None:
    """Fit the convolutions to `series`, whose prefixes are `rows`; None if all are sparse."""
    bare = _grid(scale, series)
    if bare is None:
        return None
    runner = SeriesRunner(scale, no_classifier()._replace(shapes=bare))
    tracks = [memory.tracks for memory in runner.memories_at(series, ends)]
    history = np.array([own.history for own in tracks])
    closed = np.array([own.counts[CLOSED] for own in tracks])
    stages = 1 + np.unique(np.rint(np.linspace(0, 1, STAGES) ** CROWDING * (bare.stages[0] - 1)))
    stages = stages[(closed[:, None] >= stages).sum(axis=0) >= LEAST_SERIES].astype(np.int64)
    if stages.max(initial=0) < TAPS:
        return None
    padding = history.shape[2] // 2
    history = np.ascontiguousarray(history[:, :, padding - stages[-1] : padding + stages[-1]])
    shapes = _draw(bare._replace(stages=stages), history, np.minimum(closed, stages[-1]), rng)

    pooled = np.tile(Tracks.blank(shapes).pooled, (len(series), 1, 1, 1))
    measures = np.empty((len(series), len(shapes.tracked) * MEASURES), np.float32)
    targets, fold = rows.targets[:: rows.per_series], rows.fold[:: rows.per_series]
    # A stage learns from the series that are still observed then, as it will meet no other.
    running, jobs = [np.flatnonzero(closed >= points) for points in stages], []
    for stage, own in enumerate(running):
        pass_stage(shapes, stage, own, history, pooled, measures)
        seen = pooled[own], measures[own], targets[own], fold[own]
        jobs.append(threads.submit(_fit_stage, *seen, rows.folds))
        wait(jobs[:-QUEUED])
    fits, held_out = zip(*(job.result() for job in jobs), strict=True)
    scores = np.zeros((len(series), 1 + len(stages), rows.outputs))
    for stage, own in enumerate(running):
        scores[own, 1 + stage] = held_out[stage]
    models = []
    for by_stage in zip(*fits, strict=True):
        fields: Any = {name: np.array([own[name] for own in by_stage]) for name in by_stage[0]}
        models.append(shapes._replace(**fields))
    passed = _passed(shapes, series, rows.times.reshape(len(series), -1))
    return Readouts(
        models, scores[np.arange(len(series))[:, None], passed].reshape(-1, rows.outputs)
    )


def _grid(scale: Scale, series: list[Observations]) -> Shapes | None:
    """Choose the variables to track and a grid step to suit their usual gap, with no kernel yet."""
    inside = [(time, variable[time <= scale.horizon]) for time, variable, _ in series]
    counts = np.sum([np.bincount(own, minlength=len(scale.centre)) for _, own in inside], axis=0)
    tracked = np.argsort(-counts, kind="stable")[:MOST_TRACKS]
    tracked = tracked[counts[tracked] >= LEAST_VALUES * len(series)]
    by_track = [time[: len(own)][own == v] for v in tracked for time, own in inside]
    gaps = np.diff(np.concatenate([[], *by_track]))
    if not (gaps > 0).any():
        return None
    gap = np.median(gaps[gaps > 0])
    grid_step = float(gap * np.ceil(scale.horizon / gap / MOST_POINTS))
    return Shapes(
        grid_step,
        tracked,
        dilation=np.zeros(0, np.int64),
        taps=np.zeros((0, TAPS + 1, WIDTH), np.float32),
        stages=np.array([int(scale.horizon / grid_step + SLACK) + 1]),
        readout=np.zeros((0, 1, 0), np.float32),
        middle=np.zeros((0, 0), np.float32),
        intercept=np.zeros((0, 1)),
        gain=np.zeros((3, 2)),
        edges=np.zeros((0, 0, 0), np.float32),
        by_bin=np.zeros((0, 0, 1, 1), np.float32),
    )


def _draw(
    shapes: Shapes, history: np.ndarray, closed: np.ndarray, rng: np.random.Generator
) -> Shapes:
    """Draw kernels that sum to 0. Each is biased to be just off 0 at a random point and series."""
    tracks, points = len(shapes.tracked), shapes.stages[-1]
    banks, widest = max(BANKS, tracks), points // (TAPS - 1)
    bank = np.arange(banks)[:, None, None]
    dilation = (widest + 1) ** ((bank // tracks + 0.5) * tracks / banks)
    dilation = np.minimum(dilation, widest).astype(np.int64)
    taps = rng.normal(size=(banks, TAPS, WIDTH))
    taps -= taps.mean(axis=1, keepdims=True)
    series = rng.choice(len(history), (banks, 1, WIDTH), p=closed / closed.sum())
    at = points + rng.integers(closed[series]) - np.arange(TAPS)[::-1, None] * dilation
    response = (taps * history[series, bank % tracks, at]).sum(axis=1, keepdims=True)
    taps = np.concatenate([taps, -response - 1e-3], axis=1, dtype=np.float32)
    return shapes._replace(dilation=dilation.ravel(), taps=taps)


def _fit_stage(
    pooled: np.ndarray, measures: np.ndarray, targets: np.ndarray, fold: np.ndarray, folds: int
) -> tuple[list[dict[str, np.ndarray]], np.ndarray]:
    """Fit this stage's part of each field of `Shapes`, in each model; give held-out scores."""
    edges, count = quantile_edges(measures), len(pooled)
    above = (measures[:, :, None] > edges).reshape(count, -1)
    features = np.concatenate([pooled.reshape(count, -1), above], axis=1)
    middle = features.mean(axis=0)
    features -= middle
    variance, variance_above = np.split(
        np.einsum("ij,ij->j", features, features) / count, cut := [pooled[0].size]
    )
    # A feature that hardly varies must not be blown up to the size of the others.
    spread = np.sqrt(variance).reshape(pooled.shape[1:])
    width = (spread + 0.1 * spread.mean(axis=(0, 2), keepdims=True) + 1e-3).ravel()
    even = np.sqrt((variance_above.sum() + 1) / (BINNED * (variance / width**2).sum() + 1))
    width = np.append(width, np.full_like(variance_above, even))
    features /= width
    weights, intercepts, scores = _ridge(features, targets, fold, folds)
    readouts, by_edge = np.split(weights / width, cut, axis=2)
    middle, passed = np.split(middle, cut)
    by_edge = by_edge.reshape(*weights.shape[:2], *edges.shape)
    each = zip(readouts, intercepts, bin_scores(by_edge, passed.reshape(edges.shape)), strict=True)
    shared = {"middle": middle, "edges": edges}
    return [shared | {"readout": r, "intercept": i, "by_bin": b} for r, i, b in each], scores


def _ridge(
    features: np.ndarray, targets: np.ndarray, fold: np.ndarray, folds: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit ridge regressions without each fold, then with all; give held-out scores too.

    The features are centred. With G the inverse of the penalised Gram matrix and a = G y, leaving
    out the rows B gives them the residuals G[B, B]⁻¹ a[B], so one factoring serves every fold
    and penalty.
    """
    gram = features @ features.T
    length = max(float(gram.diagonal().mean()), 1.0)
    values, vectors = linalg.eigh(gram / length + 1, driver="evd")  # the 1 stands for an intercept
    inverses = (1 / (values + PENALTIES[:, None]))[:, None]  # [penalties, 1, series]
    y = (targets - 1 / max(2, targets.shape[1])).astype(np.float32)
    along, residuals = vectors.T @ y, np.empty((len(PENALTIES), *y.shape), np.float32)
    held = [np.flatnonzero(fold == k) for k in range(folds)]
    for out in held:
        rows = vectors[out] * inverses
        residuals[:, out] = np.linalg.solve(rows @ vectors[out].T, rows @ along)
    errors = (residuals**2).mean(axis=(1, 2), dtype=float)
    error, residual, inverse = (each[errors.argmin()] for each in (errors, residuals, inverses))
    without = [along - vectors[out].T @ residual[out] for out in held]
    duals, scores = vectors * inverse @ np.array([*without, along]), y - residual
    # As in linear discriminant analysis, this turns a regression's scores into log-odds.
    gain = (4 if y.shape[1] == 1 else y.shape[1]) / (error / (y**2).mean() + 0.1)
    duals = (gain * duals).transpose(0, 2, 1)
    weights = (duals.reshape(-1, len(y)) / length).astype(np.float32) @ features
    weights = weights.reshape(*duals.shape[:2], -1)
    return weights, duals.sum(axis=2, dtype=float), gain * scores


def _passed(shapes: Shapes, series: list[Observations], times: np.ndarray) -> np.ndarray:
    """[series, prefixes] the number of stages that observations have closed by `times`."""
    closed = np.empty(times.shape)
    for i, (own, _, _) in enumerate(series):
        latest = np.append(-np.inf, own)[own.searchsorted(times[i], "right")]
        closed[i] = latest / shapes.grid_step + SLACK + 1
    return shapes.stages.searchsorted(closed, "right")
