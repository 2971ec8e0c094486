"""Why a model decided as it did: its risk over time, and each variable's part in the decision."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from contime.data.readers import Cohort
from contime.data.series import SeriesSet
from contime.early import observations
from contime.early.contract import Additive, Decisions, PrefixClassifier
from contime.early.predictor import EarlyPredictor
from contime.errors import InputError
from contime.evaluation.flagging import choose

START = "(start)"  # the row of the score that no variable accounts for
PASSES = 64  # over the series, aimed at by Shapley values; one pair of orders is the least
_TINY = 1e-15


@dataclass(frozen=True)
class Explanation:
    """A series' score, the log-odds of its `target` class at the halt, is `start` + its `parts`."""

    predictor: EarlyPredictor
    cohort: Cohort
    decisions: Decisions
    variables: tuple[str, ...]  # the user's own: a category is one
    target: np.ndarray  # [series] the event; where the classes have none, the series' label
    start: np.ndarray  # [series]
    parts: np.ndarray  # [series, variables]

    def table(self) -> pd.DataFrame:
        """The columns `id`, `variable` and `contribution`. An id's rows add up to its score."""
        ids, names = self.cohort.series.ids, (START, *self.variables)
        return pd.DataFrame(
            {
                "id": np.repeat(ids, len(names)),
                "variable": np.tile(names, len(ids)),
                "contribution": np.column_stack([self.start, self.parts]).ravel(),
            }
        )

    def importance(self) -> pd.Series:
        """Each variable's mean absolute contribution, the largest first."""
        means = pd.Series(np.abs(self.parts).mean(axis=0), self.variables, name="importance")
        return means.sort_values(ascending=False, kind="stable")


def explain(predictor: EarlyPredictor, cohort: Cohort) -> Explanation:
    model, series = _classifier(predictor), cohort.series
    decisions = predictor.model.decide(series)
    if (event := fixed_target(predictor)) is None:
        target = choose(decisions.probability, predictor.weights)
    else:
        target = np.full(len(series), event)
    variables = tuple(dict.fromkeys(predictor.schema.columns))
    column = np.array([variables.index(name) for name in predictor.schema.columns])
    if isinstance(model, Additive):
        start, parts = _against_the_rest(*model.contributions(series, decisions.halt_time), target)
        parts = parts @ np.eye(len(variables))[column]
    else:
        start, parts = shapley(model, series, decisions.halt_time, target, column)
    return Explanation(predictor, cohort, decisions, variables, target, start, parts)


def fixed_target(predictor: EarlyPredictor) -> int | None:
    """The class that every series' score is about, if there is one."""
    return 1 if predictor.event is None and len(predictor.classes) == 2 else predictor.event


def in_given_order(cohort: Cohort) -> Cohort:
    """Unlabelled series in the order in which their source names them, not by id."""
    order = cohort.appearance
    series, starts, groups = cohort.series.take(order), cohort.starts[order], cohort.groups[order]
    return Cohort(series, starts, cohort.zoned, np.arange(len(order)), groups)


def trajectory(predictor: EarlyPredictor, cohort: Cohort) -> pd.DataFrame:
    """The columns `id`, `time` and `p_<class>`, at each series' observation times and its halt."""
    series, timeline = cohort.series, predictor.schema.timeline
    halts = predictor.model.decide(series).halt_time
    paths = [risk_path(predictor, series, index, halt) for index, halt in enumerate(halts)]
    times = [
        timeline.user_time(time, start, cohort.zoned)
        for (own, _), start in zip(paths, cohort.starts.tolist(), strict=True)
        for time in own.tolist()
    ]
    ids = np.repeat(series.ids, [len(own) for own, _ in paths])
    probability = np.concatenate([risk for _, risk in paths])
    columns = {f"p_{name}": probability[:, k] for k, name in enumerate(predictor.classes)}
    return pd.DataFrame({"id": ids, "time": times} | columns)


def risk_path(
    predictor: EarlyPredictor, series: SeriesSet, index: int, halt: float
) -> tuple[np.ndarray, np.ndarray]:
    """One series' [times] and [times, classes], from its first observation on."""
    one = series.take(np.array([index]))
    times = np.union1d(one.time[one.time >= one.first[0]], [halt])
    return times, _classifier(predictor).prefix_probability(one, times)[0]


def shapley(
    model: PrefixClassifier,
    series: SeriesSet,
    times: np.ndarray,
    target: np.ndarray,
    column: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The score with nothing observed, and what each variable's observations add to it.

    Variables join one by one, and each gets the mean of its gains over several orders. The orders
    are fixed, so a series' result does not depend on the others. `column` is [inputs] variables.
    """
    count = int(column.max()) + 1
    series = observations.until(series, times)
    scores: dict[frozenset[int], np.ndarray] = {}

    def score(present: tuple[int, ...]) -> np.ndarray:
        if (key := frozenset(present)) not in scores:
            part = observations.only(series, np.isin(column, present)[series.variable])
            scores[key] = _log_odds(model.prefix_probability(part, times[:, None])[:, 0], target)
        return scores[key]

    orders, parts = _orders(count), np.zeros((len(series), count))
    for order in orders:
        for place, variable in enumerate(order):
            parts[:, variable] += score(order[: place + 1]) - score(order[:place])
    return score(()), parts / len(orders)


def _orders(count: int) -> list[tuple[int, ...]]:
    """All of them if they are few. Otherwise each with its reverse, which shares a pair evenly."""
    if 2**count <= PASSES:
        return list(permutations(range(count)))
    random = np.random.default_rng(0)
    drawn = [tuple(random.permutation(count)) for _ in range(max(1, PASSES // (2 * count)))]
    return drawn + [order[::-1] for order in drawn]


def _log_odds(probability: np.ndarray, target: np.ndarray) -> np.ndarray:
    chosen = np.eye(probability.shape[1])[target]
    probability = np.maximum(probability, _TINY)
    return np.log((probability * chosen).sum(axis=1) / (probability * (1 - chosen)).sum(axis=1))


def _against_the_rest(
    start: np.ndarray, parts: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From logits, [series, classes] and [series, inputs, classes], to the target's log-odds.

    Each rival class counts by its mean share of the rest, along the line from the start to the
    full logits. These are integrated gradients; with two classes they are a plain difference.
    """
    chosen, total = np.eye(start.shape[1])[target], parts.sum(axis=1)

    def rivals(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        others = np.where(chosen == 1, -np.inf, logits)
        together = np.logaddexp.reduce(others, axis=1)
        return np.exp(others - together[:, None]), together

    nodes, weights = np.polynomial.legendre.leggauss(32)
    steps = zip((nodes + 1) / 2, weights / 2, strict=True)
    share = sum(weight * rivals(start + node * total)[0] for node, weight in steps)
    own = np.einsum("svc,sc->sv", parts, chosen - share)
    score = ((start + total) * chosen).sum(axis=1) - rivals(start + total)[1]
    return score - own.sum(axis=1), own


def _classifier(predictor: EarlyPredictor) -> PrefixClassifier:
    if not hasattr(predictor.model, "prefix_probability"):
        raise InputError(
            f"{predictor.method} gives no risk over time: its model has no `prefix_probability`"
        )
    return predictor.model
