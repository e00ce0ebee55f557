"""One row's problem as the kernels hold it: its cells, its status and its objective."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from ...runtime.buffers import read_only
from ...runtime.compiling import helper, kernel

EPSILON = np.finfo(np.float64).eps
# Optimality holds to this share of alpha; rounding in a well-posed problem stays below it.
RELATIVE_TOLERANCE = 1e-10
_FIT_ROUNDING = 16 * EPSILON  # of the size of the terms that a fit sums

# The planes of a row's cells. A bounded cell counts only while the fit exceeds its target.
TARGET, WEIGHT, IS_BOUND, FIT, N_PLANES = range(5)
STATUS = np.dtype(
    [
        ("unit", float),  # the row was divided by this power of two, to keep squares in range
        ("row_norm", float),  # the residual of all-zero coefficients
        ("n_cells", np.intp),  # observed or bounded
        ("largest_weight", float),
        ("alpha", float),
        ("ridge", float),
        ("squared_residual", float),
        ("fit_size", float),  # the sum of |coefficient| * |atom|, which sets the rounding error
        ("slope", float),  # d(squared_residual) / d(alpha^2)
        ("outside_gradient", float),  # bounds that of every atom outside the working set
        ("objective", float),
        ("dual_gap", float),
        ("n_active", np.intp),
        ("n_cached", np.intp),  # active atoms whose Gram matrix is kept from the last round
        ("has_violator", bool),  # whether new atoms joined the working set in this round
        ("stopped_short", bool),  # whether the last step went only part of the way
        ("is_solved", bool),
    ],
    align=True,
)


@register_jitable
def residual_error(status: Any) -> float:
    """How far rounding may have moved the residual, in norm."""
    return _FIT_ROUNDING * (status.row_norm + status.fit_size)


@helper
def product_error(status: Any) -> float:
    """How far rounding may move a unit atom's product with the residual."""
    return (status.n_cells + 4) * EPSILON * np.sqrt(status.squared_residual)


@helper
def misfit(cells: np.ndarray, cell: int, fit: float) -> float:
    difference = cells[TARGET, cell] - fit
    is_within_bound = (cells[IS_BOUND, cell] != 0) & (difference > 0)
    return 0.0 if is_within_bound else difference


@helper
def update_residual(cells: np.ndarray, residual: np.ndarray, status: Any) -> None:
    """residual = weight * misfit. The cached Gram matrix lapses if other bounds now count."""
    squared_residual = 0.0
    n_switched = 0
    for cell in range(len(residual)):
        difference = misfit(cells, cell, cells[FIT, cell])
        weighted = cells[WEIGHT, cell] * difference
        n_switched += (cells[IS_BOUND, cell] != 0) & ((weighted == 0) != (residual[cell] == 0))
        residual[cell] = weighted
        squared_residual += weighted * difference
    status.squared_residual = squared_residual
    if n_switched:
        status.n_cached = 0


@helper
def _read_cells(x: np.ndarray, weights: np.ndarray, upper: np.ndarray, cells: np.ndarray) -> None:
    for cell in range(len(x)):
        is_observed = (x[cell] == x[cell]) & (weights[cell] > 0)
        is_bound = (not is_observed) & (upper[cell] < np.inf)
        bound = upper[cell] if is_bound else 0.0
        cells[TARGET, cell] = x[cell] if is_observed else bound
        cells[WEIGHT, cell] = weights[cell] if is_observed else is_bound
        cells[IS_BOUND, cell] = is_bound


@kernel
def _fill_rows(
    X: np.ndarray,
    weights: np.ndarray,
    upper: np.ndarray,
    cells: np.ndarray,
    residuals: np.ndarray,
    statuses: np.ndarray,
) -> None:
    for row in range(len(X)):
        own = cells[row]
        status = statuses[row]
        _read_cells(X[row], weights[row % len(weights)], upper[row % len(upper)], own)
        largest = 0.0
        largest_weight = 0.0
        n_cells = 0
        for cell in range(X.shape[1]):
            largest = max(largest, abs(misfit(own, cell, 0.0)))
            largest_weight = max(largest_weight, own[WEIGHT, cell])
            n_cells += own[WEIGHT, cell] > 0
        status.n_cells = n_cells
        status.largest_weight = largest_weight
        status.unit = np.exp2(np.floor(np.log2(largest))) if largest > 0 else 1.0
        targets = own[TARGET]
        unit = status.unit
        for cell in range(len(targets)):
            targets[cell] /= unit
        update_residual(own, residuals[row], status)
        status.row_norm = np.sqrt(status.squared_residual)


def start_rows(
    X: np.ndarray, weights: np.ndarray, upper: np.ndarray, n_features: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's status, cells and residual at zero coefficients, padded to `n_features`.

    `weights` and `upper` have one row for each row of X, or one for all.
    """
    statuses = np.zeros(len(X), STATUS)
    cells = np.zeros((len(X), N_PLANES, n_features))
    residuals = np.zeros((len(X), n_features))
    _fill_rows(read_only(X), read_only(weights), read_only(upper), cells, residuals, statuses)
    return statuses, cells, residuals
