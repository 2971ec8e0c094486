"""Delimited text: finding the header, splitting the cells and naming a row's line."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from contime.data.readers.messages import listed
from contime.data.readers.names import name_key
from contime.errors import InputError

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 50
MAX_ROW_BYTES = 1 << 22


@dataclass(frozen=True)
class DelimitedText:
    name: str
    delimiter: str
    header: list[str]
    header_line: int
    body: memoryview  # UTF-8, from the line after the header

    @classmethod
    def find(cls, name: str, content: bytes, required: tuple[str, ...]) -> "DelimitedText":
        """The header is the first line that holds the required names, which skips any title."""
        closest: list[str] = []
        best = (0, 0)
        lines = re.finditer(rb"([^\r\n]*)(?:\r*\n|\r|\Z)", content)
        for number, line in enumerate(itertools.islice(lines, HEADER_SEARCH_LINES), start=1):
            text = line[1][: csv.field_size_limit()].decode(errors="replace")
            for delimiter in DELIMITERS:
                cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                found = len(set(required) & {name_key(cell) for cell in cells})
                if found == len(required):
                    return cls(name, delimiter, cells, number, memoryview(content)[line.end() :])
                if text.strip() and (found, len(cells)) > best:
                    closest, best = cells, (found, len(cells))
        if not closest:
            raise InputError(f"{name}: the file is empty")
        raise InputError(
            f"{name}: no header with the columns {', '.join(required)} in the first "
            f"{HEADER_SEARCH_LINES} lines; the closest line has {listed(closest)}"
        )

    def columns(self) -> list[pa.Array]:
        """Every column as dictionary-encoded text, so that each distinct cell is parsed once."""
        if not self._quotes_pair_up():
            raise self._first_fault()
        names = [str(position) for position in range(len(self.header))]
        text = pa.dictionary(pa.int32(), pa.string())
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(self.body if len(self.body) else b"\n"),
                pyarrow.csv.ReadOptions(column_names=names, block_size=MAX_ROW_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=True,
                    invalid_row_handler=self._skip_if_blank,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, text)),
            )
        except pa.ArrowInvalid:
            raise self._first_fault() from None
        return [column.combine_chunks() for column in table.columns]

    def line_of(self, row: int) -> int:
        """The line on which a row of `columns` starts. It rereads the text, so is for errors."""
        whole = (line for line, cells in self._records() if len(cells) == len(self.header))
        return next(itertools.islice(whole, row, None))

    def _skip_if_blank(self, row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.replace(self.delimiter, "").strip() else "skip"

    def _quotes_pair_up(self) -> bool:
        # Arrow lets a stray quote swallow the rows up to the next quote, without complaint.
        end = f"{re.escape(self.delimiter)}\\r\\n"
        cell = f'(?:"(?:[^"]|"")*" *|[^"{end}][^{end}]*|)'
        offsets = pa.array([0, len(self.body)], pa.int64()).buffers()[1]
        body = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(self.body)])
        return pc.match_substring_regex(body, f"^(?:{cell}[{end}])*{cell}$")[0].as_py()

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        lines = io.TextIOWrapper(io.BytesIO(self.body), encoding="utf-8", newline="")
        reader = csv.reader(lines, delimiter=self.delimiter, strict=strict)
        line = self.header_line + 1
        usual_limit = csv.field_size_limit(MAX_ROW_BYTES)
        try:
            for cells in reader:
                yield line, cells
                line = self.header_line + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.name}, line {line}: a quote opens a cell and does not end it; "
                'put the whole cell in quotes and double those inside ("")'
            ) from None
        finally:
            csv.field_size_limit(usual_limit)

    def _first_fault(self) -> InputError:
        for line, cells in self._records(strict=not self._quotes_pair_up()):
            if len(cells) != len(self.header) and "".join(cells).strip():
                count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
                hint = f"; a cell that holds {self.delimiter!r} needs quotes"
                return InputError(
                    f"{self.name}, line {line}: {count} where the header has "
                    f"{len(self.header)}{hint if len(cells) > len(self.header) else ''}"
                )
        return InputError(f"{self.name}: a row is longer than the limit of 4 MiB")
