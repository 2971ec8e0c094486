"""`contime early tune`: give a model another operating point."""

from contime.cli import options
from contime.cli.early.arguments import DelayPrice, Earliness
from contime.cli.terminal import reporting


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
    from contime.cli.early.summary import tune_summary
    from contime.cli.outputs import writable
    from contime.early.scoring.operating_point import Operation, flagging_of, goal_of
    from contime.models import model_file

    with reporting():
        target = writable(out, model)
        flagging = flagging_of(
            balanced, sensitivity=sensitivity, alarm_rate=alarm_rate, miss_cost=miss_cost
        )
        arrays, settings = model_file.load(model, "early")
        operation = Operation.take(arrays, settings).tuned(
            goal_of(earliness, delay_price), flagging
        )
        operation.store(arrays, settings)
        model_file.save(target, "early", arrays, settings)
        print(*tune_summary(operation), f"Wrote {out}.", sep="\n")
