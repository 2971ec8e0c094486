"""Fit a user's rows: hold some out to tune on, and cross-validate to score the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Any, Self

import numpy as np
import pandas as pd

from contime.data.duplicates import text_groups
from contime.data.readers import merged_groups
from contime.errors import InputError
from contime.evaluation import folds, scores
from contime.node.contract import Examples, Progress
from contime.node.model import Model
from contime.node.training import tuning

MIN_VALIDATION = 10  # fewer held-out rows than this would choose settings by chance
LINEAR, UNTUNED_C = "logistic-regression", 3.0
Split = tuple[np.ndarray, np.ndarray]  # the positions kept, and those set aside


@dataclass(frozen=True, kw_only=True)
class Sample(Examples):
    """A user's rows, which always have groups. No split parts the rows of one."""

    groups: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        patients = None if self.patients is None else self.patients[rows]
        return type(self)(self.inputs[rows], self.labels[rows], patients, groups=self.groups[rows])


def note_groups(texts: np.ndarray, patients: np.ndarray | None) -> np.ndarray:
    """Give one number to a patient's notes and to copies of a note, for no split to part them."""
    copies = text_groups(pd.Series(texts))
    if patients is None:
        return copies
    patients = np.unique(patients, return_inverse=True)[1]
    joined = merged_groups(patients, copies)
    # A text that chains a large share of the patients together is a stock phrase, not a copy.
    return joined if np.bincount(joined).max() <= len(texts) / folds.FOLDS else patients


@dataclass(frozen=True)
class Tuned:
    model: Model
    facts: dict[str, Any]  # of the best grid point
    labels: np.ndarray  # of the rows that tuned it, which may be none
    probability: np.ndarray  # [those rows, classes], from a model that had not trained on them

    @property
    def validation(self) -> dict[str, float]:
        if not len(labels := self.labels):
            return {}
        names = "accuracy", "balanced_accuracy"
        found = {name: float(scores.score(name, labels, self.probability)[0]) for name in names}
        found["majority_accuracy"] = float(np.bincount(labels).max() / len(labels))
        return {"rows": len(labels), "auroc": scores.auroc(labels, self.probability), **found}


@dataclass(frozen=True)
class Trainer:
    method: str
    classes: int
    settings: dict[str, Any]
    grid: dict[str, list[Any]] | None
    validation_fraction: float
    seed: int
    device: str
    progress: Progress

    def fit(self, sample: Sample, c: float | None = None) -> Tuned:
        """Tune on a share of the rows. `c` is logistic regression's strength, if that is known."""
        if not 0 < (share := self.validation_fraction) < 1:
            raise InputError(f"validation_fraction must lie between 0 and 1, not {share}")
        kept, aside = folds.set_aside(sample.labels, sample.groups, share, self.seed)
        if len(aside) < MIN_VALIDATION or len(np.unique(sample.labels[kept])) < 2:
            kept, aside = np.arange(len(sample.labels)), aside[:0]
        train, held_out = sample.take(kept), sample.take(aside)
        # Tuned on its own training rows, the regression would become sure of every one.
        untuned = {"c": UNTUNED_C} if self.method == LINEAR and not len(aside) else {}
        tuning_rows = held_out if len(aside) else train
        fitted = self._tune(train, tuning_rows, untuned | self.settings, self.grid)
        model, facts = fitted.model, fitted.grid_points[fitted.best].facts
        probability = model.predict_proba(held_out.inputs)
        if self.method == LINEAR and len(aside):
            # It has no epoch to choose, so its tuning rows can now teach it too.
            chosen = self.settings | fitted.grid_points[fitted.best].params | {"c": c or facts["c"]}
            quiet = replace(self, progress=lambda done, step: None)
            model = quiet._tune(sample, held_out, chosen, {}).model
        return Tuned(model, facts, held_out.labels, probability)

    def scored(
        self, sample: Sample, splits: Sequence[Split], refit: bool
    ) -> tuple[Tuned, np.ndarray, np.ndarray]:
        """Cross-validate, and return the model, the rows set aside and their probabilities."""
        fits, probability, strengths = len(splits) + refit, [], []
        for i, (kept, aside) in enumerate(splits):
            stage = f"Fitting fold {i + 1} of {len(splits)}" if len(splits) > 1 else "Fitting"
            tuned = self._at(stage, i, fits).fit(sample.take(kept))
            probability.append(tuned.model.predict_proba(sample.inputs[aside]))
            strengths.append(tuned.facts.get("c", 1.0))
        if refit:
            # Several sets of tuning rows choose a steadier strength than one.
            c = geometric_mean(strengths) if len(splits) > 1 and not self.grid else None
            tuned = self._at("Fitting on all notes", len(splits), fits).fit(sample, c)
        return tuned, np.concatenate([aside for _, aside in splits]), np.vstack(probability)

    def _at(self, stage: str, index: int, fits: int) -> Self:
        def progress(done: float, step: str) -> None:
            self.progress((index + done) / fits, f"{stage}: {step}")

        return replace(self, progress=progress)

    def _tune(self, train: Sample, validation: Sample, settings: dict[str, Any], grid: Any) -> Any:
        return tuning.fit(
            self.method,
            train,
            validation,
            n_classes=self.classes,
            # Users act on the probabilities, which AUROC would not notice to be too timid.
            settings={"metric": "log_loss"} | settings,
            grid=grid,
            seed=self.seed,
            device=self.device,
            progress=self.progress,
        )
