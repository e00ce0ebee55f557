"""The model of Zhao et al.: one feature for each (value, class), and compensation for gaps."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ...solvers.maxent.loglinear import Problem, Weights, gis, lbfgs
from ...tables.binning import NO_VALUE, Bins
from ...tables.encoding import Cells
from ...tables.measures import average_information_entropy
from ..completion import Completer

COMPENSATIONS = (None, "global", "per_attribute", "hybrid")
_WITH_OWN_FEATURES = ("per_attribute", "hybrid")
NUMBER_BINS, _DONORS = 10, 200


class CompensatedModel:
    """Works on codes, so that a study can fit many models on one encoded table."""

    def __init__(
        self,
        bins: Bins,
        codes: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        compensation: str | None,
        threshold: float = 0.014,
        all_pairs: bool = False,
        weights: np.ndarray | None = None,
    ) -> None:
        self.bins, self._training = bins, (codes, labels, n_classes)
        self._weights = np.ones(len(labels)) if weights is None else weights
        gaps = codes == NO_VALUE
        self._pooled = np.full(codes.shape[1], compensation == "global")
        """Which attributes the one global feature answers for."""
        if compensation == "hybrid":
            columns = np.where(gaps, np.nan, codes).T
            self._pooled[:] = [average_information_entropy(c) <= threshold for c in columns]
        self.own_feature = ~self._pooled & gaps.any(axis=0) & (compensation in _WITH_OWN_FEATURES)
        """Which attributes have compensating features of their own."""
        # Like any other feature, the global one exists only if training shows it.
        self._pooled &= gaps[:, self._pooled].any()
        problem = self._problem = Problem(
            self._design(codes), labels, n_classes, row_weights=weights
        )
        problem.allowed = self._allowed = (problem.expect(problem.truth)[0] > 0) | all_pairs
        problem.slack = self._slack(problem.design)

    def fit(self, solver: str, stop: str, variance: float, max_iter: int, tol: float) -> Weights:
        problem, k = vars(self).pop("_problem"), len(self.own_feature)
        self.weights: Weights = (
            gis(problem, k, stop == "accuracy", max_iter, tol)
            if solver == "gis"
            else lbfgs(problem, variance, max_iter, tol)
        )
        return self.weights

    def _design(self, codes: np.ndarray) -> Any:
        values, gaps = self.bins.one_hot(codes), codes == NO_VALUE
        if not self.own_feature.any():
            return values
        return sparse.hstack([values, sparse.csr_array(gaps[:, self.own_feature] * 1.0)], "csr")

    def _slack(self, design: Any) -> np.ndarray | None:
        """Eq. 12: k less the active features."""
        if not self._pooled.any():
            return None
        counted = np.zeros(self._allowed.shape)
        counted[: self.bins.size] = self._pooled[self.bins.owners, None]
        return np.ascontiguousarray(self._pooled.sum() - (design @ (counted * self._allowed)).T)

    def scores(self, codes: np.ndarray) -> np.ndarray:
        design = self._design(codes)
        return self.weights.scores(design, self._slack(design))

    def probabilities(self, cells: Cells) -> np.ndarray:
        """An unknown category is averaged over what training rows hold there.

        Merely switching its features off would not be neutral.
        """
        codes, (training, labels, _) = self.bins.codes(cells.values), self._training
        found, unknown = softmax(self.scores(codes), axis=0).T, (codes == NO_VALUE) & ~cells.gaps
        if len(rows := np.flatnonzero(unknown.any(axis=1))):
            order = np.argsort(labels, kind="stable")
            reach = self._weights[order].cumsum()
            donors = training[order[reach.searchsorted(np.linspace(0, reach[-1], _DONORS))]]
            for part in np.array_split(rows, -(-len(rows) // 100)):
                filled = np.where(unknown[part, None], donors, codes[part, None]).reshape(
                    -1, codes.shape[1]
                )
                drawn = softmax(self.scores(filled), axis=0)
                found[part] = drawn.reshape(len(drawn), len(part), -1).mean(axis=2).T
        return found

    def gap_weights(self) -> np.ndarray:
        """(n_attributes, n_classes): what a gap adds to each class's score."""
        weights = np.outer(self._pooled, np.full(len(self.weights.bias), self.weights.slack))
        weights[self.own_feature] = self.weights.features[self.bins.size :]
        return weights

    @cached_property
    def completer(self) -> Completer:
        return Completer(self.bins, *self._training, np.random.default_rng(0))
