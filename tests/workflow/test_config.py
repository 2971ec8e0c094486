"""The shipped configs are valid and plan well, and a bad one is refused by key."""

from itertools import product
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from contime.data import catalog
from contime.errors import InputError
from contime.hashing import CodeIndex
from contime.study.workflow import provenance
from contime.study.workflow.grid import Design, early, node

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


def config(overrides):
    merged = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    update_config(merged, yaml.safe_load(overrides))
    return merged


def quick():
    return config((ROOT / "workflow/quick.yaml").read_bytes())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("splits: 0", "splits: 0 is less than the minimum"),
        ("splits: 5.0", "splits: 5.0 is not of type 'integer'"),
        ("device: gpu", "device: 'gpu' is not one of"),
        ("protocol: ../elsewhere", "protocol: "),
        ("sede: 1", "sede: unknown key; did you mean seed"),
        ("download_mb: .nan", "download_mb: nan"),
        ("data: {own: {mine: {note: a.csv}}}", "data.own.mine.note: unknown key"),
        ("data: {own: {mine: {labels: a.csv}}}", "data.own.mine: "),
        ("early: {dataset: []}", "early.dataset: unknown key"),
        ("early: {datasets: [physionet, physionett]}", "early.datasets.*physionett"),
        ("early: {methods: [stop-and-skip]}", "early.methods.*stop-and-skip"),
        ("early: {datasets: [physionet-b]}", "for testing alone"),
        ("early: {3: 3}", "early.3: put this key in quotes"),
        ("early: {lambdas: [0.1, -1]}", r"early.lambdas\[1\]: -1 is less"),
        ("early: {overrides: [{methods: [earlist]}]}", r"early.overrides\[0\].methods.*earlist"),
        ("node: {overrides: [{datasets: [moon]}]}", r"node.overrides\[0\].datasets.*moon"),
        ("data: {own: {mine: {notes: absent.csv}}}", "data.own.mine: no file absent.csv"),
        ("together: {a b: []}", "together: 'a b' does not match"),
        (
            "together: {a: [models/physionet/p*, '*/released/*']}",
            "together/a.* wait for each other",
        ),
        ("early: {encoders: [gru-e]}", "early.encoders: 'gru-e' is not one of"),
        ("early: {settings: {sgima: 1}}", "settings and grid of stop-and-hop: 'sgima'"),
        ("early: {variants: {presett: {a: {}}}}", "early.variants.methods: 'presett'"),
        ("early: {variants: {preset: {a/b: {}}}}", "early.variants.preset: 'a/b' does not match"),
        ("node: {epoch_count: 3}", "node.epoch_count: unknown key"),
    ],
)
def test_a_bad_value_is_named(overrides, message):
    with pytest.raises(InputError, match=message):
        Design(config(overrides))


def test_a_classifier_s_settings_are_checked():
    for shipped in config("{}"), quick(), config("node: {methods: [bert]}"):
        node.check_settings(shipped)
    with pytest.raises(InputError, match="has no setting 'wrds'"):
        node.check_settings(config("node: {overrides: [{grid: {wrds: [5]}}]}"))


def test_values_that_snakemake_gives_as_text_are_typed():
    text = "{protocol: '7', early: {population: '4', longer: 'True', lambdas: ['0', '1e-3']}}"
    found = Design(config(text)).config
    assert found["protocol"] == "7"
    assert [found["early"][key] for key in ("population", "longer")] == [4, True]
    assert found["early"]["lambdas"] == [0, 0.001]


@pytest.mark.parametrize(
    ("half", "rule", "dataset", "method"),
    [("early", "sweep", "late", "earliest"), ("node", "fit", "moons", "latent-ode")],
)
def test_both_halves_read_the_same_rules(half, rule, dataset, method):
    chosen = {"datasets": [dataset[:3] + "*"], "methods": [method]}
    overrides = [
        chosen | {"splits": 2},
        {"datasets": [dataset], "variants": ["main"], "skip": True},
    ]
    overrides.append(chosen | {"skip": False})
    grid = Design(config(yaml.safe_dump({half: {"overrides": overrides}})))
    models = [each for job in grid.select(rule) for each in job.params.get("fits", [job.params])]
    main = [m for m in models if (m["dataset"], m["variant"]) == (dataset, "main")]
    assert [(model["method"], model["split"]) for model in main] == [(method, 0), (method, 1)]


