"""The paper's figures and claims, and the ablations."""

from contime.study.early.chapter import cells
from contime.study.early.paper import METHOD, PHYSIONET_AUROC, POOLED, REAL, SYNTHETIC
from contime.study.report.page import Page, escape

LEADS = (
    "**Stop&Hop's lead in area over each other method.** Positive favours Stop&Hop. A cell has the "
    "95% interval, the standard deviation (sd) between splits and the shared halting times."
)


def real_data(page: Page) -> None:
    results = page.results
    page.heading("Real data: the paper's Figure 4", level=3)
    page.figure(
        "early-real",
        "**AUROC against halting time (the paper's Figure 4).** Higher and further left is better. "
        "The paper has Stop&Hop, in black, highest everywhere. Dotted lines are its stated values: "
        f"an AUROC of {PHYSIONET_AUROC} in the end, and the times at which AUROC saturates. Bands "
        "are 95% intervals. They mostly reflect which series were tested, which all methods share, "
        "so judge a gap by the paired differences in the table.",
    )
    areas = cells.select(
        results,
        "early-areas",
        dataset=(*REAL, *POOLED.values()),
        method=METHOD,
        variant="main",
    )
    page.table("early-areas", cells.area_table(results, areas), LEADS)
    if len(areas) and len(preset := areas[areas["against"] == "preset"]):
        told = escape(cells.direction(results, preset))
        page.text(f"Against Preset, which the paper leaves out here, Stop&Hop's area {told}.")
    page.claims("S1", "S4", "S5")


def activity_claims(page: Page) -> None:
    if set(POOLED.values()) & set(cells.built_in(page.results)):
        page.figure(
            "early-pooled",
            "**Figure 4 with users pooled (our variant).** Pooling gives more episodes to test on, "
            "but one model must then serve several people. It decides no claim.",
        )
    page.claims("S2", "S3", "S6")


def hyperparameters(page: Page) -> None:
    page.heading("λ and σ: the paper's Figures 5 and 6", level=3)
    page.figure(
        "early-lambda",
        "**What λ does to Stop&Hop (the paper's Figure 5 is Running).** The paper has both lines "
        "falling steadily. Bars are standard deviations between seeds, and between test sets where "
        "those differ. Bands are 95% intervals, where the test data allow them.",
    )
    page.claims("S7")
    page.figure(
        "early-sigma",
        "**Stop&Hop at several σ, the noise of a hop (the paper's Figure 6).** If σ matters "
        "little, the curves lie together. σ is a share of the timeline.",
    )
    page.claims("S8")


def synthetic_data(page: Page) -> None:
    page.heading("Synthetic data: the paper's Figures 7 and 8", level=3)
    page.figure(
        "early-synthetic",
        "**Accuracy against halting time (the paper's Figure 7).** One observation of each series "
        "gives its class away. The oracle stops exactly there, so its star is the earliest that "
        "every series can be classified. The paper has Stop&Hop above Preset, and draws no other "
        "method. A curve that starts right of 0 has no decision before the first bin or "
        "observation.",
    )
    areas = cells.select(
        page.results, "early-areas", dataset=SYNTHETIC, method=METHOD, variant="main"
    )
    page.table("early-synthetic-areas", cells.area_table(page.results, areas), LEADS)
    page.claims("S9", "S10")
    page.figure(
        "early-bimodal",
        "**BiModal (the paper's Figure 8).** In (b), a method that halts at the signals follows "
        "the thick line, or the dotted one if it sees them only on the embedding grid. The paper "
        "has the solid black line on top of the signals. Preset and lookahead are shown at the "
        "point nearest to the mean signal time.",
    )
    page.claims("S11")
