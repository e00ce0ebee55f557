"""A second opinion on Eq. 5: each leading class codes the row again, with its exemplars alone."""

import numpy as np

from ...solvers.lasso.dictionary import Dictionary
from ...solvers.lasso.encode import sparse_encode

_N_LEADING = 3  # classes; the truth is seldom further down, and each costs one more lasso


class ClassDictionaries:
    def __init__(self, atoms: np.ndarray, labels: np.ndarray, n_jobs: int | None) -> None:
        self._dictionaries = {own: Dictionary(atoms[labels == own]) for own in np.unique(labels)}
        self._n_jobs = n_jobs

    def objectives(
        self,
        features: np.ndarray,
        weights: np.ndarray | None,
        upper: np.ndarray | None,
        alpha: np.ndarray,
        residuals: np.ndarray,
    ) -> np.ndarray:
        """Each class's least lasso objective, (n_rows, n_classes).

        Classes lead by Eq. 4's `residuals`. The rest get the worst objective of those that lead.
        """
        leading = np.argsort(residuals, axis=1, kind="stable")[:, :_N_LEADING]
        objectives = np.full(residuals.shape, np.nan)
        for label in np.intersect1d(leading, list(self._dictionaries)):
            rows = np.flatnonzero((leading == label).any(axis=1))
            codes = sparse_encode(
                features[rows],
                self._dictionaries[label],
                alpha=alpha[rows],
                weights=None if weights is None else weights[rows],
                upper=None if upper is None else upper[rows],
                n_jobs=self._n_jobs,
            )
            penalties = alpha[rows] * abs(codes.coef).sum(axis=1)
            objectives[rows, label] = codes.residual**2 / 2 + penalties
        worst = np.fmax.reduce(objectives, axis=1, keepdims=True, initial=0)
        return np.where(np.isnan(objectives), worst, objectives)
