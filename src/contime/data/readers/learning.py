"""Choosing, from the training data, which variables a model uses and how it reads each."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from contime.data.readers.arrays import distinct
from contime.data.readers.cells import Holds
from contime.data.readers.identifiers import (
    SERIES_KEY,
    identifies,
    per_series,
    words_identify,
    words_of,
)
from contime.data.readers.messages import listed, notify, quoted
from contime.data.readers.names import name_key
from contime.data.readers.reading import Reading, option
from contime.data.readers.sheets import Sheet
from contime.data.readers.variables import (
    MAX_VARIABLES,
    NO_VALUE,
    OTHER_WORD,
    Origin,
    Variable,
    in_order,
    word_key,
)

FEWEST_HOLDERS = 3  # a word or a code of fewer patients could identify them in the model file
MAX_WORDS = 30
WORDS_ALONE = "it holds words alone, which may name the outcome"
IGNORED = "--ignore names it"
RARE_CODES = "(rare codes)"
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d|\d+ \w{3} \d{4}"
)
_BOUND = re.compile(r"[<>≤≥]=? ?-?[\d.,]+")
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?(?:[a-zµ°]+(?:/\w+)?|%)")
_OUTCOME_NAME = re.compile(
    r"\b(outcomes?|surviv\w*|death|died|dead|deceased|alive|dod|mortality|expired?|los"
    r"|length of stay|lengthofstay|disch\w*|dispo\w*|readmi\w*"
    r"|time to|days to|follow ?up|censor\w*)\b"
)


class _LeftOutError(Exception):
    """Its argument is the reason."""


@dataclass
class Learner:
    """Collects the variables of the sheets that it is shown."""

    reading: Reading
    patients: np.ndarray  # [series] a number that the series of one patient share
    labels: np.ndarray  # [series] class numbers
    by_position: bool  # the variables are an array's channels, of which none is an identifier
    left_out: dict[str, str] = field(default_factory=dict)
    patient_keys: dict[str, np.ndarray] = field(default_factory=dict)  # [series], NaN for none
    _found: list[tuple[Variable, int]] = field(default_factory=list)  # and an event's patients
    _notices: list[str] = field(default_factory=list)

    def learn(
        self,
        sheet: Sheet,
        variables: Iterable[tuple[str, np.ndarray]],
        owner: np.ndarray,
        origin: Origin,
    ) -> None:
        """`variables` are names with their rows, and `owner` is the series of every row."""
        taken = {name_key(v.name) for v, _ in self._found if v.static and origin != "timed rows"}
        variables = list(variables)
        if _is_melted(sheet, variables):
            filled = sheet.cells.filled()
            variables = [(name, rows[filled[rows]]) for name, rows in variables]
        bare = _bare(sheet, variables)
        for name, own in variables:
            if name_key(name) in taken:
                continue
            try:
                self._check_name(name)
                variable = self._describe(name, sheet, own, owner[own], origin)
            except _LeftOutError as reason:
                if self.left_out.get(name, NO_VALUE) == NO_VALUE:
                    self.left_out[name] = str(reason)
            else:
                if name in bare and not (variable.event or variable.static):
                    variable = replace(variable, bare=True)
                holders = len(distinct(self.patients[owner[own]])) if variable.event else 0
                self._found.append((variable, holders))

    def variables(self) -> tuple[Variable, ...]:
        """Those found so far, numbered. Of too many event codes, the commonest are kept."""
        codes = [(v, n) for v, n in self._found if v.event]
        room = max(0, MAX_VARIABLES - len(self._found) + len(codes))
        ranked = sorted(codes, key=lambda found: -found[1])[:room]
        kept = {v for v, n in ranked if n >= FEWEST_HOLDERS or self._wanted(v.name)}
        if rare := len(codes) - len(kept):
            self.left_out[RARE_CODES] = f"too few patients have each of these {rare:,}"
        used = [variable for variable, _ in self._found if not variable.event or variable in kept]
        for variable, _ in self._found:  # it had no value in one kind of row, but has in another
            if self.left_out.get(variable.name) == NO_VALUE:
                del self.left_out[variable.name]
        return in_order(used)

    def ignore(self, names: list[str]) -> None:
        self.left_out |= dict.fromkeys(names, IGNORED)

    def report(self) -> None:
        for notice in self._notices:
            notify(notice)

    def _wanted(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.reading.use)

    def _check_name(self, name: str) -> None:
        key = name_key(name)
        if key in map(name_key, self.reading.ignore):
            raise _LeftOutError(IGNORED)
        for role in ("label", "event_time", "id", "time", "start", "group"):
            barred = role in ("label", "event_time") or not self._wanted(name)
            if barred and key in self.reading.keys(role):
                raise _LeftOutError(f"it is the column of {option(role)}")

    def _describe(
        self, name: str, sheet: Sheet, rows: np.ndarray, series: np.ndarray, origin: Origin
    ) -> Variable:
        entry = sheet.cells.entries(rows)
        holds = sheet.cells.holds.take(entry)
        if len(holds) and not holds.any():
            return Variable(name, numeric=False, origin=origin)
        filled = holds >= Holds.NUMBER
        if not filled.any():
            raise _LeftOutError(NO_VALUE)
        if not filled.all():
            rows, series, entry, holds = rows[filled], series[filled], entry[filled], holds[filled]
        is_word = holds == Holds.WORD
        numbers = sheet.cells.number.take(entry)
        checked = not (self._wanted(name) or self.by_position)
        if not is_word.any():
            if checked:
                self._check_values(name, sheet, numbers, series, None)
            repeated = len(series) > 2 * np.count_nonzero(np.bincount(series))
            steady = repeated and per_series(numbers, series) is not None
            return Variable(name, origin=origin, steady=bool(steady))

        words, codes = _as_words(sheet, entry)
        # A result below the limit of detection, such as <0.01, is as good as a number.
        bounded = np.array([bool(_BOUND.fullmatch(word)) for word in words])
        numeric = bool((~is_word).any() and (~is_word | bounded[codes]).mean() >= 0.1)
        if checked:
            _check_form(name, sheet, words, codes, rows, numeric or origin == "timed rows")
        if not numeric:
            if checked:
                self._check_values(name, sheet, codes, series, words)
            if checked and origin == "timed rows":
                raise _LeftOutError(WORDS_ALONE)
            if (kept := self._common(words, codes, series)) == (OTHER_WORD,):
                raise _LeftOutError(f"it has no value that {FEWEST_HOLDERS} patients share")
            return Variable(name, numeric=False, words=kept, origin=origin)

        if checked:
            self._check_values(name, sheet, numbers[~is_word], series[~is_word], None)
        seen = [words[code] for code, _ in Counter(codes[is_word].tolist()).most_common()]
        self._notices.append(
            f"{sheet.table.name}: the words among the numbers of {quoted(name)} are read as "
            f"categories: {listed(seen)}; --missing reads one as a gap"
        )
        kept = self._common(words, codes[is_word], series[is_word])
        return Variable(name, words=kept, origin=origin)

    def _check_values(
        self,
        name: str,
        sheet: Sheet,
        values: np.ndarray,
        series: np.ndarray,
        words: list[str] | None,
    ) -> None:
        """`values` are numbers, or index `words`."""
        if words is None:
            reason = identifies(name, values, series)
        else:
            reason = SERIES_KEY if words_identify(name, words, values, series) else None
        constant = per_series(values, series)
        if reason == SERIES_KEY and constant:
            self.patient_keys[name] = np.full(len(self.patients), np.nan)
            self.patient_keys[name][constant[0]] = constant[1]
        if reason:
            raise _LeftOutError(reason)
        # A table that holds the label was written after the outcome, and may tell more of it.
        if constant and "label" in sheet.table.roles:
            holders, each = constant
            pairs = len(np.unique(np.column_stack([each, self.labels[holders]]), axis=0))
            copy = 1 < pairs == len(np.unique(each)) == len(np.unique(self.labels[holders]))
            if (copy and len(holders) >= 12) or _OUTCOME_NAME.search(words_of(name)):
                raise _LeftOutError("it stands beside the label and tells of the outcome")

    def _common(self, words: list[str], codes: np.ndarray, series: np.ndarray) -> tuple[str, ...]:
        """The words that enough patients share, and OTHER_WORD if there are more."""
        pairs = distinct(self.patients[series].astype(np.int64) * len(words) + codes)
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
        notify(f"{source}: left out {listed(names)}: {reason}{advice}")


def _as_words(sheet: Sheet, entry: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct words of some cells, and each one's index into them. Numbers count too."""
    entries, codes = np.unique(entry, return_inverse=True)
    keys = [word_key(sheet.cells.cell(one) or 0) for one in entries]
    words, merged = np.unique(np.array(keys, object), return_inverse=True)
    return words.tolist(), merged[codes]


