"""The compiler's cache is used when it is sound, and is never a cause of failure."""

import importlib
import sys

import pytest
from numba.core import caching, codegen

MODULE = """
from contime.jit import cached
from doubling.rules import FACTOR

@cached(nogil=True)
def double(x):
    return FACTOR * x
"""


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Import the module afresh, as a new process would, and say whether it had to compile."""
    monkeypatch.setattr(caching.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling/compiled").mkdir(parents=True)
    (tmp_path / "doubling/__init__.py").touch()
    (tmp_path / "doubling/rules.py").write_text("FACTOR = 2")
    (tmp_path / "doubling/compiled/kernel.py").write_text(MODULE)

    def run(expected=42):
        sys.modules["contime.jit"]._sources.cache_clear()
        for name in [name for name in sys.modules if name.startswith("doubling")]:
            del sys.modules[name]
        module = importlib.import_module("doubling.compiled.kernel")
        assert module.double(21) == expected
        return not module.double.stats.cache_hits

    importlib.import_module("contime.jit")
    return run


@pytest.mark.parametrize("kept", [0, 10, -10])
def test_a_truncated_entry_is_compiled_again_and_mended(compiles, tmp_path, kept):
    assert [compiles(), compiles()] == [True, False]
    (entry,) = tmp_path.rglob("*.nbc")
    entry.write_bytes(entry.read_bytes()[:kept])
    assert [compiles(), compiles()] == [True, False]


def test_a_changed_constant_in_another_folder_compiles_it_again(compiles, tmp_path):
    compiles()
    (tmp_path / "doubling/rules.py").write_text("FACTOR = 3")
    assert compiles(expected=63)


def test_unlike_processors_share_no_file(compiles, tmp_path, monkeypatch):
    compiles()
    monkeypatch.setattr(codegen.JITCPUCodegen, "magic_tuple", lambda self: ("another", "", ""))
    assert compiles()
    assert len(list(tmp_path.rglob("*.nb?"))) == 2


@pytest.mark.parametrize("at_first", [True, False])
def test_nothing_need_be_writable(compiles, tmp_path, monkeypatch, at_first):
    def refuse(*_):
        raise PermissionError("read-only file system")

    if at_first:
        monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    else:
        monkeypatch.setattr("pathlib.Path.write_bytes", refuse)
    assert [compiles(), compiles()] == [True, True]
    assert not list(tmp_path.rglob("*.nbc"))
