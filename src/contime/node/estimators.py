"""`ImageClassifier`, and the scikit-learn base class that it shares with `TextClassifier`."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from contime.errors import InputError
from contime.evaluation import folds, scores
from contime.evaluation.flagging import Flagging, RiskDistribution
from contime.models.card import Card
from contime.node.contract import Examples, Progress
from contime.node.explain.saliency import saliency
from contime.node.inputs import numbers, one_each
from contime.node.model import Model
from contime.node.text_predictor import TextPredictor
from contime.node.training import tuning

LINEAR, UNTUNED_C = "logistic-regression", 3.0
MIN_VALIDATION = 10  # fewer held-out rows than this would choose settings by chance
_NOT_SAVED = ("device", "progress", "dialect")


@dataclass(frozen=True)
class Tuned:
    """A model, with its predictions for the rows that tuned it."""

    model: Model
    c: float | None  # the strength that logistic regression's tuning chose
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


@dataclass(eq=False, repr=False)
class NodeClassifier(ClassifierMixin, BaseEstimator):
    """The base class of `TextClassifier` and `ImageClassifier`: tuning, prediction and files."""

    _kind: ClassVar[str]
    method: str = "latent-ode"
    settings: dict[str, Any] | None = None
    grid: dict[str, list[Any]] | None = None
    validation_fraction: float = 0.15
    device: str = "auto"
    random_state: int | None = 0
    progress: Progress | None = None

    @property
    def predictor(self) -> TextPredictor:
        check_is_fitted(self)
        return self.predictor_

    @property
    def classes_(self) -> np.ndarray:
        return self.predictor.classes

    @property
    def model_(self) -> Model:
        return self.predictor.model

    @property
    def validation_(self) -> dict[str, float]:
        return self.predictor.validation

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predictor.choose(self.predict_proba(X))]

    def inspect(self) -> Card:
        return self.predictor.card

    def save(self, path: str | Path) -> None:
        """Write the model file, with the parameters as they were when it was fitted."""
        self.predictor.save(path)

    @classmethod
    def load(cls, path: str | Path, device: str = "auto") -> Self:
        predictor = TextPredictor.load(path, cls._kind, device)
        self = cls(**predictor.params, device=device)
        self.predictor_ = predictor
        return self

    def _method(self) -> tuple[str, dict[str, Any]]:
        """Give the method's name, and the settings in which this estimator differs from it."""
        return self.method, {}

    def _seed(self) -> int:
        return check_random_state(self.random_state).randint(2**31 - 1)

    def _report(self, done: float, step: str) -> None:
        if self.progress:
            self.progress(done, step)

    def _tuned(
        self, sample: Examples, classes: int, seed: int, progress: Progress, c: float | None = None
    ) -> Tuned:
        """Tune on a share of the rows. `c` is logistic regression's strength, if that is known."""
        if not 0 < (share := self.validation_fraction) < 1:
            raise InputError(f"validation_fraction must lie between 0 and 1, not {share}")
        method, defaults = self._method()
        # Users act on the probabilities, which AUROC would not notice to be too timid.
        settings = {"metric": "log_loss"} | defaults | dict(self.settings or {})
        kept, aside = folds.set_aside(sample.labels, sample.groups, share, seed)
        train, held_out = sample.take(kept), sample.take(aside)
        rows = train, held_out
        if len(aside) < MIN_VALIDATION or len(np.unique(train.labels)) < 2:
            rows, held_out = (sample, sample), sample.take(aside[:0])
            # Tuned on its own training rows, the regression would become sure of every one.
            settings = {"c": UNTUNED_C} | settings if method == LINEAR else settings
        fit = partial(tuning.fit, method, n_classes=classes, seed=seed, device=self.device)
        fitted = fit(*rows, settings=settings, grid=self.grid, progress=progress)
        model, best = fitted.model, fitted.grid_points[fitted.best]
        probability = model.predict_proba(held_out.inputs)
        if method == LINEAR and len(held_out.labels):
            # It has no epoch to choose, so its tuning rows can now teach it too.
            settings |= best.params | {"c": c or best.facts["c"]}
            model = fit(sample, held_out, settings=settings, grid={}).model
        return Tuned(model, best.facts.get("c"), held_out.labels, probability)

    def _params(self) -> dict[str, Any]:
        """The parameters to save: those of the model, and not of this machine or call."""
        params = deepcopy({k: v for k, v in self.get_params().items() if k not in _NOT_SAVED})
        seeded = isinstance(self.random_state, int | np.integer)
        return params | {"random_state": self.random_state if seeded else None}

    def _target(self, label: Any) -> int | None:
        known = self.classes_.tolist()
        if label is not None and label not in known:
            raise InputError(f"label {label!r} is not one of {known}")
        return None if label is None else known.index(label)


class ImageClassifier(NodeClassifier):
    """Classifies grey images [n, height, width], or flat rows [n, d], in any unit of brightness.

    `method` names a module of `contime.node.methods`, and `settings` overrides its defaults.
    `grid` maps settings to the values to try on the `validation_fraction` of the rows; None takes
    the method's own. `progress` is called with the fraction done and a message.

    After `fit`, `validation_` holds the scores on those rows, or nothing if they were too few.
    """

    _kind = "image"

    def fit(self, X: Any, y: Any) -> Self:
        images = _images(X)
        classes, labels = encoded(y, len(images))
        sample = Examples(images, labels, groups=np.arange(len(labels)))
        tuned = self._tuned(sample, len(classes), self._seed(), self._report)
        weights = (1.0,) * len(classes)
        risks = RiskDistribution(tuple(np.bincount(labels).tolist()), None)
        card = Card("image", self.method, classes).flagged(Flagging(balanced=False), weights, risks)
        self.predictor_ = TextPredictor(
            tuned.model, card, weights, risks, tuned.validation, self._params()
        )
        self.n_features_in_ = images.shape[1]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(_images(X))

    def saliency(self, X: Any, label: Any = None) -> np.ndarray:
        """Integrated gradients of each pixel, for `label` or for each row's predicted class."""
        return saliency(self.model_, _images(X), self._target(label))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _images(X: Any) -> np.ndarray:
    images = numbers(X)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if images.ndim not in (2, 3) or 0 in images.shape[1:]:
        raise InputError(f"images must be grey, [n, height, width]; these are {images.shape}")
    return images


def encoded(y: Any, rows: int) -> tuple[list[Any], np.ndarray]:
    """Check the labels, and return the sorted classes and each row's position among them."""
    given = one_each(y, "y", rows)
    if (missing := given.isna()).any():
        raise InputError(f"the label at position {missing.argmax()} is missing")
    if len({isinstance(label, str) for label in given}) > 1:
        raise InputError("the labels mix text and numbers")
    classes, labels = np.unique(np.array(given.tolist()), return_inverse=True)
    if len(classes) < 2:
        has = f"one class, {classes[0].item()!r}" if len(classes) else "none"
        raise InputError(f"the labels need two classes or more, and have {has}")
    if classes.dtype.kind == "f" and type_of_target(classes) == "continuous":
        raise InputError("the labels are continuous numbers, not classes")
    return classes.tolist(), labels
