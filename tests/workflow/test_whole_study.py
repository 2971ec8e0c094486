"""The real study, from an empty folder to its report: tiny.yaml and the examples of the docs."""

import json
import os
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from contime import EarlyClassifier, TextClassifier
from contime.study.workflow.tracking import scored

ROOT = Path(__file__).parents[2]
SWEEP = "models/bimodal/stop-and-hop/main/0"
# Every Python process of the study loads this.
NO_NETWORK = """
import sys

def refuse_other_hosts(event, arguments):
    if event not in ("socket.getaddrinfo", "socket.connect"):
        return
    address = arguments[1] if event == "socket.connect" else arguments
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "localhost"):
        with open("network.txt", "a") as attempts:
            print(address[0], file=attempts)
        raise OSError("no network in this test")

sys.addaudithook(refuse_other_hosts)
"""


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def finished(new_study):
    study = new_study()
    (study.root / "src/sitecustomize.py").write_text(NO_NETWORK)
    for module in examples("extending.md"):
        path = re.match(r"# (\S+\.py)\n", module)
        if path and not (study.root / path[1]).exists():  # `study init` wrote the others
            (study.root / path[1]).write_text(module)
    (study.root / "shared.py").write_text("SCALE = 1.0\n")
    study.edit(study.root / "methods/margin.py", "import shared")
    study.configure(None, metrics=["caught-early"])
    study.configure(
        "early",
        datasets=["bimodal", "drift"],
        methods=["stop-and-hop", "preset", "centroid", "margin"],
        overrides=[
            {"datasets": ["bimodal"], "methods": ["margin"], "skip": True},
            {"datasets": ["drift"], "methods": ["stop-and-hop", "centroid"], "skip": True},
            {"datasets": ["drift"], "methods": ["margin"], "encoders": ["plain-gru"]},
        ],
    )
    study.configure("node", methods=["neural-ode", "logistic-regression", "naive-bayes"])
    (study.root / ("t" * 100)).mkdir()
    study.env["TMPDIR"] = str(study.root / ("t" * 100))  # too long to hold a socket
    study.fresh_dry_run = study.run("--dry-run", "--printshellcmds")
    study.written_by_it = {path.name for path in study.root.iterdir()}
    study.output = study.run()
    return study


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "moved")


def training(jobs):
    return {job for job in jobs if job.startswith(("models/", "probes/"))}


def test_every_output_is_there(finished):
    results = finished.root / "results/tiny"
    metrics = pd.read_csv(results / "metrics.csv")
    assert {"dataset", "method", "variant", "knob", "split", "metric", "value"} <= set(metrics)
    assert {"stop-and-hop", "preset", "neural-ode", "logistic-regression"} <= set(metrics.method)
    claims = pd.read_csv(results / "claims.csv")
    assert claims.id.is_unique and {"S1", "S11", "N1", "N17"} <= set(claims.id)
    page = (results / "report/index.html").read_text()
    assert "tiny" in page and "data:image/" in page
    assert list(results.glob("figures/*.pdf"))
    assert set(finished.provenance()["data"]) == {"bimodal", "drift", "planted-notes"}


def test_nothing_calls_another_host(finished):
    assert not (finished.root / "network.txt").exists()
    lookup = [sys.executable, "-c", "import sys; sys.audit('socket.getaddrinfo', 'a.invalid')"]
    assert "no network in this test" in finished.run(command=lookup, ok=False)


def test_the_methods_added_in_the_docs_learn_and_reach_the_report(finished):
    metrics = pd.read_csv(finished.root / "results/tiny/metrics.csv")
    best = metrics.query("metric == 'auroc'").groupby("method").value.max()
    for method in ("centroid", "naive-bayes"):
        assert best[method] > 0.8
        assert any(
            method in page.read_text() for page in finished.root.glob("results/*/report/*.html")
        )


def test_a_dry_run_shows_the_fan_out_and_writes_nothing(finished):
    wildcards = "wildcards: dataset=bimodal, method=stop-and-hop, variant=main, split=0"
    assert wildcards in finished.fresh_dry_run
    assert not finished.written_by_it & {"results", "data", "mlflow.db"}