def _is_melted(sheet: Sheet, variables: list[tuple[str, np.ndarray]]) -> bool:
    """Whether a long table is a wide one melted with its gaps, so that an empty row is no event."""
    if sheet.which is None or len({len(rows) for _, rows in variables}) != 1:
        return False
    filled = sheet.cells.filled()
    return any(filled[rows].any() and not filled[rows].all() for _, rows in variables)


def _bare(sheet: Sheet, variables: list[tuple[str, np.ndarray]]) -> set[str]:
    """The variables that have no value in most of their rows."""
    cells = sheet.cells
    empty = {
        name: len(rows)
        for name, rows in variables
        if 2 * np.count_nonzero(cells.holds[cells.entries(rows)] == Holds.NOTHING) > len(rows)
    }
    # One with just as many rows as a measurement was melted from its table, gaps and all.
    melted = {len(rows) for name, rows in variables if name not in empty}
    return {name for name, size in empty.items() if size not in melted}


def _check_form(
    name: str, sheet: Sheet, words: list[str], codes: np.ndarray, rows: np.ndarray, measured: bool
) -> None:
    """Dates are no categories, and nor are the cells of a `measured` column such as 80 bpm."""
    dates = np.array([bool(_DATE.match(word)) for word in words])
    if dates[codes].mean() > 0.5:
        raise _LeftOutError("it holds dates or times")
    units = np.array([bool(_WITH_UNIT.fullmatch(word)) for word in words])
    varied = units.sum() > min(10, len(codes) / 4)
    if measured and sheet.which is None and varied and units[codes].mean() > 0.2:
        at = np.argmax(units[codes])
        raise sheet.table.error(
            rows[at],
            f"{quoted(words[codes[at]])} in {quoted(name)} is not a "
            "number; remove the units, or pass --ignore, or --use to read them as categories",
        )
