"""Rolling risk: its targets and alarms against plain loops, and batch, stream and server alike."""

import json
import pickle
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.base import clone
from sklearn.metrics import average_precision_score, roc_auc_score
from typer.testing import CliRunner

from contime import InputError, InputNotice, RiskModel
from contime.cli import app
from contime.data.readers import read_labelled
from contime.risk import fitting
from contime.risk.alarms import AlarmGoal
from contime.serving import Served

pytestmark = pytest.mark.filterwarnings("ignore::contime.InputNotice")

EXAMPLES = Path(__file__).parents[2] / "examples"
VITALS, EVENTS, LATER, LATER_EVENTS = (
    pd.read_csv(EXAMPLES / f"{name}.csv", dtype={"id": str})
    for name in ("ward", "ward-events", "later-ward", "later-ward-events")
)
SOME = LATER[LATER["id"].isin(LATER["id"].unique()[:12])]
EPOCH = pd.Timestamp("2031-03-01")


def stamped(table, column="time"):
    return table.assign(**{column: EPOCH + pd.to_timedelta((table[column] * 60).round(), "min")})


@cache
def fitted(timestamps=False):
    if timestamps:
        model = RiskModel("6h", event_time="event_at", sensitivity=0.8)
        return model.fit(stamped(VITALS), stamped(EVENTS, "event_at"))
    return RiskModel(6, event_time="event_at", sensitivity=0.8).fit(VITALS, EVENTS)


def streamed(model, lines, **options):
    stream = model.stream(**options)
    return [record for line in lines for record in stream.push(*line)] + stream.close()


def wide_lines(table):
    return [(row.pop("id"), row.pop("time"), row) for row in table.to_dict("records")]


def long_lines(table):
    rows = table.melt(["id", "time"]).dropna().sort_values("time", kind="stable")
    return list(rows.itertuples(index=False))


def assert_same_rows(records, table):
    live = pd.DataFrame(records).astype({"time": table["time"].dtype})
    live, table = (t.sort_values(["id", "time"], ignore_index=True) for t in (live, table))
    pd.testing.assert_frame_equal(live, table, check_dtype=False, rtol=0, atol=1e-9)


def test_scores_equal_those_of_plain_loops_over_the_predicted_table():
    rows = fitted().predict(LATER).merge(LATER_EVENTS)
    rows["lead"] = rows["event_at"] - rows["time"]
    positive, threshold = rows["lead"].round(6) <= 6, fitted().predictor_.threshold
    last = {}
    for row in rows.itertuples():
        due = row.risk > threshold and round(row.time - last.get(row.id, -99), 6) >= 6
        assert row.alarm == due
        if due:
            last[row.id] = row.time
    leads = rows[positive & rows["alarm"]].groupby("id")["lead"].max()
    days = rows.groupby("id")["time"].agg(np.ptp).sum() / 24

    found = fitted().evaluate(LATER, LATER_EVENTS)
    assert (found.events, found.flagged) == (LATER_EVENTS["event_at"].count(), rows["alarm"].sum())
    assert found.auroc == pytest.approx(roc_auc_score(positive, rows["risk"]))
    assert found.auprc == pytest.approx(average_precision_score(positive, rows["risk"]))
    assert found.sensitivity == pytest.approx(len(leads) / found.events)
    assert found.lead_time == pytest.approx(leads.mean())
    assert found.ppv == pytest.approx(positive[rows["alarm"]].mean())
    assert found.alarms_per_day == pytest.approx(found.flagged / days)
    by_time = roc_auc_score(positive, rows["time"])
    assert found.baseline.auroc == pytest.approx(max(by_time, 1 - by_time))
    assert found.auroc.low > 0.85
    assert found.sensitivity.low < 0.8 < found.sensitivity.high
    assert rows["risk"].mean() == pytest.approx(positive.mean(), rel=0.25)
    assert rows.groupby("id")["alarm"].sum().max() > 1


