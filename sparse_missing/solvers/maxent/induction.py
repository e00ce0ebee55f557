"""Inducing rules by boosting: each tree mends what the training rows' scores still get wrong."""

from math import ceil

import numpy as np
from scipy.special import softmax

from ...runtime.interrupts import check_interrupt
from .designs import BinnedDesign
from .loglinear import Problem
from .lookup import tally
from .rules import N_LEAVES, N_TESTS, Tree, find_leaves
from .splits import N_GRADIENTS, choose_tests

# The share of a Newton step that each tree takes.
_STEP = 0.2
# Added to a leaf's curvature, as a Gaussian prior on its weight: one for this many of the tree's
# rows, and at least one. A tree on many rows tries many cuts, and finds more by chance.
_ROWS_PER_PRIOR_CURVATURE = 1_000
# A tree sees up to this many rows, or this share of a larger table.
_TREE_ROWS = 8_000
_TREE_SHARE = 0.2
# With many classes it sees fewer, so that their probabilities take at most 8 MB.
_MOST_PROBABILITIES = 2_000_000
# A node tries this share of the columns, as far as its rows times columns stay within the limit.
_COLUMN_SHARE = 0.7
_MOST_NODE_CELLS = 400_000
_FEWEST_COLUMNS = 8
# A node tries one cut of a column for this many of the tree's rows. Few cuts overfit less.
_ROWS_PER_CUT = 250
_MOST_CUTS = 16
_ONE_TREE = np.array([0, N_LEAVES])


class Inducer:
    """Grows trees on a problem whose rows are complete and shuffled, from their present scores."""

    def __init__(
        self,
        design: BinnedDesign,
        problem: Problem,
        is_number: np.ndarray,
        scores: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._columns = design.columns
        self._n_bins = np.diff(design.starts)
        self._is_number = is_number
        self._labels = problem.labels
        self._row_weights = problem.row_weights.astype(np.float32)
        self._scores = scores
        self._rng = rng

    def grow(self) -> Tree:
        check_interrupt()
        rows = self._choose_rows()
        gradients, curvatures = self._derivatives(rows)
        candidates = self._choose_candidates(len(rows))
        n_cuts = min(ceil(len(rows) / _ROWS_PER_CUT), _MOST_CUTS)
        tests = choose_tests(
            self._columns,
            self._n_bins,
            self._is_number,
            rows,
            self._sketch(gradients),
            curvatures.sum(axis=0) / 2,  # two classes have equal curvatures: count them once
            candidates,
            self._rng.random((*candidates.shape, n_cuts)),
        )
        leaves = find_leaves(self._columns, tests[None])
        seen_leaves = leaves[:, rows]
        leaf_gradients = tally(seen_leaves, _ONE_TREE, gradients)
        leaf_curvatures = tally(seen_leaves, _ONE_TREE, curvatures)
        prior_curvature = max(len(rows) / _ROWS_PER_PRIOR_CURVATURE, 1)
        weights = _STEP * leaf_gradients / (leaf_curvatures + prior_curvature)
        self._scores += weights.T.take(leaves[0], axis=1)
        return Tree(tests, weights)

    def _choose_rows(self) -> np.ndarray:
        """A run of the shuffled rows, which is read faster than a scattered sample."""
        n_classes, n_rows = self._scores.shape
        wanted = max(_TREE_ROWS, int(_TREE_SHARE * n_rows))
        count = min(n_rows, wanted, _MOST_PROBABILITIES // n_classes)
        return (self._rng.integers(n_rows) + np.arange(count)) % n_rows

    def _derivatives(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the log-likelihood in each score: its gradient, and the size of its curvature."""
        probabilities = softmax(self._scores.take(rows, axis=1), axis=0)
        weights = self._row_weights[rows]
        gradients = probabilities * -weights
        curvatures = gradients * (probabilities - 1)
        gradients[self._labels[rows], np.arange(len(rows))] += weights
        return gradients, curvatures

    def _choose_candidates(self, n_rows: int) -> np.ndarray:
        """(N_TESTS, n_candidates): distinct columns for each node."""
        n_columns = len(self._columns)
        affordable = max(_MOST_NODE_CELLS // n_rows, _FEWEST_COLUMNS)
        count = min(ceil(_COLUMN_SHARE * n_columns), affordable)
        places = self._rng.integers(n_columns, size=(N_TESTS, 1)) + np.arange(count)
        return self._rng.permutation(n_columns)[places % n_columns]

    def _sketch(self, gradients: np.ndarray) -> np.ndarray:
        """Many classes' gradients, projected at random, which keeps sums of squares on average."""
        if len(gradients) <= N_GRADIENTS:
            return gradients
        return self._rng.standard_normal((N_GRADIENTS, len(gradients)), np.float32) @ gradients
