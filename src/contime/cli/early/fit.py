"""`contime early fit`: fit a model to the user's series."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from contime.atomic import atomic_path
from contime.cli import options, tuning
from contime.cli.early.arguments import DelayPrice, Earliness, Labels, Observed
from contime.cli.terminal import progress, reporting
from contime.errors import InputError


@options.with_reading(options.SERIES_READING)
def fit(
    observations: Observed,
    out: options.ModelOut,
    labels: Labels = None,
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
    threshold: tuning.Threshold = None,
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
    static: options.Statics = None,
    plot: Annotated[
        Path | None, typer.Option(help="Write the trade-off plot, as .png, .pdf or .svg.")
    ] = None,
    holdout: options.Holdout = None,
    refit: options.Refit = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Fit a model, and score it on series that each fit has not seen."""
    from contime.cli.early.summary import fit_summary
    from contime.cli.outputs import writable
    from contime.data.readers import Reading
    from contime.early import fitting
    from contime.early.contract import Goal
    from contime.early.scoring.operating_point import goal_of
    from contime.evaluation.flagging import Flagging

    with reporting() as notices:
        target = writable(out, observations, labels, *static or ())
        if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"{plot}: the plot must be a .png, .pdf or .svg file")
        if plot and holdout == 0:
            raise InputError("--plot draws held-out scores, and --holdout 0 leaves none")
        picture = plot and writable(plot, observations, labels, out, *static or ())
        with progress(notices) as show:
            fitted = fitting.fit(
                observations,
                labels,
                static,
                Reading().amended(reading),
                method=method,
                encoder=encoder,
                goal=goal_of(earliness, delay_price) or Goal(fitting.EARLINESS),
                flagging=Flagging(sensitivity, alarm_rate, miss_cost, balanced, threshold),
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
