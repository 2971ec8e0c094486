"""Turn what a claim's test finds into a verdict, a row of claims.csv and a table of evidence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from contime.evaluation.bootstrap import LEVEL, Estimate, interval_text
from contime.study.analysis.results import NotRun, Results
from contime.study.analysis.tables import Row
from contime.study.analysis.verdicts import (
    FAILS,
    HOLDS,
    INCONCLUSIVE,
    NOT_RUN,
    UNBOUNDED,
    Bounded,
    Criterion,
    Measured,
    all_of,
)
from contime.study.names import in_list, listed

COLUMNS = (
    *("id", "claim", "paper", "ours", "low", "high", "verdict", "data"),
    *("level", "variant", "measure", "test", "evidence", "figure"),
    *("ours_check", "stand_in", "datasets"),
)
EVIDENCE = ("id", "variant", "measure", "value", "low", "high", "level", "needs", "verdict")


@dataclass(frozen=True)
class Part:
    """One quantity that a claim bounds, or that is only shown beside those."""

    measure: str  # in a few words
    estimate: Measured
    criterion: Criterion = UNBOUNDED
    settled: str = ""  # a verdict that stands whatever the interval
    level: float = LEVEL  # of the interval that it takes to hold; to fail always takes LEVEL

    def bounds(self, level: float) -> Bounded:
        found = self.estimate
        found = replace(found, level=level) if isinstance(found, Estimate) else found
        return Bounded(found.value, found.low, found.high)

    @property
    def verdict(self) -> str:
        if self.settled:
            return self.settled
        if self.criterion.verdict(self.bounds(self.level)) == HOLDS:
            return HOLDS
        return FAILS if self.criterion.verdict(self.bounds(LEVEL)) == FAILS else INCONCLUSIVE

    @property
    def shown(self) -> tuple[float, Bounded]:
        """The level and the interval on which the verdict rests."""
        level = LEVEL if self.verdict == FAILS else self.level
        return level, self.bounds(level)

    def row(self) -> Row:
        level, bounds = self.shown
        judged = {"needs": self.criterion.text(), "verdict": self.verdict}
        row = {"measure": self.measure, "level": level} | vars(bounds)
        return row if self.criterion is UNBOUNDED else row | judged

    @property
    def margin(self) -> float:
        return np.nan_to_num(self.criterion.margin(self.estimate.value), nan=np.inf)

    def text(self, digits: int = 3, signed: bool = False) -> str:
        found = self.estimate
        return interval_text(found.value, found.low, found.high, digits, signed)


@dataclass(frozen=True)
class Finding:
    """What a test found. It holds if all its parts do, and fails if one does."""

    parts: Sequence[Part]
    evidence: str  # in plain sentences, what the table of parts cannot show
    datasets: Sequence[str] = ()  # every data set that it quotes and rests on
    data: str = ""  # what is to be said of the data beyond their titles
    stand_in: str = ""  # how this claim's data differ from the paper's, beyond the data set's own
    at_chance: bool = False  # models that learned nothing agree too, so then it cannot hold
    beside: Sequence[Part] = ()  # shown in the table of evidence, but they decide nothing

    @property
    def verdict(self) -> str:
        return all_of([*(part.verdict for part in self.parts), *[INCONCLUSIVE] * self.at_chance])

    @property
    def deciding(self) -> Part:
        """The weakest of the parts that give the claim its verdict."""
        verdict = all_of(part.verdict for part in self.parts)
        return min((p for p in self.parts if p.verdict == verdict), key=lambda part: part.margin)

    def at(self, level: float) -> "Finding":
        return replace(self, parts=[replace(p, level=level) for p in self.parts])

    def showing(self, *parts: Part) -> "Finding":
        return replace(self, beside=[*self.beside, *parts])

    def adding(self, *sentences: str) -> "Finding":
        return replace(self, evidence=" ".join(filter(None, [self.evidence, *sentences])))


Test = Callable[[Results], Finding]


@dataclass(frozen=True)
class Claim:
    """A statement of a paper, or a check of ours, with the test that decides it."""

    id: str
    claim: str
    decide: Test
    paper: str  # what the paper reports
    test: str  # the rule, in one sentence
    figure: str  # the report's figure or table that shows it
    ours_check: bool = False  # † implied by the paper, but not stated in it
    chances: tuple[str, ...] = ("main",)  # it holds under any of these variants, or fails under all

    @property
    def level(self) -> float:
        """Each further chance narrows what it takes to hold (Bonferroni)."""
        return 1 - (1 - LEVEL) / len(self.chances)

    def row(self, results: Results) -> Row:
        """Decide the claim. Beside the COLUMNS, the row has `parts`: its rows of EVIDENCE."""
        row = {name: value for name, value in vars(self).items() if name in COLUMNS}
        findings, absent = {}, {}
        for variant in self.chances:
            try:
                findings[variant] = self.decide(results.preferring(variant))
            except NotRun as why:
                absent[variant] = str(why)
        row["verdict"] = verdict = self._verdict(findings) if findings else NOT_RUN
        if not findings:
            return row | {"evidence": absent[self.chances[0]], "stand_in": False, "parts": []}

        findings = {variant: found.at(self.level) for variant, found in findings.items()}
        variant = next(
            (v for v in findings if findings[v].verdict == verdict), next(iter(findings))
        )
        part = findings[variant].deciding
        level, bounds = part.shown
        told = [self._told(name, found) for name, found in findings.items()]
        told += [
            f"It cannot fail until it is tested as {name} too. {absent[name]}" for name in absent
        ]
        shown, first = findings[variant], self.chances[0]
        if variant != first and first in findings:
            which = f"decided as {variant} (as {first}: {findings[first].verdict})"
            shown = replace(shown, data=", ".join(filter(None, [shown.data, which])))
        return row | {
            **{"ours": bounds.value, "low": bounds.low, "high": bounds.high, "level": level},
            **{"variant": variant, "measure": part.measure},
            "evidence": " ".join(filter(None, told)),
            "parts": list(self._parts(findings)),
            **_data_columns(results, shown),
        }

    def _verdict(self, findings: dict[str, Finding]) -> str:
        verdicts = [found.at(self.level).verdict for found in findings.values()]
        if HOLDS in verdicts:
            return HOLDS
        return verdicts[0] if verdicts == verdicts[:1] * len(self.chances) else INCONCLUSIVE

    def _parts(self, findings: dict[str, Finding]) -> Iterator[Row]:
        for variant, found in findings.items():
            named = {"id": self.id, "variant": variant if len(self.chances) > 1 else ""}
            yield from (named | part.row() for part in found.parts)
            for part in found.beside:
                yield named | replace(part, criterion=UNBOUNDED).row()

    def _told(self, variant: str, found: Finding) -> str:
        barred = found.at_chance and found.verdict != FAILS
        chance = "It cannot hold, as a null model is not shown to do worse." * barred
        heading = f"As {variant}: {found.verdict}." * (len(self.chances) > 1)
        return " ".join(filter(None, [heading, found.evidence, chance]))


def _data_columns(results: Results, finding: Finding) -> Row:
    infos = [results.info(name) for name in finding.datasets]
    words = [listed([in_list(info.title) for info in infos]), finding.data]
    stand_ins = sorted(filter(None, {finding.stand_in, *(info.stand_in for info in infos)}))
    marks = f"; stand-in: {listed(stand_ins)}; compare gaps, not absolute values" * bool(stand_ins)
    return {
        "data": ", ".join(filter(None, words)) + marks,
        "stand_in": bool(stand_ins),
        "datasets": " ".join(finding.datasets),
    }
