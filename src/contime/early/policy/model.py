"""A trained network: what it makes of every prefix, and its policy as published."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decisions
from contime.early.policy.compiled import Binned, Packed, Watched
from contime.early.policy.grid import Grid
from contime.early.policy.network import HOP, Weights, Widths
from contime.early.policy.rules import MAX_DECISIONS, Member, Rule
from contime.errors import InputError

CHUNK = 2048  # series whose input rows are in memory at once


@dataclass(frozen=True)
class Prefixes:
    """The network's outputs at the end of each step of the timeline so far."""

    outputs: np.ndarray  # [series, 1 + steps, classes + 2], from before the first step
    observed: np.ndarray  # [series, steps] whether the step holds an observation

    @property
    def probability(self) -> np.ndarray:
        """[series, steps, classes]."""
        return self.outputs[:, 1:, :-2]

    @property
    def policy(self) -> np.ndarray:
        """[series, steps, 2] the arguments of the stopping and hopping policies, less V t."""
        return self.outputs[:, 1:, -2:]

    def probability_at(self, t: np.ndarray) -> np.ndarray:
        """[series, times] in steps → [series, times, classes], from the steps that have ended."""
        step = np.clip(t, 0, self.observed.shape[1]).astype(int)
        return self.outputs[np.arange(len(step))[:, None], step, :-2]


@dataclass(frozen=True)
class GruModel:
    grid: Grid
    member: Member
    weights: Weights

    @cached_property
    def shape(self) -> Widths:
        return Widths.of(self.weights)

    @cached_property
    def packed(self) -> Packed:
        return Packed(self.member, self.weights)

    @cached_property
    def prior(self) -> np.ndarray:
        """[classes + 2] the outputs before any observation."""
        none = np.zeros(0, int)
        empty = SeriesSet.build(np.array([""]), none, none, none, none, ())
        return self.prefixes(empty).outputs[0, 0]

    def watch(self, rows: Binned, labels: np.ndarray | None = None) -> Watched:
        """Episodes with actions sampled as in the paper, from noise keyed by seed and id."""
        return self.packed.watch(rows, labels)

    def decide_rows(self, rows: Binned) -> Decisions:
        watched = self.watch(rows)
        return Decisions(watched.halt_time, watched.probability, watched.stopped)

    def decide(self, series: SeriesSet) -> Decisions:
        """For the study alone, since it samples. The tool decides by `halting.RuledModel`."""
        return self.decide_rows(self.grid.rows(series))

    def final_probability(self, rows: Binned) -> np.ndarray:
        """[series, classes] were its policy never to stop."""
        return Packed(Member(Rule.PREFIXES), self.weights).watch(rows).probability

    def hop_mean(self, rows: Binned) -> np.ndarray:
        """[rows] μ after each row, as a fraction of the timeline."""
        slope = self.weights["policy.weight"][-1, HOP] * self.member.sees_time
        mu = self.packed.unroll(rows)[1:, -1] + slope * rows.step / rows.steps
        return np.maximum(mu, 0) / rows.steps

    def prefixes(self, series: SeriesSet) -> Prefixes:
        outputs, observed = zip(*map(self._unroll, _chunks(series)), strict=True)
        return Prefixes(np.concatenate(outputs), np.concatenate(observed))

    def _unroll(self, series: SeriesSet) -> tuple[np.ndarray, np.ndarray]:
        rows = self.grid.rows(series)
        outputs = self.packed.unroll(rows)
        row = np.zeros((len(series), 1 + self.grid.steps), int)
        row[rows.owner, rows.step] = 1 + np.arange(len(rows.step))
        return outputs[np.maximum.accumulate(row, 1)], row[:, 1:] > 0

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        times = np.minimum(times, self.grid.horizon)
        # Once a series has ended, its last step counts even if it is unfinished.
        ended = times > series.end[:, None]
        t = np.where(ended, self.grid.steps, self.grid.in_steps(times / self.grid.horizon))
        return self.prefixes(series).probability_at(t)

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        grid = self.grid
        arrays = self.weights | {"centre": grid.centre, "scale": grid.scale}
        return arrays, {"steps": grid.steps, "horizon": grid.horizon, "member": asdict(self.member)}


def _chunks(series: SeriesSet) -> Iterator[SeriesSet]:
    if len(series) <= CHUNK:
        yield series
    else:
        yield from map(
            series.take, np.split(np.arange(len(series)), range(CHUNK, len(series), CHUNK))
        )


def load(arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> GruModel:
    if not 1 <= settings["steps"] <= MAX_DECISIONS:
        raise InputError(f"the model has {settings['steps']} steps; the limit is {MAX_DECISIONS}")
    shape = Widths.of(arrays)
    for name, size in (shape.sizes() | dict.fromkeys(["centre", "scale"], shape[:1])).items():
        if arrays[name].shape != size:
            raise InputError(f"the model is damaged: {name} is {arrays[name].shape}, not {size}")
    grid = Grid(settings["steps"], float(settings["horizon"]), arrays["centre"], arrays["scale"])
    weights = {name: arrays[name] for name in shape.sizes()}
    return GruModel(grid, Member(**settings["member"]), weights)
