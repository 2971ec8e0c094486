"""The `contime` command. Each command imports what it needs, so that --help answers at once."""

import atexit
import gc
import io
import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from contime.cli import options, risk, text
from contime.cli.early import commands as early
from contime.cli.terminal import reporting

app = typer.Typer(
    help="Classify irregular series early, monitor their risk, and classify notes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help formatter takes longer to import than all the rest
    pretty_exceptions_enable=False,  # it would print local variables, which hold patients' data
    context_settings={"help_option_names": ["-h", "--help"]},
)
study = typer.Typer(help="The study of the two papers.", no_args_is_help=True)
app.add_typer(early.app, name="early")
app.add_typer(risk.app, name="risk")
app.add_typer(text.app, name="text")
app.add_typer(study, name="study")


@app.callback(invoke_without_command=True)
def _show_version(
    wanted: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"contime {version('contime')}")
        raise typer.Exit


@app.command()
def inspect(
    model: options.Model,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Print a model's card: its method, variables, options, sample and scores."""
    from contime.models.card import read_card

    with reporting():
        card = read_card(model)
        print(json.dumps(card.to_json(), indent=2) if as_json else card)


@app.command()
def export(
    model: options.Model,
    mlflow: Annotated[Path, typer.Option(metavar="DIR", help="A new folder to write.")],
) -> None:
    """Write a model that `mlflow models serve` can serve."""
    from contime.models.card import read_card
    from contime.serving import export_mlflow

    with reporting():
        read_card(model)  # so that an error names this file, and not its copy
        export_mlflow(lambda copy: copy.write_bytes(model.read_bytes()), mlflow)
    print(f"Wrote {mlflow}.")


@study.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write a runnable copy of the study: its workflow, config and notebooks."""
    from contime.study.workflow import scaffold

    with reporting():
        scaffold.init(folder)
    print(f"Wrote the study to {folder}. Its README.md says how to run it.")


def main() -> None:
    """Set up the process, and run the command line."""
    # Searching the imported libraries' objects for garbage would slow every start and exit.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # On a busy machine, torch's threads would spend most of a fit spinning for each other.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as in files, whatever the locale
    app(prog_name="contime")
