"""Generate two moons: a 2-D task that no line solves, on which a vector field can be drawn."""

from collections.abc import Iterator
from pathlib import Path

from contime.data.dataset import Dataset, unit_table
from contime.data.declaration import Source

SOURCE = Source(name="moons", kind="points", datasets={"moons": "Two moons"})


def build(raw: Path) -> Iterator[Dataset]:
    """Yield the data set `moons`."""
    from sklearn.datasets import make_moons

    points, labels = make_moons(2000, noise=0.1, random_state=0)
    # Rounding hides the last bit, in which sines differ between processors.
    units = unit_table(range(len(points)), labels)
    yield Dataset("moons", ("upper", "lower"), units, points.round(6))
