"""scikit-learn classifiers for notes and images, over the same `fit` that the study uses."""

from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from contime import modelfile
from contime.errors import InputError
from contime.node import quality
from contime.node.contract import Examples, Progress
from contime.node.inputs import numbers, texts
from contime.node.model import Model
from contime.node.saliency import has_saliency, saliency, top_words
from contime.node.tuning import fit

MIN_VALIDATION = 10  # fewer held-out rows than this would choose settings by chance
TOP_WORDS, TOP_WORDS_SAMPLE = 15, 500


class _Classifier(ClassifierMixin, BaseEstimator):
    _file_kind: ClassVar[str]
    _stored: ClassVar[tuple[str, ...]] = ("validation_",)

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

    def _rows(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _describe(self, sample: np.ndarray) -> None:
        """Learn what else is worth keeping from the training rows, given in random order."""

    def fit(self, X: Any, y: Any) -> Self:
        """Hold out `validation_fraction` of each class, train on the rest and tune on those."""
        rows = self._rows(X)
        classes, labels = _encoded(y, len(rows))
        random = check_random_state(self.random_state)
        train, held_out = _split(labels, self.validation_fraction, random)
        judged = held_out if len(held_out) else train
        fitted = fit(
            self.method,
            Examples(rows[train], labels[train]),
            Examples(rows[judged], labels[judged]),
            n_classes=len(classes),
            # Users act on the probabilities, which AUROC would not notice to be too timid.
            settings={"metric": "log_loss"} | dict(self.settings or {}),
            grid=self.grid,
            seed=random.randint(2**31 - 1),
            device=self.device,
            progress=self.progress,
        )
        self.classes_, self.model_, self.trials_ = classes, fitted.model, fitted.trials
        self.validation_ = _scores(labels[held_out], self.model_.predict_proba(rows[held_out]))
        self._describe(rows[train])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """[n, classes], in the order of `classes_`."""
        check_is_fitted(self)
        return self.model_.predict_proba(self._rows(X))

    def predict(self, X: Any) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(1)
        return self.classes_[chosen]

    def saliency(self, X: Any, label: Any = None) -> Any:
        """Integrated gradients for `label`, or for each row's predicted class."""
        check_is_fitted(self)
        known = self.classes_.tolist()
        if label is not None and label not in known:
            raise InputError(f"label {label!r} is not one of {known}")
        return saliency(self.model_, self._rows(X), None if label is None else known.index(label))

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        arrays, model = self.model_.state()
        params = {k: v for k, v in self.get_params().items() if k not in ("device", "progress")}
        stored = {name: getattr(self, name) for name in self._stored}
        settings = {"model": model, "params": params, "classes": self.classes_, "fitted": stored}
        modelfile.save(path, self._file_kind, arrays, _plain(settings))

    @classmethod
    def load(cls, path: str | Path, device: str = "auto") -> Self:
        arrays, settings = modelfile.load(path, cls._file_kind)
        self = cls(**settings["params"], device=device)
        self.model_ = Model.from_state(arrays, settings["model"], device)
        self.classes_ = np.array(settings["classes"])
        for name in cls._stored:
            setattr(self, name, settings["fitted"][name])
        return self


class TextClassifier(_Classifier):
    """Classifies notes: a list or Series of strings, or a DataFrame with a `text` column.

    `method` names a module of `contime.node.methods`, and `settings` overrides its defaults.
    `grid` maps settings to the values to try on held-out rows; None takes the method's own.
    `progress` is called with the fraction done and a message.

    After `fit`, `validation_` holds the scores on the held-out rows (empty if there were too few)
    and `top_words_` each class's most telling words with their mean saliency.
    """

    _file_kind = "text"
    _stored = ("validation_", "top_words_")

    def _rows(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            if "text" not in X and X.shape[1] != 1:
                raise InputError(f"the table needs a column 'text'; it has {list(X.columns)}")
            X = X["text"] if "text" in X else X.iloc[:, 0]
        elif isinstance(X, np.ndarray) and X.shape[1:] == (1,):
            X = X[:, 0]
        return np.array(texts(X), dtype=object)

    def _describe(self, sample: np.ndarray) -> None:
        notes, explained = sample[:TOP_WORDS_SAMPLE], has_saliency(self.model_)
        self.top_words_ = top_words(self.model_, notes, TOP_WORDS) if explained else []

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class ImageClassifier(_Classifier):
    """Classifies grey images [n, height, width], or flat rows [n, d], in any unit of brightness.

    The parameters are those of `TextClassifier`.
    """

    _file_kind = "image"

    def _rows(self, X: Any) -> np.ndarray:
        images = numbers(X)
        if images.ndim == 4 and images.shape[3] == 1:
            images = images[..., 0]
        if images.ndim not in (2, 3) or 0 in images.shape[1:]:
            raise InputError(f"images must be grey, [n, height, width]; these are {images.shape}")
        return images

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _encoded(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    if np.shape(y) not in ((rows,), (rows, 1)):
        raise InputError(f"there are {rows} rows, but the labels have shape {np.shape(y)}")
    given = np.asarray(y, dtype=object).ravel()
    if (missing := pd.isna(given)).any():
        raise InputError(f"the label at position {missing.argmax()} is missing")
    if len({isinstance(label, str) for label in given}) > 1:
        raise InputError("the labels mix text and numbers")
    classes, labels = np.unique(np.array(given.tolist()), return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"the labels need two classes or more, and have {classes.tolist()}")
    if classes.dtype.kind == "f" and type_of_target(classes) == "continuous":
        raise InputError("the labels are continuous numbers, not classes")
    return classes, labels


def _split(
    labels: np.ndarray, fraction: float, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Stratified, but unlike scikit-learn's it accepts a class of one row, and trains on it."""
    if not 0 < fraction < 1:
        raise InputError(f"validation_fraction must lie between 0 and 1, not {fraction}")
    order = random.permutation(len(labels))
    rank = pd.Series(order).groupby(labels[order]).cumcount().to_numpy()
    counts = np.bincount(labels)
    held = rank < np.minimum(np.round(fraction * counts), counts - 1)[labels[order]]
    held &= held.sum() >= MIN_VALIDATION
    return order[~held], order[held]


def _scores(labels: np.ndarray, probability: np.ndarray) -> dict[str, float]:
    if len(labels) == 0:
        return {}
    scores = {name: score(labels, probability) for name, score in quality.SCORES.items()}
    majority = float(np.bincount(labels).max() / len(labels))
    return {"rows": len(labels), **scores, "majority_accuracy": majority}


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays as JSON's."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
