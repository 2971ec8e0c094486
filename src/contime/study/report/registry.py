"""What the report is made of: its figures with their tables, and its notebooks with their pages.

Standard library only, so that the Snakefile can import it.
"""

from dataclasses import dataclass
from pathlib import Path

PAPER = "paper"  # the notebook that becomes the report's first page
# The curves say which methods the run has, and so which colour each gets.
_CURVES = ("early-curves", "early-measured", "early-saturation")


@dataclass(frozen=True)
class Entry:
    """A figure. `function(results, *tables)` returns it, or None if the run lacks its data."""

    function: str  # module:name, within contime.study.papers
    tables: tuple[str, ...]
    also_reads: tuple[str, ...] = ()  # tables that it can do without
    since: int = 1  # the first format of results that has its tables as it reads them

    @property
    def module(self) -> str:
        return f"contime.study.papers.{self.function.partition(':')[0]}"

    @property
    def inputs(self) -> list[str]:
        """The files that it reads, within the folder of results."""
        names = dict.fromkeys((*self.tables, *self.also_reads))
        return ["claims.csv" if name == "claims" else f"figure-data/{name}.csv" for name in names]


def _early(function: str, *tables: str, since: int = 1) -> Entry:
    names = tuple(f"early-{name}" for name in tables)
    return Entry(f"stop_and_hop.figures.{function}", names, _CURVES, since)


def _node(function: str, *tables: str, also_reads: tuple[str, ...] = (), since: int = 1) -> Entry:
    names = tuple(f"node-{name}" for name in tables)
    return Entry(f"neural_ode.figures.{function}", names, also_reads, since)


FIGURES = {
    "overview": Entry("overview:overview", (), ("claims", *_CURVES)),
    "early-real": _early("tradeoff:real", "curves"),
    "early-pooled": _early("tradeoff:other_activity", "curves"),
    "early-synthetic": _early("tradeoff:synthetic", "curves"),
    "early-hops": _early("halting:hops", "curves", "decisions", since=3),
    "early-hop-training": _early("halting:hop_mean", "hop-training", since=3),
    "early-sigma": _early("tradeoff:sigma", "curves"),
    "early-classifier": _early("tradeoff:on_encoders", "curves", since=3),
    "early-encoders": _early("ranking:rules_by_encoder", "encoders", since=3),
    "early-ranks": _early("ranking:critical_difference", "leaderboard", since=3),
    "early-other": _early("tradeoff:other", "curves"),
    "own-series": _early("tradeoff:own", "curves"),
    "early-lambda": _early("halting:against_lambda", "lambda"),
    "early-bimodal": _early("halting:bimodal", "halting", since=3),
    "node-hindsight": _node("scores:hindsight", "scores"),
    "node-subjects": _node("scores:subjects", "scores", also_reads=("node-neighbours",)),
    "node-deletion": _node("explanations:deletion", "deletion"),
    "node-field": _node("explanations:field", "field"),
    "node-along-time": _node(
        "explanations:along_time", "along-time", "along-time-images", "along-time-accuracy"
    ),
    "node-gradient-norms": _node("appendix:gradient_norms", "gradient-norms", since=3),
    "node-gradients": _node("appendix:gradients", "gradients", since=3),
    "node-convergence": _node("appendix:convergence", "convergence"),
    "node-scaling": _node("appendix:scaling", "scaling"),
}


def by_module() -> dict[str, list[str]]:
    """List the figures that each module draws."""
    modules = dict.fromkeys(entry.module for entry in FIGURES.values())
    return {each: [name for name in FIGURES if FIGURES[name].module == each] for each in modules}


def figure_files(name: str) -> list[str]:
    """Name a figure's files: for a screen, for print, and stacked for a phone."""
    return [f"figures/{name}.png", f"figures/{name}.pdf", f"figures/narrow/{name}.png"]


def notebooks(folder: Path) -> list[str]:
    """Name the notebooks in a folder, with the paper first."""
    return sorted((path.stem for path in folder.glob("[!._]*.py")), key=lambda n: (n != PAPER, n))


def page_files(notebook: str) -> list[str]:
    """Name a notebook's two pages: HTML and Markdown."""
    if notebook == PAPER:
        return ["report/index.html", "report/README.md"]
    return [f"report/{notebook}.html", f"report/{notebook}.md"]
