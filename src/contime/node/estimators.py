"""`ImageClassifier`, and the scikit-learn base class that it shares with `TextClassifier`."""

from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from contime.errors import InputError
from contime.evaluation.flagging import Flagging, RiskDistribution
from contime.models.card import Card
from contime.node.contract import Progress
from contime.node.explain.saliency import saliency
from contime.node.inputs import numbers
from contime.node.model import Model
from contime.node.text_predictor import TextPredictor
from contime.node.training.trainer import Sample, Trainer

_NOT_SAVED = ("device", "progress", "dialect")


class NodeClassifier(ClassifierMixin, BaseEstimator):
    """The base class of `TextClassifier` and `ImageClassifier`: prediction, saving and loading."""

    _kind: ClassVar[str]
    predictor_: TextPredictor

    def __init__(
        self,
        method: str = "latent-ode",
        settings: dict[str, Any] | None = None,
        grid: dict[str, list[Any]] | None = None,
        validation_fraction: float = 0.15,
        device: str = "auto",
        random_state: int | None = 0,
        progress: Progress | None = None,
    ) -> None:
        self.method = method
        self.settings = settings
        self.grid = grid
        self.validation_fraction = validation_fraction
        self.device = device
        self.random_state = random_state
        self.progress = progress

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

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict probabilities [n, classes], in the order of `classes_`."""
        raise NotImplementedError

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

    def _trainer(self, method: str, classes: int, defaults: dict[str, Any]) -> Trainer:
        return Trainer(
            method,
            classes,
            defaults | dict(self.settings or {}),
            self.grid,
            self.validation_fraction,
            check_random_state(self.random_state).randint(2**31 - 1),
            self.device,
            self.progress or (lambda done, step: None),
        )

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
        trainer = self._trainer(self.method, len(classes), {})
        tuned = trainer.fit(Sample(images, labels, groups=np.arange(len(labels))))
        weights, risks = (
            (1.0,) * len(classes),
            RiskDistribution(tuple(np.bincount(labels).tolist()), None),
        )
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
    if (shape := np.asarray(y, dtype=object).shape) not in ((rows,), (rows, 1)):
        raise InputError(f"y should be a 1d array of labels for the {rows} rows, not {shape}")
    given = np.asarray(y, dtype=object).ravel()
    if (missing := pd.isna(given)).any():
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
