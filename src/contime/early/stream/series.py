"""The state that a stream keeps for one series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class LiveSeries:
    """One series' clock and monitor. `start`, `opened` and `until` are on the user's clock."""

    start: float | None  # None until the first measurement, if the series counts from that
    zoned: bool | None = None  # None until it has a time or a start
    opened: float = 0  # its first line's time, which stands in for a start if nothing is measured
    until: float | None = None  # its cut-off, after which lines are unused
    now: float = 0.0
    first: float = math.inf  # the time of its first measurement
    decided_at: float | None = None
    attributes: dict[int, float] = field(default_factory=dict)  # by the model's input
    reported: set[str] = field(default_factory=set)  # the kinds of note that it has been given
    previous: float = -math.inf  # for a risk: the time of the row before the last
    alarmed: float = -math.inf  # likewise: the time of its last alarm
    pending: bool = False  # likewise: whether its last row is still to be written
    monitor: Any = None  # None once nothing more is computed for it

    @property
    def origin(self) -> float:
        """The user's time from which the series counts."""
        return self.opened if self.start is None else self.start

    def take_changes(self, attributes: Sequence[tuple[int, float]]) -> list[tuple[int, float]]:
        """Remember some attributes, and return those that are new, since wide rows repeat them."""
        changed = [pair for pair in attributes if self.attributes.get(pair[0]) != pair[1]]
        self.attributes.update(changed)
        return changed
