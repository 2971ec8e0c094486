"""Rolling risk as a scikit-learn style estimator."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from contime.data.readers import Cohort, Dialect, Horizon, Reading, Schema, read_labelled, read_new
from contime.early.contract import Progress
from contime.errors import InputError
from contime.models.card import Card
from contime.risk import explanation, fitting
from contime.risk.alarms import AlarmGoal
from contime.risk.assessment import RiskAssessment, evaluate_cohort
from contime.risk.predictor import RiskPredictor
from contime.risk.stream import RiskStream

_READING = [field.name for field in fields(Reading) if field.name not in ("text", "dialect")]


@dataclass(eq=False, repr=False)
class RiskModel(BaseEstimator):
    """Gives, at any time in a stay, the probability of an event soon after, and raises alarms.

    `X` is a long or wide table: a frame, a file or a folder. Events come from the column
    `event_time`, or from a label in each row. A stay that ends with no event counts as having
    none. A method's own `static` stands in for the parameter of that name.

    Args:
        within: How soon the event must come: a number on the data's clock, or such as "6h".
        sensitivity: Set the threshold to alarm in time for this share of the events.
        alarms_per_day: Or set it to raise at most so many alarms per patient-day.
        threshold: Or alarm above this risk. By default it is the share of positive rows.
        snooze: The quiet time after an alarm; by default `within`.
        origin: Where numeric times count from: "zero", each stay's "first", or "auto".
        id, time, variable, value, unit, label, positive, static, start, event_time, until, group,
            padding, ignore, use, missing: The reading options of the command line.
        dialect: How to read text that leaves its decimal mark or its dates open.
        progress: Called with what is being done and the fraction of it that is done.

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
    origin: str = "auto"
    id: str | None = None
    time: str | Sequence[str] | None = None
    variable: str | None = None
    value: str | Sequence[str] | None = None
    unit: str | None = None
    label: str | None = None
    positive: Any = None
    static: Any = None
    start: str | None = None
    event_time: str | None = None
    until: str | None = None
    group: str | None = None
    padding: str | None = None
    ignore: Sequence[str] | None = ()
    use: Sequence[str] | None = ()
    missing: Sequence[Any] | None = ()
    random_state: int = 0
    dialect: Dialect | None = None
    progress: Progress | None = None

    def fit(self, X: Any, y: Any = None, static: Any = None) -> Self:
        """Fit on stays. `y` is a table of event times or labels, unless `X` holds them."""
        if self.within is None:
            raise InputError("say how soon the event must come, with within=6 or within='6h'")
        options = {name: getattr(self, name) for name in _READING}
        self.assessment_: RiskAssessment | None
        self.predictor_, self.assessment_ = fitting.fit(
            X,
            y,
            self._static(static),
            Reading(**options, dialect=self.dialect or Dialect()),
            within=self.within,
            snooze=self.snooze,
            goal=AlarmGoal(self.sensitivity, self.alarms_per_day, self.threshold),
            origin=self.origin,
            seed=self.random_state,
            progress=self.progress or (lambda step, done: None),
        )
        return self

    def predict(self, X: Any, static: Any = None) -> pd.DataFrame:
        """Give the columns `id`, `time`, `risk` and `alarm`, with a row for each id and time."""
        cohort = self._read(X, static)
        table = self.predictor_.predict(cohort)
        if self.predictor_.schema.timeline.timestamps:
            table["time"] = pd.to_datetime(table["time"])
        return table

    def explain(self, X: Any, static: Any = None, at: str = "last") -> explanation.RiskExplanation:
        """Split each stay's "last" or "peak" risk into contributions: see `table()`."""
        cohort = self._read(X, static)
        return explanation.explain(self.predictor_, cohort, at)

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        static: Any = None,
        by: str | None = None,
        against: "RiskModel | None" = None,
    ) -> RiskAssessment:
        """Score the risks and alarms. `by` names subgroups' column; `against` is compared."""
        read = self._labelled_reader(X, y, static, by)
        return evaluate_cohort(self.predictor_, read, against.predictor_ if against else None)

    def score(self, X: Any, y: Any = None, static: Any = None) -> float:
        """Give the AUROC over all rows."""
        auroc = self.evaluate(X, y, static).auroc
        return float("nan" if auroc is None else auroc)

    def tune(
        self,
        X: Any = None,
        y: Any = None,
        static: Any = None,
        *,
        sensitivity: float | None = None,
        alarms_per_day: float | None = None,
        threshold: float | None = None,
        snooze: Horizon = None,
    ) -> Self:
        """Change when it alarms, and with data recalibrate it too. What is not given stays."""
        read = self._labelled_reader(X, y, static)
        goal = AlarmGoal.given(sensitivity, alarms_per_day, threshold)
        cohort = None if X is None else read(self.predictor_.schema)
        self.predictor_, _, self.assessment_ = fitting.tune(self.predictor_, goal, snooze, cohort)
        snooze = self.snooze if snooze is None else snooze
        return self.set_params(**asdict(self.predictor_.goal), snooze=snooze)

    def stream(self, static: Any = None, *, state: str | Path | None = None) -> RiskStream:
        """Open a stream of live, interleaved stays, which gives the rows of `predict`."""
        check_is_fitted(self)
        dates = self.dialect.dates if self.dialect else None
        return RiskStream(self.predictor_, dates, static=self._static(static), state=state)

    def inspect(self) -> Card:
        check_is_fitted(self)
        return self.predictor_.card

    def export(self, mlflow: str | Path) -> None:
        """Write a folder that `mlflow models serve` can serve."""
        from contime.serving import export_mlflow

        export_mlflow(self.save, mlflow)

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        self.predictor_.save(path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        predictor = RiskPredictor.load(path)
        reading, timeline = predictor.schema.reading, predictor.schema.timeline
        given: dict[str, Any] = {name: getattr(reading, name) for name in _READING}
        for name in ("within", "snooze"):
            length = getattr(predictor, name)
            given[name] = f"{length}s" if timeline.timestamps and length else length
        loaded = cls(
            **given | asdict(predictor.goal),
            origin="auto" if reading.start else timeline.origin,
            random_state=predictor.seed,
            dialect=None if reading.dialect == Dialect() else reading.dialect,
        )
        loaded.predictor_, loaded.assessment_ = predictor, None
        return loaded

    def _static(self, static: Any) -> Any:
        return self.static if static is None else static

    def _read(self, X: Any, static: Any) -> Cohort:
        check_is_fitted(self)
        schema = self.predictor_.schema
        return read_new(schema, X, static=self._static(static), dialect=self.dialect)

    def _labelled_reader(
        self, X: Any, y: Any, static: Any, by: str | None = None
    ) -> Callable[[Schema], Cohort]:
        check_is_fitted(self)
        options: dict[str, Any] = {
            "static": self._static(static),
            "by": by,
            "dialect": self.dialect,
        }
        return lambda schema: read_labelled(schema, X, y, **options)
