"""One view of any table, which can say where a row came from."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.names import cell_text, name_key, natural_key
from contime.data.readers.reading import PLAIN_ROLES, ROLES, Reading, option
from contime.errors import InputError

MAX_COLUMNS = 1_000
TEXT = pa.dictionary(pa.int32(), pa.string())
_INVISIBLE = " \0\ufeff\u200b"  # fixed-width padding, and the marks that joined files leave


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, pa.Array]  # by `name_key`; text is trimmed and dictionary-encoded
    titles: dict[str, str]  # each column's name as it was written
    roles: dict[str, str]  # the column that plays each role, where one does
    place: Callable[[int], str]  # a row as its owner would look for it: "line 7"
    delimiter: str | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def error(self, row: int | np.integer, cause: str) -> InputError:
        return InputError(f"{self.name}, {self.place(int(row))}: {cause}")

    def is_text(self, column: str) -> bool:
        return pa.types.is_dictionary(self.columns[column].type)

    def text(self, column: str) -> tuple[np.ndarray, list[str]]:
        """([rows] codes, the distinct cells that they index). A gap is ""."""
        cells = self.columns[column]
        if self.is_text(column):
            return cells.indices.to_numpy(), cells.dictionary.to_pylist()
        cells = cells.dictionary_encode(null_encoding="encode")
        return cells.indices.to_numpy(), [cell_text(cell) for cell in cells.dictionary.to_pylist()]

    def ids(self) -> tuple[np.ndarray, np.ndarray]:
        """([rows] codes, the distinct ids in natural order), so that row order never matters."""
        codes, cells = self.text(self.roles["id"])
        if "" in cells:
            raise self.error(np.argmax(codes == cells.index("")), "the id is empty")
        ids = sorted(set(cells), key=natural_key)
        position = {cell: index for index, cell in enumerate(ids)}
        return np.array([position[cell] for cell in cells], np.int32)[codes], np.array(ids, object)

    def without_unused(self) -> "Table":
        """A frame may list categories that no row has."""
        return replace(self, columns={key: _without_unused(c) for key, c in self.columns.items()})

    def take(self, rows: np.ndarray, *columns: str) -> "Table":
        """Some rows, of the id and the given columns, or else of all."""
        keys = {self.roles["id"], *columns} if columns else self.columns
        taken = {key: self.columns[key].take(rows) for key in self.columns if key in keys}
        place = self.place
        return replace(self, columns=taken, place=lambda r: place(int(rows[r]))).without_unused()


def find_roles(
    name: str, header: list[str], required: tuple[str, ...], reading: Reading
) -> dict[str, str]:
    """The column of each role. One that an option names plays no other role by its mere name."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name}: {len(header):,} columns, and the limit is {MAX_COLUMNS:,}")
    keys = set(map(name_key, header))
    named = {role: name_key(title) for role in ROLES if (title := getattr(reading, role))}
    # --variable label speaks of the observations, and leaves a labels table its column 'label'.
    needed = {role for role in required if named.get(role) not in keys}
    roles = {
        r: key for r, key in named.items() if key in keys and (r in required or key not in needed)
    }
    free = keys - {*roles, *roles.values(), *map(name_key, reading.ignore + reading.use)}
    roles |= {role: role for role in PLAIN_ROLES if role in free}
    if absent := [role for role in required if role not in roles]:
        raise no_column(name, header, absent, reading)
    return roles


def no_column(name: str, header: list[str], roles: list[str], reading: Reading) -> InputError:
    wanted = " or ".join(quoted(getattr(reading, role) or role) for role in roles)
    return InputError(
        f"{name}: no column {wanted} among {listed(header, shown=20)}; "
        f"name the right one with {' and '.join(map(option, roles))}"
    )


def require_named(table: Table, roles: tuple[str, ...], reading: Reading) -> None:
    """Later files may have the plain names, but at `fit` an option must name a real column."""
    named = [role for role in roles if getattr(reading, role)]
    if absent := [role for role in named if table.roles.get(role) != reading.keys(role)[0]]:
        raise no_column(table.name, list(table.titles.values()), absent, reading)


