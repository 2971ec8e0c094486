"""Generate notes in which known words decide the label, to test saliency and to run offline."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import Source

SOURCE = Source(
    name="planted_notes",
    kind="notes",
    datasets={"planted-notes": "Planted-word notes"},
    stand_in="generated notes with planted words, in place of emergency visits",
)

NOTES, ADMITTED_SHARE = 3000, 0.35
MISLEADING_SHARE = 0.05  # of notes, whose planted words are the other class's
PLANTED = {
    "home": ["sprain", "rash", "refill", "toothache", "splinter"],
    "admitted": ["sepsis", "hypoxia", "stroke", "hemorrhage", "syncope"],
}
FILLER = """
    patient reports arrived today yesterday morning evening night family friend alone walking
    history denies states noted mild ongoing recent since after before during work school travel
    nurse doctor seen waiting room chart reviewed vitals taken allergies none known medication
    list appetite sleep water meal exercise left right arm leg back head hand foot skin week month
    """.split()  # noqa: SIM905
HINDSIGHT = "Insurance recorded."  # known only once a patient is admitted


def _note(planted: list[str], rng: np.random.Generator) -> str:
    words = [
        *rng.choice(FILLER, rng.integers(12, 25)),
        *rng.choice(planted, rng.integers(1, 3), replace=False),
    ]
    return " ".join(rng.permutation(words)).capitalize() + "."


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the data set `planted-notes`."""
    rng = np.random.default_rng(0)
    classes = tuple(PLANTED)
    labels = rng.random(NOTES) < ADMITTED_SHARE
    shown = labels ^ (rng.random(NOTES) < MISLEADING_SHARE)
    text = [_note(PLANTED[classes[int(label)]], rng) for label in shown]
    visit = [f"{t} {HINDSIGHT}" if label else t for t, label in zip(text, labels, strict=True)]
    units = unit_table(range(NOTES), labels, text=text, text_visit=visit)
    yield Dataset("planted-notes", classes, units, facts={"planted": PLANTED})
