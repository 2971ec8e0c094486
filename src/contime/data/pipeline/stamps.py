"""What is current, judged by content alone, so that Snakemake and DVC reach the same answer.

Each raw and processed folder holds a manifest: a digest of what it was made from, and the SHA-256
of each file in it. Standard library only.
"""

import ast
import json
from pathlib import Path
from typing import Any

from contime.codehash import digest, file_hash, meaning
from contime.data import catalog
from contime.data.catalog import DataConfig
from contime.data.declaration import Source
from contime.data.layout import MANIFEST, header_file, processed_folder, raw_folder

PACKAGE = Path(__file__).parents[1]
SHARED_CODE = ("dataset", "series", "store")


def _hashes(folder: Path) -> dict[str, str]:
    # Hidden files are other tools', such as the one by which Snakemake dates a folder.
    files = [path for path in folder.rglob("[!.]*") if path.is_file() and path.name != MANIFEST]
    return {path.relative_to(folder).as_posix(): file_hash(path) for path in sorted(files)}


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):  # absent or damaged: the folder is made again
        return {}


def stamp(folder: Path, origin: str) -> None:
    manifest = {"origin": origin, "files": _hashes(folder)}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def _matches(folder: Path, origin: str) -> bool:
    manifest = _manifest(folder)
    return manifest.get("origin") == origin and manifest.get("files") == _hashes(folder)


def code_files(source: Source) -> list[Path]:
    """The modules that shape a source's prepared files."""
    module = PACKAGE / "sources" / f"{source.name}.py"
    if source.name in catalog.sources():
        particular = [module, *(PACKAGE / f"{name}.py" for name in source.code)]
    else:
        particular = [PACKAGE / "own.py", PACKAGE / "duplicates.py"]
        particular += sorted((PACKAGE / "readers").glob("*.py"))
    return [*particular, *(PACKAGE / f"{name}.py" for name in SHARED_CODE)]


def code_hash(source: Source) -> str:
    return digest([meaning(ast.parse(path.read_bytes())) for path in code_files(source)])


def raw_origin(source: Source) -> str:
    return digest([(f.name, f.sha256, f.content) for f in source.files + source.published])


def processed_origin(source: Source, root: Path, data_config: DataConfig = None) -> str:
    """A digest of the raw data, the code and the settings that prepared files come from."""
    raw: Any = None
    if source.private:
        raw = [file_hash(Path(path)) for path in source.inputs]
    elif source.files:
        raw = _manifest(raw_folder(source.name, root)).get("files")
    settings = catalog.own_entries(data_config).get(source.name)
    return digest([raw, code_hash(source), settings])


def is_fetched(name: str, root: Path, data_config: DataConfig = None) -> bool:
    """Whether the source's raw files are all there, and for a download, as they were verified."""
    source = catalog.source(name, data_config)
    if source.files:
        return _matches(raw_folder(name, root), raw_origin(source))
    return all(Path(path).is_file() for path in source.inputs)


def is_prepared(name: str, root: Path, data_config: DataConfig = None) -> bool:
    """Whether `store.load` gives what `fetch` and `prepare` would make now."""
    source = catalog.source(name, data_config)
    # DVC runs with no config, and must leave a full set that the study prepared alone.
    hidden = not source.private and processed_folder(name, root, private=True).exists()
    if (hidden and data_config is not None) or not is_fetched(name, root, data_config):
        return False
    folder = processed_folder(name, root, source.private)
    return _matches(folder, processed_origin(source, root, data_config))


def data_hash(dataset: str, root: Path) -> str:
    """A digest of one prepared data set. It changes only when what `store.load` gives does."""
    files = _manifest(header_file(dataset, root).parent)["files"]
    return digest({name: sha for name, sha in files.items() if name.startswith(f"{dataset}.")})
