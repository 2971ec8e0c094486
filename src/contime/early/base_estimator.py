"""The reading options and the methods that every estimator of series shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from contime.data import readers
from contime.data.readers import Cohort, Dialect, Reading, Schema
from contime.early.contract import Progress
from contime.early.sklearn_validation import checked
from contime.errors import InputError
from contime.models.card import Card

_READING = [field.name for field in fields(Reading) if field.name not in ("text", "dialect")]


@dataclass(eq=False, repr=False, kw_only=True)
class SeriesEstimator(BaseEstimator):
    """An estimator whose fit is a `predictor_`. A method's `static` stands in for the parameter.

    Args:
        id, time, variable, value, label, positive, static, start, event_time, until, group, unit,
            padding, ignore, use, missing: The reading options of the command line.
        origin: Where numeric times count from: "zero", each series' "first", or "auto".
        dialect: How to read text that leaves its decimal mark or its dates open.
        progress: Called with what is being done and the fraction of it that is done.
    """

    id: str | None = None
    time: str | Sequence[str] | None = None
    variable: str | None = None
    value: str | Sequence[str] | None = None
    label: str | None = None
    positive: Any = None
    static: Any = None
    start: str | None = None
    event_time: str | None = None
    until: str | None = None
    group: str | None = None
    unit: str | None = None
    padding: str | None = None
    ignore: Sequence[str] | None = ()
    use: Sequence[str] | None = ()
    missing: Sequence[Any] | None = ()
    origin: str = "auto"
    random_state: int = 0
    dialect: Dialect | None = None
    progress: Progress | None = None

    def inspect(self) -> Card:
        """Give the model card."""
        return self._fitted().card

    def export(self, mlflow: str | Path) -> None:
        """Write a folder that `mlflow models serve` can serve."""
        from contime.serving import export_mlflow

        export_mlflow(self.save, mlflow)

    def save(self, path: str | Path) -> None:
        """Write the model file, which records the fit and any `tune`."""
        self._fitted().save(path)

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.predictor_

    def _rival(self, against: Any) -> Any:
        """Give the predictor of another fitted estimator, or of its file, if there is one."""
        rival = self.load(against) if isinstance(against, str | Path) else against
        return rival and rival._fitted()

    def _read_training(self, X: Any, y: Any, static: Any, **options: Any) -> tuple[Schema, Cohort]:
        given = {name: getattr(self, name) for name in _READING}
        reading = Reading(**given, dialect=self.dialect or Dialect())
        options |= {"static": self._static(static), "origin": self.origin}
        return readers.read_training(X, y, reading=reading, **options)

    def _local_sample(self, data: Any, labels: Any, static: Any) -> Cohort | None:
        """Read the series that `tune` was given, if any."""
        if data is None and (labels is not None or static is not None):
            raise InputError("labels and static describe a local sample: give it as data")
        return None if data is None else self._reader(data, labels, static)(self._fitted().schema)

    def _seed(self) -> int:
        if not isinstance(self.random_state, Integral) or self.random_state < 0:
            raise InputError(f"the seed is a whole number from 0 up, not {self.random_state}")
        return int(self.random_state)

    def _static(self, static: Any) -> Any:
        return self.static if static is None else static

    def _read(self, X: Any, static: Any) -> Cohort:
        schema, static = self._fitted().schema, self._static(static)
        return readers.read_new(schema, checked(X), static=static, dialect=self.dialect)

    def _reader(
        self, X: Any, y: Any, static: Any, by: str | None = None
    ) -> Callable[[Schema], Cohort]:
        """Make a function that reads labelled series as a model of some schema does."""
        check_is_fitted(self)
        options = {"static": self._static(static), "by": by, "dialect": self.dialect}
        return lambda schema: readers.read_labelled(schema, checked(X), y, **options)


def reading_parameters(reading: Reading) -> dict[str, Any]:
    """Turn a loaded model's reading options back into an estimator's parameters."""
    dialect = None if reading.dialect == Dialect() else reading.dialect
    return {name: getattr(reading, name) for name in _READING} | {"dialect": dialect}
