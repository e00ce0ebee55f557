"""How far a row goes towards its working set's optimum, which ignores the bounds it is within."""

import numpy as np

from ...runtime.compiling import helper
from ...runtime.lanes import load, total, zeros
from .problem import BLOCK, FIT, WEIGHT, Row, get_block, misfit, residual_error

_STEP_PRECISION = 0.01  # relative; the next round mends the rest
# Of the slope at the end of a step that overshoots. With no gain, two bounds could take turns.
_SUFFICIENT_DECREASE = 1e-3
_MOST_BISECTIONS = 100  # past float64's precision; the row then stays put


@helper
def _objective_and_slope(
    row: Row, new_fit: np.ndarray, coef: np.ndarray, new_coef: np.ndarray, step: float
) -> tuple[float, float]:
    """At `step` of the way from the old coefficients and fit to the new, sloping from below."""
    status, starts, cells = row
    squared_residual = descent = zeros(cells, BLOCK)
    for block in range(len(starts)):
        old = get_block(cells, FIT, block)
        new = load(new_fit, block * BLOCK, BLOCK)
        difference = misfit(cells, block, (1 - step) * old + step * new)
        residual = get_block(cells, WEIGHT, block) * difference
        squared_residual += residual * difference
        descent += residual * (new - old)
    objective = total(squared_residual) / 2
    slope = -total(descent)
    for j in range(len(coef)):
        value = (1 - step) * coef[j] + step * new_coef[j]
        objective += status.alpha * abs(value) + status.ridge * value * value / 2
        penalty_slope = np.copysign(status.alpha, value or coef[j]) + status.ridge * value
        slope += penalty_slope * (new_coef[j] - coef[j])
    return objective, slope


@helper
def step_length(row: Row, new_fit: np.ndarray, coef: np.ndarray, new_coef: np.ndarray) -> float:
    """The whole way if that gains enough, or else just past the best point on the way.

    Stopping short of that point could stop short of a bound, and the next round would then ignore
    that bound again.
    """
    status = row.status
    noise = residual_error(status)
    acceptable = status.objective + noise * (np.sqrt(status.objective) + noise)
    low = 0.0
    high = 1.0
    objective_at_high, slope = _objective_and_slope(row, new_fit, coef, new_coef, high)
    if objective_at_high + _SUFFICIENT_DECREASE * max(slope, 0.0) <= acceptable:
        return high
    for _ in range(_MOST_BISECTIONS):
        middle = (low + high) / 2
        objective, slope = _objective_and_slope(row, new_fit, coef, new_coef, middle)
        if slope < 0:
            low = middle
        else:
            high = middle
            objective_at_high = objective
        if high - low < _STEP_PRECISION * high and objective_at_high <= acceptable:
            return high
    return 0.0
