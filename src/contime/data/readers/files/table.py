"""The table that every file or frame is read into, which can say where a row came from."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.messages import notify
from contime.data.readers.names import cell_text, name_key, natural_key
from contime.data.readers.reading import PLAIN_ROLES, ROLES, Reading, option
from contime.errors import InputError, listed, quoted

MAX_COLUMNS = 1_000
TEXT = pa.dictionary(pa.int32(), pa.string())
_INVISIBLE = " \0\ufeff\u200b"  # fixed-width padding, and the marks that joined files leave


@dataclass(frozen=True)
class Table:
    """Tidied columns, with the options under which they are read."""

    name: str
    columns: dict[str, pa.Array]  # by `name_key`; text is trimmed and dictionary-encoded
    titles: dict[str, str]  # each column's name as it was written
    roles: dict[str, str]  # the column that plays each role, where one does
    locate: Callable[[int], str]  # a row as its owner would look for it: "line 7"
    reading: Reading
    delimiter: str | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def error(self, row: int | np.integer, cause: str) -> InputError:
        return InputError(f"{self.name}, {self.locate(int(row))}: {cause}")

    def is_text(self, column: str) -> bool:
        return pa.types.is_dictionary(self.columns[column].type)

    def text(self, column: str) -> tuple[np.ndarray, list[str]]:
        """A column as [rows] codes and the distinct cells that they index. A gap is ""."""
        cells = self.columns[column]
        if self.is_text(column):
            return cells.indices.to_numpy(), cells.dictionary.to_pylist()
        cells = cells.dictionary_encode(null_encoding="encode")
        return cells.indices.to_numpy(), [cell_text(cell) for cell in cells.dictionary.to_pylist()]

    def ids(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids as [rows] codes and the distinct ids, sorted so that row order never matters."""
        codes, cells = self.text(self.roles["id"])
        if "" in cells:
            raise self.error(np.argmax(codes == cells.index("")), "the id is empty")
        ids = sorted(set(cells), key=natural_key)
        position = {cell: index for index, cell in enumerate(ids)}
        return np.array([position[cell] for cell in cells], np.int32)[codes], np.array(ids, object)

    def take(self, rows: np.ndarray, *columns: str) -> "Table":
        """Some rows, of the id and the given columns, or else of all."""
        keys = {self.roles["id"], *columns} if columns else self.columns
        taken = {k: _without_unused(c.take(rows)) for k, c in self.columns.items() if k in keys}
        locate = self.locate
        return replace(self, columns=taken, locate=lambda r: locate(int(rows[r])))

    def spare_titles(self) -> list[str]:
        """The names of the columns that play no role."""
        named = {key for role in ("time", "value") for key in self.reading.keys(role)}
        taken = named | set(self.roles.values())
        return [title for key, title in self.titles.items() if key not in taken]


def stack_rows(parts: Sequence[tuple[Table, np.ndarray]], column: str | None = None) -> Table:
    """Some rows of several tables, end to end, with the one `column` that they share, if any."""
    ends = np.cumsum([len(rows) for _, rows in parts])

    def locate(row: int) -> str:
        table, rows = parts[index := int(ends.searchsorted(row, "right"))]
        return f"{table.locate(int(rows[row - ends[index]]))} of {table.name}"

    name, first = " and ".join(dict.fromkeys(table.name for table, _ in parts)), parts[0][0]
    if column is None:
        return Table(name, {"": pa.nulls(ends[-1])}, {}, {}, locate, first.reading)
    cells = stack_cells([table.columns[column].take(rows) for table, rows in parts])
    roles = {role: key for role, key in first.roles.items() if key == column} | {"id": ""}
    titles = {column: first.titles[column]}
    return Table(name, {column: cells}, titles, roles, locate, first.reading, first.delimiter)


def stack_cells(columns: Sequence[pa.Array]) -> pa.Array:
    """Columns end to end, in a type that holds them all, or else as text."""
    columns = [column for column in columns if len(column)] or columns[:1]
    try:
        parts = [pa.table([column], ["cells"]) for column in columns]
        cells = pa.concat_tables(parts, promote_options="permissive")[0]
    except pa.ArrowException:
        cells = pa.chunked_array([column.cast(pa.string()) for column in columns])
    return _without_unused(_plain(cells))


