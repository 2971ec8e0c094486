"""Read numbers as quantities, named by the word before ("HR 190") or after ("96 years").

A quantity is cut at quantiles of its training values. Each stretch between two cuts is a ramp
from 0 to 1 that rises away from the median, so a linear model can follow any curve, a usual
value adds nothing, and a wild one adds no more than the outermost cut.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from contime.node.text.vocabulary import Privacy
from contime.node.text.words import NUMBER

QUANTILES = (0.0, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 1.0)
RAMPS = len(QUANTILES) - 1  # the first half lie below the median
MIN_PATIENTS, MAX_QUANTITIES = 12, 200
_NUMBER = re.compile(rf"([^\W\d]{{2,}}-?(?=..))?({NUMBER})")  # "190" or "hr190", not "spo2"
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_BETWEEN = {"of", "is", "was", "at", "to", "-", "+", "<", ">", "<=", ">="}
_BREAK = re.compile(r"[.,;\n]")


class Measurement(NamedTuple):
    name: str  # such as "hr #", "bp #/#" or "# years"
    value: float
    number: int  # the position of its number among the note's words
    word: int  # and of the word that names it


def measurements(words: Sequence[str], gaps: Sequence[str]) -> Iterator[Measurement]:
    named = None  # the latest number that has a word before it
    for i in [i for i, word in enumerate(words) if word[-1].isdigit()]:
        prefix, value = _number(words[i])
        if value is None:
            continue
        if i and words[i - 1] == "-" and not gaps[i]:
            value = -value
        if prefix:
            named = Measurement(f"{prefix} #", value, i, i)
        elif named and named.number == i - 1 and gaps[i] == "/" and "/" not in named.name:
            named = Measurement(f"{named.name}/#", value, i, named.word)
        elif (j := _word_before(words, gaps, i)) is not None:
            named = Measurement(f"{words[j]} #", value, i, j)
        if named and named.number == i:
            yield named
        if _has_unit(words, gaps, i):
            yield Measurement(f"# {words[i + 1]}", value, i, i + 1)
            # Units are spelt in many ways (y, yo, yrs, years) that begin alike.
            yield Measurement(f"# {words[i + 1][0]}…", value, i, i + 1)


@lru_cache(maxsize=4096)
def _number(word: str) -> tuple[str, float | None]:
    """Parse "190" or "hr190" as a name, which may be empty, and a value.

    A date, or an identifier too long to be a measurement, has no value.
    """
    if not (match := _NUMBER.fullmatch(word)):
        return "", None
    digits = match[2].replace(",", "" if _THOUSANDS.fullmatch(match[2]) else ".")
    value = float(digits) if digits.count(".") < 2 and len(digits) < 16 else None
    return (match[1] or "").rstrip("-"), value


def _word_before(words: Sequence[str], gaps: Sequence[str], number: int) -> int | None:
    for j in range(number - 1, max(number - 4, -1), -1):
        if _BREAK.search(gaps[j + 1]):
            break
        if words[j] not in _BETWEEN:
            return None if words[j][0].isdigit() else j
    return None


def _has_unit(words: Sequence[str], gaps: Sequence[str], number: int) -> bool:
    """Whether the next word is the number's unit. In "HR 80 BP 120", BP is no unit of 80."""
    following = words[number + 1 : number + 3]
    if not following or not following[0][0].isalpha() or gaps[number + 1].strip(" -"):
        return False
    names_next = len(following) == 2 and _word_before(words, gaps, number + 2) == number + 1
    return not gaps[number + 1] or not (names_next and following[1][0].isdigit())


def learn_cuts(
    notes: Sequence[Sequence[Measurement]], privacy: Privacy
) -> tuple[list[str], np.ndarray]:
    """Find the quantities that many patients have, and their cuts: [quantities, RAMPS + 1].

    The cuts go into the model file, so they are rounded, and none is a patient's extreme.
    """
    by_patient: dict[str, dict[int, float]] = defaultdict(dict)
    for patient, found in zip(privacy.patients.tolist(), notes, strict=True):
        for measurement in found:
            by_patient[measurement.name].setdefault(patient, measurement.value)
    needed = max(MIN_PATIENTS, 2 * privacy.minimum)
    common = [name for name, values in by_patient.items() if len(values) >= needed]
    cuts = {}
    for name in sorted(common, key=lambda name: (-len(by_patient[name]), name))[:MAX_QUANTITIES]:
        values = np.sort(list(by_patient[name].values()))
        if _identify(values):
            continue
        trim = max(privacy.minimum - 1, len(values) // 100)
        quantiles = np.quantile(values[trim : len(values) - trim], QUANTILES)
        if (rounded := [float(f"{cut:.3g}") for cut in quantiles])[0] < rounded[-1]:
            cuts[name] = rounded
    return list(cuts), np.array(list(cuts.values())).reshape(-1, RAMPS + 1)


def _identify(values: np.ndarray) -> bool:
    """Whether values look like record numbers: whole, never shared, and long or many."""
    unique = (values % 1 == 0).all() and np.diff(values).all()
    return bool(unique and (values[0] >= 1e6 or len(values) >= 150))


def ramps(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Compute ramps [m, RAMPS] from values [m] and their quantities' cuts [m, RAMPS + 1]."""
    lower, upper, value = cuts[:, :-1], cuts[:, 1:], values[:, None]
    beyond = np.where(np.arange(RAMPS) < RAMPS // 2, upper - value, value - lower)
    # Between equal cuts the ramp is a step.
    return (beyond / np.maximum(upper - lower, 1e-30)).clip(0, 1)
