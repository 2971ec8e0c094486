"""Draw the registered figures of a folder of results."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from contime.atomic import atomic_path
from contime.errors import InputError
from contime.study import theme
from contime.study.report.registry import FIGURES, figure_files
from contime.study.report.results_folder import ResultsFolder


def draw(folder: Path, names: Sequence[str] = (), out: Path | None = None) -> list[Path]:
    """Draw the named figures, or all that the results allow, into `out` or folder/figures."""
    if unknown := [name for name in names if name not in FIGURES]:
        raise InputError(f"unknown figure {unknown[0]!r}; choose from {', '.join(FIGURES)}")
    results, out, written = ResultsFolder(folder), out or folder / "figures", []
    for name in names or FIGURES:
        paths = [out / Path(file).relative_to("figures") for file in figure_files(name)]
        if FIGURES[name].since > results.format:  # the picture that its own release drew stays
            if names:
                results.require_current(f"the figure {name!r}")
        elif _draw(results, name, paths):
            written += paths
        elif names:
            raise InputError(f"{folder}: this run has no data for the figure {name!r}")
        else:
            for path in paths:
                path.unlink(missing_ok=True)
    return written


def draw_targets(folder: Path, names: Sequence[str], config: dict[str, Any]) -> None:
    """Draw figures for a rule, which must write its outputs: one without data becomes a card."""
    results, card = ResultsFolder(folder, config), Figure(figsize=(theme.NARROW, 0.5))
    card.text(0.5, 0.5, "Not drawn: this run lacks its data.", ha="center", va="center")
    for name in names:
        if not _draw(results, name, paths := [folder / file for file in figure_files(name)]):
            _save(card, paths, source="")


def _draw(results: ResultsFolder, name: str, paths: list[Path]) -> bool:
    entry = FIGURES[name]
    tables = [results.table(table) for table in entry.tables]
    function = getattr(import_module(entry.module), entry.function.partition(":")[2])
    for width, files in (theme.WIDE, paths[:2]), (theme.NARROW, paths[2:]):
        with theme.applied(width):
            if any(table.empty for table in tables) or not (figure := function(results, *tables)):
                return False
            _save(figure, files, f"{entry.module}.{function.__name__}")
    return True


def _save(figure: Figure, paths: list[Path], source: str) -> None:
    """Save a figure. A PNG names the function that drew it as its `Source`."""
    # Without a date, the same results give the same bytes.
    metadata = {".png": {"Source": source}, ".pdf": {"CreationDate": None}}
    for path in paths:
        with atomic_path(path) as scratch:
            figure.savefig(scratch, metadata=metadata[path.suffix])
        figure.set_layout_engine("none")  # laying out is half the cost, and is done
