"""Choose where PyTorch models run: `auto`, `cpu` or `cuda`."""

import torch

from contime.errors import InputError

DEVICES = ("auto", "cpu", "cuda")


def resolve(name: str) -> torch.device:
    """Return the device that `name` stands for. `auto` takes a GPU where there is one."""
    if name not in DEVICES:
        raise InputError(f"device: {name!r} is not one of {', '.join(DEVICES)}")
    if name == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if name == "auto":
        return torch.device("cpu")
    cause = "no GPU is visible" if torch.version.cuda else "this build of PyTorch has no CUDA"
    raise InputError(f"device: cuda was asked for, but {cause}; use cpu or auto")
