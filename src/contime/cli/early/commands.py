"""The `contime early` commands, but for `stream`."""

from pathlib import Path
from typing import Annotated

import typer

from contime.atomic import atomic_path, write_text
from contime.cli import options, series
from contime.cli.early.stream import stream
from contime.cli.early.summary import fit_summary, tune_summary
from contime.cli.outputs import table_target, writable, write_table
from contime.cli.terminal import progress, reporting
from contime.errors import InputError

app = typer.Typer(help="Classify irregular series as early as is worth it.", no_args_is_help=True)

Earliness = Annotated[
    float | None,
    typer.Option(
        metavar="E",
        help="The wanted mean halt time, as a fraction of the horizon; for fit, 0.25 by default.",
    ),
]
DelayPrice = Annotated[
    float | None,
    typer.Option(
        metavar="P",
        help="In place of --earliness: the cost of the whole horizon, in errors of the likeliest "
        "class. See --no-balanced.",
    ),
]


@app.command()
@options.with_reading(options.SERIES_READING)
def fit(
    observations: series.Observed,
    reading: series.Reading,
    out: options.ModelOut,
    labels: series.Labels = None,
    method: Annotated[
        str, typer.Option(metavar="M", help="lookahead, stop-and-hop, earliest, e-gru or preset.")
    ] = "lookahead",
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="E",
            help="The network that reads the series: gru-d, ode-rnn or a study's own. By default "
            "lookahead uses its trees, and the other methods gru-d.",
        ),
    ] = None,
    earliness: Earliness = None,
    delay_price: DelayPrice = None,
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    threshold: options.Threshold = None,
    balanced: options.Balanced = True,
    horizon: Annotated[
        str | None,
        typer.Option(
            metavar="H",
            help="The timeline's length in the unit of time, or such as 48h for timestamps and "
            "durations. By default 95% of the series end within it.",
        ),
    ] = None,
    origin: series.Origin = "auto",
    static: options.Statics = None,
    plot: Annotated[
        Path | None, typer.Option(help="Write the trade-off plot, as .png, .pdf or .svg.")
    ] = None,
    holdout: options.Holdout = None,
    refit: options.Refit = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Fit a model, and score it on series that each fit has not seen."""
    from contime.data.readers import Reading
    from contime.early.base_estimator import reading_parameters
    from contime.early.estimator import EarlyClassifier

    with reporting() as notices:
        target = writable(out, observations, labels, *static or ())
        if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"{plot}: the plot must be a .png, .pdf or .svg file")
        if plot and holdout == 0:
            raise InputError("--plot draws held-out scores, and --holdout 0 leaves none")
        picture = plot and writable(plot, observations, labels, out, *static or ())
        with progress(notices) as show:
            fitted = EarlyClassifier(
                method,
                encoder=encoder,
                earliness=earliness,
                delay_price=delay_price,
                sensitivity=sensitivity,
                alarm_rate=alarm_rate,
                miss_cost=miss_cost,
                threshold=threshold,
                balanced=balanced,
                horizon=horizon,
                origin=origin,
                holdout=holdout,
                refit=refit,
                random_state=seed,
                device=device,
                progress=show,
                **reading_parameters(Reading().amended(reading)),
            ).fit(observations, labels, static)
        if picture:
            with atomic_path(picture) as scratch:  # so that both are written, or neither
                fitted.plot_tradeoff().savefig(scratch)
                fitted.save(target)
        else:
            fitted.save(target)
        print(*fit_summary(fitted.predictor_, fitted.assessment_), sep="\n")
        print(f"Wrote {out}" + (", fitted on all series." if refit else "."))


@app.command()
@series.with_reading
def predict(
    model: options.Model,
    observations: series.Observed,
    reading: series.Reading,
    out: options.TableOut,
    trajectory: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Also write id,time,p_<class>: the risk over time."),
    ] = None,
) -> None:
    """Write id,label,halt_time,stopped,p_<class> for each series."""
    from contime.early.predictor import EarlyPredictor

    with reporting():
        inputs = model, observations, *(reading["static"] or ())
        target = table_target(out, *inputs)
        if trajectory == out:
            raise InputError(f"{out}: --out and --trajectory must differ")
        risks = trajectory and table_target(trajectory, out, *inputs)
        predictor = EarlyPredictor.load(model)
        cohort = series.unlabelled(predictor.schema, observations, reading)
        decisions = predictor.decide(cohort)
        if risks:
            from contime.early.explain import explanation

            write_table(explanation.trajectory(predictor, cohort), risks)
        write_table(decisions, target)


@app.command()
@series.with_reading
def tune(
    model: options.Model,
    reading: series.Reading,
    out: options.ModelOut,
    earliness: Earliness = None,
    delay_price: DelayPrice = None,
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    threshold: options.Threshold = None,
    balanced: options.Rebalanced = None,
    data: options.Data = None,
    labels: options.DataLabels = None,
) -> None:
    """Give a model another operating point, or recalibrate it. What is not given stays."""
    from contime.early.predictor import EarlyPredictor
    from contime.early.scoring.operating_point import goal_of
    from contime.evaluation.flagging import Flagging

    with reporting():
        target = writable(out, model, data, labels, *reading["static"] or ())
        goal = goal_of(earliness, delay_price)
        targets = {"sensitivity": sensitivity, "alarm_rate": alarm_rate, "miss_cost": miss_cost}
        flagging = Flagging.given(balanced, **targets, threshold=threshold)
        predictor = EarlyPredictor.load(model)
        if cohort := series.labelled(predictor.schema, data, labels, reading):
            from contime.early.scoring.assessment import tune_on_cohort  # slow to import

            predictor, local = tune_on_cohort(predictor, cohort, goal, flagging)
        else:
            predictor, local = predictor.tuned(goal, flagging), None
        predictor.save(target)
        print(*tune_summary(predictor, local), f"Wrote {out}.", sep="\n")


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
            help="A .html page; or id,variable,contribution as .csv, .parquet or - for standard "
            "output.",
        ),
    ],
) -> None:
    """Show each series' risk over time, and each variable's part in its decision."""
    from contime.early.explain import explanation
    from contime.early.page import explanation_page
    from contime.early.predictor import EarlyPredictor

    with reporting():
        target = table_target(out, model, observations, *reading["static"] or ())
        predictor = EarlyPredictor.load(model)
        cohort = series.unlabelled(predictor.schema, observations, reading)
        found = explanation.explain(predictor, cohort)
        if out.suffix.lower() in (".html", ".htm"):
            write_text(target, explanation_page(found))
        else:
            write_table(found.table(), target)


_PREDICTOR = "contime.early.predictor:EarlyPredictor"
_SCORING = "contime.early.scoring.assessment:evaluate_cohort"
app.command()(series.evaluate_command(_PREDICTOR, _SCORING))
app.command()(stream)
