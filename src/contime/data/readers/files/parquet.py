"""Reading a Parquet file, once its unpacked size is known to be within the limit."""

from typing import Any

import pyarrow as pa

from contime.data.readers.files.input_file import InputFile
from contime.errors import InputError


def read_parquet(file: InputFile) -> pa.Table:
    """Read text as dictionaries, so that a cell which many rows repeat is held once."""
    import pyarrow.parquet

    content = pa.py_buffer(file.read())
    try:
        metadata = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        size, texts = _survey(metadata)
        file.check_size(size)
        reader = pa.BufferReader(content)
        return pyarrow.parquet.ParquetFile(reader, metadata=metadata, read_dictionary=texts).read()
    except (pa.ArrowException, OSError):
        raise InputError(f"{file.name}: the Parquet file is damaged or encrypted") from None


def _survey(metadata: Any) -> tuple[int, list[str]]:
    """The bytes that the file takes in memory, and the columns that can be read as dictionaries.

    The size that Parquet records is that of encoded cells, in which a long run takes a few bytes.
    """
    size, texts = 0, []
    for index in range(metadata.num_columns):
        column = metadata.schema.column(index)
        chunks = [metadata.row_group(g).column(index) for g in range(metadata.num_row_groups)]
        width = max(column.length, 8)
        size += sum(max(c.total_uncompressed_size, c.num_values * width) for c in chunks)
        delta = any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings)
        if column.physical_type == "BYTE_ARRAY" and not delta:  # Arrow cannot do it for those
            texts.append(column.path)
    return size, texts
