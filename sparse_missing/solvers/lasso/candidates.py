"""The lasso of each row over a few atoms of its own, at no cost in the dictionary's size."""

from typing import Any

import numpy as np
from scipy import sparse

from ...runtime.buffers import round_up
from ...runtime.compiling import helper, kernel
from .dictionary import Dictionary
from .gram import PANEL
from .problem import IS_BOUND, WEIGHT, start_rows
from .working_set import Workspace, improve

_MOST_ROUNDS = 100  # one solves a row and one certifies it; only bounds take more


def solve_over_candidates(
    X: np.ndarray,
    dictionary: Dictionary,
    candidates: np.ndarray,
    *,
    sparsity: float,
    ridge: float = 0.0,
    positive: bool = False,
    normalize: bool = False,
    weights: np.ndarray | None = None,
    upper: np.ndarray | None = None,
) -> tuple[sparse.csr_array, np.ndarray]:
    """As `sparse_encode` on one thread, with row i limited to the distinct atoms candidates[i].

    Returns the coefficients over the whole dictionary, and each row's duality gap.
    """
    n_atoms, n_features = dictionary.padded.shape
    weights = np.ones((1, X.shape[1])) if weights is None else weights
    upper = np.full((1, X.shape[1]), np.inf) if upper is None else upper
    statuses, cells, residuals = start_rows(X, weights, upper, n_features)
    statuses["ridge"] = ridge
    working_sets = np.array(candidates, np.uintp, order="C")
    coefs = np.zeros(working_sets.shape)
    _solve_rows(
        dictionary.padded,
        statuses,
        cells,
        residuals,
        working_sets,
        coefs,
        float(sparsity),
        bool(positive),
        bool(normalize),
        np.empty(n_atoms),
        np.empty(0),
        Workspace.empty(round_up(working_sets.shape[1], PANEL), n_features),
    )
    is_active = coefs != 0
    row_ends = np.append(0, statuses["n_active"].cumsum())
    entries = coefs[is_active], working_sets[is_active].astype(np.intp), row_ends
    coef = sparse.csr_array(entries, shape=(len(X), n_atoms))
    return coef, statuses["dual_gap"] * statuses["unit"] ** 2


@helper
def _scale_and_correlate(
    atom: np.ndarray, cells: np.ndarray, residual: np.ndarray, normalize: bool
) -> tuple[float, float]:
    """The atom's scale, and the scaled atom's product with the residual."""
    product = 0.0
    squared_norm = 0.0
    for cell in range(len(atom)):
        product += atom[cell] * residual[cell]
        observed_weight = cells[WEIGHT, cell] - cells[IS_BOUND, cell]
        squared_norm += atom[cell] * atom[cell] * observed_weight
    if not normalize:
        return 1.0, product
    scale = 1 / np.sqrt(squared_norm) if squared_norm > 0 else 0.0
    return scale, scale * product


@kernel
def _solve_rows(
    atoms: np.ndarray,
    statuses: Any,
    cells: np.ndarray,
    residuals: np.ndarray,
    working_sets: np.ndarray,
    coefs: np.ndarray,
    sparsity: float,
    positive: bool,
    normalize: bool,
    scales: np.ndarray,
    gram_cache: np.ndarray,
    workspace: Workspace,
) -> None:
    for row in range(len(statuses)):
        status = statuses[row]
        working_set = working_sets[row]
        coef = coefs[row]
        for atom in working_set:
            scale, product = _scale_and_correlate(
                atoms[atom], cells[row], residuals[row], normalize
            )
            scales[atom] = scale
            status.alpha = max(status.alpha, sparsity * (product if positive else abs(product)))
        for n_rounds in range(_MOST_ROUNDS + 1):
            may_move = n_rounds < _MOST_ROUNDS
            improve(
                atoms,
                scales,
                working_set,
                coef,
                cells[row],
                residuals[row],
                gram_cache,
                status,
                positive,
                may_move,
                workspace,
            )
            if status.is_solved:
                break
        for j in range(status.n_active):
            coef[j] *= scales[working_set[j]] * status.unit
