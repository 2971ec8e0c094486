"""DVC's view of the data steps: dvc.yaml from the catalog, and dvc.lock after a Snakemake run."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from contime.atomic import write_text
from contime.data import catalog
from contime.data.declaration import Source
from contime.data.layout import processed_folder, raw_folder
from contime.data.pipeline import stamps

ROOT = Path("data")
HEADER = "# Written from the data catalog by `python -m contime.data stages`.\n"
# The checkout's environment comes first, so that `.venv/bin/dvc` works without activating it.
COMMAND = 'env PATH=".venv/bin:$PATH" python -m contime.data'


def _stage(step: str, source: Source, code: list[Path], data: list[Path], out: Path) -> Any:
    modules = [Path("src/contime/data") / path.relative_to(stamps.PACKAGE) for path in code]
    return {
        "cmd": f"{COMMAND} {step} {source.name}",
        "deps": [path.as_posix() for path in (*data, *modules)],
        # Without `persist`, `dvc repro` would delete a download before it runs the stage.
        "outs": [{out.as_posix(): {"persist": True}}],
    }


def _source_stages(source: Source) -> dict[str, Any]:
    code = stamps.code_files(source)
    raw, processed = raw_folder(source.name, ROOT), processed_folder(source.name, ROOT)
    if source.embedded:
        return {f"prepare-{source.name}": _stage("prepare", source, code, [], processed)}
    return {
        f"fetch-{source.name}": _stage("fetch", source, code[:1], [], raw),
        f"prepare-{source.name}": _stage("prepare", source, code, [raw], processed),
    }


def stages_text() -> str:
    """dvc.yaml. It is made without the config, so no private source can enter it."""
    stages = {k: v for s in catalog.sources().values() for k, v in _source_stages(s).items()}
    return HEADER + yaml.safe_dump({"stages": stages}, sort_keys=False, width=100)


def write_stages(path: Path) -> None:
    write_text(path, stages_text())


def record(names: Iterable[str], root: Path) -> list[str]:
    """Tell DVC that these sources are current, so that `dvc status` agrees with Snakemake.

    Returns the stages that it recorded, which outside a DVC project are none. A failure is only
    a warning: the study does not need DVC.
    """
    project = root.resolve().parent
    in_project = (project / ".dvc").is_dir() and (project / "dvc.yaml").is_file()
    if root.name != ROOT.name or not in_project or importlib.util.find_spec("dvc") is None:
        return []
    listed = yaml.safe_load((project / "dvc.yaml").read_bytes())["stages"]
    public = catalog.sources()
    current = [name for name in names if name in public and stamps.is_prepared(name, root)]
    stages = [
        stage for name in current for stage in _source_stages(public[name]) if stage in listed
    ]
    if not stages:
        return []
    done = subprocess.run(
        [sys.executable, "-m", "dvc", "commit", "--force", *stages],
        cwd=project,
        env=os.environ | {"DVC_NO_ANALYTICS": "1"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        print(f"warning: dvc.lock is not updated: {' '.join(done.stderr.split())}", file=sys.stderr)
        return []
    return stages
