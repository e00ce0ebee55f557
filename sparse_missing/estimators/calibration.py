"""Held-out rows with extra gaps, and the weighting of a model's scores that is fitted on them."""

from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import log_softmax, softmax

# How many held-out rows the prior weights are worth.
_PRIOR_ROWS = 25.0
_LEAST_REMOVED_SHARE = 0.1
# Of the mean log-loss: finer than any held-out sample can tell.
_TOLERANCE = 1e-7


def random_gaps(shape: tuple[int, ...], rng: np.random.Generator, most: float = 0.85) -> np.ndarray:
    """Each row loses its own share of cells, from a tenth to `most`."""
    return rng.random(shape) < rng.uniform(_LEAST_REMOVED_SHARE, most, (shape[0], 1))


class Calibration:
    """p = softmax(sum of weight * score), each weight linear in the row's share of gaps.

    Scores are (n_scores, n_classes, n_rows). `prior_weights` is (n_scores, 2): the weights for a
    complete and for an empty row that stand until held-out rows say otherwise.
    """

    def __init__(self, prior_weights: np.ndarray) -> None:
        self._prior_weights = np.asarray(prior_weights, float)
        self.weights = self._prior_weights
        self.loss = np.inf

    def fit(
        self,
        scores: np.ndarray,
        missing: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> Self:
        """Minimise the rows' log-loss plus a Gaussian penalty, with no weight below zero."""
        if not len(labels):
            return self
        row_weights = np.ones(len(labels)) if weights is None else weights / weights.mean()
        truth = labels == np.arange(scores.shape[1])[:, None]
        ends = _ends(missing)
        prior = self._prior_weights.ravel()
        precisions = _PRIOR_ROWS / np.maximum(prior, 1) ** 2

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(_weighted_sum(point.reshape(-1, 2), scores, ends), axis=0)
            errors = (np.exp(logs) - truth) * row_weights
            gradient = (np.einsum("skn,kn->sn", scores, errors) @ ends.T).ravel()
            shift = point - prior
            loss = precisions @ shift**2 / 2 - (logs * truth).sum(axis=0) @ row_weights
            return loss / len(labels), (gradient + precisions * shift) / len(labels)

        bounds = [(0, None)] * len(prior)
        result = optimize.minimize(objective, prior, jac=True, bounds=bounds, tol=_TOLERANCE)
        self.weights = result.x.reshape(-1, 2)
        self.loss = result.fun
        return self

    def probabilities(self, scores: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """(n_rows, n_classes)"""
        return softmax(_weighted_sum(self.weights, scores, _ends(missing)), axis=0).T


def _ends(missing: np.ndarray) -> np.ndarray:
    """(2, n_rows): how near each row is to a complete one, and to an empty one."""
    return np.array([1 - missing, missing])


def _weighted_sum(weights: np.ndarray, scores: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.einsum("sn,skn->kn", weights @ ends, scores)
