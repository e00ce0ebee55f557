"""From rows with NaN, weights and bounds to the blocks of cells that the kernels hold."""

import numpy as np

from ...runtime.buffers import aligned_empty, count_blocks, read_only
from ...runtime.compiling import helper, kernel
from ...runtime.lanes import largest, load, maximum, total, where, zeros
from .problem import (
    BLOCK,
    FIT,
    IS_BOUND,
    N_PLANES,
    ROOT,
    STATUS,
    TARGET,
    WEIGHT,
    Row,
    Rows,
    get_block,
    get_row,
    misfit,
    set_block,
    update_residual,
)


def fill_one_block(values: np.ndarray, filler: float) -> np.ndarray:
    """The rows, at least one block long, since the kernels read whole blocks."""
    if (n_lacking := BLOCK - values.shape[1]) > 0:
        values = np.pad(read_only(values), ((0, 0), (0, n_lacking)), constant_values=filler)
    return read_only(values)


def pack_rows(X: np.ndarray, weights: np.ndarray, upper: np.ndarray) -> Rows:
    """At zero coefficients. `weights` and `upper` have a row for each row of X, or one for all."""
    X, weights, upper = (fill_one_block(values, np.nan) for values in (X, weights, upper))
    statuses = np.zeros(len(X), STATUS)
    starts = np.empty((len(X), count_blocks(X.shape[1], BLOCK) + 1), np.uint32)
    _cover_cells(X, weights, upper, statuses, starts)
    room = int(statuses["n_blocks"].max(initial=0)) * BLOCK
    rows = Rows(statuses, starts, aligned_empty((len(X), N_PLANES, room)))
    _fill_rows(X, weights, upper, rows)
    return rows


@kernel
def _cover_cells(
    X: np.ndarray, weights: np.ndarray, upper: np.ndarray, statuses: np.ndarray, starts: np.ndarray
) -> None:
    """Start a block at each cell that counts and is not yet covered. None runs past the end."""
    n_features = X.shape[1]
    for index in range(len(X)):
        x = X[index]
        row_weights = weights[index % len(weights)]
        row_upper = upper[index % len(upper)]
        row_starts = starts[index]
        n_blocks = 0
        cell = 0
        while cell < n_features:
            is_observed = (x[cell] == x[cell]) & (row_weights[cell] > 0)
            if is_observed | (row_upper[cell] < np.inf):
                row_starts[n_blocks] = min(cell, n_features - BLOCK)
                n_blocks += 1
                cell += BLOCK
            else:
                cell += 1
        statuses[index].n_blocks = n_blocks


@helper
def _read_cells(x: np.ndarray, weights: np.ndarray, upper: np.ndarray, row: Row) -> None:
    _, starts, cells = row
    for block in range(len(starts)):
        values = load(x, starts[block], BLOCK)
        weight = load(weights, starts[block], BLOCK)
        is_observed = (values == values) & (weight > 0)
        bound = where(is_observed, np.inf, load(upper, starts[block], BLOCK))
        is_bound = where(bound < np.inf, 1, 0)
        set_block(cells, TARGET, block, where(is_observed, values, where(is_bound > 0, bound, 0)))
        set_block(cells, WEIGHT, block, where(is_observed, weight, is_bound))
        set_block(cells, IS_BOUND, block, is_bound)
        set_block(cells, FIT, block, zeros(cells, BLOCK))
    if len(starts) > 1:  # a cell that the last block repeats must count once
        first = (len(starts) - 1) * BLOCK
        for cell in range(first, first + starts[-2] + BLOCK - starts[-1]):
            cells[TARGET, cell] = cells[WEIGHT, cell] = cells[IS_BOUND, cell] = 0.0


@helper
def _measure(row: Row) -> None:
    status, starts, cells = row
    zero = n_cells = largest_weight = largest_misfit = zeros(cells, BLOCK)
    for block in range(len(starts)):
        weight = get_block(cells, WEIGHT, block)
        difference = misfit(cells, block, zero)
        n_cells += where(weight > 0, 1, 0)
        largest_weight = maximum(weight, largest_weight)
        largest_misfit = maximum(maximum(difference, zero - difference), largest_misfit)
    status.n_cells = total(n_cells)
    status.largest_weight = largest(largest_weight)
    size = largest(largest_misfit)
    status.unit = np.exp2(np.floor(np.log2(size))) if size > 0 else 1.0


@kernel
def _fill_rows(X: np.ndarray, weights: np.ndarray, upper: np.ndarray, rows: Rows) -> None:
    for index in range(len(X)):
        row = get_row(rows, index)
        status, starts, cells = row
        _read_cells(X[index], weights[index % len(weights)], upper[index % len(upper)], row)
        _measure(row)
        unit = status.unit
        for cell in range(len(starts) * BLOCK):
            cells[TARGET, cell] /= unit
            cells[ROOT, cell] = np.sqrt(cells[WEIGHT, cell])
        update_residual(row)
        status.row_norm = np.sqrt(status.squared_residual)
