"""The README and the methods' pages quote the committed snapshot, and nothing older."""

from pathlib import Path

import pytest

from contime.study.report import quotes
from contime.study.report.results import Results
from contime.study.verdicts import NOT_RUN

ROOT = Path(__file__).parents[2]
SNAPSHOT = ROOT / "reports" / "published"

pytestmark = pytest.mark.skipif(not SNAPSHOT.exists(), reason="nothing has been published")


def test_every_quoted_figure_matches_the_snapshot():
    assert not list(quotes.outdated(ROOT, SNAPSHOT)), "run python -m contime.study.report quote"


def test_the_snapshot_is_a_full_run_that_decides_every_claim():
    snapshot = Results(SNAPSHOT)
    assert snapshot.provenance["protocol"] == "paper" and len(snapshot.claims) == 28
    assert NOT_RUN not in set(snapshot.claims["verdict"])
