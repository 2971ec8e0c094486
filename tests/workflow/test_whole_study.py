"""The real study, from an empty folder to its report: tiny.yaml and the examples of the docs."""

import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).parents[2]
TINY = Path(__file__).with_name("tiny.yaml")
CONFIG = ("--configfile", "tiny.yaml")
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
        (study.root / module.split()[1]).write_text(module)
    config = yaml.safe_load(TINY.read_bytes())
    config["early"]["methods"].append("centroid")
    config["node"]["methods"].append("naive-bayes")
    (study.root / "tiny.yaml").write_text(yaml.safe_dump(config))
    study.run(*CONFIG)
    return study


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "moved")


def training(steps):
    return {step for step in steps if step.startswith(("tune/", "sweep/", "fit/", "measure/"))}


def test_every_output_is_there(finished):
    results = finished.root / "results/tiny"
    metrics = pd.read_csv(results / "metrics.csv")
    assert {"dataset", "method", "variant", "knob", "split", "metric", "value"} <= set(metrics)
    assert {"stop-and-hop", "preset", "neural-ode", "logistic-regression"} <= set(metrics.method)
    claims = pd.read_csv(results / "claims.csv")
    assert list(claims.id) == [f"S{n}" for n in range(1, 12)] + [f"N{n}" for n in range(1, 18)]
    page = (results / "report/index.html").read_text()
    assert "tiny" in page and "data:image/" in page
    assert list(results.glob("figures/*.pdf"))
    assert set(finished.provenance("tiny")["data"]) == {"bimodal", "planted-notes"}


def test_nothing_calls_another_host(finished):
    assert not (finished.root / "network.txt").exists()
    lookup = [sys.executable, "-c", "import sys; sys.audit('socket.getaddrinfo', 'a.invalid')"]
    assert "no network in this test" in finished.run(command=lookup, ok=False)


def test_the_methods_added_in_the_docs_learn_and_reach_the_report(finished):
    metrics = pd.read_csv(finished.root / "results/tiny/metrics.csv")
    best = metrics.query("metric == 'auroc'").groupby("method").value.max()
    for method in ("centroid", "naive-bayes"):
        assert best[method] > 0.8
        assert method in finished.read("results/tiny/report/index.html")


def test_a_data_set_added_as_in_the_docs_retrains_nothing_else(study):
    config = yaml.safe_load(study.read("tiny.yaml"))
    config["early"]["datasets"].append("drift")
    (study.root / "tiny.yaml").write_text(yaml.safe_dump(config))
    assert {step.split("/")[1] for step in training(study.planned(*CONFIG))} == {"drift"}
    study.run("results/tiny/done/sweep/drift/centroid/split-0/main.done", *CONFIG)
    runs = json.loads(study.read("results/tiny/jobs/sweep/drift/centroid/split-0/main/runs.json"))
    assert runs[-1]["metrics"]["test_accuracy"] > 0.8


def test_a_second_call_runs_no_job(finished):
    assert "Nothing to be done" in finished.run(*CONFIG)


def test_the_query_in_the_docs_finds_each_method_and_knob(finished):
    (query,) = examples("mlflow.md")
    command = [sys.executable, "-c", query.replace("quick/", "tiny/")]
    table = finished.run(command=command, MLFLOW_DISABLE_TELEMETRY="true")
    assert re.search(r"preset +0\.500.*1\.000.*stop-and-hop +0\.001.*0\.100", table, re.DOTALL)


def test_editing_figures_retrains_nothing(study):
    for module in study.package.glob("study/*/figures/*.py"):
        study.edit(module, "EDITED = True")
    planned = study.planned(*CONFIG)
    assert "figures/all" in planned and not training(planned)


def test_editing_a_model_retrains_only_its_half(study):
    study.edit("node/methods/neural_ode.py", "EDITED = True")
    assert {step.split("/")[0] for step in training(study.planned(*CONFIG))} == {"fit", "measure"}


def test_adding_a_lambda_trains_only_that_point(study):
    config = yaml.safe_load(study.read("tiny.yaml"))
    config["early"]["lambdas"].insert(1, 0.01)
    (study.root / "tiny.yaml").write_text(yaml.safe_dump(config))
    results = study.root / "results/tiny"
    sweep = results / "jobs/sweep/bimodal/stop-and-hop/split-0/main-0/predictions.parquet"

    def models():
        return {(path, path.stat().st_mtime_ns) for path in results.glob("cache/**/*.safetensors")}

    old_models, old = models(), pd.read_parquet(sweep)
    study.run("early", *CONFIG)
    assert old_models < models() and len(models() - old_models) == 1
    new = pd.read_parquet(sweep)
    assert set(new.knob) == {0.001, 0.01, 0.1}
    pd.testing.assert_frame_equal(new[new.knob != 0.01].reset_index(drop=True), old)
