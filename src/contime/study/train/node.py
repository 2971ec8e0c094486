"""The job that tunes classifiers of notes and images, and stores their predictions."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from contime.data.store import Dataset, load
from contime.evaluation.recalibration import Recalibration
from contime.node import methods
from contime.node.contract import DivergedError, EncoderUnavailableError, Examples, GridPoint
from contime.node.inputs import kind_of
from contime.node.text.corpus import Corpus
from contime.node.training import tuning
from contime.study.train.context import Context, Product, Run
from contime.study.train.fit import ENCODERS, Fit
from contime.study.train.rows import Rows, class_weights, inputs, rows, shuffle_words

# Scored again on notes with their words shuffled: the paper's model, and one that reads in order.
SHUFFLED = (("neural-ode", "main"), ("lstm", "main"))
_VECTORS: dict[tuple, dict[str, np.ndarray]] = defaultdict(dict)  # by encoder, and then by note


class _EmbeddedOnce(Corpus):
    """Notes that a frozen encoder embeds only once, for all the tasks and splits of a job."""

    def read(self, reader: Callable[..., Any], *options: Any) -> np.ndarray:
        known = _VECTORS[options]
        if new := [note for note in dict.fromkeys(self) if note not in known]:
            known.update(zip(new, reader(new, *options), strict=True))
        return np.array([known[note] for note in self])


def train(context: Context) -> Iterator[Product]:
    dataset = lru_cache(maxsize=1)(lambda name: load(name, context.data))
    for fit in (Fit(**fields) for fields in context.params["fits"]):
        if fit.method in ENCODERS and fit.method not in context.encoders:
            continue
        # A method that was added to the study is planned for notes and images alike.
        kind = kind_of(inputs(dataset(fit.dataset), fit.variant, np.arange(1)))
        if kind in methods.get(fit.method).INPUTS:
            yield from _attempt(fit, dataset(fit.dataset), context)


def _attempt(fit: Fit, dataset: Dataset, context: Context) -> list[Product]:
    """Train one fit. If it diverges or has too little data, record that and harm no other."""
    part = rows(dataset, fit)
    record = {
        **asdict(fit),
        "classes": list(dataset.classes),
        "class_rows": np.bincount(dataset.labels, minlength=len(dataset.classes)).tolist(),
        **{f"{name}_rows": len(getattr(part, name)) for name in ("train", "validation", "test")},
    }
    distinct = [len(set(dataset.labels[positions])) for positions in (part.train, part.validation)]
    if min(distinct) < 2 or not len(part.test):
        failure = "too few rows: training and validation each need two classes"
    else:
        try:
            return _train(fit, dataset, part, context, record)
        except (DivergedError, EncoderUnavailableError) as error:
            failure = str(error)
    return [
        Product(
            _run(fit, GridPoint({}, np.nan, {}, np.nan, {}, failure), "fit"),
            record=record | {"failure": failure},
        )
    ]


def _train(
    fit: Fit, dataset: Dataset, part: Rows, context: Context, record: dict[str, Any]
) -> list[Product]:
    """Tune a fit, giving one product per grid point. Only the chosen one sees the test rows."""
    start = time.process_time()
    labels, classes = dataset.labels, len(dataset.classes)
    weights = {"checkpoint": context.encoders[fit.method]} if fit.method in ENCODERS else {}

    def read(positions: np.ndarray) -> Any:
        values = inputs(dataset, fit.variant, positions)
        return _EmbeddedOnce.of(values) if fit.frozen else values

    groups = pd.factorize(dataset.units["group"].iloc[part.train])[0]
    fitted = tuning.fit(
        fit.method,
        Examples(read(part.train), labels[part.train], groups=groups),
        Examples(read(part.tuning), labels[part.tuning]),
        n_classes=classes,
        settings=fit.settings | weights,
        grid=fit.grid,
        seed=fit.seed + fit.split,
        device=context.device,
    )
    # A class-balanced loss aims at equal prevalence on purpose, and all rows need no correction.
    thinned = (fit.rows or fit.subsample) and not fitted.model.settings.balanced
    prior = class_weights(labels, labels[part.train], classes) if thinned else np.ones(classes)
    # This is Bayes' rule, for a sample that kept 1 in prior[c] rows of class c.
    model = replace(fitted.model, recalibration=Recalibration(1.0, tuple(np.log(prior))))

    def table(positions: np.ndarray, values: np.ndarray, variant: str) -> pd.DataFrame:
        probability = model.predict_proba(values)
        units = dataset.units.iloc[positions][["id", "group", "label"]]
        return units.assign(
            dataset=fit.dataset,
            method=fit.method,
            variant=variant,
            knob=np.nan,
            split=fit.split,
            weight=part.weight[labels[positions]],
            **{f"p_{c}": probability[:, c] for c in range(classes)},
        )

    validation = table(part.validation, read(part.validation), fit.variant)
    cuts: dict[str, float] = {}
    if classes == 2:
        cuts = thresholds(*(validation[name].to_numpy() for name in ("label", "p_1", "weight")))
    tests = [table(part.test, read(part.test), fit.variant)]
    if "text" in dataset.units and (fit.method, fit.variant) in SHUFFLED:
        tests.append(table(part.test, shuffle_words(read(part.test), fit.seed), "shuffled"))
    for test in *tests, validation:
        likeliest = test[[f"p_{c}" for c in range(classes)]].to_numpy().argmax(axis=1)
        for column, best in ("predicted", "accuracy"), ("predicted_f1", "f1"):
            test[column] = (test["p_1"] >= cuts[best]).astype(int) if cuts else likeliest
    fitted.model.save(context.out / fit.file)
    record = record | {
        "chosen": asdict(fitted.model.settings),
        "shape": fitted.model.features.shape,
        "grid_points": [asdict(grid_point) for grid_point in fitted.grid_points],
        "best": fitted.best,
        "thresholds": cuts,
        "prior": prior,
        "seconds": time.process_time() - start,
    }
    tables = {"predictions": pd.concat(tests), "validation": validation}
    return [
        Product(_run(fit, grid_point, "fit"), tables, record)
        if index == fitted.best
        else Product(_run(fit, grid_point, "tune"))
        for index, grid_point in enumerate(fitted.grid_points)
    ]


def thresholds(labels: np.ndarray, score: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """The cuts (`score >= cut` is the event) with the best weighted accuracy and the best F1."""
    false_rate, true_rate, cuts = roc_curve(
        labels, score, sample_weight=weight, drop_intermediate=False
    )
    positives, negatives = weight[labels == 1].sum(), weight[labels == 0].sum()
    hits, false_alarms = true_rate * positives, false_rate * negatives
    # Halfway to the next score down, so that rounding cannot move a row across the cut.
    cuts = (cuts + np.append(cuts[1:], 0.0)) / 2
    return {
        "accuracy": float(cuts[np.argmax(hits - false_alarms)]),
        "f1": float(cuts[np.argmax(2 * hits / (hits + false_alarms + positives))]),
    }


def _run(fit: Fit, point: GridPoint, stage: str) -> Run:
    key = fit.dataset, fit.method, fit.variant, fit.split, stage, fit.seed + fit.split
    params = {**fit.settings, **point.params, "rows": fit.rows, "subsample": fit.subsample}
    metrics = {"validation_score": point.score, "cpu_seconds": point.seconds}
    finite = {name: value for name, value in metrics.items() if np.isfinite(value)}
    return Run(*key, params, finite, point.curves, point.failure)
