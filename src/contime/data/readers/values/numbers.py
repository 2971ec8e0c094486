"""Parsing numbers with decimal points or commas. A column uses one of the two throughout."""

import re
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.files.table import Table
from contime.data.readers.names import MISSING_VALUE
from contime.errors import quoted

_SPACING = " '’\u00a0\u202f"  # thousands separators that are never a decimal mark
_TRUTH = {"false": 0.0, "true": 1.0}
_BOUND = re.compile(r"[<>≤≥]=? *(.+)")
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal mark, thousands separator


@cache
def _pattern(decimal: str) -> str:
    mark, thousands = _MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACING}]\d{{3}})+)"
    return rf"^[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def is_gap(cells: pa.Array) -> np.ndarray:
    markers = pa.array(sorted(MISSING_VALUE))
    return pc.is_in(pc.utf8_lower(cells), markers).to_numpy(zero_copy_only=False)


def _first(table: Table, column: str, chosen: np.ndarray) -> tuple[int, str]:
    """The first row whose cell is among the `chosen` distinct ones, and that cell in quotes."""
    cells = table.columns[column]
    row = int(np.argmax(chosen[cells.indices.to_numpy()]))
    return row, quoted(cells[row].as_py())


def decimal_marks(table: Table, columns: list[str]) -> dict[str, str]:
    """Each column's decimal mark: what its own cells prove, or else what all the others' do."""
    if decimal := table.reading.dialect.decimal:
        return dict.fromkeys(columns, decimal)
    proven, doubtful = {}, {}
    for column in filter(table.is_text, columns):
        cells = table.columns[column].dictionary
        point, comma = (_matches(cells, _pattern(mark)) for mark in _MARKS)
        if 20 * (point | comma).sum() < len(cells):
            continue  # a column of remarks has no say, whatever is typed in it
        only = {"point": point & ~comma, "comma": comma & ~point}  # 1.234 and 1,234 prove none
        if len(marks := [mark for mark, chosen in only.items() if chosen.any()]) == 2:
            (row, cell), (later, other) = sorted(_first(table, column, c) for c in only.values())
            raise table.error(
                later,
                f"{other} and {cell} ({table.locate(row)}) mix decimal commas and points; "
                "with --decimal, cells with the other mark are words",
            )
        if marks:
            proven[column] = marks[0]
        else:  # 1.234 is open to doubt only in files that decimal-comma locales write
            doubt = "," if table.delimiter in (",", None) else "[.,]"
            doubtful[column] = point & _matches(cells, doubt)
    if len(usual := set(proven.values())) == 1:
        proven |= dict.fromkeys(doubtful, usual.pop())
    for column, either in doubtful.items():
        if column not in proven and either.any():
            row, cell = _first(table, column, either)
            cause = f"{cell} may hold a decimal mark or a thousands separator"
            raise table.error(row, f"{cause}; pass --decimal point or --decimal comma")
    return dict.fromkeys(columns, "point") | proven


def to_numbers(cells: pa.Array, decimal: str) -> np.ndarray:
    """[cells] float64, NaN for all that is no number under this mark."""
    if decimal == "point":
        with suppress(pa.ArrowInvalid):  # unless some are not plain numbers
            filled = pc.if_else(pc.equal(cells, ""), None, cells)
            return filled.cast(pa.float64()).to_numpy(zero_copy_only=False)
    valid = _matches(cells, _pattern(decimal))
    mark, thousands = _MARKS[decimal]
    plain = pc.replace_substring_regex(cells.filter(valid), rf"^\+|[{thousands}{_SPACING}]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "−", "-")
    numbers = np.full(len(cells), np.nan)
    numbers[valid] = plain.cast(pa.float64()).to_numpy()
    return numbers


def to_number(text: str, *decimals: str) -> float | None:
    """One cell as a number, under the first of these marks that fits it."""
    for decimal in decimals:
        if re.match(_pattern(decimal), text, re.ASCII):
            mark, thousands = _MARKS[decimal]
            plain = re.sub(f"[{thousands}{_SPACING}]", "", text)
            return float(plain.replace(mark, ".").replace("−", "-"))
    return None


@lru_cache(maxsize=1 << 12)
def implied(text: str, decimal: str | None) -> float | None:
    """The number that a word implies: 50 for >50, which is beyond a test's range, 1 for True."""
    parts = _BOUND.fullmatch(text)
    return to_number(parts[1], decimal or "point", *_MARKS) if parts else _TRUTH.get(text.lower())


@lru_cache(maxsize=1 << 16)
def to_pair(text: str, decimal: str | None) -> tuple[float, float] | None:
    """The two numbers in a cell such as 120/80."""
    parts = text.partition("/")[::2]
    first, second = (to_number(part.strip(), decimal or "point", *_MARKS) for part in parts)
    return None if first is None or second is None else (first, second)


def looks_like_number(text: str, decimal: str | None = None) -> bool:
    """Whether a cell is meant as a number, under this mark or either, and so is never a word."""
    patterns = (*map(_pattern, [decimal] if decimal else _MARKS), r"^[-+−]?inf(inity)?$")
    return any(re.match(pattern, text, re.IGNORECASE) for pattern in patterns)


def not_a_number(cell: float | str, name: str, limit: float) -> str:
    """Say that a cell is no number that can be used, and why."""
    cause = f"{quoted(cell)} in {quoted(name)} is not a finite number"
    marks = [mark for mark in _MARKS if not looks_like_number(str(cell), mark)]
    if isinstance(cell, str) and len(marks) == 1:
        return f"{cause} with a decimal {marks[0]}"
    return f"{cause} within ±{limit:g}" if looks_like_number(str(cell)) else cause
