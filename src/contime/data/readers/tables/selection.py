"""Choosing, from the training data, which variables a model uses and how it reads each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from contime.data.readers.messages import notify
from contime.data.readers.names import NO_VALUE, conventional, name_key
from contime.data.readers.reading import MAX_VARIABLES, ROLES, Reading, option
from contime.data.readers.tables.inputs import Inputs
from contime.data.readers.tables.value_column import ValueColumn, static_columns
from contime.data.readers.values.cells import CellKind
from contime.data.readers.values.numbers import implied, to_pair
from contime.data.readers.values.times import looks_like_date
from contime.data.readers.values.variables import OTHER_WORD, Origin, Variable, in_order, word_key
from contime.errors import InputError, listed, quoted

FEWEST_HOLDERS = 3  # a word or a code of fewer patients could identify them in the model file
MAX_WORDS = 30
WORDS_ALONE = "it holds words alone, which may name the outcome"
DATES = "it holds dates or times"
IGNORED = "--ignore names it"
RARE_CODES = "(rare codes)"
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?(?:[a-zµ°]+(?:/\w+)?|%)")


@dataclass(frozen=True)
class Candidate:
    """The training rows of something that could be a variable."""

    name: str
    column: ValueColumn
    rows: np.ndarray
    series: np.ndarray  # [rows] the series of each
    origin: Origin


def candidates(inputs: Inputs, timed: np.ndarray) -> Iterator[Candidate]:
    """The measurements at the `timed` time points, then the attributes."""
    found = inputs.observations
    owner = found.points.spread(found.points.series)
    with_time = np.flatnonzero(found.points.spread(timed))
    for column in found.columns:
        for name, rows in _without_melted_gaps(column, list(column.variables(with_time))):
            yield Candidate(name, column, rows, owner[rows], "timed rows")
    for column, rows, series in static_columns(inputs.static, lambda title: True):
        yield Candidate(column.names[0], column, rows, series, "static table")
    timeless = np.flatnonzero(found.points.spread(found.points.times.missing))
    for column in found.columns if len(timeless) else ():
        measured = {name: len(np.unique(owner[rows])) for name, rows in column.variables(with_time)}
        filled = column.cells.filled
        for name, rows in column.variables(timeless):
            # A measurement that has lost its time here and there is an error, not an attribute.
            if not measured[name] or 2 * len(np.unique(owner[rows[filled[rows]]])) > measured[name]:
                yield Candidate(name, column, rows, owner[rows], "timeless rows")


def _reason_by_name(name: str, reading: Reading) -> str | None:
    """Why an option or a convention leaves out a variable of this name, if one does."""
    if reading.ignores(name):
        return IGNORED
    for role in sorted(set(ROLES) - {"variable", "value", "text"}):
        barred = role in ("label", "event_time") or not reading.uses(name)
        if barred and name_key(name) in reading.keys(role):
            return f"it is the column of {option(role)}"
    return None if reading.uses(name) else conventional(reading.plain_name(name))


@dataclass
class VariableSelector:
    """Collects the variables among the candidates, and the reasons for leaving out the rest."""

    inputs: Inputs
    left_out: dict[str, str] = field(default_factory=dict)
    _found: list[tuple[Variable, int]] = field(default_factory=list)  # and an event's patients
    _measured: int = 0

    def consider(self, candidate: Candidate) -> Variable | None:
        """Take a candidate in as a variable, or record why not."""
        name, attributes = candidate.name, (v.name for v, _ in self._found if v.static)
        if candidate.origin != "timed rows" and name_key(name) in map(name_key, attributes):
            return None  # a static table has given it already
        reading = candidate.column.table.reading
        variable = _reason_by_name(name, reading) or self._describe(candidate)
        if isinstance(variable, str):
            if self.left_out.get(name, NO_VALUE) == NO_VALUE:
                self.left_out[name] = variable
            return None
        if not (variable.static or variable.event or candidate.column.which is None):
            cells = candidate.column.cells
            empty = cells.kinds.take(cells.entries(candidate.rows)) == CellKind.NOTHING
            variable = replace(variable, bare=bool(empty.mean() > 0.5))
        patients = self.inputs.patients[0]
        holders = len(np.unique(patients[candidate.series])) if variable.event else 0
        self._found.append((variable, holders + FEWEST_HOLDERS * reading.uses(name)))
        self._measured += not (variable.static or variable.event)
        if self._measured > MAX_VARIABLES:
            raise InputError(
                f"{candidate.column.table.name}: at least {self._measured} variables, and the "
                f"limit is {MAX_VARIABLES}; keep the rows or columns that matter"
            )
        return variable

    def variables(self) -> tuple[Variable, ...]:
        """Number the variables, once all are found. Of too many event codes, the commonest stay."""
        codes = [(v, n) for v, n in self._found if v.event]
        room = max(0, MAX_VARIABLES - len(self._found) + len(codes))
        ranked = sorted(codes, key=lambda found: -found[1])[:room]
        kept = {v for v, n in ranked if n >= FEWEST_HOLDERS}
        if rare := len(codes) - len(kept):
            self.left_out[RARE_CODES] = f"too few patients have each of these {rare:,}"
        self.left_out |= dict.fromkeys(self.inputs.observations.unread, IGNORED)
        for table in (rows.table for rows in self.inputs.static):
            self.left_out |= {t: IGNORED for t in table.titles.values() if table.reading.ignores(t)}
        for variable, _ in self._found:  # another table, or another kind of row, has it
            if self.left_out.get(variable.name) in (NO_VALUE, IGNORED):
                del self.left_out[variable.name]
        return in_order([v for v, _ in self._found if not v.event or v in kept])

    def _describe(self, candidate: Candidate) -> Variable | str:
        """How to read a candidate, or the reason to leave it out."""
        name, column, origin = candidate.name, candidate.column, candidate.origin
        rows, series, cells = candidate.rows, candidate.series, column.cells
        entry = cells.entries(rows)
        kinds = cells.kinds.take(entry)
        if len(kinds) and not kinds.any():
            return Variable(name, numeric=False, origin=origin)
        if not (filled := kinds >= CellKind.NUMBER).any():
            return NO_VALUE
        if not filled.all():
            rows, series, entry, kinds = rows[filled], series[filled], entry[filled], kinds[filled]
        wanted, is_word = column.table.reading.uses(name), kinds == CellKind.WORD
        if not is_word.any():
            numbers = cells.number.take(entry)
            dates = numbers.min() > 1e7 and all(looks_like_date(f"{n:.0f}") for n in numbers)
            return DATES if dates and not wanted else Variable(name, origin=origin)

        words, codes = _as_words(column, entry)
        pairs = np.array([to_pair(word, cells.decimal) is not None for word in words])
        if pairs.all():
            return Variable(name, numeric=False, origin=origin, pair=True)
        if not wanted and pairs[codes].mean() > 0.5:
            message = f"to read {quoted(name)} as two numbers, name these cells with --missing"
            notify(message, column.table.name, [words[code] for code in np.flatnonzero(~pairs)])
        if not wanted and np.array(list(map(looks_like_date, words)))[codes].mean() > 0.5:
            return DATES
        meant = [implied(word, cells.decimal) for word in words]
        if len(set(meant) - {None}) == len(words):  # but <65 and ≥65 are two categories
            return Variable(name, origin=origin)
        bounds = np.array([number is not None for number in meant])[codes]
        numeric = bool((~is_word).any() and (~is_word | bounds).mean() >= 0.1)
        if not wanted and column.which is None and (numeric or origin == "timed rows"):
            _refuse_units(candidate, words, codes, rows)
        if not numeric:
            # Where --value names several columns, their words are results too.
            several = (len(t.table.reading.titles("value")) > 1 for t in self.inputs.observed)
            if origin == "timed rows" and not (wanted or any(several)):
                return WORDS_ALONE
            if (kept := self._common(words, codes, series)) == (OTHER_WORD,):
                return f"it has no value that {FEWEST_HOLDERS} patients share"
            return Variable(name, numeric=False, words=kept, origin=origin)
        if (is_word := is_word & ~bounds).any():
            notify(
                f"the words among the numbers of {quoted(name)} are read as categories, "
                "unless --missing names them",
                column.table.name,
                [words[code] for code in np.unique(codes[is_word])],
            )
        kept = self._common(words, codes[is_word], series[is_word])
        return Variable(name, words=kept, origin=origin)

    def _common(self, words: list[str], codes: np.ndarray, series: np.ndarray) -> tuple[str, ...]:
        """The words that enough patients share, and OTHER_WORD if there are more."""
        pairs = np.unique(self.inputs.patients[0][series].astype(np.int64) * len(words) + codes)
        holders = np.bincount(pairs % len(words), minlength=len(words))
        ranked = np.argsort(-holders, kind="stable")[:MAX_WORDS]
        kept = {words[code] for code in ranked if holders[code] >= FEWEST_HOLDERS} - {OTHER_WORD}
        return (*sorted(kept), *[OTHER_WORD] * int(len(kept) < np.count_nonzero(holders)))


def report_left_out(source: str, left_out: dict[str, str]) -> None:
    """Name what was left out, but for what the user's own options left out."""
    reasons: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        if "--" not in reason:
            reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        advice = "" if reason == NO_VALUE else "; --use overrides this"
        notify(f"left out {listed(names)}: {reason}{advice}", source)


