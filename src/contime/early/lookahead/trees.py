"""Boosted trees over prefixes, trained by LightGBM and kept as plain arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from contime.early.lookahead.kernels import DEPTH, PLAIN, SUMMARIES
from contime.early.lookahead.prefixes import Prefixes

MOST_ROUNDS = 400
MOST_TREES = 1600  # with many classes, fewer and larger steps
PATIENCE = 20
BAG = 0.35  # the share of the prefixes that each tree sees
LEAST_ROUNDS = 60  # fewer trees are a poor average, and calibration undoes any excess
ELABORATE = 0.6  # a split on a summary that is not plain counts this much of its gain


class Trees(NamedTuple):
    """The first three fields of `kernels.Classifier`."""

    split: np.ndarray
    threshold: np.ndarray
    leaf: np.ndarray


def _parameters(rows: Prefixes, rounds: int, seed: int) -> dict[str, Any]:
    series = len(rows.labels) / rows.per_series
    variables = (rows.inputs.shape[1] - 1) // SUMMARIES
    plain = np.arange(rows.inputs.shape[1]) <= PLAIN * variables
    return {
        "objective": "binary" if rows.outputs == 1 else "multiclass",
        "num_class": rows.outputs,
        "learning_rate": min(0.06 * MOST_ROUNDS / rounds, 0.3),
        "max_depth": DEPTH,
        "num_leaves": 2**DEPTH,
        # Both count in series, since the prefixes of one series are no independent evidence.
        "min_data_in_leaf": int(rows.per_series * BAG * np.clip(series / 200, 1.5, 15)),
        "lambda_l2": rows.per_series * BAG * float(np.clip(series / 400, 0.5, 10)),
        "bagging_fraction": BAG,
        "bagging_freq": 1,
        "feature_fraction": min(0.5, 2 / np.sqrt(len(plain))),
        "feature_contri": np.where(plain, 1, ELABORATE).tolist(),
        "max_bin": 63,
        "is_enable_sparse": False,  # dense columns are faster here
        "enable_bundle": False,
        "bin_construct_sample_cnt": 10_000,
        "feature_pre_filter": False,
        "seed": seed % 2**31,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }


def flatten(booster: lightgbm.Booster, rounds: int) -> Trees:
    """Pad each tree to full depth, so that evaluating it takes no branch."""
    roots = [tree["tree_structure"] for tree in booster.dump_model(rounds)["tree_info"]]
    inner = 2**DEPTH - 1
    trees = Trees(
        np.zeros((len(roots), inner), np.uint32),
        np.zeros((len(roots), inner), np.float32),
        np.zeros((len(roots), inner + 1), np.float32),
    )

    def place(tree: int, at: int, node: dict[str, Any]) -> None:
        if at >= inner:
            trees.leaf[tree, at - inner] = node["leaf_value"]
            return
        trees.split[tree, at] = node.get("split_feature", 0)
        trees.threshold[tree, at] = node.get("threshold", 0)
        place(tree, 2 * at + 1, node.get("left_child", node))
        place(tree, 2 * at + 2, node.get("right_child", node))

    for tree, root in enumerate(roots):
        place(tree, 0, root)
    return trees


def fit_trees(
    rows: Prefixes, seed: int, progress: Callable[[float], None]
) -> tuple[list[Trees], np.ndarray]:
    """Trees without each fold, then trees on all rows; and held-out scores [rows, outputs]."""
    most = min(MOST_ROUNDS, max(MOST_TREES // rows.outputs, 40))
    parameters = _parameters(rows, most, seed)
    # Going halfway to balanced classes ranks a rare one better. Starting from the prior that this
    # implies keeps a class finite in a fold that lacks it.
    weight = rows.weight / np.sqrt(rows.prior)[rows.labels]
    start = np.tile(rows.prior_logit / 2, (len(rows.labels), 1)).squeeze()
    data = lightgbm.Dataset(
        rows.inputs, rows.labels, weight=weight / weight.mean(), init_score=start, params=parameters
    )
    held = [rows.fold == fold for fold in range(rows.folds)]
    result: dict[str, Any] = lightgbm.cv(
        parameters,
        data,
        most,
        folds=[(np.flatnonzero(~out), np.flatnonzero(out)) for out in held],
        callbacks=[
            lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=2e-4),
            lambda round_: progress(round_.iteration / most),
        ],
        return_cvbooster=True,
    )
    boosters = result["cvbooster"].boosters
    rounds = max(result["cvbooster"].best_iteration, min(LEAST_ROUNDS, most))
    for booster in boosters:
        for _ in range(rounds - booster.current_iteration()):
            booster.update()
    scores = np.empty((len(rows.labels), rows.outputs))
    for booster, out in zip(boosters, held, strict=True):
        raw = booster.predict(rows.inputs[out], num_iteration=rounds, raw_score=True, num_threads=1)
        scores[out] = raw.reshape(-1, rows.outputs)
    boosters.append(lightgbm.train(parameters, data, rounds))
    return [flatten(booster, rounds) for booster in boosters], scores
