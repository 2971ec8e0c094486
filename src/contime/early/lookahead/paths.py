"""Store the predictions of many series along the timeline, end to end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

WHOLE = 0.95  # a series that lasts this much of the timeline was watched to its end


@dataclass(frozen=True)
class Paths:
    """Each series' predictions at each of its checks.

    Series `i` has the checks `offsets[i]:offsets[i + 1]`, at least one, the last at its end.
    """

    offsets: np.ndarray  # [series + 1]
    fraction: np.ndarray  # [checks] of the timeline
    probability: np.ndarray  # [checks, classes]

    @classmethod
    def join(cls, paths: list[tuple[np.ndarray, np.ndarray]]) -> "Paths":
        """Collect each series' fractions and probabilities."""
        fractions, probabilities = zip(*paths, strict=True)
        offsets = np.cumsum([0, *map(len, fractions)])
        return cls(offsets, np.concatenate(fractions), np.concatenate(probabilities))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def owner(self) -> np.ndarray:
        """[checks] the index of each one's series."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @cached_property
    def last(self) -> np.ndarray:
        """[series] the final check."""
        return self.offsets[1:] - 1

    @cached_property
    def start(self) -> np.ndarray:
        """[series] the fraction of the timeline before which each cannot stop."""
        return self.fraction[self.offsets[:-1]]

    @cached_property
    def span(self) -> np.ndarray:
        """[series] the fraction of the timeline at which each ends."""
        return self.fraction[self.last]

    @cached_property
    def cut_short(self) -> np.ndarray:
        """[series] those that get no answer unless they are stopped: no row says it is the last."""
        return self.span < WHOLE

    @cached_property
    def _end_to_end(self) -> np.ndarray:
        return 2 * self.owner + self.fraction

    def latest(self, fraction: float) -> np.ndarray:
        """[series] the last check at or before `fraction`, or else the first."""
        after = np.searchsorted(self._end_to_end, 2 * np.arange(len(self)) + fraction + 1e-9)
        return np.maximum(after - 1, self.offsets[:-1])
