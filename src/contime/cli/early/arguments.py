"""Arguments and options that the `early` commands share."""

from pathlib import Path
from typing import Annotated

import typer

Observed = Annotated[
    Path,
    typer.Argument(
        metavar="OBS",
        help="id,time,variable,value or id,time,<variables>: CSV, Parquet or a folder of them.",
    ),
]
Labels = Annotated[
    Path | None,
    typer.Argument(
        metavar="LABELS",
        help="id,label, unless the label is a column of OBS.",
        show_default=False,
    ),
]
Earliness = Annotated[
    float | None,
    typer.Option(
        metavar="E",
        help="The wanted mean halt time, as a fraction of the horizon; for fit, 0.25 by default.",
        show_default=False,
    ),
]
DelayPrice = Annotated[
    float | None,
    typer.Option(
        metavar="P",
        help="In place of --earliness: the cost of the whole horizon, in errors of the likeliest "
        "class. See --no-balanced.",
        show_default=False,
    ),
]
