"""lookahead (ours): stop when the predicted gain from waiting no longer pays for the time."""

from contime.early.contract import Progress, Task
from contime.early.lookahead.model import LookaheadModel
from contime.early.lookahead.storage import load

__all__ = ["fit", "load"]


def fit(task: Task, earliness: float, progress: Progress | None = None) -> LookaheadModel:
    """A model whose mean halt is `earliness` of the timeline, or less if waiting gains nothing."""
    from contime.early.lookahead.training import train  # LightGBM takes a second to import

    model, _ = train(task, progress or (lambda what, done: None))
    return model.at(earliness)
