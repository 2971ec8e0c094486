"""Rounding the centre and width of each variable, so that a model file holds no patient's value."""

import numpy as np

from contime.data.series import SeriesSet

FEWEST_SERIES = 3


def rounded_scale(
    series: SeriesSet, centre: np.ndarray, width: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Round both, [variables], to a fifth of the width or finer.

    A variable with no width, or that hardly any series has, keeps only its centre's first digit.
    """
    held = np.zeros((len(series), len(centre)), bool)
    held[series.owner, series.variable] = True
    known = (width > 0) & (held.sum(axis=0) >= FEWEST_SERIES)
    width = np.where(known, width, np.where(centre == 0, 1, np.abs(centre)))
    step = 10.0 ** np.floor(np.log10(np.where(known, width / 5, width)))
    return np.round(centre / step) * step, np.round(width / step) * step
