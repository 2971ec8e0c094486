"""Pick Stop&Hop's variant for a test, and check that a method beats chance."""

from contime.study.analysis.curves import KnobMeans
from contime.study.analysis.results import Key, Results
from contime.study.papers.stop_and_hop.published import METHOD


def stop_and_hop(results: Results, dataset: str) -> Key:
    """Name the paper's model in the variant under test. Nothing stands in for `released`."""
    return Key(dataset, METHOD, results.preferred)


def beats_chance(results: Results, key: Key) -> bool:
    """Test AUROC at the latest point, which no label takes part in choosing."""
    return results.beats_chance(key, "auroc", KnobMeans.of(results, key).latest)