@pytest.mark.parametrize(
    "protocol", ["{}", (ROOT / "workflow/quick.yaml").read_text("utf-8")], ids=["full", "quick"]
)
def test_a_user_s_values_apply_last(protocol):
    merged = config(protocol)
    rule = {"datasets": ["late"], "lambdas": [0.5]}
    update_config(merged, {"early": {"lambdas": ["0.25"], "seeds": 2, "overrides": [rule]}})
    sweeps = [job.params for job in Design(merged).select("sweep")]
    policies = [params for params in sweeps if params["method"] in early.POLICIES]
    assert {(p["dataset"] == "late", *p["points"]) for p in policies} == {
        (False, 0.25),
        (True, 0.5),
    }
    assert {params["seeds"] for params in sweeps} == {2}
    assert {p["training"]["steps"] for p in policies if p["dataset"] == "late"} == {10}


def test_a_rule_gets_a_classifier_of_its_own_only_if_it_is_given_other_values():
    text = """early:
      variants: {preset: {wide: {hidden: 64, device: cpu}}}
      overrides: [{methods: [e-gru], learning_rates: [0.1], weight_decays: [0]}]"""
    grid = Design(config(text))

    def classifier(method, variant):
        (job,) = grid.holding("late", method, variant, 0)
        return job.needs[0]

    assert classifier("preset", "main").folder == "models/late/prefix-classifier/tuning/0"
    assert classifier("e-gru", "main").params["points"] == [
        {"learning_rate": 0.1, "weight_decay": 0}
    ]
    wide = classifier("preset", "wide").params
    assert (wide["training"]["hidden"], wide["device"]) == (64, "cpu")


def test_the_full_protocol_has_the_sweeps_and_seeds_that_the_claims_need():
    grid = Design(config("{}"))

    def seeds(dataset, variant, method="stop-and-hop"):
        (job,) = grid.holding(dataset, method, variant, 4)
        return job.params["seeds"]

    for dataset in ("uniform", "early", "late", "bimodal"):
        variants = ("main", "released", "learned-hop", "no-learned-hop", "time-priced")
        assert {seeds(dataset, variant) for variant in variants} == {5}
    for dataset, method in product(("physionet", "walking", "running"), early.POLICIES):
        assert seeds(dataset, "main", method) == seeds(dataset, "released", method) == 3
    assert (seeds("bimodal", "ode-rnn"), seeds("bimodal", "ode-rnn", "preset")) == (5, 1)
    for dataset, method in product(("physionet", "sepsis"), grid.config["early"]["methods"]):
        assert seeds(dataset, "gru-d", method) == seeds(dataset, "ode-rnn", method) == 1


def test_the_rules_meet_on_encoders_that_were_trained_alike():
    grid = Design(config("{}"))
    for dataset in ("physionet", "sepsis"):
        asked = []
        for method, encoder in product(grid.config["early"]["methods"], ("gru-d", "ode-rnn")):
            (job,) = grid.holding(dataset, method, encoder, 0)
            classifier = job.needs[0]
            assert classifier.folder == f"models/{dataset}/prefix-classifier/{encoder}-tuning/0"
            asked.append([classifier.params[key] for key in ("points", "training")])
        assert len(asked[0][0]) == 1 and all(each == asked[0] for each in asked)


@pytest.mark.parametrize("population", [3, 18])
def test_a_method_s_jobs_on_one_split_share_a_process_unless_they_are_in_parts(population):
    grid = Design(config(f"early: {{population: {population}}}"))
    packs = [job.parts for job in grid.scheduled.values() if job.parts]
    assert all(len({(j.key.dataset, j.key.method, j.key.split) for j in p}) == 1 for p in packs)
    assert not any("part" in job.key.split for parts in packs for job in parts)
    assert len(packs) > 64  # enough to fill the queue of the SLURM profile
    assert len(grid.scheduled) < len(grid.jobs) - 100
    alone = Design(config("early: {together: false}"))
    assert alone.scheduled == alone.jobs


