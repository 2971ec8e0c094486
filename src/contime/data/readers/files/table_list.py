"""Parsing tables.yaml, which lists several tables with their own reading options."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from contime.data.readers.files.input_file import read_bytes
from contime.data.readers.reading import OPTIONS
from contime.errors import InputError, listed, quoted

_SECTIONS = ("observations", "static", "labels")
# These describe the series, and so hold for all tables wherever the file gives them.
_SHARED = ("label", "positive", "start", "event_time", "until", "group", "padding")
ListedTable = tuple[Any, dict[str, Any]]  # a file, frame or array, and its own reading options


@dataclass(frozen=True)
class TableList:
    """All the tables of one command, and the reading options that a tables.yaml gives to all."""

    observations: list[ListedTable]
    static: list[ListedTable]
    labels: ListedTable | None
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Any, y: Any = None, static: Any = None) -> "TableList":
        """Collect a command's tables. `X` may be a tables.yaml, whose labels `y` replaces."""
        found = _parse(Path(X)) if _is_yaml(X) else cls([(X, {})], [], None)
        more = static if isinstance(static, list | tuple) else [] if static is None else [static]
        labels = found.labels if y is None else (y, {})
        attributes = [*found.static, *((table, {}) for table in more)]
        return cls(found.observations, attributes, labels, found.options)


def input_paths(path: str | Path) -> list[Path]:
    """A path, and if it is a tables.yaml, the files and folders that it lists."""
    if not _is_yaml(path):
        return [Path(path)]
    found = _parse(Path(path))
    tables = filter(None, [*found.observations, *found.static, found.labels])
    return [Path(path), *(source for source, _ in tables)]


def _is_yaml(source: Any) -> bool:
    return isinstance(source, str | PathLike) and Path(source).suffix.lower() in (".yaml", ".yml")


def _parse(path: Path) -> TableList:
    import yaml

    try:
        # Nodes keep their line and their text, so that `positive: yes` and `007` stay as typed.
        root = yaml.compose(read_bytes(path), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    top = _mapping(path, root, (*_SECTIONS, *OPTIONS)) if root else {}
    shared = {name: _texts(path, node) for name, node in top.items() if name in OPTIONS}
    observations, static, labels = (
        [_table(path, node, shared) for node in _items(top.get(name))] for name in _SECTIONS
    )
    if not observations or len(labels) > 1:
        raise InputError(
            f"{path}: list a table or more under `observations`, and one `labels` at most"
        )
    return TableList(observations, static, labels[0] if labels else None, shared)


def _table(path: Path, node: Any, shared: dict[str, Any]) -> ListedTable:
    """Parse one table's entry, and move those of its options that hold for all into `shared`."""
    nodes = {"file": node} if node.id == "scalar" else _mapping(path, node, ("file", *OPTIONS))
    options = {name: _texts(path, value) for name, value in nodes.items()}
    if not isinstance(file := options.pop("file", None), str):
        raise _error(path, node, "each table needs one `file`")
    for name in set(_SHARED) & set(options):
        if shared.setdefault(name, options[name]) != options.pop(name):
            raise _error(path, nodes[name], f"`{name}` holds for all tables, and is given twice")
    return path.parent / Path(file).expanduser(), options


def _mapping(path: Path, node: Any, allowed: tuple[str, ...]) -> dict[str, Any]:
    if node.id != "mapping":
        raise _error(path, node, f"expected keys such as `{allowed[0]}:`")
    found: dict[str, Any] = {}
    for key, value in node.value:
        name = str(_texts(path, key)).replace("-", "_")
        if name not in allowed:
            raise _error(path, key, f"{quoted(name)} is none of {listed(allowed, shown=30)}")
        if found.setdefault(name, value) is not value:
            raise _error(path, key, f"`{name}` is given twice; write a list, as in [a, b]")
    return found


def _items(node: Any) -> list[Any]:
    """The items of a list. Anything else is a list of one, or of none if it is left empty."""
    if node is None or node.tag.endswith(":null"):
        return []
    return node.value if node.id == "sequence" else [node]


def _texts(path: Path, node: Any) -> str | list[str]:
    if any(item.id != "scalar" for item in _items(node)):
        raise _error(path, node, "expected a name, or a list of names")
    texts = [item.value for item in _items(node)]
    return texts[0] if len(texts) == 1 else texts


def _error(path: Path, node: Any, cause: str) -> InputError:
    return InputError(f"{path}, line {node.start_mark.line + 1}: {cause}")
