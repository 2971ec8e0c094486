"""Turn whatever `TextClassifier` is given into the table that `read_notes` makes of a file.

Rows stay in the order given. A file is read by id; what is in memory needs none.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from contime.data.duplicates import text_groups
from contime.data.readers import (
    MISSING_VALUE,
    Reading,
    cell_text,
    is_frame,
    merged_groups,
    name_key,
    patient_columns,
    read_notes,
)
from contime.errors import InputError, listed
from contime.evaluation.folds import FOLDS
from contime.node.inputs import one_each, texts


def unlabelled(X: Any, reading: Reading) -> pd.DataFrame:
    """Make a table with the columns `id` and `text`."""
    if _is_file(X):
        return _read(X, reading, labelled=False)
    ids = _column(X, reading.keys("id"))
    if is_frame(X):
        X = np.asarray(X) if X.shape[1] == 1 and ids is None else _required(X, "text", reading)
    if isinstance(X, np.ndarray) and X.shape[1:] == (1,):
        X = X[:, 0]
    notes = pd.Series(texts(X), dtype=object)
    return pd.DataFrame({"id": notes.index if ids is None else ids, "text": notes})


def labelled(
    X: Any,
    y: Any,
    reading: Reading,
    classes: Sequence[Any] | None = None,
    groups: Any = None,
    by: Any = None,
) -> pd.DataFrame:
    """Make a table with `id`, `text` and `label`, and with `group` and `by` where known."""
    known = None if classes is None else tuple(classes)
    by_id = _is_file(y) or (is_frame(y) and y.shape[1] > 1)
    if by_id or (_is_file(X) and y is None):
        column, by = (by, None) if isinstance(by, str) else (None, by)
        table = _read(X, reading, labels=y, by=column, classes=known)
    else:
        table = unlabelled(X, reading)
        if y is None and not is_frame(X):
            raise InputError("X has no label column, so y should be a 1d array of labels, not None")
        y = _required(X, "label", reading) if y is None else y
        table["label"] = one_each(y, "y", len(table))
        if known is not None and set(table["label"]) <= set(known):
            table["label"] = [known[known.index(label)] for label in table["label"]]
        elif known is not None or reading.positive is not None:
            numbered = table.assign(id=table.index, text="text").infer_objects()
            matched = read_notes(numbered, Reading(positive=reading.positive), classes=known)
            table["label"] = matched["label"]
        if groups is None and "group" not in table:  # a file's reader has found its own
            groups = _patients(X, reading, fitting=known is None)
        if isinstance(by, str) and (by := _column(X, (name_key(name := by),))) is None:
            raise InputError(f"X has no column {name!r} for by")
    if groups is not None:
        patients = one_each(groups, "groups", len(table))
        gaps = MISSING_VALUE | {text.lower() for text in reading.missing}
        unknown = patients.fillna("").map(cell_text).str.lower().isin(gaps)
        table["group"] = patients.map(str).mask(unknown, "note " + table.index.map(str))
    if by is not None:
        table["by"] = one_each(by, "by", len(table)).map(str)
    return table


def groups_of(table: pd.DataFrame) -> np.ndarray:
    """Give one number to a patient's notes and to copies of a note, for no split to part them."""
    copies = text_groups(table["text"])
    if "group" not in table:
        return copies
    patients = np.unique(table["group"].to_numpy(str), return_inverse=True)[1]
    joined = merged_groups(patients, copies)
    # A text that chains a large share of the patients together is a stock phrase, not a copy.
    return joined if np.bincount(joined).max() <= len(table) / FOLDS else patients


def _patients(X: Any, reading: Reading, fitting: bool) -> np.ndarray | None:
    """Find the patients' column of a frame: the one that was named, or a conventional one."""
    if reading.group and fitting:
        return _required(X, "group", reading)
    titles = [str(title) for title in _titles(X) if not reading.uses(str(title))]
    return _column(X, [*reading.keys("group"), *map(name_key, patient_columns(titles))])


def _is_file(given: Any) -> bool:
    # A lone string that names no file is more likely one note, which `texts` refuses.
    return isinstance(given, Path) or (isinstance(given, str) and os.path.exists(given))


def _read(source: Any, reading: Reading, **options: Any) -> pd.DataFrame:
    return read_notes(source, reading, **options).sort_values("position", ignore_index=True)


def _column(X: Any, keys: Sequence[str]) -> np.ndarray | None:
    titles = {name_key(str(title)): title for title in _titles(X)}
    return next((np.asarray(X[titles[key]]) for key in keys if key in titles), None)


def _titles(X: Any) -> list[Any]:
    return list(getattr(X, "column_names", None) or X.columns) if is_frame(X) else []


def _required(X: Any, role: str, reading: Reading) -> np.ndarray:
    if (found := _column(X, reading.keys(role))) is None:
        has = f"it has {listed(_titles(X), shown=20)}" if is_frame(X) else "it is no table"
        raise InputError(
            f"X needs a column {getattr(reading, role) or role!r} for the {role}; {has}"
        )
    return found
