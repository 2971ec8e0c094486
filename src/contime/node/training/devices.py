"""Choose a method's device and seed it, without importing PyTorch for a method that needs none."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from contime.node.contract import Device


def device_for(method: ModuleType, device: str) -> Device:
    if getattr(method, "CPU_ONLY", False) and device in ("auto", "cpu"):
        return "cpu"
    from contime.device import resolve

    return resolve(device)


@contextmanager
def seeded(device: Device, seed: int) -> Iterator[None]:
    """Seed PyTorch's random numbers within the block, and restore the caller's afterwards."""
    if isinstance(device, str):
        yield
        return
    import torch

    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
