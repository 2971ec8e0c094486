"""The compiler's cache is used when it is sound, and is never a cause of failure."""

import importlib
import resource
import signal
import sys

import pytest

from contime import jit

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
    monkeypatch.setattr(jit.settings, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling/compiled").mkdir(parents=True)
    (tmp_path / "doubling/__init__.py").touch()
    (tmp_path / "doubling/rules.py").write_text("FACTOR = 2")
    (tmp_path / "doubling/compiled/kernel.py").write_text(MODULE)

    def run(expected=42):
        jit._code.cache_clear()
        jit._folder.cache_clear()
        for name in [name for name in sys.modules if name.startswith("doubling")]:
            del sys.modules[name]
        module = importlib.import_module("doubling.compiled.kernel")
        assert module.double(21) == expected
        return not module.double.stats.cache_hits

    return run


@pytest.mark.parametrize(("suffix", "kept"), [("nbc", 0), ("nbc", 10), ("nbc", -1), ("nbi", -1)])
def test_a_truncated_entry_is_compiled_again_and_mended(compiles, tmp_path, suffix, kept):
    assert [compiles(), compiles()] == [True, False]
    (entry,) = tmp_path.rglob(f"*.{suffix}")
    entry.write_bytes(entry.read_bytes()[:kept])
    assert [compiles(), compiles()] == [True, False]


def test_a_changed_constant_in_another_folder_compiles_it_again(compiles, tmp_path):
    compiles()
    (tmp_path / "doubling/rules.py").write_text("FACTOR = 3")
    assert compiles(expected=63)


def test_unlike_processors_share_no_file(compiles, tmp_path, monkeypatch):
    compiles()
    monkeypatch.setattr(jit.binding, "get_host_cpu_name", lambda: "generic")
    assert compiles()
    assert len({path.parent for path in tmp_path.rglob("*.nbi")}) == 2


def test_an_install_that_cannot_be_written_uses_the_home_folder_or_no_cache(compiles, tmp_path):
    (tmp_path / "doubling/__pycache__").touch()  # a file in the way stops even root
    (tmp_path / "home").touch()
    assert [compiles(), compiles()] == [True, True]
    assert not list(tmp_path.rglob("*.nbc"))
    (tmp_path / "home").unlink()
    assert [compiles(), compiles()] == [True, False]
    assert list(tmp_path.glob("home/**/*.nbc"))


def test_a_disk_that_fills_while_a_kernel_is_saved_costs_only_the_cache(compiles, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))  # room for the index alone
    try:
        assert compiles()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert not list(tmp_path.rglob("*.nbc"))
    assert [compiles(), compiles()] == [True, False]


def test_other_libraries_keep_numba_s_own_cache(compiles):
    compiles()
    assert "contime" not in jit.settings.CACHE_LOCATOR_CLASSES
