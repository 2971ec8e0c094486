"""Tabulate curves of a score against halting time, and their leads in area."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from contime.early import encoders
from contime.evaluation.bootstrap import LEVEL
from contime.study.analysis.curves import Curves, axis, lead
from contime.study.analysis.results import Key, Results
from contime.study.analysis.tables import Row
from contime.study.papers.stop_and_hop import published
from contime.study.papers.stop_and_hop.published import ICU, METHOD, RIVALS, SYNTHETIC, TREES
from contime.study.papers.stop_and_hop.tables.halting import with_signals

SETUPS = ("main", "released")


def frozen_encoder(key: Key) -> str:
    """Name the encoder that a rule shares with Preset; none if it was trained with its own."""
    if key.variant in encoders.names():
        return key.variant
    return TREES if key.variant == TREES or key[1:] == ("lookahead", "main") else ""


def mean_curves(results: Results) -> Iterator[Row]:
    """Yield each method's mean height at each time, and the oracle where signal times are known."""
    for key in results.predictions:
        named = key.row() | {"encoder": frozen_encoder(key), "metric": axis(results, key.dataset)}
        for time, height in Curves.compared(results, key).mean_heights().items():
            yield named | {"halt_time": time} | replace(height, limits=(0, 1)).columns()
    for name in results.datasets:
        if name in SYNTHETIC:
            time = with_signals(results, name, results.units(name))["signal_time"].mean()
            yield Key(name, "oracle").row() | {"halt_time": time, "metric": "accuracy", "value": 1}


def measured_curves(results: Results) -> Iterator[Row]:
    """Yield the test points under which each split's and seed's area was measured."""
    for key in results.predictions:
        curves = Curves.compared(results, key)
        for split, seed, point in np.argwhere(curves.present):
            halt, score = (each[split, seed, point, 0] for each in (curves.halt, curves.score))
            model = {"split": curves.bootstrap.splits[split], "seed": seed}
            yield key.row(curves.knobs[point]) | model | {"halt_time": halt, "value": score}


def lambdas(results: Results) -> Iterator[Row]:
    """Yield halting time and accuracy against λ: the paper's Figure 5, and other sets beside it."""
    for key in (Key(name, METHOD, setup) for name in published.LAMBDA_SETS for setup in SETUPS):
        for knob in Curves.common(results, key).knobs if key in results else ():
            for metric in ("halt_time", "accuracy"):
                row = key.row(knob) | {"metric": metric}
                yield row | results.score(key, metric, knob).columns()


def saturations(results: Results) -> Iterator[Row]:
    """Yield the halting time at which Stop&Hop comes near its top, on Walking and Running."""
    for key in (Key(name, METHOD, setup) for name in published.SATURATES_AT for setup in SETUPS):
        if key in results:
            yield key.row() | Curves.compared(results, key).saturation(published.NEAR_TOP).columns()


def _compared(results: Results, dataset: str) -> list[tuple[Key, Key]]:
    keys = results.keys_of(dataset)
    mains = [key for key in keys if key.variant == "main"]
    pairs = [(a, b) for a in mains if a.method in (METHOD, "lookahead") for b in mains if a != b]
    pairs += [(key, key._replace(variant="main")) for key in keys if key.variant != "main"]
    released = Key(dataset, METHOD, "released")
    rivals = (results.preferring("released").key(dataset, m) for m in (*RIVALS, "preset"))
    pairs += [(released, rival) for rival in rivals]
    for key in (Key(dataset, METHOD, variant) for variant in published.HOP_VARIANTS):
        pairs += [(key, Key(dataset, "preset")), (key, Key(dataset, METHOD, "no-learned-hop"))]
    pairs.append((Key(dataset, METHOD, "time-priced"), Key(dataset, METHOD, "learned-hop")))
    pairs.append((Key(dataset, "lookahead", "same-grid"), Key(dataset, METHOD)))
    return [(a, b) for a, b in dict.fromkeys(pairs) if a != b and a in results and b in results]


def areas(results: Results) -> Iterator[Row]:
    """Compare Stop&Hop and lookahead with every other method, and each variant with its method."""
    for dataset in results.datasets:
        for a, b in _compared(results, dataset):
            against = {"against": b.method, "against_variant": b.variant}
            yield a.row() | against | lead(results, a, b).columns()


def rules_by_encoder(results: Results) -> Iterator[Row]:
    """Compare each rule with Preset on the same frozen encoder, on the two ICU data sets.

    The intervals hold together at the usual level (Bonferroni), so that no rule wins by the
    number of tries.
    """
    keys = {key: frozen_encoder(key) for key in results.predictions if key.dataset in ICU}
    presets = {(key.dataset, on): key for key, on in keys.items() if on and key.method == "preset"}
    pairs = {
        key: presets[key.dataset, on]
        for key, on in keys.items()
        if key.method != "preset" and (key.dataset, on) in presets
    }
    for key, preset in pairs.items():
        level, gap = 1 - (1 - LEVEL) / len(pairs), lead(results, key, preset)
        row = key.row() | {"encoder": keys[key], "level": level, "area": gap.area.value}
        yield row | gap.columns(level)
