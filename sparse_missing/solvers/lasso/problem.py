"""One row's problem as the kernels hold it: its cells, its status and its residual.

Cells are handled in blocks of one vector register. A row keeps only the blocks that cover its
observed and bounded cells, so its cost follows those cells and not the length of an atom.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from ...runtime.compiling import helper
from ...runtime.lanes import WIDE_REGISTERS, load, store, total, where, zeros

BLOCK = 8 if WIDE_REGISTERS else 4  # cells in a register
EPSILON = np.finfo(np.float64).eps
# Optimality holds to this share of alpha; rounding in a well-posed problem stays below it.
RELATIVE_TOLERANCE = 1e-10
_FIT_ROUNDING = 16 * EPSILON  # of the size of the terms that a fit sums

# The planes of a row's cells:
TARGET = 0  # the value, or the bound
WEIGHT = 1  # one for a bound
IS_BOUND = 2
FIT = 3
RESIDUAL = 4  # weight times misfit
ROOT = 5  # of the weight; zero for a bound that the fit is within
N_PLANES = 6
STATUS = np.dtype(
    [
        ("unit", float),  # the row was divided by this power of two, to keep squares in range
        ("row_norm", float),  # the residual of all-zero coefficients
        ("n_cells", np.intp),  # observed or bounded
        ("n_blocks", np.intp),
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
        ("moves_left", np.intp),
        ("is_open", bool),  # whether the row is due another round
        ("has_violator", bool),  # whether new atoms joined the working set in this round
        ("stopped_short", bool),  # whether the last step went only part of the way
        ("is_solved", bool),
    ],
    align=True,
)


class Row(NamedTuple):
    status: Any
    starts: np.ndarray
    """Where in an atom each block starts."""
    cells: np.ndarray
    """(N_PLANES, room): the blocks, end to end."""


class Rows(NamedTuple):
    """As `Row`, with the row as the first axis."""

    statuses: np.ndarray
    starts: np.ndarray
    cells: np.ndarray


@numba.njit(inline="always")  # a call would return a copy of the status
def get_row(rows: Rows, index: int) -> Row:
    status = rows.statuses[index]
    return Row(status, rows.starts[index, : status["n_blocks"]], rows.cells[index])


@register_jitable
def residual_error(status: Any) -> float:
    """How far rounding may have moved the residual, in norm."""
    return _FIT_ROUNDING * (status["row_norm"] + status["fit_size"])


@helper
def product_error(status: Any) -> float:
    """How far rounding may move a unit atom's product with the residual."""
    return (status.n_cells + 4) * EPSILON * np.sqrt(status.squared_residual)


@helper
def get_block(cells: np.ndarray, plane: int, block: int) -> Any:
    return load(cells, plane * cells.shape[1] + block * BLOCK, BLOCK)


@helper
def set_block(cells: np.ndarray, plane: int, block: int, values: Any) -> None:
    store(values, cells, plane * cells.shape[1] + block * BLOCK)


@helper
def misfit(cells: np.ndarray, block: int, fit: Any) -> Any:
    difference = get_block(cells, TARGET, block) - fit
    is_within_bound = (get_block(cells, IS_BOUND, block) > 0) & (difference > 0)
    return where(is_within_bound, 0, difference)


@helper
def update_residual(row: Row) -> None:
    """From the fit. The cached Gram matrix lapses if other bounds now count."""
    status, starts, cells = row
    squared_residual = n_switched = zeros(cells, BLOCK)
    for block in range(len(starts)):
        difference = misfit(cells, block, get_block(cells, FIT, block))
        residual = get_block(cells, WEIGHT, block) * difference
        set_block(cells, RESIDUAL, block, residual)
        squared_residual += residual * difference

        old_root = get_block(cells, ROOT, block)
        is_bound = get_block(cells, IS_BOUND, block)
        root = (1 - is_bound) * old_root + where(difference < 0, is_bound, 0)
        set_block(cells, ROOT, block, root)
        n_switched += where(root == old_root, 0, 1)
    status.squared_residual = total(squared_residual)
    if total(n_switched) > 0:
        status.n_cached = 0


@helper
def correlate(atom: np.ndarray, row: Row, with_bounds: bool) -> tuple[float, float]:
    """The atom's product with the residual, and its weighted norm over the row's cells."""
    _, starts, cells = row
    product = squared_norm = zeros(cells, BLOCK)
    for block in range(len(starts)):
        values = load(atom, starts[block], BLOCK)
        weight = get_block(cells, WEIGHT, block)
        if not with_bounds:
            weight -= get_block(cells, IS_BOUND, block)
        product += values * get_block(cells, RESIDUAL, block)
        squared_norm += values * values * weight
    return total(product), np.sqrt(total(squared_norm))
