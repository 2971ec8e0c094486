"""The benchmarks page quotes the committed run of `make bench`."""

import csv
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_has_every_row_of_the_run():
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    rows = list(csv.reader((DOCS / "bench.csv").read_text(encoding="utf-8").splitlines()))[1:]
    assert len(rows) >= 5
    for work, *figures in rows:
        assert f"| `{work}` | {' | '.join(figures)} |" in page
