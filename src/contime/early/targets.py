"""Matching the forms that `y` takes to the series of `X`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from contime.data.readers import Dialect, Observations, labels_for, read_labels
from contime.data.readers.names import cell_text, name_key
from contime.errors import InputError


def targets(observations: Observations, y: Any, dialect: Dialect, by_position: bool) -> np.ndarray:
    """[series] the label of each of `observations.ids`, of the type that it was given in.

    An array has no ids, so with one (`by_position`) even a pandas Series is taken in order.
    """
    if isinstance(y, str | Path):
        return labels_for(observations, read_labels(y, dialect))
    frame = _with_ids(observations, y, by_position)
    texts = labels_for(observations, read_labels(frame, dialect).rename("y"))
    column = next(title for title in frame if name_key(str(title)) == "label")
    given = {cell_text(label): label for label in frame[column].dropna().unique()}
    if all(isinstance(label, int | float | np.number | np.bool_) for label in given.values()):
        return np.array([given[text] for text in texts])
    return texts


def _with_ids(observations: Observations, y: Any, by_position: bool) -> pd.DataFrame:
    if isinstance(y, pd.DataFrame):
        return y
    if isinstance(y, Mapping):
        return pd.DataFrame({"id": list(y), "label": list(y.values())})
    if isinstance(y, pd.Series) and not by_position:
        # A default index is row numbers, which could silently match ids 0, 1, 2, …
        if not isinstance(y.index, pd.RangeIndex) or y.index.name is not None:
            return pd.DataFrame({"id": y.index, "label": y.to_numpy()})
        raise InputError("y: index the labels by id, as in labels.set_index('id')['label']")
    if np.shape(y) != observations.ids.shape:
        raise InputError(
            f"y: expected one label for each of the {len(observations.ids):,} series, "
            f"and got shape {np.shape(y)}"
        )
    return pd.DataFrame({"id": observations.ids[observations.appearance], "label": list(y)})
