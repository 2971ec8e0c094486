"""Unpacking a file, within the size limit, and refusing formats that are not read."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.files.table import TEXT
from contime.errors import InputError

MAX_FILE_BYTES = 2 * 10**9  # Arrow addresses a column's text with 32 bits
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


def read_bytes(path: Path) -> bytes:
    """Read the whole of a plain file, a compressed file or a pipe."""
    decompress, content = _COMPRESSED.get(path.suffix.lower()), io.BytesIO()
    _check_format(str(path), Path(path.stem) if decompress else path)
    try:
        _check_size(path, path.stat().st_size)
        with decompress(path) if decompress else path.open("rb") as stream:
            while block := stream.read(1 << 20):
                content.write(block)
                _check_size(path, content.tell())
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or f"it cannot be unpacked ({error})"
        raise InputError(f"{path}: {cause}") from None
    return content.getvalue()


def read_parquet(path: Path, content: bytes) -> pa.Table:
    """Read a Parquet file whose cells, written out, are within the size limit.

    Plain text is read as dictionaries and then measured. Arrow writes other text out as it reads
    (delta-encoded, JSON), or leaves that to us (bytes, lists), so that is first measured in parts.
    """
    import pyarrow.parquet

    source, size, texts, others = pa.BufferReader(content), 0, list[str](), dict[str, int]()
    try:
        metadata = pyarrow.parquet.read_metadata(source)
        for index, column in enumerate(metadata.schema):
            chunks = [metadata.row_group(g).column(index) for g in range(metadata.num_row_groups)]
            # The recorded size is that of encoded cells, in which a long run takes a few bytes.
            width = max(column.length, 8)
            size += sum(max(c.total_uncompressed_size, c.num_values * width) for c in chunks)
            delta = any("BYTE_ARRAY" in name for chunk in chunks for name in chunk.encodings)
            if column.logical_type.type == "STRING" and column.path == column.name and not delta:
                texts.append(column.path)
            elif column.physical_type == "BYTE_ARRAY":  # no cell is longer than its chunk
                others[column.path] = max([1, *(c.total_uncompressed_size for c in chunks)])
        _check_size(path, size)
        file, size = pyarrow.parquet.ParquetFile(source, read_dictionary=texts), 0
        for name, longest in others.items():
            for rows in file.iter_batches(min(256, MAX_FILE_BYTES // longest), columns=[name]):
                _check_size(path, size := size + rows.nbytes)
        table = file.read()
    except (pa.ArrowException, OSError):
        raise InputError(f"{path}: the Parquet file is damaged or encrypted") from None
    # So that the files of a folder match, however each stores its text.
    fields = [
        f.with_type(TEXT) if f.type in ("string", "large_string") else f for f in table.schema
    ]
    table = table.cast(pa.schema(fields, table.schema.metadata))
    parts = (chunk for column in table.columns if column.type == TEXT for chunk in column.chunks)
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in parts)
    _check_size(path, sum(pc.sum(each, min_count=0).as_py() for each in lengths) + size)
    return table


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of 2 GB, unpacked; split it by id")


def is_shown(name: str) -> bool:
    """Whether a file is its owner's, and not one that an operating system or Excel leaves."""
    base = name.rpartition("/")[2]
    return not base.startswith((".", "~$")) and base.lower() not in ("thumbs.db", "desktop.ini")


def bare_name(path: Path) -> str:
    """A file's name without its suffixes: p01 for p01.csv.gz."""
    return Path(path.stem).stem if path.suffix.lower() in _COMPRESSED else path.stem
