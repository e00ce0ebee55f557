"""Duality gaps that rounding cannot make too small.

For any dual point t, the objective is above its minimum by at most

    |residual - t|^2 / 2 + the sum over atoms of (penalty(c) + conjugate(atom . t) - c * atom . t)

Each bound here is one choice of t, with every rounding error counted against it.
"""

from typing import Any

import numpy as np

from ...runtime.compiling import helper
from .active_set import COEF, GRADIENT, NORM, TOLERANCE
from .problem import (
    BLOCK,
    EPSILON,
    IS_BOUND,
    RELATIVE_TOLERANCE,
    RESIDUAL,
    ROOT,
    Row,
    product_error,
    residual_error,
)

# A gap is loose past this share of the objective, plus this share of the objective at zero.
_LOOSE_SHARE = 1e-6
_NEGLIGIBLE_SHARE = 1e-12
# Gradients are updated through the Gram matrix within a round, and so hold only to this share of
# the worst violation at its start. What is left is for the next round.
_ROUND_PRECISION = 1e-7
_SVD_ROUNDING = 8 * EPSILON  # of the largest singular value; smaller ones count as zero
_NEARLY_ACTIVE = 1e-6  # a cosine this close to an atom's limit could cross it when t moves


@helper
def certify(table: np.ndarray, size: int, n_atoms: int, positive: bool, status: Any) -> None:
    """Set the row's objective and gap, whether it is optimal to within rounding, and TOLERANCE."""
    alpha = status.alpha
    ridge = status.ridge
    noise = residual_error(status)
    is_solved = not status.has_violator
    largest_gradient = max(status.outside_gradient, alpha)
    squared_violations = n_atoms * (largest_gradient - alpha) ** 2
    l1 = l2 = least_inner_product = worst_violation = 0.0
    for j in range(size):
        coef = table[COEF, j]
        gradient = table[GRADIENT, j]
        table[TOLERANCE, j] = table[NORM, j] * noise + alpha * RELATIVE_TOLERANCE
        error = table[NORM, j] * product_error(status) + size * EPSILON * (
            alpha + ridge * abs(coef)
        )
        strength = gradient if positive else abs(gradient)
        violation = abs(gradient - np.copysign(alpha, coef)) if coef else max(strength - alpha, 0.0)
        is_solved &= violation <= table[TOLERANCE, j]
        if table[NORM, j] > 0:
            worst_violation = max(worst_violation, violation / table[NORM, j])
        largest_gradient = max(largest_gradient, strength + error)
        squared_violations += (violation + error) ** 2
        l1 += abs(coef)
        l2 += coef * coef
        least_inner_product += coef * gradient - abs(coef) * error
    for j in range(size):
        table[TOLERANCE, j] += _ROUND_PRECISION * worst_violation * table[NORM, j]
    squared_loss = status.squared_residual + ridge * l2

    # t = the residual, shrunk until no gradient exceeds alpha.
    shrink = alpha / largest_gradient if largest_gradient > 0 else 1.0
    distance = (1 - shrink) * np.sqrt(squared_loss) + noise
    gap = distance * distance / 2 + max(alpha * l1 - shrink * least_inner_product, 0.0)
    if ridge > 0:  # t = the residual itself, as a ridge's conjugate is finite everywhere
        gap = min(gap, (noise * noise + squared_violations / ridge) / 2)
    status.objective = squared_loss / 2 + alpha * l1
    status.dual_gap = gap
    status.is_solved = is_solved


def is_loose(statuses: np.ndarray) -> np.ndarray:
    """Which rows' gaps are too wide to vouch for their answer."""
    allowed = _LOOSE_SHARE * statuses["objective"] + _NEGLIGIBLE_SHARE * statuses["row_norm"] ** 2
    return ~(statuses["dual_gap"] <= allowed)


def projected_gap(atoms: np.ndarray, active: np.ndarray, row: Row, positive: bool) -> float:
    """The gap at t = the residual less its projection on the atoms that are at their limit.

    Shrinking the residual proves nothing once alpha is as small as the gradients' rounding. This
    bound needs an SVD, and is infinite if its t is not feasible.
    """
    status, starts, cells = row
    features = (starts[:, None] + np.arange(BLOCK)).ravel()
    counted = np.flatnonzero(cells[ROOT, : len(features)])
    roots = cells[ROOT, counted]
    design = atoms[:, features[counted]] * roots
    misfits = cells[RESIDUAL, counted] / roots
    norms = np.linalg.norm(design, axis=1)
    misfit_norm = np.linalg.norm(misfits)

    def excess(dual_point: np.ndarray) -> np.ndarray:
        gradients = design @ dual_point
        return (gradients if positive else abs(gradients)) - status["alpha"]

    at_limit = excess(misfits) > -_NEARLY_ACTIVE * norms * misfit_norm
    at_limit[active] = True
    at_limit &= norms > 0
    if not at_limit.any():
        return np.inf
    _, singular_values, span = np.linalg.svd(design[at_limit] / norms[at_limit, None], False)
    rank = np.count_nonzero(singular_values > _SVD_ROUNDING * singular_values[0])
    projection = span[:rank].T @ (span[:rank] @ misfits)
    dual_point = misfits - projection
    is_bound = cells[IS_BOUND, counted] != 0
    if (excess(dual_point)[~at_limit] > 0).any() or (dual_point[is_bound] > 0).any():
        return np.inf
    condition = singular_values[0] / singular_values[rank - 1]
    rounding = _SVD_ROUNDING * condition * misfit_norm + residual_error(status)
    objective = status["objective"]
    penalty = objective - status["squared_residual"] / 2
    return (np.linalg.norm(projection) + rounding) ** 2 / 2 + penalty + EPSILON * objective
