"""The shipped configs are valid and plan well, and a bad one is refused by key."""

from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from contime.codehash import CodeIndex
from contime.data import catalog
from contime.errors import InputError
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


@pytest.mark.parametrize("population", [1, 3, 18])
def test_populations_share_out_each_grid_point_once(population):
    grid = Design(config(f"early: {{population: {population}}}"))
    jobs = grid.holding("physionet", "stop-and-hop", "main", 0)
    lambdas = early.settings(grid.config, "physionet", "stop-and-hop")["lambdas"]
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
    assert {(job.rule, job.place.dataset) for job in jobs} == {("sweep", "physionet")}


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
