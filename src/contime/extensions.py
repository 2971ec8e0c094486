"""Find and import a study's own methods, encoders, data sets and metrics.

Each is one file in a folder beside the Snakefile of the working directory, such as
`methods/my_rule.py` for the method `my-rule`. It may import the files beside it and those beside
the Snakefile. A file whose name starts with `_` is only for such imports. Standard library only.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Literal, get_args

from contime.errors import InputError

Kind = Literal["methods", "encoders", "datasets", "metrics"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# The study's folder is imported as this package, since `datasets` and `metrics` are often taken.
PACKAGE = "contime_study"


def study_folder() -> Path | None:
    """Return the working directory if it holds a Snakefile."""
    return Path.cwd() if Path("Snakefile").is_file() else None


def find(kind: Kind) -> dict[str, Path]:
    """Return each file of this kind by its name, which has `-` for `_`."""
    folder = study_folder()
    paths = sorted((folder / kind).glob("[!_.]*.py")) if folder else []
    # A copy such as `rule.old.py` cannot be imported.
    return {path.stem.replace("_", "-"): path for path in paths if "." not in path.stem}


def module_name(kind: Kind, name: str) -> str:
    """Return the name under which `load` imports the file, and by which its code is hashed."""
    found = find(kind)
    if name not in found:
        raise InputError(f"{kind}/{name.replace('-', '_')}.py: no such file beside the Snakefile")
    return f"{PACKAGE}.{kind}.{found[name].stem}"


def load(kind: Kind, name: str) -> ModuleType:
    """Import the file of this kind and name."""
    module, folder = module_name(kind, name), Path.cwd()
    _check_shared_names(folder)
    _register(folder)
    # At the end of the path, so that no local file hides an installed package.
    sys.path += [str(path) for path in (folder, folder / kind) if str(path) not in sys.path]
    importlib.invalidate_caches()
    return importlib.import_module(module)


class Registry:
    """The modules of one built-in package, together with the study's files of the same kind."""

    def __init__(self, package: str, kind: Kind) -> None:
        self._package, self._kind = package, kind
        files = Path(sys.modules[package].__path__[0]).glob("[!_.]*.py")
        self._built_in = {path.stem.replace("_", "-"): path for path in files}

    def names(self) -> list[str]:
        """List the names as users spell them: `stop_and_hop.py` is `stop-and-hop`."""
        return sorted({*self._built_in, *find(self._kind)})

    def path(self, name: str) -> Path:
        """Return the file of this name."""
        added, built_in = find(self._kind).get(name), self._built_in.get(name)
        noun = self._kind.removesuffix("s")
        if added and built_in:
            raise InputError(f"{added}: {name!r} is a built-in {noun}; give the file another name")
        if not (found := added or built_in):
            raise InputError(
                f"unknown {noun} {name!r}: choose one of {', '.join(self.names())}; "
                "a study's own are found only from its folder"
            )
        return found

    def module_name(self, name: str) -> str:
        """Return the name under which the file is imported, and by which its code is hashed."""
        stem = self.path(name).stem
        package = self._package if name in self._built_in else f"{PACKAGE}.{self._kind}"
        return f"{package}.{stem}"

    def get(self, name: str) -> ModuleType:
        """Import the file of this name."""
        module = self.module_name(name)
        return importlib.import_module(module) if name in self._built_in else load(self._kind, name)


def candidates(imported: str) -> list[str]:
    """Return every module of the study that importing this dotted name from its files may run."""
    parts = imported.removeprefix(f"{PACKAGE}.").strip(".").split(".")
    folders = [PACKAGE]
    if not imported.startswith(f"{PACKAGE}."):
        folders += [f"{PACKAGE}.{kind}" for kind in KINDS]
    return [".".join([top, *parts[: end + 1]]) for top in folders for end in range(len(parts))]


def _check_shared_names(folder: Path) -> None:
    """Refuse two shared modules of one name, since a plain `import` would get either."""
    seen: dict[str, Path] = {}
    for path in (path for kind in ("", *KINDS) for path in (folder / kind).glob("_[!_]*.py")):
        if (other := seen.setdefault(path.name, path)) != path:
            raise InputError(f"{path}: {other} has the same name; rename one of them")


def _register(folder: Path) -> None:
    """Make `PACKAGE` stand for `folder`, and forget any study that it stood for before."""
    if getattr(sys.modules.get(PACKAGE), "__path__", None) == [str(folder)]:
        return
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    spec = ModuleSpec(PACKAGE, loader=None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[PACKAGE] = module_from_spec(spec)
