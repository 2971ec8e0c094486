"""A method's scores, as `evaluate` gives them and as `fit` keeps them."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from contime.evaluation import wording
from contime.evaluation.intervals import Score
from contime.evaluation.quality import Evaluation
from contime.evaluation.shift import Shift

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Assessment(Evaluation):
    """An evaluation, with what was evaluated and all that a reader should know beside it."""

    template: ClassVar[str] = "evaluation.html"  # of its page
    method: str
    notes: tuple[str, ...] = ()  # what was set aside, or looks wrong
    model_name: str | None = None  # of its file
    data_name: str | None = None
    label_name: str | None = None  # of the label's column
    shifts: tuple[Shift, ...] = ()  # the variables that differ most from training
    against: dict[str, Score] | None = None  # each score minus another model's, on the same rows
    against_name: str | None = None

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
        """Put the scores in context, with sentences on counts, baselines and cautions."""
        each = zip(self.classes, self.correct, self.counts, strict=True)
        said = ["Labelled correctly: " + ", ".join(f"{c!r} {k}/{n}" for c, k, n in each) + "."]
        if self.event is None:
            majority = max(self.counts) / sum(self.counts)
            said.append(f"Always answering the commonest class has accuracy {majority:.3f}.")
        else:
            share = self.counts[self.event] / sum(self.counts)
            said.append(f"The event is {self.classes[self.event]!r}, with a rate of {share:.3f}.")
            if self.threshold is not None:
                said.append(
                    f"{self.flagged:,} were flagged, at a threshold of {self.threshold:.3g}."
                )
        if self.undecided:
            said.append(
                f"{self.undecided:,} series ended undecided. None of them counts as flagged or as "
                "right, since a live system cannot know that a row is the last."
            )
        if absent := [c for c, count in zip(self.classes, self.counts, strict=True) if not count]:
            said.append(f"Caution: there is no example of {', '.join(map(repr, absent))} here.")
        elif (rarest := min(self.counts)) < wording.FEW:
            said.append(
                f"Caution: the rarest class has only {rarest} here, so the scores are rough."
            )
        if self.flagged == 0:
            said.append("Caution: nobody was flagged at this operating point.")
        if self.auroc is not None and self.auroc.low <= 0.5:
            said.append("Caution: the AUROC is not clearly above chance (0.5).")
        return said

    def figures(self) -> list[tuple["Figure", str]]:
        """Draw any plots of this kind of model, with their captions, for the page."""
        return []

    def page(self) -> str:
        """Render one self-contained page of HTML."""
        from contime.evaluation.page import evaluation_page

        return evaluation_page(self)
