"""Build a PyTorch encoder, move its weights to and from arrays, and embed binned series with it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from contime.early import encoders
from contime.early.policy.compiled.rows import Binned
from contime.early.policy.network import Weights, is_encoder
from contime.errors import InputError

# Series embedded at once. Every batch is padded to this size, because PyTorch rounds differently
# at other sizes, and a series must get the same embedding whatever is beside it.
BATCH = 128


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch's generator for a while, and then give the caller's state back."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def _build(name: str, variables: int, hidden: int, seed: int = 0) -> nn.Module:
    module = encoders.get(name)
    if not hasattr(module, "Encoder"):
        raise InputError(f"{module.__file__}: an encoder's file must define the class `Encoder`")
    with seeded(seed):
        return module.Encoder(variables, hidden).eval()


def _prefix(name: str) -> str:
    """Keep an encoder's layers apart from the classifier's. GRU-D's names are known to differ."""
    return "" if name == encoders.DEFAULT else "encoder."


def weights_of(name: str, encoder: nn.Module) -> Weights:
    state = encoder.state_dict(prefix=_prefix(name))
    return {key: value.cpu().numpy().copy() for key, value in state.items()}


def restore(name: str, variables: int, hidden: int, weights: Weights) -> nn.Module:
    """Rebuild the encoder of a network from that network's weights."""
    encoder = _build(name, variables, hidden)
    own = {key.removeprefix(_prefix(name)): weights[key] for key in filter(is_encoder, weights)}
    try:
        encoder.load_state_dict({key: torch.tensor(value) for key, value in own.items()})
    except RuntimeError as error:
        raise InputError(f"the model's weights do not fit the encoder {name!r}: {error}") from None
    return encoder


def initial_weights(name: str, variables: int, hidden: int, steps: int, seed: int) -> Weights:
    """Draw an encoder's first weights, and refuse one that breaks the interface."""
    encoder, rng = _build(name, variables, hidden, seed), np.random.default_rng(0)
    values = rng.normal(size=(2, 2, steps, variables)).astype(np.float32)
    values[rng.random(values.shape) < 0.3] = np.nan
    past = (steps + 1) // 2
    values[1, 0, :past] = values[0, 0, :past]  # the two batches share nothing else
    with torch.no_grad():
        one, other = (encoder(*inputs(batch, steps)) for batch in values)
    if not isinstance(one, Tensor) or one.shape != (2, steps, hidden):
        raise InputError(f"the encoder {name!r} must return a tensor [batch, steps, hidden]")
    if not torch.allclose(one[0, :past], other[0, :past], atol=1e-5, equal_nan=True):
        raise InputError(
            f"the encoder {name!r} is not causal: an embedding changed with later observations, "
            "or with another series of its batch"
        )
    return weights_of(name, encoder)


def dense(rows: Binned, variables: int, index: np.ndarray) -> np.ndarray:
    """Lay the series at `index` out as [series, steps, variables], with NaN for no value."""
    values = np.full((len(index), rows.steps, variables), np.nan, np.float32)
    for series, start, stop in zip(values, *rows.offsets[[index, index + 1]], strict=True):
        series[rows.step[start:stop] - 1] = rows.features[start:stop, :variables]
    return values


def inputs(
    values: np.ndarray, steps: int, device: torch.device | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Give an encoder's arguments for `dense` values, which may end before step `steps`."""
    x = torch.as_tensor(values, dtype=torch.float32, device=device)
    time = torch.arange(1, x.shape[1] + 1, device=device) / steps
    return x.nan_to_num(), (~x.isnan()).float(), time


@torch.no_grad()
def embed(encoder: nn.Module, rows: Binned, variables: int, hidden: int) -> np.ndarray:
    """Give the embedding after each row: [rows, hidden]."""
    count, owner, found = len(rows.end), rows.owner, np.empty((len(rows.step), hidden), np.float32)
    for start in np.unique(owner // BATCH) * BATCH:
        index = np.arange(start, start + BATCH).clip(max=count - 1)
        embeddings = encoder(*inputs(dense(rows, variables, index), rows.steps)).numpy()
        own = slice(rows.offsets[start], rows.offsets[index[-1] + 1])
        found[own] = embeddings[owner[own] - start, rows.step[own] - 1]
    return found


@torch.no_grad()
def embed_latest(encoder: nn.Module, values: np.ndarray, steps: int) -> np.ndarray:
    """Embed one live series: [steps so far, variables] → [hidden]."""
    return encoder(*inputs(values[None], steps))[0, -1].numpy()
