"""A fitted risk model in its user's terms: their ids, variables and clock, and its alarms.

This is all that `predict` and `stream` need, so it imports neither scikit-learn nor LightGBM.
"""

import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from contime.data.readers import Cohort, Schema, Timeline, read_horizon
from contime.data.series import SeriesSet
from contime.early.scoring.ranges import range_notes, report_ranges
from contime.errors import InputError
from contime.evaluation.shift import Profile
from contime.models import model_file
from contime.models.card import Card
from contime.risk.alarms import AlarmCurves, AlarmGoal, raise_alarms
from contime.risk.classifier import RollingClassifier

if TYPE_CHECKING:
    import pandas as pd

_CURVES = "alarms/"


def read_length(name: str, given: Any, timeline: Timeline) -> float:
    """Read `within` or `snooze`, such as 6 or "6h", as a length in the model's unit."""
    if name == "snooze" and re.fullmatch(r"0[.0]* ?[a-z]*", str(given)):
        return 0.0
    kind = "timestamps" if timeline.timestamps else "durations" if timeline.durations else "numbers"
    try:
        return read_horizon(given, kind)
    except InputError as error:
        raise InputError(str(error).replace("horizon", name, 1)) from None


@dataclass(frozen=True)
class RiskPredictor:
    """A rolling classifier, with how it reads its input and when it alarms."""

    model: RollingClassifier
    schema: Schema
    within: float  # in the model's unit, as `snooze` is
    snooze: float
    goal: AlarmGoal
    threshold: float
    curves: AlarmCurves
    profile: Profile
    card: Card
    seed: int

    def notes(self, cohort: Cohort) -> list[str]:
        """List what reading set aside, and the variables that have left their training range."""
        return [*cohort.notes, *range_notes(self.profile, cohort.series)]

    def run(self, cohort: Cohort) -> tuple[SeriesSet, np.ndarray, np.ndarray]:
        """Give the cohort's rows, with the risk and the alarm of each."""
        assert cohort.times is not None
        report_ranges(self.profile, cohort.series)
        risk = self.model.risks(cohort.series, cohort.times)
        return cohort.times, risk, raise_alarms(cohort.times, risk, self.threshold, self.snooze)

    def predict(self, cohort: Cohort) -> "pd.DataFrame":
        """Tabulate `id`, `time`, `risk` and `alarm`, with the stays in their source's order."""
        import pandas as pd  # a stream starts without it

        rows, risk, alarm = self.run(cohort)
        order = np.argsort(np.argsort(cohort.appearance)[rows.owner], kind="stable")
        stay = rows.owner[order]
        time = self.user_times(cohort, stay, rows.time[order])
        return pd.DataFrame(
            {"id": rows.ids[stay], "time": time, "risk": risk[order], "alarm": alarm[order]}
        )

    def user_times(self, cohort: Cohort, stay: np.ndarray, elapsed: np.ndarray) -> Any:
        """Put times of those stays on the user's clock."""
        timeline, starts = self.schema.timeline, cohort.starts[stay]
        if not timeline.timestamps:
            return starts + elapsed
        pairs = zip(elapsed.tolist(), starts.tolist(), strict=True)
        return [timeline.user_time(time, start, cohort.zoned) for time, start in pairs]

    def tuned(self, goal: AlarmGoal | None = None, snooze: float | None = None) -> Self:
        """Set the threshold from the stored curves. What is None stays as it was."""
        goal, snooze = goal or self.goal, self.snooze if snooze is None else snooze
        threshold = self.curves.threshold(goal, snooze)
        point = asdict(goal) | {"threshold": threshold, "set_by_hand": goal.threshold and True}
        point["snooze"] = self.schema.timeline.duration(snooze)
        card = replace(self.card, operating_point=point)
        if card.held_out and (threshold, snooze) != (self.threshold, self.snooze):
            # Intervals need the patients, which a model file does not hold.
            expected = self.curves.expected(threshold, snooze)
            moved = {name: {"value": v, "low": None, "high": None} for name, v in expected.items()}
            unknown = dict.fromkeys(("flagged", "ppv", "net_benefit", "lead_time"))
            card = replace(
                card, held_out=card.held_out | unknown | moved | {"threshold": threshold}
            )
        return replace(self, goal=goal, snooze=snooze, threshold=threshold, card=card)

    def save(self, path: str | Path) -> None:
        arrays, model = self.model.export()
        arrays |= {_CURVES + name: array for name, array in vars(self.curves).items()}
        settings = {name: getattr(self, name) for name in ("within", "snooze", "threshold", "seed")}
        for name in ("schema", "profile", "card"):
            settings[name] = getattr(self, name).to_json()
        model_file.save(
            path, "risk", arrays, settings | {"model": model, "goal": asdict(self.goal)}
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        arrays, settings = model_file.load(path, "risk")
        curves = {n.removeprefix(_CURVES): a for n, a in arrays.items() if n.startswith(_CURVES)}
        return cls(
            RollingClassifier.load(arrays, settings["model"]),
            Schema.from_json(settings["schema"]),
            settings["within"],
            settings["snooze"],
            AlarmGoal(**settings["goal"]),
            settings["threshold"],
            AlarmCurves(**curves),
            Profile.from_json(settings["profile"]),
            Card(**settings["card"]),
            settings["seed"],
        )
