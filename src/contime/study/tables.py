"""The CSV files of results. Text in them stays text, in a spreadsheet and when read back."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from contime.atomic import atomic_path
from contime.errors import InputError

METRIC_KEY = ["dataset", "method", "variant", "knob", "split", "metric"]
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
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: not a table of results ({error})") from error
    return table.replace(_GUARD, "", regex=True)


def write_analysis(
    out: Path, metrics: pd.DataFrame, claims: pd.DataFrame, tables: Mapping[str, pd.DataFrame]
) -> None:
    """metrics.csv, claims.csv and figure-data/<name>.csv; an empty table is left out."""
    columns = list(dict.fromkeys([*METRIC_KEY, "value", *metrics.columns]))
    write_table(out / "metrics.csv", metrics.reindex(columns=columns))
    write_table(out / "claims.csv", claims)
    (out / "figure-data").mkdir(exist_ok=True)
    for name, table in tables.items():
        if not table.empty:
            write_table(out / "figure-data" / f"{name}.csv", table)