def test_a_printed_command_runs_its_job_again_and_what_it_changes_is_not_trusted(finished, study):
    options = "--dataset bimodal --method stop-and-hop --variant main --split 0"
    (command,) = re.findall(f"Shell command: (.* {options}) >", finished.fresh_dry_run)
    target = study.root / f"results/tiny/{SWEEP}/predictions.parquet"
    before = target.read_bytes()
    target.unlink()
    study.run(command=["bash", "-c", command])
    assert target.read_bytes() == before
    study.edit("study/train/job.py", "_rows = lambda *_: pd.DataFrame()")
    study.run(command=["bash", "-c", command])
    shutil.copy(finished.package / "study/train/job.py", study.package / "study/train")
    assert training(study.planned("early")) == {SWEEP}


def test_the_four_examples_reach_the_curves_the_leaderboard_and_mlflow(finished):
    results, model = finished.root / "results/tiny", "dataset == 'drift' and method == 'margin'"
    curves = pd.read_csv(results / "figure-data/early-curves.csv").query(model)
    board = pd.read_csv(results / "leaderboard.csv").query(f"{model} and metric == 'caught-early'")
    assert {"main", "plain-gru"} <= set(curves.variant) & set(board.variant)
    query = (
        "SELECT DISTINCT params.value FROM params JOIN latest_metrics m USING (run_uuid) "
        "WHERE m.key = 'test_caught-early'"
    )
    with closing(sqlite3.connect(finished.root / "mlflow.db")) as connection:
        assert {("drift",), ("margin",), ("plain-gru",)} <= set(connection.execute(query))
    scores = json.loads(finished.read("reports/scores/tiny/drift.json"))
    assert set(scores["area"]) == {"margin", "preset"}


@pytest.mark.parametrize(
    ("edited", "part"),
    [
        ("shared.py", "/margin/"),
        ("encoders/plain_gru.py", "/plain-gru"),
        ("datasets/drift.py", "/drift/"),
    ],
)
def test_editing_an_added_file_retrains_what_depends_on_it_and_nothing_else(
    finished, study, edited, part
):
    study.edit(study.root / edited, "EDITED = True")
    every = training(re.findall(r"log: .*/logs/(.+)\.log", finished.fresh_dry_run))
    assert training(study.planned()) == {job for job in every if part in job} != set()


def test_engines_that_disagree_stop_the_study_before_anything_trains(study):
    path = study.package / "early/policy/equations.py"
    before = path.read_text()
    study.edit(path, "_right = prefix_embedding\nprefix_embedding = lambda *a: 0 * _right(*a)")
    assert "engine" in study.run("early", ok=False).partition("RuntimeError")[2]
    path.write_text(before)
    assert training(study.planned("early")) <= {"models/bimodal/centroid/main/0"}


def test_a_second_call_runs_no_job(finished):
    assert "Nothing to be done" in finished.run()


def test_job_times_are_snakemake_s_and_memory_is_bounded(finished):
    (job,) = (job for job in finished.provenance()["jobs"] if job["key"] == SWEEP)
    measured = pd.read_csv(finished.root / f"results/tiny/benchmarks/{SWEEP}.tsv", sep="\t")
    assert job["seconds"] == pytest.approx(measured["s"][0])
    bound = re.search(r"Provided resources: .*mem_mb=\D*(\d+)", finished.output)[1]
    assert 0 < int(bound) < os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6


def test_training_stores_no_score_and_tuning_sees_no_test_row(finished):
    models = finished.root / "results/tiny/models"
    runs = [run for path in models.rglob("runs.json") for run in scored(path.parent)]
    assert {run.stage for run in runs if "test_auroc" in run.metrics} == {"sweep", "fit"}
    assert any(run.stage == "tune" and "validation_auroc" in run.metrics for run in runs)
    assert not any("auroc" in path.read_text() for path in models.rglob("runs.json"))
    assert len(finished.tracked()) == len(runs)


