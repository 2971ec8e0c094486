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
    _register(folder)
    # At the end of the path, so that no local file hides an installed package.
    sys.path += [str(path) for path in (folder, folder / kind) if str(path) not in sys.path]
    importlib.invalidate_caches()
    return importlib.import_module(module)


def candidates(imported: str) -> list[str]:
    """Return every module of the study that importing this dotted name from its files may run."""
    parts = imported.removeprefix(f"{PACKAGE}.").strip(".").split(".")
    folders = [PACKAGE]
    if not imported.startswith(f"{PACKAGE}."):
        folders += [f"{PACKAGE}.{kind}" for kind in KINDS]
    return [".".join([top, *parts[: end + 1]]) for top in folders for end in range(len(parts))]


def _register(folder: Path) -> None:
    """Make `PACKAGE` stand for `folder`, and forget any study that it stood for before."""
    if getattr(sys.modules.get(PACKAGE), "__path__", None) == [str(folder)]:
        return
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    spec = ModuleSpec(PACKAGE, loader=None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[PACKAGE] = module_from_spec(spec)