def tidy(
    name: str,
    header: list[str],
    columns: list[pa.ChunkedArray],
    roles: dict[str, str],
    place: Callable[[int], str],
    delimiter: str | None = None,
) -> Table:
    """Trim the cells; drop empty rows, repeats of the header, a total and nameless columns.

    It empties `columns` as it goes, so that a large file is not held twice.
    """
    blank = np.ones(len(columns[0]), bool)
    repeat = blank.copy()  # files joined end to end repeat their header
    named: dict[str, pa.Array] = {}
    titles: dict[str, str] = {}
    for position, written in enumerate(header, start=1):
        key, title = name_key(written), written.strip()
        cells = _plain(columns.pop(0))
        if blank.any():
            blank &= _is_empty(cells)
        if repeat.any():
            repeat &= pa.types.is_dictionary(cells.type) and _rows_equal(cells, title)
        if not key or re.fullmatch(r"unnamed:_\d+", key):  # how pandas and R write their index
            if not _is_empty(cells).all():
                notify(f"{name}: column {position} has no name and is ignored")
        elif key in named:
            raise InputError(f"{name}: two columns are named {quoted(title)}")
        else:
            named[key], titles[key] = cells, title
    pa.default_memory_pool().release_unused()
    kept = ~(blank | repeat)
    if kept.any() and _is_total(
        named[roles["id"]], last := len(kept) - 1 - int(kept[::-1].argmax())
    ):
        notify(f"{name}: the last row is a total and is ignored")
        kept[last] = False
    if not kept.any():
        raise InputError(f"{name}: no rows below the header")
    table = Table(name, named, titles, roles, place, delimiter)
    return table if kept.all() else table.take(np.flatnonzero(kept))


def _plain(column: pa.ChunkedArray) -> pa.Array:
    """Numbers and times with null for a gap; all else as trimmed text, each distinct cell once."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        if pa.types.is_string(kind.value_type) and not column.null_count:
            return _trimmed(column)
        kind = pa.string() if pa.types.is_string_view(kind.value_type) else kind.value_type
        chunks = [chunk.dictionary.cast(kind).take(chunk.indices) for chunk in column.chunks]
        column = pa.chunked_array(chunks, kind)
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        cells = column.cast(pa.float64()).combine_chunks()
        gap = pc.is_nan(cells)
        return pc.if_else(gap, None, cells) if pc.any(gap).as_py() else cells
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_duration(kind):
        return column.combine_chunks()
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.combine_chunks()
    try:
        text = column.cast(pa.string())
    except pa.ArrowException:  # lists, structures and bytes
        text = pa.chunked_array([list(map(cell_text, column.to_pylist()))], pa.string())
    # Chunk by chunk: encoded together, each chunk would list the cells of all.
    chunks = [chunk.dictionary_encode() for chunk in text.fill_null("").chunks]
    return _trimmed(pa.chunked_array(chunks, TEXT))


def _trimmed(column: pa.ChunkedArray) -> pa.Array:
    written = pa.chunked_array([chunk.dictionary for chunk in column.chunks], pa.string())
    unpadded = pc.utf8_trim_whitespace(pc.utf8_trim(written.combine_chunks(), _INVISIBLE))
    distinct = unpadded.dictionary_encode()
    narrow = np.min_scalar_type(-len(distinct.dictionary) - 1)
    recode, codes = distinct.indices.to_numpy().astype(narrow), np.empty(len(column), narrow)
    row = entry = 0
    for chunk in column.chunks:
        codes[row : row + len(chunk)] = recode[entry:].take(chunk.indices.to_numpy())
        row, entry = row + len(chunk), entry + len(chunk.dictionary)
    return pa.DictionaryArray.from_arrays(codes, distinct.dictionary, safe=False)


def _without_unused(column: pa.Array) -> pa.Array:
    if not pa.types.is_dictionary(column.type):
        return column
    codes, cells = column.indices.to_numpy(), column.dictionary
    used = np.zeros(len(cells), bool)
    used[codes] = True
    if not used.all():
        codes, cells = (np.cumsum(used) - 1).astype(codes.dtype)[codes], cells.filter(used)
    return pa.DictionaryArray.from_arrays(codes, cells, safe=False)


def _is_total(ids: pa.Array, row: int) -> bool:
    cell = ids[row].as_py()
    return (
        str(cell).lower() in ("total", "totals", "grand total")
        and _rows_equal(ids, cell).sum() == 1
    )


def _is_empty(cells: pa.Array) -> np.ndarray:
    if pa.types.is_dictionary(cells.type):
        return _rows_equal(cells, "")
    return cells.is_null().to_numpy(zero_copy_only=False)


def _rows_equal(cells: pa.Array, text: str) -> np.ndarray:
    return cells.indices.to_numpy() == cells.dictionary.index(text).as_py()