def test_the_query_in_the_docs_finds_each_method_and_knob(finished):
    (query,) = examples("mlflow.md")
    command = [sys.executable, "-c", query.replace("quick/", "tiny/")]
    table = finished.run(command=command, MLFLOW_DISABLE_TELEMETRY="true")
    assert re.search(r"preset +0\.500.*1\.000.*stop-and-hop +0\.001.*0\.100", table, re.DOTALL)


@pytest.mark.parametrize(
    ("edited", "rerun"),
    [
        ("src/contime/evaluation/scores.py", "analyse/node"),
        ("src/contime/study/analysis/metrics.py", "track"),
        ("src/contime/study/papers/stop_and_hop/claims/__init__.py", "analyse/early"),
        ("src/contime/study/papers/stop_and_hop/figures/halting.py", "draw/stop_and_hop_halting"),
        ("metrics/caught_early.py", "leaderboard"),
        ("reports/notebooks/paper.py", "notebook/paper"),
    ],
)
def test_editing_a_metric_a_claim_a_figure_or_a_notebook_retrains_nothing(study, edited, rerun):
    study.edit(study.root / edited, "EDITED = True")
    planned = study.planned()
    assert rerun in planned and not training(planned)


def test_new_file_times_comments_and_another_device_retrain_nothing(study):
    for path in [*study.root.glob("data/**/*"), *study.root.glob("results/**/*")]:
        os.utime(path)
    for module in "early/policy/rules.py", "data/sources/synthetic.py", "data/series.py":
        study.edit(module, "# a remark")
    study.edit(study.root / "workflow/rules/train.smk", "# a remark")
    assert not training(study.planned("--config", "device=cpu"))


def test_editing_a_model_retrains_only_what_uses_it(study):
    study.edit("node/methods/neural_ode.py", "EDITED = True")
    assert training(study.planned()) == {"models/planted_notes/all/all/all", "probes/planted-notes"}


def test_adding_a_data_set_or_removing_a_method_retrains_nothing_else(study):
    study.configure("early", datasets=["bimodal", "late"], methods=["centroid"])
    planned = study.planned()
    assert {job.split("/")[1] for job in training(planned)} == {"late"}
    assert {"analyse/early", "track"} <= planned


def test_adding_a_lambda_trains_only_that_point_and_forcerun_all(study):
    target, log = f"results/tiny/{SWEEP}/predictions.parquet", f"results/tiny/logs/{SWEEP}.log"
    old = pd.read_parquet(study.root / target)
    study.configure("early", lambdas=[0.001, 0.1, 0.01])
    study.run(target)
    assert "training 1 of 3 members" in study.read(log)
    new = pd.read_parquet(study.root / target)
    pd.testing.assert_frame_equal(new[new.knob != 0.01], old)
    study.run(target, "--forcerun", "sweep")
    assert "training 3 of 3 members" in study.read(log)
    study.run(target, "--config", "early={population: 2}")
    assert "training 0 of 1" in study.read(f"results/tiny/logs/{SWEEP}.part-1.log")
    pd.testing.assert_frame_equal(pd.read_parquet(study.root / target), new.drop(columns="run"))


def test_jobs_that_share_a_process_give_the_same_files_and_train_only_what_is_new(study):
    target, log = f"results/tiny/{SWEEP}/predictions.parquet", "results/tiny/logs/together/few.log"
    old = pd.read_parquet(study.root / target)
    study.configure(None, together={"few": ["models/bimodal/stop-and-hop/*", "probes/*"]})
    shutil.rmtree(study.root / "results/tiny/cache")
    output = study.run(target, "--printshellcmds")
    pd.testing.assert_frame_equal(pd.read_parquet(study.root / target), old)
    (command,) = re.findall(f"Shell command: (.* {SWEEP} .*?) ?>", output)
    (study.root / target).unlink()
    study.run(command=["bash", "-c", command])
    pd.testing.assert_frame_equal(pd.read_parquet(study.root / target), old)
    assert (study.root / "results/tiny/probes/planted-notes/deletion.parquet").exists()
    study.configure("early", lambdas=[0.001, 0.1, 0.01])
    study.run(target)
    assert re.findall(r"training (\d of \d)", study.read(log)) == ["0 of 2", "1 of 3"]
    assert study.planned("early", "node") == set()
    os.truncate(study.root / target, 10)
    assert study.planned("early", "node") == {"together/few"}


