"""Define when a policy decides, and the settings with which one network is trained."""

from dataclasses import dataclass
from enum import StrEnum

MAX_DECISIONS = 128  # after these a series waits for the end; also the finest grid
GRADIENT_LIMIT = 10.0  # on the norm, for the policy and for the rest separately
RANDOM_STOPS = 0.1  # per timeline, if every step's action were random: a bias to Wait
TINY = 1e-12  # keeps the logarithm of a saturated policy finite


class Rule(StrEnum):
    """When a stop policy decides next."""

    HOPS = "hops"  # after a hop of its own choosing: Stop&Hop
    STEPS = "steps"  # at every step of the grid
    OBSERVATIONS = "observations"  # at every step that holds an observation: EARLIEST
    PREFIXES = "prefixes"  # never: there is no policy, and the classifier learns every prefix

    @property
    def learns_policy(self) -> bool:
        return self is not Rule.PREFIXES


@dataclass(frozen=True)
class Member:
    """The settings of one network in a population."""

    rule: Rule
    knob: float = 0.0  # λ
    learning_rate: float = 1e-2
    weight_decay: float = 1e-5
    seed: int = 0
    sigma: float = 0.05  # of a hop, as a fraction of the timeline
    first_hop: float = 0.5  # μ before training, in grid steps; at 0 the ReLU keeps it there
    sees_prediction: bool = True
    sees_time: bool = True
    explores: bool = True
    time_price: float = 0.0  # ours: each grid step before the halt costs the reward this times λ
    # Where the authors' release departs from their paper.
    mean_penalty: bool = False  # the wait penalty is a mean over the decisions, not a sum
    detached: bool = False  # no policy gradient reaches the encoder
    frozen: bool = False  # the encoder and classifier are pretrained, and only the policy learns

    def __post_init__(self) -> None:
        object.__setattr__(self, "rule", Rule(self.rule))  # JSON gives it back as text
