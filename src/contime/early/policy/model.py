"""Run a trained network: its outputs on every prefix, and its policy sampled as in the paper."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from contime.data.series import SeriesSet
from contime.early import encoders
from contime.early.contract import Decisions
from contime.early.policy.compiled.engine import CompiledNetwork, Episodes
from contime.early.policy.compiled.rows import Binned, as_rows
from contime.early.policy.grid import Grid
from contime.early.policy.network import Weights, Widths
from contime.early.policy.rules import Member, Rule
from contime.errors import InputError

if TYPE_CHECKING:  # GRU-D runs without torch, which takes over a second to import
    from torch import nn

CHUNK = 2048  # series whose input rows are in memory at once


@dataclass(frozen=True)
class Prefixes:
    """The network's outputs at the end of each step of the timeline so far."""

    outputs: np.ndarray  # [series, 1 + steps, classes + 2], from before the first step
    observed: np.ndarray  # [series, steps] whether the step holds an observation

    @property
    def probability(self) -> np.ndarray:
        """The class probabilities after each step: [series, steps, classes]."""
        return self.outputs[:, 1:, :-2]

    @property
    def policy(self) -> np.ndarray:
        """The stop logit and the hop mean, without their terms in t: [series, steps, 2]."""
        return self.outputs[:, 1:, -2:]

    def probability_at(self, t: np.ndarray) -> np.ndarray:
        """Give the probabilities at times t [series, times] in steps, from the ended steps."""
        step = np.clip(t, 0, self.observed.shape[1]).astype(int)
        return self.outputs[np.arange(len(step))[:, None], step, :-2]


class Embedded(Binned):
    """Rows whose features are an encoder's embeddings, and no longer the values."""


@dataclass(frozen=True)
class Network:
    """An encoder, a classifier and a policy. All but an encoder other than GRU-D runs compiled."""

    grid: Grid
    member: Member
    weights: Weights
    encoder: str = encoders.DEFAULT

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out what is cached, which might come back read-only or misaligned."""
        return Network, (self.grid, self.member, self.weights, self.encoder)

    @property
    def variables(self) -> int:
        return len(self.grid.centre)

    @cached_property
    def shape(self) -> Widths:
        return Widths.of(self.weights)

    @cached_property
    def compiled(self) -> CompiledNetwork:
        return CompiledNetwork(self.member, self.weights)

    @cached_property
    def torch_encoder(self) -> "nn.Module":
        from contime.early.policy import embedding

        return embedding.restore(self.encoder, self.variables, self.shape.hidden, self.weights)

    @cached_property
    def prior(self) -> np.ndarray:
        """The outputs before any observation: [classes + 2]."""
        none = np.zeros(0, int)
        empty = SeriesSet.build(np.array([""]), none, none, none, none, ())
        return self.prefixes(empty).outputs[0, 0]

    def embed(self, rows: Binned) -> Binned:
        """Give the rows as the compiled engine needs them: embedded, unless GRU-D reads them.

        Networks that share a frozen encoder can share the result, and pass it to any method here.
        """
        if self.encoder == encoders.DEFAULT or isinstance(rows, Embedded):
            return rows
        from contime.early.policy import embedding

        embeddings = embedding.embed(self.torch_encoder, rows, self.variables, self.shape.hidden)
        return Embedded(*rows._replace(features=as_rows(embeddings)))

    def sample(self, rows: Binned, labels: np.ndarray | None = None) -> Episodes:
        """Sample each series' actions as in the paper, from noise keyed by the seed and its id."""
        return self.compiled.sample(self.embed(rows), labels)

    def decide_rows(self, rows: Binned) -> Decisions:
        made = self.sample(rows)
        return Decisions(made.halt_time, made.probability, made.stopped, made.decisions)

    def decide(self, series: SeriesSet) -> Decisions:
        """Decide by sampling, as the study does. The commands use `halting.ThresholdModel`."""
        return self.decide_rows(self.grid.rows(series))

    def final_probability(self, rows: Binned) -> np.ndarray:
        """Classify each whole series, as if the policy never stopped: [series, classes]."""
        waiting = CompiledNetwork(Member(Rule.PREFIXES), self.weights)
        return waiting.sample(self.embed(rows)).probability

    def blank(self) -> np.ndarray:
        """Make the memory of a live series: GRU-D's state, or else every step's values and mask."""
        if self.encoder == encoders.DEFAULT:
            return self.compiled.blank()
        return np.zeros((2, self.grid.steps, self.variables))

    def extend(
        self, memory: np.ndarray, step: int, sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give a live series' outputs and new memory, from a step's sums and counts."""
        row, steps = self.grid.row(sums), self.grid.steps
        if self.encoder == encoders.DEFAULT:
            return self.compiled.extend(memory, step, steps, row)
        from contime.early.policy import embedding

        memory = memory.copy()
        memory[:, step - 1] = np.nan_to_num(row[0, : self.variables]), sums[1] > 0
        values = np.where(memory[1, :step], memory[0, :step], np.nan)
        row = as_rows(embedding.embed_latest(self.torch_encoder, values, steps)[None])
        return self.compiled.extend(self.compiled.blank(), step, steps, row)[0], memory

    def prefixes(self, series: SeriesSet) -> Prefixes:
        chunks = np.split(np.arange(len(series)), range(CHUNK, len(series), CHUNK))
        parts = map(series.take, chunks) if len(chunks) > 1 else [series]
        outputs, observed = zip(*map(self._unroll, parts), strict=True)
        return Prefixes(np.concatenate(outputs), np.concatenate(observed))

    def _unroll(self, series: SeriesSet) -> tuple[np.ndarray, np.ndarray]:
        rows = self.grid.rows(series)
        outputs = self.compiled.unroll(self.embed(rows))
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
        settings: dict[str, Any] = {"steps": grid.steps, "horizon": grid.horizon}
        # A saved stream knows its model by the checksum of all this, so defaults add no key.
        member = asdict(self.member)
        if not member["time_price"]:
            del member["time_price"]
        if self.encoder != encoders.DEFAULT:
            settings["encoder"] = self.encoder
        return arrays, settings | {"member": member}


def load(arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> Network:
    """Rebuild a network from its `export`, and check the size of every array."""
    encoder, shape = settings.get("encoder", encoders.DEFAULT), Widths.of(arrays)
    scaling = (shape.variables if encoder == encoders.DEFAULT else arrays["centre"].size,)
    for name, size in (shape.sizes() | dict.fromkeys(["centre", "scale"], scaling)).items():
        if arrays[name].shape != size:
            raise InputError(f"the model is damaged: {name} is {arrays[name].shape}, not {size}")
    grid = Grid(settings["steps"], float(settings["horizon"]), arrays["centre"], arrays["scale"])
    names = [*shape.sizes(), *(name for name in arrays if name.startswith("encoder."))]
    weights = {name: arrays[name] for name in names}
    network = Network(grid, Member(**settings["member"]), weights, encoder)
    if encoder != encoders.DEFAULT:
        _ = network.torch_encoder  # refuses weights that do not fit, before any series is read
    return network
