"""The halting rules, and the settings of one member of a population."""

from dataclasses import dataclass

import numpy as np

# The first three learn a stop policy. They differ in when they decide next.
HOPS, STEPS, OBSERVATIONS, PREFIXES, THRESHOLD, PRESET = range(6)
MAX_DECISIONS = 128  # after these a series waits for the end; also the finest grid
GRADIENT_LIMIT = 10.0  # on the norm, for the policy and for the rest separately
RANDOM_STOPS = 0.1  # per timeline, if every step's action were random: a bias to Wait
TINY = 1e-12  # keeps the logarithm of a saturated policy finite


@dataclass(frozen=True)
class Member:
    rule: int
    knob: float = 0.0  # λ, the threshold, or the preset time as a fraction of the timeline
    learning_rate: float = 1e-2
    weight_decay: float = 1e-5
    seed: int = 0
    sigma: float = 0.05  # of a hop, as a fraction of the timeline
    first_hop: float = 0.5  # μ before training, in grid steps; at 0 the ReLU keeps it there
    sees_prediction: bool = True
    sees_time: bool = True
    explores: bool = True


_FIELDS = [(name, np.dtype(kind)) for name, kind in Member.__annotations__.items()]
_RECORD = np.dtype([*_FIELDS, ("epsilon", float)], align=True)


def records(members: list[Member], epsilon: float = 0.0) -> np.ndarray:
    """The members as compiled code reads them, each with its rate of exploration."""
    return np.array([(*vars(m).values(), epsilon * m.explores) for m in members], _RECORD)
