"""Read, write and filter the CSV files of results. Text in them never becomes a formula."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from contime.atomic import atomic_path
from contime.errors import InputError

Row = dict[str, Any]
FORMAT = 3  # of metrics.csv, claims.csv and figure-data/; provenance.json records it
METRIC_KEY = ["dataset", "method", "variant", "knob", "split", "seed", "metric"]
_FORMULA = r"^(?='*[=+\-@\t\r])"  # a spreadsheet would run such a cell
_GUARD = r"^'(?='*[=+\-@\t\r])"
_TEXT = dict.fromkeys(["dataset", "id", "paper", "word", "text", "piece"], str)


def write_table(path: Path, table: pd.DataFrame) -> None:
    with atomic_path(path) as scratch:
        table.replace(_FORMULA, "'", regex=True).to_csv(scratch, index=False, float_format="%.6g")


def read_table(path: Path) -> pd.DataFrame:
    """Only an empty cell is missing, since "null" and "NA" are words too."""
    try:
        table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=_TEXT)
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not a table of results ({error})") from error
    return table.replace(_GUARD, "", regex=True)


def concatenate(paths: Iterable[Path], target: Path) -> None:
    """Join tables as text, so that no number is rounded and no name is taken for a gap."""
    tables = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths]
    with atomic_path(target) as scratch:
        pd.concat(tables).to_csv(scratch, index=False)


def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join tables that may be empty, since any part of the study may be missing."""
    filled = [table for table in tables if not table.empty]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with these values, or one of a list, in these columns. A table may be unfilled."""
    for column, value in values.items():
        if len(table):
            table = table[table[column].isin(value if isinstance(value, list | tuple) else [value])]
    return table
