import sys

import pytest

from contime import extensions
from contime.data import catalog
from contime.errors import InputError


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "Snakefile").touch()
    (tmp_path / "methods").mkdir()
    return tmp_path


def test_files_are_found_by_name_and_only_beside_a_snakefile(folder):
    for name in ("my_rule.py", "_shared.py", "my_rule.old.py", "._my_rule.py", "notes.txt"):
        (folder / "methods" / name).touch()
    assert extensions.find("methods") == {"my-rule": folder / "methods/my_rule.py"}
    assert extensions.find("metrics") == {}
    (folder / "Snakefile").unlink()
    assert extensions.find("methods") == {}
    with pytest.raises(InputError, match=r"methods/my_rule\.py: no such file"):
        extensions.load("methods", "my-rule")


def test_a_file_can_import_its_neighbours_in_each_usual_way(folder):
    (folder / "beside_the_snakefile.py").write_text("A = 1")
    (folder / "methods/_beside_the_rule.py").write_text("B = 2")
    (folder / "methods/_relative.py").write_text("C = 4")
    (folder / "methods/rule.py").write_text(
        "from beside_the_snakefile import A\nfrom _beside_the_rule import B\n"
        "from ._relative import C\nTOTAL = A + B + C"
    )
    assert extensions.load("methods", "rule").TOTAL == 7


def test_two_shared_modules_may_not_have_one_name(folder):
    (folder / "datasets").mkdir()
    for name in ("datasets/_util.py", "methods/_util.py", "methods/rule.py"):
        (folder / name).touch()
    with pytest.raises(InputError, match=r"datasets/_util\.py: .*methods/_util\.py has the same"):
        extensions.load("methods", "rule")


@pytest.mark.parametrize(
    ("name", "message"), [("moons", "another data set is named 'moons'"), ("a/b", "64 letters")]
)
def test_a_data_set_needs_a_free_and_plain_name(folder, name, message):
    (folder / "datasets").mkdir()
    (folder / "datasets/a_helper.py").touch()
    (folder / "datasets/mine.py").write_text(
        "from contime.data.declaration import Source\n"
        f"SOURCE = Source('mine', 'series', {{name: name for name in [{name!r}]}})"
    )
    with pytest.raises(InputError, match=rf"mine\.py: .*{message}"):
        catalog.datasets()
