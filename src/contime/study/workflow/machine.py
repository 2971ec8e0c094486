"""Describe this machine and the code's version, and set the environment that jobs run in."""

import os
import platform
import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from contime.hashing import PACKAGE

CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)
NO_TELEMETRY = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DVC_NO_ANALYTICS": "true",
}


def set_environment(threads: int) -> None:
    """Limit the threads and turn off telemetry. Libraries read this when they are imported."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)) | NO_TELEMETRY)


def memory_mb() -> int:
    """Return the machine's memory, or the container's limit if that is lower."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits) // 10**6


def hardware() -> dict[str, Any]:
    """Return the processor, cores, memory and platform."""
    cpu = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return {
        "cpu": cpu,
        "cores": os.cpu_count(),
        "memory_gb": round(memory_mb() / 1000),
        "platform": f"{platform.system()} {platform.machine()}",
    }


@cache
def code_version() -> tuple[str, bool]:
    """Return the commit of contime's checkout and whether it has edits; else the release."""
    root = PACKAGE.parents[1]
    if (root / ".git").exists() and (found := _commit(root, "src", "workflow", "Snakefile")):
        return found
    from importlib.metadata import version

    return f"v{version('contime')}", False


@cache
def study_version() -> tuple[str | None, bool]:
    """Return the commit of the study's folder, if Git tracks it, and whether it has edits."""
    # What a run writes is no edit.
    written = (f":(exclude){name}" for name in ("dvc.lock", "reports/scores", "reports/published"))
    return _commit(Path(), ".", *written) or (None, False)


def _commit(folder: Path, *paths: str) -> tuple[str, bool] | None:
    with suppress(OSError, subprocess.CalledProcessError):
        edits = _git(folder, "status", "--porcelain", "--", *paths)
        return _git(folder, "rev-parse", "HEAD"), bool(edits)
    return None


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
