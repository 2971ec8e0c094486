"""Tables of top words and of the deletion test."""

from collections.abc import Iterator

import pandas as pd

from contime.evaluation.bootstrap import Bootstrap, Estimate
from contime.study.analysis.results import KEY, Key, Results
from contime.study.analysis.tables import Row
from contime.study.papers.neural_ode.published import TOP

FAITHFULNESS = "top − matched"


def top_words(words: pd.DataFrame) -> pd.DataFrame:
    """Each class's top words, by their mean saliency over the splits."""
    # A word that a split never met adds nothing there.
    share = words["attribution"] / words.groupby(KEY)["split"].transform("nunique")
    mean = words.assign(attribution=share).groupby([*KEY, "class", "word"])["attribution"].sum()
    ranked = mean[mean > 0].sort_values(ascending=False, kind="stable")
    return ranked.groupby([*KEY, "class"]).head(TOP).reset_index()


def moved(results: Results, key: Key, beside: Key | None = None) -> dict[str, Estimate]:
    """How far each kind of deletion moves the predicted class's probability, either way.

    A data set's models share their resamples, so that they pair on the notes that they share.
    `beside` keeps to the splits on which that model was measured.
    """
    notes = results.probe("deletion", dataset=key.dataset)
    units = notes[["split", "group"]].assign(id=notes.index, label=0)
    bootstrap = Bootstrap(units, results.config["bootstrap"], results.config["seed"])
    own = results.probe("deletion", **key._asdict())
    if beside:
        own = own[own["split"].isin(results.probe("deletion", **beside._asdict())["split"])]
    change = own[["top", "matched", "random"]].sub(own["before"], axis="index").abs()
    change[FAITHFULNESS] = change["top"] - change["matched"]
    return {name: bootstrap.mean(change.join(units), name) for name in change}


def deletion(results: Results) -> Iterator[Row]:
    for names, notes in results.probe("deletion").groupby(KEY):
        key = Key(*names)
        for name, mean in moved(results, key).items():
            yield {"deleted": name} | mean.columns() | key.row() | {"notes": len(notes)}
