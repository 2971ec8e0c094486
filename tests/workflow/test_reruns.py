"""What runs again after each kind of change, and what does not."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

MEMORY_MB = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6
JOBS = ["sweep/a", "sweep/b", "tune/a", "tune/b"]
REPORT = {"figures/all", "report/page"}
AFTER_JOBS = REPORT | {"analyse/early", "collect/results", "track/MLflow"}


def test_a_fresh_run_on_32_cores_runs_each_job_once_and_loses_no_mlflow_run(finished_toy):
    assert finished_toy.first_events == ["figures", "report", *JOBS]
    assert [status for _, status in finished_toy.tracked()] == ["FINISHED"] * 6
    assert finished_toy.read("results/toy/jobs/sweep/a/threads.txt") == "1"
    provenance = finished_toy.provenance()
    assert set(provenance["data"]) == {"left", "right"}
    assert {job["key"] for job in provenance["jobs"]} > set(JOBS)


def test_jobs_share_less_memory_than_the_machine_has(finished_toy):
    bound = re.search(r"Provided resources: mem_mb=\D*(\d+)", finished_toy.first_output)[1]
    assert 0 < int(bound) < MEMORY_MB


def test_new_file_times_comments_and_rules_run_no_job(toy):
    for path in [*toy.package.rglob("*.py"), *toy.root.glob("data/*/*/*")]:
        os.utime(path)
    toy.edit("toy_a.py", "# a remark")
    with (toy.root / "workflow/rules/train.smk").open("a") as rules:
        rules.write("\n# a remark\n")
    assert "Nothing to be done" in toy.run()


def test_editing_a_figure_retrains_nothing(toy):
    toy.edit("study/early/figures.py", "COLOUR = 'red'")
    assert toy.planned() == REPORT


def test_editing_a_model_retrains_what_uses_it(toy):
    toy.edit("toy_a.py", "SIZE = 3")
    assert toy.planned() == {"tune/a", "sweep/a"} | AFTER_JOBS


def test_changed_raw_data_retrains_what_depends_on_it(toy):
    before = toy.provenance()["data"]
    toy.add_source("right", raw=b"a corrected release")
    toy.run()
    assert toy.events() == ["figures", "report", "sweep/b", "tune/b"]
    after = toy.provenance()["data"]
    assert after["left"] == before["left"] and after["right"] != before["right"]
    assert len(toy.tracked()) == 6


def test_data_made_again_with_the_same_bytes_retrains_nothing(toy):
    (toy.root / "data/raw/left/raw.bin").write_bytes(b"cut short")
    toy.edit("data/sources/left.py", "UNUSED = 1")
    toy.run("--until", "sweep")
    assert (toy.root / "data/raw/left/raw.bin").stat().st_size == 200_000
    assert toy.events() == []


def test_dvc_is_current_after_a_run_that_followed_an_edit(toy, tmp_path):
    (toy.root / ".dvc").mkdir()
    shutil.copy(Path(__file__).parents[2] / ".dvc/config", toy.root / ".dvc")
    (toy.root / ".dvc/config.local").write_text("[core]\nno_scm = true\n")
    toy.env["DVC_SITE_CACHE_DIR"] = str(tmp_path / "site")
    toy.run(command=[sys.executable, "-m", "contime.data", "stages"])
    toy.edit("data/sources/left.py", "# a remark")
    toy.run("--until", "version")
    stages = [f"{step}-{name}" for step in ("fetch", "prepare") for name in ("left", "right")]
    assert toy.run(command=[sys.executable, "-m", "dvc", "status", "--json", *stages]) == "{}\n"


def test_removing_a_method_removes_it_from_the_report_and_from_mlflow(toy):
    toy.configure("early", models=[["left", "a"]])
    toy.run()
    assert toy.events() == ["figures", "report"]
    page = toy.read("results/toy/report/index.html")
    assert "sweep/a" in page and "sweep/b" not in page
    assert {name[0] for name, _ in toy.tracked()} == {"a"}


def test_forcerun_trains_again(toy):
    toy.run("--forcerun", "results/toy/done/tune/b.done", "--until", "sweep")
    assert toy.events() == ["tune/b"]  # its result is the same, so the sweep stands


def test_missing_data_stops_nothing_else_and_is_picked_up_later(toy):
    toy.add_source("far", mirrored=False)
    toy.configure("early", models=[["left", "a"], ["far", "b"]])
    assert re.search("far is not available: .*CONTIME_DATA/far", toy.run("report"))
    assert toy.events() == ["figures", "report"]
    assert "far" in toy.read("results/toy/claims.csv")
    assert "CONTIME_DATA/far" in toy.provenance()["missing"]["far"]

    again = toy.run("report")
    assert "Nothing to be done" in again and "far is not available" in again

    toy.add_source("far")
    assert "not available" not in toy.run("report")
    assert toy.events() == ["figures", "report", "sweep/b", "tune/b"]
    assert toy.provenance()["missing"] == {}


def test_a_bad_config_fails_before_any_job(toy):
    output = toy.run("--config", "splits=many", ok=False)
    assert "config: splits: 'many' is not of type 'integer'" in output
    assert "Traceback" not in output and "rule " not in output


@pytest.mark.parametrize(("device", "gpu"), [("cuda", 1), ("auto", 0)])
def test_no_job_asks_for_more_memory_than_there_is_nor_for_an_unwanted_gpu(toy, device, gpu):
    toy.configure("early", mem_mb=10**9)
    output = toy.run("--dry-run", "--forcerun", "sweep", "--config", f"device={device}")
    resources = re.search(r"rule sweep:.*?resources: ([^\n]*)", output, re.DOTALL)[1]
    assert 0 < int(re.search(r"mem_mb=(\d+)", resources)[1]) < MEMORY_MB
    assert f"gpu={gpu}" in resources
