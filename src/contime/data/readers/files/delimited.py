"""Reading delimited text: finding the header, splitting the cells and naming a row's line."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from contime.data.readers.files.input_file import InputFile
from contime.data.readers.files.table import TEXT
from contime.data.readers.names import name_key
from contime.errors import InputError

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 50
MAX_ROW_BYTES = 1 << 22
BLOCK_BYTES = 1 << 22  # a large file is never in memory as text
_LINE = re.compile(rb"([^\r\n]*)(?:\r*\n|\r|\Z)")
_LONG_FLOAT = re.compile(rb"-?\d+\.\d{5}")


@dataclass(frozen=True)
class DelimitedText:
    """A text file whose header and delimiter have been found."""

    file: InputFile  # in UTF-8
    delimiter: str
    header: list[str]
    header_line: int
    body: int  # the offset of the line after the header

    @classmethod
    def find(cls, file: InputFile, wanted: list[tuple[str, ...]]) -> "DelimitedText":
        """Find the header: the first line with a name of each `wanted` tuple, below any title.

        Where no line has them all, it is the one that comes closest.
        """
        closest, best = None, (0, 0)
        head = file.read(1 << 20)
        for number, line in enumerate(islice(_LINE.finditer(head), HEADER_SEARCH_LINES), start=1):
            text = file.decode(line[1]) if line.end() < 1 << 20 else ""
            text = text.lstrip("\ufeff")[: csv.field_size_limit()]
            for delimiter in DELIMITERS:
                cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                keys = set(map(name_key, cells))
                found = sum(not keys.isdisjoint(names) for names in wanted)
                if text.strip() and (found, len(cells)) > best:
                    closest = cls(file, delimiter, cells, number, line.end())
                    best = (found, len(cells))
                    if found == len(wanted):
                        return closest
        if closest is None:
            raise InputError(f"{file.name}: the file is empty")
        return closest

    def blocks(self) -> Iterator[memoryview]:
        """The text below the header, some megabytes of whole rows at a time."""
        size, rest = 0, b""
        with self.file.open() as stream:
            stream.read(self.body)
            while more := stream.read(BLOCK_BYTES):
                self.file.check_size(size := size + len(more))
                block = rest + more
                end = self._whole_rows(block)
                rest = block[end:]
                yield self._checked(block, end)
        if b'"' in rest and not self._matches(rest, "{rows}{cells}{cell}$"):
            raise self._first_fault(strict=True)
        yield self._checked(rest + b"\n", len(rest) + 1)

    def columns(self, numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        """Every column as dictionary-encoded text, so that each distinct cell is parsed once.

        Few cells repeat where a program wrote numbers with all their digits. If the first rows
        show that of a `numeric` column, it comes as numbers, unless it holds anything else.
        """
        sample = self._sample()
        long = {i: set(filter(_LONG_FLOAT.match, sample[i][:100])) for i in numeric if sample}
        floats = {i: pa.float64() for i, cells in long.items() if len(cells) >= 50}
        for types in [floats, {}] if floats else [{}]:
            with suppress(pa.ArrowInvalid):
                return pa.concat_tables(self._split_all(types)).columns
        raise self._first_fault(strict=False)

    def split(self, block: memoryview, unusual: dict[int, pa.DataType] | None = None) -> pa.Table:
        types = {str(i): (unusual or {}).get(i, TEXT) for i in range(len(self.header))}
        return pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(
                column_names=list(types), block_size=MAX_ROW_BYTES + BLOCK_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=b'"' in cast(bytes, block.obj),
                invalid_row_handler=self._skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=types, null_values=["", "NA"]
            ),
        )

    def locate(self, row: int) -> str:
        """The line on which a row of `columns` starts. It rereads the text, so is for errors."""
        whole = (line for line, cells in self._records() if len(cells) == len(self.header))
        return f"line {next(islice(whole, row, None))}"

    def _split_all(self, unusual: dict[int, pa.DataType]) -> Iterator[pa.Table]:
        """Each block on one of as many threads as Arrow may use, while the next is being read."""
        pending = deque[Future[pa.Table]]()
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            for block in filter(len, self.blocks()):
                pending.append(threads.submit(self.split, block, unusual))
                if len(pending) > pa.cpu_count():
                    yield pending.popleft().result()
            yield from (table.result() for table in pending)

    def _skip_if_blank(self, row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.replace(self.delimiter, "").strip() else "skip"

    def _sample(self) -> list[tuple[bytes, ...]]:
        """The cells of the first rows, roughly split, by column."""
        lines = self.file.read(self.body + (1 << 15))[self.body :].splitlines()[:-1]
        rows = [line.split(self.delimiter.encode()) for line in lines]
        return list(zip(*(row for row in rows if len(row) == len(self.header)), strict=True))

    def _checked(self, block: bytes, end: int) -> memoryview:
        if not block.isascii():
            self.file.decode(block[:end])
        return memoryview(block)[:end]

    def _whole_rows(self, block: bytes) -> int:
        """The length of the rows that end within a block, whose quotes must pair up."""
        # Arrow lets a stray quote swallow the rows up to the next quote, without complaint.
        end = block.rfind(b"\n") + 1
        end = max(end, block.rfind(b"\r", end) + 1)
        if b'"' in block and not self._matches(memoryview(block)[:end], "{rows}$"):
            if not self._matches(memoryview(block)[:end], '{rows}{cells}"(?:[^"]|"")*$'):
                raise self._first_fault(strict=True)
            rows = re.match(self._pattern("{rows}+").encode(), block)  # it ends inside a cell
            end = rows.end() if rows else 0
        if len(block) - end > MAX_ROW_BYTES:
            raise self._first_fault(strict=b'"' in block)
        return end

    def _pattern(self, form: str) -> str:
        delimiter = re.escape(self.delimiter)
        cell = f'(?:"[^"]*(?:""[^"]*)*" *|[^"{delimiter}\\r\\n][^{delimiter}\\r\\n]*|)'
        cells = f"(?:{cell}{delimiter})*"
        return "^" + form.format(cell=cell, cells=cells, rows=f"(?:{cells}{cell}[\\r\\n])*")

    def _matches(self, text: bytes | memoryview, form: str) -> bool:
        """Match with Arrow, which is many times as fast as Python but gives no position."""
        offsets = pa.array([0, len(text)], pa.int64()).buffers()[1]
        body = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(text)])
        return pc.match_substring_regex(body, self._pattern(form))[0].as_py()

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        with self.file.open() as stream:
            stream.read(self.body)
            lines = io.TextIOWrapper(stream, "utf-8", "replace", newline="")
            reader = csv.reader(lines, delimiter=self.delimiter, strict=strict)
            line = self.header_line + 1
            usual_limit = csv.field_size_limit(MAX_ROW_BYTES)
            try:
                for cells in reader:
                    yield line, cells
                    line = self.header_line + reader.line_num + 1
            except csv.Error:
                raise InputError(
                    f"{self.file.name}, line {line}: a quote opens a cell and does not end it; "
                    'put the whole cell in quotes and double those inside ("")'
                ) from None
            finally:
                csv.field_size_limit(usual_limit)

    def _first_fault(self, strict: bool) -> InputError:
        for line, cells in self._records(strict):
            if len(cells) != len(self.header) and "".join(cells).strip():
                count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
                hint = f"; a cell that holds {self.delimiter!r} needs quotes"
                return InputError(
                    f"{self.file.name}, line {line}: {count} where the header has "
                    f"{len(self.header)}{hint if len(cells) > len(self.header) else ''}"
                )
        return InputError(f"{self.file.name}: a row is longer than the limit of 4 MiB")
