"""Reading delimited text: finding the header, splitting the cells and naming a row's line."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from contime.data.readers.files.table import TEXT
from contime.data.readers.names import name_key
from contime.errors import InputError

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 50
MAX_ROW_BYTES = 1 << 22
_LINE = re.compile(rb"([^\r\n]*)(?:\r*\n|\r|\Z)")
_LONG_FLOAT = re.compile(rb"-?\d+\.\d{5}")


@dataclass(frozen=True)
class DelimitedText:
    """A text file whose header and delimiter have been found."""

    name: str
    delimiter: str
    header: list[str]
    header_line: int
    body: memoryview  # the UTF-8 text below the header
    quotes: bool  # whether it may hold any

    @classmethod
    def find(
        cls, name: str, content: bytes, encoding: str, wanted: list[tuple[str, ...]]
    ) -> "DelimitedText":
        """Find the header: the first line with a name of each `wanted` tuple, below any title.

        Where no line has them all, it is the one that comes closest.
        """
        content, closest, best = _as_utf8(name, content, encoding), None, (0, 0)
        quotes = b'"' in content
        for number, line in enumerate(islice(_LINE.finditer(content), HEADER_SEARCH_LINES), 1):
            text = line[1].decode().lstrip("\ufeff")[: csv.field_size_limit()]
            for delimiter in DELIMITERS:
                cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                keys = set(map(name_key, cells))
                found = sum(not keys.isdisjoint(names) for names in wanted)
                if text.strip() and (found, len(cells)) > best:
                    body = memoryview(content)[line.end() :]
                    closest = cls(name, delimiter, cells, number, body, quotes)
                    best = (found, len(cells))
            if best[1] and best[0] == len(wanted):
                break
        if closest is None:
            raise InputError(f"{name}: the file is empty")
        if quotes and best[0] == len(wanted) and not closest._quotes_pair_up():
            raise closest._first_fault(strict=True)
        return closest

    def columns(self, numeric: Collection[int] = ()) -> list[pa.ChunkedArray]:
        """Every column as dictionary-encoded text, so that each distinct cell is parsed once.

        Few cells repeat where a program wrote numbers with all their digits. If the first rows
        show that of a `numeric` column, it comes as numbers, unless it holds anything else.
        """
        lines = bytes(self.body[: 1 << 15]).splitlines()[:100]
        rows = [line.split(self.delimiter.encode()) for line in lines]
        long = {i: {row[i] for row in rows if len(row) == len(self.header)} for i in numeric}
        floats = [i for i, cells in long.items() if len([*filter(_LONG_FLOAT.match, cells)]) >= 50]
        for chosen in [floats, []] if floats else [floats]:
            with suppress(pa.ArrowInvalid):
                return self._split(chosen).columns
        raise self._first_fault(strict=False)

    def locate(self, row: int) -> str:
        """The line on which a row of `columns` starts. It parses all again, so is for errors."""
        whole = (line for line, cells in self._records() if len(cells) == len(self.header))
        return f"line {next(islice(whole, row, None))}"

    def _split(self, floats: list[int]) -> pa.Table:
        types = {str(i): pa.float64() if i in floats else TEXT for i in range(len(self.header))}
        return pyarrow.csv.read_csv(
            pa.py_buffer(self.body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=MAX_ROW_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=self.quotes,
                invalid_row_handler=self._skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=types, null_values=["", "NA"]
            ),
        )

    def _skip_if_blank(self, row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.replace(self.delimiter, "").strip() else "skip"

    def _quotes_pair_up(self) -> bool:
        """Check with Arrow's regular expressions, which are many times as fast as Python's."""
        # Arrow lets a stray quote swallow the rows up to the next quote, without complaint.
        end = re.escape(self.delimiter) + r"\r\n"
        cell = f'(?:"[^"]*(?:""[^"]*)*" *|[^"{end}][^{end}]*|)'
        buffers = [None, pa.array([0, len(self.body)]).buffers()[1], pa.py_buffer(self.body)]
        body = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
        return pc.match_substring_regex(body, f"^(?:{cell}[{end}])*{cell}$")[0].as_py()

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        lines = io.TextIOWrapper(io.BytesIO(self.body), "utf-8", newline="")
        reader = csv.reader(lines, delimiter=self.delimiter, strict=strict)
        line = self.header_line + 1
        usual_limit = csv.field_size_limit(len(self.body))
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

    def _first_fault(self, strict: bool) -> InputError:
        for line, cells in self._records(strict):
            if len(cells) != len(self.header) and "".join(cells).strip():
                count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
                hint = f"; a cell that holds {self.delimiter!r} needs quotes"
                return InputError(
                    f"{self.name}, line {line}: {count} where the header has "
                    f"{len(self.header)}{hint if len(cells) > len(self.header) else ''}"
                )
        return InputError(f"{self.name}: a row is longer than the limit of 4 MiB")


def _as_utf8(name: str, content: bytes, encoding: str) -> bytes:
    """Check a file's text, and convert it if it has another encoding."""
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    try:
        text = "" if is_utf8 and content.isascii() else content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: not {encoding} text; save it as CSV UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    return content if is_utf8 else text.encode()