def test_a_label_in_each_row_is_positive_before_and_during_each_episode():
    rows = pd.DataFrame({"id": "a", "time": range(20), "pulse": 80, "label": 0})
    rows.loc[[5, 6, 15], "label"] = 1
    others = (rows.assign(id=f"s{i}", pulse=rows["label"] * 30 + i + 0.5) for i in range(12))
    model = RiskModel(2, threshold=0.01, snooze=0).fit(pd.concat(others))
    found = model.evaluate(rows)
    assert found.counts == (13, 7)  # hours 3 to 6 and 13 to 15
    assert found.events == 2
    without = model.predict(rows.drop(columns="label"))
    pd.testing.assert_frame_equal(model.predict(rows), without)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(cut=st.floats(1, 60), seed=st.integers(0, 99))
def test_later_data_and_other_stays_change_no_earlier_risk(cut, seed):
    whole = fitted().predict(SOME)
    earlier = SOME[SOME["time"] <= cut].sample(frac=1, random_state=seed)
    later = SOME[SOME["time"] > cut].assign(heart_rate=200)
    changed = fitted().predict(pd.concat([earlier, later, VITALS[:seed]]))
    for found in (fitted().predict(earlier), changed[changed["id"].isin(SOME["id"])]):
        records = found[found["time"] <= cut].to_dict("records")
        assert_same_rows(records, whole[whole["time"] <= cut])


@pytest.mark.parametrize("by_row", [False, True])
def test_noise_scores_chance(by_row):
    """Events come at a constant rate and end their stays, so length gives the outcome away."""

    def noise(seed):
        rng = np.random.default_rng(seed)
        event, discharge = np.ceil(rng.exponential(60, 600)), rng.integers(30, 400, 600)
        stay = np.repeat(np.arange(600), np.minimum(event + by_row, discharge).astype(int))
        rows = pd.DataFrame(rng.normal(size=(len(stay), 3)), columns=list("abc")).assign(id=stay)
        rows["time"] = rows.groupby("id").cumcount()
        if by_row:
            return (rows.assign(label=(rows["time"] >= event[stay]).astype(int)),)
        return rows, pd.DataFrame(
            {"id": range(600), "at": np.where(event < discharge, event, None)}
        )

    model = RiskModel(6, event_time=None if by_row else "at").fit(*noise(0))
    for found in (model.assessment_, model.evaluate(*noise(1))):
        assert found.auroc == pytest.approx(0.5, abs=0.04)
        assert "not clearly above" in found.remarks()[-1]


@pytest.mark.parametrize("lines_of", [wide_lines, long_lines])
@pytest.mark.parametrize("timestamps", [False, True])
def test_the_stream_gives_the_rows_of_predict(timestamps, lines_of):
    rows = stamped(SOME) if timestamps else SOME
    expected = fitted(timestamps).predict(rows)
    assert expected["alarm"].any()
    assert_same_rows(streamed(fitted(timestamps), lines_of(rows)), expected)


@pytest.mark.parametrize("trained_on_columns", [False, True])
def test_an_attribute_may_be_repeated_or_change_on_wide_rows(trained_on_columns, tmp_path):
    ages = pd.concat([EVENTS, LATER_EVENTS])[["id", "event_at"]]
    ages["age"] = np.arange(len(ages)) % 50 + 30 * ages.pop("event_at").notna()
    data = (VITALS.merge(ages), EVENTS) if trained_on_columns else (VITALS, EVENTS, ages)
    model = RiskModel(6, event_time="event_at").fit(*data)
    static = None if trained_on_columns else ages
    rows = SOME.merge(ages).eval("age = age + 30 * (time > 20)")
    assert_same_rows(streamed(model, wide_lines(rows), static=static), model.predict(rows, static))
    model.save(tmp_path / "model")
    reply = Served(tmp_path / "model").predict(rows[::-1]).drop(columns="notes")
    assert_same_rows(reply.to_dict("records"), model.predict(rows, static).groupby("id").tail(1))


