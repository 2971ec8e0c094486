"""Find the prefix encoders by name: those in this package, and those in a study's `encoders/`.

An encoder is a module that defines a subclass of `torch.nn.Module` named `Encoder`:

    Encoder(variables: int, hidden: int)
    forward(values, mask, time) -> [batch, steps, hidden]

The timeline is cut into equal steps. `values` [batch, steps, variables] holds each step's
standardised means, and 0 where `mask`, of the same shape, is 0 and not 1. `time` [steps] is the end
of each step, as a fraction of the timeline. A live series is passed with its steps so far.

The embedding of a step may depend only on that step and the earlier ones of its own series. It is
read at the steps that hold an observation, and stands until the next of them.
"""

from contime.extensions import Registry

DEFAULT = "gru-d"  # the paper's encoder, which has a compiled engine

_REGISTRY = Registry(__name__, "encoders")
names, module_name, get = _REGISTRY.names, _REGISTRY.module_name, _REGISTRY.get
