"""Drawing the registered figures of a folder of results, as PNG and PDF."""

import json
from collections.abc import Sequence
from pathlib import Path

from contime.atomic import atomic_path, write_text
from contime.errors import InputError
from contime.study.report import theme
from contime.study.report.registry import Registered, figures
from contime.study.report.results import INDEX, Results

# Without a date, the same results give the same bytes.
_FORMATS: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}}


def draw(results: Path, names: Sequence[str] = (), out: Path | None = None) -> list[Path]:
    """Draw the named figures, or all that the results allow, into `out` or results/figures."""
    source, known = Results(results), figures()
    out = out or results / "figures"
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"unknown figure {unknown[0]!r}; choose from {', '.join(known)}")
    drawn = [name for name in names or known if _draw(known[name], source, out)]
    if lacking := [name for name in names if name not in drawn]:
        raise InputError(f"{results}: this run has no data for the figure {lacking[0]!r}")
    if not names:
        for name in known.keys() - drawn:
            for suffix in _FORMATS:
                (out / f"{name}.{suffix}").unlink(missing_ok=True)
        code = {n: f"{known[n].draw.__module__}.{known[n].draw.__name__}" for n in drawn}
        write_text(out / INDEX, json.dumps(code, indent=1) + "\n")
    return [out / f"{name}.{suffix}" for name in drawn for suffix in _FORMATS]


def _draw(registered: Registered, results: Results, out: Path) -> bool:
    if not results.has(*registered.tables):
        return False
    with theme.applied():
        figure = registered.draw(results, *map(results.table, registered.tables))
        if figure is None:
            return False
        for suffix, metadata in _FORMATS.items():
            with atomic_path(out / f"{registered.name}.{suffix}") as scratch:
                figure.savefig(scratch, metadata=metadata)
            figure.set_layout_engine("none")  # laying out is half the cost, and is done
    return True
