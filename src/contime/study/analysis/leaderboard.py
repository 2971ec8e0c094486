"""Score every halting method on every data set, with its paired lead over a reference."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from contime.evaluation.bootstrap import Estimate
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
    greater_is_better: bool = True
    limits: tuple[float, float] = (-np.inf, np.inf)

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1


def cost(metric: Lookup, price: float) -> Any:
    """Add the error rate and `price` times the mean halting time."""
    return 1 - metric("accuracy") + price * metric("halt_time")


def harmonic_mean(metric: Lookup) -> Any:
    """Take the harmonic mean of accuracy and earliness, which is 1 less the mean halting time."""
    accuracy, earliness = metric("accuracy"), 1 - metric("halt_time")
    return 2 * accuracy * earliness / np.maximum(accuracy + earliness, 1e-12)


def _objectives(config: dict[str, Any]) -> Iterator[Objective]:
    for price in config["leaderboard"]["prices"]:
        yield Objective(f"cost@{price:g}", partial(cost, price=price), False, (0, 1 + price))
    yield Objective("harmonic_mean", harmonic_mean, limits=(0, 1))
    for name in config["metrics"]:
        as_it_is = partial(lambda metric, name: metric(name), name=name)
        yield Objective(name, as_it_is, added_metric(name).greater_is_better)


def chosen_knobs(results: Results, key: Key, objective: Objective) -> dict[Replicate, float]:
    """Choose each split's and seed's operating point on its validation data."""
    scores = results.validation[key]
    if curves.can_choose(results, key.dataset):
        merit = pd.Series(objective.sign * objective.of(scores.get), scores.index)
    else:
        merit = -(scores["halt_time"] - FIXED_TIME).abs()
    best = merit.dropna().sort_index().groupby(["split", "seed"]).idxmax()
    return {Replicate(split, seed): knob for knob, split, seed in best}


def _draws(results: Results, key: Key, objective: Objective) -> np.ndarray:
    """[splits, 1 + resamples] the objective on test data, at the chosen points."""
    draws = {
        at: objective.of(partial(results.model_draws, key, knob=knob, at=at))
        for at, knob in chosen_knobs(results, key, objective).items()
    }
    return results.over_replicates(key, draws)


def _row(key: Key, reference: Key, metric: str, value: Estimate, lead: Estimate | None) -> Row:
    leads = (np.nan,) * 3 if lead is None else (lead.value, *lead.interval)
    numbers = (value.value, *value.interval, *((0.0,) * 3 if key == reference else leads))
    names = ("value", "low", "high", "lead", "lead_low", "lead_high")
    return key.row() | {"metric": metric} | dict(zip(names, numbers, strict=True))


def leaderboard(results: Results) -> Iterator[Row]:
    """Yield the rows of leaderboard.csv. A lead is positive where the method is the better one."""
    for dataset in results.datasets:
        facts = {"normalised": bool(results.dataset(dataset).facts.get("normalised"))}
        reference = Key(dataset, *results.config["leaderboard"]["reference"].split("/", 1))
        keys, bootstrap = results.keys_of(dataset), results.bootstrap(dataset)
        for key in keys:
            gap = curves.lead(results, key, reference if reference in results else key)
            yield facts | _row(
                key, reference, "area", gap.area, gap.difference if reference in keys else None
            )
        for objective in _objectives(results.config):
            draws = {key: _draws(results, key, objective) for key in keys}
            for key in keys:
                value, lead = replace(bootstrap.estimate(draws[key]), limits=objective.limits), None
                if reference in keys:
                    lead = bootstrap.estimate(objective.sign * (draws[key] - draws[reference]))
                yield facts | _row(key, reference, objective.name, value, lead)
