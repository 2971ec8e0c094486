"""How each series' prediction moves along the timeline, and where a rule would stop it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contime.early.lookahead import kernels
from contime.early.lookahead.kernels import Rule


@dataclass(frozen=True)
class Paths:
    """Series `i` has the checks `offsets[i]:offsets[i + 1]`, from time 0 to its end."""

    offsets: np.ndarray  # [series + 1]
    fraction: np.ndarray  # [checks] of the timeline
    probability: np.ndarray  # [checks, classes]

    @classmethod
    def join(cls, paths: list[tuple[np.ndarray, np.ndarray]]) -> "Paths":
        """From each series' fractions and probabilities."""
        fractions, probabilities = zip(*paths, strict=True)
        offsets = np.cumsum([0, *map(len, fractions)])
        return cls(offsets, np.concatenate(fractions), np.concatenate(probabilities))

    @classmethod
    def on_grid(cls, grid: np.ndarray, probability: np.ndarray, span: np.ndarray) -> "Paths":
        """From any classifier's [series, grid, classes], each series cut at its `span`."""
        lengths = np.searchsorted(grid, span) + 1
        return cls.join(
            [
                (np.minimum(grid[:length], end), rows[:length].astype(np.float64))
                for rows, length, end in zip(probability, lengths, span, strict=True)
            ]
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def last(self) -> np.ndarray:
        """[series] the final check."""
        return self.offsets[1:] - 1

    @cached_property
    def span(self) -> np.ndarray:
        """[series] the fraction of the timeline that each covers."""
        return self.fraction[self.last]

    def latest(self, fraction: float) -> np.ndarray:
        """[series] the last check at or before `fraction`."""
        passed = np.add.reduceat(self.fraction <= fraction + 1e-9, self.offsets[:-1], dtype=int)
        return self.offsets[:-1] + passed - 1

    def first(self, stop: np.ndarray) -> np.ndarray:
        """[series] the first check at which `stop` [checks] holds, or else the last."""
        stops = np.append(np.flatnonzero(stop), len(stop))
        return np.minimum(stops[np.searchsorted(stops, self.offsets[:-1])], self.last)

    def worth(self, rule: Rule) -> np.ndarray:
        """[checks] the log of the highest price at which waiting pays."""
        worth = np.empty(len(self.fraction))
        kernels.worth_rows(rule, self.fraction, self.probability, worth)
        return worth
