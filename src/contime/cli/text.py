"""`contime text`: fit, predict, evaluate, tune and explain."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from contime.atomic import write_text
from contime.cli import options
from contime.cli.outputs import table_target, writable, write_table
from contime.cli.terminal import progress, reporting
from contime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from contime.node.text_estimator import TextClassifier
    from contime.node.text_predictor import TextPredictor

app = typer.Typer(help="Classify notes, and see which words decided.", no_args_is_help=True)

Notes = Annotated[Path, typer.Argument(metavar="NOTES", help="id,text; CSV or Parquet.")]
Labels = Annotated[
    Path | None, typer.Argument(metavar="LABELS", help="id,label, unless NOTES has the labels.")
]
Method = Annotated[
    str,
    typer.Option(
        metavar="M",
        help="logistic-regression, latent-ode, neural-ode, mlp, lightgbm, lstm, minilm or bert.",
    ),
]


@app.command()
@options.with_reading(options.NOTES_READING)
def fit(
    notes: Notes,
    out: options.ModelOut,
    labels: Labels = None,
    method: Method = "logistic-regression",
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    threshold: options.Threshold = None,
    balanced: options.Balanced = True,
    holdout: options.Holdout = None,
    refit: options.Refit = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Fit a model, and score it on notes that it has not seen."""
    from contime.data.readers import Dialect
    from contime.evaluation import wording
    from contime.node.text_estimator import TextClassifier

    with reporting() as notices:
        target = writable(out, notes, labels)
        with progress(notices) as show:
            fitted = TextClassifier(
                method,
                device=device,
                random_state=seed,
                progress=lambda fraction, step: show(step, fraction),
                sensitivity=sensitivity,
                alarm_rate=alarm_rate,
                miss_cost=miss_cost,
                threshold=threshold,
                balanced=balanced,
                holdout=holdout,
                refit=refit,
                dialect=Dialect(reading.pop("encoding") or "utf-8"),
                **reading,
            ).fit(notes, labels)
        fitted.save(target)
        if found := fitted.assessment_:
            count, single = sum(found.counts), holdout or not refit
            print(
                f"On {count:,} held-out notes, used neither to fit nor to tune:"
                if single
                else f"On all {count:,} notes, each held out in turn by cross-validation:"
            )
            table = wording.aligned(wording.headlines(found.compared))
            print(*table, *found.remarks(), sep="\n")
        print(f"Wrote {out}" + (", fitted again on all notes." if found and refit else "."))


def _opened(
    model: Path, device: str, notes: Path, encoding: str | None
) -> "tuple[TextPredictor, pd.DataFrame]":
    """Load a model and read unlabelled notes for it, without the slow import of scikit-learn."""
    from contime.data.readers import Dialect
    from contime.node.text_predictor import TextPredictor

    predictor = TextPredictor.load(model, device=device)
    return predictor, predictor.read(notes, Dialect(encoding) if encoding else None, labelled=False)


def _classifier(model: Path, device: str, encoding: str | None = None) -> "TextClassifier":
    from contime.data.readers import Dialect
    from contime.node.text_estimator import TextClassifier

    return TextClassifier.load(model, device).set_params(dialect=encoding and Dialect(encoding))


@app.command()
def predict(
    model: options.Model,
    notes: Notes,
    out: options.TableOut,
    device: options.Device = "auto",
    encoding: options.OtherEncoding = None,
) -> None:
    """Write id,label,p_<class> for each note."""

    with reporting():
        target = table_target(out, model, notes)
        predictor, table = _opened(model, device, notes, encoding)
        write_table(predictor.decide(table), target)


@app.command()
def evaluate(
    model: options.Model,
    notes: Notes,
    labels: Labels = None,
    by: options.By = None,
    against: options.Against = None,
    json: options.Json = None,
    out: options.Page = None,
    device: options.Device = "auto",
    encoding: options.OtherEncoding = None,
) -> None:
    """Score a model on labelled notes, such as those of another period or site."""
    from contime.cli.evaluation import report, targets

    with reporting():
        where = targets(json, out, model, notes, labels, against)
        other = _classifier(against, device) if against else None
        found = _classifier(model, device, encoding).evaluate(notes, labels, by, against=other)
        found = replace(found, model_name=model.name, data_name=notes.name)
        report(replace(found, against_name=against.name) if against else found, where)


@app.command()
def tune(
    model: options.Model,
    out: options.ModelOut,
    data: options.Data = None,
    labels: options.DataLabels = None,
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    threshold: options.Threshold = None,
    balanced: options.Rebalanced = None,
    device: options.Device = "auto",
    encoding: options.OtherEncoding = None,
) -> None:
    """Give a model another threshold. With --data, also recalibrate it on local notes."""

    with reporting():
        target = writable(out, model, data, labels)
        if labels and not data:
            raise InputError("--labels are those of --data: give the notes too")
        targets = {"sensitivity": sensitivity, "alarm_rate": alarm_rate, "miss_cost": miss_cost}
        tuned = _classifier(model, device, encoding)
        tuned.tune(data, labels, **targets, balanced=balanced, threshold=threshold).save(target)
        lines = tuned.tuning_.summary() if tuned.tuning_ else _expected(tuned.predictor)
        print(*lines, f"Wrote {out}.", sep="\n")


def _expected(predictor: "TextPredictor") -> list[str]:
    """Say what the threshold is, and what the held-out risks lead one to expect of it."""
    lines = [] if predictor.threshold is None else [f"The threshold is {predictor.threshold:.3g}."]
    if rates := predictor.risks.rates(predictor.weights):
        scores = (f"{name.replace('_', ' ')} {value:.3f}" for name, value in rates.items())
        lines.append(f"Expected, from held-out notes: {', '.join(scores)}.")
    return lines


@app.command()
def explain(
    model: options.Model,
    notes: Notes,
    out: Annotated[Path, typer.Option(metavar="HTML", help="The page to write.")],
    device: options.Device = "auto",
    encoding: options.OtherEncoding = None,
) -> None:
    """Write a page of the phrases that decided each note."""
    from contime.data.readers import collected_notes
    from contime.node.page import notes_page

    with reporting(), collected_notes() as said:
        target = writable(out, model, notes)
        predictor, table = _opened(model, device, notes, encoding)
        table = table.sort_values("position")
        predictor.warn(table)
        page = notes_page(predictor, table["id"].tolist(), table["text"].tolist(), said)
        write_text(target, page)
