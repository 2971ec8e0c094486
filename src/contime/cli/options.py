"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file written by fit.")]
ModelOut = Annotated[Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")]
TableOut = Annotated[
    Path,
    typer.Option("--out", metavar="CSV", help="A .csv or .parquet file, or - for standard output."),
]
OtherEncoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The text encoding: UTF-8, or the one given to fit."),
]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    typer.Option(help="The decimal mark, where the numbers leave it open (1.234)."),
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    typer.Option(help="The order of dates that leave it open (01/02/2024)."),
]
Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where torch models run.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Fixes all that is random.")]
Refit = Annotated[
    bool,
    typer.Option(help="With --no-refit, score on a held-out fifth and save the very model scored."),
]
Holdout = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        help="Score on this share, below 0.5, in place of cross-validating; 0 for no score.",
    ),
]


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def _column(help: str) -> Any:
    return Annotated[str | None, _text("COL", help)]


def _repeated(metavar: str, help: str) -> Any:
    return Annotated[list[str] | None, _text(metavar, f"{help} Repeats.")]


# Reading
Statics = Annotated[
    list[Path] | None, _text("FILE", "A table with one row per id, known from the start. Repeats.")
]
_ALL_READING = {
    "id": _column("The column that names each series or note."),
    "label": _column("The column of labels."),
    "positive": Annotated[str | None, _text("LABEL", "The event: this class against all others.")],
    "group": _column("The patient's column; no split parts a patient."),
    "use": _repeated("COL", "Use one that would be left out."),
    "missing": _repeated("TEXT", "Read this text as missing."),
    "encoding": OtherEncoding,
}
NOTES_READING = _ALL_READING | {"text": _column("The column of notes.")}
SERIES_READING = _ALL_READING | {
    "decimal": Decimal,
    "dates": Dates,
    "time": _repeated("COL", "The column of times; of several, the first that is filled."),
    "variable": _column("In a long table, the column of variable names."),
    "value": _repeated("COL", "A long table's values; of several, the first that is filled."),
    "unit": _column("A long table's column of units, to keep them apart."),
    "start": _column("The column with each series' time zero."),
    "event_time": _column("The column with the time of each event."),
    "until": _column("The column of cut-offs, after which rows are unused."),
    "padding": Annotated[
        Literal["trim", "keep"] | None,
        typer.Option(help="Drop or keep each series' closing run of empty, zero or repeated rows."),
    ],
    "ignore": _repeated("COL", "Leave out this column or variable."),
}
Command = Callable[..., None]


def with_reading(options: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a `fit` command the reading options, in place of its keyword parameter `reading`.

    The command receives their values as a dict, for `Reading().amended(reading)`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            reading = {name: given.pop(name) for name in options}
            command(**given, reading=reading)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in options.items()
        ]
        run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return run

    return decorate


# Flagging
Sensitivity = Annotated[float | None, _text("S", "Flag this share of the events.")]
AlarmRate = Annotated[float | None, _text("R", "Flag at most this share of all.")]
MissCost = Annotated[float | None, _text("C", "Flag as if a miss cost this many false alarms.")]
Threshold = Annotated[float | None, _text("P", "Flag above this probability.")]
_BALANCED = "Label by the class most raised above its base rate, or by the likeliest."
Balanced = Annotated[bool, typer.Option(help=_BALANCED)]
Rebalanced = Annotated[bool | None, typer.Option(help=_BALANCED, show_default=False)]

# Recalibrating
Data = Annotated[Path | None, _text("DATA", "Local data, to recalibrate and set the threshold.")]
DataLabels = Annotated[Path | None, _text("FILE", "The labels of --data, unless it holds them.")]

# Evaluating
Against = Annotated[Path | None, _text("MODEL", "Also give paired differences from this model.")]
By = Annotated[str | None, _text("COL", "Also score each subgroup of this column.")]
Json = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Write the scores.")]
Page = Annotated[Path | None, _text("HTML", "Write a page of the scores and their plots.")]
