"""What the published loss does to the hop, and the ablations."""

import pandas as pd

from contime.study.early.chapter import cells
from contime.study.early.figures.tradeoff import ABLATIONS
from contime.study.early.paper import METHOD
from contime.study.report.page import Page


def hop_mean(page: Page) -> None:
    results = page.results
    rows = cells.select(results, "early-hops", dataset=cells.built_in(results))
    page.heading("Is the hop learned? (ours)", level=3)
    page.text(
        "The published loss charges for each decision and never for a hop's length, so a longer "
        "hop is free and saves decisions. A hop mean that starts above 0 therefore tends to grow "
        "until it skips the timeline. One that starts at 0 gets no gradient through its ReLU and "
        "stays there: hops are then |N(0, σ)|, and only the stop policy learns. The paper gives "
        "no starting value. **We tune it on validation data, which is a departure**, and gives "
        "Stop&Hop a larger grid than its rivals have."
    )
    if len(rows):
        page.text(_outcome(rows))
    page.table(
        "early-hops",
        _starts_table(page, rows),
        "**The two starts on validation data**, at the λ of tuning: means over splits of each "
        "start's model with the lowest objective, which is what the published loss minimises. "
        "Tuning itself keeps the lowest cross entropy plus a price on halting time.",
    )


def _outcome(rows: pd.DataFrame) -> str:
    dead = rows[rows["first_hop"] == 0].set_index("dataset")
    alive = rows[rows["first_hop"] > 0].drop_duplicates("dataset", keep="last").set_index("dataset")
    fits = rows.drop_duplicates("dataset")["splits"].sum()
    text = (
        f"Tuning chose 0 in **{dead['chosen'].sum()} of {fits}** pairs of data set and split; "
        "there, the curves called Stop&Hop have no learned hop."
    )
    measured = ["validation_loss", "validation_halt_time"]
    if len(change := (alive[measured] - dead[measured]).dropna()):
        perverse = (change["validation_loss"] < 0) & (change["validation_halt_time"] > 0)
        text += (
            f" On {perverse.sum()} of {len(change)} data sets the learned hop halts later, and yet "
            "has the better objective."
        )
    return text


def _starts_table(page: Page, rows: pd.DataFrame) -> pd.DataFrame:
    table = []
    for dataset in cells.built_in(page.results) if len(rows) else ():
        name, starts = cells.dataset_name(page.results, dataset), rows[rows["dataset"] == dataset]
        for _, row in starts[starts["first_hop"] == 0].iterrows():
            table.append((name, "0 chosen", f"{row['chosen']} of {row['splits']}"))
        for column in ("halt_time", "accuracy", "loss"):
            values = " → ".join(f"{value:.3f}" for value in starts[f"validation_{column}"])
            title = {"halt_time": "Halting time", "accuracy": "Accuracy", "loss": "Objective"}
            order = " → ".join(f"{value:g}" for value in starts["first_hop"])
            if values:
                table.append((name, f"{title[column]}, start {order}", values.replace("-", "−")))
    return cells.pivot(table, "Data")


def ablations(page: Page) -> None:
    results = page.results
    rows = cells.select(results, "early-areas", method=METHOD, variant=tuple(ABLATIONS))
    page.heading("Ablations (ours)", level=3)
    page.figure(
        "early-ablations",
        "**Stop&Hop with one part changed**, at the same tuned settings. A needed part leaves a "
        "gap. With no hops, the policy decides after every bin. The variant `learned-hops` always "
        "starts the hop mean above 0, and so equals Stop&Hop in a split that chose that start.",
    )
    table, told = [], []
    for variant, name in ABLATIONS.items() if len(rows) else ():
        if len(part := rows[rows["variant"] == variant]):
            told.append(
                f"- *{name[0].upper()}{name[1:]}:* the area {cells.direction(results, part)}."
            )
        for _, row in part.iterrows():
            table.append((name, cells.dataset_name(results, row["dataset"]), cells.area(row)))
    page.table(
        "early-ablation-areas",
        cells.pivot(table, "Ablation"),
        "**Each ablation's area less Stop&Hop's.** Negative means that the change hurts.",
    )
    page.text("\n".join(told))
