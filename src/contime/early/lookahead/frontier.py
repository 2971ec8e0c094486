"""Choose the price of time and the deadline that meet a goal, from held-out predictions."""

from bisect import bisect_left
from functools import cached_property

import numpy as np

from contime.early.contract import Decisions, Goal, Setting
from contime.early.lookahead.classifier.prefixes import class_prior
from contime.early.lookahead.induction import LOG_PRICES, induce
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.rule import BreakEvenTable, preset, priced, read
from contime.evaluation.scores import auroc, score

# The prices on offer, 0.01 apart in their log. Level 0 is free time; the last stops every series.
LEVELS = np.append(0, np.exp(np.arange(LOG_PRICES[0], LOG_PRICES[-1] + 1, 0.01)))
LEAST_PRICE = 0.003  # below it, more time buys too little to be worth spending
NOTHING = (0.001, 0.005)  # bounds on a share of spoilt answers, or a loss of AUROC, that is let be
# Mean halt jumps where, within NEAR levels, it moves by over JUMP + STEEP · earliness.
NEAR, JUMP, STEEP = 4, 0.02, 0.3
CLEAR = 25  # the levels that a price keeps from a jump
SAVING, TOLERANCE = 0.05, 0.005  # this much of the timeline is worth that much AUROC


class Stops:
    """Where each path stops at each level of price."""

    def __init__(self, paths: Paths, table: BreakEvenTable) -> None:
        self.paths = paths
        level = np.searchsorted(LEVELS, np.exp(read(table, paths.fraction, paths.probability)[1]))
        # The lowest level so far on each path, as one rising array, which can be searched.
        self._lowest = np.maximum.accumulate(paths.owner * (len(LEVELS) + 1) - level)

    def __getitem__(self, level: int) -> np.ndarray:
        """Find [series] the first check at which waiting does not pay that price, or the last."""
        return np.minimum(self._first(level), self.paths.last)

    def decisions(self, setting: Setting) -> Decisions:
        paths, deadline = self.paths, setting["deadline"]
        first = self._first(int(np.searchsorted(LEVELS, setting["price"], "right")) - 1)
        check = np.minimum(first, paths.last)
        return Decisions(
            np.clip(deadline, paths.start, paths.fraction[check]),
            paths.probability[np.minimum(check, paths.latest(deadline))],
            (first == check) | (paths.span >= deadline),
        )

    def _first(self, level: int) -> np.ndarray:
        return np.searchsorted(self._lowest, np.arange(len(self.paths)) * (len(LEVELS) + 1) - level)


class Frontier:
    """Every operating point of one classifier, given its predictions on series it has not seen."""

    def __init__(self, paths: Paths, labels: np.ndarray, fold: np.ndarray) -> None:
        self.paths, self.labels = paths, labels
        self._in_fold = (fold[:, None] == np.unique(fold)).astype(float)
        self._prior = class_prior(labels, paths.probability.shape[1])
        self.tables = induce(paths, labels, self._prior)
        self._stops = Stops(paths, self.tables.under({}))
        self._full_auroc = auroc(labels, paths.probability[paths.last])
        # Within two standard errors of chance, the better of two rules would only be the luckier.
        rarer = len(labels) * (1 - self._prior.max())
        self._skilled = self._full_auroc > 0.5 + 2 / np.sqrt(12 * rarer * self._prior.max())

    def setting(self, goal: Goal) -> Setting:
        if goal.delay_price is not None:
            return priced(max(goal.delay_price, LEVELS[1]))  # the table knows no lower one
        if goal.earliness is None:
            raise ValueError("a goal is an earliness or a price of delay")
        return self._meet(goal.earliness)

    def _meet(self, earliness: float) -> Setting:
        """Choose adaptive or preset halting, with a mean halt of at most `earliness`."""
        fixed = self._with_deadline(0, earliness)
        if earliness >= 1 or earliness <= self.paths.start.mean() or not self._skilled:
            return fixed
        adaptive = self._adaptive(earliness)
        ours, theirs = self._stops.decisions(adaptive), self._stops.decisions(fixed)
        gains = self._skill(ours) - self._skill(theirs)
        if ours.halt_time.mean() < theirs.halt_time.mean() - SAVING:
            return adaptive if gains.mean() > -TOLERANCE else fixed
        # A gain within one standard error goes to the preset time, which is simpler and exact.
        return adaptive if gains.mean() > gains.std() / np.sqrt(max(len(gains) - 1, 1)) else fixed

    def _skill(self, made: Decisions) -> np.ndarray:
        """[folds] the AUROC above chance. A series that ends with no answer is at chance."""
        answered = self._in_fold * (made.stopped | ~self.paths.cut_short)[:, None]
        balanced = 1 / self._prior[self.labels]
        share = balanced @ answered / (balanced @ self._in_fold)
        return share * np.nan_to_num(score("auroc", self.labels, made.probability, answered) - 0.5)

    def _adaptive(self, earliness: float) -> Setting:
        """Find the lowest price that is early enough, or across a jump one with a deadline."""
        level = bisect_left(
            range(len(LEVELS)), True, self._least, key=lambda at: self._mean_halt(at) <= earliness
        )
        jump = self._mean_halt(level - NEAR) - self._mean_halt(level + NEAR)
        if level == self._least or jump < JUMP + STEEP * earliness:
            return {"price": float(LEVELS[level]), "deadline": 1.0}
        # Series that look alike all stop or all wait. The final classifier puts that jump at a
        # slightly different price, so keep clear of it.
        return self._with_deadline(level - CLEAR, earliness)

    def _with_deadline(self, level: int, earliness: float) -> Setting:
        """Add to that price the deadline that brings the mean halt down to `earliness`."""
        start, stop = self.paths.start, self.paths.fraction[self._stops[level]]
        deadline = 1.0
        if earliness < stop.mean():
            # Mean halt rises with the deadline as fast as the share of series then running.
            order = np.argsort(turns := np.concatenate([start, stop]), kind="stable")
            running = np.cumsum(np.where(order < len(start), 1, -1))[:-1] / len(start)
            mean_halt = start.mean() + np.append(0, np.cumsum(running * np.diff(turns[order])))
            deadline = round(float(np.interp(earliness, mean_halt, turns[order], left=0)), 12)
        return preset(deadline) | {"price": float(LEVELS[level])}

    @cached_property
    def _least(self) -> int:
        """Find the lowest useful level of price, below which waiting mends no answers or AUROC."""
        probability, least = self.paths.probability, int(np.searchsorted(LEVELS, LEAST_PRICE))
        final = probability[self.paths.last]
        right = (final / self._prior).argmax(axis=1) == self.labels
        nothing = np.clip(1 / len(final), *NOTHING)  # one odd series must not make the rest wait
        caution = 100 + 10_000 // len(final)  # few series are weak evidence that none would change
        for level in range(least + caution, len(LEVELS), 10):
            sooner = probability[self._stops[level]]
            spoilt = (right & ((sooner / self._prior).argmax(axis=1) != self.labels)).mean()
            if spoilt > nothing or self._full_auroc - auroc(self.labels, sooner) > nothing:
                break
            least = level - caution
        return least

    def _mean_halt(self, level: int) -> float:
        return float(self.paths.fraction[self._stops[level]].mean())
