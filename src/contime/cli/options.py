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
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The text encoding of CSV input.")]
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


# Reading
Id = Annotated[str | None, _text("COL", "The column that names each series or note.")]
_FIRST = "Repeats: the first that is filled counts."
Time = Annotated[list[str] | None, _text("COL", f"The column of times. {_FIRST}")]
Variable = Annotated[str | None, _text("COL", "In a long table, the column of variable names.")]
Value = Annotated[list[str] | None, _text("COL", f"A long table's column of values. {_FIRST}")]
Unit = Annotated[str | None, _text("COL", "A long table's column of units, to keep them apart.")]
Label = Annotated[str | None, _text("COL", "The column of labels.")]
Text = Annotated[str | None, _text("COL", "The column of notes.")]
Positive = Annotated[str | None, _text("LABEL", "The event: this class against all others.")]
Start = Annotated[str | None, _text("COL", "The column with each series' time zero.")]
EventTime = Annotated[str | None, _text("COL", "The column with the time of each event.")]
Until = Annotated[str | None, _text("COL", "The column of cut-offs, after which rows are unused.")]
Padding = Annotated[
    Literal["trim", "keep"] | None,
    typer.Option(help="Drop or keep each series' closing run of empty, zero or repeated rows."),
]
Group = Annotated[str | None, _text("COL", "The patient's column; no split parts a patient.")]
Ignore = Annotated[list[str] | None, _text("COL", "Leave out this column or variable. Repeats.")]
Use = Annotated[list[str] | None, _text("COL", "Use one that would be left out. Repeats.")]
Missing = Annotated[list[str] | None, _text("TEXT", "Read this text as missing. Repeats.")]
Statics = Annotated[
    list[Path] | None, _text("FILE", "A table with one row per id, known from the start. Repeats.")
]
_SHARED = {"label": Label, "positive": Positive, "group": Group, "missing": Missing}
_DIALECT = {"encoding": OtherEncoding, "decimal": Decimal, "dates": Dates}
SERIES_READING = {
    **{"id": Id, "time": Time, "variable": Variable, "value": Value, "unit": Unit},
    **{"start": Start, "event_time": EventTime, "until": Until, "padding": Padding},
    **{**_SHARED, "ignore": Ignore, "use": Use, **_DIALECT},
}
NOTES_READING = {"id": Id, "text": Text, **_SHARED, "use": Use, "encoding": OtherEncoding}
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
_BALANCED = "Label by the class most raised above its base rate, or by the likeliest."
Balanced = Annotated[bool, typer.Option(help=_BALANCED)]
Rebalanced = Annotated[bool | None, typer.Option(help=_BALANCED, show_default=False)]

# Evaluating
By = Annotated[str | None, _text("COL", "Also score each subgroup of this column.")]
Json = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Write the scores.")]
Page = Annotated[Path | None, _text("HTML", "Write a page of the scores and their plots.")]
