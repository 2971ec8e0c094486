"""Scope, data and method, and at the chapter's end its departures and limits."""

import pandas as pd

from contime.study.early import paper
from contime.study.early.chapter.cells import built_in, dataset_name, select
from contime.study.early.evidence.curves import NARROWEST
from contime.study.report.names import listed
from contime.study.report.page import Page, escape
from contime.study.statistics import FEWEST_UNITS


def scope(page: Page) -> None:
    models = select(page.results, "early-training", dataset=built_in(page.results))
    count = int(models["models"].sum()) if len(models) else 0
    page.heading("Stop&Hop")
    page.text(
        "Hartvigsen, Gerych, Thadajarassiri, Kong and Rundensteiner, *Stop&Hop: Early "
        "Classification of Irregular Time Series*, CIKM 2022, doi:10.1145/3511808.3557460."
    )
    page.heading("Scope", level=3)
    page.text(
        "An early classifier watches an irregular series and chooses when to stop and predict. "
        "The paper claims that learning when to stop, and how far to hop before deciding again, "
        "gives the best trade-off between earliness and accuracy. We rebuilt the method and its "
        f"baselines and scored {count:,} operating points on {len(built_in(page.results))} data "
        "sets. We had the paper's text but not its plots, so ours stand beside the values in its "
        "prose, and no curve here is the paper's."
    )


def _beside(ours: str, published: float | None, style: str) -> str:
    return ours if published is None else f"{ours} ({published:{style}})"


def datasets_table(page: Page, names: tuple[str, ...]) -> pd.DataFrame:
    rows = []
    for _, row in select(page.results, "early-datasets", dataset=names).iterrows():
        series, rate, variables, times = paper.DATASETS.get(row["dataset"], (None,) * 4)
        events = "–" if pd.isna(row["event_rate"]) else f"{row['event_rate']:.1%}"
        rows.append(
            {
                "Data": dataset_name(page.results, row["dataset"]),
                "Series": _beside(f"{row['series']:,}", series, ","),
                "Events": _beside(events, rate, ".1%"),
                "Variables": _beside(f"{row['variables']}", variables, "d"),
                "Times per series": _beside(f"{row['timestamps']:.0f}", times, "d"),
                "Timeline": f"{row['horizon']:g}",
                "Test series per split": f"{row['test_series']:,.0f}",
                "Independent test units": f"{row['independent_units']:,}",
            }
        )
    return pd.DataFrame(rows)


def data(page: Page) -> None:
    names = built_in(page.results)
    page.table(
        "early-datasets",
        datasets_table(page, names),
        "**The data, with the paper's figures in brackets.** PhysioNet's timeline is in hours and "
        "ExtraSensory's in minutes. Independent units are counted in the rarer class, over all "
        "splits; for ExtraSensory they are episodes, since its windows overlap. The paper's count "
        "of PhysioNet variables matches ours with the record's id added.",
    )
    users = [
        f"{page.results.describe(row['dataset']).title} is user {row['users']}"
        for _, row in select(page.results, "early-datasets", dataset=tuple(paper.POOLED)).iterrows()
    ]
    stand_ins = {page.results.describe(name).stand_in for name in names} - {None}
    if users:
        source = f"The stand-in is {listed(sorted(map(str, stand_ins)))}. " if stand_ins else ""
        page.text(escape(f"{source}{listed(users)}. The pooled sets are our addition."))


def method(page: Page) -> None:
    page.heading("Method", level=3)
    page.text(
        "The paper's methods share a GRU-D encoder and a classifier. Each has a knob that trades "
        "accuracy for earliness.\n\n"
        "- **Stop&Hop** learns by REINFORCE whether to stop and, if not, how far to hop. Its knob "
        "is λ, the weight of earliness.\n"
        "- **EARLIEST** learns whether to stop at each observation, with the same λ.\n"
        "- **E-GRU** stops once the top class passes a threshold.\n"
        "- **Preset** stops every series at one time.\n"
        "- **lookahead** is ours, not the paper's. It trains a classifier of its own on prefixes, "
        "and stops when waiting is not expected to pay. Its knob is the wanted earliness.\n\n"
        "Learning rate and weight decay are tuned on validation data for each data set, method and "
        "split; then the knob is swept. A point on a curve is one knob's mean over splits. Two "
        "curves are compared by their **area** over the halting times that both cover, divided by "
        "that range's width, so a difference in area is a mean difference in AUROC or accuracy. "
        f"Curves that share less than {NARROWEST} of the timeline are not compared."
    )


def departures(page: Page) -> None:
    page.heading("Departures from the paper", level=3)
    page.text(
        "- The text that we had lacks the numbered equations. Ours follow its prose, GRU-D and "
        "EARLIEST. No code comes from the authors' release, which itself differs from the paper.\n"
        "- The paper gives no epochs, σ or grid of λ. We chose them on validation data; "
        "`provenance.json` has the values.\n"
        "- The encoder updates on a grid of times, in steps that hold an observation. A halt may "
        "fall between steps, and never sees anything later than itself.\n"
        "- ExtraSensory is cut once in time, with a gap, so that no minute is on both sides. Its "
        "repeats vary the seed, not the test set. Windows are never repeated to match the paper's "
        "counts.\n"
        "- We add Preset on the real data, where the paper leaves it out."
    )


def limits(page: Page) -> None:
    rows = select(page.results, "early-datasets", dataset=built_in(page.results))
    few = [
        f"{page.results.describe(row['dataset']).title} ({row['independent_units']})"
        for _, row in rows.iterrows()
        if row["independent_units"] < FEWEST_UNITS
    ]
    points = [
        "A claim that does not hold here failed in our implementation, with our choices where the "
        "paper is silent. That is evidence against it, not proof.",
        "Intervals cover the choice of test series. Another training seed can move a curve by "
        "more; the tables give the standard deviation (sd) between splits.",
        "Lines between operating points are straight, which is what mixing two models at random "
        "would give. A method with few distinct points is drawn below its potential.",
    ]
    if few:
        points.insert(
            0,
            f"There are too few independent test episodes for any interval on {listed(few)}. Many "
            "overlapping windows of one episode are still one episode.",
        )
    page.heading("Limits", level=3)
    page.text("\n".join(f"- {escape(point)}" for point in points))
