"""The five questions that `fit` asks before it trains, where data has two readings.

Each names its column and the options that answer it. None of them changes any data.
"""

import shlex
from collections.abc import Iterator

import numpy as np

from contime.data.readers.files.containers import ARRAY
from contime.data.readers.names import MISSING_VALUE, name_key
from contime.data.readers.schema import Schema
from contime.data.readers.tables.inputs import Inputs
from contime.data.readers.tables.observations import Observations
from contime.data.readers.tables.selection import Candidate
from contime.data.readers.values.cells import MAX_VALUE
from contime.data.readers.values.times import looks_like_date
from contime.data.readers.values.variables import Variable
from contime.errors import listed, quoted

FEWEST_SERIES = 20  # of each class, for a question that rests on a score
GIVEAWAY_AUROC = 0.99
PADDING_AUROC = 0.85
ROW_KEY_ROWS = 100
FOLDS = 5
UNIT_COLUMNS = ("unit", "units", "valueuom")


def about_variable(
    variable: Variable, candidate: Candidate, labels: np.ndarray, times: np.ndarray
) -> Iterator[str]:
    """Ask about a variable that gives the label away, looks like a row key, or needs a time.

    `labels` [series] are class numbers, and `times` [series] counts the times of each.
    """
    table, series = candidate.column.table, candidate.series
    if variable.event and not variable.static:
        return
    values = np.ones(len(series)) if variable.event else candidate.column.values(candidate.rows)
    if not (given := ~np.isnan(values)).all():
        values, series = values[given], series[given]
    each = np.full(len(labels), np.nan)
    each[series] = values
    constant, name = (each[series] == values).all(), quoted(variable.name)
    typed = _typed(variable.name)
    if variable.static and not constant:
        yield (
            f"{table.name}: {name} has no time, but several values in one series; name the column "
            f"of its times with a further --time, or pass --ignore {typed}"
        )
    if table.reading.uses(variable.name):
        return
    answers = f"pass --ignore {typed} if it is, or else --use {typed}"
    counts = np.bincount(series, minlength=len(labels))
    from_start = variable.static or bool((counts >= times)[counts > 0].all())  # it is in every row
    if constant and (auroc := _giveaway(each, labels, from_start)) >= GIVEAWAY_AUROC:
        yield (
            f"{table.name}: {name} all but gives the label away (AUROC {auroc:.3f}), "
            f"and may be an outcome that is known only afterwards; {answers}"
        )
    elif not variable.static and table.name != ARRAY and _never_repeats(values):
        yield (
            f"{table.name}: {name} holds whole numbers that never repeat in {len(values):,} rows, "
            f"and may be a row key; {answers}"
        )


def about_dates(schema: Schema, found: Observations) -> Iterator[str]:
    """Ask about rows that have values and no time, but another date."""
    table, points = found.table, found.points
    if not points.times.missing.any():
        return
    rows = np.flatnonzero(found.measured(schema, static=True) & points.spread(points.times.missing))
    named = table.reading.titles("time") or ("time",)
    for title in table.spare_titles():
        if table.reading.ignores(title) or table.reading.uses(title) or schema.find(title):
            continue
        codes, cells = table.take(rows, name_key(title)).text(name_key(title))
        if (dated := np.array(list(map(looks_like_date, cells)), bool)[codes]).any():
            times = " --time ".join(map(_typed, (*named, title)))
            yield (
                f"{table.name}, {table.locate(rows[dated.argmax()])}: {dated.sum():,} rows have no "
                f"time but a date in {quoted(title)}, so they would be known from the start; pass "
                f"--time {times} if that is their time, or else --ignore {_typed(title)}"
            )


def about_padding(
    schema: Schema, found: Observations, timed: np.ndarray, labels: np.ndarray
) -> Iterator[str]:
    """Ask about closing runs of empty, zero or repeated rows whose length predicts the label."""
    if schema.reading.padding or not _sides(labels):
        return
    runs = found.points.series[found.closing_runs(schema, timed)]
    lengths = np.bincount(runs, minlength=len(labels))
    if (auroc := _separation(lengths, labels)) >= PADDING_AUROC:
        yield (
            f"{found.table.name}: series close with runs of empty, zero or repeated rows of "
            f"{listed(schema.measured)}, whose length predicts the label (AUROC {auroc:.3f}); "
            "pass --padding trim if they were filled in, or --padding keep if they were observed"
        )


