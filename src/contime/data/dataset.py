"""Define a labelled data set of series, notes, images or points."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from contime.data.series import SeriesSet


@dataclass(frozen=True)
class Dataset:
    """Labelled series, notes, images or points.

    `units` has one row for each thing to classify, in the order of `series` or `array`.
    Its columns are `id`, `label` (an index into `classes`; of two, 1 is the event) and `group`
    (what the bootstrap resamples). Notes add `text`, and `text_visit` where the whole visit is
    known. A `part` column fixes each row's side of every split: train, validation or test.
    A `fold` column numbers blocks that take turns as the test side and the validation side.
    """

    name: str
    classes: tuple[str, ...]
    units: pd.DataFrame
    inputs: SeriesSet | np.ndarray | None = None
    horizon: float = 1.0  # the length of a series' timeline, in the data's unit
    split_by_group: bool = False  # whether the default split keeps each group on one side
    facts: dict[str, Any] = field(default_factory=dict)  # JSON, and never about a single row

    def __len__(self) -> int:
        return len(self.units)

    @property
    def labels(self) -> np.ndarray:
        return self.units["label"].to_numpy(np.int64, copy=True)

    @property
    def series(self) -> SeriesSet:
        if not isinstance(self.inputs, SeriesSet):
            raise TypeError(f"{self.name} holds no series")
        return self.inputs

    @property
    def array(self) -> np.ndarray:
        """Images as uint8 [rows, height, width], or points as float [rows, 2]."""
        if not isinstance(self.inputs, np.ndarray):
            raise TypeError(f"{self.name} holds no images or points")
        return self.inputs


def unit_table(ids: Any, labels: Any, groups: Any = None, **columns: Any) -> pd.DataFrame:
    """Make `Dataset.units` from array-likes of one length. By default each row is its own group."""
    columns = {"id": ids, "label": labels, "group": ids if groups is None else groups, **columns}
    table = pd.DataFrame({name: pd.Series(values).array for name, values in columns.items()})
    return table.astype({"id": str, "label": np.int64, "group": str})
