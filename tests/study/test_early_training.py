"""The jobs of the Stop&Hop half, run in this process on a small synthetic set."""

import json
import math
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config
from typer.testing import CliRunner

from contime.cli import app
from contime.data.sources.synthetic import generate
from contime.early.contract import Decisions
from contime.early.lookahead import training
from contime.errors import InputError
from contime.study.train.context import Context
from contime.study.train.early import gaps, split
from contime.study.train.early.causality import check_causal
from contime.study.train.early.export import export
from contime.study.workflow.grid import early
from contime.study.workflow.grid.config import checked

ROOT = Path(__file__).parents[2]
TINY = {
    "datasets": ["bimodal"],
    "methods": ["stop-and-hop", "earliest", "e-gru"],
    "training": [],
    "steps": 10,
    "hidden": 6,
    "epochs": 4,
    "learning_rates": [0.01],
    "weight_decays": [0.0001],
    "lambdas": [0.0, 3.0],
    "thresholds": [0.0, 1.0],
    "preset_times": [0.25, 1.0],
    "earliness": [0.3, 0.7],
    "gap_fillers": 2,
    "pretrained": True,
}
BIMODAL = generate("bimodal", np.random.default_rng(0))
SMALL = replace(BIMODAL, units=BIMODAL.units[:500], inputs=BIMODAL.series.take(np.arange(500)))

# Stops at a fixed time, and takes the sign of the sum of the values so far.
ADDED = """
import numpy as np
from contime.early.contract import Decisions

GRID = {"sharpness": [0.1, 5.0]}
FITS = []


class Model:
    curves = {"loss": [2, 1]}

    def __init__(self, time, sharpness):
        self.time, self.sharpness = time, sharpness

    def prefix_probability(self, series, times):
        times = np.broadcast_to(times, (len(series), times.shape[-1]))
        total = np.zeros(times.shape)
        seen = series.time[:, None] <= times[series.owner]
        np.add.at(total, series.owner, series.value[:, None] * seen)
        up = 1 / (1 + np.exp(-self.sharpness * total))
        return np.stack([1 - up, up], axis=-1)

    def decide(self, series):
        halt = np.full(len(series), self.time)
        return Decisions(halt, self.prefix_probability(series, halt[:, None])[:, 0], halt < 1)


def fit(task, earliness, progress, sharpness, learning_rate=None):
    FITS.append((earliness, sharpness, task.seed, task.device))
    return Model(earliness, sharpness)
"""
TUNABLE = """
Model.settings = lambda self, goals: [{"time": goal.earliness} for goal in goals]
Model.under = lambda self, setting: Model(setting["time"], self.sharpness)
Model.sweep = lambda self, series, settings: [self.under(s).decide(series) for s in settings]
"""
RULE = """
from contime.early.prefix_rule import PrefixRule

RULE = PrefixRule(lambda prefixes: %s)
"""


def planned(**changes):
    config = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    update_config(config, {"splits": 1, "early": TINY | changes})
    config = checked(config, ROOT / "workflow/schemas")
    return {each.folder: each for last in early.jobs(config) for each in (*last.needs, last)}


def contexts(folder, **changes):
    for name, job in planned(**changes).items():
        (out := folder / name).mkdir(parents=True, exist_ok=True)
        needs = [folder / need.folder for need in job.needs]
        yield job.entry, Context(job.params, out, needs, cache=folder / "cache")


def run(folder, dataset=BIMODAL, **changes):
    """Return all test predictions and run records."""
    products = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(split, "load", lambda name, data: dataset)
        for entry, context in contexts(folder, **changes):
            made = list(resolve_name(entry)(context))
            (context.out / "runs.json").write_text(
                json.dumps([vars(p.run) for p in made], default=float)
            )
            products += made
    rows = pd.concat(each.rows["predictions"] for each in products if "predictions" in each.rows)
    order = ["method", "variant", "seed", "knob", "id"]
    return rows.sort_values(order, ignore_index=True), [each.run for each in products]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return run(tmp_path_factory.mktemp("trained"), seeds=2)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Run one added method, given as the text of its file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("Snakefile").touch()
    Path("methods").mkdir()

    def with_method(source, **changes):
        Path("methods/my_rule.py").write_text(source)
        return run(tmp_path, SMALL, methods=["my-rule"], **changes)

    return with_method


