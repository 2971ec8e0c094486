"""Read the fields of one live line by the rules of a table's cells."""

import math
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from contime.data.readers import (
    MAX_TIME,
    MAX_VALUE,
    MAX_VARIABLES,
    MISSING_VALUE,
    Schema,
    cell_text,
    missing_codes,
    name_key,
    parse_duration,
    parse_timestamp,
    read_static,
    with_unit,
)
from contime.errors import InputError, quoted

Values = Sequence[tuple[int, float]]  # pairs of a model's input and its value

_NUMBERS = (float, int)
_timestamp = lru_cache(maxsize=4096)(parse_timestamp)  # the values of one round share a time


class FieldReader:
    """Turn a line's cells into a model's inputs and times, and look up its static tables."""

    def __init__(
        self, schema: Schema, dates: str | None, static: Any, report: Callable[[str], None]
    ) -> None:
        self._schema, self._timeline, self._report = schema, schema.timeline, report
        self._dates = dates or schema.reading.dialect.dates
        self._names: set[str] = set()  # spellings that have been checked
        self._numeric: dict[str, int] = {}  # of those, the ones that take a number, and its input
        self._has_units = bool(schema.reading.unit)
        self._gaps = missing_codes(schema.reading.missing)[1]
        self._unseen: set[str] = set()
        self._static, self._version = static, _version(static)
        self._known = read_static(schema, static)

    def values(self, variable: Any, value: Any, timeless: bool, unit: Any = None) -> Values:
        """Encode one value, or a wide row if `variable` is a dict from names to values."""
        if type(variable) is str and type(value) in _NUMBERS and not timeless and unit is None:
            index = self._numeric.get(variable)  # nearly all lines end here
            if index is not None and abs(value) <= MAX_VALUE and value not in self._gaps:
                return ((index, float(value)),)
        if isinstance(variable, dict):
            filled = [(name, cell) for name, cell in variable.items() if is_filled(cell)]
            return [pair for name, cell in filled for pair in self.values(name, cell, timeless)]
        if type(variable) is not str or variable not in self._names:
            if variable is None or variable != variable or variable == "":
                if value is None or value != value:
                    return ()
                raise InputError("the variable is missing")
            variable = read_name("variable", variable)
        if (name := with_unit(variable, unit) if self._has_units else variable) not in self._names:
            self._meet(name)
        attribute = timeless and self._schema.find(name, static=True) is not None
        return self._schema.encode(variable, value, attribute, unit)

    def time(self, cell: Any) -> tuple[float, bool]:
        """Read a time on the user's clock, and whether it names a time zone."""
        if self._timeline.timestamps:
            if isinstance(cell, str | date | np.datetime64) or (
                type(cell) is int and cell > 1e11
            ):  # HL7
                return _timestamp(str(cell).strip(), self._dates)
        elif type(cell) in _NUMBERS and abs(cell) <= MAX_TIME:
            return cell, False
        if str(cell).strip().lower() in MISSING_VALUE:
            raise InputError("the time is missing")
        if self._timeline.timestamps:
            raise InputError(f"time {quoted(cell)} is not a timestamp, as the model's were")
        hours = _hours(cell) if self._timeline.durations else None
        return _number(cell) if hours is None else hours, False

    def known(self, name: str) -> tuple[Values, float | None, bool | None, float | None]:
        """Look up a new series' attributes, its start, whether that has a zone, and its cut-off."""
        if (version := _version(self._static)) != self._version:
            self._version = version
            try:
                self._known = read_static(self._schema, self._static)
            except InputError as error:
                self._report(f"{error}; its last good version stays in use")
        known = self._known.get(name)
        if self._timeline.origin == "start":
            if known is None or known.start is None:
                raise InputError(f"series {quoted(name)} has no start in the static table")
            return known.attributes, known.start, known.zoned, known.until
        if known is None and self._static is not None and self._schema.needs_static:
            self._report(f"series {quoted(name)} has no row in the static table")
        start = 0.0 if self._timeline.origin == "zero" else None
        return (known.attributes, start, None, known.until) if known else ((), start, None, None)

    def _meet(self, name: str) -> None:
        if len(self._names) < 10 * MAX_VARIABLES:
            self._names.add(name)
            if (variable := self._schema.find(name)) and variable.numeric:
                self._numeric[name] = variable.first
            if not self._schema.knows(name) and name_key(name) not in self._unseen:
                self._unseen.add(name_key(name))
                self._report(
                    f"ignoring the variable {quoted(name)}, which was not seen in training"
                )


def is_filled(cell: Any) -> bool:
    """Say whether a cell holds anything but null, NaN or a word that stands for a gap."""
    return type(cell) is int or (
        cell is not None and str(cell).strip().lower() not in MISSING_VALUE
    )


def read_name(field: str, cell: Any) -> str:
    """Read an id or the name of a variable, as text."""
    if type(cell) is int:
        return str(cell)
    if not isinstance(cell, str | int | Real | None):
        raise InputError(f"{field} {quoted(cell)} is neither text nor a number")
    if not (name := cell_text(cell)):
        raise InputError(f"the {field} is missing")
    try:
        name.encode()
    except UnicodeEncodeError:  # JSON can spell half of a surrogate pair
        raise InputError(f"{field} {quoted(name)} is not valid Unicode") from None
    return name


def _hours(cell: Any) -> float | None:
    if isinstance(cell, timedelta):
        return cell / timedelta(hours=1)
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "h"))
    return parse_duration(cell.strip()) if isinstance(cell, str) else None


def _number(cell: Any) -> float:
    """Read a time that is a number. It may come in quotes, with a decimal point."""
    try:
        number = math.inf if isinstance(cell, bool | np.timedelta64) else float(cell)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if not abs(number) <= MAX_TIME:
        raise InputError(f"time {quoted(cell)} is not a finite number within ±{MAX_TIME:g}")
    return number


def _version(static: Any) -> list[tuple[int, int]]:
    """List the time of change and the size of each static table that is a file."""
    tables = static if isinstance(static, list | tuple) else [static]
    files = [Path(table) for table in tables if isinstance(table, str | Path)]
    return [((s := file.stat()).st_mtime_ns, s.st_size) for file in files if file.is_file()]
