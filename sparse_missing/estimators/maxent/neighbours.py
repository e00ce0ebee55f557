"""A vote of the training rows, each counting by how near it is on a row's observed cells."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri, rel_entr

from ...solvers.maxent.designs import BinnedDesign
from ...solvers.maxent.exponentials import exponentiate
from ...solvers.maxent.lookup import BinTable
from ...tables.binning import Bins
from ..bases import hats, middle_ranks

# The squared distance between two levels: that of two standard normal values, on average.
_LEVEL_DISTANCE = 2.0
# A vote falls by a factor e over this much squared distance beyond the nearest voter's. It
# widens with that distance, so that a row far from all others still hears several.
_LEAST_BANDWIDTH = 0.2
_BANDWIDTH_PER_DISTANCE = 0.25
# The vote of the class priors, as a share of the nearest voter's.
_PRIOR_VOTE = 0.2
# Knots at which a number's information about the class is measured.
_KNOTS = 5
# Of the mean relevance. A column that tells nothing alone may still matter together with others.
_LEAST_RELEVANCE = 0.2


class NeighbourVote:
    """The voters are complete rows, given as `columns` of codes."""

    def __init__(
        self,
        bins: Bins,
        columns: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        priors: np.ndarray,
    ) -> None:
        places = (labels, np.arange(len(labels)))
        votes = (weights / weights.mean()).astype(np.float32)
        self._ballots = sparse.csr_array((votes, places), (len(priors), len(labels)))
        self._prior_votes = _PRIOR_VOTE * priors[:, None]
        relevance = _relevance(bins, columns, self._ballots.toarray())
        distances = _squared_distances(bins, columns)
        distances *= relevance[bins.owners, None]
        self._distances = BinTable(distances, bins.starts)

    def probabilities(self, columns: np.ndarray) -> np.ndarray:
        """(n_classes, n_rows)"""
        distances = self._distances.sums(columns)
        nearest = distances.min(axis=0)
        bandwidths = _LEAST_BANDWIDTH + _BANDWIDTH_PER_DISTANCE * nearest
        votes = (
            self._ballots @ exponentiate(distances, nearest, -1 / bandwidths) + self._prior_votes
        )
        return votes / votes.sum(axis=0)


def _squared_distances(bins: Bins, columns: np.ndarray) -> np.ndarray:
    """(n_bins, n_voters): from each bin to each voter's cell in that column, in normal scores."""
    scores = ndtri(middle_ranks(bins)).astype(np.float32)
    voters_scores = scores[columns + bins.starts[:-1, None]]
    squares = (scores[:, None] - voters_scores[bins.owners]) ** 2
    is_level = ~bins.is_number[bins.owners]
    squares[is_level] = _LEVEL_DISTANCE * (squares[is_level] > 0)
    return squares


def _relevance(bins: Bins, columns: np.ndarray, ballots: np.ndarray) -> np.ndarray:
    """A weight for each column, with mean one, that rises with its information about the class."""
    basis, owners = hats(bins, _KNOTS)
    counts = BinnedDesign(columns, bins.starts, basis).totals(ballots)
    if_independent = np.outer(counts.sum(axis=1), ballots.sum(axis=1) / ballots.sum())
    information = np.bincount(owners, rel_entr(counts, if_independent).sum(axis=1))
    # Chance alone gives half a nat for each degree of freedom, which favours many levels.
    n_classes = np.count_nonzero(ballots.any(axis=1))
    by_chance = (np.bincount(owners) - 1) * (n_classes - 1) / 2
    # The extra nat keeps noise from being magnified when no column tells anything.
    information = np.maximum(information - by_chance, 0) + 1
    relevance = information / information.mean() + _LEAST_RELEVANCE
    return relevance / relevance.mean()
