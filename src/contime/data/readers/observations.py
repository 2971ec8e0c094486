"""Observations from a long table, a wide table or a 3-D array."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from contime.data.readers.dialect import DEFAULT, Dialect
from contime.data.readers.messages import listed, notify
from contime.data.readers.names import name_key
from contime.data.readers.numbers import decimal_marks, holds_numbers, holds_words, read_numbers
from contime.data.readers.table import Source, Table, read_table
from contime.data.readers.times import read_numeric_times, read_timestamps
from contime.errors import InputError

MAX_VALUE = 1e15  # its square must fit the models' 32-bit floats
MAX_VARIABLES = 500


@dataclass(frozen=True)
class Observations:
    """Measurements at the times that their owner gave. `Timeline.series` makes them model input.

    Times are float64, or for timestamps int64 microseconds since 1970. A row whose value is
    missing measures nothing, but it counts towards `first` and `last`.
    """

    source: str
    ids: np.ndarray  # [series] str objects, in natural order
    first: np.ndarray  # [series] the earliest time
    last: np.ndarray  # [series] the latest time
    appearance: np.ndarray  # [series] positions in `ids`, in the order that the source names them
    series: np.ndarray  # [observations] an index into `ids`
    time: np.ndarray  # [observations]
    variable: np.ndarray  # [observations] an index into `variables`
    value: np.ndarray  # [observations] float64, finite
    variables: tuple[str, ...]
    zoned: bool  # timestamps that named a time zone, and now count in UTC
    locate: Callable[[int], str]  # the file and line of a series' earliest row

    @property
    def timestamps(self) -> bool:
        return self.first.dtype.kind == "i"


def read_observations(
    source: Source | np.ndarray | list[np.ndarray], dialect: Dialect = DEFAULT
) -> Observations:
    """Read `id,time,variable,value`, `id,time,<variables>` or [series, channels, steps]."""
    if isinstance(source, np.ndarray | list):
        return _from_arrays(source)
    table = read_table(source, ("id", "time"), dialect)
    long = "variable" in table.columns
    measured = _measured_columns(table, long)
    owner, ids = table.ids()

    numeric = holds_numbers(table, "time")
    numbers = ["time"] * numeric + measured
    marks = (
        dict.fromkeys(numbers, dialect.decimal)
        if dialect.decimal
        else decimal_marks(table, numbers)
    )
    if numeric:
        time, zoned = read_numeric_times(table, marks["time"]), False
    else:
        time, zoned = read_timestamps(table, dialect.dates)
    rows, variable, value, variables = (
        _long(table, marks["value"]) if long else _wide(table, measured, marks)
    )

    first, last = np.full(len(ids), time.max()), np.full(len(ids), time.min())
    np.minimum.at(first, owner, time)
    np.maximum.at(last, owner, time)
    first_row = np.full(len(ids), len(owner))
    np.minimum.at(first_row, owner, np.arange(len(owner)))
    name, place = table.name, table.place

    def locate(series: int) -> str:
        return f"{name}, {place(int(np.argmax((owner == series) & (time == first[series]))))}"

    return Observations(
        source=name,
        ids=ids,
        first=first,
        last=last,
        appearance=np.argsort(first_row),
        series=owner[rows],
        time=time[rows],
        variable=variable,
        value=value,
        variables=variables,
        zoned=zoned,
        locate=locate,
    )


_Measurements = tuple[np.ndarray, np.ndarray, np.ndarray, tuple[str, ...]]


def _measured_columns(table: Table, long: bool) -> list[str]:
    if long:
        if "value" not in table.columns:
            raise InputError(f"{table.name}: there is a column 'variable' but no column 'value'")
        return ["value"]
    if "label" in table.columns:
        notify(f"{table.name}: the column 'label' is not used as a variable")
    others = sorted(set(table.columns) - {"id", "time", "label"})
    if "value" in others and len(others) > 1:
        # Read as wide, a long table would have all its variables merged into one.
        rest = [table.titles[column] for column in others if column != "value"]
        raise InputError(
            f"{table.name}: there is a column 'value' but no column 'variable'; give that name "
            f"to the one that says what was measured ({listed(rest)}), or rename 'value'"
        )
    measured = [column for column in others if not holds_words(table, column)]
    if not measured:
        raise InputError(f"{table.name}: no column of numbers besides id and time")
    if words := [table.titles[column] for column in others if column not in measured]:
        notify(f"{table.name}: ignoring columns that hold no numbers: {listed(words)}")
    _check_count(table.name, len(measured))
    return measured


def _check_count(source: str, variables: int) -> None:
    if variables > MAX_VARIABLES:
        raise InputError(f"{source}: {variables:,} variables, and the limit is {MAX_VARIABLES}")


def _long(table: Table, decimal: str) -> _Measurements:
    value = read_numbers(table, "value", decimal, MAX_VALUE)
    rows = np.flatnonzero(~np.isnan(value))
    codes, names = table.text("variable")
    codes = codes[rows]
    if "" in names and (nameless := codes == names.index("")).any():
        raise table.error(rows[np.argmax(nameless)], "a value has no variable")
    spellings: dict[str, list[str]] = {}
    for name in sorted(filter(None, names)):
        spellings.setdefault(name_key(name), []).append(name)
    _check_count(table.name, len(spellings))
    for alike in spellings.values():
        if len(alike) > 1:
            notify(f"{table.name}: {listed(alike)} are read as one variable")
    position = {key: index for index, key in enumerate(sorted(spellings))}
    variable = np.array([position.get(name_key(name), -1) for name in names], np.int32)[codes]
    return rows, variable, value[rows], tuple(spellings[key][0] for key in position)


def _wide(table: Table, measured: list[str], marks: dict[str, str]) -> _Measurements:
    rows, values = [], []
    for column in measured:
        value = read_numbers(table, column, marks[column], MAX_VALUE)
        rows.append(np.flatnonzero(~np.isnan(value)))
        values.append(value[rows[-1]])
    variable = np.repeat(np.arange(len(measured), dtype=np.int32), [len(part) for part in rows])
    names = tuple(table.titles[column] for column in measured)
    return np.concatenate(rows), variable, np.concatenate(values), names


def _from_arrays(collection: np.ndarray | list[np.ndarray]) -> Observations:
    """aeon's layouts: each series is [channels, steps] or [steps]. Step `k` has time `k`."""
    shape = "[series, channels, steps], [series, steps] or a list of [channels, steps] arrays"
    try:
        arrays = [np.asarray(series, np.float64) for series in collection]
    except (TypeError, ValueError):
        raise InputError(f"the array: expected numbers shaped {shape}") from None
    arrays = [series[None] if series.ndim == 1 else series for series in arrays]
    if not arrays or any(a.ndim != 2 or not a.size or len(a) != len(arrays[0]) for a in arrays):
        raise InputError(f"the array: expected {shape}, with the same channels throughout")
    _check_count("the array", len(arrays[0]))
    joined = np.concatenate(arrays, axis=1)
    steps = np.array([series.shape[1] for series in arrays])
    channel, column = np.nonzero(~np.isnan(joined))
    series = np.repeat(np.arange(len(arrays)), steps)[column]
    value = joined[channel, column]
    if (beyond := np.abs(value) > MAX_VALUE).any():
        raise InputError(
            f"the array, series {series[beyond].min()}: "
            f"a value is not a finite number within ±{MAX_VALUE:g}"
        )
    return Observations(
        source="the array",
        ids=np.array([str(index) for index in range(len(arrays))], object),
        first=np.zeros(len(arrays)),
        last=steps - 1.0,
        appearance=np.arange(len(arrays)),
        series=series,
        time=(column - (np.cumsum(steps) - steps)[series]).astype(np.float64),
        variable=channel.astype(np.int32),
        value=value,
        variables=tuple(f"channel_{index}" for index in range(len(joined))),
        zoned=False,
        locate=lambda index: f"the array, series {index}",
    )