def fits():
    return early.methods.get("my-rule").FITS


def test_pretrained_methods_share_one_classifier_and_joint_ones_do_not(trained):
    finals = trained[0].groupby(["method", "variant", "seed", "knob"])["final_1"].apply(list)
    for (method, variant, seed, _), final in finals.items():
        shares = (method, seed) == ("e-gru", 0) or variant == "released"
        assert (final == finals["e-gru", "main", 0, 1.0]) == shares
    assert finals.index.droplevel("knob").nunique() == 10


def test_the_final_probability_is_that_of_a_series_that_halts_at_the_end(trained):
    waited = trained[0].query("halt_time == 1")
    assert set(waited["method"]) == set(TINY["methods"])
    assert waited["final_1"].equals(waited["p_1"])


def test_earliest_takes_at_most_one_decision_a_step(trained):
    rows = trained[0].query("method == 'earliest' and halt_time < 1")
    assert rows["decisions"].between(1, (rows["halt_time"] * 10).round()).all()
    assert rows["decisions"].max() > 1


def test_the_sweep_takes_the_start_of_the_hop_that_validation_prefers(trained):
    runs = [r for r in trained[1] if (r.method, r.variant) == ("stop-and-hop", "main")]
    tried = {r.params["first_hop"]: r for r in runs if r.stage == "tune"}
    (chosen,) = {r.params["first_hop"] for r in runs if r.stage == "sweep"}
    assert set(tried) == {0.0, 1.0} and chosen in tried


def test_each_variant_of_the_hop_starts_where_it_should():
    jobs = planned(hop_variants=True, methods=["stop-and-hop"]).values()
    tuned = {job.params["tunes"]: job.params for job in jobs if job.params["role"] == "policy"}
    starts = {
        name: [(params["member"] | point)["first_hop"] for point in params["points"]]
        for name, params in tuned.items()
    }
    assert starts == {
        "main": [0, 1],
        "released": [0, 1],
        "learned-hop": [1],
        "time-priced": [1],
        "no-learned-hop": [0],
    }
    assert [name for name in tuned if tuned[name]["member"].get("time_price")] == ["time-priced"]


def test_a_sweep_in_parts_fills_the_same_gaps_for_each_seed(trained, tmp_path):
    whole = trained[0].query("method == 'earliest'").reset_index(drop=True)
    assert whole.groupby(["variant", "seed"])["knob"].nunique().min() > 2
    parts, _ = run(tmp_path, population=1, methods=["earliest"], seeds=2)
    pd.testing.assert_frame_equal(parts, whole, check_dtype=False)


def test_every_method_runs_on_another_encoder(tmp_path):
    methods = ["stop-and-hop", "earliest", "e-gru", "preset", "lookahead"]
    skipped = [{"variants": ["main", "released"], "skip": True}]
    rows, _ = run(tmp_path, SMALL, methods=methods, encoders=["ode-rnn"], overrides=skipped)
    assert set(rows["variant"]) == {"ode-rnn"} and set(rows["method"]) == set(methods)
    finals = rows.dropna(subset="final_1").groupby("id")["final_1"]
    assert (finals.max() - finals.min()).max() < 1e-5  # the encoder is frozen


def test_lookahead_trains_on_the_training_rows_and_keeps_to_the_grid(tmp_path, monkeypatch):
    sizes, train = set(), training.train

    def spied(task, progress):
        sizes.add((len(task.train), len(task.validation)))
        return train(task, progress)

    monkeypatch.setattr(training, "train", spied)
    changes = {"earliness": [0.0, 0.9], "same_grid": True, "baselines": ["preset", "e-gru"]}
    rows, _ = run(tmp_path, SMALL, methods=["lookahead"], **changes)
    points = dict(list(rows.groupby(["method", "variant", "knob"])))
    assert sizes == {(405, 0)}
    preset = points["preset", "lookahead-classifier", 0.25]  # it waits for a first observation
    first = pd.Series(SMALL.series.first, SMALL.series.ids)[preset["id"]]
    assert list(preset["halt_time"]) == pytest.approx(list(first.clip(0.25)))
    for variant in ("main", "same-grid"):
        late = points["lookahead", variant, 0.9]
        assert ((late["p_1"] > 0.5) == late["label"]).mean() >= 0.95
        assert (
            points["lookahead", variant, 0.0]["halt_time"].mean() < late["halt_time"].mean() < 0.8
        )
    steps = 10 * points["lookahead", "same-grid", 0.9]["halt_time"]
    np.testing.assert_allclose(steps, steps.round())


