"""List the data sets: the built-in ones, those in the study's `datasets/`, and the user's files.

`data_config` is the `data:` section of the study's config.
"""

import importlib
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from contime import extensions
from contime.data.declaration import Kind, Source
from contime.errors import InputError

DataConfig = dict[str, Any] | None
PATH_KEYS = ("notes", "observations", "labels", "static")  # of an entry under `data.own`
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
NAME_RULE = "a name holds up to 64 letters, digits, - and _"


@dataclass(frozen=True)
class DatasetInfo:
    """What is known of a data set before it is fetched."""

    name: str
    source: str
    kind: Kind
    title: str
    stand_in: str | None  # how it differs from the paper's data
    private: bool  # credentialed or the user's own: no row may be published
    own: bool  # from `data.own`


@cache
def _modules(study: Path | None) -> dict[str, ModuleType]:
    """Import the built-in sources and those in the `datasets` folder of `study`, by name."""
    names = sorted(path.stem for path in Path(__file__).with_name("sources").glob("[a-z]*.py"))
    found = {name: importlib.import_module(f"contime.data.sources.{name}") for name in names}
    for name, path in extensions.find("datasets").items():
        added = extensions.load("datasets", name)
        if not (declared := getattr(added, "SOURCE", None)):
            continue  # a file that the others import
        taken = {each for m in found.values() for each in (m.SOURCE.name, *m.SOURCE.datasets)}
        for each in (declared.name, *declared.datasets):
            if not NAME.fullmatch(each):
                raise InputError(f"{path}: {each!r}: {NAME_RULE}")
            if each in taken:
                raise InputError(f"{path}: another data set is named {each!r}; choose another name")
        found[declared.name] = added
    return found


def modules() -> dict[str, ModuleType]:
    """Return the module of each source, which offers `SOURCE` and `build`."""
    return _modules(extensions.study_folder())


@cache
def _matching(folder: Path, patterns: tuple[str, ...]) -> tuple[str, ...]:
    """List the files that match, once: planning asks for a source many thousands of times."""
    found = (sorted(folder.glob(pattern)) or [folder / pattern] for pattern in patterns)
    return tuple(str(path) for paths in found for path in paths)


def _full_set(source: Source, folder: str) -> Source:
    """Return the source as read from the user's folder, in place of its public subset."""
    inputs = _matching(Path(folder).expanduser().absolute(), source.full_set)
    folders = {f"{source.name}-{name}": name for name in (Path(p).parent.name for p in inputs)}
    return replace(
        source,
        datasets=folders if source.dataset_per_folder else source.datasets,
        stand_in=None,
        files=(),
        download_mb=0.0,
        private=True,
        inputs=inputs,
    )


def _own(name: str, entry: dict[str, Any]) -> Source:
    """Return the source of an entry under `data.own`."""
    if not NAME.fullmatch(name):
        raise InputError(f"data.own.{name}: {NAME_RULE}")
    if any({name, name.lower()} & {s.name, *s.datasets} for s in sources().values()):
        raise InputError(f"data.own.{name}: a built-in data set has that name; choose another")
    if ("notes" in entry) == ("observations" in entry):
        raise InputError(f"data.own.{name}: give either `notes` or `observations`")
    given = (entry.get(key) or [] for key in PATH_KEYS)
    paths = [path for each in given for path in ([each] if isinstance(each, str) else each)]
    return Source(
        name=name,
        kind="notes" if "notes" in entry else "series",
        datasets={name: name},
        private=True,
        inputs=tuple(str(Path(path).expanduser()) for path in paths),
    )


def own_entries(data_config: DataConfig) -> dict[str, dict[str, Any]]:
    """Return the config's `data.own`."""
    return (data_config or {}).get("own") or {}


def sources(data_config: DataConfig = None) -> dict[str, Source]:
    """Return every source by name."""
    found = {name: module.SOURCE for name, module in modules().items()}
    for name, declared in found.items():
        if declared.full_set and (folder := (data_config or {}).get(name)):
            found[name] = _full_set(declared, folder)
    return found | {name: _own(name, entry) for name, entry in own_entries(data_config).items()}


def source(name: str, data_config: DataConfig = None) -> Source:
    """Return the source of this name."""
    known = sources(data_config)
    if name not in known:
        raise InputError(f"unknown data source {name!r}; choose from {', '.join(known)}")
    return known[name]


def check_inputs(source: Source, data_config: DataConfig = None) -> None:
    """Raise an `InputError` if a local file that the source reads does not exist."""
    for path in source.inputs:
        if not Path(path).exists():
            section = "data.own" if source.name in own_entries(data_config) else "data"
            raise InputError(f"config: {section}.{source.name}: no file {path}")


def datasets(data_config: DataConfig = None) -> dict[str, DatasetInfo]:
    """Return every data set by name."""
    own = own_entries(data_config)
    return {
        name: DatasetInfo(name, of.name, of.kind, title, of.stand_in, of.private, of.name in own)
        for of in sources(data_config).values()
        for name, title in of.datasets.items()
    }


def describe(name: str, data_config: DataConfig = None) -> DatasetInfo:
    """Return the data set of this name."""
    if name not in (known := datasets(data_config)):
        raise InputError(f"unknown data set {name!r}; choose from {', '.join(known)}")
    return known[name]
