"""Rolling risk as a scikit-learn style estimator."""

from dataclasses import KW_ONLY, asdict, dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from contime.data.readers import Horizon
from contime.early.base_estimator import SeriesEstimator, reading_parameters
from contime.errors import InputError
from contime.risk import explanation, fitting
from contime.risk.alarms import AlarmGoal
from contime.risk.assessment import RiskAssessment, evaluate_cohort
from contime.risk.predictor import RiskPredictor
from contime.risk.stream import RiskStream


@dataclass(eq=False, repr=False)
class RiskModel(SeriesEstimator):
    """Gives, at any time in a stay, the probability of an event soon after, and raises alarms.

    `X` is a long or wide table: a frame, a file or a folder. Events come from the column
    `event_time`, or from a label in each row. A stay that ends with no event counts as having
    none. The reading options are those of `SeriesEstimator`.

    Args:
        within: How soon the event must come: a number on the data's clock, or such as "6h".
        sensitivity: Set the threshold to alarm in time for this share of the events.
        alarms_per_day: Or set it to raise at most so many alarms per patient-day.
        threshold: Or alarm above this risk. By default it is the share of positive rows.
        snooze: The quiet time after an alarm: `within`, or less if `sensitivity` needs that.

    Attributes:
        assessment_: Scores on held-out stays, or on the sample of `tune`; otherwise None.
        predictor_: The fitted classifier, with how it reads its input and when it alarms.
    """

    within: Horizon = None
    _: KW_ONLY
    sensitivity: float | None = None
    alarms_per_day: float | None = None
    threshold: float | None = None
    snooze: Horizon = None

    def fit(self, X: Any, y: Any = None, static: Any = None) -> Self:
        """Fit on stays. `y` is a table of event times or labels, unless `X` holds them."""
        if self.within is None:
            raise InputError("say how soon the event must come, with within=6 or within='6h'")
        goal, seed = AlarmGoal(self.sensitivity, self.alarms_per_day, self.threshold), self._seed()
        read = self._read_training(X, y, static, rolling=True)
        progress = self.progress or (lambda step, done: None)
        self.predictor_, found = fitting.fit(*read, self.within, self.snooze, goal, seed, progress)
        self.assessment_: RiskAssessment | None = found
        return self

    def predict(self, X: Any, static: Any = None) -> pd.DataFrame:
        """Give the columns `id`, `time`, `risk` and `alarm`, with a row for each id and time."""
        table = self._fitted().predict(self._read(X, static))
        if self.predictor_.schema.timeline.timestamps:
            table["time"] = pd.to_datetime(table["time"])
        return table

    def explain(self, X: Any, static: Any = None, at: str = "last") -> explanation.RiskExplanation:
        """Split each stay's "last" or "peak" risk into contributions: see `table()`."""
        return explanation.explain(self._fitted(), self._read(X, static), at)

    def evaluate(
        self, X: Any, y: Any = None, static: Any = None, by: str | None = None, against: Any = None
    ) -> RiskAssessment:
        """Score the risks and alarms. `by` names subgroups' column; `against` is another model."""
        return evaluate_cohort(self._fitted(), self._reader(X, y, static, by), self._rival(against))

    def score(self, X: Any, y: Any = None, static: Any = None) -> float:
        """Give the AUROC over all rows."""
        auroc = self.evaluate(X, y, static).auroc
        return float("nan" if auroc is None else auroc)

    def tune(
        self,
        data: Any = None,
        labels: Any = None,
        static: Any = None,
        *,
        sensitivity: float | None = None,
        alarms_per_day: float | None = None,
        threshold: float | None = None,
        snooze: Horizon = None,
    ) -> Self:
        """Change when it alarms, and with data recalibrate it too. What is not given stays."""
        goal = AlarmGoal.given(sensitivity, alarms_per_day, threshold)
        cohort = self._local_sample(data, labels, static)
        self.predictor_, _, self.assessment_ = fitting.tune(self._fitted(), goal, snooze, cohort)
        snooze = self.snooze if snooze is None else snooze
        return self.set_params(**asdict(self.predictor_.goal), snooze=snooze)

    def stream(self, static: Any = None, *, state: str | Path | None = None) -> RiskStream:
        """Open a stream of live, interleaved stays, which gives the rows of `predict`."""
        dates = self.dialect.dates if self.dialect else None
        return RiskStream(self._fitted(), dates, static=self._static(static), state=state)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        predictor = RiskPredictor.load(path)
        reading, timeline = predictor.schema.reading, predictor.schema.timeline
        given = reading_parameters(reading)
        for name in ("within", "snooze"):
            length = getattr(predictor, name)
            given[name] = f"{length}s" if timeline.timestamps and length else length
        loaded = cls(
            **given | asdict(predictor.goal),
            origin="auto" if reading.start else timeline.origin,
            random_state=predictor.seed,
        )
        loaded.predictor_, loaded.assessment_ = predictor, None
        return loaded
