"""One self-contained page that explains a text classifier's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np
from sklearn.utils.validation import check_is_fitted

from contime.errors import InputError
from contime.node import inputs, plane
from contime.node.flow import FlowNetwork
from contime.node.highlight import Piece, highlight
from contime.node.trajectories import trajectories

MAX_NOTES = 2000  # beyond this a browser struggles


@dataclass(frozen=True)
class Note:
    id: str
    pieces: list[Piece]
    probability: np.ndarray  # [classes]
    winner: int
    rival: int
    drawing: plane.Drawing | None
    first_probability: float | None  # of the winner, at t = 0

    @property
    def strongest(self) -> float:
        return max((abs(weight) for _, weight in self.pieces), default=0.0)


def explain_page(classifier: Any, ids: Sequence[Any], texts: Sequence[str]) -> str:
    """HTML for a fitted `TextClassifier`: top words per class, and each note's words and path."""
    check_is_fitted(classifier)
    if len(texts) > MAX_NOTES:
        raise InputError(
            f"{len(texts):,} notes are too many for a page; the limit is {MAX_NOTES:,}"
        )
    if len(ids) != len(texts):
        raise InputError(f"there are {len(ids)} ids for {len(texts)} notes")
    model, notes = classifier.model_, inputs.texts(texts)
    highlighted, probability = highlight(model, notes), model.predict_proba(notes)
    has_field = isinstance(model.predictor, FlowNetwork)
    paths = trajectories(model, notes, np.linspace(0, 1, 11)) if has_field and notes else None
    shown = []
    for i, name in enumerate(ids):
        winner, rival = np.argsort(-probability[i], kind="stable")[:2]
        drawing = plane.draw(model, paths.states[:, i], winner, rival) if paths else None
        first = paths.probability[0, i, winner] if paths else None
        shown.append(Note(str(name), highlighted[i], probability[i], winner, rival, drawing, first))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("contime.node", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = _percent
    return environment.get_template("explain.html").render(
        method=model.method,
        classes=[str(name) for name in classifier.classes_],
        top_words=classifier.top_words_,
        validation=classifier.validation_,
        notes=shown,
        has_field=has_field,
        # By a pixel or more: even under a field of zero, the solver's rounding moves a note.
        moves=any(n.drawing and np.ptp(n.drawing.path, axis=0).max() >= 1 for n in shown),
        plane=plane,
    )


def _percent(share: float) -> str:
    """No model is certain, so rounding never says that it is."""
    return "over 99%" if share >= 0.995 else "under 1%" if share <= 0.005 else f"{share:.0%}"
