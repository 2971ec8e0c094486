"""`TextClassifier` beside scikit-learn's TF-IDF of words and characters with logistic regression.

Both are fitted on NEISS narratives of 2017 and 2018 and scored on those of 2019, from the mirror
that CONTIME_DATA names. docs/benchmarks.md has the method.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from benchmarks.node import seconds
from contime import TextClassifier
from contime.evaluation.folds import FOLDS
from contime.node.methods.logistic_regression import PATH

CUT = Path(__file__).parents[1] / "scripts/cut_neiss.py"


def peer(tuned: bool) -> Pipeline:
    shared = {"min_df": 3, "sublinear_tf": True}
    words = TfidfVectorizer(ngram_range=(1, 2), **shared)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared)
    regression = LogisticRegression()
    if tuned:
        regression = LogisticRegressionCV(
            Cs=PATH[:5], l1_ratios=(0,), scoring="neg_log_loss", use_legacy_attributes=False
        )
    return make_pipeline(make_union(words, characters), regression)


def compare(earlier: pd.DataFrame, later: pd.DataFrame) -> list[tuple[str, float, float]]:
    """`holdout=0` leaves out the cross-validated score, which the peer's `fit` lacks too."""
    x, y = earlier["text"], earlier["label"]
    models = {"ours": TextClassifier(holdout=0), "tuned": peer(True), "untuned": peer(False)}
    fit = {name: seconds(lambda m=model: m.fit(x, y), 2) for name, model in models.items()}
    predict = {
        name: seconds(lambda m=model: m.predict_proba(later["text"]), 3)
        for name, model in models.items()
    }
    for name, model in models.items():
        auroc = roc_auc_score(later["label"], model.predict_proba(later["text"])[:, 1])
        print(f"  AUROC, {name}: {auroc:.3f}")
    scoring = seconds(lambda: cross_val_predict(peer(True), x, y, cv=FOLDS, method="predict_proba"))
    scored = seconds(lambda: TextClassifier().fit(x, y))
    return [
        ("text-fit-and-score-vs-scikit-learn", fit["tuned"] + scoring, scored),
        ("text-fit-vs-scikit-learn", fit["tuned"], fit["ours"]),
        ("text-fit-vs-scikit-learn-untuned", fit["untuned"], fit["ours"]),
        ("text-predict-vs-scikit-learn", predict["tuned"], predict["ours"]),
    ]


def measure() -> list[tuple[str, float, float]]:
    visits = Path(os.environ.get("CONTIME_DATA", ""), "neiss/neiss-2017-2019.csv.gz").resolve()
    if not visits.exists():
        print("  skipped: set CONTIME_DATA to a mirror that holds neiss/")
        return []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, CUT, visits, "2019"], cwd=folder, check=True)
        parts = [pd.read_csv(Path(folder, f"neiss-{part}.csv")) for part in ("earlier", "later")]
    return compare(*parts)
