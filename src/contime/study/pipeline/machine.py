"""Facts about this machine and this checkout."""

import os
import platform
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from contime.study.pipeline.code import PACKAGE

CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_mb() -> int:
    """The machine's memory, or the container's limit if that is lower."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits) // 10**6


def hardware() -> dict[str, Any]:
    cpu = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return {
        "cpu": cpu,
        "cores": os.cpu_count(),
        "memory_gb": round(memory_mb() / 1000),
        "platform": f"{platform.system()} {platform.machine()}",
    }


def code_version() -> tuple[str, bool]:
    """The commit of contime's checkout and whether it has edits; else the installed release."""
    root = PACKAGE.parents[1]
    if (root / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            edits = _git(root, "status", "--porcelain", "--", "src", "workflow", "Snakefile")
            return _git(root, "rev-parse", "HEAD"), bool(edits)
    from importlib.metadata import version

    return f"v{version('contime')}", False


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
