"""Fitting p(class | row) = exp(score) / Z, where scores are linear in sparse features.

Scores are (n_classes, n_rows) here: NumPy reduces a short leading axis much faster.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import optimize
from scipy.special import softmax

from ...runtime.progress import progress, progress_counter


@dataclass
class Weights:
    features: np.ndarray
    """(n_features, n_classes)"""
    bias: np.ndarray
    slack: float = 0.0
    """The weight of the global compensating feature."""
    history: list[tuple[float, float, float]] = field(default_factory=list)
    """Each iteration's accuracy, log-likelihood and largest error in a feature's expectation."""
    converged: bool = True

    def scores(self, design: Any, slack: np.ndarray | None = None) -> np.ndarray:
        scores = np.add(_product(design, self.features).T, self.bias[:, None], order="C")
        return scores if slack is None else scores + self.slack * slack


@dataclass
class Problem:
    design: Any
    """(n_rows, n_features), sparse or dense."""
    labels: np.ndarray
    n_classes: int
    allowed: np.ndarray | None = None
    """Which (feature, class) pairs have a weight; all by default."""
    slack: np.ndarray | None = None
    """(n_classes, n_rows): the global compensating feature's values."""
    row_weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.truth = (self.labels == np.arange(self.n_classes)[:, None]).astype(self.design.dtype)
        self._true_cells = self.labels * len(self.labels) + np.arange(len(self.labels))
        self._transposed = self.design.T
        rows = np.ones(len(self.labels)) if self.row_weights is None else self.row_weights
        self.shares, self.total = (rows / rows.sum()).astype(self.design.dtype), float(rows.sum())

    def zeros(self) -> Weights:
        shape, dtype = (self.design.shape[1], self.n_classes), self.design.dtype
        return Weights(np.zeros(shape, dtype), np.zeros(self.n_classes, dtype))

    def expect(self, probabilities: np.ndarray) -> tuple[np.ndarray, float]:
        """The expectation of every (feature, class) pair, and of the global feature."""
        mass = probabilities * self.shares
        slack = 0.0 if self.slack is None else float(np.vdot(mass, self.slack))
        return _product(self._transposed, mass.T), slack

    def judge(self, probabilities: np.ndarray) -> tuple[float, float]:
        """Accuracy and mean log-likelihood."""
        of_truth = probabilities.take(self._true_cells)
        right = of_truth >= probabilities.max(axis=0)
        floor = np.finfo(of_truth.dtype).tiny
        return float(right @ self.shares), float(
            np.log(of_truth + floor, dtype=float) @ self.shares
        )


def _product(design: Any, matrix: np.ndarray) -> np.ndarray:
    if isinstance(design, np.ndarray) or matrix.shape[1] > 3:
        return design @ matrix
    return np.array([design @ column for column in matrix.T]).T  # SciPy's faster kernel


def gis(
    problem: Problem, k: int, until_accuracy_stalls: bool, max_iter: int, tol: float
) -> Weights:
    """Generalised iterative scaling, for rows whose features sum to at most k.

    Each weight moves by log(empirical expectation / model expectation) / k.
    """
    weights, tiny = problem.zeros(), 1e-12
    allowed = True if problem.allowed is None else problem.allowed
    wanted, wanted_slack = problem.expect(problem.truth)
    found, found_slack = problem.expect(softmax(weights.scores(problem.design), axis=0))
    last_accuracy, weights.converged = -1.0, False
    for _ in progress(range(max_iter), "GIS"):
        weights.features += allowed * np.log((wanted + tiny) / (found + tiny)) / k
        weights.slack += np.log((wanted_slack + tiny) / (found_slack + tiny)) / k
        probabilities = softmax(weights.scores(problem.design, problem.slack), axis=0)
        found, found_slack = problem.expect(probabilities)
        error = max(abs(allowed * (wanted - found)).max(initial=0), abs(wanted_slack - found_slack))
        accuracy, likelihood = problem.judge(probabilities)
        weights.history.append((accuracy, likelihood, float(error)))
        if accuracy <= last_accuracy + 1e-12 if until_accuracy_stalls else error < tol:
            weights.converged = True
            break
        last_accuracy = accuracy
    return weights


def lbfgs(
    problem: Problem, variance: float, max_iter: int, tol: float, start: Weights | None = None
) -> Weights:
    """Maximise the log-likelihood less |weights|^2 / (2 * variance). The bias is free."""
    weights, n_classes = problem.zeros(), problem.n_classes
    allowed = True if problem.allowed is None else problem.allowed
    strength, latest = 1 / (variance * problem.total), [(0.0, 0.0, 0.0)]

    def unpack(point: np.ndarray) -> None:
        weights.features[:] = point[n_classes + 1 :].reshape(weights.features.shape)
        weights.bias[:], weights.slack = point[1 : n_classes + 1], float(point[0])

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        unpack(point)
        probabilities = softmax(weights.scores(problem.design, problem.slack), axis=0)
        accuracy, likelihood = problem.judge(probabilities)
        probabilities -= problem.truth
        excess, excess_slack = problem.expect(probabilities)
        penalised = point.copy()
        penalised[1 : n_classes + 1] = 0
        gradient = np.concatenate(
            [[excess_slack], probabilities @ problem.shares, (allowed * excess).ravel()]
        )
        latest[0] = accuracy, likelihood, float(abs(gradient).max())
        return strength * (penalised @ penalised) / 2 - likelihood, gradient + strength * penalised

    first = start or weights
    with progress_counter("L-BFGS") as advance:

        def record(_: np.ndarray) -> None:
            weights.history.append(latest[0])
            advance()

        result = optimize.minimize(
            objective,
            np.concatenate([[first.slack], first.bias, first.features.ravel()]),
            jac=True,
            method="L-BFGS-B",
            callback=record,
            options={"maxiter": max_iter, "gtol": tol, "ftol": tol**2},
        )
    unpack(result.x)
    weights.converged = result.nit < max_iter
    return weights
