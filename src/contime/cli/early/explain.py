"""`contime early explain`: show why each series was decided as it was."""

from pathlib import Path
from typing import Annotated

import typer

from contime.cli import options
from contime.cli.early.arguments import Observed
from contime.cli.terminal import reporting


def explain(
    model: options.Model,
    observations: Observed,
    out: Annotated[
        Path,
        typer.Option(
            metavar="HTML|CSV",
            help="A .html page; or id,variable,contribution as .csv, .parquet or - for standard "
            "output.",
        ),
    ],
    static: options.Statics = None,
    encoding: options.OtherEncoding = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
) -> None:
    """Show each series' risk over time, and each variable's part in its decision."""
    from contime.atomic import write_text
    from contime.cli.outputs import table_target, write_table
    from contime.data.readers import read_new
    from contime.early.explain import explanation
    from contime.early.page import explanation_page
    from contime.early.predictor import EarlyPredictor

    with reporting():
        target = table_target(out, model, observations, *static or ())
        predictor = EarlyPredictor.load(model)
        dialect = predictor.schema.reading.dialect.amended(encoding, decimal, dates)
        cohort = read_new(predictor.schema, observations, static=static, dialect=dialect)
        found = explanation.explain(predictor, cohort)
        if out.suffix.lower() in (".html", ".htm"):
            write_text(target, explanation_page(found))
        else:
            write_table(found.table(), target)
