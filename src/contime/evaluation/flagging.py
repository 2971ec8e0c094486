"""Choosing a threshold, and labelling by it: the class with the largest weight × probability."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from contime.errors import InputError

QUANTILES = (np.arange(200) + 0.5) / 200
_NO_AND_YES = [("0", "1"), ("-1", "1"), ("0.0", "1.0"), ("false", "true"), ("no", "yes")]
_NO_AND_YES += [("n", "y"), ("negative", "positive")]
_MARGIN = 1e-6  # keeps a risk that equals the threshold on its side, whatever the rounding


def choose(probability: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """Choose the index of each label […], from probability […, classes]."""
    return np.argmax(probability * weights, axis=-1)


def threshold_of(weights: Sequence[float], event: int | None) -> float | None:
    """Give the event's probability above which `choose` flags it, of two classes."""
    return None if event is None else weights[1 - event] / sum(weights)


def event_of(
    classes: Sequence[object], counts: Sequence[float] | None, positive: object = None
) -> int | None:
    """Choose which of two classes to flag: `positive`, a yes beside a no, or else the rarer."""
    if len(classes) != 2:
        return None
    if positive is not None and str(positive) in (exact := list(map(str, classes))):
        return exact.index(str(positive))
    names = [str(name).casefold() for name in classes]
    wanted = [] if positive is None else [str(positive).casefold()]
    for name in wanted + [yes for no, yes in _NO_AND_YES if {no, yes} == set(names)]:
        if name in names:
            return names.index(name)
    return None if counts is None else int(counts[1] <= counts[0])


@dataclass(frozen=True)
class RiskDistribution:
    """How a model's risks were spread on data that it had not seen. It names no one."""

    counts: tuple[int, ...]  # [classes] in training; empty where a model file lacks them
    event: int | None  # None with more than two classes
    quantiles: Any = None  # [2, QUANTILES] of the event's risk in each class, rising

    @classmethod
    def of(
        cls,
        counts: Sequence[int],
        event: int | None,
        labels: np.ndarray,
        probability: np.ndarray,
        decided: np.ndarray | bool = True,
        exact: bool = False,
    ) -> Self:
        """Summarise held-out predictions, or with `exact` keep every risk, which is not for saving.

        What ended undecided has risk 0, so that no threshold flags it.
        """
        quantiles: Any = None
        if event is not None and len(np.unique(labels)) == 2:
            risk = np.where(decided, probability[:, event].clip(1e-30), 0)
            quantiles = [np.sort(risk[labels == c]) for c in (0, 1)]
            if not exact:
                each = [np.quantile(risks, QUANTILES, method="nearest") for risks in quantiles]
                quantiles = np.array(each, np.float32)
        return cls(tuple(map(int, counts)), event, quantiles)

    def to_json(self) -> dict[str, Any]:
        quantiles = None if self.quantiles is None else self.quantiles.tolist()
        return {"counts": self.counts, "event": self.event, "quantiles": quantiles}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        quantiles = stored["quantiles"] and np.array(stored["quantiles"], np.float32)
        return cls(tuple(stored["counts"]), stored["event"], quantiles)

    def require_flags(self, weights: Sequence[float]) -> None:
        """Refuse weights under which nobody would be flagged."""
        if self.rates(weights).get("alarm_rate") == 0:
            highest = max(risks[-1] for risks in self.quantiles)
            cause = (
                f"the risks reach only {highest:.3g}: ask for a lower threshold or more alarms"
                if highest
                else "every series ends before it is decided: ask for a lower earliness"
            )
            raise InputError(f"this operating point flags nobody, as {cause}")

    def rates(self, weights: Sequence[float]) -> dict[str, float]:
        """Give the sensitivity and other rates to expect under `weights`, where that is known."""
        if self.event is None or self.quantiles is None:
            return {}
        flagged = self.flagged(np.array([threshold_of(weights, self.event)]))[:, 0]
        alarms = flagged * self.counts / sum(self.counts)
        return {
            "sensitivity": flagged[self.event],
            "specificity": 1 - flagged[1 - self.event],
            "ppv": alarms[self.event] / alarms.sum() if alarms.any() else math.nan,
            "alarm_rate": alarms.sum(),
        }

    def flagged(self, thresholds: np.ndarray) -> np.ndarray:
        """Give the share of each class whose risk lies above each threshold: [2, thresholds]."""
        assert self.quantiles is not None
        above = [len(r) - np.searchsorted(r, thresholds, "right") for r in self.quantiles]
        return np.array(above) / [[len(risks)] for risks in self.quantiles]


