"""Early classification as a scikit-learn estimator."""

from dataclasses import KW_ONLY, asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from contime.data.readers import Horizon
from contime.early import encoders, methods
from contime.early.base_estimator import SeriesEstimator, reading_parameters
from contime.early.contract import Goal
from contime.early.explain import explanation
from contime.early.predictor import EarlyPredictor
from contime.early.scoring.assessment import EarlyAssessment, evaluate_cohort, tune_on_cohort
from contime.early.scoring.held_out import LabelledSeries
from contime.early.scoring.operating_point import goal_of
from contime.early.sklearn_validation import checked_pair
from contime.early.stream.stream import Stream
from contime.early.training import Trainer, new_card
from contime.errors import InputError
from contime.evaluation import folds
from contime.evaluation.flagging import Flagging
from contime.evaluation.tuning import LocalTuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EARLINESS = 0.25


@dataclass(eq=False, repr=False)
class EarlyClassifier(ClassifierMixin, SeriesEstimator):
    """Classifies each series as soon as it is worth stopping.

    `X` is a long or wide table (a frame, a file or a folder) or an array [series, channels, steps].
    Results have one row per series, in the order in which `X` first names them. The reading options
    are those of `SeriesEstimator`.

    Args:
        method: A halting method: "lookahead", "stop-and-hop", "earliest", "e-gru" or "preset".
        encoder: "gru-d", "ode-rnn" or a study's own. None is the method's own: lookahead's
            trees, or else GRU-D.
        earliness: The wanted mean halt time, as a fraction of the horizon; 0.25 if neither this
            nor `delay_price` is given.
        delay_price: In place of `earliness`: the cost of the whole timeline, in errors.
        sensitivity, alarm_rate, miss_cost, threshold: When to flag; one of them at most.
        balanced: Without those: label with the class most raised above its base rate, or if
            False with the likeliest.
        horizon: The timeline's length, in the unit of the times, or such as "48h" for timestamps.
        holdout: None cross-validates for `assessment_`; a share scores on one split; 0 skips it.
        refit: If False, score on one split and keep the very model that was scored.

    Attributes:
        classes_: The classes, in the order of `predict_proba`'s columns.
        assessment_: Held-out quality; None with `holdout=0`, or after `load` or `tune`.
        tuning_: What the local sample gave, if the last `tune` had one: see its `summary()`.
        predictor_: The fitted method, with how it reads its input and its operating point.
    """

    method: str = "lookahead"
    _: KW_ONLY
    encoder: str | None = None
    earliness: float | None = None
    delay_price: float | None = None
    sensitivity: float | None = None
    alarm_rate: float | None = None
    miss_cost: float | None = None
    threshold: float | None = None
    balanced: bool = True
    horizon: Horizon = None
    holdout: float | None = None
    refit: bool = True
    device: str = "auto"

    def fit(self, X: Any, y: Any = None, static: Any = None) -> Self:
        """Fit and score a model.

        `y` is a table, a Series or mapping by id, one label per series, or a column of `X`.
        """
        goal = goal_of(self.earliness, self.delay_price) or Goal(EARLINESS)
        flagging = Flagging(
            self.sensitivity, self.alarm_rate, self.miss_cost, self.balanced, self.threshold
        )
        share, seed = folds.scoring_share(self.holdout, self.refit), self._seed()
        # An unknown method or encoder is refused before any file is read.
        methods.get(self.method)
        if self.encoder is not None:
            encoders.module_name(self.encoder)

        X, y = checked_pair(X, y)
        schema, cohort = self._read_training(X, y, static, horizon=self.horizon)
        assert cohort.labels is not None
        classes = np.unique(cohort.labels)
        flagging.check(len(classes))
        data = LabelledSeries.of(cohort, names := classes.tolist())
        files = (str(given) for given in (y, X) if isinstance(given, str | Path))
        folds.require_examples(next(files, "y"), names, data.labels, data.groups)

        card = new_card(self.method, self.encoder, schema, names)
        card = replace(card, sample_left_out=cohort.left_out, notes=list(cohort.notes))
        progress = self.progress or (lambda step, done: None)
        trainer = Trainer(card, schema, goal, flagging, seed, self.device, progress)
        predictor, self.assessment_ = trainer.fit(data, share, self.refit)
        timeline = schema.timeline
        fitted_with = {
            "horizon": f"{timeline.horizon}s" if timeline.timestamps else timeline.horizon,
            "origin": "auto" if timeline.origin == "start" else timeline.origin,
            "holdout": None if self.holdout is None else float(self.holdout),
            "refit": bool(self.refit),
            "random_state": seed,
        }
        self.predictor_, self.classes_ = replace(predictor, fitted_with=fitted_with), classes
        self.tuning_: LocalTuning | None = None
        return self

    def decide(self, X: Any, static: Any = None) -> pd.DataFrame:
        """Decide each series: the columns `id`, `label`, `halt_time`, `stopped` and `p_<class>`."""
        cohort = self._read(X, static)
        decisions = self.predictor_.decide(cohort)
        if self.predictor_.schema.timeline.timestamps:
            decisions["halt_time"] = pd.to_datetime(decisions["halt_time"])
        return decisions.iloc[cohort.appearance].reset_index(drop=True)

    def predict(self, X: Any, static: Any = None) -> np.ndarray:
        """Give each series' label, or None for a series with no observation."""
        labels = self.decide(X, static)["label"]
        return labels.to_numpy(object if labels.hasnans else self.classes_.dtype)

    def predict_proba(self, X: Any, static: Any = None) -> np.ndarray:
        """Give the probabilities [series, classes] at each series' halt time."""
        return self.decide(X, static).iloc[:, -len(self.classes_) :].to_numpy(copy=True)

    def trajectory(self, X: Any, static: Any = None) -> pd.DataFrame:
        """Tabulate `id`, `time` and `p_<class>`: the risk at each observation and the halt."""
        cohort = explanation.in_given_order(self._read(X, static))
        risks = explanation.trajectory(self.predictor_, cohort)
        if self.predictor_.schema.timeline.timestamps:
            risks["time"] = pd.to_datetime(risks["time"])
        return risks

    def explain(self, X: Any, static: Any = None) -> explanation.Explanation:
        """Split each decision into its variables' parts: see `table()` and `importance()`."""
        cohort = explanation.in_given_order(self._read(X, static))
        return explanation.explain(self.predictor_, cohort)

    def score(self, X: Any, y: Any, sample_weight: Any = None, static: Any = None) -> float:
        """Give the accuracy of `predict`, with `y` in any form that `fit` takes."""
        cohort = self._reader(X, y, static)(self.predictor_.schema)
        assert cohort.labels is not None
        right = self.predictor_.decide(cohort)["label"].map(str) == cohort.labels.astype(str)
        return float(np.average(right.to_numpy()[cohort.appearance], weights=sample_weight))

    def evaluate(
        self, X: Any, y: Any = None, static: Any = None, by: str | None = None, against: Any = None
    ) -> EarlyAssessment:
        """Score the model on labelled series, with intervals, as a live system would do.

        `by` names a column of subgroups. `against` is another fitted `EarlyClassifier`, or its
        file, from which to give paired differences.
        """
        read, other = self._reader(X, y, static, by), self._rival(against)
        found = evaluate_cohort(self.predictor_, read, other)
        data = Path(X).name if isinstance(X, str | Path) else None
        return replace(found, data_name=data, against_name=other and other.method)

    def tune(
        self,
        data: Any = None,
        labels: Any = None,
        static: Any = None,
        *,
        earliness: float | None = None,
        delay_price: float | None = None,
        sensitivity: float | None = None,
        alarm_rate: float | None = None,
        miss_cost: float | None = None,
        threshold: float | None = None,
        balanced: bool | None = None,
    ) -> Self:
        """Move this model to another operating point. What is not given stays.

        With `data` and `labels`, as `fit` takes `X` and `y`, it is recalibrated on that sample,
        which also sets its threshold.
        """
        check_is_fitted(self)
        goal = goal_of(earliness, delay_price)
        targets = {"sensitivity": sensitivity, "alarm_rate": alarm_rate, "miss_cost": miss_cost}
        flagging = Flagging.given(balanced, **targets, threshold=threshold)
        if cohort := self._local_sample(data, labels, static):
            self.predictor_, self.tuning_ = tune_on_cohort(self.predictor_, cohort, goal, flagging)
        else:
            self.predictor_, self.tuning_ = self.predictor_.tuned(goal, flagging), None
        self.assessment_ = None
        return self.set_params(**_operating_point(self.predictor_))

    def stream(
        self, static: Any = None, *, state: str | Path | None = None, watch: bool = False
    ) -> Stream:
        """Open a stream that takes live, interleaved series and decides as `decide` does."""
        dates = self.dialect.dates if self.dialect else None
        return Stream(self._fitted(), dates, static=self._static(static), state=state, watch=watch)

    def plot_tradeoff(self) -> "Figure":
        """Draw held-out AUROC against earliness, beside preset halting."""
        check_is_fitted(self)
        if self.assessment_ is None:
            raise InputError("this model has no fresh scores to plot: use evaluate(X, y).plot()")
        return self.assessment_.plot()

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model file, with the parameters that it was fitted and tuned with."""
        predictor = EarlyPredictor.load(path)
        reading = reading_parameters(predictor.schema.reading)
        params = predictor.fitted_with | reading | _operating_point(predictor)
        loaded = cls(predictor.method, encoder=predictor.card.encoder, **params)
        text = isinstance(predictor.classes[0], str)
        loaded.classes_ = np.array(predictor.classes, object if text else None)
        loaded.predictor_, loaded.assessment_, loaded.tuning_ = predictor, None, None
        return loaded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags


def _operating_point(predictor: EarlyPredictor) -> dict[str, Any]:
    return asdict(predictor.goal) | asdict(predictor.flagging)
