"""`contime early tune`: give a model another operating point, or recalibrate it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from contime.cli import options, tuning
from contime.cli.early.arguments import DelayPrice, Earliness, labelled_reader
from contime.cli.early.summary import off_target, tune_summary
from contime.cli.terminal import reporting
from contime.errors import InputError

if TYPE_CHECKING:
    from contime.data.readers import Cohort, Schema
    from contime.early.contract import Goal
    from contime.evaluation.flagging import Flagging


def tune(
    model: options.Model,
    out: options.ModelOut,
    earliness: Earliness = None,
    delay_price: DelayPrice = None,
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    threshold: tuning.Threshold = None,
    balanced: options.Rebalanced = None,
    data: tuning.Data = None,
    labels: tuning.Labels = None,
    static: options.Statics = None,
    encoding: options.OtherEncoding = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
) -> None:
    """Give a model another operating point, or recalibrate it. What is not given stays."""
    from contime.cli.outputs import writable
    from contime.early.scoring.operating_point import goal_of
    from contime.evaluation.flagging import Flagging

    with reporting():
        target = writable(out, model, data, labels, *static or ())
        goal = goal_of(earliness, delay_price)
        flagging = Flagging.given(
            balanced,
            sensitivity=sensitivity,
            alarm_rate=alarm_rate,
            miss_cost=miss_cost,
            threshold=threshold,
        )
        if data:
            read = labelled_reader(data, labels, static, (encoding, decimal, dates))
            lines = _on_sample(model, target, goal, flagging, read)
        elif labels or static:
            raise InputError("--labels and --static describe a local sample: name it with --data")
        else:
            lines = _without_data(model, target, goal, flagging)
        print(*lines, f"Wrote {out}.", sep="\n")


def _on_sample(
    model: Path,
    target: Path,
    goal: "Goal | None",
    flagging: "Flagging | None",
    read: "Callable[[Schema], Cohort]",
) -> list[str]:
    from contime.early.predictor import EarlyPredictor
    from contime.early.scoring.local_sample import tune_on_cohort

    predictor = EarlyPredictor.load(model)
    predictor, local = tune_on_cohort(predictor, read(predictor.schema), goal, flagging)
    predictor.save(target)
    return local.summary() + off_target(local.after.halt_time, predictor.operating.goal.earliness)


def _without_data(
    model: Path, target: Path, goal: "Goal | None", flagging: "Flagging | None"
) -> list[str]:
    """Edit the file's contents, which is much quicker than loading the model."""
    from contime.early.scoring.operating_point import OperatingPoints
    from contime.models import model_file

    arrays, settings = model_file.load(model, "early")
    operating = OperatingPoints.take(arrays, settings).tuned(goal, flagging)
    operating.store(arrays, settings)
    model_file.save(target, "early", arrays, settings | {"earlier_checksum": None})
    return tune_summary(operating)
