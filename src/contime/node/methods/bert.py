"""Pretrained BERT: frozen under a logistic head, or fine-tuned."""

from dataclasses import dataclass
from typing import Any

from contime.node.contract import Device, Kind, Predictor, Problem, Shape, Trained
from contime.node.methods import logistic_regression
from contime.node.networks.encoder import Embedded, Encoder, EncoderSettings, WordPieces
from contime.node.training.loop import train_new

INPUTS = {"notes"}
GRID: dict[str, list[float]] = {}  # the head's strength is tuned along a path, within one fit


@dataclass(frozen=True)
class Settings(EncoderSettings, logistic_regression.Settings):
    fine_tune: bool = False


def features(kind: Kind, settings: Settings) -> Any:
    return WordPieces if settings.fine_tune else Embedded


def train(problem: Problem, settings: Settings) -> Trained:
    if settings.fine_tune:
        return train_new(Encoder, problem, settings)
    return logistic_regression.train(problem, settings)


def restore(shape: Shape, settings: Settings, arrays: dict[str, Any], device: Device) -> Predictor:
    kind: Any = Encoder if settings.fine_tune else logistic_regression
    return kind.restore(shape, settings, arrays, device)
