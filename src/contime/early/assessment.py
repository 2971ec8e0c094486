"""How good and how early a fitted method is on unseen series, beside preset halting."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from contime.data.series import SeriesSet
from contime.early.predictor import Predictor
from contime.holdout import Quality, auroc, quality

CURVE_POINTS = 21

Curve = tuple[tuple[float, float], ...]  # (mean halt time, AUROC)


@dataclass(frozen=True)
class Assessment:
    """Halt times are means over the held-out series, as fractions of the timeline."""

    method: str
    halt_time: float
    stopped: float  # the share that the model stopped before their data ended
    quality: Quality
    preset: Quality  # its classifier, stopped at one time for all, with the same mean halt
    waiting_halt_time: float
    waiting: Quality  # its classifier on all data up to the horizon
    curve: Curve  # the method's other operating points, where one fit gives them
    preset_curve: Curve


def assess(predictor: Predictor, series: SeriesSet, labels: np.ndarray) -> Assessment:
    model, horizon = predictor.model, predictor.timeline.horizon

    def preset_halt(time: float) -> float:
        """A series that ends before the preset time halts at its end."""
        return float(np.minimum(series.end, time).mean() / horizon)

    def scored(probability: np.ndarray) -> Quality:
        return quality(labels, probability, predictor.choose(probability))

    decisions = model.decide(series)
    halt_time = min(float(decisions.halt_time.mean() / horizon), preset_halt(horizon))
    matched = brentq(lambda share: preset_halt(share * horizon) - halt_time, 0, 1)
    # The solver's last digits must not cost the preset rule an observation made just then.
    matched = min(matched + 1e-9, 1) * horizon
    times = np.unique([matched, *np.linspace(0, horizon, CURVE_POINTS)])
    prefixes = model.prefix_probability(series, times)
    others = [other.decide(series) for other in getattr(model, "alternatives", list)()]
    return Assessment(
        method=predictor.method,
        halt_time=halt_time,
        stopped=float(decisions.stopped.mean()),
        quality=scored(decisions.probability),
        preset=scored(prefixes[:, np.searchsorted(times, matched)]),
        waiting_halt_time=preset_halt(horizon),
        waiting=scored(prefixes[:, -1]),
        curve=tuple(
            sorted(
                (float(other.halt_time.mean() / horizon), auroc(labels, other.probability))
                for other in [decisions, *others]
            )
        ),
        preset_curve=tuple(
            (preset_halt(time), auroc(labels, prefixes[:, step])) for step, time in enumerate(times)
        ),
    )
