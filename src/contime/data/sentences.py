"""Describe emergency visits in short sentences, for NHAMCS and MIMIC alike.

A bag of words cannot compare numbers, so each measurement becomes one word for its band. A normal
vital sign adds nothing, which also keeps notes short for BERT.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from contime.data.dataset import Dataset, unit_table

# Task → its title and classes. The last three exist for admitted visits only.
TASKS = {
    "admission": ("admission", ("not admitted", "admitted")),
    "discharge": ("discharge location", ("home", "not home")),
    "mortality": ("mortality", ("survived", "died")),
    "icu": ("ICU need", ("ward", "icu")),
}

# The first and last edge bound the possible values, and each word covers [edge, next edge).
Bands = tuple[list[float], list[str]]
AGE: Bands = (
    [0, 1, 5, 13, 20, 30, 40, 50, 60, 70, 80, 90, 125],
    ["infant", "toddler", "child", "teen", *(f"{decade}s" for decade in range(20, 100, 10))],
)
ACUITY: Bands = ([1, 2, 3, 4, 5, 6], ["immediate", "emergent", "urgent", "minor", "nonurgent"])
PAIN: Bands = ([0, 1, 4, 7, 11], ["painless", "mild pain", "moderate pain", "severe pain"])
VITALS: dict[str, Bands] = {
    "fahrenheit": ([77, 96, 100.4, 113], ["hypothermic", "", "febrile"]),
    "pulse": ([10, 50, 101, 121, 300], ["bradycardic", "", "tachycardic", "racing pulse"]),
    "breaths": ([1, 10, 21, 29, 150], ["bradypneic", "", "tachypneic", "labored breathing"]),
    "oxygen": ([30, 90, 95, 101], ["hypoxic", "desaturated", ""]),
    "systolic": ([20, 90, 105, 180, 320], ["hypotensive", "soft pressure", "", "hypertensive"]),
    "diastolic": ([5, 60, 110, 220], ["low diastolic", "", "high diastolic"]),
}


def band(values: pd.Series, bands: Bands) -> pd.Series:
    """Return the word for each value, or "" for one that is missing or impossible."""
    edges, words = bands
    index = np.searchsorted(edges, values.to_numpy(float, na_value=np.nan), side="right")
    return pd.Series(np.array(["", *words, ""], object)[index], values.index, dtype=str)


def join(parts: list[pd.Series], separator: str = ", ") -> pd.Series:
    """Join the parts that are not empty, row by row and each once."""
    rows = zip(*(part.fillna("").tolist() for part in parts), strict=True)
    joined = [separator.join(dict.fromkeys(filter(None, row))) for row in rows]
    return pd.Series(joined, parts[0].index, dtype=str)


def sentence(opening: str, words: pd.Series) -> pd.Series:
    """Write the opening, the words and a full stop; nothing where there are no words."""
    words = words.fillna("").astype(str)
    return (f"{opening} " + words + ".").where(words != "", "")


def vital_words(table: pd.DataFrame) -> list[pd.Series]:
    """Name the vital signs that are abnormal."""
    return [band(table[name], bands) for name, bands in VITALS.items()]


def triage_note(visits: pd.DataFrame) -> pd.Series:
    """Describe what is known at triage.

    `visits` has the numbers age, acuity, pain and those of VITALS, and the words person, arrival
    and complaint.
    """
    vitals = join(vital_words(visits))
    measured = visits[list(VITALS)].notna().any(axis=1)
    vitals = vitals.where(vitals != "", np.where(measured, "normal", "unrecorded"))
    sentences = [
        sentence("Patient", join([band(visits["age"], AGE), visits["person"]], " ")),
        sentence("Arrived", visits["arrival"]),
        sentence("Reports", visits["complaint"]),
        sentence("Triage", join([band(visits["acuity"], ACUITY), band(visits["pain"], PAIN)])),
        sentence("Vitals", vitals),
    ]
    return join(sentences, " ")


def task_datasets(source: str, visits: pd.DataFrame, facts: dict[str, Any]) -> Iterator[Dataset]:
    """Yield one data set for each of TASKS, of the visits whose label for it is known.

    `visits` has id, text, text_visit, a column for each task, and `patient` where that is known.
    """
    for task, (_, classes) in TASKS.items():
        rows = visits[visits[task].notna()]
        texts = rows[["text", "text_visit"]]
        units = unit_table(rows["id"], rows[task], rows.get("patient"), **texts)
        by_patient = "patient" in rows
        yield Dataset(f"{source}-{task}", classes, units, split_by_group=by_patient, facts=facts)
