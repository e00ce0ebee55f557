"""Eq. 4: how well each class's own share of x fits a row's observed cells."""

import numpy as np

from ...runtime.buffers import read_only
from ...runtime.compiling import helper, kernel
from .coding import CodedRows, Coder


def class_residuals(
    coder: Coder, coded: CodedRows, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """‖y − A δ_i(x)‖ for each class i, (n_rows, n_classes), and ‖y‖, (n_rows,)."""
    soft_mask = 1.0 if coded.weights is None else coded.weights
    weights = np.where(np.isnan(coded.features), 0.0, soft_mask)
    bounds = np.inf if coded.upper is None else coded.upper
    targets = np.where(weights > 0, coded.features, bounds)
    squared_residuals = np.empty((len(targets), n_classes))
    squared_norms = np.empty(len(targets))
    _measure_classes(
        coder.dictionary.atoms,
        read_only(coded.coef.indptr, np.intp),
        read_only(coded.coef.indices, np.intp),
        read_only(coder.exemplars.labels[coded.coef.indices], np.intp),
        read_only(coded.coef.data),
        read_only(targets),
        read_only(weights),
        np.empty(targets.shape[1]),
        squared_residuals,
        squared_norms,
    )
    return np.sqrt(squared_residuals), np.sqrt(squared_norms)


@helper
def _take_misfit(fit: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
    """The squared residual. `fit` is left at zero.

    A cell of weight zero holds a bound, which counts only where the fit exceeds it.
    """
    total = 0.0
    for cell in range(len(fit)):
        excess = fit[cell] - target[cell]
        past_bound = excess * excess if excess > 0 else 0.0
        total += weight[cell] * excess * excess if weight[cell] > 0 else past_bound
        fit[cell] = 0.0
    return total


@kernel
def _measure_classes(
    atoms: np.ndarray,
    row_starts: np.ndarray,
    active_atoms: np.ndarray,
    active_labels: np.ndarray,
    coef: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    fit: np.ndarray,
    squared_residuals: np.ndarray,
    squared_norms: np.ndarray,
) -> None:
    for cell in range(len(fit)):
        fit[cell] = 0.0
    for row in range(len(targets)):
        squared_norms[row] = _take_misfit(fit, targets[row], weights[row])
        for label in range(squared_residuals.shape[1]):
            is_used = False
            for entry in range(row_starts[row], row_starts[row + 1]):
                if active_labels[entry] == label:
                    is_used = True
                    atom = atoms[active_atoms[entry]]
                    value = coef[entry]
                    for cell in range(len(fit)):
                        fit[cell] += value * atom[cell]
            if is_used:
                squared_residuals[row, label] = _take_misfit(fit, targets[row], weights[row])
            else:
                squared_residuals[row, label] = squared_norms[row]