def test_an_added_method_is_tuned_and_then_fitted_at_each_earliness(study):
    rows, runs = study(ADDED, baselines=[])
    assert [fit[:2] for fit in fits()] == [(0.7, 0.1), (0.7, 5.0), (0.3, 5.0)]
    assert rows.groupby("knob")["halt_time"].mean().tolist() == pytest.approx([0.3, 0.7])
    assert all(run.curves == {"loss": [2, 1]} for run in runs)


def test_one_fit_of_an_added_method_gives_its_curve_and_its_baselines(study):
    changes = {"baselines": ["preset", "e-gru"], "thresholds": [0.9], "gap_fillers": 0}
    rows, _ = study(ADDED + TUNABLE, settings={"sharpness": 5.0}, **changes)
    assert len(fits()) == 1
    halts = rows.groupby(["method", "variant", "knob"])["halt_time"].mean()
    assert halts["my-rule", "main"].tolist() == pytest.approx([0.3, 0.7])
    assert halts["preset", "my-rule-classifier"].index.tolist() == [0.25, 1.0]
    confident = rows.query("method == 'e-gru'")
    signal = SMALL.units.set_index("id")["signal_time"][confident["id"]]
    assert (confident["halt_time"] - signal.to_numpy()).between(0, 0.1).all()


def test_the_config_gives_an_added_method_its_grid_variants_seeds_and_device(study):
    variants = {"my-rule": {"soft": {"settings": {"sharpness": 0.5}, "device": "cpu", "seeds": 2}}}
    rows, _ = study(ADDED + TUNABLE, grid={"sharpness": [2, 3]}, variants=variants, baselines=[])
    seed = fits()[0][2]
    assert [fit[1:] for fit in fits()] == [
        (2, seed, "auto"),
        (3, seed, "auto"),
        (0.5, seed, "cpu"),
        (0.5, seed + 100, "cpu"),
    ]
    assert rows.groupby("variant")["seed"].nunique().to_dict() == {"main": 1, "soft": 2}


def test_the_page_s_config_gives_its_method_a_grid_and_a_variant(study):
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    page = re.sub(r"\bcentroid\b", "my-rule", page)
    source = re.search(r"# methods/my-rule.py\n(.*?)```", page, re.DOTALL)[1]
    values = yaml.safe_load(re.search(r"```yaml\n(early:.*?)```", page, re.DOTALL)[1])["early"]
    _, runs = study(source, **values)
    found = Counter((run.variant, run.stage, run.params["sharpness"]) for run in runs)
    assert found.pop(("soft", "sweep", 0.1)) == 3
    assert found.pop(("main", "tune", 1)) == found.pop(("main", "tune", 10)) == 1
    assert [*found.values()] == [3 * 3]  # the winner, at each earliness and seed


def test_a_setting_that_fit_does_not_take_is_named(study):
    with pytest.raises(InputError, match=r"my_rule\.py.*'sharpnes'"):
        study(ADDED, settings={"sharpnes": 1})


@pytest.mark.parametrize("answer", ["up", "np.stack([-total, total], axis=-1)"])
def test_answers_that_are_no_probabilities_are_refused(study, answer):
    with pytest.raises(InputError, match=r"my-rule: probabilities must be \[series, classes\]"):
        study(ADDED.replace("np.stack([1 - up, up], axis=-1)", answer))


def test_an_added_rule_gets_the_shared_classifier(study):
    rows, runs = study(RULE % "prefixes.probability.max(-1)")
    assert [run.method for run in runs if run.stage == "tune"] == ["prefix-classifier"]
    assert rows.groupby("knob")["halt_time"].mean().tolist() == pytest.approx([0.3, 0.7], abs=0.15)


