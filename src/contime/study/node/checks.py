"""Refusing a `node` config that its schema lets through, before any job starts."""

import ast
from dataclasses import make_dataclass
from fnmatch import filter as matching
from functools import cache
from pathlib import Path
from typing import Any

from contime.data import catalog
from contime.errors import InputError
from contime.node import methods, settings
from contime.study.node.experiments import planned

PROBE_KINDS = {
    "words": {"notes"},
    "gradients": {"notes"},
    "attention": {"notes"},
    "field": {"notes", "points"},
    "along_time": {"images"},
    "pixels": {"images"},
    "neighbours": {"images"},
}


def check(config: dict[str, Any]) -> None:
    node = config["node"]
    known = {
        n: info for n, info in catalog.datasets(config["data"]).items() if info.kind != "series"
    }
    _all_known("node.datasets", node["datasets"], list(known), exact=True)
    _all_known("node.probes", list(node["probes"]), list(known), exact=True)
    _all_known("node.methods", node["methods"], methods.names(), exact=True)
    for index, rule in enumerate(node["training"]):
        _all_known(f"node.training[{index}].datasets", rule.get("datasets", []), list(known))
        _all_known(f"node.training[{index}].methods", rule.get("methods", []), methods.names())
    for dataset, probes in node["probes"].items():
        kind = known[dataset].kind
        if wrong := [name for name in probes if kind not in PROBE_KINDS.get(name, {kind})]:
            raise InputError(f"node.probes.{dataset}: {wrong[0]} does not apply to {kind}")
    for fit, _ in planned(config):
        if fit.split:
            continue
        tried = [{name: value} for name, values in (fit.grid or {}).items() for value in values]
        for values in fit.settings, *tried:
            settings.build(declared_settings(fit.method), values, f"node.training: {fit.method}")


def _all_known(key: str, names: list[str], known: list[str], exact: bool = False) -> None:
    for name in names:
        if not (name in known if exact else matching(known, name)):
            raise InputError(f"{key}: {name!r} is not one of {', '.join(known)}")


def _name(node: ast.expr) -> str:
    """The expression, less the module through which it is reached."""
    return node.attr if isinstance(node, ast.Attribute) else ast.unparse(node)


@cache
def _classes(path: Path) -> dict[str, ast.ClassDef]:
    return {n.name: n for n in ast.parse(path.read_bytes()).body if isinstance(n, ast.ClassDef)}


@cache
def declared_settings(method: str) -> Any:
    """A method's settings and their types, read from its source: importing it would load torch."""
    package = Path(settings.__file__).parent
    shared = {k: v for path in sorted(package.glob("*.py")) for k, v in _classes(path).items()}
    source = package / "methods" / f"{methods.module_name(method).rpartition('.')[2]}.py"

    def hints(node: ast.expr | ast.ClassDef) -> dict[str, Any]:
        if not isinstance(node, ast.ClassDef):
            node = shared[_name(node)]
        own = [line for line in node.body if isinstance(line, ast.AnnAssign)]
        inherited = {k: v for base in node.bases for k, v in hints(base).items()}
        return inherited | {ast.unparse(line.target): _name(line.annotation) for line in own}

    aliases = [
        line.value
        for line in ast.parse(source.read_bytes()).body
        if isinstance(line, ast.Assign) and ast.unparse(line.targets[0]) == "Settings"
    ]
    found = hints(aliases[0] if aliases else _classes(source)["Settings"])
    # The annotations are resolved where the shared ones, such as IntOrZero, are defined.
    kind = make_dataclass("Settings", [(name, hint, None) for name, hint in found.items()])
    kind.__module__ = settings.__name__
    return kind
