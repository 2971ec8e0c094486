"""Summarise notes, to tell how those of another site or period differ from the training notes.

Each note is treated as a series of attributes: its length, its share of unknown words, each common
word that it holds, and each of its quantities.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from contime.data.series import SeriesSet
from contime.evaluation.shift import Profile, Shift
from contime.node.text import vocabulary
from contime.node.text.vocabulary import Privacy
from contime.node.text.words import Tokenized

COMMON = 0.05  # of the training notes hold a word or quantity that is summarised
LENGTH, UNKNOWN = "words in a note", "share of unknown words"


def profile_of(features: Any, tokens: Tokenized, privacy: Privacy) -> Profile:
    """Summarise the training notes, keeping only what is common and names no patient."""
    rows = _attributes(features, tokens)
    names, counts = vocabulary.tally(rows)
    common = counts.getnnz(axis=0) >= COMMON * len(rows)
    kept = [names[column] for column in privacy.kept(names, counts) if common[column]]
    return Profile.of(_as_series(rows, kept))


def shifts(profile: Profile, features: Any, tokens: Tokenized, absent: bool) -> tuple[Shift, ...]:
    """Find the largest differences from training. With `absent`, also words that no note holds."""
    rows = _attributes(features, tokens)
    held = profile.variables.keys() if absent else set().union(*rows)
    variables = {name: summary for name, summary in profile.variables.items() if name in held}
    if not variables:
        return ()
    found = replace(profile, variables=variables).shifts(_as_series(rows, list(variables)))
    return tuple(replace(s, description=s.description.replace("measured", "used")) for s in found)


def _attributes(features: Any, tokens: Tokenized) -> list[dict[str, float]]:
    rows = []
    for note in tokens:
        lettered = [word for word in note if word.text[0].isalpha()]
        row = {f"the word '{word.text}'": 1.0 for word in lettered} | {LENGTH: len(note)}
        row |= {_in_words(w.quantity): w.value for w in note if w.quantity}
        if lettered and hasattr(features, "knows"):
            row[UNKNOWN] = 1 - sum(map(features.knows, lettered)) / len(lettered)
        rows.append(row)
    return rows


def _in_words(quantity: str) -> str:
    """Spell out a quantity's name, such as "hr #", "bp #/#" or "# years"."""
    first, _, second = quantity.partition(" ")
    if first == "#":
        return f"the number before '{second}'"
    return f"the {'second ' * ('/' in second)}number after '{first}'"


def _as_series(rows: list[dict[str, float]], names: list[str]) -> SeriesSet:
    columns = vocabulary.positions(names)
    cells = [(i, columns[k], row[k]) for i, row in enumerate(rows) for k in row.keys() & columns]
    note, variable, value = np.reshape(cells, (-1, 3)).T
    ids, static = np.arange(len(rows)), tuple(columns.values())
    times = np.zeros(len(value))
    return SeriesSet.build(
        ids, note.astype(int), times, variable, value, tuple(names), None, static
    )
