"""Turn what a claim's test finds into a verdict, a row of claims.csv and a table of evidence."""

from collections.abc import Callable, Sequence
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
    all_of,
)
from contime.study.names import in_list, listed

COLUMNS = (
    *("id", "claim", "paper", "ours", "low", "high", "verdict", "data"),
    *("level", "variant", "measure", "test", "evidence", "figure"),
    *("ours_check", "stand_in", "datasets"),
)
EVIDENCE = ("id", "variant", "measure", "value", "low", "high", "level", "needs", "verdict")
_FAVOUR = (HOLDS, INCONCLUSIVE, NOT_RUN, FAILS)


@dataclass(frozen=True)
class Part:
    """One quantity that a claim bounds, or that is only shown beside those."""

    measure: str  # in a few words
    estimate: Estimate | Bounded
    criterion: Criterion = UNBOUNDED
    settled: str = ""  # a verdict that stands whatever the interval
    level: float = LEVEL  # of the interval that it takes to hold; to fail always takes LEVEL

    def at(self, level: float) -> Estimate | Bounded:
        found = self.estimate
        return replace(found, level=level) if isinstance(found, Estimate) else found

    @property
    def verdict(self) -> str:
        if self.settled:
            return self.settled
        if self.criterion.verdict(self.at(self.level)) == HOLDS:
            return HOLDS
        return FAILS if self.criterion.verdict(self.at(LEVEL)) == FAILS else INCONCLUSIVE

    def row(self) -> Row:
        """Give the interval on which the verdict rests, and the verdict if there is a bound."""
        level = LEVEL if self.verdict == FAILS else self.level
        found = self.at(level)
        row = {"measure": self.measure, "level": level}
        row |= {"value": found.value, "low": found.low, "high": found.high}
        judged = {"needs": self.criterion.text(), "verdict": self.verdict}
        return row if self.criterion is UNBOUNDED else row | judged

    @property
    def margin(self) -> float:
        """How far the value lies inside its bounds."""
        value, bounds = self.estimate.value, self.criterion
        return np.nan_to_num(min(value - bounds.least, bounds.most - value), nan=np.inf)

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
        """The first part that gives the claim its verdict, or a weaker one with its bounds."""
        verdict = all_of(part.verdict for part in self.parts)
        parts = [part for part in self.parts if part.verdict == verdict]
        return min((p for p in parts if p.criterion == parts[0].criterion), key=lambda p: p.margin)

    def rows(self) -> list[Row]:
        beside = [replace(part, criterion=UNBOUNDED) for part in self.beside]
        return [part.row() for part in (*self.parts, *beside)]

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

    def row(self, results: Results) -> Row:
        """Decide the claim. Beside the COLUMNS, the row has `parts`: its rows of EVIDENCE."""
        row = {name: value for name, value in vars(self).items() if name in COLUMNS}
        level = 1 - (1 - LEVEL) / len(self.chances)  # Bonferroni, for the further chances
        findings, absent = {}, {}
        for name in self.chances:
            try:
                found = self.decide(results.preferring(name))
            except NotRun as why:
                absent[name] = str(why)
            else:
                findings[name] = replace(
                    found, parts=[replace(p, level=level) for p in found.parts]
                )
        if not findings:
            reason = absent[self.chances[0]]
            return row | {"verdict": NOT_RUN, "evidence": reason, "stand_in": False, "parts": []}

        # The most favourable finding decides, and of equals the first.
        variant = min(findings, key=lambda name: _FAVOUR.index(findings[name].verdict))
        found, deciding = findings[variant], findings[variant].deciding.row()
        row |= deciding | {"ours": deciding["value"], "variant": variant}
        row["verdict"] = INCONCLUSIVE if absent and found.verdict != HOLDS else found.verdict
        told = [self._remarks(name, each) for name, each in findings.items()]
        told += [
            f"It cannot fail until it is tested as {n} too. {why}" for n, why in absent.items()
        ]
        row["evidence"] = " ".join(filter(None, told))
        row["parts"] = [
            part | {"id": self.id, "variant": name if len(self.chances) > 1 else ""}
            for name, each in findings.items()
            for part in each.rows()
        ]
        first = next(iter(findings))
        which = f"decided as {variant} (as {first}: {findings[first].verdict})" * (variant != first)
        return row | _data_columns(results, found, which)

    def _remarks(self, variant: str, found: Finding) -> str:
        barred = found.at_chance and found.verdict != FAILS
        chance = "It cannot hold, as a null model is not shown to do worse." * barred
        heading = f"As {variant}: {found.verdict}." * (len(self.chances) > 1)
        return " ".join(filter(None, [heading, found.evidence, chance]))


def _data_columns(results: Results, finding: Finding, remark: str) -> Row:
    infos = [results.info(name) for name in finding.datasets]
    words = [listed([in_list(info.title) for info in infos]), finding.data, remark]
    stand_ins = sorted(filter(None, {finding.stand_in, *(info.stand_in for info in infos)}))
    marks = f"; stand-in: {listed(stand_ins)}; compare gaps, not absolute values" * bool(stand_ins)
    return {
        "data": ", ".join(filter(None, words)) + marks,
        "stand_in": bool(stand_ins),
        "datasets": " ".join(finding.datasets),
    }
