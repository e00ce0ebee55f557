"""One round for each row: certify it, or add the strongest violators and solve again."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from ...runtime.buffers import aligned_empty, round_up
from ...runtime.compiling import helper, kernel
from . import active_set, gram
from .active_set import COEF, GRADIENT, NORM, TOLERANCE
from .duality import certify
from .gram import BLOCK, PANEL
from .line_search import step_length
from .problem import FIT, IS_BOUND, WEIGHT, update_residual
from .selection import N_BUCKETS, Scaling, select_violators

_NEW_ATOMS = 16  # may join in a round: fewer take more rounds, more make each round dearer
_PREFETCH_AHEAD = 2  # atoms; about the time that memory takes to deliver one


class RowArrays(NamedTuple):
    """What is kept from round to round. The first axis of each array is the row."""

    statuses: np.ndarray
    cells: np.ndarray
    residuals: np.ndarray
    """Weight times misfit."""
    working_sets: np.ndarray
    """Atoms' indices, the active ones first."""
    coefs: np.ndarray
    gram_caches: np.ndarray


class Workspace(NamedTuple):
    """Room for one row's round, since kernels do not allocate."""

    indices: np.ndarray
    vectors: np.ndarray
    table: np.ndarray
    copies: np.ndarray
    products: np.ndarray
    basis: np.ndarray
    bucket_bounds: np.ndarray

    @classmethod
    def empty(cls, n_atoms: int, n_features: int) -> "Workspace":
        """For working sets of up to `n_atoms`."""
        width = round_up(n_features, BLOCK)
        longest = round_up(max(n_atoms, width), BLOCK)
        return cls(
            indices=np.empty(longest, np.intp),
            vectors=aligned_empty((3, longest)),
            table=aligned_empty((active_set.N_TABLE_ROWS, round_up(n_atoms, BLOCK))),
            copies=aligned_empty((n_atoms * width,)),
            products=aligned_empty((n_atoms * n_atoms,)),
            basis=aligned_empty(((n_atoms + 1) * (2 * n_atoms + active_set.STRIP),)),
            bucket_bounds=aligned_empty((2, N_BUCKETS), np.float32),
        )


