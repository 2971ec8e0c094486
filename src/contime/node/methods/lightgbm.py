"""Gradient-boosted trees, stopped early on validation loss. They run on the CPU."""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import torch

from contime.node import settings as shared
from contime.node.contract import Matrix, Problem, Shape, Trained
from contime.node.training.selection import row_weights

INPUTS = {"notes", "images", "points"}
GRID = {"leaves": [7, 31]}


@dataclass(frozen=True)
class Settings(shared.Settings):
    leaves: int = 31
    lr: float = 0.1
    rounds: int = 1000
    patience: int = 30
    min_leaf: int = 20  # rows; fewer where the data are few
    columns: float = 0.3  # the share of them that each tree sees
    l2: shared.FloatOrZero = 10.0
    bins: int = 15


@dataclass(frozen=True)
class Trees:
    booster: lightgbm.Booster

    def probability(self, x: Matrix) -> np.ndarray:
        p = np.asarray(self.booster.predict(x, num_threads=torch.get_num_threads()))
        return np.column_stack([1 - p, p]) if p.ndim == 1 else p

    def arrays(self) -> dict[str, np.ndarray]:
        return {"trees": np.frombuffer(self.booster.model_to_string().encode(), dtype=np.uint8)}


def train(problem: Problem, settings: Settings) -> Trained:
    shape, rows = problem.shape, len(problem.train.labels)
    objective = {"objective": "multiclass", "num_class": shape.classes}
    params: dict[str, Any] = {"objective": "binary"} if shape.classes == 2 else objective
    params |= {
        "num_leaves": settings.leaves,
        "learning_rate": settings.lr,
        "min_data_in_leaf": max(1, min(settings.min_leaf, rows // 50)),
        "min_data_in_bin": 1,
        "feature_fraction": settings.columns if shape.width > 10 else 1.0,
        "lambda_l2": settings.l2,
        "max_bin": settings.bins if shape.width > 10 else 255,
        "seed": problem.seed % 2**31,
        "deterministic": True,
        "force_row_wise": True,
        "num_threads": torch.get_num_threads(),
        "verbosity": -1,
    }
    sets = [
        lightgbm.Dataset(e.inputs, e.labels, weight=row_weights(e.labels, settings.balanced))
        for e in (problem.train, problem.validation)
    ]
    history: dict[str, dict[str, list[float]]] = {}

    def report(env: lightgbm.callback.CallbackEnv) -> None:
        problem.progress(env.iteration / settings.rounds, f"round {env.iteration + 1}")

    stop = lightgbm.early_stopping(settings.patience, verbose=False, min_delta=1e-5)
    booster = lightgbm.train(
        params,
        sets[0],
        settings.rounds,
        valid_sets=sets,
        valid_names=["train_loss", "validation_loss"],
        callbacks=[stop, lightgbm.record_evaluation(history), report],
    )
    curves = {name: list(map(float, *losses.values())) for name, losses in history.items()}
    return Trained(Trees(booster), curves)


def restore(shape: Shape, settings: Settings, arrays: dict[str, Any], device: Any) -> Trees:
    return Trees(lightgbm.Booster(model_str=arrays["trees"].tobytes().decode()))
