"""The most probable weights under a Gaussian prior, by L-BFGS."""

import numpy as np
from scipy import optimize

from ...runtime.progress import progress_counter
from .loglinear import Iteration, Problem, Solution, Weights


class _Coordinates:
    """The weights as one vector, in which the loss curves about equally in every direction.

    Features are centred, which parts them from the bias, and scaled by the loss's curvature when
    all classes are equally likely. A rare level is then fitted as soon as a common one.
    """

    def __init__(self, problem: Problem, precision: float) -> None:
        shares = problem.shares[None]
        self._dtype = problem.design.dtype
        self._n_classes = problem.n_classes
        self._allowed = problem.allowed
        self._means = problem.design.totals(shares)[:, 0].astype(float)
        variances = problem.design.squared().totals(shares)[:, 0] - self._means**2
        curvature = (1 - 1 / problem.n_classes) / problem.n_classes
        self._scales = (curvature * np.maximum(variances, 0) + precision)[:, None] ** -0.5
        self._bias_scale = curvature**-0.5

    def point(self, weights: Weights) -> np.ndarray:
        bias = (weights.bias + self._means @ weights.features) / self._bias_scale
        return np.concatenate([[weights.slack], bias, (weights.features / self._scales).ravel()])

    def weights(self, point: np.ndarray) -> Weights:
        features = point[1 + self._n_classes :].reshape(-1, self._n_classes) * self._scales
        bias = point[1 : 1 + self._n_classes] * self._bias_scale - self._means @ features
        return Weights(features.astype(self._dtype), bias.astype(self._dtype), float(point[0]))

    def gradient(self, by_weight: Weights) -> np.ndarray:
        """The chain rule through `weights`."""
        features = (by_weight.features - np.outer(self._means, by_weight.bias)) * self._scales
        bias = by_weight.bias * self._bias_scale
        return np.concatenate([[by_weight.slack], bias, (features * self._allowed).ravel()])


def lbfgs(
    problem: Problem, variance: float, max_iter: int, tol: float, start: Weights | None = None
) -> Solution:
    """Maximise the log-likelihood less |weights|^2 / (2 * variance). The bias is free."""
    precision = 1 / (variance * problem.row_weights.sum())
    coordinates = _Coordinates(problem, precision)
    evaluations: list[Iteration] = []
    history: list[Iteration] = []

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = coordinates.weights(point)
        probabilities = problem.probabilities(weights)
        fit = problem.judge(probabilities)
        errors = problem.subtract_truth(probabilities)
        excess = problem.expect(errors)
        evaluations.append(Iteration(*fit, excess.largest()))
        size = np.square(weights.features, dtype=float).sum() + weights.slack**2
        by_weight = Weights(
            features=excess.features + precision * weights.features,
            bias=errors @ problem.shares,
            slack=excess.slack + precision * weights.slack,
        )
        loss = precision * size / 2 - evaluations[-1].log_likelihood
        return loss, coordinates.gradient(by_weight)

    with progress_counter("L-BFGS") as advance:

        def record(_: np.ndarray) -> None:
            history.append(evaluations[-1])
            advance()

        result = optimize.minimize(
            objective,
            coordinates.point(start or problem.zeros()),
            jac=True,
            method="L-BFGS-B",
            callback=record,
            options={"maxiter": max_iter, "gtol": tol, "ftol": tol**2},
        )
    return Solution(coordinates.weights(result.x), history or evaluations, result.nit < max_iter)
