"""`contime early predict`: decide new series."""

from pathlib import Path
from typing import Annotated

import typer

from contime.cli import options
from contime.cli.early.arguments import Observed
from contime.cli.terminal import reporting
from contime.errors import InputError


def predict(
    model: options.Model,
    observations: Observed,
    out: options.TableOut,
    trajectory: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Also write id,time,p_<class>: the risk over time."),
    ] = None,
    static: options.Statics = None,
    encoding: options.OtherEncoding = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
) -> None:
    """Write id,label,halt_time,stopped,p_<class> for each series."""
    from contime.cli.outputs import table_target, write_table
    from contime.data.readers import read_new
    from contime.early.predictor import EarlyPredictor

    with reporting():
        target = table_target(out, model, observations, *static or ())
        if trajectory == out:
            raise InputError(f"{out}: --out and --trajectory must differ")
        risks = trajectory and table_target(trajectory, model, observations, out, *static or ())
        predictor = EarlyPredictor.load(model)
        dialect = predictor.schema.reading.dialect.amended(encoding, decimal, dates)
        cohort = read_new(predictor.schema, observations, static=static, dialect=dialect)
        decisions = predictor.decide(cohort)
        if risks:
            from contime.early.explain import explanation

            write_table(explanation.trajectory(predictor, cohort), risks)
        write_table(decisions, target)
