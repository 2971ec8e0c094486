"""Name, size and initialise the network's parameters."""

from typing import NamedTuple

import numpy as np

STOP, HOP, BASELINE = range(3)  # the policy layer's outputs
FIRST_STOP_LOGIT = -4.0

Weights = dict[str, np.ndarray]  # float32, by the names in `Widths.sizes`


class Widths(NamedTuple):
    """The sizes of the layers. With no `variables` there is no GRU-D: the inputs are embeddings."""

    variables: int
    hidden: int
    classes: int

    @classmethod
    def of(cls, weights: Weights) -> "Widths":
        return cls(len(weights.get("input_decay.weight", ())), *weights["logits.weight"].shape)

    def sizes(self) -> dict[str, tuple[int, ...]]:
        """Give each parameter's shape.

        Weights are [inputs, outputs]. The three gates are reset, update and candidate.
        """
        variables, hidden, classes = self
        layers = {
            "input_decay": (variables,),  # diagonal
            "hidden_decay": (variables, hidden),
            "values": (variables, 3 * hidden),  # x̂ → the gates
            "masks": (variables, 3 * hidden),  # m → the gates, which share the values' bias
            "recurrent": (hidden, 3 * hidden),
            "dense": (hidden, hidden),
            "logits": (hidden, classes),
            "policy": (hidden + classes + 1, 3),  # [h, ŷ, t] → stop logit, hop mean, baseline
        }
        sizes: dict[str, tuple[int, ...]] = {}
        for name, size in layers.items():
            sizes |= {f"{name}.weight": size, f"{name}.bias": size[-1:]}
        del sizes["masks.bias"]
        return {name: size for name, size in sizes.items() if variables or not is_encoder(name)}


def is_encoder(name: str) -> bool:
    return not name.startswith(("dense.", "logits.", "policy."))


def is_policy(name: str) -> bool:
    return name.startswith("policy.")


def initial(shape: Widths, first_hop: float, rng: np.random.Generator) -> Weights:
    """Draw PyTorch's uniform weights, zero biases, and a policy that ignores its input."""
    bound = shape.hidden**-0.5
    weights = {
        name: rng.uniform(-bound, bound, size) * name.endswith("weight")
        for name, size in shape.sizes().items()
    }
    if shape.variables:
        weights["input_decay.weight"] = rng.uniform(0, 1, shape.variables)
    weights["policy.weight"][:] = 0
    weights["policy.bias"][[STOP, HOP]] = FIRST_STOP_LOGIT, first_hop
    return {name: value.astype(np.float32) for name, value in weights.items()}
