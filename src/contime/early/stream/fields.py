"""The fields of one push, read by the rules of a table's cells."""

import math
from collections.abc import Callable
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
    quoted,
    read_static,
)
from contime.data.readers.clock import Values
from contime.errors import InputError

_NUMBERS = (float, int)
_timestamp = lru_cache(maxsize=4096)(parse_timestamp)  # the values of one round share a time


class FieldReader:
    def __init__(
        self, schema: Schema, dates: str | None, static: Any, report: Callable[[str], None]
    ) -> None:
        self._schema, self._timeline, self._report = schema, schema.timeline, report
        self._dates = dates or schema.reading.dialect.dates
        self._names: set[str] = set()  # spellings that have been checked
        self._numeric: dict[str, int] = {}  # of those, the ones that take a number, and its input
        self._gaps = missing_codes(schema.reading.missing)[1]
        self._unseen: set[str] = set()
        self._static, self._version = static, _version(static)
        self._known = read_static(schema, static)

    def values(self, variable: Any, value: Any, timeless: bool) -> Values:
        if type(variable) is str and type(value) in _NUMBERS and not timeless:  # as nearly all are
            index = self._numeric.get(variable)
            if index is not None and abs(value) <= MAX_VALUE and value not in self._gaps:
                return ((index, float(value)),)
        if type(variable) is not str or variable not in self._names:
            if variable is None or variable != variable or variable == "":
                if value is None or value != value:
                    return ()
                raise InputError("the variable is missing")
            variable = self._meet(read_name("variable", variable))
        return self._schema.encode(variable, value, timeless)

    def time(self, cell: Any) -> tuple[float, bool]:
        """The time on the user's clock, and whether it names a time zone."""
        if self._timeline.timestamps:
            if isinstance(cell, str | date | np.datetime64):
                return _timestamp(str(cell).strip(), self._dates)
        elif type(cell) in _NUMBERS and abs(cell) <= MAX_TIME:
            return cell, False
        if str(cell).strip().lower() in MISSING_VALUE:
            raise InputError("the time is missing")
        if self._timeline.timestamps:
            raise InputError(f"time {quoted(cell)} is not a timestamp, as the model's were")
        hours = _hours(cell) if self._timeline.durations else None
        return _number(cell) if hours is None else hours, False

    def known(self, name: str) -> tuple[Values, float | None, bool | None]:
        """A new series' attributes, its start, and whether that names a time zone."""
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
            return known.attributes, known.start, known.zoned
        if known is None and self._static is not None and self._schema.needs_static:
            self._report(f"series {quoted(name)} has no row in the static table")
        start = 0.0 if self._timeline.origin == "zero" else None
        return known.attributes if known else (), start, None

    def _meet(self, name: str) -> str:
        if len(self._names) < 10 * MAX_VARIABLES:
            self._names.add(name)
            if (variable := self._schema.find(name)) and variable.numeric:
                self._numeric[name] = variable.first
            if not self._schema.knows(name) and name_key(name) not in self._unseen:
                self._unseen.add(name_key(name))
                self._report(
                    f"ignoring the variable {quoted(name)}, which was not seen in training"
                )
        return name


def read_name(field: str, cell: Any) -> str:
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
    """A number may come in quotes, with a decimal point."""
    try:
        number = math.inf if isinstance(cell, bool | np.timedelta64) else float(cell)
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if not abs(number) <= MAX_TIME:
        raise InputError(f"time {quoted(cell)} is not a finite number within ±{MAX_TIME:g}")
    return number


def _version(static: Any) -> tuple[int, int] | None:
    if not isinstance(static, str | Path) or not Path(static).is_file():
        return None
    status = Path(static).stat()
    return status.st_mtime_ns, status.st_size