def test_a_config_with_the_protocol_s_values_directly_under_early_is_accepted_or_explained():
    former = config("{}")
    former["early"] |= former["early"].pop("defaults")
    del former["early"]["variants"], former["early"]["training"]
    former["early"]["overrides"] = [{"datasets": ["*"], "splits": 1, "ablations": True}]
    assert Design(config(yaml.safe_dump(former))).holding("late", "stop-and-hop", "no-time", 0)
    with pytest.raises(InputError, match="pass your own file with --configfile"):
        Design(former)


def test_the_ucr_protocol_runs_three_methods_on_twenty_sets():
    grid = Design(config((ROOT / "workflow/ucr.yaml").read_bytes()))
    assert len(grid.datasets) == 20 and len(grid.select("sweep")) == 60
    assert {len(job.params["points"]) for job in grid.select("tune")} == {1}


def test_any_set_of_an_unpacked_ucr_archive_can_be_named(tmp_path):
    for name, part in product(("Coffee", "Beef"), ("TRAIN", "TEST")):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / f"{name}_{part}.tsv").touch()
    merged = config((ROOT / "workflow/ucr.yaml").read_bytes())
    update_config(merged, {"data": {"ucr": str(tmp_path)}, "early": {"datasets": ["ucr-Coffee"]}})
    assert [info.title for info in Design(merged).datasets.values()] == ["Coffee"]


@pytest.mark.parametrize("population", [1, 3, 18])
def test_populations_share_out_each_grid_point_once(population):
    grid = Design(config(f"early: {{population: {population}}}"))
    jobs = grid.holding("physionet", "stop-and-hop", "main", 0)
    lambdas = [0.0, 0.0001, 0.0003, 0.0006, 0.001, 0.003, 0.03]
    assert [knob for job in jobs for knob in job.params["points"]] == lambdas
    assert max(len(job.params["points"]) for job in jobs) == min(population, len(lambdas))


def test_the_quick_protocol_runs_each_job_once_after_its_needs_and_every_rule():
    grid = Design(quick())
    ran = [part.folder for job in grid.scheduled.values() for part in job.parts or [job]]
    assert sorted(ran) == sorted(grid.jobs)
    for pack in grid.scheduled.values():
        for place, job in enumerate(pack.parts):
            assert all(need in (*pack.needs, *pack.parts[:place]) for need in job.needs)
    rules = {job.rule for job in grid.scheduled.values()}
    assert rules == {"tune", "sweep", "fit", "measure", "together"}


def test_set_b_is_read_only_when_asked_for_and_never_in_tuning():
    assert "physionet-b" not in Design(config("data: {set_b: false}")).datasets
    jobs = Design(config("data: {set_b: true}")).select("tune", "sweep", dataset="physionet-b")
    assert {(job.rule, job.key.dataset) for job in jobs} == {("sweep", "physionet")}


def test_no_training_job_depends_on_analysis_figures_or_the_report():
    jobs = Design(config("{}")).select("tune", "sweep", "embed", "fit")
    entries = {"contime.study.train.job", *(job.entry.split(":")[0] for job in jobs)}
    late = {"analysis", "papers", "report", "grid", "runs", "tracking", "bootstrap", "cli"}
    study = [name for name in CodeIndex().closure(entries) if not name.startswith("contime.early.")]
    assert [name for name in study if set(name.split(".")) & late] == []


def test_the_quick_protocol_downloads_at_most_100_mb_and_no_model():
    grid = Design(quick())
    assert "physionet" in grid.may_download()
    assert sum(catalog.source(source).download_mb for source in grid.may_download()) <= 100
    assert grid.encoders == []


def test_provenance_names_no_local_folder(tmp_path):
    local = config(
        f"{{data: {{mimic: '{tmp_path}'}}, node: {{bert: {{checkpoint: '{tmp_path}'}}}}}}"
    )
    assert str(tmp_path) not in str(provenance._without_paths(local))
    assert provenance._without_paths(config("{}"))["node"] == config("{}")["node"]
