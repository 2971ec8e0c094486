"""Reading a column of times: numbers, durations or timestamps."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.files.table import Table
from contime.data.readers.names import cell_text
from contime.data.readers.values import timestamps
from contime.data.readers.values.numbers import is_gap, not_a_number, to_numbers
from contime.errors import InputError, quoted

MAX_TIME = 1e19  # room for nanoseconds since 1970
_NO_TIME = np.iinfo(np.int64).min
_NUMBER = re.compile(r"[-+−]?[\d\s'’]*(?:,[\d,]*\.?|\.\d*,?)?\d*(?:[eE][-+]?\d+)?")
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_WRITTEN_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:[0-5]\d(?!\d)"
    r"|\d+[- ][a-zA-Z]{3,9}[- ]\d{4}|[a-zA-Z]{3,9}\.? \d\d?, \d{4}"
)


@dataclass(frozen=True)
class Times:
    """Times of one kind, on the user's own clock."""

    values: np.ndarray  # [rows] float64, in hours for durations; int64 microseconds since 1970
    kind: str = "numbers"  # or "durations" or "timestamps"
    zoned: bool = False  # timestamps that named a time zone, and now count in UTC
    dates: str | None = None  # the order of day and month in which they were read, if any

    @classmethod
    def stack(cls, parts: list["Times"], source: str) -> "Times":
        """The times of several tables, end to end. Numbers beside durations are hours."""
        timed = [part for part in parts if not part.missing.all()] or parts
        for part in timed:
            part.require_like(timed[0], source, "the tables' times")
        first = min(timed, key=lambda part: part.kind)
        gap = _NO_TIME if first.kind == "timestamps" else np.nan
        values = [np.full(len(p.values), gap) if p.missing.all() else p.values for p in parts]
        orders = {part.dates for part in timed} - {None}
        dates = orders.pop() if len(orders) == 1 else None
        return replace(first, values=np.concatenate(values), dates=dates)

    @property
    def missing(self) -> np.ndarray:
        """[rows] bool."""
        return self.values == _NO_TIME if self.kind == "timestamps" else np.isnan(self.values)

    def take(self, index: np.ndarray | slice) -> "Times":
        return replace(self, values=self.values[index])

    def scattered(self, given: np.ndarray) -> "Times":
        """These times at the positions that are `given`, and missing ones in the others."""
        gap = _NO_TIME if self.kind == "timestamps" else np.nan
        values = np.full(len(given), gap, self.values.dtype)
        values[given] = self.values
        return replace(self, values=values)

    def require_like(self, other: "Times", source: str, both: str) -> None:
        """Refuse times that are on another clock than the `other`. `both` names the two."""
        if self.missing.all() or other.missing.all():
            return
        if (self.kind == "timestamps") != (other.kind == "timestamps"):
            raise InputError(f"{source}: {both} are {self.kind} and {other.kind}; write both alike")
        if self.zoned != other.zoned:
            raise InputError(
                f"{source}: of {both}, only one has a time zone; give it for both or for neither"
            )


def looks_like_date(text: str) -> bool:
    """Whether a cell is a timestamp, or at least begins as a date or a time of day does."""
    if _WRITTEN_DATE.match(text) or _PACKED_DATE.fullmatch(text):
        return True
    try:
        timestamps.parse_timestamp(text, "day-first")
    except InputError:
        return False
    return True


def read_times(table: Table, column: str, decimal: str, dates: str | None) -> Times:
    """Read a column of times. A blank cell is no error here: it is `missing`."""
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
    if all(timestamps.HL7.fullmatch(cell_text(end.as_py())) for end in pc.min_max(cells).values()):
        codes, written = table.text(column)
        text = pa.DictionaryArray.from_arrays(codes, written)
        return _from_text(replace(table, columns={column: text}), column, decimal, dates)
    return _from_numbers(table, column, decimal)


def _from_numbers(table: Table, column: str, decimal: str) -> Times:
    cells = table.columns[column]
    if table.is_text(column):
        time = to_numbers(cells.dictionary, decimal)
        time = np.where(np.isnan(time) & ~is_gap(cells.dictionary), np.inf, time)[cells.indices]
    else:
        time = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if (wrong := np.abs(time) > MAX_TIME).any():
        row = np.argmax(wrong)
        raise table.error(row, not_a_number(cells[row].as_py(), table.titles[column], MAX_TIME))
    given = ~np.isnan(time)
    # As numbers, 20240131 and 20240201 would lie 70 days apart.
    packed = (t.is_integer() and _PACKED_DATE.fullmatch(f"{t:.0f}") for t in time[given])
    if given.any() and all(packed):
        cause = f"time {time[given][0]:.0f} looks like a date without separators"
        raise table.error(np.argmax(given), f"{cause}; write it as 2024-03-31")
    return Times(time)


def _from_text(table: Table, column: str, decimal: str, dates: str | None) -> Times:
    """Read the cells as the kind that most of them are, so that an error names the odd one."""
    codes, written = table.columns[column].indices.to_numpy(), table.columns[column].dictionary
    given = np.flatnonzero(~is_gap(written))
    sample = written.take(given[:99]).to_pylist()
    numbers = [c for c in sample if _NUMBER.fullmatch(c) and not timestamps.HL7.fullmatch(c)]
    if 2 * len(numbers) >= len(sample):
        return _from_numbers(table, column, decimal)
    time = np.full(len(written), _NO_TIME)
    if found := timestamps.parse_many(written.take(given), dates):
        time[given] = found[0]
        return Times(time[codes], "timestamps", *found[1:])

    cells = written.to_pylist()
    if 2 * sum(timestamps.parse_duration(cell) is not None for cell in sample) >= len(sample):
        hours = np.full(len(cells), np.nan)
        for code in given.tolist():
            if (length := timestamps.parse_duration(cells[code])) is None:
                cause = f"time {quoted(cells[code])} is not a duration such as 36:05, as others are"
                raise table.error(np.argmax(codes == code), cause)
            hours[code] = length
        return Times(hours[codes], "durations")

    dates = dates or timestamps.proven_order(cells)
    zoned = np.zeros(len(cells), bool)
    for code in given.tolist():
        try:
            time[code], zoned[code] = timestamps.parse_timestamp(cells[code], dates)
        except InputError as error:
            raise table.error(np.argmax(codes == code), str(error)) from None
    if zoned.any() != zoned[given].all():
        row, other = sorted(np.argmax(kind[codes]) for kind in (zoned, ~zoned & (time != _NO_TIME)))
        raise table.error(
            other,
            f"of {quoted(cells[codes[other]])} and {quoted(cells[codes[row]])} "
            f"({table.locate(int(row))}) only one has a time zone; give it for all or for none",
        )
    return Times(time[codes], "timestamps", bool(zoned.any()), dates)
