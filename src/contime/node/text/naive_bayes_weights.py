"""What each column of notes tells of the classes by itself, as a guide to logistic regression.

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
STRETCH_PRIOR, LIFT_PRIOR = 40, 5  # notes of the usual mix, added to those that hold a column
FLOOR = 0.15  # the stretch of a column that tells nothing
VOTE_SCALE = 0.35  # the spread of a class's vote, against the length of a row
PARTS, LENGTHENED_FROM = 10, 4000


@dataclass(frozen=True)
class NaiveBayesWeights:
    """The regression is fitted to [x · stretch, x @ lift − centre], which is still linear in x."""

    stretch: np.ndarray  # [width]
    lift: np.ndarray  # [width, classes]
    centre: np.ndarray  # [classes]

    @classmethod
    def fit(cls, train: Examples, emphasis: np.ndarray, seed: int) -> tuple[Self, Matrix]:
        """The guide, and the training rows after it."""
        x = _stretched(train.inputs, emphasis)
        member = (train.labels[:, None] == np.unique(train.labels)).astype(np.float32)
        holding, usual = _holding(x, member), member.mean(0)
        moved = abs(_shares(holding, usual, STRETCH_PRIOR) - usual) / member.std(0)
        stretch = FLOOR + moved.max(1)
        votes = _held_out_votes(x, member, holding, _parts(train, seed))

        # The penalty allows for the rows' length, which is only there for the solver: in single
        # precision it stalls where many short rows leave the mean loss nearly flat.
        length = max(1.0, len(member) / LENGTHENED_FROM) ** 0.5
        stretch *= length / mean_norm(_stretched(x, stretch), 2) ** 0.5
        scale = VOTE_SCALE * length / max(float(votes.var(0).mean()) ** 0.5, 1e-3)
        centre = scale * votes.mean(0)
        guide = cls(stretch * emphasis, scale * _lift(holding, usual) * emphasis[:, None], centre)
        columns = _stretched(x, stretch), sparse.csr_matrix(scale * votes - centre)
        return guide, sparse.hstack(columns, format="csr")

    def undo(self, weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same regression, on the columns as they were."""
        own, of_votes = np.split(weight, [len(self.stretch)])
        return own * self.stretch[:, None] + self.lift @ of_votes, bias - self.centre @ of_votes


def _parts(train: Examples, seed: int) -> np.ndarray:
    """[notes] each one's part, drawn at random for its whole group."""
    groups = np.arange(len(train.labels)) if train.groups is None else train.groups
    groups = np.unique(groups, return_inverse=True)[1]
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % PARTS


def _held_out_votes(
    x: Matrix, member: np.ndarray, holding: np.ndarray, parts: np.ndarray
) -> np.ndarray:
    """[notes, classes] x @ lift, with the lift that the other parts give.

    A note's own label, or its patient's, would make its votes seem better than a new note's.
    """
    votes = np.zeros_like(member)
    for rows in (parts == part for part in np.unique(parts)):
        own, others = x[rows], member[~rows]
        usual = (others.sum(0) + member.mean(0)) / (len(others) + 1)  # above 0 for every class
        votes[rows] = own @ _lift(holding - _holding(own, member[rows]), usual)
    return votes


def _stretched(x: Matrix, by: np.ndarray) -> Matrix:
    return sparse.csr_matrix((x.data * by[x.indices], x.indices, x.indptr), x.shape)


def _holding(x: Matrix, member: np.ndarray) -> np.ndarray:
    """[width, classes] the notes of each class that hold each column."""
    return sparse.csr_matrix((np.sign(x.data), x.indices, x.indptr), x.shape).T @ member


def _shares(holding: np.ndarray, usual: np.ndarray, prior: int) -> np.ndarray:
    """[width, classes] each class's share of the notes that hold a column."""
    return (holding + prior * usual) / (holding.sum(1, keepdims=True) + prior)


def _lift(holding: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """[width, classes] the log of how much likelier a column makes a class, or 0 if it does not."""
    return np.log(_shares(holding, usual, LIFT_PRIOR) / usual).clip(0)
