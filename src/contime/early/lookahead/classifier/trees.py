"""Boosted trees over prefixes, trained by LightGBM and kept as plain arrays."""

import re
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from contime.early.lookahead.classifier.ensemble import DEPTH
from contime.early.lookahead.classifier.prefixes import PrefixRows
from contime.early.lookahead.features.summaries import PLAIN

FEW_ROUNDS, MOST_ROUNDS = 10, 400
RATE, FASTEST = 0.06, 0.3  # of learning, with the most rounds and with few
MANY = 1000  # series
MOST_TREES = 1600  # with many classes, fewer and larger steps
STRIDE, PATIENCE = 10, 2  # rounds between looks at the held-out loss; looks without a gain
GAIN = 2e-4  # the least fall in that loss that counts
BAG = 0.35  # the share of the prefixes that each tree sees
LEAF = 0.05  # the fewest series in a leaf, as a share of those in the mean class
LEAST_ROUNDS = 60  # fewer trees are a poor average, and calibration undoes any excess
ELABORATE = 0.6  # a split on a summary that is not plain counts this much of its gain
MANY_INPUTS = 3000
SAMPLED_CELLS = 6_000_000  # from which the edges of the bins are chosen


class Forest(NamedTuple):
    """Fitted trees as arrays: the first three fields of `Classifier`."""

    split: np.ndarray
    threshold: np.ndarray
    leaf: np.ndarray


_FIXED: dict[str, Any] = {
    "max_depth": DEPTH,
    "num_leaves": 2**DEPTH,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 63,
    "is_enable_sparse": False,  # dense columns are faster here
    "enable_bundle": False,
    "feature_pre_filter": False,
    "num_threads": 1,  # on macOS, more would crash beside torch's own OpenMP
    "verbose": -1,
}


def base_parameters(inputs: np.ndarray) -> dict[str, Any]:
    """Give the parameters of every fit. The bins' memory stays bounded with very many inputs."""
    width = inputs.shape[1]
    return _FIXED | {
        "bin_construct_sample_cnt": min(5000, SAMPLED_CELLS // width),
        "histogram_pool_size": -1 if width < MANY_INPUTS else 8,  # MB, or −1 for no limit
    }


def _parameters(rows: PrefixRows, rate: float, seed: int) -> dict[str, Any]:
    series = len(rows.labels) / rows.per_series
    per_class = series / len(rows.prior)
    plain = np.arange(rows.inputs.shape[1]) <= PLAIN * rows.variables
    return base_parameters(rows.inputs) | {
        "objective": "binary" if rows.outputs == 1 else "multiclass",
        "num_class": rows.outputs,
        "learning_rate": rate,
        # Both count in series, since the prefixes of one series are no independent evidence.
        "min_data_in_leaf": int(rows.per_series * BAG * np.clip(LEAF * per_class, 1.5, 100)),
        "lambda_l2": rows.per_series * BAG * float(np.clip(series / 400, 0.5, 10)),
        "bagging_fraction": BAG,
        "bagging_freq": 1,
        "feature_fraction": min(0.5, 2 / np.sqrt(len(plain))),
        "feature_contri": np.where(plain, 1, ELABORATE),
        "seed": seed,
    }


def silence() -> None:
    """Silence LightGBM on this thread. It sets its log level as it reads parameters there."""
    lightgbm.Dataset(np.zeros((1, 1)), params=_FIXED).construct()


def flatten(booster: lightgbm.Booster, rounds: int) -> Forest:
    """Copy trees into arrays, padded to full depth so that evaluating one takes no branch."""
    text = booster.model_to_string(rounds)  # several times faster than `dump_model`

    def field(name: str) -> np.ndarray:
        """All trees' values end to end, and a spare one for a last tree that has no split."""
        return np.array([*" ".join(re.findall(f"\n{name}=(.*)", text)).split(), 0], float)

    leaves = field("num_leaves")[:-1].astype(int)[:, None]
    first_leaf = np.cumsum(leaves, axis=0) - leaves
    first_split = first_leaf - np.arange(len(leaves))[:, None]
    children = np.stack([field("left_child"), field("right_child")], axis=1).astype(int)
    node, splits = np.where(leaves > 1, 0, -1), []  # LightGBM numbers leaf i as ~i
    for _ in range(DEPTH):
        splits.append(np.where(node < 0, -1, first_split + node))
        node = np.where(node[..., None] < 0, node[..., None], children[splits[-1]])
        node = node.reshape(len(leaves), -1)
    exact = field("threshold")[np.hstack(splits)]
    # Inputs are float32, so a threshold that is rounded down parts them as the exact one does.
    near = exact.astype(np.float32)
    return Forest(
        field("split_feature")[np.hstack(splits)].astype(np.uint32),
        np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near),
        field("leaf_value")[first_leaf + ~node],
    )


def bin_rows(rows: PrefixRows) -> lightgbm.Dataset:
    # Going halfway to balanced classes ranks a rare one better. Starting from the prior that this
    # implies keeps a class finite in a fold that lacks it.
    weight = rows.weight / np.sqrt(rows.prior)[rows.labels]
    start = np.tile(rows.prior_logit / 2, (len(rows.labels), 1)).squeeze()
    return lightgbm.Dataset(
        rows.inputs,
        rows.labels,
        weight=weight / weight.mean(),
        init_score=start,
        params=base_parameters(rows.inputs),
    ).construct()


def fit_trees(
    rows: PrefixRows,
    binned: lightgbm.Dataset,
    most: int,
    seed: int,
    threads: Executor,
    progress: Callable[[float], None],
) -> tuple[list[Forest], np.ndarray]:
    """Fit trees without each fold, then on all rows; give held-out scores [rows, outputs] too."""
    most = min(most, max(MOST_TREES // rows.outputs, 40))
    rate = min(RATE * (MOST_ROUNDS / most), FASTEST)
    held = [rows.fold == fold for fold in range(rows.folds)]
    boosters = []
    for out in held:
        seen, unseen = (binned.subset(np.flatnonzero(part).tolist()) for part in (~out, out))
        booster = lightgbm.Booster(_parameters(rows, rate, seed), seen)
        boosters.append(booster.add_valid(unseen, "held-out"))
    # On many series, the trees that are kept go the same way in half steps, which ranks better.
    steps = [1] * rows.folds + [
        2 if rate == RATE and len(rows.labels) >= MANY * rows.per_series else 1
    ]
    boosters.append(lightgbm.Booster(_parameters(rows, rate / steps[-1], seed), binned))

    def grow(booster: lightgbm.Booster, steps: int) -> float:
        for _ in range(STRIDE * steps):
            booster.update()
        return sum(result[2] for result in booster.eval_valid())

    best, rounds = np.inf, 0
    for grown in range(STRIDE, most + 1, STRIDE):
        loss = sum(threads.map(grow, boosters[::-1], steps[::-1])) / rows.folds
        progress(grown / most)
        if loss < best - GAIN or grown <= LEAST_ROUNDS:
            best, rounds = min(loss, best), grown
        if grown >= rounds + PATIENCE * STRIDE:
            break

    def score(booster: lightgbm.Booster, out: np.ndarray) -> np.ndarray:
        raw = booster.predict(rows.inputs[out], num_iteration=rounds, raw_score=True, num_threads=1)
        return np.reshape(raw, (-1, rows.outputs))

    scores = np.empty((len(rows.labels), rows.outputs))
    for out, found in zip(held, threads.map(score, boosters, held), strict=True):
        scores[out] = found
    return list(threads.map(flatten, boosters, [rounds * each for each in steps])), scores
