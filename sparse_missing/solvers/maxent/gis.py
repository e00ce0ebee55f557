"""Generalised iterative scaling, and the stopping rule in Figure 1 of Zhao et al."""

import numpy as np

from ...runtime.progress import progress
from .loglinear import Expectations, Iteration, Problem, Solution, Weights

# Added to expectations, so that a pair that never occurs gets a finite weight.
_LEAST_EXPECTATION = 1e-12
# A smaller rise in accuracy is rounding: one row in a billion is larger.
_LEAST_RISE = 1e-12


def gis(problem: Problem, k: int, max_iter: int, tol: float | None) -> Solution:
    """Fit rows whose features sum to at most k.

    It stops once every expectation is within `tol` of the data's. With no `tol` it stops as the
    paper does, when training accuracy no longer rises.
    """
    weights = problem.zeros()
    empirical = problem.expect(problem.truth())
    expected = problem.expect(problem.probabilities(weights))
    history: list[Iteration] = []
    for _ in progress(range(max_iter), "GIS"):
        weights = _scale(weights, empirical, expected, k)
        probabilities = problem.probabilities(weights)
        expected = problem.expect(probabilities)
        excess = Expectations(
            expected.features - empirical.features, expected.slack - empirical.slack
        )
        history.append(Iteration(*problem.judge(probabilities), excess.largest()))
        has_ended = _accuracy_stalled(history) if tol is None else excess.largest() < tol
        if has_ended:
            return Solution(weights, history, converged=True)
    return Solution(weights, history, converged=False)


def _scale(weights: Weights, empirical: Expectations, expected: Expectations, k: int) -> Weights:
    """The GIS update: each weight moves by log(empirical expectation / model's) / k."""

    def step(wanted: np.ndarray | float, found: np.ndarray | float) -> np.ndarray:
        return np.log((wanted + _LEAST_EXPECTATION) / (found + _LEAST_EXPECTATION)) / k

    return Weights(
        features=weights.features + step(empirical.features, expected.features),
        bias=weights.bias,
        slack=weights.slack + float(step(empirical.slack, expected.slack)),
    )


def _accuracy_stalled(history: list[Iteration]) -> bool:
    return len(history) > 1 and history[-1].accuracy <= history[-2].accuracy + _LEAST_RISE
