"""Arguments and options that the `early` commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from contime.data.readers import Cohort, Schema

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


def labelled_reader(
    observations: Path,
    labels: Path | None,
    static: list[Path] | None,
    dialect: tuple[str | None, str | None, str | None],
    by: str | None = None,
) -> "Callable[[Schema], Cohort]":
    """A function that reads these files for a model. `dialect` is (encoding, decimal, dates)."""
    from contime.data.readers import read_labelled

    def read(schema: "Schema") -> "Cohort":
        amended = schema.reading.dialect.amended(*dialect)
        return read_labelled(schema, observations, labels, static=static, by=by, dialect=amended)

    return read