def find_roles(
    name: str, header: list[str], required: tuple[str, ...], reading: Reading
) -> dict[str, str]:
    """The column of each role. One that an option names plays no other role by its mere name."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name}: {len(header):,} columns, and the limit is {MAX_COLUMNS:,}")
    keys = set(map(name_key, header))
    titles = [(role, name_key(title)) for role in ROLES for title in reading.titles(role)]
    named = {role: key for role, key in reversed(titles) if key in keys}
    # --variable label speaks of the observations, and leaves a labels table its column 'label'.
    needed = {role for role in required if role not in named}
    roles = {r: key for r, key in named.items() if r in required or key not in needed}
    free = keys - {*roles, *roles.values(), *map(name_key, reading.ignore + reading.use)}
    roles |= {role: role for role in PLAIN_ROLES if role in free}
    if absent := [role for role in required if role not in roles]:
        raise no_column(name, header, absent, reading)
    return roles


def no_column(name: str, header: list[str], roles: list[str], reading: Reading) -> InputError:
    """The error for a table that has no column for some roles."""
    keys = set(map(name_key, header))
    titles = [title for role in roles for title in reading.titles(role) or [role]]
    wanted = " or ".join(map(quoted, [t for t in titles if name_key(t) not in keys] or titles))
    return InputError(
        f"{name}: no column {wanted} among {listed(header, shown=20)}; "
        f"name the right one with {' and '.join(map(option, roles))}"
    )


def require_named(table: Table, roles: tuple[str, ...]) -> None:
    """Check that options name real columns, as `fit` does. Later files may have the plain names."""
    reading = table.reading
    if absent := [r for r in roles if set(map(name_key, reading.titles(r))) - set(table.titles)]:
        raise no_column(table.name, list(table.titles.values()), absent, reading)


def tidy(
    name: str,
    header: list[str],
    columns: list[pa.ChunkedArray],
    required: tuple[str, ...],
    reading: Reading,
    locate: Callable[[int], str],
    delimiter: str | None = None,
    unused: bool = True,
) -> Table:
    """Trim the cells; drop empty rows, repeats of the header, a total and nameless columns.

    It empties `columns` as it goes, so that a large file is not held twice. `unused` says that
    they may list categories which no row has.
    """
    roles = find_roles(name, header, required, reading)
    blank = np.ones(len(columns[0]), bool)
    repeat = blank.copy()  # files joined end to end repeat their header
    named: dict[str, pa.Array] = {}
    titles: dict[str, str] = {}
    for position, written in enumerate(header, start=1):
        key, title = name_key(written), written.strip()
        cells = _plain(columns.pop(0))
        if blank.any():
            blank &= _rows_equal(cells, "")
        if repeat.any():
            repeat &= _rows_equal(cells, title)
        if not key or re.fullmatch(r"unnamed:_\d+", key):  # how pandas and R write their index
            if not _rows_equal(cells, "").all():
                notify(f"column {position} has no name and is ignored", name)
        elif key in named:
            raise InputError(f"{name}: two columns are named {quoted(title)}")
        else:
            named[key], titles[key] = _without_unused(cells) if unused else cells, title
    pa.default_memory_pool().release_unused()
    kept = ~(blank | repeat)
    ids = named[roles["id"]]
    if pa.types.is_dictionary(ids.type):
        totals = pc.match_substring_regex(ids.dictionary, "(?i)^(totals?|grand total)$")
        if len(rows := pc.indices_nonzero(totals.take(ids.indices))) == 1:
            notify("one row is a total and is ignored", name)
            kept[rows[0].as_py()] = False
    if not kept.any():
        raise InputError(f"{name}: no rows below the header")
    table = Table(name, named, titles, roles, locate, reading, delimiter)
    return table if kept.all() else table.take(np.flatnonzero(kept))


def _plain(column: pa.ChunkedArray) -> pa.Array:
    """Numbers and times with null for a gap; all else as trimmed text, each distinct cell once."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        # Only the categories are converted: written out on every row, text could fill the memory.
        whole = column.combine_chunks() if column.num_chunks != 1 else column.chunk(0)
        gap = pa.nulls(min(whole.null_count, 1), kind.value_type)
        categories = _plain(pa.chunked_array([whole.dictionary, gap]))
        return categories.take(whole.indices.cast(pa.int32()).fill_null(len(whole.dictionary)))
    if pa.types.is_decimal(kind):
        with suppress(pa.ArrowInvalid):  # databases write an id such as 7 as 7.000
            return column.cast(pa.int64()).combine_chunks()
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        cells = column.cast(pa.float64()).combine_chunks()
        gap = pc.is_nan(cells)
        return pc.if_else(gap, None, cells) if pc.any(gap).as_py() else cells
    temporal = pa.types.is_temporal(kind) and not pa.types.is_time(kind)
    if temporal or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return column.combine_chunks()
    try:
        text = column.cast(pa.string())
    except pa.ArrowException:  # lists, structures and bytes
        text = pa.chunked_array([list(map(cell_text, column.to_pylist()))], pa.string())
    trimmed = pc.utf8_trim_whitespace(pc.utf8_trim(text.fill_null(""), _INVISIBLE))
    cells = trimmed.combine_chunks().dictionary_encode()
    narrow = np.min_scalar_type(-len(cells.dictionary) - 1)
    return cells.cast(pa.dictionary(pa.from_numpy_dtype(narrow), pa.string()))


def _without_unused(column: pa.Array) -> pa.Array:
    """Drop the categories that no row has."""
    if not pa.types.is_dictionary(column.type):
        return column
    if len(used := pc.unique(column.indices)) == len(column.dictionary):
        return column
    codes = pc.index_in(column.indices, used).cast(column.indices.type)
    return pa.DictionaryArray.from_arrays(codes, column.dictionary.take(used))


def _rows_equal(cells: pa.Array, text: str) -> np.ndarray:
    """[rows] whether a cell is this text, which is "" for a gap."""
    if not pa.types.is_dictionary(cells.type):
        return cells.is_null().to_numpy(zero_copy_only=False) & (text == "")
    return cells.indices.to_numpy() == cells.dictionary.index(text).as_py()
