"""Eq. 3, the least l1 norm within a residual, as a search for the penalty that gives it."""

import numpy as np

from .batch import Batch
from .working_set import ALPHA, ENERGY, GAP, SLOPE, SOLVED

_SMALLEST_PENALTY = 1e-10  # of the largest useful one; below it gradients are rounding noise
_BAND = 1e-9  # the residual may end this far inside epsilon, relatively
_ZERO = 1e-6  # of the row's norm: how far the least residual may exceed epsilon and still meet it
_MOST_PENALTIES = 100


def solve_within(batch: Batch, epsilon: np.ndarray, ridge: float, max_iter: int) -> None:
    """Newton's method on alpha^2, in which the squared residual is piecewise linear.

    Leaves Eq. 3's own duality gap in the status: infinite where epsilon cannot be met.
    """
    status, high = batch.status, batch.largest_penalty()
    low, floor = np.zeros_like(high), _SMALLEST_PENALTY * high
    band = np.maximum(epsilon * _BAND, 1e-13 * batch.sizes) / 2
    goal = np.maximum(epsilon - band, 0)
    status[:, ALPHA], status[:, SOLVED] = high, True
    rows = np.flatnonzero((batch.sizes > epsilon) & (high > 0))
    searched = rows
    for _ in range(_MOST_PENALTIES):
        if not len(rows):
            break
        alpha, energy, slope = (status[rows, field] for field in (ALPHA, ENERGY, SLOPE))
        step = (energy - goal[rows] ** 2) / np.maximum(slope, 1e-200 * energy + 1e-300)
        newton = np.maximum(np.sqrt(np.maximum(alpha**2 - step, alpha**2 / 400)), floor[rows])
        inside = (low[rows] < newton) & (newton < high[rows])
        alpha = np.where(inside, newton, np.maximum((low[rows] + high[rows]) / 2, floor[rows]))
        batch.solve(rows, alpha, ridge * alpha, max_iter)
        excess = np.sqrt(status[rows, ENERGY]) - goal[rows]
        high[rows] = np.where(excess > 0, alpha, high[rows])
        low[rows] = np.where(excess > 0, low[rows], alpha)
        settled = (np.abs(excess) <= band[rows]) | (high[rows] <= floor[rows])
        settled |= (excess < 0) & (high[rows] - low[rows] <= _BAND * high[rows])
        rows = rows[~settled & (status[rows, SOLVED] != 0)]
    status[rows, SOLVED] = False

    # The penalised problem, divided by alpha, is Eq. 3's Lagrangian.
    slack = (epsilon[searched] ** 2 - status[searched, ENERGY]) / 2
    status[searched, GAP] = np.maximum(status[searched, GAP] + slack, 0) / status[searched, ALPHA]
    status[np.sqrt(status[:, ENERGY]) > epsilon + _ZERO * batch.sizes, GAP] = np.inf