@pytest.mark.parametrize(
    "source",
    [
        ADDED.replace("<= times[series.owner]", "<= 1"),
        ADDED.replace("<= times[series.owner]", "<= times[series.owner] + 0.3"),
        ADDED
        + TUNABLE.replace("self.under(s).decide(series)", "cheat(self, s, series)")
        + "def cheat(model, s, series):\n    last = Model(1.0, 5.0).decide(series)\n"
        + "    return Decisions(last.halt_time * s['time'], last.probability, last.stopped)",
        RULE % "np.roll(prefixes.probability.max(-1), -2, axis=1)" + "import numpy as np",
    ],
    ids=["all values", "the next values", "only in its sweep", "a rule"],
)
def test_a_method_that_reads_the_future_fails(study, source):
    with pytest.raises(InputError, match=r"my-rule \(main\) at knob 0.\d on bimodal looks ahead"):
        study(source, epochs=30)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (ADDED.replace("def fit(", "def train("), r"my_rule\.py: needs `RULE`, or `fit"),
        (ADDED.replace("Decisions(halt,", "Decisions(halt * 48,"), "must lie from 0 to 1"),
    ],
    ids=["no fit", "another unit"],
)
def test_a_method_that_breaks_the_contract_is_told_how(study, source, message):
    with pytest.raises(InputError, match=message):
        study(source)


@pytest.mark.parametrize(
    ("method", "variant"),
    [("e-gru", "main"), ("lookahead", "main"), ("lookahead", "gru-d"), ("stop-and-hop", "main")],
)
def test_an_exported_model_decides_on_a_file_as_it_did_in_the_study(
    tmp_path, monkeypatch, method, variant
):
    changes = {"methods": [method], "encoders": ["gru-d"], "thresholds": [0.8], "lambdas": [0.0]}
    changes |= {"earliness": [0.5], "gap_fillers": 0, "released": False, "epochs": 20}
    rows = run(tmp_path, SMALL, **changes)[0].query("method == @method and variant == @variant")
    monkeypatch.setattr(split, "load", lambda name, data: SMALL)
    model = {"dataset": "bimodal", "method": method, "variant": variant, "split": 0}
    for entry, context in contexts(tmp_path, **changes):
        if model.items() <= context.params.items():
            export(entry, context, model, tmp_path)
    (path,) = tmp_path.glob("knob-*.model")
    series = SMALL.series
    table = pd.DataFrame(
        {"id": series.ids[series.owner], "time": series.time, "signal": series.value}
    )
    # A file says that a series lasts to the horizon by a row at that time.
    ends = pd.DataFrame({"id": series.ids, "time": 1.0, "signal": 0.0})
    pd.concat([table, ends]).to_csv(tmp_path / "series.csv", index=False)
    arguments = ["early", "predict", path, tmp_path / "series.csv", "--out", tmp_path / "out.csv"]
    assert CliRunner().invoke(app, [*map(str, arguments)]).exit_code == 0
    found = pd.read_csv(tmp_path / "out.csv", index_col="id").loc[rows["id"]]
    if method == "stop-and-hop":  # its sampled actions become a threshold
        assert found["halt_time"].mean() == pytest.approx(rows["halt_time"].mean(), abs=0.1)
    else:
        early_halt = rows["halt_time"].to_numpy() < 1
        np.testing.assert_allclose(found["halt_time"], rows["halt_time"], atol=1e-5)
        np.testing.assert_allclose(found["p_up"][early_halt], rows["p_1"][early_halt], atol=1e-4)


def test_a_series_length_is_part_of_its_future():
    def halfway(series):
        return Decisions(series.end / 2, np.ones((len(series), 2)) / 2, np.ones(len(series), bool))

    rng = np.random.default_rng(0)
    check_causal("it", halfway, SMALL.series, halfway(SMALL.series), 1.0, rng)
    uneven = replace(SMALL.series, end=np.linspace(1, 2, 500))
    with pytest.raises(InputError, match="looks ahead"):
        check_causal("it", halfway, uneven, halfway(uneven), 1.0, rng)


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