@dataclass(frozen=True)
class Flagging:
    """The options that say when to flag. `balanced` decides where no other is given."""

    sensitivity: float | None = None
    alarm_rate: float | None = None
    miss_cost: float | None = None  # of a miss, in false alarms
    balanced: bool = True  # the class most raised above its base rate, or else the likeliest
    threshold: float | None = None  # the event's probability, set by hand

    @classmethod
    def given(cls, balanced: bool | None = None, **targets: float | None) -> Self | None:
        """Build it from the options of `tune`; None where none of them says when to flag."""
        if balanced is None and all(target is None for target in targets.values()):
            return None
        return cls(**targets, balanced=balanced is not False)

    @classmethod
    def from_json(cls, point: dict[str, Any]) -> Self:
        """Read it from a card's operating point."""
        targets = {name: point.get(name) for name in ("sensitivity", "alarm_rate", "miss_cost")}
        by_hand = point["threshold"] if point.get("set_by_hand") else None
        return cls(**targets, balanced=bool(point.get("balanced")), threshold=by_hand)

    def __post_init__(self) -> None:
        given = list(self._targets()) + ["no-balanced"] * (not self.balanced)
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each say when to flag: give one of them")
        for name, target in self._targets().items():
            share = name != "miss-cost"
            if not (0 < target <= 1 if share else 0 < target < math.inf):
                kind = "a fraction above 0 and up to 1" if share else "a number above 0"
                raise InputError(f"{name} is {kind}, not {target}")
        if self.threshold == 1:
            raise InputError("a threshold of 1 flags nobody: give a probability below 1")

    def to_json(self) -> dict[str, Any]:
        plain = {name: None if v is None else float(v) for name, v in asdict(self).items()}
        return plain | {
            "balanced": bool(self.balanced),
            "set_by_hand": bool(self.threshold) or None,
        }

    def check(self, classes: int) -> None:
        """Refuse an option that needs one event, where there are more than two classes."""
        if classes > 2 and (targets := list(self._targets())):
            raise InputError(
                f"{targets[0]} needs one event, and there are {classes} classes: "
                "name it with --positive when you fit"
            )

    def weights(self, risks: RiskDistribution, classes: int) -> tuple[float, ...]:
        """Choose the weights [classes] under which `choose` flags as asked."""
        self.check(classes)
        if not self.balanced:
            return (1.0,) * classes
        if not self._targets() and risks.counts:
            return tuple(sum(risks.counts) / count for count in risks.counts)
        threshold = 1 / (1 + self.miss_cost) if self.miss_cost else self.threshold
        if risks.event is None or (threshold is None and risks.quantiles is None):
            raise InputError(
                "this model records no held-out risks to choose a threshold from: tune it with "
                "--data, or fit it again with the option that you want"
            )
        threshold = threshold or self._threshold(risks)
        return (threshold, 1 - threshold) if risks.event else (1 - threshold, threshold)

    def _targets(self) -> dict[str, float]:
        targets = {name.replace("_", "-"): target for name, target in asdict(self).items()}
        return {name: w for name, w in targets.items() if w is not None and name != "balanced"}

    def _threshold(self, risks: RiskDistribution) -> float:
        assert risks.quantiles is not None and risks.event is not None
        # Falling, from one that flags nothing to one that flags all that was decided.
        seen = np.unique(np.concatenate(risks.quantiles)).astype(np.float64)
        thresholds = np.append(1.0, seen[seen > 0][::-1] * (1 - _MARGIN))
        flagged = risks.flagged(thresholds)
        if self.alarm_rate is not None:
            rate = np.average(flagged, axis=0, weights=risks.counts)
            return float(thresholds[rate <= self.alarm_rate + 1e-9][-1])
        found, wanted = flagged[risks.event], self.sensitivity or 0
        if found[-1] < wanted:
            warnings.warn(
                f"sensitivity {wanted:g} is out of reach, as {1 - found[-1]:.0%} of the events "
                "end undecided; a lower earliness decides more of them in time",
                stacklevel=2,
            )
        return float(thresholds[found >= min(wanted, found[-1]) - 1e-9][0])
