"""Tabulate when BiModal's series halt, beside their signal times: the paper's Figure 8b."""

from collections.abc import Iterator

import numpy as np

from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import Row, stack
from contime.study.papers.stop_and_hop import signals
from contime.study.papers.stop_and_hop.published import EMBEDDING_STEP, METHOD


def _shown(results: Results) -> Iterator[tuple[str, Key, float]]:
    for variant in ("main", "released", "time-priced"):
        if (key := Key("bimodal", METHOD, variant)) not in results:
            continue
        published = signals.published_knob(results, key) if variant != "time-priced" else None
        if published is not None:
            yield "published", key, published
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
