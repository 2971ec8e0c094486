"""Explain each stay's risk at one of its times, as a sum of each variable's contribution."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from contime.data.readers import Cohort
from contime.data.series import SeriesSet
from contime.early.explain.explanation import START
from contime.errors import InputError
from contime.risk.predictor import RiskPredictor


@dataclass(frozen=True)
class RiskExplanation:
    """A stay's log-odds at its `time` is `start` plus its `parts`."""

    predictor: RiskPredictor
    cohort: Cohort
    rows: SeriesSet  # stay i has the rows `rows.offsets[i]:rows.offsets[i + 1]`, at `rows.time`
    risk: np.ndarray  # [rows]
    alarm: np.ndarray  # [rows]
    at: str  # "last" or "peak": the row of each stay that is explained
    time: np.ndarray  # [stays] of that row; 0 for a stay with none
    variables: tuple[str, ...]  # the user's own: a category is one
    start: np.ndarray  # [stays] what no variable accounts for, the time since admission included
    parts: np.ndarray  # [stays, variables]

    def table(self) -> pd.DataFrame:
        """Tabulate `id`, `time`, `variable` and `contribution`."""
        names, order = (START, *self.variables), self.cohort.appearance
        times = self.predictor.user_times(self.cohort, order, self.time[order])
        return pd.DataFrame(
            {
                "id": np.repeat(self.rows.ids[order], len(names)),
                "time": np.repeat(times, len(names)),
                "variable": np.tile(names, len(order)),
                "contribution": np.column_stack([self.start, self.parts])[order].ravel(),
            }
        )


def explain(predictor: RiskPredictor, cohort: Cohort, at: str = "last") -> RiskExplanation:
    """Explain each stay at its "last" row, or at the "peak" of its risk."""
    if at not in ("last", "peak"):
        raise InputError(f"at must be 'last' or 'peak', not {at!r}")
    rows, risk, alarm = predictor.run(cohort)
    ranked = np.lexsort((risk if at == "peak" else rows.time, rows.owner))
    time, filled = np.zeros(len(rows)), np.diff(rows.offsets) > 0
    time[filled] = rows.time[ranked[rows.offsets[1:][filled] - 1]]
    logits = predictor.model.logit_parts(cohort.series, time)[..., 1]
    column, variables = pd.factorize(np.array(predictor.schema.columns, object))
    parts = logits[:, 1:] @ np.eye(len(variables))[column]
    return RiskExplanation(
        predictor, cohort, rows, risk, alarm, at, time, tuple(variables), logits[:, 0], parts
    )
