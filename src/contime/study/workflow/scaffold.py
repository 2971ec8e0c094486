"""Write a runnable study into a folder of the user's."""

import shutil
from pathlib import Path

from contime.errors import InputError

PARTS = ("Snakefile", "config.yaml", "workflow", "reports/notebooks")
EXAMPLES = "workflow/examples"  # what it holds goes beside the Snakefile
IGNORED = "/data/\n/results/\n/.snakemake/\n/mlflow.db*\n/mlruns/\n__pycache__/\n"


def template() -> Path:
    """Return the folder with the Snakefile: inside a wheel's package, or a checkout's root."""
    packaged = Path(__file__).parents[1] / "template"
    return packaged if packaged.is_dir() else Path(__file__).parents[4]


def init(folder: str | Path) -> None:
    """Copy the workflow into `folder`. Nothing that is already there is replaced."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    parts = {part: template() / part for part in PARTS}
    parts |= {path.name: path for path in (template() / EXAMPLES).glob("[!_.]*")}
    for part in (*parts, "profiles"):
        if (folder / part).exists():
            raise InputError(f"{folder / part}: already exists; choose a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    left_out = shutil.ignore_patterns("__pycache__", Path(EXAMPLES).name)
    for part, source in parts.items():
        if source.is_dir():
            shutil.copytree(source, folder / part, ignore=left_out)
        else:
            shutil.copyfile(source, folder / part)
    # Snakemake looks for the default profile beside the Snakefile.
    (folder / "profiles").symlink_to("workflow/profiles")
    # Added to a repository's own rules, since data/ and results/ may come to hold private rows.
    with (folder / ".gitignore").open("a", encoding="utf-8") as rules:
        rules.write(f"\n{IGNORED}" if rules.tell() else IGNORED)
