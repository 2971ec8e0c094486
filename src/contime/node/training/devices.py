"""Where a method runs. One that needs no PyTorch does not wait for its import."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from contime.node.contract import Device


def place(method: ModuleType, device: str) -> Device:
    if getattr(method, "CPU_ONLY", False) and device in ("auto", "cpu"):
        return "cpu"
    from contime.device import resolve

    return resolve(device)


@contextmanager
def seeded(device: Device, seed: int) -> Iterator[None]:
    """PyTorch's random numbers start from `seed`, and the caller's own are left as they were."""
    if isinstance(device, str):
        yield
        return
    import torch

    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
