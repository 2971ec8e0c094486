"""The base class of the PyTorch models: prediction, and weights as arrays."""

from contextlib import AbstractContextManager
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from contime.node.contract import Device, DivergedError, Matrix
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

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes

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

    def backward(self, loss: Tensor) -> None:
        loss.backward()

    @torch.no_grad()
    def probability(self, x: Matrix) -> np.ndarray:
        self.eval()
        with full_precision():
            parts = [self(to_batch(rows, self.device)).cpu() for rows in chunks(x, self.chunk)]
        logits = torch.cat([torch.empty(0, self.classes), *parts])
        if not logits.isfinite().all():
            raise DivergedError("the network's output is NaN or infinite; lower the learning rate")
        return logits.double().softmax(1).numpy()

    def arrays(self) -> dict[str, np.ndarray]:
        state = self.state_dict()
        return {k: v.detach().cpu().contiguous().numpy().copy() for k, v in state.items()}

    def restored(self, arrays: dict[str, np.ndarray], device: Device) -> Self:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return self.to(device).eval()
