"""DVC and Snakemake share their work, and a clone can pull what a run pushed."""

import configparser
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from contime.data import catalog
from contime.data.pipeline import manifest
from contime.data.pipeline.dvc_stages import stages_text, write_stages
from contime.data.pipeline.prepare import prepare

REPOSITORY = Path(__file__).parents[2]


def test_dvc_yaml_matches_the_catalog(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    written = Path("dvc.yaml").read_text()
    stages = yaml.safe_load(written)["stages"]
    shared = [name.partition("-")[2] for name in stages if "cache" not in str(stages[name]["outs"])]
    assert written == stages_text(shared), "run `python -m contime.data stages`"
    assert "private" not in written


def test_dvc_calls_nobody():
    config = configparser.ConfigParser()
    config.read(REPOSITORY / ".dvc/config")
    assert not config.getboolean("core", "analytics")
    assert not config.getboolean("core", "check_update")


def test_a_clone_pulls_what_was_pushed_though_most_sources_were_never_fetched(
    tmp_path, monkeypatch
):
    project, clone, root = tmp_path / "a project", tmp_path / "clone", Path("data")
    for name in (".dvc/config", ".dvc/.gitignore", ".dvcignore", "data/.gitignore"):
        (project / name).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(REPOSITORY / name, project / name)
    with (project / ".dvc/config").open("a") as config:
        config.write(f"    remote = disk\n['remote \"disk\"']\n    url = {tmp_path / 'remote'}\n")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))

    def git(*arguments):
        user = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *user, *arguments], check=True, capture_output=True)

    def dvc(*arguments, cwd=project):
        command = [sys.executable, "-m", "dvc", *arguments]
        return subprocess.check_output(command, cwd=cwd, text=True)

    git("init")
    embedded = [name for name, source in catalog.sources().items() if not source.files]
    for name in embedded:
        prepare(name, root)
    (root / "private/ward").mkdir(parents=True)
    (root / "private/ward/notes").write_text("a secret")
    write_stages([], root)
    assert json.loads(dvc("status", "--json", "prepare-moons")) == {}

    (root / "processed/planted_notes/planted-notes.units.parquet").write_bytes(b"cut")
    assert not manifest.is_prepared("planted_notes", root)
    assert "Running stage" in dvc("repro", "prepare-planted_notes")

    dvc("push")
    git("add", ".")
    git("commit", "--message", "Record the data")
    git("clone", ".", str(clone))
    dvc("pull", cwd=clone)
    assert all(manifest.is_prepared(name, clone / "data") for name in embedded)
    stored = filter(Path.is_file, [*(tmp_path / "remote").rglob("*"), *clone.rglob("*")])
    assert not any(b"a secret" in path.read_bytes() for path in stored)
