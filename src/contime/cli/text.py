"""`contime text`: fit, predict and explain."""

from pathlib import Path
from typing import Annotated

import typer

from contime.atomic import write_text
from contime.cli import options
from contime.cli.terminal import progress, reporting

app = typer.Typer(help="Classify notes, and see which words decided.", no_args_is_help=True)

Notes = Annotated[Path, typer.Argument(metavar="NOTES", help="id,text; CSV or Parquet.")]


@app.command()
def fit(
    notes: Annotated[Path, typer.Argument(metavar="NOTES", help="id,text,label; CSV or Parquet.")],
    out: options.ModelOut,
    method: Annotated[
        str,
        typer.Option(
            metavar="M",
            help="latent-ode, neural-ode, logistic-regression, lightgbm, lstm or bert.",
        ),
    ] = "latent-ode",
    balanced: options.Balanced = False,
    refit: options.Refit = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Fit a model, and score it on held-out notes."""
    import numpy as np

    from contime.cli.outputs import writable
    from contime.cli.summary import text_summary
    from contime.data.duplicates import text_groups
    from contime.data.readers import Dialect, read_notes
    from contime.holdout import quality, set_texts_aside

    with reporting() as notices:
        target = writable(out, notes)
        table = read_notes(notes, Dialect(encoding))
        texts, names = table["text"].to_numpy(object), table["label"].to_numpy(object)
        classes, labels = np.unique(names, return_inverse=True)
        kept, aside = set_texts_aside(str(notes), texts, classes.tolist(), labels, seed)

        from contime.node.estimators import TextClassifier  # torch: only once the input is good

        with progress(notices) as show:

            def fitted_on(stage: str, rows: np.ndarray) -> TextClassifier:
                return TextClassifier(
                    method,
                    settings={"balanced": True} if balanced else None,
                    device=device,
                    random_state=seed,
                    progress=lambda fraction, step: show(f"{stage}: {step}", fraction),
                ).fit(texts[rows], names[rows])

            fitted = fitted_on("Fitting", kept)
            probability = fitted.predict_proba(texts[aside])
            copy_of = text_groups(table["text"].iloc[aside])
            held_out = quality(labels[aside], probability, probability.argmax(axis=1), copy_of)
            if refit:
                fitted = fitted_on("Fitting on all notes", np.arange(len(texts)))
        fitted.save(target)
        print(text_summary(method, held_out, classes.tolist()))
        print(f"Wrote {out}" + (", fitted again on all notes." if refit else "."))


@app.command()
def predict(
    model: options.Model,
    notes: Notes,
    out: options.TableOut,
    device: options.Device = "auto",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write id,label,p_<class> for each note."""
    from contime.cli.outputs import table_target, write_table
    from contime.data.readers import Dialect, read_notes

    with reporting():
        target = table_target(out, model, notes)
        table = read_notes(notes, Dialect(encoding), labelled=False)

        from contime.node.estimators import TextClassifier

        fitted = TextClassifier.load(model, device)
        probability = fitted.predict_proba(table.pop("text").tolist())
        table["label"] = fitted.classes_[probability.argmax(axis=1)]
        table[[f"p_{name}" for name in fitted.classes_]] = probability
        write_table(table, target)


@app.command()
def explain(
    model: options.Model,
    notes: Notes,
    out: Annotated[Path, typer.Option(metavar="HTML", help="The page to write.")],
    device: options.Device = "auto",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a page of the words that decided, and each note's path."""
    from contime.cli.outputs import writable
    from contime.data.readers import Dialect, read_notes

    with reporting():
        target = writable(out, model, notes)
        table = read_notes(notes, Dialect(encoding), labelled=False)

        from contime.node.estimators import TextClassifier
        from contime.node.page import explain_page

        fitted = TextClassifier.load(model, device)
        write_text(target, explain_page(fitted, table["id"].tolist(), table["text"].tolist()))
