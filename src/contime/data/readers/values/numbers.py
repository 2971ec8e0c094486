"""Parsing numbers with decimal points or commas. A column uses one of the two throughout."""

import re
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.files.table import Table
from contime.data.readers.messages import quoted
from contime.data.readers.names import MISSING_VALUE

_SPACING = " '’\u00a0\u202f"  # thousands separators that are never a decimal mark
_BOUND = re.compile(r"[<>≤≥]=? *(.+)")
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal mark, thousands separator


@cache
def _pattern(decimal: str) -> str:
    mark, thousands = _MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACING}]\d{{3}})+)"
    return rf"^[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"


def _fits(cells: pa.Array, decimal: str) -> np.ndarray:
    return pc.match_substring_regex(cells, _pattern(decimal)).to_numpy(zero_copy_only=False)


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
    heads = {key: table.columns[key].dictionary[:1000] for key in columns if table.is_text(key)}
    numerals = {key: _fits(cells, "point") | _fits(cells, "comma") for key, cells in heads.items()}
    # A column of remarks has no say, whatever is typed in it.
    texts = [key for key, fits in numerals.items() if 20 * fits.sum() >= len(fits)]
    proven = {column: _proven_mark(table, column) for column in texts}
    in_use = {mark for mark in proven.values() if mark}
    usual = in_use.pop() if len(in_use) == 1 else None
    for column in texts:
        if not (proven[column] or usual):
            _refuse_open_marks(table, column)
    return dict.fromkeys(columns, "point") | {key: proven[key] or usual or "point" for key in texts}


def _proven_mark(table: Table, column: str) -> str | None:
    """The mark that cells such as 1.5 or 1,5 prove, if any. 1.234 and 1,234 prove none."""
    cells = table.columns[column].dictionary
    if not pc.any(pc.match_substring(cells, ",")).as_py():
        head = cells[:1000]  # most often these settle it, and nothing can contradict them
        if (_fits(head, "point") & ~_fits(head, "comma")).any():
            return "point"
    point, comma = _fits(cells, "point"), _fits(cells, "comma")
    only = {"point": point & ~comma, "comma": comma & ~point}
    proof = {mark: _first(table, column, chosen) for mark, chosen in only.items() if chosen.any()}
    if len(proof) == 2:
        (row, cell), (later_row, later_cell) = sorted(proof.values())
        raise table.error(
            later_row,
            f"{later_cell} and {cell} ({table.locate(row)}) mix decimal commas and points; "
            "with --decimal, cells with the other mark are words",
        )
    return next(iter(proof), None)


def _refuse_open_marks(table: Table, column: str) -> None:
    cells = table.columns[column].dictionary
    # 1.234 is open to doubt only in files that decimal-comma locales write.
    marks = "," if table.delimiter in (",", None) else "[.,]"
    marked = pc.match_substring_regex(cells, marks).to_numpy(zero_copy_only=False)
    if (either := marked & _fits(cells, "point")).any():
        row, cell = _first(table, column, either)
        raise table.error(
            row,
            f"{cell} may hold a decimal mark or a thousands separator; "
            "pass --decimal point or --decimal comma",
        )


def read_numbers(table: Table, column: str, decimal: str, limit: float) -> np.ndarray:
    """[rows] float64, NaN where the cell is missing, and otherwise within ±`limit`."""
    cells = table.columns[column]
    if table.is_text(column):
        numbers = to_numbers(cells.dictionary, decimal)
        words = np.isnan(numbers) & ~is_gap(cells.dictionary)
        numbers = np.where(words, np.inf, numbers)[cells.indices.to_numpy()]
    else:
        numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if (wrong := np.abs(numbers) > limit).any():
        row = int(np.argmax(wrong))
        raise table.error(row, not_a_number(cells[row].as_py(), table.titles[column], limit))
    return numbers


def to_numbers(cells: pa.Array, decimal: str) -> np.ndarray:
    """[cells] float64, NaN for all that is no number under this mark."""
    if decimal == "point":
        try:
            filled = pc.if_else(pc.equal(cells, ""), None, cells)
            return filled.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            pass  # not all are plain numbers
    valid = _fits(cells, decimal)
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
def to_bound(text: str, decimal: str | None) -> float | None:
    """The number in a result beyond a test's range, such as >50 or <0.01."""
    parts = _BOUND.fullmatch(text)
    return to_number(parts[1], decimal or "point", *_MARKS) if parts else None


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
    if isinstance(cell, str) and looks_like_number(cell, "comma") != looks_like_number(
        cell, "point"
    ):
        return f"{cause} with a decimal {'point' if looks_like_number(cell, 'comma') else 'comma'}"
    return f"{cause} within ±{limit:g}" if looks_like_number(str(cell)) else cause
