"""`contime text`: fit, predict, evaluate and explain."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from contime.atomic import write_text
from contime.cli import options
from contime.cli.terminal import progress, reporting

if TYPE_CHECKING:
    import pandas as pd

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
def fit(
    notes: Notes,
    out: options.ModelOut,
    labels: Labels = None,
    method: Method = "logistic-regression",
    id: options.Id = None,
    text: options.Text = None,
    label: options.Label = None,
    positive: options.Positive = None,
    group: options.Group = None,
    missing: options.Missing = None,
    sensitivity: options.Sensitivity = None,
    alarm_rate: options.AlarmRate = None,
    miss_cost: options.MissCost = None,
    balanced: options.Balanced = True,
    holdout: options.Holdout = None,
    refit: options.Refit = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Fit a model, and score it on notes that it has not seen."""
    from contime.cli.outputs import writable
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
                balanced=balanced,
                holdout=holdout,
                refit=refit,
                id=id,
                text=text,
                label=label,
                positive=positive,
                group=group,
                missing=missing,
                dialect=Dialect(encoding),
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
    model: Path, device: str, notes: Path, encoding: str | None, **wanted: Any
) -> "tuple[TextPredictor, pd.DataFrame]":
    from contime.data.readers import Dialect
    from contime.node.text_predictor import TextPredictor

    predictor = TextPredictor.load(model, device=device)
    return predictor, predictor.read(notes, Dialect(encoding) if encoding else None, **wanted)


@app.command()
def predict(
    model: options.Model,
    notes: Notes,
    out: options.TableOut,
    device: options.Device = "auto",
    encoding: options.OtherEncoding = None,
) -> None:
    """Write id,label,p_<class> for each note."""
    from contime.cli.outputs import table_target, write_table

    with reporting():
        target = table_target(out, model, notes)
        predictor, table = _opened(model, device, notes, encoding, labelled=False)
        write_table(predictor.decide(table), target)


@app.command()
def evaluate(
    model: options.Model,
    notes: Notes,
    labels: Labels = None,
    by: options.By = None,
    json: options.Json = None,
    out: options.Page = None,
    device: options.Device = "auto",
    encoding: options.OtherEncoding = None,
) -> None:
    """Score a model on labelled notes, such as those of another period or site."""
    from contime.cli.evaluation import report, targets
    from contime.node.assessment import evaluate_notes

    with reporting():
        where = targets(json, out, model, notes, labels)
        found = evaluate_notes(*_opened(model, device, notes, encoding, labels=labels, by=by))
        report(found, where)


@app.command()
def explain(
    model: options.Model,
    notes: Notes,
    out: Annotated[Path, typer.Option(metavar="HTML", help="The page to write.")],
    device: options.Device = "auto",
    encoding: options.OtherEncoding = None,
) -> None:
    """Write a page of the phrases that decided each note."""
    from contime.cli.outputs import writable
    from contime.node.page import labeller_page

    with reporting():
        target = writable(out, model, notes)
        predictor, table = _opened(model, device, notes, encoding, labelled=False)
        table = table.sort_values("position")
        ids, texts = table["id"].tolist(), table["text"].tolist()
        write_text(target, labeller_page(predictor, ids, texts))
        predictor.note_unknown(ids, texts)