@register_jitable
def working_set_size(n_active: int) -> int:
    """The most atoms in the next working set. A large one grows by half, to keep rounds few."""
    n_new = max(_NEW_ATOMS, n_active // 2)
    return (n_active + n_new) // PANEL * PANEL


@helper
def _tabulate(
    atoms: np.ndarray,
    scales: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    cells: np.ndarray,
    residual: np.ndarray,
    ridge: float,
    workspace: Workspace,
) -> int:
    """Copy and measure the working set over the observed cells and the bounds now exceeded.

    Returns the width of a copy.
    """
    counted = workspace.vectors[0, : len(residual)]
    roots = workspace.vectors[1]
    misfits = workspace.vectors[2]
    table = workspace.table
    for cell in range(len(residual)):
        is_within_bound = (cells[IS_BOUND, cell] != 0) & (residual[cell] == 0)
        counted[cell] = 0.0 if is_within_bound else cells[WEIGHT, cell]
    blocks = workspace.indices[: gram.find_blocks(counted, workspace.indices)]
    gram.pack(counted, residual, blocks, roots, misfits)
    width = len(blocks) * BLOCK
    for j in range(len(working_set)):
        atom = working_set[j]
        upcoming = atoms[working_set[min(j + _PREFETCH_AHEAD, len(working_set) - 1)]]
        copy = workspace.copies[j * width :]
        product, norm = gram.gather(
            atoms[atom], scales[atom], upcoming, blocks, roots, misfits, copy
        )
        table[COEF, j] = coef[j]
        table[NORM, j] = norm
        table[GRADIENT, j] = product - ridge * coef[j]
    return width


@helper
def _pad(copies: np.ndarray, table: np.ndarray, size: int, width: int) -> int:
    """Fill the last panel with atoms that can never enter."""
    padded_size = round_up(size, PANEL)
    for j in range(size, padded_size):
        table[COEF, j] = table[GRADIENT, j] = table[TOLERANCE, j] = 0.0
    for cell in range(size * width, padded_size * width):
        copies[cell] = 0.0
    return padded_size


@helper
def _move(
    atoms: np.ndarray,
    scales: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    cells: np.ndarray,
    status: Any,
    workspace: Workspace,
) -> None:
    """Go to the working set's optimum, or part of the way if that crosses too many bounds."""
    new_coef = workspace.table[COEF]
    new_fit = workspace.vectors[0, : cells.shape[1]]
    blocks = workspace.indices[: gram.find_blocks(cells[WEIGHT], workspace.indices)]
    for cell in range(len(new_fit)):
        new_fit[cell] = 0.0
    for j in range(len(working_set)):
        if new_coef[j] != 0 and len(blocks):
            atom = working_set[j]
            gram.accumulate(new_coef[j] * scales[atom], atoms[atom], blocks, new_fit)
    step = step_length(cells, new_fit, coef, new_coef, status)
    status.stopped_short = step < 1
    if step == 0:
        return
    for j in range(len(coef)):
        coef[j] = (1 - step) * coef[j] + step * new_coef[j]
    for cell in range(len(new_fit)):
        cells[FIT, cell] = (1 - step) * cells[FIT, cell] + step * new_fit[cell]


@helper
def _keep_active(
    working_set: np.ndarray, coef: np.ndarray, norms: np.ndarray, status: Any, places: np.ndarray
) -> None:
    """Move the atoms with a coefficient to the front. `places` gets where they were."""
    n_active = 0
    fit_size = 0.0
    for j in range(len(working_set)):
        if coef[j] != 0:
            fit_size += abs(coef[j]) * norms[j]
            working_set[n_active], working_set[j] = working_set[j], working_set[n_active]
            coef[n_active], coef[j] = coef[j], coef[n_active]
            places[n_active] = j
            n_active += 1
    status.n_active = n_active
    status.fit_size = fit_size


@helper
def improve(
    atoms: np.ndarray,
    scales: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    cells: np.ndarray,
    residual: np.ndarray,
    gram_cache: np.ndarray,
    status: Any,
    positive: bool,
    may_move: bool,
    workspace: Workspace,
) -> None:
    """Certify the row as it stands, or else move it to its working set's optimum."""
    table = workspace.table
    width = _tabulate(atoms, scales, working_set, coef, cells, residual, status.ridge, workspace)
    certify(table, len(coef), len(atoms), positive, status)
    if status.is_solved or not may_move:
        return
    size = _pad(workspace.copies, table, len(coef), width)
    products = workspace.products
    gram.multiply(workspace.copies, width, size, gram_cache, status.n_cached, products)
    status.slope = active_set.minimise(products, workspace.basis, table, size, status, positive)
    _move(atoms, scales, working_set, coef, cells, status, workspace)
    _keep_active(working_set, coef, table[NORM], status, workspace.indices)
    places = workspace.indices[: status.n_active]
    status.n_cached = gram.remember(products, size, places, gram_cache)
    update_residual(cells, residual, status)


@kernel
def advance(
    atoms: np.ndarray,
    scaling: Scaling,
    arrays: RowArrays,
    rows: np.ndarray,
    cosines: np.ndarray,
    positive: bool,
    may_move: bool,
    workspace: Workspace,
) -> None:
    """One round for each of `rows`, whose residuals have these `cosines` with the atoms."""
    for place in range(len(rows)):
        row = rows[place]
        status = arrays.statuses[row]
        cells = arrays.cells[row]
        residual = arrays.residuals[row]
        scaling_row = row % len(scaling.scales)
        scales = scaling.scales[scaling_row]

        n_active = status.n_active
        for j in range(n_active):
            cosines[place, arrays.working_sets[row, j]] = np.nan
        n_new = select_violators(
            atoms,
            scales,
            scaling.gains[scaling_row],
            scaling.largest_norms[scaling_row],
            cosines[place],
            residual,
            cells[WEIGHT],
            status,
            positive,
            arrays.working_sets[row, n_active : working_set_size(n_active)],
            workspace.vectors[0],
            workspace.bucket_bounds,
        )
        working_set = arrays.working_sets[row, : n_active + n_new]
        coef = arrays.coefs[row, : n_active + n_new]
        for j in range(n_active, len(coef)):
            coef[j] = 0.0
        improve(
            atoms,
            scales,
            working_set,
            coef,
            cells,
            residual,
            arrays.gram_caches[row],
            status,
            positive,
            may_move,
            workspace,
        )