def test_a_line_with_only_a_time_is_answered_at_once_as_a_blank_row():
    stream = fitted().stream()
    assert stream.push("a", 1, "heart_rate", 130) == []
    records = stream.push("a", 1) + stream.push("a", 9)
    rows = pd.DataFrame({"id": "a", "time": [1, 9], "heart_rate": [130, None]})
    assert_same_rows(records, fitted().predict(rows))
    assert stream.end("a") == []


def test_a_restart_at_every_line_changes_nothing(tmp_path):
    alarmed = fitted().predict(SOME).query("alarm")["id"].iloc[0]
    lines, state = long_lines(SOME[SOME["id"] == alarmed][-12:]), tmp_path / "state"
    broken = [record for line in lines for record in streamed(fitted(), [line], state=state)]
    with fitted().stream(state=state) as stream:
        assert broken + stream.end(alarmed) == streamed(fitted(), lines)


def test_a_state_outlives_saving_the_model_but_not_another_threshold_or_snooze(tmp_path):
    streamed(fitted(), wide_lines(SOME[:3]), state=(state := tmp_path / "state"))
    fitted().save(tmp_path / "model")
    with RiskModel.load(tmp_path / "model").stream(state=state) as stream:
        assert stream.resumed == 3
    for change in ({"threshold": 0.2}, {"snooze": 5}):
        with pytest.raises(InputError, match="another model or operating point"):
            RiskModel.load(tmp_path / "model").tune(**change).stream(state=state)


def test_a_stays_memory_does_not_grow():
    stream, sizes = fitted().stream(), []
    for hour in range(3000):
        (record,) = stream.push("a", hour, {"heart_rate": 80 + hour % 7})
        if hour in (300, 2999):
            series = stream._series["a"]
            sizes.append(
                (series.monitor.state().size, len(series.attributes), len(stream._records))
            )
    assert sizes[0] == sizes[1]
    assert record["risk"] < fitted().predictor_.threshold


@pytest.mark.parametrize("lines_of", [wide_lines, long_lines])
@pytest.mark.parametrize("position", [0, 3])
@pytest.mark.parametrize("hours", [100, 900_000])
@pytest.mark.parametrize("timestamps", [False, True])
def test_one_time_mistyped_into_the_future_silences_no_alarm(timestamps, hours, position, lines_of):
    stay = pd.DataFrame({"id": "a", "time": np.arange(30.0), "heart_rate": 80, "systolic": 120})
    stay.loc[20:, ["heart_rate", "systolic"]] = 125, 85
    typo = stay[:1].assign(time=hours, systolic=None)
    stay, typo = map(stamped, (stay, typo)) if timestamps else (stay, typo)
    model, lines = fitted(timestamps), lines_of(stay)
    expected = model.predict(stay).query("alarm")["time"].tolist()
    assert len(expected) == 2

    with pytest.warns(InputNotice):
        live = streamed(model, lines[:position] + lines_of(typo) + lines[position:])
    live = pd.DataFrame(live).astype({"time": stay["time"].dtype})
    for found in (live, model.predict(pd.concat([stay, typo]))):
        assert found[found["time"].isin(stay["time"])].query("alarm")["time"].tolist() == expected


def test_a_mistyped_training_time_dilutes_no_rate():
    quiet = EVENTS[EVENTS["event_at"].isna()]["id"].iloc[0]
    typo = VITALS[VITALS["id"] == quiet][:1].assign(time=900_000)
    model = RiskModel(6, event_time="event_at", alarms_per_day=0.3)
    found = model.fit(pd.concat([VITALS, typo]), EVENTS).evaluate(LATER, LATER_EVENTS)
    assert found.alarms_per_day == pytest.approx(0.3, rel=0.5)
    assert found.shifts == ()


