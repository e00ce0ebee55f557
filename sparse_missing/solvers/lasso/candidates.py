"""The lasso of each row over a few atoms of its own, at no cost in the dictionary's size."""

import numpy as np
from scipy import sparse

from ...runtime.compiling import kernel
from .dictionary import Dictionary
from .packing import pack_rows
from .problem import Rows, correlate, get_row
from .working_set import WorkingSets, Workspace, improve

_MOST_MOVES = 100  # one solves a row, unless it has bounds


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
    rows = pack_rows(X, weights, upper)
    statuses = rows.statuses
    statuses["ridge"] = ridge
    statuses["moves_left"] = _MOST_MOVES
    statuses["is_open"] = True
    working_sets = np.array(candidates, np.uintp, order="C")
    coefs = np.zeros(working_sets.shape)
    _solve_rows(
        dictionary.padded,
        rows,
        WorkingSets(working_sets, coefs, gram_caches=np.empty((len(X), 0))),
        float(sparsity),
        bool(positive),
        bool(normalize),
        np.empty(n_atoms),
        Workspace.empty(working_sets.shape[1], n_features),
    )
    is_active = coefs != 0
    row_ends = np.append(0, statuses["n_active"].cumsum())
    entries = coefs[is_active], working_sets[is_active].astype(np.intp), row_ends
    coef = sparse.csr_array(entries, shape=(len(X), n_atoms))
    return coef, statuses["dual_gap"] * statuses["unit"] ** 2


@kernel
def _solve_rows(
    atoms: np.ndarray,
    rows: Rows,
    working_sets: WorkingSets,
    sparsity: float,
    positive: bool,
    normalize: bool,
    scales: np.ndarray,
    workspace: Workspace,
) -> None:
    for index in range(len(rows.statuses)):
        row = get_row(rows, index)
        status = row.status
        working_set = working_sets.atoms[index]
        coef = working_sets.coefs[index]
        gram_cache = working_sets.gram_caches[index]
        for atom in working_set:
            product, norm = correlate(atoms[atom], row, False)
            scales[atom] = 1.0
            if normalize:
                scales[atom] = 1 / norm if norm > 0 else 0.0
            strength = scales[atom] * (product if positive else abs(product))
            status.alpha = max(status.alpha, sparsity * strength)
        while status.is_open:
            improve(atoms, scales, working_set, coef, row, gram_cache, positive, workspace)
        for j in range(status.n_active):
            coef[j] *= scales[working_set[j]] * status.unit
