"""`contime early evaluate`: score a model on labelled series."""

from contime.cli import options
from contime.cli.early.arguments import Labels, Observed
from contime.cli.terminal import reporting


def evaluate(
    model: options.Model,
    observations: Observed,
    labels: Labels = None,
    static: options.Statics = None,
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
    from contime.early.predictor import EarlyPredictor
    from contime.early.scoring import assessment

    with reporting():
        where = targets(json, out, model, observations, labels, *static or ())
        predictor = EarlyPredictor.load(model)
        dialect = predictor.schema.reading.dialect.amended(encoding, decimal, dates)
        cohort = read_labelled(
            predictor.schema, observations, labels, static=static, by=by, dialect=dialect
        )
        found = assessment.evaluate_cohort(predictor, cohort)
        report(found, where)