def test_a_time_mistyped_into_the_past_is_reported_and_a_start_makes_it_harmless(tmp_path):
    stay = stamped(SOME[SOME["id"] == SOME["id"].iloc[0]])
    spoilt = pd.concat([stay, stay[:1].assign(time=pd.Timestamp("1931-03-01"))])
    with pytest.warns(InputNotice, match="after a gap"):
        assert len(fitted(True).predict(spoilt)) == 1
    starts = pd.concat([EVENTS, LATER_EVENTS])[["id"]].assign(admitted=EPOCH)
    model = RiskModel("6h", event_time="event_at", start="admitted", snooze="0h", static=starts)
    model.fit(stamped(VITALS), stamped(EVENTS, "event_at"))
    assert set(stay["time"]) <= set(model.predict(spoilt)["time"])

    model.save(tmp_path / "model")
    with pytest.raises(Exception, match="'admitted' must have one value"):
        Served(tmp_path / "model").predict(stay.assign(admitted=stay["time"]))


@pytest.mark.parametrize("at", ["last", "peak"])
def test_contributions_add_up_to_the_risk(at):
    risks = fitted().predict(SOME).groupby("id")["risk"].agg("last" if at == "last" else "max")
    parts = fitted().explain(SOME, at=at).table()
    np.testing.assert_allclose(parts.groupby("id")["contribution"].sum(), logit(risks), atol=1e-5)


def test_tuning_meets_its_goal_and_recalibrates(tmp_path):
    model = pickle.loads(pickle.dumps(fitted()))
    assert model.tune(alarms_per_day=0.1).get_params()["sensitivity"] is None
    assert model.evaluate(LATER, LATER_EVENTS).alarms_per_day == pytest.approx(0.1, rel=0.5)
    assert model.tune(threshold=0.3, snooze=0).predict(SOME).eval("alarm == (risk > 0.3)").all()
    for goal in ({"threshold": 1}, {"alarms_per_day": 1e-6}):
        with pytest.raises(InputError, match="no alarm"):
            model.tune(**goal)

    feverish = LATER.assign(temperature=LATER["temperature"] + 0.8)
    before = model.evaluate(feverish, LATER_EVENTS)
    assert before.shifts[0].variable == "temperature"
    model.tune(feverish, LATER_EVENTS, sensitivity=0.7, snooze=6).save(tmp_path / "model")
    after = RiskModel.load(tmp_path / "model").evaluate(feverish, LATER_EVENTS, against=fitted())
    assert 0.7 <= after.sensitivity < 0.8
    assert abs(after.calibration_intercept) < 0.01 < abs(before.calibration_intercept)
    assert after.against["auroc"] == pytest.approx(0, abs=1e-9)
    assert after.against["brier"] < 0


def test_the_default_snooze_gives_way_to_the_sensitivity():
    """Rows come every 4 hours and tell nothing. Snoozed for 6, every other one can alarm."""
    lengths = 2 + np.arange(80) % 4
    rows = pd.DataFrame({"id": np.repeat(np.arange(80), lengths), "pulse": 80})
    rows["time"] = 4 * rows.groupby("id").cumcount()
    rows.loc[rows["time"] == 0, "pulse"] += np.arange(80) // 4
    # Only a stay's last row lies within 6 of its event.
    data = rows, pd.DataFrame({"id": range(80), "at": 4 * lengths - 1})
    with pytest.warns(InputNotice, match="the snooze is 3,"):
        model = RiskModel(6, event_time="at", sensitivity=1).fit(*data)
    assert (model.predictor_.snooze, model.assessment_.sensitivity) == (3, 1)
    with pytest.raises(InputError, match="shorten the snooze"):
        model.tune(snooze=6)
    assert fitted().predictor_.snooze == 6


