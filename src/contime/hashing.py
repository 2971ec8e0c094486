"""Hash data and code by content, to decide which results and compiled kernels are out of date.

Data is hashed by its bytes. Code is hashed by its syntax trees, with all that it imports from
contime and from the study's folder, so comments, docstrings and formatting do not count.
Standard library only.
"""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from contime import extensions
from contime.atomic import read_json, write_text
from contime.errors import InputError

PACKAGE = Path(__file__).parent


def digest(value: Any) -> str:
    """Return the SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_hash(path: str | Path) -> str:
    """Return the SHA-256 of a file."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(path: Path) -> dict[str, str]:
    """Return the SHA-256 of a file, or of each file in a folder, by name. Empty if it is absent."""
    if path.is_file():
        return {path.name: file_hash(path)}
    # Hidden files are other tools', such as the one by which Snakemake dates a folder.
    files = sorted(filter(Path.is_file, path.rglob("[!.]*")))
    return {file.relative_to(path).as_posix(): file_hash(file) for file in files}


class CodeIndex:
    """Follow the imports of a package and of the study's own files, without running anything.

    `cache_file` keeps what was parsed, by each module's content.
    """

    def __init__(self, package: Path = PACKAGE, cache_file: Path | None = None) -> None:
        self._folders = {package.name: package, extensions.PACKAGE: Path()}
        self._cache_file = cache_file
        self._parsed = read_json(cache_file) if cache_file else {}
        # Planning asks about each module thousands of times.
        self.file, self.imports = cache(self._file), cache(self._imports)
        self.own_hash = cache(self._own_hash)

    def hash(self, modules: Iterable[str], without: Iterable[str] = ()) -> str:
        """Hash `modules` and all that they import, except the modules `without`."""
        counted = self.closure(modules).difference(without)
        return digest({module: self.own_hash(module) for module in counted})[:16]

    def _own_hash(self, module: str) -> str:
        """Hash one module without what it imports."""
        return str(self._parse(module)["hash"])

    def closure(self, modules: Iterable[str]) -> set[str]:
        """Return `modules` and all that they import, at any depth, apart from libraries."""
        found: set[str] = set()
        waiting = set(modules)
        while waiting:
            found |= waiting
            imported = {name for module in waiting for name in self.imports(module)}
            waiting = set(filter(self.file, imported - found))
        return found

    def _imports(self, module: str) -> set[str]:
        """Return the modules that `module` imports itself, libraries included."""
        local = module.startswith(f"{extensions.PACKAGE}.")
        return self._resolve(self._parse(module)["imports"], local)

    def imported_by(self, script: Path) -> set[str]:
        """Return the modules that a script in the study's folder imports, apart from libraries."""
        imports = _imports(ast.parse(script.read_bytes()), "")
        return set(filter(self.file, self._resolve(imports, local=True)))

    def _file(self, module: str) -> Path | None:
        """Return a module's source file, or None for a library's."""
        top, *parts = module.split(".")
        if top not in self._folders:
            return None
        stem = self._folders[top].joinpath(*parts)
        return next(filter(Path.is_file, [stem / "__init__.py", Path(f"{stem}.py")]), None)

    def save(self) -> None:
        """Write the cache."""
        if self._cache_file:
            write_text(self._cache_file, json.dumps(self._parsed))

    def _resolve(self, imports: Iterable[list[str]], local: bool) -> set[str]:
        """Turn [module, name] pairs into modules. A `local` file can import the study's others."""
        found: set[str] = set()
        for parent, name in imports:
            found.add(f"{parent}.{name}" if name and self.file(f"{parent}.{name}") else parent)
            if local:
                found.update(filter(self.file, extensions.candidates(f"{parent}.{name}")))
        return found

    def _parse(self, module: str) -> dict[str, Any]:
        if not (path := self.file(module)):
            raise InputError(f"the module {module} does not exist")
        if self._parsed.get(module, {}).get("file") != (checksum := file_hash(path)):
            tree = ast.parse(path.read_bytes(), path)
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            imports = list(_imports(tree, package))
            self._parsed[module] = {"file": checksum, "imports": imports, "hash": _tree_hash(tree)}
        return self._parsed[module]


def _imports(node: ast.AST, package: str) -> Iterator[list[str]]:
    """Yield [module, name] for each import that can run, those inside functions included."""
    if isinstance(node, ast.Import):
        yield from ([alias.name, ""] for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = package.rsplit(".", node.level - 1)[0] if node.level else None
        parent = ".".join(filter(None, [base, node.module]))
        yield from ([parent, alias.name] for alias in node.names)
    else:
        only_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        for child in getattr(node, "orelse", []) if only_types else ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports(child, package)


def _tree_hash(tree: ast.Module) -> str:
    """Hash a module without its comments, docstrings and formatting."""
    documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    for node in ast.walk(tree):
        if isinstance(node, documented) and ast.get_docstring(node) is not None:
            del node.body[0]
    return digest(ast.unparse(tree))
