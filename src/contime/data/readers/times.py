"""A table's column of times: numbers, durations or timestamps."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from contime.data.readers.messages import quoted
from contime.data.readers.numbers import is_gap, read_numbers
from contime.data.readers.table import Table
from contime.data.readers.timestamps import (
    parse_duration,
    parse_many,
    parse_timestamp,
    proven_order,
)
from contime.errors import InputError

MAX_TIME = 1e19  # room for nanoseconds since 1970
_NO_TIME = np.iinfo(np.int64).min
_NUMBER = re.compile(r"[-+−]?[\d\s'’]*(?:,[\d,]*\.?|\.\d*,?)?\d*(?:[eE][-+]?\d+)?")
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?")


@dataclass(frozen=True)
class Times:
    values: np.ndarray  # [rows] float64, in hours for durations; int64 microseconds since 1970
    kind: str = "numbers"  # or "durations" or "timestamps"
    zoned: bool = False  # timestamps that named a time zone, and now count in UTC
    dates: str | None = None  # the order of day and month in which they were read, if any

    @property
    def missing(self) -> np.ndarray:
        """[rows] bool."""
        return self.values == _NO_TIME if self.kind == "timestamps" else np.isnan(self.values)

    @property
    def sortable(self) -> np.ndarray:
        """[rows] the values, with the least of all for a missing one."""
        return self.values if self.kind == "timestamps" else np.fmax(self.values, -np.inf)

    def take(self, index: np.ndarray | slice) -> "Times":
        return replace(self, values=self.values[index])

    def scattered(self, given: np.ndarray) -> "Times":
        """These times in the places that are `given`, and missing ones in the others."""
        gap = _NO_TIME if self.kind == "timestamps" else np.nan
        values = np.full(len(given), gap, self.values.dtype)
        values[given] = self.values
        return replace(self, values=values)


def read_times(table: Table, column: str, decimal: str, dates: str | None) -> Times:
    """A blank cell is no error here: it is `missing`."""
    cells = table.columns[column]
    if table.is_text(column):
        return _from_text(table, column, decimal, dates)
    if pa.types.is_duration(cells.type):
        hours = cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "h")
        return Times(hours, "durations")
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        zone = getattr(cells.type, "tz", None)
        stamps = cells.cast(pa.timestamp("us", zone), safe=False).cast("int64")
        return Times(stamps.fill_null(_NO_TIME).to_numpy(), "timestamps", bool(zone))
    return _from_numbers(table, column, decimal)


def _from_numbers(table: Table, column: str, decimal: str) -> Times:
    time = read_numbers(table, column, decimal, MAX_TIME)
    given = ~np.isnan(time)
    # As numbers, 20240131 and 20240201 would lie 70 days apart.
    packed = (t.is_integer() and _PACKED_DATE.fullmatch(f"{t:.0f}") for t in time[given])
    if given.any() and all(packed):
        row = np.argmax(given)
        raise table.error(
            row,
            f"time {time[row]:.0f} looks like a date without separators; write it as 2024-03-31",
        )
    return Times(time)


def _from_text(table: Table, column: str, decimal: str, dates: str | None) -> Times:
    """The column's kind is that of most of its distinct cells, so an error names the odd one."""
    codes, written = table.columns[column].indices.to_numpy(), table.columns[column].dictionary
    given = np.flatnonzero(~is_gap(written))
    sample = written.take(given[:99]).to_pylist()
    if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in sample) >= len(sample):
        return _from_numbers(table, column, decimal)
    time = np.full(len(written), _NO_TIME)
    if found := parse_many(written.take(given), dates):
        time[given] = found[0]
        return Times(time[codes], "timestamps", *found[1:])

    cells = written.to_pylist()
    if 2 * sum(parse_duration(cell) is not None for cell in sample) >= len(sample):
        hours = np.full(len(cells), np.nan)
        for code in given.tolist():
            if (length := parse_duration(cells[code])) is None:
                cause = f"time {quoted(cells[code])} is not a duration such as 36:05, as others are"
                raise table.error(np.argmax(codes == code), cause)
            hours[code] = length
        return Times(hours[codes], "durations")

    dates = dates or proven_order(cells)
    zoned = np.zeros(len(cells), bool)
    for code in given.tolist():
        try:
            time[code], zoned[code] = parse_timestamp(cells[code], dates)
        except InputError as error:
            raise table.error(np.argmax(codes == code), str(error)) from None
    if zoned.any() != zoned[given].all():
        row, other = sorted(np.argmax(kind[codes]) for kind in (zoned, ~zoned & (time != _NO_TIME)))
        raise table.error(
            other,
            f"of {quoted(cells[codes[other]])} and {quoted(cells[codes[row]])} "
            f"({table.place(int(row))}) only one has a time zone; give it for all or for none",
        )
    return Times(time[codes], "timestamps", bool(zoned.any()), dates)
