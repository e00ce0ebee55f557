"""The model of Zhao et al.: one feature for each (value, class), and compensation for gaps."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..solvers.loglinear import Problem, Weights, gis, lbfgs, softmax
from ..tables.binning import NO_VALUE, Bins
from ..tables.encoding import Cells
from ..tables.measures import average_information_entropy
from .completion import Completer

COMPENSATIONS = (None, "global", "per_attribute", "hybrid")
NUMBER_BINS = 10


class CompensatedModel:
    """Works on codes, so that a study can fit many models on one encoded table."""

    def __init__(
        self, bins: Bins, codes: np.ndarray, labels: np.ndarray, n_classes: int,
        compensation: str | None, threshold: float = 0.014, all_pairs: bool = False,
    ) -> None:  # fmt: skip
        self.bins, self._training = bins, (codes, labels, n_classes)
        gaps = codes == NO_VALUE
        self.own_feature = np.full(codes.shape[1], compensation in ("per_attribute", "hybrid"))
        """Which attributes have compensating features of their own."""
        self.own_feature &= gaps.any(axis=0)
        if compensation == "hybrid":
            for place in np.flatnonzero(self.own_feature):
                values = np.where(gaps[:, place], np.nan, codes[:, place])
                self.own_feature[place] = average_information_entropy(values) > threshold
        self._has_slack = compensation in ("global", "hybrid")
        problem = self._problem = Problem(self._design(codes, gaps), labels, n_classes)
        problem.allowed = self._allowed = (problem.expect(problem.truth)[0] > 0) | all_pairs
        problem.slack = self._slack(problem.design, codes, gaps)

    def fit(self, solver: str, stop: str, variance: float, max_iter: int, tol: float) -> Weights:
        problem, k = vars(self).pop("_problem"), len(self.own_feature)
        self.weights: Weights = (
            gis(problem, k, stop == "accuracy", max_iter, tol)
            if solver == "gis"
            else lbfgs(problem, variance, max_iter, tol)
        )
        return self.weights

    def _design(self, codes: np.ndarray, gaps: np.ndarray) -> Any:
        values = self.bins.one_hot(codes)
        if not self.own_feature.any():
            return values
        return sparse.hstack([values, sparse.csr_array(gaps[:, self.own_feature] * 1.0)], "csr")

    def _slack(self, design: Any, codes: np.ndarray, gaps: np.ndarray) -> np.ndarray | None:
        """Eq. 12: k less the active features. An unknown category is not counted as a gap."""
        if not self._has_slack:
            return None
        known = np.count_nonzero(gaps | (codes != NO_VALUE), axis=1)
        return np.ascontiguousarray(known - (design @ self._allowed.astype(float)).T)

    def scores(self, codes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        design = self._design(codes, gaps)
        return self.weights.scores(design, self._slack(design, codes, gaps))

    def probabilities(self, cells: Cells) -> np.ndarray:
        return softmax(self.scores(self.bins.codes(cells.values), cells.gaps)).T

    def gap_weights(self) -> np.ndarray:
        """(n_attributes, n_classes): what a gap adds to each class's score."""
        weights = np.full((len(self.own_feature), len(self.weights.bias)), self.weights.slack)
        own, allowed = self.weights.features[self.bins.size :], self._allowed[self.bins.size :]
        weights[self.own_feature] = np.where(allowed, own, self.weights.slack)
        return weights

    @cached_property
    def completer(self) -> Completer:
        return Completer(self.bins, *self._training, np.random.default_rng(0))
