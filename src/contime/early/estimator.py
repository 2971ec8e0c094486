"""Early classification as a scikit-learn estimator."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from contime.data.readers import Dialect, Observations, Timeline, read_observations
from contime.data.readers.timeline import Horizon
from contime.data.series import SeriesSet
from contime.early import methods
from contime.early.assessment import assess
from contime.early.contract import Progress, Task
from contime.early.predictor import Predictor
from contime.early.stream import Stream
from contime.early.targets import targets
from contime.errors import InputError
from contime.holdout import HELD_OUT, require_examples, set_aside

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VALIDATION = 0.2


class EarlyClassifier(ClassifierMixin, BaseEstimator):
    """Classifies each series as soon as it is worth stopping.

    `X` is a long or wide table (a DataFrame or a path) or an array [series, channels, steps].
    Results have one row per series, in the order in which `X` first names them.

    Args:
        method: A halting method: "lookahead", "stop-and-hop", "earliest", "e-gru" or "preset".
        earliness: The wanted mean halt time, as a fraction of the horizon.
        horizon: The timeline's length, in the unit of the times, or such as "48h" for timestamps.
        origin: Where numeric times count from: "zero", each series' "first", or "auto".
        balanced: Label with the class most raised above its base rate, not the likeliest.
        holdout: The share of series kept from fitting and tuning for `assessment_`; 0 for none.
        refit: After that assessment, fit again on all series.
        dialect: How to read text that leaves its decimal mark or its dates open.
        progress: Called with what is being done and the fraction of it that is done.

    Attributes:
        classes_: The classes, in the order of `predict_proba`'s columns.
        assessment_: Held-out quality and earliness; None with `holdout=0` or after `load`.
        predictor_: The fitted method, with its timeline and variables.
    """

    def __init__(
        self,
        method: str = "lookahead",
        *,
        earliness: float = 0.25,
        horizon: Horizon = None,
        origin: str = "auto",
        balanced: bool = False,
        holdout: float = HELD_OUT,
        refit: bool = True,
        device: str = "auto",
        random_state: int = 0,
        dialect: Dialect | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.method = method
        self.earliness = earliness
        self.horizon = horizon
        self.origin = origin
        self.balanced = balanced
        self.holdout = holdout
        self.refit = refit
        self.device = device
        self.random_state = random_state
        self.dialect = dialect
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        """`y` is a table `id,label`, a Series or mapping by id, or one label per series."""
        self._check_parameters()
        observations = self._read(X)
        classes, labels = np.unique(self._targets(X, observations, y), return_inverse=True)
        require_examples(str(y) if isinstance(y, str | Path) else "y", classes.tolist(), labels)
        timeline = Timeline.infer(observations, self.horizon, self.origin)
        series = timeline.series(observations)
        del observations  # it holds the whole file, which training would only add to

        assessment = None
        if self.holdout:
            kept, aside = set_aside(labels, self.holdout, self.random_state)
            predictor = self._train("Fitting", series.take(kept), labels[kept], classes, timeline)
            assessment = assess(predictor, series.take(aside), labels[aside])
        if self.refit or not self.holdout:
            predictor = self._train("Fitting on all series", series, labels, classes, timeline)
        self.classes_, self.predictor_, self.assessment_ = classes, predictor, assessment
        return self

    def decide(self, X: Any) -> pd.DataFrame:
        """The columns `id`, `label`, `halt_time`, `stopped` and `p_<class>`."""
        check_is_fitted(self)
        observations = self._read(X)
        decisions = self.predictor_.decide(observations)
        if observations.timestamps:
            decisions["halt_time"] = pd.to_datetime(decisions["halt_time"])
        return decisions.iloc[observations.appearance].reset_index(drop=True)

    def predict(self, X: Any) -> np.ndarray:
        return self.decide(X)["label"].to_numpy(self.classes_.dtype)

    def predict_proba(self, X: Any) -> np.ndarray:
        """[series, classes] at each series' halt time."""
        return self.decide(X).iloc[:, -len(self.classes_) :].to_numpy(copy=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, with `y` in any form that `fit` takes."""
        observations = self._read(X)
        truth = self._targets(X, observations, y)[observations.appearance]
        return accuracy_score(truth, self.predict(X), sample_weight=sample_weight)

    def stream(self) -> Stream:
        """A watcher of live, interleaved series that decides as `decide` does."""
        check_is_fitted(self)
        return Stream(self.predictor_, self.dialect.dates if self.dialect else None)

    def plot_tradeoff(self) -> "Figure":
        """Held-out AUROC against earliness, beside preset halting."""
        from contime.early.tradeoff import draw

        check_is_fitted(self)
        if self.assessment_ is None:
            raise InputError("the trade-off plot needs a fresh fit with holdout above 0")
        timeline = self.predictor_.timeline
        return draw(self.assessment_, timeline.duration(timeline.horizon))

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        timeline = self.predictor_.timeline
        self.predictor_.save(
            path,
            {
                "earliness": float(self.earliness),
                "horizon": f"{timeline.horizon}s" if timeline.timestamps else timeline.horizon,
                "origin": timeline.origin,
                "balanced": bool(self.balanced),
                "holdout": float(self.holdout),
                "refit": bool(self.refit),
                "random_state": int(self.random_state),
            },
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        predictor, parameters = Predictor.load(path)
        loaded = cls(predictor.method, **parameters)
        text = isinstance(predictor.classes[0], str)
        loaded.classes_ = np.array(predictor.classes, object if text else None)
        loaded.predictor_, loaded.assessment_ = predictor, None
        return loaded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        methods.get(self.method)
        if not 0 < self.earliness <= 1:
            raise InputError(f"earliness is a fraction above 0 and up to 1, not {self.earliness}")
        if not 0 <= self.holdout < 0.5:
            raise InputError(f"holdout is a fraction from 0 to below 0.5, not {self.holdout}")
        if not isinstance(self.random_state, int | np.integer) or self.random_state < 0:
            raise InputError(f"the seed is a whole number from 0 up, not {self.random_state}")

    def _read(self, X: Any) -> Observations:
        return read_observations(X, self.dialect or Dialect())

    def _targets(self, X: Any, observations: Observations, y: Any) -> np.ndarray:
        by_position = isinstance(X, np.ndarray | list)
        return targets(observations, y, self.dialect or Dialect(), by_position)

    def _train(
        self,
        stage: str,
        series: SeriesSet,
        labels: np.ndarray,
        classes: np.ndarray,
        timeline: Timeline,
    ) -> Predictor:
        def report(step: str, fraction: float) -> None:
            if self.progress:
                self.progress(f"{stage}: {step}", fraction)

        train, validation = set_aside(labels, VALIDATION, self.random_state)
        task = Task(
            series.take(train),
            labels[train],
            series.take(validation),
            labels[validation],
            len(classes),
            timeline.horizon,
            int(self.random_state),
            self.device,
        )
        report("starting", 0)
        weights = len(labels) / np.bincount(labels) if self.balanced else np.ones(len(classes))
        return Predictor(
            self.method,
            methods.get(self.method).fit(task, self.earliness, report),
            timeline,
            series.variables,
            tuple(classes.tolist()),
            tuple(weights.tolist()),
        )
