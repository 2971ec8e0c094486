"""A table's time column, as numbers or as timestamps."""

import re

import numpy as np
import pyarrow as pa

from contime.data.readers.messages import quoted
from contime.data.readers.names import MISSING_VALUE
from contime.data.readers.numbers import read_numbers
from contime.data.readers.table import Table
from contime.data.readers.timestamps import parse_timestamp, proven_order
from contime.errors import InputError

MAX_TIME = 1e19  # room for nanoseconds since 1970
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?")


def read_numeric_times(table: Table, decimal: str) -> np.ndarray:
    """[rows] float64."""
    time = read_numbers(table, "time", decimal, MAX_TIME)
    if (missing := np.isnan(time)).any():
        raise table.error(np.argmax(missing), "the time is missing")
    # As numbers, 20240131 and 20240201 would lie 70 days apart.
    if all(moment.is_integer() and _PACKED_DATE.fullmatch(f"{moment:.0f}") for moment in time):
        raise table.error(
            0, f"time {time[0]:.0f} looks like a date without separators; write it as 2024-03-31"
        )
    return time


def read_timestamps(table: Table, dates: str | None) -> tuple[np.ndarray, bool]:
    """([rows] int64 microseconds since 1970, whether they name time zones)."""
    column = table.columns["time"]
    if not table.is_text("time"):
        if column.null_count:
            raise table.error(column.is_null().index(True).as_py(), "the time is missing")
        zone = getattr(column.type, "tz", None)
        return column.cast(pa.timestamp("us", zone), safe=False).cast("int64").to_numpy(), bool(
            zone
        )

    codes, cells = table.text("time")
    dates = dates or next(filter(None, map(proven_order, cells)), None)
    time, zoned = np.empty(len(cells), np.int64), np.empty(len(cells), bool)
    for code, cell in enumerate(cells):
        try:
            time[code], zoned[code] = parse_timestamp(cell, dates)
        except InputError as error:
            cause = "the time is missing" if cell.lower() in MISSING_VALUE else str(error)
            raise table.error(np.argmax(codes == code), cause) from None
    if zoned.any() != zoned.all():
        row = np.argmax(zoned[codes] != zoned[codes[0]])
        raise table.error(
            row,
            f"of {quoted(cells[codes[row]])} and {quoted(cells[codes[0]])} ({table.place(0)}) "
            "only one has a time zone; give it for all times or for none",
        )
    return time[codes], bool(zoned[0])
