"""Numbers with decimal points or commas. One column uses one of the two throughout."""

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


def _missing(cells: pa.Array) -> np.ndarray:
    markers = pa.array(sorted(MISSING_VALUE))
    return pc.is_in(pc.utf8_lower(cells), markers).to_numpy(zero_copy_only=False)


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


def holds_words(table: Table, column: str) -> bool:
    """Whether a column is remarks or categories: it has text, and none that starts as a number."""
    if not table.is_text(column):
        return False
    cells = table.columns[column].dictionary
    numeric = pc.match_substring_regex(
        cells, r"^[-+−<>~]?\s*(?:[.,]?\d|inf(?:inity)?$)", ignore_case=True
    )
    return not pc.any(numeric).as_py() and not _missing(cells).all()


def decimal_marks(table: Table, columns: list[str]) -> dict[str, str]:
    """Each column's decimal mark: what its own cells prove, or else what all the others' do."""
    texts = [column for column in columns if table.is_text(column)]
    proven = {column: _proven_mark(table, column) for column in texts}
    in_use = {mark for mark in proven.values() if mark}
    usual = in_use.pop() if len(in_use) == 1 else None
    for column in texts:
        if not (proven[column] or usual):
            _refuse_open_marks(table, column)
    return {column: proven.get(column) or usual or "point" for column in columns}


def _proven_mark(table: Table, column: str) -> str | None:
    """Cells such as 1.5 or 1,5 settle the mark; 1.234 and 1,234 do not."""
    cells = table.columns[column].dictionary
    point, comma = _fits(cells, "point"), _fits(cells, "comma")
    only = {"point": point & ~comma, "comma": comma & ~point}
    proof = {mark: _first(table, column, chosen) for mark, chosen in only.items() if chosen.any()}
    if len(proof) == 2:
        (row, cell), (later_row, later_cell) = sorted(proof.values())
        raise table.error(
            later_row, f"{later_cell} and {cell} ({table.place(row)}) mix decimal commas and points"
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
    if (wrong := ~valid & ~_missing(cells)).any():
        row, cell = _first(table, column, wrong)
        code = table.columns[column].indices[row].as_py()
        other_mark = any(_fits(cells, mark)[code] for mark in _MARKS)
        raise table.error(
            row,
            f"{cell} in column {quoted(table.titles[column])} is not a finite number"
            + (f" with a decimal {decimal}" if other_mark else ""),
        )
    mark, thousands = _MARKS[decimal]
    plain = pc.replace_substring_regex(cells.filter(valid), rf"^\+|[{thousands}{_SPACING}]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "−", "-")
    numbers = np.full(len(cells), np.nan)
    numbers[valid] = plain.cast(pa.float64()).to_numpy()
    return numbers
