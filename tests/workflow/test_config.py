"""The shipped configs are valid and plan well, and a bad one is refused by key."""

from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from contime.data import catalog
from contime.errors import InputError
from contime.study.pipeline import data, plan, provenance
from contime.study.pipeline.code import CodeIndex
from contime.study.pipeline.config import check

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.fixture(scope="module")
def code():
    return CodeIndex()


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
        ("download_mb: 1e3", r"download_mb: .* write it as 1\.0e\+03"),
        ("data: {own: {mine: {note: a.csv}}}", "data.own.mine.note: unknown key"),
        ("data: {own: {mine: {labels: a.csv}}}", "data.own.mine: "),
        ("early: {dataset: []}", "early.dataset: unknown key"),
        ("early: {datasets: [physionet, physionett]}", "early.datasets.*physionett"),
        ("early: {methods: [stop-and-skip]}", "early.methods.*stop-and-skip"),
        ("early: {3: 3}", "early.3: put this key in quotes"),
        ("early: {lambdas: [0.1, -1]}", r"early.lambdas\[1\]: -1 is less"),
        ("node: {epoch_count: 3}", "node.epoch_count: unknown key"),
    ],
)
def test_a_bad_value_is_named(overrides, message, code):
    with pytest.raises(InputError, match=message):
        check(config(overrides))
        plan.build(config(overrides), code)


def test_no_training_job_depends_on_analysis_figures_or_the_report(code):
    check(config("{}"))
    runners = {job.params["runner"].split(":")[0] for job in plan.build(config("{}"), code).jobs()}
    late = ("analysis", "figures", "claims", "verdicts", "report", "chapter", "pipeline", "cli")
    assert runners
    assert [name for name in code.closure(runners) if set(name.split(".")) & set(late)] == []


def test_the_quick_protocol_downloads_at_most_100_mb_and_no_model(code):
    check(quick())
    planned = plan.build(quick(), code)
    allowed = {source for source in planned.sources.values() if data.may_download(source, planned)}
    assert "physionet" in allowed
    assert sum(catalog.source(source).download_mb for source in allowed) <= 100
    assert {step.rule for step in planned.jobs()}.isdisjoint({"download", "embed"})


def test_provenance_names_no_local_folder(tmp_path):
    local = config(
        f"{{data: {{mimic: '{tmp_path}'}}, node: {{bert: {{checkpoint: '{tmp_path}'}}}}}}"
    )
    assert str(tmp_path) not in str(provenance._without_paths(local))
    assert provenance._without_paths(config("{}"))["node"] == config("{}")["node"]
