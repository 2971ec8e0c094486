"""`contime early`: fit, predict, evaluate and tune."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from contime.atomic import atomic_path
from contime.cli import options
from contime.cli.terminal import progress, reporting
from contime.errors import InputError

app = typer.Typer(help="Classify irregular series as early as is worth it.", no_args_is_help=True)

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


@app.command()
def fit(
    observations: Observed,
    out: options.ModelOut,
    labels: Labels = None,
    method: Annotated[
        str, typer.Option(metavar="M", help="lookahead, stop-and-hop, earliest, e-gru or preset.")
    ] = "lookahead",
    earliness: Earliness = None,
    delay_price: DelayPrice = None,
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    balanced: options.Balanced = True,
    horizon: Annotated[
        str | None,
        typer.Option(
            metavar="H",
            help="The timeline's length in the unit of time, or such as 48h for timestamps and "
            "durations. By default 95% of the series end within it.",
        ),
    ] = None,
    origin: Annotated[
        Literal["auto", "zero", "first"],
        typer.Option(help="Count numeric times from zero, or from each series' first."),
    ] = "auto",
    id: options.Id = None,
    time: options.Time = None,
    variable: options.Variable = None,
    value: options.Value = None,
    label: options.Label = None,
    positive: options.Positive = None,
    static: options.Static = None,
    start: options.Start = None,
    event_time: options.EventTime = None,
    group: options.Group = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    missing: options.Missing = None,
    plot: Annotated[
        Path | None, typer.Option(help="Write the trade-off plot, as .png, .pdf or .svg.")
    ] = None,
    holdout: options.Holdout = None,
    refit: options.Refit = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    encoding: options.Encoding = "utf-8",
    decimal: options.Decimal = None,
    dates: options.Dates = None,
) -> None:
    """Fit a model, and score it on series that each fit has not seen."""
    from contime.cli.outputs import writable
    from contime.cli.summary import fit_summary
    from contime.data.readers import Dialect, Reading
    from contime.early import fitting
    from contime.early.contract import Goal
    from contime.early.operating import goal_of
    from contime.evaluation.flagging import Flagging

    with reporting() as notices:
        target = writable(out, observations, labels, static)
        if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"{plot}: the plot must be a .png, .pdf or .svg file")
        if plot and holdout == 0:
            raise InputError("--plot draws held-out scores, and --holdout 0 leaves none")
        picture = plot and writable(plot, observations, labels, static, out)
        reading = Reading(
            id=id,
            time=time,
            variable=variable,
            value=value,
            label=label,
            positive=positive,
            start=start,
            event_time=event_time,
            group=group,
            ignore=tuple(ignore or ()),
            use=tuple(use or ()),
            missing=tuple(missing or ()),
            dialect=Dialect(encoding, decimal, dates),
        )
        if method == "lookahead":
            _import_lightgbm()
        with progress(notices) as show:
            fitted = fitting.fit(
                observations,
                labels,
                static,
                reading,
                method=method,
                goal=goal_of(earliness, delay_price) or Goal(fitting.EARLINESS),
                flagging=Flagging(sensitivity, alarm_rate, miss_cost, balanced),
                horizon=horizon,
                origin=origin,
                holdout=holdout,
                refit=refit,
                seed=seed,
                device=device,
                progress=show,
            )
        if picture and fitted.assessment:
            with atomic_path(picture) as scratch:  # so that both are written, or neither
                fitted.assessment.plot().savefig(scratch)
                fitted.predictor.save(target)
        else:
            fitted.predictor.save(target)
        print(*fit_summary(fitted.predictor, fitted.assessment), sep="\n")
        print(f"Wrote {out}" + (", fitted on all series." if refit else "."))


def _import_lightgbm() -> None:
    """Without its optional scikit-learn wrappers, which take longer to import than a small fit."""
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]  # as if it were not installed
        try:
            import_module("lightgbm")
        finally:
            del sys.modules["sklearn"]


@app.command()
def predict(
    model: options.Model,
    observations: Observed,
    out: options.TableOut,
    trajectory: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Also write id,time,p_<class>: the risk over time."),
    ] = None,
    static: options.Static = None,
    encoding: options.OtherEncoding = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
) -> None:
    """Write id,label,halt_time,stopped,p_<class> for each series."""
    from contime.cli.outputs import table_target, write_table
    from contime.data.readers import read_new
    from contime.early.predictor import EarlyPredictor

    with reporting():
        target = table_target(out, model, observations, static)
        if trajectory == out:
            raise InputError(f"{out}: --out and --trajectory must differ")
        risks = trajectory and table_target(trajectory, model, observations, static, out)
        predictor = EarlyPredictor.load(model)
        dialect = predictor.schema.reading.dialect.amended(encoding, decimal, dates)
        cohort = read_new(predictor.schema, observations, static=static, dialect=dialect)
        decisions = predictor.decide(cohort)
        if risks:
            from contime.early import explanation

            write_table(explanation.trajectory(predictor, cohort), risks)
        write_table(decisions, target)


@app.command()
def evaluate(
    model: options.Model,
    observations: Observed,
    labels: Labels = None,
    static: options.Static = None,
    by: options.By = None,
    json: options.Json = None,
    out: options.Page = None,
    encoding: options.OtherEncoding = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
) -> None:
    """Score a model on other labelled series, beside preset halting."""
    from contime.cli.evaluation import report, targets
    from contime.data.readers import read_labelled
    from contime.early import assessment
    from contime.early.predictor import EarlyPredictor

    with reporting():
        where = targets(json, out, model, observations, labels, static)
        predictor = EarlyPredictor.load(model)
        dialect = predictor.schema.reading.dialect.amended(encoding, decimal, dates)
        cohort = read_labelled(
            predictor.schema, observations, labels, static=static, by=by, dialect=dialect
        )
        found = assessment.evaluate_cohort(predictor, cohort)
        report(found, where)


@app.command()
def tune(
    model: options.Model,
    out: options.ModelOut,
    earliness: Earliness = None,
    delay_price: DelayPrice = None,
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    balanced: options.Rebalanced = None,
) -> None:
    """Give a model another operating point, with no data. What is not given stays."""
    from contime import modelfile
    from contime.cli.outputs import writable
    from contime.cli.summary import tune_summary
    from contime.early.operating import Operation, flagging_of, goal_of

    with reporting():
        target = writable(out, model)
        flagging = flagging_of(
            balanced, sensitivity=sensitivity, alarm_rate=alarm_rate, miss_cost=miss_cost
        )
        arrays, settings = modelfile.load(model, "early")
        operation = Operation.take(arrays, settings).tuned(
            goal_of(earliness, delay_price), flagging
        )
        operation.store(arrays, settings)
        modelfile.save(target, "early", arrays, settings)
        print(*tune_summary(operation), f"Wrote {out}.", sep="\n")
