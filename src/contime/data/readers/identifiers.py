"""Telling what identifies rows, series or patients from what measures them.

A model can learn the labels by heart from an identifier, most of all where an export was sorted by
outcome. The tests here ask for a name or a pattern that no measurement has by chance, so that an
age, a weight or a cumulative dose passes them.
"""

import re

import numpy as np

ROW_KEY = "it identifies rows"
SERIES_KEY = "it identifies series or patients"

_THINGS = (
    "row|record|patient|pat|pt|subject|subj|person|stay|visit|encounter|enc|case|admission|adm|"
    "hadm|episode|event|sample|order|chart|user|client|member|account"
)
_NUMBERED = "hospital|bed|room|serial|line|seq|sequence|study|file|folder|card|reg|registration"
_KEY_NAME = re.compile(
    r"(.* )?(id|ids|key|uuid|guid|uid|pid|mrn|csn|ssn|nhs|identifier)|id .*|index|idx"
    rf"|.*({_THINGS}|{_NUMBERED}|nhs) ?(id|key|no|nr|nbr|num|number)"
)
# These name a key only where a series has one value: PT and NO are also measured over time.
_HOLDER_NAME = re.compile(
    rf"((icu|ed|unit|hospital|hosp|study|source|unique) )?({_THINGS})|(.* )?({_THINGS}) "
    r"(name|code|ref)|((first|last|full|sur) ?)?name|no|nr|num|number"
)
_CATEGORY_NAME = re.compile(r"\b(ward|unit|site|icd\d*|dx|diagnos\w*|drg|hrg|procedure)\b")
_QUANTITY_NAME = re.compile(
    r"\b(age|weight|height|cum\w*|\w*dos(e|age)s?|total|count|score|volume|amount|income|cost"
    r"|years|days|hours|minutes|mg|mcg|ml|kg|cm|units|per)\b(?!.* (id|key)$)"
)
_IMPROBABLE = 7  # so many coincidences were to be expected, and none came: one chance in 1,000


def words_of(name: str) -> str:
    """'record id' for RecordID and for record_id."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def per_series(values: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The series that hold a variable and the one value of each, or None if it ever changes."""
    one = np.empty(series.max() + 1, values.dtype)
    one[series] = values
    if (one[series] != values).any():
        return None
    holders = np.flatnonzero(np.bincount(series))
    return holders, one[holders]


def identifies(name: str, values: np.ndarray, series: np.ndarray) -> str | None:
    """Why a variable of numbers is an identifier, if it is. `values` are in the file's order."""
    constant = per_series(values, series)
    if constant is None and _is_sorted(values) and _in_turn(values, np.unique(values), series):
        return ROW_KEY  # whatever its name: a patient's own total begins afresh
    whole = (values == np.round(values)).all() and np.abs(values).max() < 2**62
    if not whole or _QUANTITY_NAME.search(words_of(name)):
        return None
    if constant is None:
        # A cycle_no counts within each series, and so has fewer values than there are series.
        distinct, holders = np.unique(values), _holders(series)
        named = len(distinct) >= max(holders / 2, 6) and _KEY_NAME.fullmatch(words_of(name))
        return ROW_KEY if named or _counts_rows(values, distinct, series) else None
    each = constant[1]
    in_file = values[np.sort(np.unique(series, return_index=True)[1])]
    found = (
        _named_as_key(name, len(np.unique(each)), len(each))
        or _is_serial(each)
        or _is_sorted(each)
        or _is_sorted(in_file)
    )
    return SERIES_KEY if found else None


def words_identify(name: str, words: list[str], codes: np.ndarray, series: np.ndarray) -> bool:
    """Whether a variable of words, `words[codes]`, is a patient's name or code such as P0042."""
    if (constant := per_series(codes, series)) is None:
        return False
    counts = np.unique(constant[1], return_counts=True)[1]
    if _named_as_key(name, len(counts), counts.sum()):
        return True
    coded = all(re.fullmatch(r"[\w/-]*\d[\w/-]*", word) for word in words)
    category = _CATEGORY_NAME.search(words_of(name))
    return coded and not category and len(counts) >= 10 and _few_each(counts)


