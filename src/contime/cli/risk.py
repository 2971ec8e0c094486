"""The `contime risk` commands."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from contime.atomic import write_text
from contime.cli import options, series
from contime.cli.early.stream import State, run
from contime.cli.early.summary import variable_lines
from contime.cli.outputs import table_target, writable, write_table
from contime.cli.terminal import progress, reporting

app = typer.Typer(
    help="Give the risk of an event soon, at any time in a stay, and raise alarms.",
    no_args_is_help=True,
)

Sensitivity = Annotated[
    float | None, typer.Option(metavar="S", help="Alarm in time for this share of the events.")
]
AlarmsPerDay = Annotated[
    float | None,
    typer.Option(
        metavar="N",
        help="Raise at most so many per patient-day. Times that are plain numbers count as hours.",
    ),
]
Snooze = Annotated[
    str | None,
    typer.Option(metavar="H", help="Quiet time after an alarm; for fit, up to --within if unset."),
]


@app.command()
@options.with_reading(options.SERIES_READING)
def fit(
    observations: series.Observed,
    reading: series.Reading,
    out: options.ModelOut,
    within: Annotated[
        str,
        typer.Option(
            metavar="H",
            help="How soon the event must come: a number in the unit of time, or such as 6h for "
            "timestamps and durations.",
        ),
    ],
    labels: series.Labels = None,
    sensitivity: Sensitivity = None,
    alarms_per_day: AlarmsPerDay = None,
    threshold: options.Threshold = None,
    snooze: Snooze = None,
    origin: series.Origin = "auto",
    static: options.Statics = None,
    seed: options.Seed = 0,
) -> None:
    """Fit a model, and score it on held-out stays.

    Events come from --event-time, or from a label in each row. A stay that ends with no event
    counts as having none.
    """
    from contime.data.readers import Reading
    from contime.early.base_estimator import reading_parameters
    from contime.evaluation import wording
    from contime.risk.estimator import RiskModel

    with reporting() as notices:
        target = writable(out, observations, labels, *static or ())
        model = RiskModel(within, snooze=snooze, origin=origin, random_state=seed)
        model.set_params(
            sensitivity=sensitivity, alarms_per_day=alarms_per_day, threshold=threshold
        )
        model.set_params(**reading_parameters(Reading().amended(reading)))
        with progress(notices) as show:
            found = model.set_params(progress=show).fit(observations, labels, static).assessment_
        assert found is not None
        model.save(target)
        print(*variable_lines(model.inspect()), sep="\n")
        print(found.headline(), "They were held out, by cross-validation.")
        print(*wording.aligned(wording.side_by_side(found.compared)), *found.remarks(), sep="\n")
        print(f"Wrote {out}, fitted on all stays.")


@app.command()
@series.with_reading
def predict(
    model: options.Model,
    observations: series.Observed,
    reading: series.Reading,
    out: options.TableOut,
) -> None:
    """Write id,time,risk,alarm, with a row for each id and time."""
    from contime.risk.predictor import RiskPredictor

    with reporting():
        target = table_target(out, model, observations, *reading["static"] or ())
        predictor = RiskPredictor.load(model)
        cohort = series.unlabelled(predictor.schema, observations, reading)
        write_table(predictor.predict(cohort), target)


_PREDICTOR = "contime.risk.predictor:RiskPredictor"
app.command()(series.evaluate_command(_PREDICTOR, "contime.risk.assessment:evaluate_cohort"))


@app.command()
@series.with_reading
def explain(
    model: options.Model,
    observations: series.Observed,
    reading: series.Reading,
    out: Annotated[
        Path,
        typer.Option(
            metavar="HTML|CSV",
            help="A .html page; or id,time,variable,contribution as .csv, .parquet or - for "
            "standard output.",
        ),
    ],
    at: Annotated[
        Literal["last", "peak"],
        typer.Option(help="Explain each stay's last risk, or its highest."),
    ] = "last",
) -> None:
    """Show each stay's risk over time, and each variable's part in it."""
    from contime.risk import explanation
    from contime.risk.predictor import RiskPredictor

    with reporting():
        target = table_target(out, model, observations, *reading["static"] or ())
        predictor = RiskPredictor.load(model)
        cohort = series.unlabelled(predictor.schema, observations, reading)
        found = explanation.explain(predictor, cohort, at)
        if out.suffix.lower() in (".html", ".htm"):
            from contime.risk.page import explanation_page

            write_text(target, explanation_page(found))
        else:
            write_table(found.table(), target)


@app.command()
@series.with_reading
def tune(
    model: options.Model,
    reading: series.Reading,
    out: options.ModelOut,
    sensitivity: Sensitivity = None,
    alarms_per_day: AlarmsPerDay = None,
    threshold: options.Threshold = None,
    snooze: Snooze = None,
    data: options.Data = None,
    labels: options.DataLabels = None,
) -> None:
    """Change when a model alarms, or recalibrate it on local stays. What is not given stays."""
    from contime.evaluation import wording
    from contime.evaluation.tuning import uncertainty
    from contime.risk import fitting
    from contime.risk.alarms import AlarmGoal
    from contime.risk.predictor import RiskPredictor

    with reporting():
        target = writable(out, model, data, labels, *reading["static"] or ())
        goal = AlarmGoal.given(sensitivity, alarms_per_day, threshold)
        predictor = RiskPredictor.load(model)
        cohort = series.labelled(predictor.schema, data, labels, reading)
        predictor, before, after = fitting.tune(predictor, goal, snooze, cohort)
        predictor.save(target)
        if before and after:
            print(f"Recalibrated on {after.stays:,} local stays. Scores on those:")
            table = wording.side_by_side({"before": before, "after": after})
            print(*wording.aligned(table), sep="\n")
            # Its caution about a small sample must count events, and not their many rows.
            print(*uncertainty(replace(after, counts=(after.stays, after.events))), sep="\n")
        else:
            expected = predictor.curves.expected(predictor.threshold, predictor.snooze)
            print(f"The threshold is {predictor.threshold:.3g}. Expected:", end=" ")
            print(*(f"{k.replace('_', ' ')} {v:.3f}" for k, v in expected.items()), sep=", ")
        print(f"Wrote {out}.")


@app.command()
def stream(
    model: options.Model,
    state: State = None,
    static: options.Statics = None,
    dates: options.Dates = None,
) -> None:
    """Give risks and alarms live: JSON Lines in, JSON Lines out.

    The lines are those of `contime early stream`. A wide row, or a line with only id and time, is
    answered at once. A single value is answered when its stay's time moves on.
    """
    from contime.risk.predictor import RiskPredictor
    from contime.risk.stream import RiskStream

    run(RiskPredictor.load, partial(RiskStream, dates=dates), model, static, state)
