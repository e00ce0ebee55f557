"""One row over one working set of atoms: certify it, or move it to their optimum."""

from typing import Any, NamedTuple

import numpy as np

from ...runtime.buffers import aligned_empty, aligned_zeros, count_blocks, round_up
from ...runtime.compiling import helper
from ...runtime.lanes import load, store, zeros
from . import active_set, gram
from .active_set import COEF, GRADIENT, NORM, STRIP, TOLERANCE
from .duality import certify
from .line_search import step_length
from .problem import BLOCK, FIT, Row, get_block, set_block, update_residual


class WorkingSets(NamedTuple):
    """What each row keeps from round to round. The first axis of each array is the row."""

    atoms: np.ndarray
    """Their indices, the active ones first."""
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

    @classmethod
    def empty(cls, n_atoms: int, n_features: int) -> "Workspace":
        """For working sets of up to `n_atoms`."""
        n_cells = round_up(n_features, BLOCK)
        width = round_up(n_atoms, STRIP)
        # Padding is computed with the rest and then ignored; zeros keep it from being subnormal.
        return cls(
            indices=np.empty(max(width, count_blocks(n_features, BLOCK)), np.uint32),
            vectors=aligned_empty((3, max(width, n_cells))),
            table=aligned_zeros((active_set.N_TABLE_ROWS, width)),
            copies=aligned_empty((width * n_cells,)),
            products=aligned_zeros((width * width,)),
            basis=aligned_empty((width * width,)),
        )


@helper
def _tabulate(
    atoms: np.ndarray,
    scales: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    row: Row,
    workspace: Workspace,
) -> int:
    """Copy and measure the working set over the observed cells and the bounds now exceeded.

    Returns the length of a copy.
    """
    roots = workspace.vectors[0]
    misfits = workspace.vectors[1]
    sums = workspace.vectors[2]
    table = workspace.table
    starts = workspace.indices[: gram.pack_counted(row, workspace.indices, roots, misfits)]
    n_cells = len(starts) * BLOCK
    last = len(working_set) - 1
    for j in range(0, len(working_set), 2):
        pair = working_set[j], working_set[min(j + 1, last)]
        upcoming = working_set[min(j + 2, last)], working_set[min(j + 3, last)]
        copies = workspace.copies[j * n_cells :]
        measures = gram.gather_pair(atoms, scales, pair, upcoming, starts, roots, misfits, copies)
        store(measures, sums, 0)
        table[GRADIENT, j], table[GRADIENT, j + 1] = sums[0], sums[1]
        table[NORM, j], table[NORM, j + 1] = sums[2], sums[3]
    ridge = row.status.ridge
    for j in range(len(working_set)):
        table[COEF, j] = coef[j]
        table[NORM, j] = np.sqrt(table[NORM, j])
        table[GRADIENT, j] -= ridge * coef[j]
    return n_cells


@helper
def _pad(table: np.ndarray, size: int) -> int:
    """Fill the last strip with atoms that can never enter. Returns the padded size."""
    width = round_up(size, STRIP)
    for j in range(size, width):
        table[COEF, j] = table[GRADIENT, j] = 0.0
        table[TOLERANCE, j] = np.inf
    return width


@helper
def _sum_atoms(
    atoms: np.ndarray,
    scales: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    starts: np.ndarray,
    fit: np.ndarray,
    used: np.ndarray,
) -> None:
    """fit = the scaled atoms times their coefficients, in these blocks, two atoms a pass."""
    n_used = 0
    for j in range(len(working_set)):
        used[n_used] = j
        n_used += coef[j] != 0
    for block in range(len(starts)):
        store(zeros(fit, BLOCK), fit, block * BLOCK)
    for k in range(0, n_used, 2):
        first = used[k]
        second = used[min(k + 1, n_used - 1)]
        atom0 = atoms[working_set[first]]
        atom1 = atoms[working_set[second]]
        value0 = coef[first] * scales[working_set[first]]
        value1 = coef[second] * scales[working_set[second]] if second != first else 0.0
        for block in range(len(starts)):
            sums = load(fit, block * BLOCK, BLOCK)
            sums += value0 * load(atom0, starts[block], BLOCK)
            sums += value1 * load(atom1, starts[block], BLOCK)
            store(sums, fit, block * BLOCK)


@helper
def _move(
    atoms: np.ndarray,
    scales: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    row: Row,
    workspace: Workspace,
) -> None:
    """Go to the working set's optimum, or part of the way if that crosses too many bounds."""
    status, starts, cells = row
    new_coef = workspace.table[COEF]
    new_fit = workspace.vectors[0]
    _sum_atoms(atoms, scales, working_set, new_coef, starts, new_fit, workspace.indices)
    step = step_length(row, new_fit, coef, new_coef)
    status.stopped_short = step < 1
    if step == 0:
        return
    for j in range(len(coef)):
        coef[j] = (1 - step) * coef[j] + step * new_coef[j]
    for block in range(len(starts)):
        fit = (1 - step) * get_block(cells, FIT, block) + step * load(new_fit, block * BLOCK, BLOCK)
        set_block(cells, FIT, block, fit)


@helper
def _keep_active(
    working_set: np.ndarray, coef: np.ndarray, norms: np.ndarray, status: Any, places: np.ndarray
) -> None:
    """Move the atoms with a coefficient to the front. `places` gets where they were."""
    n_active = np.uintp(0)
    fit_size = 0.0
    for j in range(len(working_set)):
        is_active = coef[j] != 0
        fit_size += abs(coef[j]) * norms[j]
        working_set[n_active], working_set[j] = working_set[j], working_set[n_active]
        coef[n_active], coef[j] = coef[j], coef[n_active]
        places[n_active] = j
        n_active += np.uintp(is_active)
    status.n_active = n_active
    status.fit_size = fit_size


@helper
def improve(
    atoms: np.ndarray,
    scales: np.ndarray,
    working_set: np.ndarray,
    coef: np.ndarray,
    row: Row,
    gram_cache: np.ndarray,
    positive: bool,
    workspace: Workspace,
) -> None:
    """Certify the row. Close it if it is solved or out of moves, or else move it."""
    status = row.status
    table = workspace.table
    size = len(coef)
    n_cells = _tabulate(atoms, scales, working_set, coef, row, workspace)
    certify(table, size, len(atoms), positive, status)
    if status.is_solved or status.moves_left == 0:
        status.is_open = False
        return
    status.moves_left -= 1
    width = _pad(table, size)
    products = workspace.products[: width * width].reshape(width, width)
    basis = workspace.basis[: width * width].reshape(width, width)
    gram.multiply(workspace.copies, n_cells, size, gram_cache, status.n_cached, products)
    status.slope = active_set.minimise(products, basis, table, status, positive)
    _move(atoms, scales, working_set, coef, row, workspace)
    _keep_active(working_set, coef, table[NORM], status, workspace.indices)
    places = workspace.indices[: status.n_active]
    status.n_cached = gram.remember(products, places, gram_cache)
    update_residual(row)
