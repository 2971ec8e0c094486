"""Tables of top words, their stability across splits, and the deletion test."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from contime.evaluation.bootstrap import Bootstrap, Estimate
from contime.study.analysis.results import KEY, Key, Results
from contime.study.analysis.tables import Row, where
from contime.study.papers.neural_ode.published import COMPARED, TOP

FAITHFULNESS = "top − matched"


def _by_split(words: pd.DataFrame) -> pd.DataFrame:
    """Pivot one class's saliency to [words, splits], with 0 where a split never met a word."""
    return words.pivot_table("attribution", "word", "split", fill_value=0.0)


def _top(attribution: pd.Series, count: int) -> list[str]:
    return list(attribution[attribution > 0].nlargest(count).index)


def _overlap(a: pd.Series, b: pd.Series) -> float:
    first, second = set(_top(a, COMPARED)), set(_top(b, COMPARED))
    return len(first & second) / max(len(first), len(second), 1)


def top_words(words: pd.DataFrame) -> pd.DataFrame:
    """Each class's top words over all splits, and in how many splits each is among the top."""
    rows = []
    for key, part in words.groupby([*KEY, "class"]):
        table, planted = _by_split(part), set(part.loc[part["planted"], "word"])
        mean = table.mean(axis="columns")
        shared = dict(zip([*KEY, "class"], key, strict=True)) | {"splits": table.shape[1]}
        for rank, word in enumerate(_top(mean, TOP), 1):
            tops = sum(word in _top(table[split], TOP) for split in table)
            facts = {"attribution": mean[word], "top_in": tops, "planted": word in planted}
            rows.append(shared | {"rank": rank, "word": word} | facts)
    return pd.DataFrame(rows)


def agreement(words: pd.DataFrame) -> pd.DataFrame:
    """The share of top words that two splits have in common, or a model and the linear one."""
    rows = []
    for (dataset, method, variant, name), part in words.groupby([*KEY, "class"]):
        table = _by_split(part)
        row = {"dataset": dataset, "method": method, "variant": variant}
        pairs = [_overlap(table[a], table[b]) for a, b in combinations(table, 2)]
        row["between_splits"] = np.mean(pairs) if pairs else np.nan
        row["with_linear"] = np.nan
        linear = where(words, dataset=dataset, variant="same-words", **{"class": name})
        if variant == "main" and len(linear):
            other = _by_split(linear)
            shared = [_overlap(table[split], other[split]) for split in table if split in other]
            row["with_linear"] = np.mean(shared) if shared else np.nan
        rows.append(row)
    return pd.DataFrame(rows).groupby(KEY).mean().reset_index()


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
