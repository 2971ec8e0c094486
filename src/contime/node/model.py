"""A trained classifier of any method: its features, its predictor and their stored form."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from contime.evaluation.recalibration import Recalibration
from contime.models import model_file
from contime.node import methods
from contime.node.contract import Device, Inputs, Kind, Predictor, Shape
from contime.node.features import features_for
from contime.node.settings import Settings, build


@dataclass(frozen=True)
class Model:
    method: str
    kind: Kind
    classes: int
    settings: Settings
    features: Any  # a class of `contime.node.features`
    predictor: Predictor
    device: Device
    recalibration: Recalibration | None = None  # from a local sample; a model file stores it apart

    def predict_proba(self, inputs: Inputs) -> np.ndarray:
        """Predict probabilities [n, classes] from raw notes, images or points."""
        if len(inputs) == 0:
            return np.empty((0, self.classes))
        probability = self.predictor.probability(self.features.transform(inputs, self.device))
        return self.recalibration(probability) if self.recalibration else probability

    @property
    def network(self) -> Any:
        """The predictor, for callers that know it to be a PyTorch network."""
        return self.predictor

    @property
    def requirements(self) -> list[str]:
        """The packages that it needs to predict, beyond contime's own."""
        return ["transformers"] if hasattr(self.settings, "checkpoint") else []

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return the arrays and JSON from which `from_state` rebuilds the model on any device."""
        values = {f.name: getattr(self.features, f.name) for f in fields(self.features)}
        arrays = {f"features/{k}": v for k, v in values.items() if isinstance(v, np.ndarray)}
        arrays |= {f"predictor/{k}": v for k, v in self.predictor.arrays().items()}
        return arrays, {
            "method": self.method,
            "inputs": self.kind,
            "classes": self.classes,
            "settings": asdict(self.settings),
            "features": {k: v for k, v in values.items() if not isinstance(v, np.ndarray)},
        }

    @classmethod
    def from_state(cls, arrays: dict[str, np.ndarray], state: dict[str, Any], device: str) -> Self:
        def under(prefix: str) -> dict[str, np.ndarray]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        name, kind = state["method"], state["inputs"]
        method = methods.get(name)
        where = device_for(method, device)
        settings = build(method.Settings, state["settings"], name)
        features = features_for(method, kind, settings)(**state["features"], **under("features/"))
        shape = Shape(features.shape, state["classes"])
        with seeded(where, 0):  # building a network draws weights that are then replaced
            predictor = method.restore(shape, settings, under("predictor/"), where)
        return cls(name, kind, shape.classes, settings, features, predictor, where)

    def save(self, path: str | Path) -> None:
        model_file.save(path, "node", *self.state())

    @classmethod
    def load(cls, path: str | Path, device: str = "auto") -> Self:
        return cls.from_state(*model_file.load(path, "node"), device)


def device_for(method: Any, device: str) -> Device:
    """Choose a method's device, without importing PyTorch for one that needs none."""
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
