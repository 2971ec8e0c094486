"""One view of a CSV file, a Parquet file or a DataFrame, which can say where a row came from."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from contime.data.readers.delimited import DelimitedText
from contime.data.readers.dialect import Dialect
from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.names import cell_text, name_key, natural_key
from contime.errors import InputError

Source: TypeAlias = str | Path | pd.DataFrame
MAX_FILE_BYTES = 2 * 10**9  # Arrow addresses a column's text with 32 bits
MAX_COLUMNS = 1_000
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".zip", ".gz")
_INVISIBLE = " \0\ufeff\u200b"  # fixed-width padding, and the marks that joined files leave


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, pa.Array]  # by `name_key`; text is trimmed and dictionary-encoded
    titles: dict[str, str]  # each column's name as it was written
    place: Callable[[int], str]  # a row as its owner would look for it: "line 7"
    delimiter: str | None

    def error(self, row: int | np.integer, cause: str) -> InputError:
        return InputError(f"{self.name}, {self.place(int(row))}: {cause}")

    def is_text(self, column: str) -> bool:
        return pa.types.is_dictionary(self.columns[column].type)

    def text(self, column: str) -> tuple[np.ndarray, list[str]]:
        """([rows] codes, the distinct cells that they index). A gap is ""."""
        cells = self.columns[column]
        if not self.is_text(column):
            cells = cells.dictionary_encode(null_encoding="encode")
        return cells.indices.to_numpy(), [cell_text(cell) for cell in cells.dictionary.to_pylist()]

    def ids(self) -> tuple[np.ndarray, np.ndarray]:
        """([rows] codes, the distinct ids in natural order), so that row order never matters."""
        codes, cells = self.text("id")
        if "" in cells:
            raise self.error(np.argmax(codes == cells.index("")), "the id is empty")
        ids = sorted(set(cells), key=natural_key)
        position = {cell: index for index, cell in enumerate(ids)}
        return np.array([position[cell] for cell in cells], np.int32)[codes], np.array(ids, object)


def read_table(source: Source, required: tuple[str, ...], dialect: Dialect) -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame("the DataFrame", source, required, first_row=0)
    content = _read_bytes(Path(source))
    if content.startswith(b"PAR1"):
        try:
            frame = pyarrow.parquet.read_table(pa.py_buffer(content)).to_pandas()
        except (pa.ArrowException, OSError):
            raise InputError(f"{source}: the Parquet file is damaged") from None
        return _from_frame(str(source), frame, required, first_row=1)
    content = _as_utf8(str(source), content, dialect.encoding)
    text = DelimitedText.find(str(source), content, required)
    _check_width(text.name, len(text.header))
    return _tidy(
        text.name,
        text.header,
        text.columns(),
        lambda row: f"line {text.line_of(row)}",
        text.delimiter,
    )


def _read_bytes(path: Path) -> bytes:
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"{path}: {path.suffix} files are not read; save it as CSV or Parquet")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of 2 GB; split it by id")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _as_utf8(name: str, content: bytes, encoding: str) -> bytes:
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: not {encoding} text; save it as CSV UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None


def _check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name}: {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


def _from_frame(name: str, frame: pd.DataFrame, required: tuple[str, ...], first_row: int) -> Table:
    _check_width(name, frame.shape[1])
    absent = set(required) - {name_key(str(title)) for title in frame.columns}
    if absent & {name_key(str(level)) for level in frame.index.names}:
        frame = frame.reset_index(allow_duplicates=True)
    header = [str(title) for title in frame.columns]
    if absent := set(required) - {name_key(title) for title in header}:
        raise InputError(f"{name}: no column {listed(sorted(absent))} among {listed(header)}")
    columns = [_arrow_column(column) for _, column in frame.items()]
    return _tidy(name, header, columns, lambda row: f"row {row + first_row}", None)


def _arrow_column(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    typed = column.dtype.kind in "biufM"
    cells = pa.array(column if typed else column.astype("string").fillna(""), from_pandas=True)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    return cells if typed else cells.dictionary_encode()


def _tidy(
    name: str,
    header: list[str],
    columns: list[pa.Array],
    place: Callable[[int], str],
    delimiter: str | None,
) -> Table:
    """Trim the cells; drop empty rows, repeats of the header, a total and nameless columns."""
    blank = np.ones(len(columns[0]), bool)
    repeat = blank.copy()  # files joined end to end repeat their header
    named: dict[str, pa.Array] = {}
    titles: dict[str, str] = {}
    for position, (title, cells) in enumerate(zip(header, columns, strict=True), start=1):
        key, title = name_key(title), title.strip()
        if pa.types.is_dictionary(cells.type):
            unpadded = pc.utf8_trim(cells.dictionary, _INVISIBLE)
            distinct = pc.utf8_trim_whitespace(unpadded)
            cells = _recode(cells.indices.to_numpy(), distinct)
            empty = _rows_equal(cells, "")
            repeat &= _rows_equal(cells, title)
        else:
            empty = cells.is_null().to_numpy(zero_copy_only=False)
            repeat[:] = False
        blank &= empty
        if not key or re.fullmatch(r"unnamed:_\d+", key):  # how pandas and R write their index
            if not empty.all():
                notify(f"{name}: column {position} has no name and is ignored")
        elif key in named:
            raise InputError(f"{name}: two columns are named {quoted(title)}")
        else:
            named[key], titles[key] = cells, title
    kept = np.flatnonzero(~(blank | repeat))
    if len(kept) and _is_total(named["id"], kept[-1]):
        notify(f"{name}: the last row is a total and is ignored")
        kept = kept[:-1]
    if not len(kept):
        raise InputError(f"{name}: no rows below the header")
    if len(kept) == len(blank):
        return Table(name, named, titles, place, delimiter)
    named = {key: _take(cells, kept) for key, cells in named.items()}
    return Table(name, named, titles, lambda row: place(int(kept[row])), delimiter)


def _is_total(ids: pa.Array, row: int) -> bool:
    cell = ids[row].as_py()
    return (
        str(cell).lower() in ("total", "totals", "grand total")
        and _rows_equal(ids, cell).sum() == 1
    )


def _recode(codes: np.ndarray, cells: pa.Array) -> pa.Array:
    """The column `cells[codes]`, with no entry repeated in its dictionary."""
    encoded = cells.dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices.to_numpy()[codes], encoded.dictionary)


def _rows_equal(cells: pa.Array, text: str) -> np.ndarray:
    return cells.indices.to_numpy() == cells.dictionary.index(text).as_py()


def _take(cells: pa.Array, rows: np.ndarray) -> pa.Array:
    if not pa.types.is_dictionary(cells.type):
        return cells.take(rows)
    used = cells.indices.take(rows).dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, cells.dictionary.take(used.dictionary))
