"""Steps that several of Stop&Hop's tests share, such as a lead in area."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from contime.study.analysis.claims import Claim, Finding, Part, Test
from contime.study.analysis.curves import Curves, axis, lead
from contime.study.analysis.results import Key, NotRun, Results
from contime.study.analysis.verdicts import BEATS, Criterion
from contime.study.names import counted, model_name
from contime.study.papers.stop_and_hop.published import FEWEST_POINTS, METHOD, WIDEST_GAP

Pairs = dict[str, tuple[Key, Key]]  # by a name such as `lead in area over E-GRU`

# A claim of the paper's own gets the benefit of the doubt.
paper_claim = partial(Claim, chances=("main", "released"))


def stop_and_hop(results: Results, dataset: str) -> Key:
    """Name the paper's model in the variant under test. Nothing stands in for `released`."""
    return Key(dataset, METHOD, results.preferred)


def beats_chance(results: Results, key: Key) -> bool:
    """Test AUROC at the latest point, which no label takes part in choosing."""
    return results.beats_chance(key, "auroc", Curves.common(results, key).latest)


def area_parts(results: Results, pairs: Pairs, criterion: Criterion = BEATS) -> Finding:
    """Hold the lead in area of the first of each pair over the second to a criterion."""
    gaps = {name: lead(results, a, b) for name, (a, b) in pairs.items()}
    parts = [Part(name, gap.difference, criterion) for name, gap in gaps.items()]
    keys = list(dict.fromkeys(key for pair in pairs.values() for key in pair))
    apart = [
        f"The {name} leaves out {counted(gap.left_out, 'pair')} of curves with no shared range."
        for name, gap in gaps.items()
        if gap.left_out
    ]
    datasets = list(dict.fromkeys(key.dataset for key in keys))
    return Finding(parts, "", datasets).adding(*apart, _sparse(results, keys))


def leads_beside(results: Results, pairs: Pairs) -> Iterator[Part]:
    """Yield the leads that decide nothing, for those pairs that were run."""
    for name, (a, b) in pairs.items():
        if a in results and b in results:
            yield Part(name, lead(results, a, b).difference)


def _sparse(results: Results, keys: list[Key]) -> str:
    """Name the curves of AUROC with too few points or a gap, across which a chord is a guess."""
    flaws = []
    for key in (key for key in keys if axis(results, key.dataset) == "auroc"):
        found, name = Curves.compared(results, key), model_name(*key[1:])
        halts = np.sort(found.halt[found.present.any(axis=2), :, 0])
        curves = [times[np.isfinite(times)] for times in halts]
        few = sum(len(times) < FEWEST_POINTS for times in curves)
        gaps = sum(np.diff([0, *times, 1]).max().round(6) > WIDEST_GAP for times in curves)
        counts = {f"under {FEWEST_POINTS} points": few, f"a gap above {WIDEST_GAP}": gaps}
        of = counted(len(curves), "curve")
        flaws += [f"{name} has {flaw} in {n} of {of}" for flaw, n in counts.items() if n]
    return f"No setting filled these curves: {'; '.join(flaws)}." * bool(flaws)


def beside(heading: str, test: Test, results: Results) -> list[Part]:
    """Run a test on other data, where it decides nothing; no parts if those were not run."""
    try:
        parts = test(results).parts
    except NotRun:
        return []
    known = (part for part in parts if np.isfinite(part.estimate.value))
    return [replace(part, measure=f"{part.measure}, {heading}") for part in known]


def with_set_b(test: Test, on_physionet: Test | None = None) -> Test:
    """Make a test on PhysioNet name its rows, and show the test rows alone beside set B.

    A test that needs other data too must give its part `on_physionet`.
    """

    def decide(results: Results) -> Finding:
        found, rows = test(results), "without set B"
        if results.units("physionet")["fresh"].any():
            rows = "test rows and set B"
            alone = results.without_fresh("physionet")
            found = found.showing(*beside("without set B", on_physionet or test, alone))
        return replace(found, data=", ".join(filter(None, [rows, found.data])))

    return decide