def test_net_benefit_before_and_after_tuning_weighs_a_false_alarm_alike():
    old = fitted().predictor_
    cohort = read_labelled(old.schema, LATER, LATER_EVENTS)
    new, before, _ = fitting.tune(old, AlarmGoal(threshold=0.05), None, cohort)
    (_, false), (_, true) = before.confusion
    expected = (true - false * new.threshold / (1 - new.threshold)) / sum(before.counts)
    assert before.net_benefit == pytest.approx(expected)


@pytest.mark.parametrize("timestamps", [False, True])
def test_a_loaded_models_parameters_fit_it_again(timestamps, tmp_path):
    fitted(timestamps).save(tmp_path / "first")
    data = (stamped(VITALS), stamped(EVENTS, "event_at")) if timestamps else (VITALS, EVENTS)
    clone(RiskModel.load(tmp_path / "first")).fit(*data).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"within": None}, "how soon"),
        ({"within": "6h"}, "within '6h': give a bare number"),
        ({"within": 1e-6}, "check --within"),
        ({"snooze": -1}, "snooze '-1' is not a positive number"),
        ({"sensitivity": 0.5, "threshold": 0.1}, "give one of them"),
        ({"sensitivity": 1, "within": 0.5}, "out of reach.*longer --within"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        RiskModel(**{"within": 6, "event_time": "event_at"} | options).fit(VITALS, EVENTS)


def test_the_server_gives_the_current_risk(tmp_path):
    pyfunc = pytest.importorskip("mlflow.pyfunc")
    fitted().export(tmp_path / "served")
    reply = pyfunc.load_model(str(tmp_path / "served")).predict(SOME)
    assert reply.pop("notes").tolist() == [[]] * 12
    assert_same_rows(reply.to_dict("records"), fitted().predict(SOME).groupby("id").tail(1))


def test_the_commands(tmp_path):
    def run(*arguments, **options):
        result = CliRunner().invoke(app, list(map(str, arguments)), **options)
        assert result.exit_code == 0, (result.output, result.exception)
        return result.stdout

    model, tuned, scores = (tmp_path / name for name in ("model", "tuned", "scores.json"))
    later = EXAMPLES / "later-ward.csv", EXAMPLES / "later-ward-events.csv"
    options = "--within", 6, "--event-time", "event_at", "--sensitivity", 0.8, "--out", model
    printed = run("risk", "fit", EXAMPLES / "ward.csv", EXAMPLES / "ward-events.csv", *options)
    assert "counts as having none" in printed
    assert "within 6" in run("inspect", model)

    run("risk", "predict", model, later[0], "--out", tmp_path / "risks.csv")
    assert (tmp_path / "risks.csv").read_text().splitlines()[1].endswith(",false")
    table = pd.read_csv(tmp_path / "risks.csv", dtype={"id": str})
    assert_same_rows(table.to_dict("records"), fitted().predict(LATER))
    written = run("risk", "stream", model, input=(EXAMPLES / "ward-live.jsonl").read_text())
    records = list(map(json.loads, written.splitlines()))
    assert_same_rows(records, table[table["id"].isin({record["id"] for record in records})])
    assert run("risk", "explain", model, later[0], "--out", "-").startswith("id,time,variable,")

    assert "Expected" in run("risk", "tune", model, "--alarms-per-day", 1, "--out", tuned)
    local = "--data", later[0], "--labels", later[1]
    assert "sample is small" in run("risk", "tune", model, *local, "--out", tuned)
    options = "--by", "ward", "--against", model, "--json", scores
    printed = run("risk", "evaluate", tuned, *later, *options)
    assert "time since admission" in printed
    found = json.loads(scores.read_text())
    for ward, size in LATER_EVENTS["ward"].value_counts().items():
        assert re.search(rf"{ward} +{size} ", printed)
    assert found["series"] == len(LATER_EVENTS) == sum(s["series"] for s in found["by"].values())
    assert found["events"] == sum(ward["events"] for ward in found["by"].values())
    assert {"sensitivity", "alarms_per_day", "auroc"} <= found["against"].keys()
