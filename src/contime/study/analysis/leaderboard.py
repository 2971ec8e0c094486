"""Score every halting method on every data set, with its paired lead over a reference."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from contime.study.analysis import curves
from contime.study.analysis.metrics import added_metric
from contime.study.analysis.results import Key, Replicate, Results
from contime.study.analysis.tables import Row

FIXED_TIME = 0.5  # of the timeline: the operating point where there is too little data to choose
Lookup = Callable[[str], Any]  # from a metric's name to its values


@dataclass(frozen=True)
class Objective:
    """A score of one operating point, by which validation data also chooses that point."""

    name: str
    of: Callable[[Lookup], Any]
    sign: int = 1  # −1 if less is better
    limits: tuple[float, float] = (-np.inf, np.inf)


def _objectives(config: dict[str, Any]) -> Iterator[Objective]:
    for price in config["leaderboard"]["prices"]:
        yield Objective(f"cost@{price:g}", partial(_cost, price), -1, (0, 1 + price))
    yield Objective("harmonic_mean", _harmonic_mean, limits=(0, 1))
    for name in config["metrics"]:
        sign = 1 if getattr(added_metric(name), "GREATER_IS_BETTER", True) else -1
        yield Objective(name, partial(lambda name, metric: metric(name), name), sign)


def _cost(price: float, metric: Lookup) -> Any:
    return 1 - metric("accuracy") + price * metric("halt_time")


def _harmonic_mean(metric: Lookup) -> Any:
    accuracy, earliness = metric("accuracy"), 1 - metric("halt_time")
    return 2 * accuracy * earliness / np.maximum(accuracy + earliness, 1e-12)


def _draws(results: Results, key: Key, objective: Objective) -> np.ndarray:
    """[splits, 1 + resamples] the objective on test data, at the points that validation chose."""
    scores = results.validation[key]
    if curves.can_choose(results, key.dataset):
        merit = objective.sign * objective.of(scores.get)
    else:
        merit = -(scores["halt_time"] - FIXED_TIME).abs()
    draws = {}
    for knob, split, seed in merit.dropna().sort_index().groupby(["split", "seed"]).idxmax():
        at = Replicate(split, seed)
        draws[at] = objective.of(partial(results.model_draws, key, knob=knob, at=at))
    return results.over_replicates(key, draws)


def leaderboard(results: Results) -> Iterator[Row]:
    """Yield the rows of leaderboard.csv. A lead is positive where the method is the better one."""
    for key in results.predictions:
        reference = Key(key.dataset, *results.config["leaderboard"]["reference"].split("/", 1))
        other, bootstrap = (
            reference if reference in results else key,
            results.bootstrap(key.dataset),
        )
        gap = curves.lead(results, key, other)
        scores = {"area": (gap.area, gap.difference)}
        for objective in _objectives(results.config):
            own, theirs = (_draws(results, each, objective) for each in (key, other))
            value = replace(bootstrap.estimate(own), limits=objective.limits)
            scores[objective.name] = value, bootstrap.estimate(objective.sign * (own - theirs))
        normalised = bool(results.dataset(key.dataset).facts.get("normalised"))
        for metric, (value, lead) in scores.items():
            leads = {"lead": lead.value, "lead_low": lead.low, "lead_high": lead.high}
            if key == other:
                leads = dict.fromkeys(leads, 0.0 if key == reference else np.nan)
            yield key.row() | {"metric": metric, "normalised": normalised} | value.columns() | leads
