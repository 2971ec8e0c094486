"""Tabulate when Stop&Hop halts, beside the signals (Figure 8b), and after how many decisions."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from contime.evaluation.bootstrap import TOLERANCE, Estimate
from contime.study.analysis.curves import Curves
from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import Row, stack
from contime.study.papers.stop_and_hop import signals
from contime.study.papers.stop_and_hop.published import (
    ACCURATE,
    BIMODAL_LAMBDA,
    EMBEDDING_STEP,
    HOP_VARIANTS,
    METHOD,
    SYNTHETIC,
)


def _shown(results: Results) -> Iterator[tuple[str, Key, float]]:
    for variant in ("main", "released", "time-priced"):
        if (key := Key("bimodal", METHOD, variant)) not in results:
            continue
        published = BIMODAL_LAMBDA if variant != "time-priced" else None
        if published in results.points(key):
            yield "published", key, BIMODAL_LAMBDA
        if variant != "released" and (closest := signals.closest_knob(results, key)) != published:
            yield "closest", key, closest


def against_signal_times(results: Results) -> Iterator[Row]:
    """Yield the shares of series that have signalled and halted by each embedding, as S11 counts.

    Series with an early and with a late signal are counted apart, over all splits and seeds.
    """
    times = np.arange(0, 1 + EMBEDDING_STEP / 2, EMBEDDING_STEP)
    for line, key, knob in _shown(results):
        rows = signals.with_signals(results, "bimodal", stack(results.points(key)[knob].values()))
        distance = signals.against_signals(results, key, knob).value
        for mode, part in rows.groupby(np.where(rows["signal_time"] < 0.5, "early", "late")):
            halts, arrivals = signals.on_embeddings(part)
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
