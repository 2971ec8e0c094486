"""`contime early tune`: give a model another operating point, or recalibrate it."""

from contime.cli import options, tuning
from contime.cli.early.arguments import DelayPrice, Earliness, labelled_reader
from contime.cli.early.summary import tune_summary
from contime.cli.terminal import reporting
from contime.errors import InputError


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
    from contime.early.predictor import EarlyPredictor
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
        if not data and (labels or static):
            raise InputError("--labels and --static describe a local sample: name it with --data")
        predictor = EarlyPredictor.load(model)
        if data:
            from contime.early.scoring.local_sample import tune_on_cohort  # slow to import

            read = labelled_reader(data, labels, static, (encoding, decimal, dates))
            predictor, local = tune_on_cohort(predictor, read(predictor.schema), goal, flagging)
        else:
            predictor, local = predictor.tuned(goal, flagging), None
        predictor.save(target)
        print(*tune_summary(predictor.operating, local), f"Wrote {out}.", sep="\n")
