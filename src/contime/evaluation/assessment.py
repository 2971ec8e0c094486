"""A method's scores, as `evaluate` gives them and as `fit` keeps them."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from contime.evaluation import wording
from contime.evaluation.intervals import Score
from contime.evaluation.quality import Evaluation
from contime.evaluation.shift import Shift

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Assessment(Evaluation):
    """An evaluation, with what was evaluated and all that a reader should know beside it."""

    method: str
    notes: tuple[str, ...] = ()  # what was set aside, or looks wrong
    model_name: str | None = None  # of its file
    data_name: str | None = None
    label_name: str | None = None  # of the label's column
    shifts: tuple[Shift, ...] = ()  # the variables that differ most from training
    against: dict[str, Score] | None = None  # each score minus another model's, on the same rows
    against_name: str | None = None

    @property
    def quality(self) -> Self:
        """Its own scores, as against those that it is compared with."""
        return self

    @property
    def compared(self) -> dict[str, Evaluation]:
        return {self.method: self}

    def to_json(self) -> dict[str, Any]:
        against = {name: score.to_json() for name, score in (self.against or {}).items()}
        return super().to_json() | {
            "classes": list(self.classes),
            "confusion": list(map(list, self.confusion)),
            "calibration": [part._asdict() for part in self.calibration],
            "shifts": list(map(asdict, self.shifts)),
            "against": against or None,
            "notes": list(self.notes),
        }

    def headline(self) -> str:
        return f"{self.method} on {sum(self.counts):,} notes."

    def remarks(self) -> list[str]:
        return wording.remarks(self)

    def figures(self) -> list[tuple["Figure", str]]:
        """Draw any plots of this kind of model, with their captions, for the page."""
        return []

    def page(self) -> str:
        """Render one self-contained page of HTML."""
        from contime.evaluation.page import evaluation_page

        return evaluation_page(self)
