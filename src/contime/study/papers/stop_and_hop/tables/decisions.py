"""Tabulate single operating points: their scores, their calibration and their decisions."""

from collections.abc import Iterator

import numpy as np

from contime.evaluation.bootstrap import Estimate
from contime.evaluation.scores import weighted_mean
from contime.study.analysis.curves import Curves, KnobMeans, axis
from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import Row, stack
from contime.study.papers.stop_and_hop.published import (
    ACCURATE,
    BINS,
    EARLY,
    HOP_VARIANTS,
    METHOD,
    SYNTHETIC,
)


def _points(results: Results) -> Iterator[tuple[str, Key, float]]:
    """Each method's points by halting time alone: that nearest to EARLY, and its latest."""
    for key in results.predictions:
        if key.variant == "main" and axis(results, key.dataset) == "auroc":
            curve = KnobMeans.of(results, key)
            yield "early", key, curve.nearest(EARLY)
            yield "latest", key, curve.latest


def points(results: Results) -> Iterator[Row]:
    for point, key, knob in _points(results):
        for metric in ("halt_time", "auroc", "auprc", "brier", "accuracy"):
            row = key.row(knob) | {"point": point, "metric": metric}
            yield row | results.score(key, metric, knob).columns()


def reliability(results: Results) -> Iterator[Row]:
    """The rate of events in bins of equal size by predicted risk, over all splits' test series."""
    for point, key, knob in _points(results):
        if key.dataset != "physionet":
            continue
        # Further seeds would only repeat the test series.
        splits = {at.split: rows for at, rows in reversed(results.points(key)[knob].items())}
        bootstrap = results.bootstrap(key.dataset)
        risk, labels = stack(splits.values())[["p_1", "label"]].to_numpy(float).T
        weights = np.concatenate([bootstrap.weights(s, rows["id"]) for s, rows in splits.items()])
        bins = np.searchsorted(np.quantile(risk, np.arange(1, BINS) / BINS), risk)
        for rows in (bins == index for index in np.unique(bins)):
            draws = weighted_mean(labels[rows], weights[rows])
            rate = Estimate(draws, np.array([]), int(rows.sum()), (0, 1))
            row = key.row(knob) | {"point": point, "risk": risk[rows].mean()}
            yield row | {"value": rate.value, "low": rate.low, "high": rate.high}


def decisions_when_accurate(results: Results, key: Key) -> Estimate:
    """Count the decisions per series where each curve first reaches the accuracy ACCURATE."""
    decisions = Curves.of(results, key, "decisions").score
    return Curves.of(results, key, "accuracy").on_reaching(ACCURATE, decisions)


def counts(results: Results) -> Iterator[Row]:
    """Count the decisions per series of each variant of the hop, and say when it halts.

    A synthetic set's point is the first accurate one, and PhysioNet's is the latest.
    """
    for name in (*SYNTHETIC, "physionet"):
        for key in (Key(name, METHOD, variant) for variant in ("main", *HOP_VARIANTS)):
            if key not in results:
                continue
            if name in SYNTHETIC:
                curves = Curves.of(results, key, "accuracy")
                count = decisions_when_accurate(results, key)
                halt = curves.on_reaching(ACCURATE, curves.halt)
            else:
                knob = KnobMeans.of(results, key).latest
                count, halt = (results.score(key, m, knob) for m in ("decisions", "halt_time"))
            yield key.row() | {"halt_time": halt.value} | count.columns()
