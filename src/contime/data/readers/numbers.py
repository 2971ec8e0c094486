"""Numbers with decimal points or commas. One file uses one of the two throughout."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.messages import quoted
from contime.data.readers.names import MISSING_VALUE
from contime.data.readers.table import Table

_SPACING = " '’\u00a0\u202f"  # thousands separators that are never a decimal mark
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal mark, thousands separator


def _pattern(decimal: str) -> str:
    mark, thousands = _MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACING}]\d{{3}})+)"
    return rf"^[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"


def _fits(cells: pa.Array, decimal: str) -> np.ndarray:
    return pc.match_substring_regex(cells, _pattern(decimal)).to_numpy(zero_copy_only=False)


def _first(table: Table, column: str, chosen: np.ndarray) -> tuple[int, str]:
    """The first row whose cell is among the `chosen` distinct ones, and that cell in quotes."""
    cells = table.columns[column]
    row = int(np.argmax(chosen[cells.indices.to_numpy()]))
    return row, quoted(cells[row].as_py())


def holds_numbers(table: Table, column: str) -> bool:
    """Whether most of a column's rows are numbers."""
    cells = table.columns[column]
    if not table.is_text(column):
        return not pa.types.is_temporal(cells.type)
    fits = _fits(cells.dictionary, "point") | _fits(cells.dictionary, "comma")
    return bool(fits[cells.indices.to_numpy()].mean() >= 0.5)


def decimal_mark(table: Table, columns: list[str]) -> str:
    """Cells such as 1.5 or 1,5 settle the mark; 1.234 and 1,234 do not."""
    proof: dict[str, tuple[int, str]] = {}
    doubt = None
    for column in filter(table.is_text, columns):
        cells = table.columns[column].dictionary
        point, comma = _fits(cells, "point"), _fits(cells, "comma")
        for decimal, only in (("point", point & ~comma), ("comma", comma & ~point)):
            if only.any():
                proof.setdefault(decimal, _first(table, column, only))
        # 1.234 is open to doubt only in files that decimal-comma locales write.
        marks = "," if table.delimiter in (",", None) else "[.,]"
        marked = pc.match_substring_regex(cells, marks).to_numpy(zero_copy_only=False)
        if doubt is None and (either := point & comma & marked).any():
            doubt = _first(table, column, either)
    if len(proof) == 2:
        (row, cell), (later_row, later_cell) = sorted(proof.values())
        raise table.error(
            later_row,
            f"{later_cell} and {cell} ({table.place(row)}) mix decimal commas and points",
        )
    if doubt and not proof:
        raise table.error(
            doubt[0],
            f"{doubt[1]} may hold a decimal mark or a thousands separator; "
            "pass --decimal point or --decimal comma",
        )
    return next(iter(proof), "point")


def read_numbers(table: Table, column: str, decimal: str, limit: float) -> np.ndarray:
    """[rows] float64, NaN where the cell is missing, and otherwise within ±`limit`."""
    cells, title = table.columns[column], quoted(table.titles[column])
    if table.is_text(column):
        numbers = _parse(table, column, decimal)[cells.indices.to_numpy()]
    elif pa.types.is_temporal(cells.type):
        raise table.error(0, f"column {title} holds dates, not numbers")
    else:
        numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if (beyond := np.abs(numbers) > limit).any():
        row = int(np.argmax(beyond))
        cell = quoted(cells[row].as_py())
        raise table.error(row, f"{cell} in column {title} is not a finite number within ±{limit:g}")
    return numbers


def _parse(table: Table, column: str, decimal: str) -> np.ndarray:
    cells = table.columns[column].dictionary
    valid = _fits(cells, decimal)
    missing = pc.is_in(pc.utf8_lower(cells), pa.array(sorted(MISSING_VALUE)))
    if (wrong := ~valid & ~missing.to_numpy(zero_copy_only=False)).any():
        row, cell = _first(table, column, wrong)
        raise table.error(
            row,
            f"{cell} in column {quoted(table.titles[column])} is not a finite number"
            + (f" with a decimal {decimal}" if "." in cell or "," in cell else ""),
        )
    mark, thousands = _MARKS[decimal]
    plain = pc.replace_substring_regex(cells.filter(valid), rf"^\+|[{thousands}{_SPACING}]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "−", "-")
    numbers = np.full(len(cells), np.nan)
    numbers[valid] = plain.cast(pa.float64()).to_numpy()
    return numbers
