"""Choosing the rule that gives a wanted earliness, from held-out paths."""

import hashlib
from dataclasses import dataclass

import numpy as np

from contime.early.contract import Decisions
from contime.early.lookahead.induction import LOG_PRICES, induce
from contime.early.lookahead.kernels import STEPS, Rule
from contime.early.lookahead.paths import Paths
from contime.early.lookahead.prefixes import class_prior

LEAST_PRICE = float(np.log(0.003))  # below it, more time buys too little to be worth spending
NOTHING = 0.001  # a share of changed answers, or a loss of AUROC, that does not count
# Mean halt jumps where, within NEAR of a log price, it moves by over JUMP + STEEP · earliness.
NEAR, JUMP, STEEP = 0.04, 0.02, 0.3
CLEAR = 0.25  # the distance in log price that both sides of a lottery keep from the jump
SAVING, TOLERANCE = 0.05, 0.005  # this much of the timeline is worth that much AUROC


@dataclass(frozen=True)
class Policy:
    """A rule on the timeline [0, 1].

    Series that look alike all stop or all wait, so mean halt time can jump as the price moves. To
    land inside a jump, a share of the series, drawn by id, pays the price on its other side.
    """

    rule: Rule
    hasty_price: float = -np.inf
    hasty_share: float = 0.0
    seed: int = 0

    @property
    def adapts(self) -> bool:
        return self.rule.price > -np.inf

    def is_hasty(self, series_id: str) -> bool:
        if not self.hasty_share:
            return False
        key = f"{self.seed}/{series_id}".encode(errors="surrogatepass")
        return int.from_bytes(hashlib.sha256(key).digest()[:8]) < self.hasty_share * 2**64

    def decide(self, paths: Paths, ids: np.ndarray) -> Decisions:
        """Decisions on recorded paths, with halt times as fractions of the timeline."""
        deadline = self.rule.deadline
        if not self.adapts:
            probability = paths.probability[paths.latest(deadline)]
            return Decisions(np.minimum(paths.span, deadline), probability, paths.span >= deadline)
        price = np.where([self.is_hasty(i) for i in ids], self.hasty_price, self.rule.price)
        stop = paths.worth(self.rule) <= np.repeat(price, np.diff(paths.offsets))
        stop |= paths.fraction >= deadline
        check = paths.first(stop)
        return Decisions(paths.fraction[check], paths.probability[check], stop[check])


def preset(deadline: float) -> Policy:
    return Policy(Rule(np.zeros((STEPS, 2)), 0.0, 1.0, -np.inf, deadline, np.ones(STEPS, bool)))


def macro_auroc(labels: np.ndarray, probability: np.ndarray) -> float:
    """One class against the rest, averaged over the classes that are present."""
    from sklearn.metrics import roc_auc_score  # slow to import, and deciding never needs it

    present = np.unique(labels)
    if len(present) < 2:
        return 0.5
    each = [roc_auc_score(labels == k, probability[:, k]) for k in present]
    return float(np.mean(each))


class Frontier:
    """Every operating point of one classifier, given its predictions on series it has not seen."""

    def __init__(self, paths: Paths, labels: np.ndarray, fold: np.ndarray, seed: int = 0) -> None:
        self.paths, self.labels, self.fold, self.seed = paths, labels, fold, seed
        prior = class_prior(labels, paths.probability.shape[1])
        table = induce(paths, prior)
        self.rule = Rule(
            table.worth, table.lowest, table.spacing, LEAST_PRICE, 1.0, np.zeros(STEPS, bool)
        )
        self.worth = paths.worth(self.rule)
        self.rule = self.rule._replace(price=self._least_price(prior))

    def policy(self, earliness: float) -> Policy:
        """The better of adaptive and preset halting, with a mean halt of at most `earliness`."""
        fixed = self.preset(earliness)
        if earliness >= 1 or earliness <= 0:
            return fixed
        adaptive = self.adaptive(earliness)
        ours, theirs = self.held_out(adaptive), self.held_out(fixed)
        gains = [
            macro_auroc(self.labels[rows], ours.probability[rows])
            - macro_auroc(self.labels[rows], theirs.probability[rows])
            for rows in (self.fold == fold for fold in np.unique(self.fold))
        ]
        if ours.halt_time.mean() < theirs.halt_time.mean() - SAVING:
            return adaptive if np.mean(gains) > -TOLERANCE else fixed
        # A gain within one standard error goes to the preset time, which is simpler and exact.
        return (
            adaptive if np.mean(gains) > np.std(gains) / np.sqrt(max(len(gains) - 1, 1)) else fixed
        )

    def preset(self, earliness: float) -> Policy:
        """One time for all. It is later than `earliness` where some series end before it."""
        span = np.sort(self.paths.span)
        if earliness >= span.mean():
            return preset(1.0)
        if earliness <= span[0]:
            return preset(max(earliness, 0.0))
        mean_halt = (np.cumsum(span) + span * np.arange(len(span))[::-1]) / len(span)
        return preset(float(np.interp(earliness, mean_halt, span)))

    def adaptive(self, earliness: float) -> Policy:
        """The lowest price that is early enough, by bisection."""
        low, high = self.rule.price, float(LOG_PRICES[-1]) + 1
        if self._mean_halt(low) <= earliness:
            return Policy(self.rule)
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (low, middle) if self._mean_halt(middle) <= earliness else (middle, high)
        late, early = self._mean_halt(high - NEAR), self._mean_halt(high + NEAR)
        if late - early < JUMP + STEEP * earliness:
            return Policy(self.rule._replace(price=high))
        # The final classifier puts the jump at a slightly different price, so keep clear of it.
        late, early = self._mean_halt(high - CLEAR), self._mean_halt(high + CLEAR)
        share = (late - earliness) / (late - early)
        return Policy(self.rule._replace(price=high - CLEAR), high + CLEAR, share, self.seed)

    def held_out(self, policy: Policy) -> Decisions:
        return policy.decide(self.paths, np.arange(len(self.paths)))

    def _least_price(self, prior: np.ndarray) -> float:
        """Raise LEAST_PRICE where the waiting that it buys changes neither answers nor AUROC."""
        answers = (self.paths.probability / prior).argmax(axis=1)
        final, least = answers[self.paths.last], LEAST_PRICE
        full = macro_auroc(self.labels, self.paths.probability[self.paths.last])
        caution = 1 + 100 / len(final)  # few series are weak evidence that none would change
        for price in LOG_PRICES[LEAST_PRICE + caution < LOG_PRICES]:
            check = self.paths.first(self.worth <= price)
            lost = full - macro_auroc(self.labels, self.paths.probability[check])
            if max(lost, (answers[check] != final).mean()) > NOTHING:
                break
            least = float(price) - caution
        return least

    def _mean_halt(self, price: float) -> float:
        return float(self.paths.fraction[self.paths.first(self.worth <= price)].mean())
