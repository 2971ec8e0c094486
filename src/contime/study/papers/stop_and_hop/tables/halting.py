"""Compare when Stop&Hop halts with the signals (Figure 8b), and count its decisions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from contime.evaluation.bootstrap import TOLERANCE, Estimate
from contime.evaluation.scores import weighted_mean
from contime.study.analysis.curves import Curves
from contime.study.analysis.results import Key, Replicate, Results
from contime.study.analysis.tables import Row, stack
from contime.study.papers.stop_and_hop.published import (
    ACCURATE,
    BIMODAL_LAMBDA,
    EMBEDDING_STEP,
    HOP_VARIANTS,
    METHOD,
    SYNTHETIC,
)

_SLACK = 1e-5  # of a step, so that a stored 0.3 counts as 0.3


def on_embeddings(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Move each halt to the last embedding that it saw, and each signal to the first to hold it.

    A policy that hops and stops as soon as it has seen the signal then matches it exactly.
    """
    halts = np.floor(rows["halt_time"].to_numpy(float) / EMBEDDING_STEP + _SLACK)
    signals = np.ceil(rows["signal_time"].to_numpy() / EMBEDDING_STEP - _SLACK).clip(1)
    return halts * EMBEDDING_STEP, signals * EMBEDDING_STEP


def with_signals(results: Results, dataset: str, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.merge(results.dataset(dataset).units[["id", "signal_time"]], on="id")


def ks_distance(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[resamples] the Kolmogorov–Smirnov distance between two times of the same [rows] series."""
    times = np.concatenate([first, second]).round(6)
    order = np.argsort(times)
    lead = np.concatenate([weights, -weights])[order].cumsum(axis=0)
    last_of_ties = np.diff(times[order], append=np.inf) > 0
    return np.abs(lead[last_of_ties]).max(axis=0) / weights.sum(axis=0, dtype=np.float64)


def correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[resamples] Pearson's, between two times of the same [rows] series; 0 for a constant."""
    x, y = first - first.mean(), second - second.mean()
    mx, my, xx, yy, xy = weighted_mean(np.stack([x, y, x * x, y * y, x * y]), weights.astype(float))
    return (xy - mx * my) / np.sqrt(np.maximum((xx - mx**2) * (yy - my**2), 1e-12))


def against_signals(
    results: Results, key: Key, knob: float, statistic: Callable = ks_distance
) -> Estimate:
    """Estimate a statistic of one knob's halts and their signals, both `on_embeddings`."""

    def draw(at: Replicate, rows: pd.DataFrame) -> np.ndarray:
        rows = with_signals(results, key.dataset, rows)
        return statistic(*on_embeddings(rows), results.weights(key.dataset, at.split, rows["id"]))

    models = results.points(key)[knob].items()
    draws = results.once((*key, statistic, knob), lambda: {at: draw(at, r) for at, r in models})
    estimate = results.bootstrap(key.dataset).estimate(results.over_replicates(key, draws))
    return replace(estimate, limits=(0 if statistic is ks_distance else -1, 1))


def closest_knob(results: Results, key: Key) -> float:
    """Find the knob whose halts match the signals best, on test data, so it decides nothing."""
    knobs = Curves.common(results, key).knobs
    return min(knobs, key=lambda k: against_signals(results, key, k).value)


def _shown(results: Results) -> Iterator[tuple[str, Key, float]]:
    for variant in ("main", "released", "time-priced"):
        if (key := Key("bimodal", METHOD, variant)) not in results:
            continue
        published = BIMODAL_LAMBDA if variant != "time-priced" else None
        if published in results.points(key):
            yield "published", key, BIMODAL_LAMBDA
        if variant != "released" and (closest := closest_knob(results, key)) != published:
            yield "closest", key, closest


def against_signal_times(results: Results) -> Iterator[Row]:
    """Yield the shares of series that have signalled and halted by each embedding, as S11 counts.

    Series with an early and with a late signal are counted apart, over all splits and seeds.
    """
    times = np.arange(0, 1 + EMBEDDING_STEP / 2, EMBEDDING_STEP)
    for line, key, knob in _shown(results):
        rows = with_signals(results, "bimodal", stack(results.points(key)[knob].values()))
        distance = against_signals(results, key, knob).value
        for mode, part in rows.groupby(np.where(rows["signal_time"] < 0.5, "early", "late")):
            halts, arrivals = on_embeddings(part)
            for time in times:
                shares = {"halted": halts <= time + 1e-6, "signalled": arrivals <= time + 1e-6}
                row = key.row(knob) | {"line": line, "distance": distance, "signals": mode}
                yield row | {"time": time} | {name: each.mean() for name, each in shares.items()}


def when_accurate(results: Results, key: Key, metric: str = "decisions") -> Estimate:
    """Average a metric at the earliest point where each curve reaches the accuracy ACCURATE."""
    curves, values = Curves.of(results, key, "accuracy"), Curves.of(results, key, metric).score
    times = np.where(curves.score >= ACCURATE - TOLERANCE, curves.halt, np.inf)
    earliest = np.take_along_axis(values, times.argmin(axis=2, keepdims=True), axis=2)[:, :, 0]
    return curves.mean(np.where(np.isfinite(times.min(axis=2)), earliest, np.nan))


def decisions(results: Results) -> Iterator[Row]:
    """Count the decisions per series of each variant of the hop, and say when it halts.

    A synthetic set's point is the first accurate one, and PhysioNet's is the latest.
    """
    metrics = "decisions", "halt_time"
    for name, variant in product((*SYNTHETIC, "physionet"), ("main", *HOP_VARIANTS)):
        if (key := Key(name, METHOD, variant)) in results:
            if name in SYNTHETIC:
                count, halt = (when_accurate(results, key, metric) for metric in metrics)
            else:
                knob = Curves.common(results, key).latest
                count, halt = (results.score(key, metric, knob) for metric in metrics)
            yield key.row() | {"halt_time": halt.value} | count.columns()
