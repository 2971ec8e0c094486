"""The paper's figures and claims, and the ablations."""

from contime.study.early.chapter import cells
from contime.study.early.figures.tradeoff import ABLATIONS
from contime.study.early.paper import METHOD, PHYSIONET_AUROC, POOLED
from contime.study.report.page import Page, escape


def real_data(page: Page) -> None:
    results = page.results
    page.heading("Real data: the paper's Figure 4", level=3)
    page.figure(
        "early-real",
        "**AUROC against halting time (the paper's Figure 4).** Higher and further left is better; "
        "bands are 95% intervals. The paper has Stop&Hop, in black, highest everywhere, and ending "
        f"near {PHYSIONET_AUROC} on PhysioNet.",
    )
    page.claims("S1", "S4", "S5", "S2", "S3", "S6")
    if set(POOLED.values()) & set(cells.built_in(results)):
        page.figure(
            "early-pooled",
            "**The same with users pooled (our variant).** Pooling gives more episodes to test on, "
            "but one model must then serve several people.",
        )
    areas = cells.select(
        results, "early-areas", dataset=cells.built_in(results), method=METHOD, variant="main"
    )
    page.table(
        "early-areas",
        cells.area_table(results, areas),
        "**Stop&Hop's area less each other method's.** Positive favours Stop&Hop. Each cell has "
        "the "
        "95% interval, the standard deviation between splits and the range of halting times.",
    )
    if len(areas) and len(preset := areas[areas["against"] == "preset"]):
        page.text(escape(f"Against Preset, Stop&Hop's area {cells.direction(results, preset)}."))


def hyperparameters(page: Page) -> None:
    page.heading("λ and σ: the paper's Figures 5 and 6", level=3)
    page.figure(
        "early-lambda",
        "**What λ does to Stop&Hop (the paper's Figure 5 is Running).** The paper has both lines "
        "falling steadily. Bars are standard deviations between seeds; bands are 95% intervals, "
        "where the test data allow them.",
    )
    page.claims("S7")
    page.figure(
        "early-sigma",
        "**Stop&Hop at several σ, the noise of a hop (the paper's Figure 6).** If σ matters "
        "little, "
        "the curves lie together. σ is a share of the timeline.",
    )
    page.claims("S8")


def synthetic_data(page: Page) -> None:
    page.heading("Synthetic data: the paper's Figures 7 and 8", level=3)
    page.figure(
        "early-synthetic",
        "**Accuracy against halting time (the paper's Figure 7).** One observation of each series "
        "gives its class away. The oracle stops exactly there, so its star is the earliest that "
        "every series can be classified. The paper has Stop&Hop above Preset.",
    )
    page.claims("S9", "S10")
    page.figure(
        "early-bimodal",
        "**BiModal (the paper's Figure 8).** In (b), a method that halts at the signals follows "
        "the "
        "thick line, or the dotted one if it sees them only on the embedding grid. The paper has "
        "the solid black line on top of the signals. Preset and lookahead are shown at the point "
        "nearest to the mean signal time.",
    )
    page.claims("S11")


def ablations(page: Page) -> None:
    results = page.results
    rows = cells.select(results, "early-areas", method=METHOD, variant=tuple(ABLATIONS))
    page.heading("Ablations (ours)", level=3)
    page.figure(
        "early-ablations", "**Stop&Hop with one part removed.** A needed part leaves a gap."
    )
    table = [
        (cells.dataset_name(results, row["dataset"]), ABLATIONS[row["variant"]], cells.area(row))
        for _, row in rows.iterrows()
    ]
    page.table(
        "early-ablation-areas",
        cells.pivot(table, "Data"),
        "**Each ablation's area less Stop&Hop's.** Negative means that the part helps.",
    )
    for variant, name in ABLATIONS.items() if len(rows) else ():
        if len(part := rows[rows["variant"] == variant]):
            page.text(f"*{name[0].upper()}{name[1:]}:* the area {cells.direction(results, part)}.")