def _named_as_key(name: str, distinct: int, series: int) -> bool:
    """A unit_id or a sex_id with a few values is a category."""
    many = distinct >= max(min(6, series), series / 20, 2)
    return many and any(names.fullmatch(words_of(name)) for names in (_KEY_NAME, _HOLDER_NAME))


def _few_each(counts: np.ndarray) -> bool:
    """Whether values have a few series each, as patients do. A category has a common value."""
    return bool(counts.max() <= 3 * np.median(counts) <= 30)


def _counts_rows(values: np.ndarray, distinct: np.ndarray, series: np.ndarray) -> bool:
    """Whether no value comes twice, in a way that cannot be chance."""
    repeats = len(values) - len(distinct)
    if len(distinct) < 20 or values.min() < 0:
        return False
    if _never_repeats(distinct, len(values)) or values.min() >= 1e8:
        return True
    # Keys with wide gaps: they run through the file, or each series has a stretch of its own.
    holders, in_turn = _holders(series), _in_turn(values, distinct, series)
    if repeats > len(values) / 50:  # an order's number is on several rows
        return in_turn and holders >= 12
    return in_turn or (holders > 1 and _is_sorted(values))


def _in_turn(values: np.ndarray, distinct: np.ndarray, series: np.ndarray) -> bool:
    """Whether each series has a stretch of the values to itself."""
    if not 5 <= (holders := _holders(series)) <= len(distinct) / 2:
        return False
    return int(np.count_nonzero(np.diff(series[np.argsort(values)]))) + 1 <= 1.1 * holders


def _holders(series: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(series)))


def _is_serial(each: np.ndarray) -> bool:
    """Whether the series' values look handed out, and not measured."""
    distinct, counts = np.unique(each, return_counts=True)
    count, low, high = len(distinct), distinct[0], distinct[-1]
    if count < 6 or low < 0 or count < len(each) / 20 or 1850 <= low <= high <= 2250:  # years
        return False
    repeats, expected = len(each) - count, _coincidences(distinct, len(each))
    sparse = _coincidences(distinct, count) <= count / 16  # an eighth of the values are taken
    gapless = count >= 15 and high - low + 1 == count
    return bool(
        (low >= 1e6 and (distinct % 100).any())  # a large count is rounded
        or (repeats >= count >= 20 and sparse and _few_each(counts))  # most patients come back
        or (low >= 1000 and high - low < low / 5)  # all begin with the same digits
        or (low >= 1000 and repeats >= 5 + 10 * expected)  # patients come back
        or _never_repeats(distinct, len(each))
        or (gapless and count * np.exp(-len(each) / count) >= _IMPROBABLE)
        or (gapless and low % 100 <= 1 and _is_even(each))
    )


def _never_repeats(distinct: np.ndarray, draws: int) -> bool:
    """Whether far fewer values come twice than would by chance. Some rows may be duplicates."""
    repeats = draws - len(distinct)
    return repeats <= draws / 50 and _coincidences(distinct, draws) >= _IMPROBABLE + 20 * repeats


def _coincidences(distinct: np.ndarray, draws: int) -> float:
    """The equal pairs to expect among `draws` measurements that are spread as `distinct` is."""
    step = np.gcd.reduce(np.diff(distinct).astype(np.int64))
    low, high = np.quantile(distinct, [0.25, 0.75])
    return draws * (draws - 1) / 2 / (2 * (high - low) / max(step, 1) + 1)


def _is_even(each: np.ndarray) -> bool:
    """Whether all values have a few series, or the same number. A score has more in its middle."""
    counts = np.unique(each, return_counts=True)[1]
    thirds = [part.mean() for part in np.array_split(counts, 3)]
    return bool(
        (counts.mean() <= 3 and max(thirds) <= 1.6 * min(thirds))
        or counts.var() < counts.mean() / 4
    )


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(np.count_nonzero(steps) >= 11 and ((steps >= 0).all() or (steps <= 0).all()))
