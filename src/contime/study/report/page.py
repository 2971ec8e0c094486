"""Show a run's figures, tables and claims in one of the report's notebooks."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import PIL.Image
from IPython import get_ipython
from IPython.display import Image, display

from contime.study.analysis.tables import stack, where
from contime.study.analysis.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_RUN
from contime.study.papers.neural_ode.roles import Roles
from contime.study.report import frames
from contime.study.report.markdown import HIDDEN, SHOWN, Written, escape, link, markdown_table
from contime.study.report.prose import show
from contime.study.report.registry import figure_files
from contime.study.report.results_folder import STAND_IN, ResultsFolder

LONGEST = 200  # rows of a table that are shown in full; pandas shortens a longer one


class Page:
    """Shows results in a notebook. Captions are Markdown, so `escape` what comes from data."""

    def __init__(self, results: str | Path) -> None:
        self.results = ResultsFolder(results)
        scored = set(self.results.table("node-scores").get("dataset", []))
        self.roles = Roles(scored, self.results.config["data"])
        if shell := get_ipython():
            shell.display_formatter.formatters["text/markdown"].for_type(
                pd.DataFrame, lambda frame: markdown_table(frame) if len(frame) <= LONGEST else None
            )

    @staticmethod
    def continue_if(wanted: object) -> None:
        """Show the cells from here on only if `wanted`, until the next call."""
        show(SHOWN if wanted else HIDDEN)

    def tested(self, letter: str = "") -> bool:
        """Say whether this run decided any claim, or any whose id starts with `letter`."""
        return any(self.ran(name) for name in self.results.claims.index if name.startswith(letter))

    def _drawn_by(self, name: str) -> str | None:
        path = self.results.folder / figure_files(name)[0]
        return PIL.Image.open(path).info.get("Source") if path.is_file() else None

    def benchmark_figures(self) -> None:
        """Show the ranks, and the curves that the sections on Stop&Hop's claims do not have."""
        claims_shown = self.tested("S")
        curves = ["early-synthetic", "early-real", "early-pooled"] * (not claims_shown)
        captions = {
            "early-ranks": "**Mean ranks over the data sets.** Rank 1 is best. A bar joins methods "
            "whose ranks lie within the critical difference (CD) of Nemenyi's test at 5%.",
            **dict.fromkeys(
                [*curves, "early-other"],
                "**Score against halting time.** Higher and further left is better.",
            ),
            "early-classifier": "**Halting rules on a frozen encoder.** The rules of one panel "
            "share a classifier, so the gap between their curves is the rules' own.",
        }
        linked = set(self.results.claims["figure"]) if claims_shown else set()
        for name, caption in captions.items():
            if self._drawn_by(name) or name in linked:
                self.figure(name, caption)

    def figure(self, name: str, caption: str) -> None:
        """Show a registered figure. The caption opens with its title in bold."""
        path = self.results.folder / figure_files(name)[0]
        if not (source := self._drawn_by(name)):
            return self._absent(name, caption)
        show(_anchor(name))
        display(Image(filename=path), metadata={"figure": name, "alt": _title(caption)})
        function = source.removeprefix("contime.study.papers.")
        show(f"{caption} <sub>`{name}`, drawn by `{function}`.</sub>{self._links(name)}")

    def table(self, name: str, table: pd.DataFrame, caption: str) -> None:
        if table.empty:
            return self._absent(name, caption)
        show(f"{_anchor(name)}{caption}{self._links(name)}")
        display(table)

    def _absent(self, name: str, caption: str) -> None:
        show(f"{_anchor(name)}*{_title(caption)}: not shown, as this run lacks its data.*")

    def _links(self, figure: str) -> str:
        shown = [n for n in where(self.results.claims, figure=figure).index if self.tested(n[0])]
        links = " · ".join([*map(self.claim_link, shown), link("all verdicts", "verdicts")])
        return f"<br><sub>Claims: {links}</sub>" if len(shown) else ""

    def claim_link(self, name: str, text: str = "") -> Written:
        """Link to a claim's test and evidence, by default in the claim's words."""
        return link(text or self._words(name), f"claim-{name.lower()}")

    def _to_figure(self, name: str, text: str) -> str:
        """Link to a claim's figure, unless its paper was not tested and so has no section."""
        figure = self.results.claims.loc[name, "figure"]
        return link(text, figure) if self.tested(name[0]) else escape(text)

    def _words(self, name: str) -> str:
        """Word a claim without where the paper makes it, such as (Table 1)."""
        return re.sub(r" \([^()]*\d[^()]*\)$", "", self.results.claims.loc[name, "claim"])

    def _stand_in(self, name: str) -> str:
        claim = self.results.claims.loc[name]
        return STAND_IN * bool(claim["verdict"] != NOT_RUN and claim["stand_in"])

    def verdicts(self, checks: bool) -> pd.DataFrame:
        """Tabulate the papers' claims, or our own checks, with links to test and figure."""
        rows = []
        for name, claim in where(self.results.claims, ours_check=checks).iterrows():
            verdict, shown = claim["verdict"], self._to_figure(name, self._words(name))
            only = " only as `released`" * (verdict == HOLDS and claim["variant"] == "released")
            verdict = f"**{verdict}**{only}" if verdict in (HOLDS, FAILS) else verdict
            cells = self.claim_link(name, name), shown + self._stand_in(name), verdict
            rows.append(list(map(Written, cells)))
        return pd.DataFrame(rows, columns=["Test", "Claim", "Verdict"], dtype=object)

    def held(self, letter: str) -> list[str]:
        """Quote those of one paper's own claims that hold."""
        held = where(self.results.claims, verdict=HOLDS, ours_check=False)
        return [
            f"“{self._words(name)}”{self._stand_in(name)}"
            + " with the choices of its authors' code" * (variant == "released")
            for name, variant in held["variant"].items()
            if name.startswith(letter)
        ]

    def does(self, name: str, verb: str) -> str:
        """Inflect a verb as the claim's verdict allows: `beats`, `does not beat`, ..."""
        first, _, rest = verb.partition(" ")
        return {
            HOLDS: f"{first}{'es' if first.endswith(('ch', 'sh', 'ss')) else 's'} {rest}".rstrip(),
            FAILS: f"does not {verb}",
            INCONCLUSIVE: f"is not shown to {verb}",
            NOT_RUN: f"was not tested to {verb}",
        }[self.results.claims.loc[name, "verdict"]]

    def ran(self, name: str) -> bool:
        return self.results.claims["verdict"].get(name, NOT_RUN) != NOT_RUN

    def measure(self, name: str) -> Written:
        """Give the number that decides a claim, in brackets, with a link to its test."""
        claim, test = self.results.claims.loc[name], self.claim_link(name, "test")
        if pd.isna(claim["ours"]):
            return Written(f"({test})")
        text = f"{claim['measure']}: {frames.claim_value(claim)}{self._stand_in(name)}"
        return Written(
            f"({escape(text)}{', as released' * (claim['variant'] == 'released')}; {test})"
        )

    def claims(self, names: Iterable[str]) -> None:
        """Show each claim's test, and the numbers behind its verdict as a table."""
        parts = stack(self.results.table(f"{half}-evidence") for half in ("early", "node"))
        for name, claim in self.results.claims.loc[list(names)].iterrows():
            marks = "†" * bool(claim["ours_check"]) + self._stand_in(name)
            title = f"{name}. {escape(claim['claim'])}{marks}: {claim['verdict']}"
            facts = {"Test": "test", "Paper": "paper", "Data": "data", "Remarks": "evidence"}
            lines = [f"{_anchor(f'claim-{name}'.lower())}**{title}**", ""]
            lines += [
                f"- **{fact}:** {escape(claim[key])}" for fact, key in facts.items() if claim[key]
            ]
            if len(rows := where(parts, id=name)):
                lines += ["", *markdown_table(frames.evidence(rows)).splitlines()]
            back = [self._to_figure(name, "Its figure or table"), link("all verdicts", "verdicts")]
            show("\n".join(f"> {line}" for line in [*lines, "", " · ".join(back)]))


def _anchor(name: str) -> str:
    return f'<a id="{name}"></a>'


def _title(caption: str) -> str:
    match = re.match(r"\*\*(.+?)\*\*", caption)
    return (match[1] if match else caption).rstrip(".,:?")
