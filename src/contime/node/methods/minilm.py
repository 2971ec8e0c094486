"""A small pretrained encoder, MiniLM (Wang et al. 2020), fine-tuned."""

from dataclasses import dataclass
from functools import partial

from contime.node.contract import Kind
from contime.node.networks.encoder import Encoder, EncoderSettings, WordPieces
from contime.node.settings import FloatOrZero
from contime.node.text import pretrained
from contime.node.training.loop import train_new

INPUTS = {"notes"}
GRID: dict[str, list[float]] = {}
train, restore = partial(train_new, Encoder), Encoder.restore


@dataclass(frozen=True)
class Settings(EncoderSettings):
    checkpoint: str = pretrained.MINILM
    lr: float = 1e-4
    dropout: FloatOrZero = 0.0


def features(kind: Kind, settings: Settings) -> type[WordPieces]:
    return WordPieces
