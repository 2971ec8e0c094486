"""Draw the registered figures of a folder of results."""

from collections.abc import Callable, Sequence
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
    results, written = ResultsFolder(folder), []
    for name in names or FIGURES:
        paths = _paths(out or folder / "figures", name)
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


def needing_a_new_run(folder: Path) -> list[str]:
    """Name the figures whose tables the results of an earlier release lack."""
    written_in = ResultsFolder(folder).format
    return [name for name, entry in FIGURES.items() if entry.since > written_in]


def draw_targets(folder: Path, names: Sequence[str], config: dict[str, Any]) -> None:
    """A rule must write its outputs, so a figure without data becomes a card that says so."""
    results = ResultsFolder(folder, config)
    for name in names:
        if not _draw(results, name, paths := _paths(folder / "figures", name)):
            _save(_blank, paths, source="")


def _paths(out: Path, name: str) -> list[Path]:
    return [out / Path(file).relative_to("figures") for file in figure_files(name)]


def _draw(results: ResultsFolder, name: str, paths: list[Path]) -> bool:
    entry = FIGURES[name]
    tables = [results.table(table) for table in entry.tables]
    if any(table.empty for table in tables):
        return False
    function = getattr(import_module(entry.module), entry.function.partition(":")[2])
    return _save(lambda: function(results, *tables), paths, f"{entry.module}.{function.__name__}")


def _save(make: Callable[[], Figure | None], paths: list[Path], source: str) -> bool:
    """A PNG names the function that drew it as its `Source`."""
    # Without a date, the same results give the same bytes.
    metadata = {".png": {"Source": source}, ".pdf": {"CreationDate": None}}
    for width, files in (theme.WIDE, paths[:2]), (theme.NARROW, paths[2:]):
        with theme.applied(width):
            if (figure := make()) is None:
                return False
            for path in files:
                with atomic_path(path) as scratch:
                    figure.savefig(scratch, metadata=metadata[path.suffix])
                figure.set_layout_engine("none")  # laying out is half the cost, and is done
    return True


def _blank() -> Figure:
    figure = Figure(figsize=(theme.NARROW, 0.5))
    figure.text(0.5, 0.5, "Not drawn: this run lacks its data.", ha="center", va="center")
    return figure
