"""Output files: checked before the work starts, and whole or absent after it."""

import csv
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from contime.atomic import atomic_path, write_text
from contime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

STANDARD_OUTPUT = Path("-")
_UNWRITTEN = {".xlsx", ".xls", ".ods", ".gz", ".bz2", ".xz", ".zst", ".zip"}
# The place before a formula. A spreadsheet set to other delimiters starts a cell after them too.
# Signed numbers and grades such as "+" or "+/-" are safe: a formula needs a name to call.
_FORMULA = re.compile(
    r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*(?:[=@]|[-+](?![-+/]*$|[\d.,]+(?:[eE][-+]?\d+)?$)))"
)


def writable(path: Path, *others: Path | None) -> Path:
    """Check that `path` can be written and is none of the `others`, and resolve any link."""
    from contime.data.readers import input_paths

    if path == STANDARD_OUTPUT or (path.exists() and not path.is_file()):
        raise InputError(f"{path}: the output must be an ordinary file")
    target = path.resolve()
    for other in (listed for given in filter(None, others) for listed in input_paths(given)):
        if target == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise InputError(f"{path}: this would overwrite {other}, which this command also uses")
        if other.is_dir() and path.exists() and target.is_relative_to(other.resolve()):
            raise InputError(f"{path}: this would overwrite a file of the input folder {other}")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write in {folder}")
    return target


def table_target(path: Path, *inputs: Path | None) -> Path:
    """Check where a table is to be written, which may be standard output."""
    if path.suffix.lower() in _UNWRITTEN:
        raise InputError(f"{path}: {path.suffix} files are not written; use .csv or .parquet")
    return path if path == STANDARD_OUTPUT else writable(path, *inputs)


def write_table(table: "pd.DataFrame", path: Path) -> None:
    """Write CSV or Parquet, by the file's suffix."""
    if path.suffix.lower() == ".parquet":
        with atomic_path(path) as scratch:
            table.to_parquet(scratch, index=False)
    elif path == STANDARD_OUTPUT:
        sys.stdout.write(_as_csv(table))
        sys.stdout.flush()
    else:
        write_text(path, _as_csv(table))


def _as_csv(table: "pd.DataFrame") -> str:
    """Write a table as CSV text in which no cell can run as a spreadsheet's formula."""
    from contime.data.readers import notify
    from contime.errors import listed

    worded = [column for column in ("id", "label", "variable") if column in table]
    texts = [str(cell) for column in worded for cell in table[column].unique()] + [*table.columns]
    guarded = {text: _FORMULA.sub("'", text) for text in texts if _FORMULA.search(text)}
    table = table.rename(columns=guarded)
    if guarded:
        notify(
            f"a spreadsheet would run {listed(list(guarded))}, so the CSV has an apostrophe "
            "before the formula; a .parquet output keeps the text as it is"
        )
        table[worded] = table[worded].astype(object).replace(guarded)
    for column in {"stopped", "alarm"} & {*table}:
        table[column] = table[column].map({True: "true", False: "false"})
    # Python 3.11 leaves a lone carriage return unquoted, and readers start a row at it.
    quoting = csv.QUOTE_NONNUMERIC if any("\r" in text for text in texts) else csv.QUOTE_MINIMAL
    return table.to_csv(index=False, lineterminator="\n", quoting=quoting)
