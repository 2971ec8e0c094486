"""The base class of the PyTorch models: prediction, and weights as arrays."""

from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from contime.node.contract import Device, DivergedError, Matrix, Shape
from contime.node.matrices import chunks
from contime.node.networks.batches import Batch, to_batch


def full_precision() -> AbstractContextManager[None]:
    """Keep cuDNN from rounding to TF32, which moves a GPU's probabilities off the CPU's."""
    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)


def mixed_precision(device: torch.device, wanted: bool) -> torch.autocast:
    """Multiply in bfloat16 on a processor that does so natively, which is four times as fast.

    Elsewhere it is emulated, and far slower. Older releases of PyTorch cannot tell which.
    """
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    native = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and native and device.type == "cpu")


class Network(nn.Module):
    """A module from a batch to logits [n, classes]."""

    chunk = 256  # rows predicted at once
    saliency_steps = 8  # of the integral behind saliency, to start with

    def __init__(self, shape: Shape, settings: Any) -> None:
        super().__init__()
        self.shape, self.settings = shape, settings

    @classmethod
    def restore(
        cls, shape: Shape, settings: Any, arrays: dict[str, np.ndarray], device: Device
    ) -> Self:
        """Rebuild a trained network: the `restore` of a method."""
        return cls(shape, settings).restored(arrays, device)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def penalised(self, x: Batch) -> tuple[Tensor, Tensor | float]:
        """The logits, and what the model adds to the training loss."""
        return self(x), 0.0

    def rate_of(self, parameter: str) -> float:
        """The multiple of the learning rate at which a parameter is trained."""
        return 1.0

    def batches(self, x: Matrix, count: int, generator: np.random.Generator) -> list[np.ndarray]:
        """Draw the rows of each step of an epoch, in even batches, as batch normalisation needs."""
        return np.array_split(generator.permutation(x.shape[0]), count)

    @torch.no_grad()
    def outputs(self, x: Matrix) -> Tensor:
        """Run the network on any number of rows, and return its outputs on the CPU."""
        self.eval()
        with full_precision():
            return torch.cat([self(to_batch(r, self.device)).cpu() for r in chunks(x, self.chunk)])

    def probability(self, x: Matrix) -> np.ndarray:
        if not (logits := self.outputs(x)).isfinite().all():
            raise DivergedError("the network's output is NaN or infinite; lower the learning rate")
        return logits.double().softmax(1).numpy()

    def arrays(self) -> dict[str, np.ndarray]:
        state = self.state_dict()
        return {k: v.detach().cpu().contiguous().numpy().copy() for k, v in state.items()}

    def restored(self, arrays: dict[str, np.ndarray], device: Device) -> Self:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return self.to(device).eval()
