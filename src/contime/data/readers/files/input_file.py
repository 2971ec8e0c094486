"""Opening a file that is plain, compressed or a pipe, and refusing formats that are not read."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from contime.errors import InputError

MAX_FILE_BYTES = 2 * 10**9  # Arrow addresses a column's text with 32 bits
_SMALL = 1 << 20
_SAVE = "save the table as CSV or Parquet"
_UNREAD = {  # each format's name, its suffixes, and what to do
    "a workbook": (".xlsx .xlsm .xlsb .xls .ods .numbers", "save the sheet as CSV UTF-8"),
    "an archive": (".tar .tgz .7z .rar", "unpack it and give the folder"),
    "JSON": (".json .jsonl .ndjson", f"{_SAVE}, or give JSON lines to `stream`"),
    "UCR's .ts format": (".ts", "load it with aeon, and pass the array to EarlyClassifier"),
    "an array": (".npy .npz .mat .h5 .hdf5", "load it, and pass the array to EarlyClassifier"),
    "a statistics package's format": (".sas7bdat .xpt .dta .sav .rds .rdata .arff", _SAVE),
    "a database": (".sqlite .db .duckdb .mdb .accdb", _SAVE),
    "a format": (".xml .hl7 .pdf .doc .docx .pkl .pickle .feather .arrow .orc .avro", _SAVE),
}


def _check_format(name: str, inner: Path) -> None:
    """Refuse a format that is not read. `inner` is the file's name once it is unpacked."""
    suffix = inner.suffix.lower()
    for kind, (suffixes, advice) in _UNREAD.items():
        if suffix in suffixes.split():
            raise InputError(f"{name}: this is {kind} ({suffix}), which is not read; {advice}")


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and is_shown(m.filename)]
        if len(members) != 1:
            raise InputError(f"{path}: it holds {len(members):,} files; unpack it first")
        _check_format(str(path), Path(members[0].filename))
        if members[0].flag_bits & 1:
            raise InputError(f"{path}: the archive is encrypted; unpack it with its password first")
        try:
            return archive.open(members[0])
        except NotImplementedError as error:
            raise InputError(f"{path}: {error}; unpack it first") from None


_COMPRESSED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": pa.input_stream,
    ".zip": _open_zip,
}


@dataclass(frozen=True)
class InputFile:
    """A file's unpacked bytes. They can be read again, so that an error can look up its line."""

    name: str
    opener: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: Path) -> "InputFile":
        decompress = _COMPRESSED.get(path.suffix.lower())
        _check_format(str(path), Path(path.stem) if decompress else path)
        file = cls(str(path), lambda: decompress(path) if decompress else path.open("rb"))
        size = path.stat().st_size if path.is_file() else 0
        file.check_size(size)
        return file if size > _SMALL else cls(file.name, partial(io.BytesIO, file.read()))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or f"it cannot be unpacked ({error})"
            raise InputError(f"{self.name}: {cause}") from None

    def read(self, size: int | None = None) -> bytes:
        """The first `size` bytes, or all."""
        with self.open() as stream:
            if size is not None:
                return stream.read(size)
            content = bytearray()
            while block := stream.read(1 << 20):
                content += block
                self.check_size(len(content))
            return bytes(content)

    def as_utf8(self, encoding: str) -> "InputFile":
        """This file as UTF-8 text."""
        if codecs.lookup(encoding).name == "utf-8":
            return self
        return InputFile(
            self.name, partial(io.BytesIO, self.decode(self.read(), encoding).encode())
        )

    def decode(self, content: bytes, encoding: str = "utf-8") -> str:
        """Decode the file or a part of it. An error names the line."""
        try:
            return content.decode(encoding)
        except UnicodeError as error:
            if len(whole := self.read()) > len(content):
                return self.decode(whole, encoding)  # fails too, and knows the line
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{self.name}, line {line}: not {encoding} text; save it as CSV UTF-8, "
                "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
            ) from None

    def check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise InputError(
                f"{self.name}: larger than the limit of 2 GB, unpacked; split it by id"
            )


def is_shown(name: str) -> bool:
    """Whether a file is its owner's, and not one that an operating system or Excel leaves."""
    base = name.rpartition("/")[2]
    return not base.startswith((".", "~$")) and base.lower() not in ("thumbs.db", "desktop.ini")


def bare_name(path: Path) -> str:
    """A file's name without its suffixes: p01 for p01.csv.gz."""
    return Path(path.stem).stem if path.suffix.lower() in _COMPRESSED else path.stem
