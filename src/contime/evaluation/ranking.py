"""AUROC and AUPRC with each patient's influence, and ranks for series of different lengths."""

import numpy as np

from contime.evaluation.intervals import Statistic, patient_count


def auroc(event: np.ndarray, risk: np.ndarray, groups: np.ndarray) -> Statistic:
    """Compute the share of (event, other) pairs in the right order, with DeLong's variance.

    Each argument is [rows], and `event` holds both True and False.
    """
    level, events, others = _tally(event, risk)
    outranks = (np.cumsum(others) - others / 2) / others.sum()
    outranked = 1 - (np.cumsum(events) - events / 2) / events.sum()
    value = float(events @ outranks / events.sum())
    of_events, of_others = (outranks - value) / events.sum(), (outranked - value) / others.sum()
    influence = np.bincount(groups, np.where(event, of_events[level], of_others[level]))
    return Statistic(value, influence, min(map(patient_count, (groups[event], groups[~event]))))


def auprc(event: np.ndarray, risk: np.ndarray, groups: np.ndarray) -> Statistic:
    """Average, over events, the precision among rows at least as risky."""
    level, events, others = _tally(event, risk)
    true, flagged = (np.cumsum(counts[::-1])[::-1] for counts in (events, events + others))
    precision = true / flagged
    value = float(events @ precision / events.sum())
    # A row also changes the precision at every event that is no riskier than itself.
    of_events = precision - value + np.cumsum(events * (1 - precision) / flagged)
    of_others = -np.cumsum(events * precision / flagged)
    influence = np.bincount(groups, np.where(event, of_events[level], of_others[level]))
    return Statistic(value, influence / events.sum(), patient_count(groups[event]))


def at_shared_times(member: np.ndarray, risk_by_time: np.ndarray, ties: float) -> np.ndarray:
    """Rank the rows by comparing each pair at the last time when both were still observed.

    `risk_by_time` is [rows, times], and NaN once a series has ended. A member of the class is
    ranked above as many of the others as it outranked; a tie counts as `ties`.
    """
    last = np.isfinite(risk_by_time).sum(axis=1) - 1
    outranked = np.zeros(len(member))
    for step in np.unique(last):
        risk, ending, going = risk_by_time[:, step], last == step, last > step
        for side in (member, ~member):
            for rows, rivals in ((ending, ending | going), (going, ending)):
                ordered, own = np.sort(risk[rivals & ~side]), risk[rows & side]
                below, up_to = np.searchsorted(ordered, own), np.searchsorted(ordered, own, "right")
                outranked[rows & side] += below + ties * (up_to - below)
    others = np.flatnonzero(~member)
    outranked[others[np.argsort(outranked[others], kind="stable")]] = np.arange(len(others)) + 0.5
    return outranked


def _tally(event: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct risks, and count the events and the others at each."""
    level = np.unique(risk, return_inverse=True)[1]
    return level, np.bincount(level, event), np.bincount(level, ~event)
