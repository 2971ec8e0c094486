"""Pick Stop&Hop's variant for a test, and check that a curve has skill and enough points."""

import numpy as np

from contime.study.analysis.curves import Curves, KnobMeans, axis
from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import Row
from contime.study.papers.stop_and_hop.published import FEWEST_POINTS, METHOD, WIDEST_GAP


def stop_and_hop(results: Results, dataset: str) -> Key:
    """Name the paper's model. Nothing stands in for `released`, which is a chance of its own."""
    if results.preferred == "released":
        return Key(dataset, METHOD, "released")
    return results.key(dataset, METHOD)


def beats_chance(results: Results, key: Key) -> bool:
    """Test AUROC at the latest point, which no label takes part in choosing."""
    return results.beats_chance(key, "auroc", KnobMeans.of(results, key).latest)


def coverage(results: Results, key: Key) -> Row:
    """Say how well the points span the timeline, for the split and seed where they do so worst."""
    curves = list(Curves.of(results, key, axis(results, key.dataset)).times()) or [np.array([])]
    widths = np.array([np.diff([0, *times, 1]).max() for times in curves]).round(6)
    worst = np.array([0, *curves[widths.argmax()], 1])
    start, stop = worst[np.diff(worst).argmax() :][:2]
    points = min(map(len, curves))
    return {
        **{"points": points, "widest_gap": widths.max(), "gap_start": start, "gap_stop": stop},
        **{"curves": len(curves), "curves_with_gap": (widths > WIDEST_GAP).sum()},
        "covered": points >= FEWEST_POINTS and widths.max() <= WIDEST_GAP,
    }
