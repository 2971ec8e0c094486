"""Fit the trees, the linear model and the convolutions, and weigh them by held-out scores."""

from concurrent.futures import Executor

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Progress
from contime.early.lookahead.batch import each_series
from contime.early.lookahead.classifier.calibration import calibrate
from contime.early.lookahead.classifier.ensemble import Classifier
from contime.early.lookahead.classifier.linear import fit_linear
from contime.early.lookahead.classifier.prefixes import PrefixRows
from contime.early.lookahead.classifier.trees import FEW_ROUNDS, MOST_ROUNDS, bin_rows, fit_trees
from contime.early.lookahead.features.readout import Readouts, fit_shapes
from contime.early.lookahead.features.summaries import Scale

# The series on which shapes are tried, and the most that they learn from: the work is cubic.
PILOT, MOST_SHAPED = 400, 1500
CLEARLY = 2.0  # standard errors
WORTHWHILE = 0.02  # of the log loss


def fit_classifiers(
    scale: Scale,
    series: SeriesSet,
    rows: PrefixRows,
    rng: np.random.Generator,
    threads: Executor,
    progress: Progress,
) -> list[Classifier]:
    """Fit a classifier without each fold, and then one on all series."""
    order, seed = rng.permutation(len(series)), int(rng.integers(2**31))
    each, ends = each_series(scale, series), np.minimum(series.end, scale.horizon)

    def shapes_on(count: int) -> tuple[np.ndarray, Readouts | None]:
        some = np.sort(order[:count])
        used, own = rows.of(some), [each[i] for i in some]
        return used, fit_shapes(scale, own, ends[some], rows.take(used), rng, threads)

    progress("trying shapes", 0.05)
    binned, linear = threads.submit(bin_rows, rows), threads.submit(fit_linear, rows)
    used, shaped = shapes_on(PILOT)
    linears, linear_scores = linear.result()

    def loss(*kinds: np.ndarray) -> np.ndarray:
        """[series] in the pilot."""
        return calibrate(rows.take(used), np.stack(kinds)).loss.reshape(-1, rows.per_series).sum(1)

    def report(done: float) -> None:
        progress("training the classifier", 0.15 + 0.6 * done)

    # Where shapes do most of the work, a few trees add as much as many.
    to_beat = loss(shaped.scores).sum() if shaped else np.inf
    for rounds in [FEW_ROUNDS] * int(to_beat < loss(linear_scores[used]).sum()) + [MOST_ROUNDS]:
        forests, scores = fit_trees(rows, binned.result(), rounds, seed, threads, report)
        scores += linear_scores
        alone = loss(scores[used])
        if to_beat < alone.sum():
            break
    if shaped and not _clearly_lower(loss(scores[used], shaped.scores), alone):
        shaped = None
    if shaped and len(series) > PILOT:
        used, shaped = shapes_on(MOST_SHAPED)
    if shaped:
        rows, kinds = rows.take(used), np.stack([scores[used], shaped.scores])
    else:
        kinds = scores[None]
    pooled = calibrate(rows, kinds).knots

    def without(fold: int) -> Classifier:
        seen = np.flatnonzero(rows.fold != fold)
        knots = (
            pooled
            if fold == rows.folds
            else calibrate(rows.take(seen), kinds[:, seen], pooled).knots
        )
        own = np.hstack([knots[:, :2], knots[:, -rows.outputs :]])
        shapes = shaped.models[fold]._replace(gain=knots[:, 2:4].copy()) if shaped else None
        return Classifier(*forests[fold], *linears[fold], own, shapes)

    return list(threads.map(without, range(rows.folds + 1)))


def _clearly_lower(loss: np.ndarray, before: np.ndarray) -> bool:
    gains = before - loss
    return gains.sum() > max(WORTHWHILE * before.sum(), CLEARLY * gains.std() * np.sqrt(len(gains)))
