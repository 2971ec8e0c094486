"""Check that a method's decisions do not depend on what follows their halts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from contime.data.series import SeriesSet
from contime.early import observations
from contime.early.contract import Decisions
from contime.errors import InputError

SAMPLE = 32  # series for each point of a curve; each point draws its own
# Single precision rounds differently in batches of different sizes.
TIME_TOLERANCE, PROBABILITY_TOLERANCE = 1e-6, 1e-4


def check_causal(
    name: str,
    decide: Callable[[SeriesSet], Decisions],
    series: SeriesSet,
    made: Decisions,
    horizon: float,
    rng: np.random.Generator,
) -> None:
    """Cut a sample of the series at their halts, decide again, and raise if an answer changes."""
    if not (np.isfinite(made.halt_time).all() and np.isfinite(made.probability).all()):
        raise InputError(f"{name} gave a halt time or a probability that is not a finite number")
    early = np.flatnonzero(made.halt_time < series.end)
    if not len(index := rng.permutation(early)[:SAMPLE]):
        return
    halt, probability = made.halt_time[index], made.probability[index]
    slack = TIME_TOLERANCE * horizon
    cut = observations.until(series.take(index), halt + slack)
    # A series' length is unknown at its halt too, so all get the same one.
    again = decide(replace(cut, end=np.full(len(cut), series.end.max())))
    moved = ~(np.abs(again.halt_time - halt) <= slack)
    same = np.abs(again.probability - probability).max(axis=1) <= PROBABILITY_TOLERANCE
    changed = ~moved & ~same
    # Rounding can tip a value that lies on a threshold, which moves one halt but hardly two.
    if changed.any() or moved.sum() > 1:
        i = np.argmax(moved | changed)
        raise InputError(
            f"{name} looks ahead: {(moved | changed).sum()} of {len(index)} test series got a new "
            f"answer once all that follows their halt was cut off. Series {cut.ids[i]} halted at "
            f"{halt[i]:g} with probabilities {probability[i].round(4)}, and when cut, at "
            f"{again.halt_time[i]:g} with {again.probability[i].round(4)}. A decision may use only "
            "its own series' observations up to its halt time, and any randomness must be fixed "
            f"by the seed and the series' id. Halts are times, here from 0 to {horizon:g}."
        )
