"""The jobs of the Stop&Hop half, run in this process: set-ups, columns and the search for λ."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from contime.data.sources.synthetic import generate
from contime.early.contract import Decisions
from contime.early.prefix_rule import PrefixRule
from contime.study.train import gaps, job
from contime.study.workflow.grid import early
from contime.study.workflow.grid.config import checked

ROOT = Path(__file__).parents[2]
TINY = {
    "datasets": ["bimodal"],
    "methods": ["stop-and-hop", "earliest", "e-gru"],
    "steps": 10,
    "hidden": 6,
    "epochs": 4,
    "learning_rates": [0.01],
    "weight_decays": [0.0001],
    "lambdas": [0.0, 3.0],
    "thresholds": [0.0, 1.0],
    "gap_fillers": 2,
    "pretrained": True,
    "overrides": [],
}


def planned(**changes):
    config = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
    config = checked(config | {"splits": 1, "early": config["early"] | TINY | changes})
    return {each.folder: each for last in early.jobs(config) for each in (*last.needs, last)}


def run(folder, **changes):
    """All test predictions and run records."""
    (folder / "manifest.json").write_text('{"files": {}}')
    dataset = generate("bimodal", np.random.default_rng(0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("contime.study.train.series.load", lambda name, data: dataset)
        for name, each in planned(**changes).items():
            out, needs = folder / name, [folder / need.folder for need in each.needs]
            outputs = [out / "runs.json", out / "predictions.parquet"]
            data, cache = [("bimodal", folder / "manifest.json")], folder / "cache"
            job.run(each.entry, each.params, "", out, outputs, needs, data, {}, cache, "cpu")
    rows = pd.concat(map(pd.read_parquet, folder.rglob("predictions.parquet")))
    runs = [run for path in folder.rglob("runs.json") for run in json.loads(path.read_bytes())]
    return rows.drop(columns="run").sort_values(["method", "variant", "knob", "id"]), runs


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return run(tmp_path_factory.mktemp("trained"))


def test_pretrained_methods_share_one_classifier_and_joint_ones_do_not(trained):
    finals = trained[0].groupby(["method", "variant", "knob"])["final_1"].apply(list)
    for (method, variant, _), final in finals.items():
        shares = method == "e-gru" or variant == "released"
        assert (final == finals["e-gru", "main", 1.0]) == shares
    assert finals.index.droplevel("knob").nunique() == 5


def test_the_final_probability_is_that_of_a_series_that_halts_at_the_end(trained):
    waited = trained[0].query("halt_time == 1")
    assert set(waited["method"]) == set(TINY["methods"])
    assert waited["final_1"].equals(waited["p_1"])


def test_earliest_takes_at_most_one_decision_a_step(trained):
    rows = trained[0].query("method == 'earliest' and halt_time < 1")
    assert rows["decisions"].between(1, (rows["halt_time"] * 10).round()).all()
    assert rows["decisions"].max() > 1


def test_the_headline_hop_mean_varies_with_the_state(trained):
    main = [r for r in trained[1] if (r["method"], r["variant"]) == ("stop-and-hop", "main")]
    (patient,) = (r for r in main if r["stage"] == "sweep" and r["params"]["knob"] == 0)
    assert patient["metrics"]["hop_mean"] > 0 and patient["metrics"]["hop_spread"] > 0


def test_a_sweep_in_parts_fills_the_same_gaps(trained, tmp_path):
    whole = trained[0].query("method == 'earliest'")
    assert whole.groupby("variant")["knob"].nunique().min() > 2
    parts, _ = run(tmp_path, population=1, methods=["earliest"])
    pd.testing.assert_frame_equal(
        *(t.reset_index(drop=True) for t in (parts, whole)), check_dtype=False
    )


def test_only_the_ablation_starts_the_hop_mean_where_it_cannot_learn():
    jobs = planned(first_hops=[0.0, 0.5], ablations=True, methods=["stop-and-hop"]).values()
    starts = {
        each.params["tunes"]: [point["first_hop"] for point in each.params["points"]]
        for each in jobs
        if (each.rule, each.place.method) == ("tune", "stop-and-hop")
    }
    assert starts == {"main": [0.5], "released": [0.5], "no-learned-hop": [0.0]}


def test_added_methods_get_the_tuning_grid_or_the_shared_classifier(tmp_path, monkeypatch):
    def fit(task, earliness, progress, learning_rate):
        def decide(series):
            probability = np.tile([learning_rate, 1 - learning_rate], (len(series), 1))
            return Decisions(series.end * earliness, probability, np.ones(len(series), bool))

        return SimpleNamespace(decide=decide)

    rule = PrefixRule(lambda prefixes: prefixes.probability[..., 1])
    added = {"plain": SimpleNamespace(fit=fit), "ruled": SimpleNamespace(RULE=rule)}
    monkeypatch.setattr("contime.early.methods.names", added.keys)
    monkeypatch.setattr("contime.early.methods.get", added.get)
    rows, _ = run(tmp_path, methods=[*added], learning_rates=[0.01, 0.4], earliness=[0.3, 0.7])
    assert set(rows.query("method == 'plain'")["p_0"]) == {0.4}  # nearer the classes' shares
    halts = rows.groupby(["method", "knob"])["halt_time"].mean()
    assert halts.tolist() == pytest.approx([0.3, 0.7] * 2, abs=0.05)


def searched(halt, most):
    halts = {knob: halt(knob) for knob in (0.0, 1e-4, 1.0)}
    for knob in gaps.fillers(halts, gaps.between_lambdas, most):
        halts[knob] = halt(knob)
    return halts


def test_the_search_closes_the_gaps_of_a_smooth_curve_and_then_ends():
    halts = searched(lambda knob: 1 / (1 + knob / 0.003), 50)
    assert np.diff(sorted(halts.values())).max() <= gaps.WIDEST
    assert len(halts) < 13


@pytest.mark.parametrize("within", [1.0, math.nan])
def test_the_search_gives_up_at_a_jump_or_where_training_fails(within):
    halts = searched(lambda knob: 1.0 if knob < 1e-3 else within if knob < 0.05 else 0.1, 50)
    assert len(halts) < 13
