"""Stop&Hop's claims and tables, on made-up results whose verdicts are known."""

import json
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from contime.data import store
from contime.data.dataset import Dataset, unit_table
from contime.data.series import SeriesSet
from contime.errors import InputError
from contime.study.analysis.curves import Curves, gap, lead
from contime.study.analysis.results import Key, Results, by_model, validation_scores
from contime.study.analysis.tables import read_table
from contime.study.analysis.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_RUN
from contime.study.papers.analysis import analyse
from contime.study.papers.stop_and_hop.claims import CLAIMS
from contime.study.papers.stop_and_hop.claims.real import spearman
from contime.study.papers.stop_and_hop.tables import halting, tradeoff, training
from contime.study.papers.stop_and_hop.tables.halting import ks_distance

CONFIG = {"bootstrap": 100, "seed": 0, "metrics": []}
CONFIG["leaderboard"] = {"reference": "preset", "prices": [0.1]}
OURS, LAMBDAS = "stop-and-hop", (3e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
SYNTHETIC = ("uniform", "early", "late", "bimodal")


def signals(name, size=1200):
    random = np.random.default_rng(0)
    means = {
        "early": [0.25],
        "late": [0.75],
        "bimodal": [0.25] * 4 + [0.75] * 4,
        "walking": [0.2],
        "running": [0.4],
    }
    if name not in means:
        return random.uniform(0.01, 1, size)
    return random.normal(np.resize(means[name], size), 0.1).clip(0.01, 1)


@cache
def dataset(name, size=1200, groups=None):
    index, signal = np.arange(size), signals(name, size)
    extra = {"signal_time": signal} if name in SYNTHETIC else {}
    units = unit_table(index, index % 2, index % (groups or size), **extra)
    series = SeriesSet.build(units["id"], index, signal, index * 0, signal, ("x",))
    return Dataset(name, ("no", "yes"), units, series, 100.0)


@pytest.fixture(autouse=True)
def _made_up_data(monkeypatch):
    monkeypatch.setattr(store, "load", lambda name, root: dataset(name))


def predictions(data, curves):
    """`curves` maps "method" or "method/variant" to its points (halting time, score), by rising λ.

    A score is both the accuracy and the AUROC. A halting time may be a function of the units.
    """
    units, tables = data.units, []
    difficulty = (np.arange(len(units)) // 4 + 0.5) / (len(units) // 4)
    for name, points in curves.items():
        method, _, variant = name.partition("/")
        for knob, (halt, score) in zip(LAMBDAS, points, strict=False):
            said = np.where(difficulty < score, units["label"], 1 - units["label"])
            columns = {
                "dataset": data.name,
                "method": method,
                "variant": variant or "main",
                "knob": knob,
                "split": np.arange(len(units)) // 2 % 2,
                "halt_time": halt(units) if callable(halt) else halt,
                "p_0": 0.9 - 0.8 * said,
                "p_1": 0.1 + 0.8 * said,
                "final_0": 0.9 - 0.8 * said,
                "final_1": 0.1 + 0.8 * said,
                "decisions": 1.0,
            }
            tables.append(units[["id", "group", "label"]].assign(**columns))
    return pd.concat(tables)


def with_released(curves):
    """A release that behaves just as the paper's model does, unless one is given."""
    released = {
        f"{OURS}/released-{n.partition('/')[2]}".strip("-"): points
        for n, points in curves.items()
        if n == OURS or "sigma" in n
    }
    return released | curves


def made_up(results, released=True, **size):
    tables = [
        predictions(dataset(name, **size), with_released(curves) if released else curves)
        for name, curves in results.items()
    ]
    return scored(tables)


def scored(tables):
    """Results whose validation rows are their test rows."""
    models = by_model(tables)
    runs = [run(0) | key._asdict() | {"params": {"sigma": 0.05}} for key in models]
    return Results(CONFIG, models, runs, validation=validation_scores(tables))


def decided(name, results):
    (found,) = (claim for claim in CLAIMS if claim.id == name)
    return pd.Series(found.row(results))


def claim(name, results, **options):
    return decided(name, made_up(results, **options))


def rising(top, end=1.0):
    return [(end, top), (end / 2, top - 0.1), (0.0, 0.5)]


def methods(ours, rival=None):
    return {OURS: ours, "e-gru": rival or rising(0.8), "earliest": rising(0.8)}


def saturating(at):
    return {OURS: [(1.0, 0.9), (at, 0.9), (0.0, 0.5)]}


def sigmas(top):
    curves = {
        OURS: rising(0.9),
        f"{OURS}/sigma-0.01": rising(0.9),
        f"{OURS}/sigma-0.1": rising(top),
    }
    return {"walking-pooled": curves, "bimodal": curves}


def against_preset(late):
    curves = {name: {OURS: rising(0.95), "preset": rising(0.8)} for name in SYNTHETIC}
    return curves | {"late": {OURS: late, "preset": rising(0.8)}}


def halting_at(early, uniform, late, top=1.0):
    ends = {"early": early, "uniform": uniform, "late": late}
    return {name: {OURS: rising(top, end)} for name, end in ends.items()}


def on_grid(late_share):
    def halt(units):
        on_time = np.ceil(units["signal_time"] * 10) / 10
        return np.where(np.arange(len(units)) < late_share * len(units), 1.0, on_time)

    return {"bimodal": {OURS: [(halt, 1.0), (0.0, 0.5)]}}


POINT = [(0.5, 0.99), (0.5, 0.99)]
STEADY = [(1.0, 0.95), (0.8, 0.85), (0.5, 0.75), (0.2, 0.65), (0.0, 0.5)]
CASES = [
    *(
        case
        for name, data in {"S1": "physionet", "S2": "walking", "S3": "running"}.items()
        for case in [
            (name, HOLDS, {data: methods(rising(0.9))}),
            (name, FAILS, {data: methods(rising(0.9), rival=rising(0.95))}),
            (name, INCONCLUSIVE, {data: methods(POINT)}),
        ]
    ),
    ("S1", NOT_RUN, {"physionet": {OURS: rising(0.9), "e-gru": rising(0.8)}}),
    ("S4", HOLDS, {"physionet": {OURS: rising(0.9)}}),
    ("S4", FAILS, {"physionet": {OURS: [(0.9, 0.7), (0.5, 0.9)]}}),
    ("S4", INCONCLUSIVE, {"physionet": {OURS: rising(0.79)}}),
    ("S5", HOLDS, {"physionet": methods(rising(0.81))}),
    ("S5", FAILS, {"physionet": methods(rising(0.8), rival=rising(0.9))}),
    ("S5", INCONCLUSIVE, {"physionet": methods(rising(0.83))}),
    ("S6", HOLDS, {"walking": saturating(0.4), "running": saturating(0.6)}),
    ("S6", FAILS, {"walking": saturating(0.6), "running": saturating(0.4)}),
    ("S6", FAILS, {"walking": saturating(0.4), "running": saturating(0.9)}),
    ("S6", INCONCLUSIVE, {"walking": {OURS: POINT}, "running": saturating(0.6)}),
    ("S7", HOLDS, {"walking-pooled": {OURS: STEADY}}),
    ("S7", FAILS, {"walking-pooled": {OURS: [(halt, 1.45 - score) for halt, score in STEADY]}}),
    ("S7", INCONCLUSIVE, {"walking-pooled": {OURS: [(halt, 0.8) for halt, _ in STEADY]}}),
    ("S8", HOLDS, sigmas(0.89)),
    ("S8", FAILS, sigmas(0.8)),
    ("S8", INCONCLUSIVE, sigmas(0.86)),
    ("S8", NOT_RUN, {"walking-pooled": methods(STEADY), "bimodal": methods(STEADY)}),
    ("S9", HOLDS, against_preset(rising(0.9))),
    ("S9", FAILS, against_preset(rising(0.7))),
    ("S9", INCONCLUSIVE, against_preset(POINT)),
    ("S10", HOLDS, halting_at(0.3, 0.55, 0.8)),
    ("S10", FAILS, halting_at(0.3, 0.9, 0.8)),
    ("S10", INCONCLUSIVE, halting_at(0.3, 0.55, 0.8, top=0.9)),
    ("S11", HOLDS, on_grid(0.0)),
    ("S11", FAILS, on_grid(0.8)),
    ("S11", INCONCLUSIVE, on_grid(0.105)),
    (
        "S12",
        FAILS,
        {
            n: {f"{OURS}/learned-hop": rising(0.8), f"{OURS}/no-learned-hop": rising(top)}
            for n, top in {"physionet": 0.7, "bimodal": 0.9}.items()
        },
    ),
    ("S13", FAILS, {"physionet": {OURS: rising(0.8), "preset": rising(0.9)}}),
]


@pytest.mark.parametrize(("name", "verdict", "results"), CASES)
def test_verdict(name, verdict, results):
    assert claim(name, results).verdict == verdict


@pytest.mark.parametrize("ours", [rising(0.99), rising(0.65)])
def test_two_episodes_decide_nothing_however_large_the_gap(ours):
    found = claim("S3", {"running": methods(ours)}, groups=4)
    assert found.verdict == INCONCLUSIVE and np.isnan(found.low) and abs(found.ours) > 0.1
    assert "test 2 episodes" in found.evidence
    assert "stand-in" in found.data


def test_the_deciding_part_is_reported_and_every_part_is_tabulated():
    found = claim("S1", {"physionet": methods(rising(0.9), rival=[(0.9, 0.95), (0.5, 0.95)])})
    assert found.ours == pytest.approx(0.84 - 0.95, abs=1e-3)
    assert "E-GRU" in found.measure
    assert [part["verdict"] for part in found.parts] == [FAILS, HOLDS] * 2


@pytest.mark.parametrize(
    ("main", "released", "verdict", "variant", "level"),
    [
        (0.7, 0.9, HOLDS, "released", 0.975),
        (0.9, 0.7, HOLDS, "main", 0.975),
        (0.7, 0.7, FAILS, "main", 0.95),
        (0.7, 0.79, INCONCLUSIVE, "released", 0.975),
    ],
)
def test_the_paper_has_two_chances(main, released, verdict, variant, level):
    found = claim("S4", {"physionet": {OURS: rising(main), f"{OURS}/released": rising(released)}})
    assert (found.verdict, found.variant, found.level) == (verdict, variant, pytest.approx(level))
    assert ("as main: does not hold" in found.data) == (variant == "released")


def test_a_claim_cannot_fail_while_one_chance_is_untried():
    found = claim("S4", {"physionet": {OURS: rising(0.7)}}, released=False)
    assert found.verdict == INCONCLUSIVE and "tested as released" in found.evidence


def test_set_b_decides_and_the_papers_protocol_is_shown_beside():
    own = predictions(dataset("physionet", 400), with_released({OURS: rising(0.7)}))
    fresh = predictions(dataset("physionet", 2000), with_released({OURS: rising(0.9)}))
    fresh = fresh.assign(id="b" + fresh["id"], group="b" + fresh["id"], fresh=True)
    rows = pd.concat([own.assign(fresh=False), *(fresh.assign(split=split) for split in (0, 1))])
    found = decided("S4", Results(CONFIG, by_model([rows])))
    assert found.verdict == HOLDS and "set B" in found.data
    assert found.ours == pytest.approx((200 * 0.7 + 2000 * 0.9) / 2200)
    (alone, _) = (part for part in found.parts if "without set B" in part["measure"])
    assert alone["value"] == pytest.approx(0.7) and "verdict" not in alone


def test_a_claim_on_two_data_sets_shows_physionet_without_set_b():
    def rows(name, top):
        curves = {f"{OURS}/learned-hop": rising(top), f"{OURS}/no-learned-hop": rising(0.7)}
        return predictions(dataset(name), curves).assign(fresh=False)

    fresh = rows("physionet", 0.9).assign(id=lambda rows: "b" + rows["id"], fresh=True)
    found = decided(
        "S12", scored([pd.concat([rows("physionet", 0.8), fresh]), rows("bimodal", 0.9)])
    )
    (alone,) = (part for part in found.parts if "without set B" in part["measure"])
    assert alone["value"] == pytest.approx(0.075)


def test_methods_are_compared_at_the_end_wherever_they_halt():
    rows = predictions(dataset("physionet"), methods(rising(0.7, end=0.5), rising(0.9)))
    rows = rows.assign(final_0=1.0 - rows["label"], final_1=rows["label"])
    found = decided("S5", Results(CONFIG, by_model([rows])))
    assert found.verdict == HOLDS
    assert "by construction" in found.data


def test_running_at_chance_decides_nothing():
    guessing = {OURS: [(1, 0.5), (0, 0.2)], "e-gru": [(1, 0.5), (0, 0.5)], "earliest": rising(0.5)}
    results = {"walking": saturating(0.9), "running": guessing}
    assert claim("S3", results).high < 0
    for found in claim("S3", results), claim("S6", results):
        assert found.verdict == INCONCLUSIVE and "beat chance" in found.evidence
    assert found.parts[0]["value"] == pytest.approx(88, abs=0.5)


def test_a_curve_with_a_gap_says_so():
    even = [(time, 0.6 + time / 3) for time in np.linspace(1, 0, 6)]
    found = claim("S13", {"physionet": {OURS: even, "preset": even}})
    assert "No setting" not in found.evidence
    found = claim("S13", {"physionet": {OURS: [(0.9, 0.9), *even[:1], *even[2:]], "preset": even}})
    assert "Stop&Hop has a gap above 0.25 in 2 of 2 curves" in found.evidence
    late = [(0.8 + time / 5, score) for time, score in even]
    assert "has a gap" in claim("S13", {"physionet": {OURS: late, "preset": even}}).evidence


DEADLINES = (1, 0.7, 0.5, 0.3, 0.2, 0.1)
PAPERS = ("main", "released", "learned-hop", "time-priced", "ode-rnn")


def halts(kind, signal, deadline, random):
    """When a model of this kind halts each series, given that its knob is a deadline."""
    seen, size = np.ceil(signal * 10 - 1e-9) / 10, len(signal)
    return {
        "oracle": np.minimum(seen, deadline),
        # It stops at its first decision after the signal's embedding, which a hop overshoots.
        "hopping oracle": np.minimum(seen + random.uniform(0, 0.05, size), deadline),
        "preset": np.full(size, deadline),
        "shuffled halts": np.minimum(random.permutation(seen), deadline),
        "lottery": np.where(random.random(size) < (deadline - 0.1) / 0.9, 1, 0.1),
    }.get(kind, random.uniform(0.1, deadline, size))


def simulated(name, model, rivals, seeds=1):
    """A series shows its label from its signal on."""
    random, units = np.random.default_rng(0), dataset(name).units
    labels, signal, size = units["label"].to_numpy(), signals(name), len(units)
    ours = list(PAPERS if name in (*SYNTHETIC, "physionet") else PAPERS[:2])
    if name in ("walking-pooled", "bimodal"):
        ours += [f"{setup}sigma-{sigma}" for setup in ("", "released-") for sigma in (0.01, 0.1)]
    others = [(OURS, "no-learned-hop"), ("e-gru", "main"), ("earliest", "main")]
    others += [("preset", "main"), ("preset", "ode-rnn")]
    kinds = {(OURS, variant): model for variant in ours} | dict.fromkeys(others, rivals)
    for (method, variant), kind in kinds.items():
        points = zip(LAMBDAS, DEADLINES, strict=True)
        for (knob, deadline), seed in product(points, range(seeds if method == OURS else 1)):
            halt = halts(kind, signal, deadline, random)
            blind = {"majority": np.full(size, 0.4), "random scores": random.random(size)}.get(kind)
            risk, final = (
                (np.where(halt >= signal, labels, 0.4), labels) if blind is None else (blind, blind)
            )
            columns = {"dataset": name, "method": method, "variant": variant, "knob": knob}
            columns |= {"split": np.arange(size) // 2 % 2, "seed": seed, "halt_time": halt}
            columns |= {"decisions": halt * (5 if variant == "time-priced" else 10)}
            columns |= {"p_0": 1 - risk, "p_1": risk, "final_0": 1 - final, "final_1": final}
            yield pd.DataFrame({**units[["id", "group", "label"]], **columns})


@cache
def world(model, rivals):
    names = (*SYNTHETIC, "physionet", "walking", "running", "walking-pooled")
    return scored([pd.concat(simulated(name, model, rivals)) for name in names])


@pytest.mark.parametrize("name", [claim.id for claim in CLAIMS])
def test_every_claim_holds_for_the_oracle_and_for_no_null_model(name):
    assert decided(name, world("hopping oracle", "preset")).verdict == HOLDS
    nulls = [("majority", "majority"), ("random scores", "random scores")]
    if name not in ("S4", "S5", "S6", "S7", "S8"):  # those ask nothing of which series halts when
        nulls += [("shuffled halts", "shuffled halts")]
    if name in ("S9", "S10", "S11", "S12", "S14", "S15"):  # on accuracy, whose hull is a lottery's
        nulls += [("lottery", "preset")]
    for null in nulls:
        assert decided(name, world(*null)).verdict in (FAILS, INCONCLUSIVE), null


def test_a_lottery_between_two_preset_times_leads_only_without_the_hull():
    results, keys = world("lottery", "preset"), (Key("late", OURS), Key("late", "preset"))
    assert gap(*(Curves.of(results, key, "accuracy") for key in keys)).difference.low > 0.05
    assert abs(lead(results, *keys).difference.value) < 0.02


def test_the_hull_is_found_on_validation_data_and_measured_on_test_data():
    def rows(middle):
        return [predictions(dataset("late"), {OURS: [(1, 1), (0.5, middle), (0, 0.5)]})]

    for validated, tested, area in (0.6, 1.0, 0.75), (0.9, 0.5, 0.625):
        results = Results(
            CONFIG, by_model(rows(tested)), validation=validation_scores(rows(validated))
        )
        assert lead(results, *[Key("late", OURS)] * 2).area.value == pytest.approx(area)


def test_each_seed_has_a_curve_of_its_own():
    """Each seed's points lie on one bent line, and their means at each λ lie under it."""
    seeds = [[(0.5, 1.0), (0.0, 0.5)], [(1.0, 1.0), (0.5, 1.0)]]
    data = dataset("physionet")
    tables = [predictions(data, {OURS: line}).assign(seed=n) for n, line in enumerate(seeds)]
    results = scored([*tables, predictions(data, {"preset": [(1, 1), (0.5, 1), (0, 0.5)]})])
    assert decided("S13", results).ours == pytest.approx(0)
    measured = pd.DataFrame(tradeoff.measured_curves(results)).query("method == @OURS")
    assert set(zip(measured["halt_time"], measured["value"], strict=True)) == {
        (0, 0.5),
        (0.5, 1),
        (1, 1),
    }
    assert pd.DataFrame(tradeoff.mean_curves(results)).query("halt_time == 0.5")["value"].min() == 1


def test_saturation_is_read_from_each_seeds_curve_and_not_from_means_at_each_lambda():
    """All seeds are level from 0.4 on, but they pass that bend at different λ."""
    bend, top, start = (0.4, 0.9), (1.0, 0.9), (0.0, 0.5)
    seeds = [[top, top, bend, start], [top, bend, start, start]]
    data = dataset("walking")
    tables = [predictions(data, {OURS: line}).assign(seed=n) for n, line in enumerate(seeds)]
    (row,) = tradeoff.saturations(scored(tables))
    assert row["value"] == pytest.approx(0.39)


def test_a_poor_curve_that_ends_early_does_not_delay_saturation():
    good, poor = [(1.0, 0.9), (0.4, 0.9), (0.0, 0.5)], [(0.6, 0.7), (0.4, 0.7), (0.0, 0.3)]
    data, seeds = dataset("walking"), [good, good, poor]
    tables = [predictions(data, {OURS: line}).assign(seed=n) for n, line in enumerate(seeds)]
    (row,) = tradeoff.saturations(scored(tables))
    assert row["value"] == pytest.approx(0.39)


def test_longer_training_is_compared_with_every_point_of_main():
    bent = [(1.0, 0.9), (0.0, 0.5), (0.5, 0.9)]  # the last fills a gap
    results = made_up({"physionet": {OURS: bent, f"{OURS}/longer": bent[:2]}})
    found = lead(results, Key("physionet", OURS, "longer"), Key("physionet", OURS))
    assert found.difference.value == pytest.approx(-0.1)


def test_a_perfect_policy_that_hops_matches_the_signals_and_shuffled_halts_do_not():
    results = world("hopping oracle", "preset")
    assert decided("S11", results).ours == 0
    shares = pd.DataFrame(halting.against_signal_times(results))
    assert set(shares["signals"]) == {"early", "late"} and shares["halted"].equals(
        shares["signalled"]
    )
    shuffled = decided("S11", world("shuffled halts", "preset"))
    assert shuffled.high < 0.1 and shuffled.verdict == INCONCLUSIVE


def test_saving_no_decisions_refutes_s14():
    rows = [pd.concat(simulated(name, "oracle", "oracle")) for name in SYNTHETIC]
    assert decided("S14", scored(rows)).verdict == HOLDS
    slower = [each.assign(decisions=20 - each["decisions"]) for each in rows]
    assert decided("S14", scored(slower)).verdict == FAILS


def test_each_rule_meets_preset_on_its_own_encoder_with_intervals_for_all_at_once():
    curves = {"preset/gru-d": rising(0.7), "e-gru/gru-d": rising(0.8), OURS: rising(0.99)}
    curves |= {"preset": rising(0.99), "e-gru": rising(0.6)}  # on the tuned classifier
    curves |= {"preset/ode-rnn": rising(0.9), f"{OURS}/ode-rnn": rising(0.8)}
    curves |= {"preset/lookahead-classifier": rising(0.9), "lookahead": rising(0.9)}
    results = made_up({"physionet": curves}, released=False)
    rows = pd.DataFrame(tradeoff.rules_by_encoder(results)).set_index(["method", "encoder"])
    leads = {
        ("e-gru", "gru-d"): 0.075,
        (OURS, "ode-rnn"): -0.075,
        ("lookahead", "lookahead-classifier"): 0,
    }
    assert rows["value"].to_dict() == pytest.approx(leads, abs=1e-3)
    assert rows["level"].tolist() == pytest.approx([1 - 0.05 / 3] * 3)
    alone = lead(results, *(Key("physionet", m, "gru-d") for m in ("e-gru", "preset"))).difference
    assert rows.loc[("e-gru", "gru-d"), "low"] < alone.low


def test_rank_correlation_and_distance_match_scipy():
    random = np.random.default_rng(0)
    first, second = random.integers(0, 6, (2, 30)) / 10
    weights = random.integers(0, 3, 30)
    expected = stats.ks_2samp(first.repeat(weights), second.repeat(weights), method="asymp")
    found = ks_distance(first, second, weights[:, None])
    assert found[0] == pytest.approx(expected.statistic)
    assert spearman(first[:, None])[0] == pytest.approx(stats.spearmanr(range(30), first).statistic)


def run(knob, split=0, **metrics):
    names = {"dataset": "physionet", "method": OURS, "variant": "main", "split": split}
    outcome = {"metrics": metrics, "curves": {}, "failure": None}
    return names | {"stage": "sweep", "seed": 0, "params": {"knob": knob}} | outcome


def test_unfinished_and_diverged_training_is_counted():
    losses = [[1, 0.8, 0.6, 0.4], [1, 0.5, 0.5, 0.5], [1, 0.5]]
    runs = [run(0) | {"curves": {"validation_loss": loss}} for loss in losses]
    (row,) = training.training(Results(CONFIG, runs=[*runs, run(0) | {"failure": "overflow"}]))
    assert (row["models"], row["diverged"], row["still_falling"]) == (4, 1, pytest.approx(1 / 3))


def test_the_hop_is_followed_from_its_start_to_the_epoch_that_was_kept():
    means = [[0, 0], [0.1, 0.2, 0.9], [0.1, 0.4, 0.5]]
    runs = [run(0, n, best_epoch=2) | {"curves": {"hop_mean": m}} for n, m in enumerate(means)]
    for each, start in zip(runs, [0, 1, 1], strict=True):
        each["params"]["first_hop"] = start
    results = Results(CONFIG, runs=[*runs, runs[1] | {"stage": "tune"}])
    (row,) = training.hops(results)
    assert (row["started_at_zero"], row["hopping"], row["hop_mean"]) == (1, 2, pytest.approx(0.2))
    assert [row["value"] for row in training.hop_curves(results)] == [0.1, 0.2, 0.5]


def test_predictions_that_lack_rows_are_refused():
    data = dataset("physionet")
    rows = predictions(data, methods(rising(0.9))).iloc[1:]
    with pytest.raises(InputError, match="599 predictions where another model has 600"):
        by_model([rows])


def test_analysis_writes_each_model_and_says_what_was_not_run(tmp_path):
    data = dataset("physionet")
    rows = predictions(data, methods(rising(0.9)))
    diverged = (rows["method"] == OURS) & (rows["knob"] == LAMBDAS[0]) & (rows["split"] == 1)
    rows[~diverged].assign(run=0).to_parquet(tmp_path / "predictions.parquet")
    rows[~diverged].assign(run=0).to_parquet(tmp_path / "validation.parquet")
    (tmp_path / "runs.json").write_text(json.dumps([run(0)]))
    analyse("early", CONFIG, [tmp_path], [], tmp_path, {"walking": "Fetch it so."}, tmp_path)
    claims = read_table(tmp_path / "claims.csv").set_index("id")
    assert list(claims.index) == [f"S{number}" for number in range(1, 16)]
    assert claims.loc["S1", "ours"] == pytest.approx((0.075 + 0.05) / 2, abs=1e-3)
    assert claims.loc["S2", "verdict"] == NOT_RUN and "Fetch it so." in claims.loc["S2", "evidence"]
    written = read_table(tmp_path / "metrics.csv").query("metric == 'auroc'")
    assert len(written) == 3 * 3 * 2 - 1 and written["value"].max() == pytest.approx(0.9)