def _as_words(column: ValueColumn, entry: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct words of some cells, and each one's index into them. Numbers count too."""
    entries, codes = np.unique(entry, return_inverse=True)
    keys = [word_key(column.cells.cell(one) or 0) for one in entries]
    words, merged = np.unique(np.array(keys, object), return_inverse=True)
    return words.tolist(), merged[codes]


def _without_melted_gaps(
    column: ValueColumn, variables: list[tuple[str, np.ndarray]]
) -> list[tuple[str, np.ndarray]]:
    """Drop the empty rows of a wide table that was melted with its gaps, as they are no events."""
    if column.which is None or len({len(rows) for _, rows in variables}) != 1:
        return variables
    filled = column.cells.filled
    if not any(filled[rows].any() and not filled[rows].all() for _, rows in variables):
        return variables
    return [(name, rows[filled[rows]]) for name, rows in variables]


def _refuse_units(
    candidate: Candidate, words: list[str], codes: np.ndarray, rows: np.ndarray
) -> None:
    """Refuse a column of measurements whose cells are such as 80 bpm."""
    units = np.array([bool(_WITH_UNIT.fullmatch(word)) for word in words])
    if units.sum() > min(10, len(codes) / 4) and units[codes].mean() > 0.2:
        at = np.argmax(units[codes])
        raise candidate.column.table.error(
            rows[at],
            f"{quoted(words[codes[at]])} in {quoted(candidate.name)} is not a "
            "number; remove the units, or pass --ignore, or --use to read them as categories",
        )
