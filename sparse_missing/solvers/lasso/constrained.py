"""Eq. 3, the least l1 norm within a residual, as a search for the penalty that gives it."""

import numpy as np

from .batch import Batch
from .problem import residual_error

_SMALLEST_PENALTY = 1e-10  # of the largest useful one; below it gradients are rounding noise
_RESIDUAL_BAND = 1e-9  # of epsilon: how far inside it the residual may end
_NARROWEST_BAND = 1e-13  # of the row's norm, which is about the residual's own rounding
_NEARBY_BANDS = 1000  # from this near, Newton's method needs one step
_FEASIBILITY = 1e-6  # of the row's norm: the least residual may exceed epsilon by this and meet it
_FASTEST_FALL = 20  # of alpha in one step, so that each solve starts near its answer
_MOST_PENALTIES = 200  # enough to cross float64's range at that pace, and then to bisect


def solve_within(batch: Batch, epsilon: np.ndarray, ridge: np.ndarray, max_iter: int) -> None:
    """Newton's method on alpha^2, in which the squared residual is piecewise linear.

    The penalised problem with a ridge of ridge * alpha, divided by alpha, is Eq. 3's Lagrangian.
    """
    status = batch.status
    high = batch.largest_penalty()
    low = np.zeros_like(high)
    floor = _smallest_penalty(high, status["row_norm"], ridge)
    band = np.maximum(_RESIDUAL_BAND * epsilon, _NARROWEST_BAND * status["row_norm"]) / 2
    status["alpha"] = high
    status["is_solved"] = True
    rows = np.flatnonzero((status["row_norm"] > epsilon) & (high > 0))
    for _ in range(_MOST_PENALTIES):
        if not len(rows):
            return
        goal = np.maximum(epsilon[rows] - band[rows], 0)
        newton = np.maximum(_newton_step(status[rows], goal), floor[rows])
        bisection = np.maximum((low[rows] + high[rows]) / 2, floor[rows])
        alpha = np.where((low[rows] < newton) & (newton < high[rows]), newton, bisection)
        before = status["squared_residual"][rows]
        batch.solve(rows, alpha, ridge[rows] * alpha, max_iter)

        excess = np.sqrt(status["squared_residual"][rows]) - goal
        high[rows] = np.where(excess > 0, alpha, high[rows])
        low[rows] = np.where(excess > 0, low[rows], alpha)
        is_met = abs(excess) <= band[rows]
        is_out_of_reach = high[rows] <= floor[rows]
        is_bracketed = (excess < 0) & (high[rows] - low[rows] <= _RESIDUAL_BAND * high[rows])
        # A change of alpha within the solver's tolerance moves nothing: that band is too narrow.
        is_unmoved = status["squared_residual"][rows] == before
        stalled = rows[is_unmoved & (abs(excess) < _NEARBY_BANDS * band[rows])]
        band[stalled] *= 2
        low[stalled] = 0
        rows = rows[status["is_solved"][rows] & ~(is_met | is_out_of_reach | is_bracketed)]
    status["is_solved"][rows] = False


def _smallest_penalty(largest: np.ndarray, row_norms: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """The penalty's gradient is alpha * (1 + ridge * coefficient); keep that above rounding."""
    usual_coefficient = row_norms**2 / np.where(largest > 0, largest, 1)
    return _SMALLEST_PENALTY * largest / (1 + ridge * usual_coefficient)


def _newton_step(status: np.ndarray, goal: np.ndarray) -> np.ndarray:
    squared_alpha = status["alpha"] ** 2
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):  # no atom, no slope
        wanted = squared_alpha - (status["squared_residual"] - goal**2) / status["slope"]
    return np.sqrt(np.fmax(wanted, squared_alpha / _FASTEST_FALL**2))


def constrained_gaps(status: np.ndarray, epsilon: np.ndarray) -> np.ndarray:
    """Eq. 3's own duality gap, from the penalised one: infinite where epsilon is not met."""
    residual = np.sqrt(status["squared_residual"])
    gaps = np.zeros(len(status))  # with no coefficient, the objective is zero
    moved = status["n_active"] > 0
    least_residual = np.maximum(residual - residual_error(status), 0)
    slack = (epsilon[moved] ** 2 - least_residual[moved] ** 2) / 2
    gaps[moved] = np.maximum(status["dual_gap"][moved] + slack, 0) / status["alpha"][moved]
    gaps[residual > epsilon + _FEASIBILITY * status["row_norm"]] = np.inf
    return gaps
