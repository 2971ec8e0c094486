"""A fitted `lookahead` model, deciding in batches or live. It needs only NumPy and Numba."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from contime.data.series import SeriesSet
from contime.early.contract import Decision, Decisions
from contime.early.lookahead import kernels
from contime.early.lookahead.kernels import DUE, Classifier, Rule, Scale
from contime.early.lookahead.policy import Frontier, Policy
from contime.early.lookahead.summaries import blank, input_count, observations, summarise

MOST_CHECKS = kernels.STEPS + round(1 / kernels.REST) + 5
CHUNK = 4_000_000  # inputs summarised at a time
ALTERNATIVES = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class LookaheadModel:
    scale: Scale
    classifier: Classifier
    policy: Policy
    frontier: Frontier | None = field(default=None, repr=False)  # not saved

    @property
    def classes(self) -> int:
        return max(2, len(self.classifier.bias))

    def at(self, earliness: float) -> "LookaheadModel":
        """The same fit at another wanted earliness."""
        if self.frontier is None:
            raise ValueError("a saved model keeps one earliness: fit again to change it")
        return replace(self, policy=self.frontier.policy(earliness))

    def alternatives(self) -> list["LookaheadModel"]:
        """The same fit along its trade-off curve; none for a model loaded from a file."""
        return [self.at(earliness) for earliness in ALTERNATIVES] if self.frontier else []

    @cached_property
    def _rules(self) -> list[Rule]:
        """The usual rule and the hasty one, in the data's unit."""
        rule = self.policy.rule._replace(deadline=self.policy.rule.deadline * self.scale.horizon)
        return [
            rule._replace(price=price, hop=rule.worth.min(axis=1) > price)
            for price in (rule.price, self.policy.hasty_price)
        ]

    def rule_for(self, series_id: str) -> Rule:
        return self._rules[self.policy.is_hasty(series_id)]

    def _walks(
        self, series: SeriesSet, rules: list[Rule]
    ) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        """Per series: its checks' times and probabilities, valid until the next, and `stopped`."""
        times, probability = np.empty(MOST_CHECKS), np.empty((MOST_CHECKS, self.classes))
        for i, rule in enumerate(rules):
            checks, stopped = kernels.walk(
                self.scale,
                self.classifier,
                rule,
                observations(series, i),
                float(series.end[i]),
                blank(self.scale),
                times,
                probability,
            )
            yield times[:checks], probability[:checks], stopped

    def decide(self, series: SeriesSet) -> Decisions:
        count = len(series)
        out = Decisions(np.empty(count), np.empty((count, self.classes)), np.empty(count, bool))
        walks = self._walks(series, [self.rule_for(i) for i in series.ids])
        for i, (times, probability, stopped) in enumerate(walks):
            out.halt_time[i], out.probability[i] = times[-1], probability[-1]
            out.stopped[i] = stopped
        return out

    def trace(self, series: SeriesSet) -> list[tuple[np.ndarray, np.ndarray]]:
        """Per series, the fraction of the timeline and the prediction at every check."""
        never = self._rules[0]._replace(
            price=-np.inf, deadline=self.scale.horizon, hop=np.zeros(kernels.STEPS, bool)
        )
        return [
            (times / self.scale.horizon, probability.copy())
            for times, probability, _ in self._walks(series, [never] * len(series))
        ]

    def monitor(self, series_id: str) -> "LookaheadMonitor":
        return LookaheadMonitor(self, self.rule_for(series_id))

    def prefix_probability(self, series: SeriesSet, times: np.ndarray) -> np.ndarray:
        order = np.argsort(times)
        rising = np.clip(np.asarray(times, np.float64)[order], 0, self.scale.horizon)
        out = np.empty((len(series), len(times), self.classes))
        step = max(1, CHUNK // (input_count(self.scale) * max(1, len(times))))
        for start in range(0, len(series), step):
            part = series.take(np.arange(start, min(start + step, len(series))))
            inputs = summarise(self.scale, part, np.minimum(rising, part.end[:, None]))
            kernels.classify_rows(
                self.classifier,
                inputs.reshape(-1, inputs.shape[2]),
                out[start : start + step].reshape(-1, self.classes),
            )
        return out[:, np.argsort(order)]

    def export(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        policy, rule = self.policy, self.policy.rule
        arrays = self.classifier._asdict() | {
            "centre": self.scale.centre,
            "width": self.scale.width,
            "worth": rule.worth,
            "prices": np.array([rule.price, policy.hasty_price]),  # JSON has no infinity
        }
        settings = {
            "horizon": self.scale.horizon,
            "lowest": rule.lowest,
            "spacing": rule.spacing,
            "deadline": rule.deadline,
            "hasty_share": policy.hasty_share,
            "seed": policy.seed,
        }
        return arrays, settings


class LookaheadMonitor:
    """The steps of `kernels.walk`, taken as the observations arrive."""

    __slots__ = ("_clock", "_inputs", "_model", "_probability", "_rule", "_state")

    def __init__(self, model: LookaheadModel, rule: Rule) -> None:
        self._model, self._rule = model, rule
        self._state, self._clock, self._inputs = blank(model.scale)
        self._probability = np.empty(model.classes)

    def advance(self, time: float) -> Decision | None:
        model, clock = self._model, self._clock
        while (due := clock[DUE]) < time:
            if kernels.check(
                model.scale,
                model.classifier,
                self._rule,
                self._state,
                clock,
                self._inputs,
                self._probability,
            ):
                return Decision(float(due), self._probability, True)
        return None

    def observe(self, time: float, variable: int, value: float) -> None:
        kernels.observe(
            self._model.scale, self._state, self._clock, float(time), int(variable), float(value)
        )

    def finish(self, end: float) -> Decision:
        if decision := self.advance(np.nextafter(end, np.inf)):
            return decision
        kernels.summarise(self._model.scale, self._state, self._clock, float(end), self._inputs)
        kernels.classify(self._model.classifier, self._inputs, self._probability)
        return Decision(float(end), self._probability, False)
