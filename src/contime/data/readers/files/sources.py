"""Reading a table from a file, a folder or a frame."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from contime.data.readers.files.delimited import DelimitedText
from contime.data.readers.files.input_file import bare_name, is_shown, read_bytes, read_parquet
from contime.data.readers.files.table import Table, find_roles, tidy
from contime.data.readers.messages import notify
from contime.data.readers.names import cell_text, name_key
from contime.data.readers.reading import Reading
from contime.errors import InputError

_FILE_BREAK = "\x1c"  # ASCII's file separator


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_frame(source: Any) -> bool:
    return hasattr(type(source), "columns") or hasattr(source, "read_all")


def read_table(
    source: Any, required: tuple[str, ...], reading: Reading, name: str = "the DataFrame"
) -> Table:
    """Read a path, or a frame called `name`, that has a column for each `required` role."""
    if is_frame(source):
        frame = _arrow(source)
        return tidy(name, frame.column_names, frame.columns, required, reading, "row {}".format)
    if not is_path(source):
        raise InputError(f"{name}: expected a path or a table, not {type(source).__name__}")
    if (path := Path(source)).is_dir():
        return _from_folder(path, required, reading)
    found, name = _open(path, required, reading), str(source)
    # A file is read again for an error's line, so that its text need not be kept. A pipe cannot be.
    locate = partial(_locate, path if path.is_file() else found, required, reading)
    if isinstance(found, pa.Table):
        header, columns, delimiter = found.column_names, found.columns, None
    else:
        header, delimiter = found.header, found.delimiter
        roles = find_roles(name, header, required, reading)
        names = {key for role, key in roles.items() if role not in ("time", "value")}
        values = [i for i, title in enumerate(header) if name_key(title) not in names]
        columns = found.columns(values if "time" in required else ())
    del found  # so that `tidy` can free each column in turn
    return tidy(name, header, columns, required, reading, locate, delimiter, unused=not delimiter)


def _open(path: Path, required: tuple[str, ...], reading: Reading) -> DelimitedText | pa.Table:
    content = read_bytes(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: this is a workbook or an archive; save the table as CSV")
    if content.startswith((b"PAR1", b"PARE")):
        return _arrow(read_parquet(path, content))
    wanted = [reading.keys(role) for role in required]
    return DelimitedText.find(str(path), content, reading.dialect.encoding, wanted)


def _locate(file: Any, required: tuple[str, ...], reading: Reading, row: int) -> str:
    """Say where a row stands in a file, which is a path or has been opened."""
    found = _open(file, required, reading) if is_path(file) else file
    return f"row {row + 1}" if isinstance(found, pa.Table) else found.locate(row)


def _arrow(frame: Any) -> pa.Table:
    """Convert a frame to Arrow. pandas' index counts as columns, where it has names."""
    if not hasattr(type(frame), "iloc"):
        table = pa.table(frame.collect() if hasattr(frame, "collect") else frame)
        for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"]:  # a range is stored as its ends alone
                values = np.arange(index["start"], index["stop"], index["step"])
                if len(values) == len(table):
                    table = table.append_column(index["name"], pa.array(values))
        return table.select([i for i, n in enumerate(table.column_names) if "__index_" not in n])
    titles = [str(title) for title in frame.columns]
    columns = [column for _, column in frame.items()]
    for level, title in enumerate(frame.index.names):
        if title is not None and name_key(str(title)) not in map(name_key, titles):
            titles.append(str(title))
            columns.append(frame.index.get_level_values(level))
    return pa.table([_arrow_column(column) for column in columns], titles)


