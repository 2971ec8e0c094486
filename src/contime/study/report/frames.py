"""Turn rows of figure-data into the tables and phrases that the report prints."""

from collections.abc import Mapping, Sequence

import pandas as pd

from contime.evaluation.bootstrap import LEVEL, interval_text
from contime.study.analysis.verdicts import FAILS, HOLDS, INCONCLUSIVE, NOT_RUN
from contime.study.names import counted, encoder_name, listed, method_name, metric_name
from contime.study.papers.neural_ode import published
from contime.study.report.results_folder import ResultsFolder

VARIANTS = ("main", "same-words", "frozen", "bert-rows", "rich", "subsample")  # of a table on notes
_NOTES = {
    "same-words": "on the ODE's words",
    "rich": "our richer terms",
    "whole-visit": "whole visit",
}
_OUR_CONTROLS = ("same-words", "bert-rows", "rich")  # the paper gives no scores for these
_TITLES = {"dataset": "Data", "method": "Model", "metric": "Score"}


def interval(row: pd.Series, signed: bool = False, digits: int = 3) -> str:
    """Write a row's value with its interval, such as `0.821 [0.803, 0.838]`."""
    ends = [row["value"], row["low"], row["high"]]
    digits += signed and any(0 < abs(end) < 0.001 for end in ends)  # to show the bounds' signs
    return interval_text(row["value"], row["low"], row["high"], digits, signed)


def claim_value(row: pd.Series) -> str:
    """Write the value of a claim or of one of its parts, with its level if that is unusual."""
    row, level = row.rename({"ours": "value"}), row.get("level", LEVEL)
    large = abs(row["value"]) >= 10
    text = interval(row, signed=not (large or row["low"] > 0.1), digits=1 if large else 3)
    return text + f" at {level:.1%}" * bool(level > LEVEL and pd.notna(row["low"]))


def evidence(parts: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the quantities behind one claim. Those without a bound decide nothing."""
    titles = {"variant": "As", "measure": "Quantity", "value": "Ours", "needs": "To hold"}
    titles["verdict"] = "Verdict"
    table = parts.assign(value=parts.apply(claim_value, axis="columns"))[list(titles)]
    return table.rename(columns=titles).dropna(axis="columns", how="all").fillna("")


def compared(lead: pd.Series, other: str) -> str:
    """Word a lead so that its sign agrees with the verb, such as `trails Preset by 0.02 […]`."""
    if lead["high"] < 0:
        shortfall = -lead[["value", "high", "low"]].set_axis(["value", "low", "high"])
        return f"trails {other} by {interval(shortfall)}"
    if lead["low"] > 0:
        return f"leads {other} by {interval(lead)}"
    return f"is not shown to differ from {other} (a lead of {interval(lead, signed=True)})"


def tally(claims: pd.DataFrame) -> str:
    """Count the verdicts, such as `3 hold, 1 does not hold and 2 are inconclusive`."""
    verbs = {
        HOLDS: (HOLDS, "hold"),
        FAILS: (FAILS, "do not hold"),
        INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
        NOT_RUN: ("was not run", "were not run"),
    }
    counts = {verdict: int((claims["verdict"] == verdict).sum()) for verdict in verbs}
    return listed([f"{n} {verbs[verdict][n > 1]}" for verdict, n in counts.items() if n])


def spanned(counts: pd.Series, noun: str) -> str:
    """Word a range of counts, such as `1 split` or `1 to 5 splits`."""
    fewest, most = (int(counts.min()), int(counts.max())) if len(counts) else (0, 0)
    return f"{fewest} to " * (fewest < most) + counted(most, noun)


def ranged(values: pd.Series, digits: int = 2) -> str:
    """Word a range of values, such as `0.03 to 0.08`."""
    ends = (f"{end:z.{digits}f}".replace("-", "−") for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


def in_words(results: ResultsFolder, rows: pd.DataFrame) -> pd.DataFrame:
    """Replace the names of data sets, methods and metrics by those that the report prints."""
    words = {"dataset": results.title, "metric": metric_name, "encoder": encoder_name}
    words |= dict.fromkeys(["method", "against", "other"], method_name)
    return rows.assign(**{key: rows[key].map(name) for key, name in words.items() if key in rows})


def columns(results: ResultsFolder, rows: pd.DataFrame, /, **titles: str) -> pd.DataFrame:
    """Take those of these columns that the rows have, each under its title."""
    titles = {key: title for key, title in titles.items() if key in rows}
    return in_words(results, rows)[list(titles)].rename(columns=titles)


def crossed(
    results: ResultsFolder,
    rows: pd.DataFrame,
    down: Sequence[str],
    across: str,
    signed: bool = False,
    digits: int = 3,
) -> pd.DataFrame:
    """Tabulate values with their intervals, in a column for each value of `across`."""
    if rows.empty:
        return rows
    texts = [interval(row, signed, digits) for _, row in rows.iterrows()]
    cells = in_words(results, rows).assign(cell=texts)
    table = cells.pivot_table("cell", list(down), across, aggfunc="first", sort=False)
    return table.rename_axis(
        index=[_TITLES.get(key, key.capitalize()) for key in down], columns=None
    )


def model_name(model: pd.Series, fullest: pd.Series) -> str:
    """Name a model with what sets it apart, given its row of node-training and the largest."""
    notes = {
        "frozen": model.get("fine_tune") is False,
        "narrow": model["method"] == "vgg" and model["width"] < published.VGG_WIDTH,
        _NOTES.get(model["variant"], ""): model["variant"] in _NOTES,
        f"on {model['train_rows']:,.0f} rows": model["train_rows"] < 0.9 * fullest["train_rows"],
        counted(int(model["splits"]), "split"): model["splits"] < fullest["splits"],
        "undertrained": model.get("undertrained") is True,
    }
    return ", ".join([method_name(model["method"]), *filter(notes.get, notes)])


def benchmark(
    results: ResultsFolder,
    dataset: str,
    variants: Sequence[str] = VARIANTS,
    metrics: Sequence[str] = ("accuracy", "f1_tuned", "auroc"),
) -> pd.DataFrame:
    """Make one of the Neural ODE paper's tables: each model's scores, beside the paper's."""
    if (models := results.table("node-training", dataset=dataset, variant=variants)).empty:
        return models
    values: Mapping[str, Sequence[float]] = published.TEXT.get(dataset.partition("-")[2], {})
    if dataset == "alzheimer":
        values = {method: (value,) for method, value in published.MRI.items()}
    stated = {method: ", ".join(f"{v:.3f}" for v in each) for method, each in values.items()}
    paper = "Paper" if len(metrics) == 1 else "Paper: accuracy, F1, AUROC"
    fullest, rows = models[["train_rows", "splits"]].max(), []
    for _, model in models.sort_values(
        "variant", key=lambda names: names.map(variants.index), kind="stable"
    ).iterrows():
        key = model[["dataset", "method", "variant"]].to_dict()
        scores = results.table("node-scores", **key, metric=metrics)
        row = {metric_name(score["metric"]): interval(score) for _, score in scores.iterrows()}
        theirs = None if key["variant"] in _OUR_CONTROLS else stated.get(key["method"])
        rows.append({"Model": model_name(model, fullest), **row, paper: theirs})
    absent = [method for method in stated if method not in set(models["method"])]
    rows += [{"Model": f"{method_name(m)}, not run", paper: stated[m]} for m in absent]
    if "accuracy" in metrics:
        rows.append({"Model": "Majority class", "Accuracy": f"{models['majority'].iloc[0]:.3f}"})
    return pd.DataFrame(rows).dropna(axis="columns", how="all")
