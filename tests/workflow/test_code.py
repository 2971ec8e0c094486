"""The hash of a step's code follows imports and ignores what cannot change a result."""

import pytest

from contime import extensions
from contime.errors import InputError
from contime.hashing import CodeIndex

MODULES = {
    "__init__.py": "from pkg import everything\n",
    "everything.py": "",
    "job.py": (
        '"""A job."""\n'
        "import numpy\n"
        "from pkg.models import gru\n"
        "if TYPE_CHECKING:\n    from pkg.types import Hint\nelse:\n    import pkg.plain\n"
        "def run():\n    from pkg.late import value\n    return gru.SIZE + 1\n"
    ),
    "models/__init__.py": "",
    "models/gru.py": "from . import layers\nfrom ..job import run\nSIZE = 1\n",
    "models/layers.py": "WIDTH = 1\n",
    "late.py": "value = 1\n",
    "types.py": "",
    "plain.py": "",
    "figure.py": "import pkg.job\n",
}


@pytest.fixture
def package(tmp_path):
    for name, text in MODULES.items():
        path = tmp_path / "pkg" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "pkg"


def job_hash(package):
    index = CodeIndex(package, cache_file=package.parent / "cache.json")
    value = index.hash(["pkg.job"])
    index.save()
    return value


def test_closure(package):
    expected = {"pkg.job", "pkg.models.gru", "pkg.models.layers", "pkg.late", "pkg.plain"}
    assert CodeIndex(package).closure(["pkg.job"]) == expected


@pytest.mark.parametrize(
    ("module", "text", "matters"),
    [
        ("models/layers.py", "WIDTH = 2\n", True),
        ("late.py", "value = 1.0\n", True),
        ("models/layers.py", '"""Layers."""\n\nWIDTH = (1)  # wide enough\n', False),
        ("figure.py", "COLOUR = 1\n", False),
        ("types.py", "Hint = int\n", False),
    ],
)
def test_edits(package, module, text, matters):
    before = job_hash(package)
    (package / module).write_text(text)
    assert (job_hash(package) != before) == matters


def test_a_damaged_cache_changes_nothing(package):
    before = job_hash(package)
    (package.parent / "cache.json").write_text('{"pkg.job": {"sou')
    assert job_hash(package) == before


def test_an_unknown_module_is_named(package):
    with pytest.raises(InputError, match=r"pkg\.absent"):
        CodeIndex(package).hash(["pkg.absent"])


@pytest.mark.parametrize(
    ("statement", "file"),
    [
        ("import shared", "shared.py"),
        ("from _near import X", "methods/_near.py"),
        ("from . import _near", "methods/_near.py"),
        ("from methods._near import X", "methods/_near.py"),
        ("from lab.parts import X", "lab/parts.py"),
        ("import lab.parts", "lab/__init__.py"),
    ],
)
def test_a_study_s_own_imports_are_followed(tmp_path, monkeypatch, statement, file):
    monkeypatch.chdir(tmp_path)
    files = ["shared.py", "methods/_near.py", "lab/parts.py", "lab/__init__.py", "unused.py"]
    for name in ("Snakefile", *files):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "methods/rule.py").write_text(statement)

    def hash_after_editing(name):
        (tmp_path / name).write_text("X = 1")
        return CodeIndex().hash([extensions.module_name("methods", "rule")])

    before = hash_after_editing("Snakefile")
    assert hash_after_editing("unused.py") == before != hash_after_editing(file)
