"""What the `early` and `risk` commands share: reading series for a model, and `evaluate`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

import typer

from contime.cli import options
from contime.cli.terminal import reporting
from contime.errors import InputError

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
        help="id,label, or id,time,label, or id and the --event-time column; unless OBS has them.",
    ),
]
Origin = Annotated[
    Literal["auto", "zero", "first"],
    typer.Option(help="Count numeric times from zero, or from each series' first."),
]
Reading = dict[str, Any]  # the values of a command's reading options
# A fitted model remembers its other reading options.
with_reading = options.with_reading(
    {
        "static": options.Statics,
        "encoding": options.OtherEncoding,
        "decimal": options.Decimal,
        "dates": options.Dates,
    }
)


def unlabelled(schema: Any, observations: Path, reading: Reading) -> Any:
    """Read a cohort for a model of that schema to predict."""
    from contime.data.readers import read_new

    dialect = schema.reading.amended(reading).dialect
    return read_new(schema, observations, static=reading["static"], dialect=dialect)


def labelled(
    schema: Any, data: Path | None, labels: Path | None, reading: Reading, by: str | None = None
) -> Any:
    """Read a labelled cohort for a model of that schema. None if `tune` was given no data."""
    from contime.data.readers import read_labelled

    if data is None:
        if labels or reading["static"]:
            raise InputError("--labels and --static describe a local sample: name it with --data")
        return None
    dialect = schema.reading.amended(reading).dialect
    return read_labelled(schema, data, labels, static=reading["static"], by=by, dialect=dialect)


def evaluate_command(predictor: str, scoring: str) -> Callable[..., None]:
    """Make `evaluate` from the names of a predictor class and a function, imported when it runs."""

    @with_reading
    def evaluate(
        model: options.Model,
        observations: Observed,
        reading: Reading,
        labels: Labels = None,
        by: options.By = None,
        against: options.Against = None,
        json: options.Json = None,
        out: options.Page = None,
    ) -> None:
        """Score a model on other labelled series, beside its baselines."""
        from contime.cli.evaluation import report, targets

        with reporting():
            inputs = model, against, observations, labels, *(reading["static"] or ())
            where = targets(json, out, *inputs)
            read = partial(labelled, data=observations, labels=labels, reading=reading, by=by)
            load = resolve_name(predictor).load
            found = resolve_name(scoring)(load(model), read, against and load(against))
            names = {"model_name": model.name, "data_name": observations.name}
            report(replace(found, **names, against_name=against and str(against)), where)

    return evaluate
