"""How names are compared, ids are ordered and gaps are spelled."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Compared in lower case. None of them applies to an id or to a note's text.
MISSING_LABEL = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
MISSING_VALUE = MISSING_LABEL | {"none", ".", "\\n"}
NO_VALUE = "it has no value within the horizon"  # this and the next: why a variable is left out
PATIENT = "its name is that of a patient's identifier"
_CONVENTIONS = {
    PATIENT: "subject_id patient_id person_id mrn",
    "its name is that of an identifier": (
        "row_id record_id stay_id hadm_id icustay_id encounter_id visit_occurrence_id"
    ),
    "its name is that of an outcome": (
        "hospital_expire_flag length_of_stay los discharge_location disposition survival"
    ),
    "a birth would start the clock": "meds_birth",
}
_CONVENTIONAL = {
    name.replace("_", ""): reason
    for reason, names in _CONVENTIONS.items()
    for name in names.split()
}
_DIGITS = re.compile(r"[0-9]+")


@lru_cache(maxsize=1 << 12)
def name_key(name: str) -> str:
    """Column and variable names match whatever their case, and with spaces for underscores."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


def natural_key(text: str) -> tuple[str, str]:
    """Sorts "p2" before "p10". Ties, such as "007" and "7", stay distinct."""
    if text.isdigit() and text.isascii():
        return text.zfill(24), text
    return _DIGITS.sub(lambda digits: digits[0].zfill(24), text), text


def cell_text(cell: object) -> str:
    """A typed id or label as text. pandas turns 7 into 7.0 as soon as its column has a gap."""
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()


def with_unit(variable: str, unit: object) -> str:
    """The name that a variable has under --unit: "temp [degF]". Blanks in a unit do not count."""
    text = "".join(cell_text(unit).split())
    return variable if not variable or text.lower() in MISSING_VALUE else f"{variable} [{text}]"


def conventional(name: str) -> str | None:
    """What a conventional name says of its column, whatever its case and separators."""
    return _CONVENTIONAL.get(_letters(name))


def patient_columns(titles: Iterable[str]) -> list[str]:
    """Those of the titles that conventionally name a patient's column, the first choice first."""
    spelled = {_letters(title): title for title in titles}
    return [spelled[key] for key, why in _CONVENTIONAL.items() if why == PATIENT and key in spelled]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name_key(name)))
