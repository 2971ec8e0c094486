"""A trained network with its halting rule, deciding in batch or live."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decision, Decisions
from contime.early.gru import kernels
from contime.early.gru.episode import OPEN, STOPPED
from contime.early.gru.grid import Grid, Rows
from contime.early.gru.network import Shape, pack, unpack
from contime.early.gru.noise import series_keys
from contime.early.gru.rules import MAX_DECISIONS, PRESET, Member, records
from contime.errors import InputError

_NO_LABELS, _NO_CURSOR = np.zeros(0, np.int64), np.zeros(0)


class Watched(NamedTuple):
    status: np.ndarray  # [series]
    halt_time: np.ndarray  # of the next decision, where the status is OPEN
    objective: np.ndarray
    probability: np.ndarray


@dataclass(frozen=True)
class GruModel:
    grid: Grid
    shape: Shape
    member: Member
    weights: np.ndarray
    others: tuple["GruModel", ...] = ()  # other operating points from the same fit; not saved

    @cached_property
    def _record(self) -> np.ndarray:
        return records([self.member])

    @cached_property
    def _space(self) -> np.ndarray:
        return kernels.workspace(self.shape)

    def halting_by(self, rule: int, knob: float) -> "GruModel":
        return replace(self, member=replace(self.member, rule=rule, knob=knob))

    def alternatives(self) -> list["GruModel"]:
        return list(self.others)

    def watch(
        self,
        rows: Rows,
        labels: np.ndarray = _NO_LABELS,
        cursor: np.ndarray = _NO_CURSOR,
        complete: bool = True,
    ) -> Watched:
        out = np.zeros((len(rows.end), 3 + self.shape.classes))
        kernels.decide(
            rows, labels, self._record, self.shape, self.weights, self._space, cursor, complete, out
        )
        return Watched(out[:, 0], out[:, 1], out[:, 2], out[:, 3:])

    def decide_rows(self, rows: Rows) -> Decisions:
        watched = self.watch(rows)
        return Decisions(watched.halt_time, watched.probability, watched.status == STOPPED)

    def decide(self, series: SeriesSet) -> Decisions:
        return self.decide_rows(self.grid.rows(series))

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        rows = self.grid.rows(series)
        presets = (self.halting_by(PRESET, time / self.grid.horizon) for time in times)
        return np.stack([preset.watch(rows).probability for preset in presets], axis=1)

    def monitor(self, series_id: str) -> "GruMonitor":
        return GruMonitor(self, series_id)

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        grid = self.grid
        arrays = unpack(self.weights, self.shape) | {"centre": grid.centre, "scale": grid.scale}
        return arrays, {"steps": grid.steps, "horizon": grid.horizon, "member": asdict(self.member)}


def load(arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> GruModel:
    if not 1 <= settings["steps"] <= MAX_DECISIONS:
        raise InputError(f"the model has {settings['steps']} steps; the limit is {MAX_DECISIONS}")
    grid = Grid(settings["steps"], float(settings["horizon"]), arrays["centre"], arrays["scale"])
    shape = Shape(len(grid.centre), *arrays["logits.weight"].shape)
    return GruModel(grid, shape, Member(**settings["member"]), pack(arrays, shape))


class GruMonitor:
    """Keeps the hidden state, and the sums of the one grid step that is still open."""

    def __init__(self, model: GruModel, series_id: str) -> None:
        self._model, self._keys = model, series_keys([series_id])
        self._history, self._cursor = model.grid.history(), np.zeros(2 + model.shape.hidden)
        self._sums: dict[int, list[float]] = {}  # variable → [sum, count]
        self._step, self._closes, self._due = 0, np.inf, -np.inf

    def observe(self, time: float, variable: int, value: float) -> None:
        grid = self._model.grid
        if time > grid.horizon:
            return
        if not self._sums:
            self._step = int(grid.edges.searchsorted(time)) + 1
            self._closes = float(grid.edges[self._step - 1])
        sums = self._sums.setdefault(variable, [0.0, 0])
        sums[0] += value
        sums[1] += 1

    def advance(self, time: float) -> Decision | None:
        if time <= self._closes and time <= self._due:
            return None
        watched = self._watch(time, complete=False)
        self._due = float(watched.halt_time[0])
        return None if watched.status[0] == OPEN else _decision(watched)

    def finish(self, end: float) -> Decision:
        return _decision(self._watch(end, complete=True))

    def _watch(self, time: float, complete: bool) -> Watched:
        grid = self._model.grid
        count = int(bool(self._sums) and (complete or time > self._closes))
        step, offsets, end = (
            np.full(count, self._step),
            np.array([0, count]),
            np.array([time], float),
        )
        rows = Rows(grid.blank(count), step, offsets, end, self._keys, grid.steps, grid.horizon)
        if count:
            variable = np.array(list(self._sums), np.int32)
            value = np.array([total / n for total, n in self._sums.values()])
            bounds = np.array([0, len(value)])
            kernels.summarise(rows, self._history, bounds, variable, value, grid.centre, grid.scale)
            self._sums, self._closes = {}, np.inf
        return self._model.watch(rows, cursor=self._cursor, complete=complete)


def _decision(watched: Watched) -> Decision:
    stopped = bool(watched.status[0] == STOPPED)
    return Decision(float(watched.halt_time[0]), watched.probability[0], stopped)
