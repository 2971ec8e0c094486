"""lookahead (ours): stop when the predicted gain from waiting no longer pays for the time."""

from typing import TYPE_CHECKING, Any

import numpy as np

from contime.early.contract import EarlyModel, Progress, Task
from contime.early.lookahead.model import LookaheadModel

# LightGBM and the encoders' engine each take a while to import, and a fit needs only one.
if TYPE_CHECKING:
    from contime.early.policy.lookahead import EncoderLookahead
    from contime.early.policy.model import Network

CROSS_VALIDATES = True  # it needs no validation series, so the study withholds them


def fit(task: Task, earliness: float, progress: Progress | None = None) -> EarlyModel:
    """Fit a model whose mean halt is `earliness` of the timeline, or less if waiting gains nothing.

    The classifier is lookahead's own, unless the task names an encoder.
    """
    if task.encoder is None:
        from contime.early.lookahead.training import train

        model: Any = train(task, progress or (lambda what, done: None))
    else:
        from contime.early.policy.fitting import fit_classifier

        model = on(fit_classifier(task, progress), task)
    return model.under(*model.settings([task.goal(earliness)]))


def on(classifier: "Network", task: Task) -> "EncoderLookahead":
    """Learn the rule alone, on a trained classifier's predictions for the validation series."""
    from contime.early.policy.lookahead import EncoderLookahead

    return EncoderLookahead.on(classifier, task)


def load(arrays: dict[str, np.ndarray], settings: dict[str, Any]) -> EarlyModel:
    if "member" not in settings:
        return LookaheadModel.load(arrays, settings)
    from contime.early.policy.lookahead import EncoderLookahead

    return EncoderLookahead.restore(arrays, settings)
