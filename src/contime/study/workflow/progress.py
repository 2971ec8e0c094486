"""Run Snakemake behind a progress bar. Its full output stays in .snakemake/log/."""

import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

STEPS = re.compile(r"(\d+) of (\d+) steps")
TOTAL = re.compile(r"total\s+(\d+)$")
STARTED = re.compile(r"\s+log: .*?/logs/(.+)\.log$")
FAILED = re.compile(r"\s+log: (.+\.log) \(check log")
SHOWN = ("Note: ", "Waiting for another", "Nothing to be done")


def run(arguments: list[str]) -> int:
    """Run Snakemake with these arguments, and return its exit code."""
    console = Console(highlight=False, markup=False, soft_wrap=True)
    command = [sys.executable, "-m", "snakemake", "--nocolor", *arguments]
    lines: list[str] = []
    columns = [BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as snakemake,
        Progress(
            *columns,
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        ) as bar,
    ):
        task = bar.add_task("planning", total=None)
        for raw in snakemake.stdout or ():
            line = raw.decode(errors="replace").rstrip()
            if match := STEPS.match(line):
                done, total = map(int, match.groups())
                bar.update(task, completed=done, total=total)
                if not console.is_terminal and done * 20 // total > (done - 1) * 20 // total:
                    console.print(f"{done} of {total} jobs done")
            elif match := TOTAL.match(line):
                bar.update(task, total=int(match[1]))
            elif match := STARTED.match(line):
                bar.update(task, description=match[1])
            elif line.startswith(SHOWN) and line not in lines:
                console.print(line)
            lines.append(line)
    if snakemake.returncode:
        # Many jobs may fail for one cause.
        causes = {_last_line(match[1]): match[1] for match in map(FAILED.match, lines) if match}
        failures = [f"Failed: {cause}\n  see {log}" for cause, log in causes.items()]
        print("\n".join(failures or lines[-15:]), file=sys.stderr)
    return snakemake.returncode


def _last_line(log: str) -> str:
    path = Path(log)
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    if not text.strip() or not text.endswith("\n"):
        return "the job left no message: it was killed, or the disk is full"
    return text.strip().rpartition("\n")[2]
