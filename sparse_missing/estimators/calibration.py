"""Held-out rows, with and without extra gaps, and the pooling of scores that is fitted on them."""

import numpy as np
from scipy import optimize
from scipy.special import log_softmax, softmax

_PRIOR_ROWS = 25.0


def random_gaps(shape: tuple[int, ...], rng: np.random.Generator, most: float = 0.85) -> np.ndarray:
    """Each row loses its own share of cells, from a tenth to `most`."""
    return rng.random(shape) < rng.uniform(0.1, most, (shape[0], 1))


class Pool:
    """p = softmax(sum of weight * score, axis=0), each weight linear in the row's share of gaps.

    Scores are (n_scores, n_classes, n_rows). `usual` holds the weights, for a complete and for an
    empty row, that stand until held-out rows say otherwise.
    """

    def __init__(self, usual: np.ndarray) -> None:
        self.weights = self._usual = np.asarray(usual, float)
        self.loss = np.inf

    def fit(self, scores: np.ndarray, missing: np.ndarray, labels: np.ndarray) -> "Pool":
        truth = labels == np.arange(scores.shape[1])[:, None]
        terms = _terms(scores, missing).reshape(self._usual.size, -1)
        usual, n_rows = self._usual.ravel(), len(labels)
        stiffness = _PRIOR_ROWS / np.maximum(usual, 1) ** 2

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logs, shift = (
                log_softmax((weights @ terms).reshape(truth.shape), axis=0),
                weights - usual,
            )
            gradient = terms @ (np.exp(logs) - truth).ravel() + stiffness * shift
            return (stiffness @ shift**2 / 2 - logs[truth].sum()) / n_rows, gradient / n_rows

        if n_rows:
            bounds = [(0, None)] * len(usual)
            result = optimize.minimize(objective, usual, jac=True, bounds=bounds, tol=1e-7)
            self.weights, self.loss = result.x.reshape(self._usual.shape), result.fun
        return self

    def __call__(self, scores: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """Probabilities, (n_rows, n_classes)."""
        return softmax(np.tensordot(self.weights, _terms(scores, missing)), axis=0).T


def _terms(scores: np.ndarray, missing: np.ndarray) -> np.ndarray:
    return scores[:, None] * np.array([1 - missing, missing])[:, None]
