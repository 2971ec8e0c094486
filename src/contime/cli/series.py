"""What the `early` and `risk` commands share: reading series for a model, and `evaluate`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

import typer

from contime.cli import options, tuning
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
        show_default=False,
    ),
]
Origin = Annotated[
    Literal["auto", "zero", "first"],
    typer.Option(help="Count numeric times from zero, or from each series' first."),
]
Dialect = tuple[str | None, str | None, str | None]  # the encoding, decimal and dates, if given


def new_series(predictor: Any, observations: Path, static: Any, dialect: Dialect) -> Any:
    """Read a cohort for a model to predict."""
    from contime.data.readers import read_new

    amended = predictor.schema.reading.dialect.amended(*dialect)
    return read_new(predictor.schema, observations, static=static, dialect=amended)


def labelled_series(
    schema: Any,
    data: Path | None,
    labels: Path | None,
    static: Any,
    dialect: Dialect,
    by: str | None = None,
) -> Any:
    """Read a labelled cohort for a model of that schema. None if `tune` was given no data."""
    from contime.data.readers import read_labelled

    if data is None:
        if labels or static:
            raise InputError("--labels and --static describe a local sample: name it with --data")
        return None
    amended = schema.reading.dialect.amended(*dialect)
    return read_labelled(schema, data, labels, static=static, by=by, dialect=amended)


def evaluate_command(predictor: str, scoring: str) -> Callable[..., None]:
    """Make `evaluate` from the names of a predictor class and a function, imported when it runs."""

    def evaluate(
        model: options.Model,
        observations: Observed,
        labels: Labels = None,
        static: options.Statics = None,
        by: options.By = None,
        against: tuning.Against = None,
        json: options.Json = None,
        out: options.Page = None,
        encoding: options.OtherEncoding = None,
        decimal: options.Decimal = None,
        dates: options.Dates = None,
    ) -> None:
        """Score a model on other labelled series, beside its baselines."""
        from contime.cli.evaluation import report, targets

        def read(schema: Any) -> Any:
            dialect = encoding, decimal, dates
            return labelled_series(schema, observations, labels, static, dialect, by)

        with reporting():
            where = targets(json, out, model, against, observations, labels, *static or ())
            load = resolve_name(predictor).load
            found = resolve_name(scoring)(load(model), read, against and load(against))
            names = {"model_name": model.name, "data_name": observations.name}
            report(replace(found, **names, against_name=against and str(against)), where)

    return evaluate