def about_units(schema: Schema, found: Observations) -> Iterator[str]:
    """Ask about the variables to which a long table gives two units."""
    table, reading = found.table, found.table.reading
    if "variable" not in table.roles or reading.unit:
        return
    (column,) = found.columns
    for title in table.spare_titles():
        if name_key(title) not in UNIT_COLUMNS or reading.ignores(title):
            continue
        codes, cells = table.text(name_key(title))
        units: dict[str, set[str]] = {}
        for pair in np.unique(np.asarray(column.which, np.int64) * len(cells) + codes).tolist():
            name, unit = column.names[pair // len(cells)], cells[pair % len(cells)]
            if schema.find(name) and not reading.ignores(name):
                units.setdefault(name, set()).add("".join(unit.casefold().split()))
        if mixed := [name for name, own in units.items() if len(own - MISSING_VALUE) > 1]:
            yield (
                f"{table.name}: column {quoted(title)} gives several units for {listed(mixed)} "
                f"(such as {listed(sorted(units[mixed[0]] - MISSING_VALUE))}); pass --unit "
                f"{_typed(title)} to keep them apart, or --ignore {_typed(title)} if they are alike"
            )


def about_prediction_time(inputs: Inputs) -> Iterator[str]:
    """Ask about a labels table that has a `prediction_time`, as those of MEDS do."""
    table = inputs.label_holder.table
    for title in [] if inputs.reading.until else table.spare_titles():
        if name_key(title) == "prediction_time" and not table.reading.ignores(title):
            yield (
                f"{table.name}: the labels have a {quoted(title)}, and later rows may tell the "
                f"outcome; pass --until {_typed(title)}, or --ignore {_typed(title)} to use them"
            )


def _typed(name: str) -> str:
    """A name as it is typed after an option."""
    return shlex.quote(name) if name.isprintable() else quoted(name)


def _never_repeats(values: np.ndarray) -> bool:
    """Whether there are enough values, all whole and all different."""
    return len(values) >= ROW_KEY_ROWS and all(
        (part % 1 == 0).all() and part.max() <= MAX_VALUE and len(np.unique(part)) == len(part)
        for part in (values[:ROW_KEY_ROWS], values)  # the first few settle it for nearly all
    )


def _giveaway(values: np.ndarray, labels: np.ndarray, from_start: bool) -> float:
    """The best AUROC of one value for each series, which is NaN where it has none.

    What is known `from_start` can tell the label by its absence too, as a day of death does.
    """
    given, words = ~np.isnan(values), values > MAX_VALUE
    numbers = given & ~words
    scores = [_separation(values[numbers], labels[numbers])]
    if from_start:
        scores += [_separation(np.where(numbers, values, gap), labels) for gap in (-np.inf, np.inf)]
    if words.any():
        scored = given | from_start
        categories = np.unique(np.where(words, values, given)[scored], return_inverse=True)[1]
        scores += [_auroc(_held_out_rates(categories, s), s) for s in _sides(labels[scored])]
    return max(scores)


def _held_out_rates(categories: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """[series] the share of positives in its category, among the series of the other folds."""
    fold = np.where(positive, np.cumsum(positive), np.cumsum(~positive)) % FOLDS
    counts = np.zeros((2, FOLDS, categories.max() + 1))
    np.add.at(counts, (positive.astype(int), fold, categories), 1)
    negatives, positives = counts.sum(axis=1)[:, categories] - counts[:, fold, categories]
    return (positives + positive.mean()) / (positives + negatives + 1)


def _sides(labels: np.ndarray) -> list[np.ndarray]:
    """[series] masks of the classes that have enough series, and enough others, to be scored."""
    counts = np.bincount(labels)
    enough = np.minimum(counts, len(labels) - counts) >= FEWEST_SERIES
    return [labels == label for label in np.flatnonzero(enough)]


def _separation(scores: np.ndarray, labels: np.ndarray) -> float:
    """The highest AUROC of any class against the rest, in either direction."""
    aurocs = [_auroc(scores, side) for side in _sides(labels)]
    return max([0.5, *aurocs, *(1 - auroc for auroc in aurocs)])


def _auroc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The area under the ROC curve. Unlike scikit-learn's, it takes infinite scores."""
    others = np.sort(scores[~positive])
    below = sum(others.searchsorted(scores[positive], side) for side in ("left", "right"))
    return float(np.mean(below) / (2 * len(others)))
