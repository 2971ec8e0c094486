"""Write and check the manifest of a data folder, by which Snakemake and DVC share their work.

The manifest of a raw or prepared folder holds its `origin`, a hash of what it was made from, and
the SHA-256 of each of its files.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from contime.atomic import read_json, write_text
from contime.data import catalog
from contime.data.catalog import DataConfig
from contime.data.declaration import Source
from contime.data.layout import MANIFEST, header_file, processed_folder, raw_folder
from contime.hashing import CodeIndex, checksums, digest


@contextmanager
def scratch_folder(folder: Path, root: Path) -> Iterator[Path]:
    """Yield the one scratch folder in which `folder` is built, under a lock. It outlives a kill."""
    from filelock import FileLock

    scratch = root / ".partial" / f"{folder.parent.name}-{folder.name}"
    scratch.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{scratch}.lock"):
        scratch.mkdir(exist_ok=True)
        yield scratch


def publish(built: Path, folder: Path, origin: str) -> None:
    """Give a finished folder its manifest and move it into place, so it is whole or absent."""
    write_text(built / MANIFEST, json.dumps(_describe(built, origin), indent=1) + "\n")
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.move(built, folder)


def _describe(folder: Path, origin: str) -> dict[str, Any]:
    files = {name: value for name, value in checksums(folder).items() if name != MANIFEST}
    return {"origin": origin, "files": files}


def code_modules(source: Source) -> list[str]:
    """Return the modules that, with their imports, shape a source's prepared files."""
    module = catalog.modules().get(source.name)
    further = (f"contime.data.{name.replace('/', '.')}" for name in source.code)
    return [module.__name__ if module else "contime.data.own", "contime.data.store", *further]


def raw_origin(source: Source) -> str:
    """Hash the list of a source's raw files, with their declared checksums."""
    return digest([(f.name, f.sha256, f.content) for f in source.files + source.published])


def local_origin(source: Source, data_config: DataConfig, code: CodeIndex) -> str:
    """Hash the code, the settings and the user's files that a source is prepared from."""
    settings = catalog.own_entries(data_config).get(source.name)
    paths = [*map(Path, source.inputs)]
    if settings:  # a tables.yaml lists further files
        from contime.data.readers import input_paths

        paths = [listed for path in paths for listed in input_paths(path)]
    return digest([code.hash(code_modules(source)), settings, [*map(checksums, paths)]])


def processed_origin(source: Source, root: Path, data_config: DataConfig = None) -> str:
    """Hash all that a source's prepared files come from."""
    raw = read_json(raw_folder(source.name, root) / MANIFEST).get("files") if source.files else None
    return digest([raw, local_origin(source, data_config, CodeIndex())])


def is_fetched(name: str, root: Path, data_config: DataConfig = None) -> bool:
    """Say whether the source's files are all there, and its downloads as they were verified."""
    source, folder = catalog.source(name, data_config), raw_folder(name, root)
    if source.files and read_json(folder / MANIFEST) != _describe(folder, raw_origin(source)):
        return False
    return all(Path(path).exists() for path in source.inputs)


def is_prepared(name: str, root: Path, data_config: DataConfig = None) -> bool:
    """Say whether `store.load` gives what `fetch` and `prepare` would make now."""
    source = catalog.source(name, data_config)
    # DVC runs with no config, and must leave a full set that the study prepared alone.
    hidden = not source.private and processed_folder(name, root, private=True).exists()
    if (hidden and data_config is not None) or not is_fetched(name, root, data_config):
        return False
    folder = processed_folder(name, root, source.private)
    origin = processed_origin(source, root, data_config)
    return read_json(folder / MANIFEST) == _describe(folder, origin)


def data_hash(dataset: str, root: Path) -> str:
    """Hash one prepared data set. This changes only when what `store.load` gives does."""
    files = read_json(header_file(dataset, root).with_name(MANIFEST))["files"]
    return digest({name: sha for name, sha in files.items() if name.startswith(f"{dataset}.")})
