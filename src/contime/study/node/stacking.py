"""Joining and filtering tables that may be empty, since any part of the study may be missing."""

from collections.abc import Iterable

import pandas as pd


def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if not table.empty]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with these values in these columns; none, of a table that was never filled."""
    if table.empty:
        return table
    return table[table[list(values)].eq(pd.Series(values, dtype=object)).all(axis="columns")]
