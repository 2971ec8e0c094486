"""Compare halting times on a synthetic set with the times of its signals."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from contime.evaluation.bootstrap import Estimate
from contime.evaluation.scores import weighted_mean
from contime.study.analysis.curves import Curves
from contime.study.analysis.results import Key, Replicate, Results
from contime.study.papers.stop_and_hop.published import EMBEDDING_STEP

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
