"""`contime early evaluate`: score a model on labelled series."""

from dataclasses import replace

from contime.cli import options, tuning
from contime.cli.early.arguments import Labels, Observed, labelled_reader
from contime.cli.terminal import reporting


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
    """Score a model on other labelled series, beside preset halting."""
    from contime.cli.evaluation import report, targets
    from contime.early.predictor import EarlyPredictor
    from contime.early.scoring import assessment

    with reporting():
        where = targets(json, out, model, against, observations, labels, *static or ())
        found = assessment.evaluate_cohort(
            EarlyPredictor.load(model),
            labelled_reader(observations, labels, static, (encoding, decimal, dates), by),
            EarlyPredictor.load(against) if against else None,
        )
        found = replace(found, model_name=model.name, data_name=observations.name)
        report(replace(found, against_name=str(against) if against else None), where)
