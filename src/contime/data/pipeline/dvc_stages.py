"""Write dvc.yaml from the catalog, and bring dvc.lock up to date after a Snakemake run."""

import os
import subprocess
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import yaml

from contime.atomic import write_text
from contime.data import catalog
from contime.data.declaration import Source
from contime.data.layout import ROOT, processed_folder, raw_folder
from contime.data.pipeline import manifest
from contime.hashing import CodeIndex

HEADER = "# Written from the data catalog by `python -m contime.data stages`.\n"
# The checkout's environment comes first, so that `.venv/bin/dvc` works without activating it.
COMMAND = 'env PATH=".venv/bin:$PATH" python -m contime.data'
SCORES = Path("reports/scores")  # a folder for each protocol, for `dvc metrics show`


def _steps(source: Source) -> list[str]:
    return ["fetch", "prepare"] if source.files else ["prepare"]


def _stage(step: str, source: Source, shared: bool, code: CodeIndex) -> dict[str, Any]:
    modules, raw = manifest.code_modules(source), raw_folder(source.name, ROOT)
    if step == "fetch":
        modules, data, out = modules[:1], [], raw
    else:
        modules, out = sorted(code.closure(modules)), processed_folder(source.name, ROOT)
        data = [*([raw] if source.files else []), *map(Path, source.inputs)]
    # An installed package lies outside the project, where a clone would not find it.
    files = [path.resolve() for path in map(code.file, modules) if path]
    inside = [path.relative_to(Path.cwd()) for path in files if path.is_relative_to(Path.cwd())]
    return {
        "cmd": f"{COMMAND} {step} {source.name}",
        "deps": [path.as_posix() for path in (*data, *inside)],
        # Without `persist`, `dvc repro` would delete a download before it runs the stage.
        "outs": [{out.as_posix(): {"persist": True} | ({} if shared else {"cache": False})}],
    }


def stages_text(shared: Collection[str]) -> str:
    """Return dvc.yaml, in which `dvc push` and `dvc pull` move the sources `shared`.

    `dvc pull` fails on an output that was never pushed, so other downloads are only hashed. The
    config is not read, so that no private source can enter the file.
    """
    code = CodeIndex()
    stages = {
        f"{step}-{name}": _stage(step, source, name in shared or not source.files, code)
        for name, source in catalog.sources().items()
        if not source.private
        for step in _steps(source)
    }
    content = {"metrics": [SCORES.as_posix()], "stages": stages}
    return HEADER + yaml.safe_dump(content, sort_keys=False, width=100)


def write_stages(shared: Collection[str], root: Path) -> None:
    """Write dvc.yaml for the sources `shared`, or else those fetched, and record them in DVC."""
    for name in shared:
        catalog.source(name)
    shared = shared or [name for name in catalog.sources() if manifest.is_fetched(name, root)]
    write_text("dvc.yaml", stages_text(shared))
    record(catalog.sources(), root)


def record(names: Iterable[str], root: Path) -> None:
    """Tell DVC which of these sources are current, so that `dvc status` agrees with Snakemake.

    A failure is only a warning: the study does not need DVC.
    """
    if root != ROOT or not (Path(".dvc").is_dir() and Path("dvc.yaml").is_file()):
        return
    listed = yaml.safe_load(Path("dvc.yaml").read_bytes()).get("stages", {})
    current = [n for n in names if f"prepare-{n}" in listed and manifest.is_prepared(n, root)]
    stages = [f"{step}-{name}" for name in current for step in _steps(catalog.source(name))]
    command = [sys.executable, "-m", "dvc", "commit", "--force", *stages]
    if stages and subprocess.run(command, env=os.environ | {"DVC_NO_ANALYTICS": "1"}).returncode:
        print("warning: dvc.lock is not updated", file=sys.stderr)
