"""Output files: checked before the work starts, and whole or absent after it."""

import os
import re
import sys
from pathlib import Path

import pandas as pd

from contime.atomic import atomic_path, write_text
from contime.data.readers.messages import listed, notify
from contime.errors import InputError

STANDARD_OUTPUT = Path("-")
# Signed numbers and grades such as "+" or "+/-" are safe: a formula needs a name to call.
_FORMULA = re.compile(r"[=@]|[-+](?![-+/]*$|[\d.,]+(?:[eE][-+]?\d+)?$)")


def writable(path: Path, *others: Path) -> Path:
    """Where to write `path`, through any link, provided that it is none of the `others`."""
    if path == STANDARD_OUTPUT or (path.exists() and not path.is_file()):
        raise InputError(f"{path}: the output must be an ordinary file")
    target = path.resolve()
    for other in others:
        if target == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise InputError(f"{path}: this would overwrite {other}, which this command also uses")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write in {folder}")
    return target


def table_target(path: Path, *inputs: Path) -> Path:
    return path if path == STANDARD_OUTPUT else writable(path, *inputs)


def write_table(table: pd.DataFrame, path: Path) -> None:
    if path.suffix.lower() == ".parquet":
        with atomic_path(path) as scratch:
            table.to_parquet(scratch, index=False)
    elif path == STANDARD_OUTPUT:
        sys.stdout.write(_as_csv(table))
        sys.stdout.flush()
    else:
        write_text(path, _as_csv(table))


def _as_csv(table: pd.DataFrame) -> str:
    table = table.assign(id=_inert(table["id"]), label=_inert(table["label"]))
    if "stopped" in table:
        table["stopped"] = table["stopped"].map({True: "true", False: "false"})
    return table.to_csv(index=False, lineterminator="\n")


def _inert(cells: pd.Series) -> pd.Series:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    guarded = {cell: f"'{cell}" for cell in cells.unique() if _FORMULA.match(str(cell))}
    if guarded:
        notify(
            f"a spreadsheet would run {listed(list(guarded))}, so the CSV has an apostrophe "
            "in front; a .parquet output keeps the text as it is"
        )
    return cells.map(lambda cell: guarded.get(cell, cell))
