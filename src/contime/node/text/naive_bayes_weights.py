"""Rescale the columns of notes by naive Bayes, to help logistic regression.

Both uses follow NBSVM (Wang and Manning 2012): a telling column has a lighter penalty, and the
weights are drawn towards those of naive Bayes rather than towards zero.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from contime.node.contract import Examples, Matrix
from contime.node.matrices import mean_norm

# These were chosen by cross-validation; docs/notes.md says on what.
SCALE_PRIOR, RATIO_PRIOR = 40, 5  # notes of the usual mix, added to those that hold a column
FLOOR = 0.15  # the scale of a column that tells nothing
VOTE_SCALE = 0.35  # the spread of a class's vote, against the length of a row
FOLDS, LENGTHENED_FROM = 10, 4000


@dataclass(frozen=True)
class NaiveBayesWeights:
    """A linear map from x to [x · scale, x @ log_ratio − centre], the regression's inputs."""

    scale: np.ndarray  # [width]
    log_ratio: np.ndarray  # [width, classes]
    centre: np.ndarray  # [classes]

    @classmethod
    def fit(cls, train: Examples, column_scale: np.ndarray, seed: int) -> tuple[Self, Matrix]:
        """Learn the map, and return it with the training rows that it gives."""
        x = _scaled(train.inputs, column_scale)
        member = (train.labels[:, None] == np.unique(train.labels)).astype(np.float32)
        holding, usual = _holding(x, member), member.mean(0)
        moved = abs(_shares(holding, usual, SCALE_PRIOR) - usual) / member.std(0)
        scale = FLOOR + moved.max(1)
        votes = _held_out_votes(x, member, holding, _folds(train, seed))

        # The penalty allows for the rows' length, which is only there for the solver: in single
        # precision it stalls where many short rows leave the mean loss nearly flat.
        length = max(1.0, len(member) / LENGTHENED_FROM) ** 0.5
        scale *= length / mean_norm(_scaled(x, scale), 2) ** 0.5
        vote_scale = VOTE_SCALE * length / max(float(votes.var(0).mean()) ** 0.5, 1e-3)
        centre = vote_scale * votes.mean(0)
        weights = cls(
            scale * column_scale,
            vote_scale * _log_ratio(holding, usual) * column_scale[:, None],
            centre,
        )
        columns = _scaled(x, scale), sparse.csr_matrix(vote_scale * votes - centre)
        return weights, sparse.hstack(columns, format="csr")

    def undo(self, weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Express a regression on the mapped columns as one on the original columns."""
        own, of_votes = np.split(weight, [len(self.scale)])
        return own * self.scale[:, None] + self.log_ratio @ of_votes, bias - self.centre @ of_votes


def _folds(train: Examples, seed: int) -> np.ndarray:
    """Draw a fold for each note, keeping each group together."""
    groups = np.arange(len(train.labels)) if train.groups is None else train.groups
    groups = np.unique(groups, return_inverse=True)[1]
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % FOLDS


def _held_out_votes(
    x: Matrix, member: np.ndarray, holding: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Compute x @ log_ratio, with the ratios that the other folds give: [notes, classes].

    A note's own label, or its patient's, would make its votes seem better than a new note's.
    """
    votes = np.zeros_like(member)
    for rows in (folds == fold for fold in np.unique(folds)):
        own, others = x[rows], member[~rows]
        usual = (others.sum(0) + member.mean(0)) / (len(others) + 1)  # above 0 for every class
        votes[rows] = own @ _log_ratio(holding - _holding(own, member[rows]), usual)
    return votes


def _scaled(x: Matrix, by: np.ndarray) -> Matrix:
    return sparse.csr_matrix((x.data * by[x.indices], x.indices, x.indptr), x.shape)


def _holding(x: Matrix, member: np.ndarray) -> np.ndarray:
    """Count the notes of each class that hold each column: [width, classes]."""
    return sparse.csr_matrix((np.sign(x.data), x.indices, x.indptr), x.shape).T @ member


def _shares(holding: np.ndarray, usual: np.ndarray, prior: int) -> np.ndarray:
    """Each class's smoothed share of the notes that hold a column: [width, classes]."""
    return (holding + prior * usual) / (holding.sum(1, keepdims=True) + prior)


def _log_ratio(holding: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The log of how much likelier a column makes a class, or 0 if it does not."""
    return np.log(_shares(holding, usual, RATIO_PRIOR) / usual).clip(0)
