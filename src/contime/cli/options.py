"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file written by fit.")]
ModelOut = Annotated[Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")]
TableOut = Annotated[
    Path,
    typer.Option("--out", metavar="CSV", help="A .csv or .parquet file, or - for standard output."),
]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The text encoding of CSV input.")]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    typer.Option(help="The decimal mark, where the numbers leave it open (1.234)."),
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    typer.Option(help="The order of dates that leave it open (01/02/2024)."),
]
Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where torch models run.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Fixes the splits and the model.")]
Balanced = Annotated[
    bool, typer.Option("--balanced", help="Weigh classes equally, so that rare ones get labelled.")
]
Refit = Annotated[
    bool, typer.Option(help="After scoring on the held-out fifth, fit again on everything.")
]
