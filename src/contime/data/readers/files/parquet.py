"""Reading a Parquet file, without unpacking more than the limit allows."""

import pyarrow as pa
import pyarrow.compute as pc

from contime.data.readers.files.input_file import InputFile
from contime.data.readers.files.table import TEXT
from contime.errors import InputError


def read_parquet(file: InputFile) -> pa.Table:
    """Read text as dictionaries, so that it can be measured before it is written out."""
    import pyarrow.parquet

    content, size, texts = pa.BufferReader(file.read()), 0, []
    try:
        metadata = pyarrow.parquet.read_metadata(content)
        for index, column in enumerate(metadata.schema):
            chunks = [metadata.row_group(g).column(index) for g in range(metadata.num_row_groups)]
            # The recorded size is that of encoded cells, in which a long run takes a few bytes.
            width = max(column.length, 8)
            size += sum(max(c.total_uncompressed_size, c.num_values * width) for c in chunks)
            if not any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings):
                texts.append(column.path)  # Arrow cannot read the others as dictionaries
        file.check_size(size)
        table = pyarrow.parquet.ParquetFile(content, read_dictionary=texts).read()
    except (pa.ArrowException, OSError):
        raise InputError(f"{file.name}: the Parquet file is damaged or encrypted") from None
    fields = [
        f.with_type(TEXT) if f.type in ("string", "large_string") else f for f in table.schema
    ]
    table = table.cast(pa.schema(fields, table.schema.metadata))
    parts = (chunk for column in table.columns if column.type == TEXT for chunk in column.chunks)
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in parts)
    file.check_size(sum(pc.sum(each, min_count=0).as_py() for each in lengths))
    return table