def _arrow_column(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # cells of several types
        cells = column.to_numpy(object, na_value=None)
        return pa.array(list(map(cell_text, cells)), pa.string())


def _from_folder(folder: Path, required: tuple[str, ...], reading: Reading) -> Table:
    """The files' rows end to end. A file without an id column is the series that it is named."""
    paths = _table_files(folder)
    required = tuple(role for role in required if role != "id")
    files = [_open(folder / path, required, reading) for path in paths]
    parts, lengths, named = [], [], dict[str, Path]()
    titles: dict[str, str] = {}
    layouts = [f.schema if isinstance(f, pa.Table) else (f.delimiter, f.header) for f in files]
    each = zip(paths, files, map(_partitions, paths), layouts, strict=True)
    for _, group in itertools.groupby(each, lambda file: (list(file[2]), file[3])):
        names, alike, partitions, _ = zip(*group, strict=True)
        header = alike[0].column_names if isinstance(alike[0], pa.Table) else alike[0].header
        added = {key: [p[key] for p in partitions] for key in partitions[0] if key not in header}
        if "id" not in find_roles(str(folder / names[0]), [*header, *added], required, reading):
            added[reading.id or "id"] = [_series_name(folder, name, named) for name in names]
        part, counts = _joined(alike)
        owner = np.repeat(np.arange(len(names), dtype=np.int32), counts)
        for title, cells in added.items():
            part = part.append_column(title, pa.DictionaryArray.from_arrays(owner, cells))
        header = [titles.setdefault(name_key(title), title) for title in (*header, *added)]
        parts.append(part.rename_columns(header))
        lengths += counts
    if empty := [str(path) for path, length in zip(paths, lengths, strict=True) if not length]:
        notify(f"ignoring {len(empty):,} files that have no rows", str(folder), empty)
    ends = np.cumsum(lengths)

    def locate(row: int) -> str:
        index = int(np.searchsorted(ends, row, "right"))
        row -= int(ends[index]) - lengths[index]
        return f"{paths[index]}, {_locate(folder / paths[index], required, reading, row)}"

    try:
        table = pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"{folder}: its files' columns do not match ({error})") from None
    header, delimiter = table.column_names, getattr(files[0], "delimiter", None)
    return tidy(str(folder), header, table.columns, required, reading, locate, delimiter)


def _table_files(folder: Path) -> list[Path]:
    """The files of the commonest type, or in a tie the largest file's, relative to the folder."""
    if not (paths := list(_files_under(folder, Path(), set()))):
        raise InputError(f"{folder}: the folder holds no files")
    kinds = {p: tuple(p.name.removeprefix(bare_name(p)).lower().split(".")[1:2]) for p in paths}
    counts = Counter(kinds.values())
    usual = kinds[max(paths, key=lambda p: (counts[kinds[p]], (folder / p).stat().st_size))]
    if others := [str(path) for path, kind in kinds.items() if kind != usual]:
        notify(f"ignoring {len(others):,} files of another type than the rest", str(folder), others)
    return [path for path, kind in kinds.items() if kind == usual]


def _files_under(top: Path, folder: Path, visited: set[Path]) -> Iterator[Path]:
    """The files of a folder in `top` and of its subfolders, but for those that pyarrow skips."""
    visited.add((top / folder).resolve())
    for entry in sorted(os.scandir(top / folder), key=lambda entry: entry.name):
        if is_shown(entry.name) and not entry.name.startswith("_"):
            if entry.is_file():
                yield folder / entry.name
            elif entry.is_dir() and Path(entry).resolve() not in visited:  # a link may lead back
                yield from _files_under(top, folder / entry.name, visited)


def _partitions(path: Path) -> dict[str, str]:
    """The columns that Spark and Hive store as subfolders, such as site=a/."""
    pairs = (part.split("=", 1) for part in path.parts[:-1] if "=" in part)
    return {key: unquote(cell).replace("__HIVE_DEFAULT_PARTITION__", "") for key, cell in pairs}


def _series_name(folder: Path, path: Path, named: dict[str, Path]) -> str:
    """The id of a file that has no id column. `named` holds the files that have taken each."""
    if (other := named.setdefault(name := bare_name(path), path)).parts[:-1] != path.parts[:-1]:
        raise InputError(
            f"{folder}: {other} and {path} have no id column and would be one series; name the "
            "column with --id, rename them, or list the subfolders in a tables.yaml"
        )
    return name


def _joined(files: tuple[Any, ...]) -> tuple[pa.Table, list[int]]:
    """Files of one layout as one table, and each one's number of rows."""
    if isinstance(files[0], pa.Table):
        return pa.concat_tables(files), [len(file) for file in files]
    # Splitting thousands of small files one by one takes ten times as long as splitting them
    # together, with a marked row after each.
    mark = f"\n{_FILE_BREAK}{files[0].delimiter * (len(files[0].header) - 1)}\n".encode()
    body = memoryview(b"".join(part for file in files for part in (file.body, mark)))
    whole = replace(files[0], body=body, quotes=any(file.quotes for file in files))
    try:
        table = pa.table(whole.columns(), whole.header)
    except InputError:
        for file in files:
            file.columns()  # names the file and the line
        raise
    marked = np.concatenate(
        [c.indices.to_numpy() == c.dictionary.index(_FILE_BREAK).as_py() for c in table[0].chunks]
    )
    return table.filter(~marked), (np.diff(np.flatnonzero(marked), prepend=-1) - 1).tolist()
