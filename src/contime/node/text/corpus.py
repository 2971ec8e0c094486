"""A collection of notes that is parsed once, however many folds and grid points take its rows."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from contime.node.contract import Inputs
from contime.node.inputs import texts


@dataclass(frozen=True)
class Corpus:
    """An array of texts whose slices share a cache of what has been computed from the whole."""

    whole: list[str]
    rows: np.ndarray  # the positions in `whole` of this part's notes
    readings: dict[Hashable, Any] = field(default_factory=dict)  # which all parts share

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        if isinstance(inputs, cls):
            return inputs
        notes = texts(inputs)
        return cls(notes, np.arange(len(notes)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        return map(self.whole.__getitem__, self.rows.tolist())

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[rows])

    def read(self, reader: Callable[..., Any], *options: Hashable) -> Any:
        """Return this slice's rows of `reader(whole, *options)`, which is computed only once.

        The reader sees the held-out notes too, so it must learn nothing that predicts a label.
        """
        if (key := (reader, *options)) not in self.readings:
            self.readings[key] = reader(self.whole, *options)
        return self.readings[key][self.rows]
