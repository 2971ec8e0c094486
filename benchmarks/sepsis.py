"""Rolling risk beside LightGBM on rolling features, by the utility of PhysioNet's 2019 challenge.

    CONTIME_DATA=MIRROR python -m benchmarks sepsis

Both models get the same folds of hospital A's patients. A fold is scored at the threshold that is
best on the other folds' held-out risks. Times are CPU seconds on one thread, from a data frame to
the risks. The utility is that of Reyna et al. (2020).
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from contime import RiskModel

FOLDS = 5
ID, HOUR, LABEL = "patient", "ICULOS", "SepsisLabel"
STATIC = ["Age", "Gender", "Unit1", "Unit2", "HospAdmTime"]
VITALS = ["HR", "O2Sat", "Temp", "SBP", "MAP", "DBP", "Resp"]
BASELINE = {
    "objective": "binary",
    "num_leaves": 15,
    "learning_rate": 0.03,
    "min_data_in_leaf": 500,
    "feature_fraction": 0.3,
    "lambda_l2": 50,
    "max_bin": 63,
    "num_threads": 1,
    "verbose": -1,
}


def alarm_gain(table: pd.DataFrame) -> np.ndarray:
    """[rows] the utility of an alarm in each hour, less that of no alarm."""
    turned = table[HOUR].where(table[LABEL] == 1).groupby(table[ID]).transform("min")
    d = (table[HOUR] - turned - 6).to_numpy()  # hours since onset; NaN with no sepsis
    timely = (3 - d) / 9 + 2 * (d + 6) / 9
    return np.select(
        [np.isnan(d), d <= -6, d <= 3], [-0.05, np.maximum((d + 12) / 6, -0.05), timely]
    )


def utility(gain: np.ndarray, alarm: np.ndarray) -> float:
    """Score alarms, so that never alarming gets 0 and the best possible alarms get 1."""
    return float(gain[alarm].sum() / gain[gain > 0].sum())


def best_threshold(gain: np.ndarray, risk: np.ndarray) -> float:
    order = np.argsort(-risk)
    return float(risk[order[gain[order].cumsum().argmax()]])


def rolling_features(table: pd.DataFrame) -> np.ndarray:
    """Each variable's last value and its age, and the vital signs over 6 and 24 hours."""
    stay = pd.factorize(table[ID])[0]
    measured = table.drop(columns=[ID, HOUR, LABEL, *STATIC])
    last = measured.groupby(stay).ffill()
    seen = measured.notna().mul(table[HOUR], axis=0).where(measured.notna()).groupby(stay).ffill()
    parts = [table[[*STATIC, HOUR]], last, seen.rsub(table[HOUR], axis=0)]
    parts.append(last[VITALS] - last[VITALS].groupby(stay).shift(6))
    # Spacing the stays apart lets one rolling window serve all, far faster than one for each.
    spaced = table[VITALS].set_axis(pd.to_timedelta(stay * 400 + table[HOUR], "s"))
    for hours in (6, 24):
        window = spaced.rolling(f"{hours}s")
        parts += [window.mean(), window.min(), window.max()]
    return np.hstack([part.to_numpy(np.float32) for part in parts])


def baseline(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    booster = lightgbm.train(BASELINE, lightgbm.Dataset(rolling_features(train), train[LABEL]), 200)
    return np.asarray(booster.predict(rolling_features(test), num_threads=1))


def ours(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    risks = RiskModel(6, id=ID, time=HOUR, label=LABEL).fit(train).predict(test)
    assert (risks["time"].to_numpy() == test[HOUR].to_numpy()).all()
    return risks["risk"].to_numpy()


def compare(table: pd.DataFrame) -> dict[str, float]:
    """Print each model's scores, and give its CPU seconds for one fold."""
    septic = table.groupby(ID)[LABEL].max()
    cut = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(septic, septic)
    held = [table[ID].isin(septic.index[aside]).to_numpy() for _, aside in cut]
    gain, seconds, alarms = alarm_gain(table), {}, {}
    ours(table[held[0]][:20_000], table[:100])  # compiles the kernels, or loads them
    models: dict[str, Callable[..., np.ndarray]] = {"LightGBM": baseline, "contime": ours}
    for name, model in models.items():
        risk, seconds[name] = np.empty(len(table)), 0.0
        for test in held:
            parts, start = (table[~test], table[test]), time.process_time()
            risk[test] = model(*parts)
            seconds[name] += (time.process_time() - start) / FOLDS
        alarm = alarms[name] = np.empty(len(table), bool)
        for test in held:
            alarm[test] = risk[test] >= best_threshold(gain[~test], risk[~test])
        print(
            f"  {name}: utility {utility(gain, alarm):.4f}, AUROC "
            f"{roc_auc_score(table[LABEL], risk):.4f}, {seconds[name]:.1f} s for a fold"
        )
    lead = pd.Series(gain * alarms["contime"] - gain * alarms["LightGBM"]) / gain[gain > 0].sum()
    by_stay = lead.groupby(table[ID]).sum()
    margin = 1.96 * by_stay.std() * np.sqrt(len(by_stay))
    print(f"  contime's lead in utility: {lead.sum():+.4f} ± {margin:.4f} (95%, over patients)")
    return seconds


def measure() -> list[tuple[str, float, float]]:
    path = Path(os.environ.get("CONTIME_DATA", ""), "physionet2019/training_setA.parquet")
    if not path.is_file():
        print("  skipped: set CONTIME_DATA")
        return []
    seconds = compare(pd.read_parquet(path).sort_values([ID, HOUR], ignore_index=True))
    return [("risk-fit-and-predict", seconds["LightGBM"], seconds["contime"])]