def test_one_model_of_a_shared_job_is_a_target(study):
    study.run(target := "results/tiny/models/planted-notes/neural-ode/main/0/predictions.parquet")
    rows = pd.read_parquet(study.root / target)
    assert set(zip(rows.method, rows.variant, strict=True)) == {("neural-ode", "main")}


def test_a_study_model_is_an_ordinary_model_file(study):
    halting, notes = "bimodal/stop-and-hop/main/0", "planted-notes/neural-ode/main/0"
    study.run(f"results/tiny/exported/{halting}", f"results/tiny/exported/{notes}")
    files = sorted(study.root.glob("results/tiny/exported/**/*.model"))
    assert len(files) == 3
    assert EarlyClassifier.load(files[0]).method == "stop-and-hop"
    assert len(TextClassifier.load(files[2]).predict(["chest pain"])) == 1


def test_a_figure_a_table_and_prepared_data_are_targets(study):
    targets = ["results/tiny/figures/early-synthetic.png", "results/tiny/figure-data/node-gaps.csv"]
    for target in targets:
        (study.root / target).unlink()
    assert study.planned(*targets) == {"draw/stop_and_hop_tradeoff", "tables/node"}
    shutil.rmtree(study.root / "data/processed/synthetic")
    assert study.planned("data/processed/synthetic") == {"processed/synthetic"}


def test_damaged_files_and_those_of_another_release_are_made_again(study):
    os.truncate(study.root / f"results/tiny/{SWEEP}/predictions.parquet", 10)
    assert training(study.planned()) == {SWEEP}
    study.run("early")
    assert study.planned("early") == set()
    next(study.root.glob("data/processed/planted_notes/*.parquet")).write_bytes(b"cut")
    assert "processed/planted_notes" in study.planned("node")


def test_a_report_without_its_checksum_is_made_again(study):
    (study.root / ".snakemake/checksums/results/tiny/report/index.html/sha256.json").unlink()
    assert study.planned() == {"report"}


def test_snakemake_s_report_lint_and_clean_up_work(study):
    lints = re.findall(r"^ +\* (.*?):?$", study.run("--lint", ok=False), re.MULTILINE)
    assert set(lints) == {
        "Specify a conda environment or container for each rule.",
        "Shell command directly uses variable STUDY from outside of the rule",
        "Shell command directly uses variable RESULTS from outside of the rule",
    }
    study.run("--report", "snakemake.html")
    assert "early-synthetic" in study.read("snakemake.html")
    study.run("--delete-all-output")
    left = [*study.root.glob("results/**/*.parquet"), *study.root.glob("results/**/*.png")]
    assert left == [] and not (study.root / "results/tiny/metrics.csv").exists()


def test_a_bad_config_fails_before_any_job(finished):
    output = finished.run("--config", "splits=many", ok=False)
    assert "config: splits: 'many' is not of type 'integer'" in output
    assert "Traceback" not in output and "rule " not in output


def test_no_job_asks_for_more_memory_than_there_is(finished):
    config = ("--config", "device=cuda", "early={mem_mb: 1000000000}")
    output = finished.run("early", "--dry-run", "--forcerun", "tune", *config)
    jobs = re.findall(r"rule tune:.*?variant=([\w-]+).*?gpu=(\d), mem_mb=(\d+)", output, re.DOTALL)
    assert all(0 < int(memory) < 10**9 for _, _, memory in jobs)
    # The compiled GRU-D is faster on a CPU, so only the other encoders ask for a GPU.
    assert {(variant == "tuning", gpu) for variant, gpu, _ in jobs} == {(True, "0"), (False, "1")}
