"""Every page in headless Chromium: on a laptop, on a phone and in print."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from contime import EarlyClassifier, RiskModel, TextClassifier
from contime.early.page import explanation_page
from contime.evaluation.page import DEFINITIONS
from contime.evaluation.quality import TITLES
from contime.node.page import explain_page
from contime.risk import page as risk_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH"),
    pytest.mark.filterwarnings("ignore::contime.InputNotice"),
]
WARDS = [
    "Surgical intensive care unit, east wing",
    "Surgical intensive care unit, <b>west</b> wing",
]
START = pd.Timestamp("2031-03-01 08:00", tz="Europe/Berlin")


def stays(count, seed):
    """Twelve hourly rows each. Those who die tend to arrive cold, and all end at about 36.5."""
    random = np.random.default_rng(seed)
    died = (np.arange(count) % 5 == 0).astype(int)
    stay, hour = np.divmod(np.arange(count * 12), 12)
    chill = 2 * died + random.normal(0, 0.8, count)
    rows = pd.DataFrame({"id": stay, "time": START + pd.to_timedelta(hour, "h")})
    rows["temp"] = (36.5 - chill[stay] * (1 - hour / 11) + random.normal(0, 0.1, len(hour))).round(
        1
    )
    rows["lactate"] = np.where(stay % 3 == 0, random.normal(2, 0.5, len(hour)).round(1), np.nan)
    labels = pd.DataFrame({"id": range(count), "died": died, "ward": random.choice(WARDS, count)})
    labels["death"] = pd.Series(START + pd.Timedelta(hours=12), labels.index).where(died == 1)
    labels["course"] = np.where(died, "died", random.choice(["home", "ward"], count))
    return rows, labels


def notes(count, classes):
    """The word "pale" comes with the last class, which is rare, and seldom with the others."""
    random = np.random.default_rng(0)
    label = np.where(
        np.arange(count) % 25 == 0, classes - 1, random.integers(classes - 1, size=count)
    )
    pale = random.random(count) < np.where(label == classes - 1, 0.9, 0.2)
    filler = random.choice(["cough", "rash", "fall", "sprain"], count)
    text = [f"{word} today" + ", pale" * int(sign) for word, sign in zip(filler, pale, strict=True)]
    return pd.DataFrame({"id": range(count), "text": text, "admitted": label})


@pytest.fixture(scope="module")
def pages():
    train, (new, outcomes) = stays(200, 0), stays(60, 1)
    early = EarlyClassifier("preset", earliness=0.7, label="died", holdout=0).fit(*train)
    three = EarlyClassifier(label="course", holdout=0).fit(*train)
    risk = RiskModel(within="4h", label="died", event_time="death").fit(*train)
    found = {
        "early": explanation_page(early.explain(new)),
        "early-classes": explanation_page(three.explain(new)),
        "risk": risk_page.explanation_page(risk.explain(new)),
        "evaluation": early.evaluate(new, outcomes, by="ward", against=early).page(),
        "evaluation-classes": three.evaluate(new, outcomes, by="ward").page(),
        "evaluation-risk": risk.evaluate(new, outcomes, by="ward").page(),
    }
    for name, classes in [("notes", 2), ("notes-classes", 3)]:
        text = TextClassifier(label="admitted", holdout=0).fit(notes(500, classes))
        found[name] = explain_page(text, ["a", "b"], ["cough today", "rash today, pale"])
    return found


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_page()


@pytest.fixture
def show(tab, pages):
    def show(name, width=1280, media="screen"):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(media=media)
        tab.set_content(pages[name])
        return tab

    return show


@pytest.mark.parametrize(("width", "media"), [(1280, "screen"), (360, "screen"), (700, "print")])
def test_every_page_fits_its_width_and_loads_nothing(show, tab, pages, width, media):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    for name in pages:
        assert show(name, width, media).evaluate("document.documentElement.scrollWidth") <= width, (
            name
        )
    assert [url for url in requests if not url.startswith("data:")] == []


@pytest.mark.parametrize("name", ["early", "risk"])
def test_the_list_leads_to_the_highest_risk(show, name):
    page = show(name)
    shown = page.locator(".list td.number").all_inner_texts()
    risks = [float(text.split()[-1].rstrip("%")) for text in shown]
    assert len(risks) == 60 and risks == sorted(risks, reverse=True)
    link = page.locator(".list a").first
    heading = page.locator(link.get_attribute("href") + " h3").inner_text()
    assert heading.startswith(link.inner_text() + ":")


def test_a_panel_gives_the_course_the_unit_and_the_zone(show):
    page = show("early")
    panel = page.locator("article").first
    row = panel.locator("tr", has_text="temp")
    arrived, latest = row.locator("td").nth(1).inner_text().split(",")[0].split(" → ")
    assert float(arrived) < 35.5 and float(latest) > float(arrived)
    assert row.locator("polyline").count() == 1
    assert "Hours since the start" in panel.inner_text() and " UTC)" in panel.inner_text()
    assert page.locator(".drivers td", has_text="not measured").count() == 40
    assert "died = 1" in panel.locator("h3").inner_text()


@pytest.mark.parametrize("name", ["early", "risk"])
def test_in_print_each_chart_stays_with_its_name_and_the_bars_show(show, name):
    faults = show(name, 700, "print").evaluate("""() => [...document.querySelectorAll("article")]
        .filter(article => {
            const box = article.getBoundingClientRect(), style = getComputedStyle(article);
            const chart = article.querySelector(".chart").getBoundingClientRect();
            const bar = getComputedStyle(article.querySelector(".bar"));
            return chart.height < 100 || chart.top < box.top || chart.bottom > box.bottom
                || style.breakInside != "avoid" || bar.printColorAdjust != "exact";
        }).length""")
    assert faults == 0


def test_with_three_classes_every_chart_draws_all_in_the_same_colours(show):
    lines = show("early-classes").evaluate("""() => [...document.querySelectorAll(".chart")]
        .map(chart => [...chart.querySelectorAll("g")].map(g => getComputedStyle(g).stroke))""")
    assert len(set(lines[0])) == 3 and all(colours == lines[0] for colours in lines)


def test_a_note_with_a_rare_label_shows_the_likelier_classes_too(show):
    note = show("notes-classes").locator("#note-1")
    assert "admitted = 2" in note.locator("h3").inner_text()
    rows = note.locator("tr").all_inner_texts()
    assert len(rows) == 3 and "admitted = 2" in rows[-1]
    assert "The likeliest class is" in note.inner_text()


def test_an_evaluation_gives_counts_definitions_and_whole_subgroup_names(show):
    assert TITLES.keys() <= DEFINITIONS.keys()
    page = show("evaluation")
    text = page.inner_text("body")
    assert "of the 12 events" in text and "Threshold" in text and DEFINITIONS["ppv"] in text
    assert all(ward in text for ward in WARDS)
    assert sum(map(int, page.locator('[data-name="Events"]').all_inner_texts())) == 12
    assert all(" to " in cell for cell in page.locator('[data-name="AUROC"]').all_inner_texts())
    confusion = show("evaluation-classes").locator(".confusion td").all_inner_texts()
    assert len(confusion) >= 9 and sum(map(int, confusion)) == 60
    assert "contime risk" in text


def test_the_evaluation_of_a_risk_counts_events_and_alarms_and_not_rows(show):
    page = show("evaluation-risk")
    text = page.inner_text("body")
    alarms = sum(map(int, page.locator('[data-name="Alarms"]').all_inner_texts()))
    assert re.search(r"An alarm came in time for \d+ of the 12 events", text)
    assert f"{alarms} alarms in all" in text and "had an alarm at most 4 h before" in text
    assert page.locator(".confusion").count() == 0
    assert sum(map(int, page.locator('[data-name="Size"]').all_inner_texts())) == 60
