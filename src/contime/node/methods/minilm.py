"""A small pretrained encoder, MiniLM (Wang et al. 2020), fine-tuned."""

from dataclasses import dataclass

import numpy as np

from contime.node.contract import Device, Kind, Shape
from contime.node.networks.fine_tuning import EncoderSettings, FineTuned, WordPieces, fine_tune
from contime.node.settings import FloatOrZero
from contime.node.text import pretrained

INPUTS = {"notes"}
GRID: dict[str, list[float]] = {}
train = fine_tune


@dataclass(frozen=True)
class Settings(EncoderSettings):
    checkpoint: str = pretrained.MINILM
    lr: float = 1e-4
    dropout: FloatOrZero = 0.0


def features(kind: Kind, settings: Settings) -> type[WordPieces]:
    return WordPieces


def restore(
    shape: Shape, settings: Settings, arrays: dict[str, np.ndarray], device: Device
) -> FineTuned:
    return FineTuned(shape, settings).restored(arrays, device)
