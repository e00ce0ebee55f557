"""How far a row goes towards its working set's optimum, which ignores the bounds it is within."""

from typing import Any

import numpy as np

from ...runtime.compiling import helper
from .problem import FIT, WEIGHT, misfit, residual_error

_STEP_PRECISION = 0.01  # relative; the next round mends the rest
_MOST_BISECTIONS = 100  # past float64's precision; the row then stays put


@helper
def _objective_and_slope(
    cells: np.ndarray,
    new_fit: np.ndarray,
    coef: np.ndarray,
    new_coef: np.ndarray,
    step: float,
    status: Any,
) -> tuple[float, float]:
    """At `step` of the way from the old coefficients and fit to the new."""
    objective = 0.0
    slope = 0.0
    for cell in range(len(new_fit)):
        difference = misfit(cells, cell, (1 - step) * cells[FIT, cell] + step * new_fit[cell])
        objective += cells[WEIGHT, cell] * difference * difference / 2
        slope -= cells[WEIGHT, cell] * difference * (new_fit[cell] - cells[FIT, cell])
    for j in range(len(coef)):
        value = (1 - step) * coef[j] + step * new_coef[j]
        objective += status.alpha * abs(value) + status.ridge * value * value / 2
        slope += (np.copysign(status.alpha, value) + status.ridge * value) * (new_coef[j] - coef[j])
    return objective, slope


@helper
def step_length(
    cells: np.ndarray, new_fit: np.ndarray, coef: np.ndarray, new_coef: np.ndarray, status: Any
) -> float:
    """The whole way if that is no worse, or else just past the best point on the way.

    Stopping short of that point could stop short of a bound, and the next round would then ignore
    that bound again.
    """
    noise = residual_error(status)
    acceptable = status.objective + noise * (np.sqrt(status.objective) + noise)
    low = 0.0
    high = 1.0
    objective_at_high, _ = _objective_and_slope(cells, new_fit, coef, new_coef, high, status)
    if objective_at_high <= acceptable:
        return high
    for _ in range(_MOST_BISECTIONS):
        middle = (low + high) / 2
        objective, slope = _objective_and_slope(cells, new_fit, coef, new_coef, middle, status)
        if slope < 0:
            low = middle
        else:
            high = middle
            objective_at_high = objective
        if high - low < _STEP_PRECISION * high and objective_at_high <= acceptable:
            return high
    return 0.0
