"""Write a run's leaderboard as CSV, Markdown and LaTeX."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from contime.atomic import write_text
from contime.evaluation.bootstrap import interval_text
from contime.study.analysis.ranks import rankings
from contime.study.analysis.tables import write_table
from contime.study.names import metric_name, model_name
from contime.study.report.markdown import escape, markdown_table
from contime.study.report.results_folder import STAND_IN, ResultsFolder

COLUMNS = (
    *("dataset", "method", "variant", "metric"),
    *("value", "low", "high", "lead", "lead_low", "lead_high"),
)
FILES = ("leaderboard.csv", "leaderboard.md", "leaderboard.tex")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
    **{"−": "$-$", "–": "--", STAND_IN: r"\ddag{}"},
}
_UNPRINTABLE = re.compile(r"[^ -~À-ÏÑ-Ýß-ïñ-ýÿ]")  # by pdflatex without further packages
# Once a document has begun, LaTeX gives both commands the same meaning: an error.
_OPENING = r"""% Compile this file, or \input it in a document with \usepackage{booktabs,longtable}.
\ifx\documentclass\usepackage
  \def\leaderboardstart{}\def\leaderboardend{}
\else
  \documentclass{article}\usepackage{booktabs,longtable}\usepackage[margin=2cm]{geometry}
  \def\leaderboardstart{\begin{document}}\def\leaderboardend{\end{document}}
\fi
\leaderboardstart
"""


def write(folder: Path, config: dict[str, Any] | None = None) -> None:
    """Write the FILES into a folder of results, from its figure-data/early-leaderboard.csv."""
    results = ResultsFolder(folder, config)
    board = results.table("early-leaderboard").reindex(columns=[*COLUMNS, "normalised"])
    shown = {"Mean ranks, and the critical difference (CD) between two": _mean_ranks(board)}
    for metric, rows in board.groupby("metric", sort=False):
        shown[metric_name(str(metric))] = scores(results, rows)
    note = explanation(results, board)
    markdown, latex = ["# Leaderboard", escape(note)], [_OPENING, _latex(note)]
    for title, table in shown.items():
        if len(table):
            markdown += [f"## {escape(title)}", markdown_table(table)]
            latex.append(_latex_table(title, table))
    write_table(folder / FILES[0], board[list(COLUMNS)])
    write_text(folder / FILES[1], "\n\n".join(markdown) + "\n")
    write_text(folder / FILES[2], "\n\n".join([*latex, "\\leaderboardend\n"]))


def explanation(results: ResultsFolder, board: pd.DataFrame) -> str:
    """Say in plain text how to read the tables."""
    if board.empty:
        return "This run has no halting methods."
    reference = model_name(*results.config["leaderboard"]["reference"].split("/", 1))
    marked = any(results.title(name).endswith(STAND_IN) for name in board["dataset"].unique())
    return (
        f"Test means with 95% intervals. A lead is paired, is over {reference}, and is positive "
        "where the method is better. An area is the mean height of a curve over the halting times "
        f"that it shares with that of {reference}, so compare areas by their leads. A cost is the "
        "error rate plus the price times the mean halting time."
    ) + f" {STAND_IN} marks stand-in data." * marked


def _mean_ranks(board: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the methods' mean ranks, best first, with a row for each ranking."""
    return pd.DataFrame(
        {
            "Metric": ranking.title,
            "Sets": str(ranking.datasets),
            "Mean ranks": "; ".join(f"{model_name(*m)} {r:.2f}" for m, r in ranking.ranks.items()),
            "CD": f"{ranking.critical_difference:.2f}",
        }
        for ranking in rankings(board)
    )


def scores(results: ResultsFolder, rows: pd.DataFrame) -> pd.DataFrame:
    """Tabulate one metric's rows, with each data set's best method first."""
    rows = rows.sort_values(["normalised", "dataset", "lead"], ascending=[True, True, False])
    return pd.DataFrame(
        {
            "Data": results.title(row.dataset) + " (normalised)" * row.normalised,
            "Method": model_name(row.method, row.variant),
            "Value": interval_text(row.value, row.low, row.high),
            "Lead": interval_text(row.lead, row.lead_low, row.lead_high, signed=True)
            if row.lead_low != 0 or row.lead_high != 0
            else "reference",
        }
        for row in rows.itertuples()
    )


def _latex(text: str) -> str:
    """Escape text. A character that pdflatex lacks is shown by its code point."""
    text = " ".join(text.split()).translate(str.maketrans(_LATEX))
    return _UNPRINTABLE.sub(lambda match: f"U+{ord(match[0]):04X}", text)


def _latex_table(title: str, table: pd.DataFrame) -> str:
    wrapped = {"Metric": r"p{0.3\textwidth}", "Mean ranks": r"p{0.45\textwidth}"}
    columns = "".join(wrapped.get(name, "l") for name in table.columns)
    text = table.map(_latex).to_latex(
        index=False, longtable=True, column_format=columns, caption=_latex(title)
    )
    return rf"{{\small {text}}}"
