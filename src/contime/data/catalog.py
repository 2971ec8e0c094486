"""Which data sets exist. Standard library only, so that the Snakefile can import it.

`data_config` is the `data:` section of the study's config.
"""

import ast
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from contime.data.declaration import File, Kind, Source
from contime.errors import InputError

DataConfig = dict[str, Any] | None


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    source: str
    kind: Kind
    title: str
    stand_in: str | None  # how it differs from the paper's data
    private: bool  # credentialed or the user's own: no row may be published
    embedded: bool  # needs no download
    own: bool  # from `data.own`


def _declared(module: Path) -> Source:
    # Importing every source would load pandas and scikit-learn to plan a run, so only the
    # declaration is evaluated. It may use `Source`, `File` and literals.
    for node in ast.parse(module.read_bytes()).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "SOURCE":
            code = compile(ast.Expression(node.value), module, "eval")
            return eval(code, {"Source": Source, "File": File})
    raise InputError(f"{module}: no `SOURCE = Source(...)` at the top level")


@cache
def _built_in() -> dict[str, Source]:
    modules = sorted(Path(__file__).with_name("sources").glob("[a-z]*.py"))
    return {module.stem: _declared(module) for module in modules}


def _full_set(source: Source, folder: str) -> Source:
    """The source read from the user's folder, in place of its public subset."""
    top = Path(folder).expanduser()
    inputs = [
        str(path)
        for pattern in source.full_set
        for path in sorted(top.glob(pattern)) or [top / pattern]
    ]
    return replace(
        source,
        stand_in=None,
        files=(),
        download_mb=0.0,
        private=True,
        inputs=tuple(inputs),
    )


def _own(name: str, entry: dict[str, Any]) -> Source:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise InputError(f"data.own.{name}: a name holds up to 64 letters, digits, - and _")
    if any(name.lower() in (s.name, *s.datasets) for s in _built_in().values()):
        raise InputError(f"data.own.{name}: a built-in data set has that name; choose another")
    keys = ["notes"] if "notes" in entry else ["observations", "labels"]
    if any(key not in entry for key in keys):
        raise InputError(f"data.own.{name}: give `notes`, or `observations` and `labels`")
    return Source(
        name=name,
        kind="notes" if "notes" in entry else "series",
        datasets={name: name},
        private=True,
        inputs=tuple(str(Path(entry[key]).expanduser()) for key in keys),
    )


def own_entries(data_config: DataConfig) -> dict[str, dict[str, Any]]:
    return (data_config or {}).get("own") or {}


def sources(data_config: DataConfig = None) -> dict[str, Source]:
    found = dict(_built_in())
    for name, built_in in _built_in().items():
        if built_in.full_set and (folder := (data_config or {}).get(name)):
            found[name] = _full_set(built_in, folder)
    return found | {name: _own(name, entry) for name, entry in own_entries(data_config).items()}


def source(name: str, data_config: DataConfig = None) -> Source:
    known = sources(data_config)
    if name not in known:
        raise InputError(f"unknown data source {name!r}; choose from {', '.join(known)}")
    return known[name]


def datasets(data_config: DataConfig = None) -> dict[str, DatasetInfo]:
    own = own_entries(data_config)
    return {
        name: DatasetInfo(
            name, s.name, s.kind, title, s.stand_in, s.private, s.embedded, own=s.name in own
        )
        for s in sources(data_config).values()
        for name, title in s.datasets.items()
    }


def describe(name: str, data_config: DataConfig = None) -> DatasetInfo:
    known = datasets(data_config)
    if name not in known:
        raise InputError(f"unknown data set {name!r}; choose from {', '.join(known)}")
    return known[name]
