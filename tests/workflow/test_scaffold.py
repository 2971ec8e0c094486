"""`contime study init`. Every other test here runs in a folder that it wrote."""

import tomllib
from pathlib import Path

import pytest

from contime.errors import InputError
from contime.study.workflow import scaffold


def test_nothing_of_the_users_is_replaced(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"config\.yaml: already exists"):
        scaffold.init(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_private_data_is_ignored_in_a_repository_with_rules_of_its_own(tmp_path):
    (tmp_path / ".gitignore").write_text("*.log")
    scaffold.init(tmp_path)
    assert {"*.log", "/data/", "/results/"} <= {*(tmp_path / ".gitignore").read_text().split("\n")}


def test_the_wheel_ships_every_part():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    shipped = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert shipped == {part: f"contime/study/template/{part}" for part in scaffold.PARTS}
