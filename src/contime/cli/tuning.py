"""Options that the `tune` and `evaluate` commands of every kind of model share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="DATA", help="A local sample to recalibrate and set the threshold on."
    ),
]
Labels = Annotated[
    Path | None,
    typer.Option("--labels", metavar="FILE", help="The labels of --data, unless it holds them."),
]
Threshold = Annotated[
    float | None, typer.Option(metavar="P", help="Flag above this probability.", show_default=False)
]
Against = Annotated[
    Path | None,
    typer.Option(metavar="MODEL", help="Also give the paired differences from this model."),
]
