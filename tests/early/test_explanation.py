"""Contributions add up, find planted signals, and predict what deleting a variable does."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from typer.testing import CliRunner

from contime import EarlyClassifier
from contime.cli import app
from contime.data.series import SeriesSet
from contime.early import page
from contime.early.explain import panels
from contime.early.explain.explanation import START, shapley

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")

CASES = [("lookahead", 2), ("lookahead", 3), ("e-gru", 2)]


def planted(count, classes, seed):
    """`signal` rises by class, and the word in `rhythm` leans to class 1. The others are noise."""
    random = np.random.default_rng(seed)
    label = np.arange(count) % classes
    table = pd.DataFrame({"id": np.repeat(np.arange(count), 6), "time": np.tile(range(6), count)})
    own = label[table["id"]]
    table[["noise", "signal", "<b>more noise"]] = random.normal(size=(len(table), 3))
    table["signal"] += 1.2 * own
    table["rhythm"] = np.where(random.random(len(table)) < 0.3 + 0.25 * (own == 1), "af", "sinus")
    return table, label


@cache
def fitted(method, classes):
    model = EarlyClassifier(method, earliness=0.7, holdout=0, use="rhythm")
    return model.fit(*planted(300, classes, 0))


@pytest.mark.parametrize(("method", "classes"), CASES)
def test_contributions_add_up_to_the_log_odds_and_find_the_signal(method, classes):
    model, new = fitted(method, classes), planted(60, classes, 1)[0][::-1]
    found = model.explain(new)
    probability = model.predict_proba(new)[np.arange(60), found.target]
    total = found.table().groupby("id", sort=False)["contribution"].sum()
    assert total.index.tolist() == model.decide(new)["id"].tolist()
    np.testing.assert_allclose(expit(total), probability, atol=1e-5)
    assert set(found.table()["variable"]) == {START, "noise", "signal", "rhythm", "<b>more noise"}
    importance = found.importance()
    assert importance.index[0] == "signal"
    assert importance["signal"] > 3 * importance["noise"]
    np.testing.assert_allclose(model.explain(new[:6]).parts[0], found.parts[0], atol=1e-4)


@pytest.mark.parametrize("method", ["lookahead", "e-gru"])
def test_deleting_a_variable_takes_its_contribution_away(method):
    model = fitted(method, 2)
    found = model.explain(planted(100, 2, 2)[0])
    series, halts = found.cohort.series, found.decisions.halt_time[:, None]
    loss = {}
    for name in ("signal", "noise"):
        kept = series.variable != series.variables.index(name)
        rest = (part[kept] for part in (series.owner, series.time, series.variable, series.value))
        without = SeriesSet.build(series.ids, *rest, series.variables, series.end)
        after = model.predictor_.model.prefix_probability(without, halts)[:, 0, 1]
        loss[name] = logit(found.decisions.probability[:, 1]) - logit(after)
    assert np.corrcoef(loss["signal"], found.parts[:, found.variables.index("signal")])[0, 1] > 0.9
    assert np.abs(loss["signal"]).mean() > 3 * np.abs(loss["noise"]).mean()


@pytest.mark.parametrize("count", [3, 40])
def test_shapley_values_of_a_known_function(count):
    class Known:
        def prefix_probability(self, series, times):
            x = np.zeros((len(series), count))
            np.add.at(x, (series.owner, series.variable), series.value)
            risk = expit(-1 + 2 * x[:, 0] + x[:, 1] * x[:, 2])
            return np.stack([1 - risk, risk], axis=1)[:, None]

    rows = (
        np.zeros(4, int),
        np.array([0, 0, 1, 9]),
        np.array([0, 1, 2, 0]),
        np.array([0.5, 2, 1, 7]),
    )
    series = SeriesSet.build(np.array(["a"]), *rows, tuple(map(str, range(count))))
    start, parts = shapley(Known(), series, np.array([1.0]), np.array([1]), np.arange(count))
    np.testing.assert_allclose([*start, *parts[0]], [-1, 1, 1, 1] + [0] * (count - 3), atol=1e-9)


@pytest.mark.parametrize(("method", "classes"), CASES)
def test_the_trajectory_passes_through_the_decision_and_never_looks_ahead(method, classes):
    model, new = fitted(method, classes), planted(10, classes, 3)[0]
    risks = model.trajectory(new)
    assert risks.columns.tolist() == ["id", "time", *(f"p_{c}" for c in range(classes))]
    halts = model.decide(new).merge(risks, left_on=["id", "halt_time"], right_on=["id", "time"])
    assert len(halts) == 10
    np.testing.assert_allclose(halts["p_1_x"], halts["p_1_y"], atol=1e-5)
    changed = model.trajectory(new.assign(signal=new["signal"] + 5 * (new["time"] > 2)))
    before = risks.merge(changed, on=["id", "time"]).query("time <= 2")
    np.testing.assert_allclose(before["p_1_x"], before["p_1_y"], atol=1e-6)


def test_the_commands_write_the_tables_and_a_page_that_keeps_text_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, new = fitted("lookahead", 2), planted(3, 2, 4)[0]
    new["id"] = new["id"].map({0: "z", 1: "<script>x</script>", 2: "late"})
    new.loc[new["id"] == "late", "time"] += 100
    new.to_csv("new.csv", index=False)
    model.save("m")
    for command in (
        "explain m new.csv --out parts.csv",
        "explain m new.csv --out page.html",
        "predict m new.csv --out out.csv --trajectory risk.csv",
    ):
        assert CliRunner().invoke(app, ["early", *command.split()]).exit_code == 0
    for name, table in [("parts", model.explain(new).table()), ("risk", model.trajectory(new))]:
        expected = table.sort_values("id", kind="stable", ignore_index=True)
        pd.testing.assert_frame_equal(pd.read_csv(f"{name}.csv"), expected, check_dtype=False)
    html = (tmp_path / "page.html").read_text()
    *decided, last = re.findall(r"<h3><bdi>(.*?)</bdi>:", html)
    assert (set(decided), last) == ({"z", "&lt;script&gt;x&lt;/script&gt;"}, "late")
    assert not re.search(r"<script|<bdi><b>|https?:", html)
    assert html.count('class="chart"') == 2


def test_a_crowded_page_keeps_the_highest_scores(monkeypatch):
    monkeypatch.setattr(panels, "MOST_SERIES", 2)
    found = fitted("lookahead", 2).explain(planted(5, 2, 5)[0])
    found = replace(found, start=np.array([0, 99, 0, 999, 0.0]))
    assert re.findall(r"<h3><bdi>(.*?)<", page.explanation_page(found)) == ["3", "1"]
