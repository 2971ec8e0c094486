"""The control for `latent-ode`: a perceptron of the same size, with the same start and training.

The field is applied once, as the residual layer z + f(z), which is one step of Euler's method.
"""

from dataclasses import dataclass
from typing import Literal

from contime.node.methods import latent_ode

INPUTS, GRID, DEFAULTS = latent_ode.INPUTS, latent_ode.GRID, latent_ode.DEFAULTS
train, restore = latent_ode.train, latent_ode.restore


@dataclass(frozen=True)
class Settings(latent_ode.Settings):
    solver: Literal["euler"] = "euler"
