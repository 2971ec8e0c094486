"""Reading the user's own series or notes, named under `data.own`, as a data set of the study."""

from pathlib import Path
from typing import Any

import numpy as np

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import Source
from contime.data.duplicates import text_groups
from contime.data.readers import Reading, merged_groups, read_notes, read_training, sides
from contime.errors import InputError

MIN_PER_CLASS = 10  # with fewer, some 10% test set lacks the class


def _encode(
    names: np.ndarray, groups: np.ndarray, path: Path, reading: Reading
) -> tuple[tuple[str, ...], np.ndarray]:
    """The classes and each row's index into them.

    Of two classes, 1 is the event: the one that `positive` names, or else the rarer.
    """
    classes, labels, counts = np.unique(names.astype(str), return_inverse=True, return_counts=True)
    for index, name in enumerate(classes):
        if (distinct := len(np.unique(groups[labels == index]))) < MIN_PER_CLASS:
            raise InputError(
                f"{path}: class {str(name)!r} has {distinct} distinct examples; "
                f"the study's splits need {MIN_PER_CLASS}"
            )
    if len(classes) == 2:
        rarer = classes[int(counts[1] <= counts[0])]
        if sides(tuple(classes), reading.positive or rarer)[1] != classes[1]:
            classes, labels = classes[::-1], 1 - labels
    return tuple(classes.tolist()), labels


def build(source: Source, entry: dict[str, Any]) -> Dataset:
    """Read the files of one entry of `data.own`, with the entry's reading options."""
    reading = Reading().amended(entry)
    labels = _path(entry["labels"]) if entry.get("labels") else None
    if source.kind == "notes":
        notes = read_notes(path := _path(entry["notes"]), reading, labels=labels)
        patients = notes.get("group", notes["id"]).factorize()[0]
        groups = merged_groups(patients, text_groups(notes["text"]))
        classes, codes = _encode(notes["label"].to_numpy(), groups, labels or path, reading)
        units = unit_table(notes["id"], codes, groups, text=notes["text"])
        return Dataset(source.name, classes, units, split_by_group=True)
    static = entry.get("static") or []
    schema, cohort = read_training(
        path := _path(entry["observations"]),
        labels,
        static=[_path(table) for table in ([static] if isinstance(static, str) else static)],
        reading=reading,
        horizon=entry.get("horizon"),
        origin=entry.get("origin") or "auto",
    )
    assert cohort.labels is not None
    series, groups = cohort.series, cohort.groups
    classes, codes = _encode(cohort.labels, groups, labels or path, schema.reading)
    return Dataset(
        source.name,
        classes,
        unit_table(series.ids, codes, groups),
        series,
        float(schema.timeline.horizon),
        split_by_group=bool(groups.max() + 1 < len(groups)),
        facts={"schema": schema.to_json()},
    )


def _path(given: str) -> Path:
    return Path(given).expanduser()
