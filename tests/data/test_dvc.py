"""DVC and the content stamps that Snakemake reads agree, in a copy of the project."""

import configparser
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from contime.data.pipeline import manifest
from contime.data.pipeline.dvc_stages import record, stages_text
from contime.data.pipeline.prepare import prepare

REPOSITORY = Path(__file__).parents[2]


def test_dvc_yaml_matches_the_catalog():
    written = (REPOSITORY / "dvc.yaml").read_text()
    assert written == stages_text(), "run `python -m contime.data stages`"
    assert "private" not in written


def test_dvc_calls_nobody():
    config = configparser.ConfigParser()
    config.read(REPOSITORY / ".dvc/config")
    assert not config.getboolean("core", "analytics")
    assert not config.getboolean("core", "check_update")


def test_either_tool_sees_the_other_s_work_as_current(tmp_path, monkeypatch):
    project, remote = tmp_path / "a project", tmp_path / "remote"
    root = project / "data"
    shutil.copytree(manifest.PACKAGE, project / "src/contime/data")
    for name in (".dvc/config", ".dvcignore", "dvc.yaml", "data/.gitignore"):
        (project / name).parent.mkdir(exist_ok=True)
        shutil.copy(REPOSITORY / name, project / name)
    (project / ".dvc/config.local").write_text(
        f"[core]\nno_scm = true\nremote = disk\n['remote \"disk\"']\nurl = {remote}\n"
    )
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))

    def dvc(*arguments):
        command = [sys.executable, "-m", "dvc", *arguments, "prepare-planted_notes"]
        return subprocess.check_output(command, cwd=project, text=True)

    prepare("planted_notes", root)
    record(["planted_notes", "physionet", "own-notes"], root)
    assert json.loads(dvc("status", "--json")) == {}

    (root / "processed/planted_notes/planted-notes.units.parquet").write_bytes(b"cut")
    assert not manifest.is_prepared("planted_notes", root)
    assert "Running stage" in dvc("repro")
    assert manifest.is_prepared("planted_notes", root)

    dvc("push")
    shutil.rmtree(root / "processed")
    shutil.rmtree(project / ".dvc/cache")
    dvc("pull")
    assert manifest.is_prepared("planted_notes", root)
