"""Count the decisions that each variant of Stop&Hop takes for a series."""

from collections.abc import Iterator

from contime.evaluation.bootstrap import Estimate
from contime.study.analysis.curves import Curves, KnobMeans
from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import Row
from contime.study.papers.stop_and_hop.published import (
    ACCURATE,
    HOP_VARIANTS,
    METHOD,
    SYNTHETIC,
)


def decisions_when_accurate(results: Results, key: Key) -> Estimate:
    """Count the decisions per series where each curve first reaches the accuracy ACCURATE."""
    decisions = Curves.of(results, key, "decisions").score
    return Curves.of(results, key, "accuracy").on_reaching(ACCURATE, decisions)


def counts(results: Results) -> Iterator[Row]:
    """Count the decisions per series of each variant of the hop, and say when it halts.

    A synthetic set's point is the first accurate one, and PhysioNet's is the latest.
    """
    for name in (*SYNTHETIC, "physionet"):
        for key in (Key(name, METHOD, variant) for variant in ("main", *HOP_VARIANTS)):
            if key not in results:
                continue
            if name in SYNTHETIC:
                curves = Curves.of(results, key, "accuracy")
                count = decisions_when_accurate(results, key)
                halt = curves.on_reaching(ACCURATE, curves.halt)
            else:
                knob = KnobMeans.of(results, key).latest
                count, halt = (results.score(key, m, knob) for m in ("decisions", "halt_time"))
            yield key.row() | {"halt_time": halt.value} | count.columns()
