"""A working set of atoms over one row's cells: its copy and its Gram matrix."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from ...runtime.compiling import helper
from ...runtime.lanes import load, prefetch, store, total, totals, zeros
from .problem import BLOCK, FIT, ROOT, Row, get_block, misfit

PANEL = 4  # atoms multiplied at once; working sets are padded to a multiple of this


@helper
def pack_counted(row: Row, starts: np.ndarray, roots: np.ndarray, misfits: np.ndarray) -> int:
    """The blocks with an observed cell or an exceeded bound. Returns how many.

    Each gets its start, its weights' square roots, and its misfits scaled by them.
    """
    cells = row.cells
    count = 0
    for block in range(len(row.starts)):
        root = get_block(cells, ROOT, block)
        starts[count] = row.starts[block]
        store(root, roots, count * BLOCK)
        store(root * misfit(cells, block, get_block(cells, FIT, block)), misfits, count * BLOCK)
        count += total(root) > 0
    return count


@helper
def gather_pair(
    atoms: np.ndarray,
    scales: np.ndarray,
    pair: tuple[int, int],
    upcoming: tuple[int, int],
    starts: np.ndarray,
    roots: np.ndarray,
    misfits: np.ndarray,
    copies: np.ndarray,
) -> Any:
    """copy = scale * roots * atom, for two atoms at once, so that neither waits for its own sums.

    Returns four lanes: the copies' products with the misfits, then their squared norms.
    """
    width = len(starts) * BLOCK
    atom0, atom1 = atoms[pair[0]], atoms[pair[1]]
    scale0, scale1 = scales[pair[0]], scales[pair[1]]
    upcoming0, upcoming1 = atoms[upcoming[0]], atoms[upcoming[1]]
    product0 = product1 = square0 = square1 = zeros(copies, BLOCK)
    for block in range(len(starts)):
        start = starts[block]
        cell = block * BLOCK
        prefetch(upcoming0, start + BLOCK - 1)
        prefetch(upcoming1, start + BLOCK - 1)
        root = load(roots, cell, BLOCK)
        block_misfits = load(misfits, cell, BLOCK)
        copy0 = scale0 * load(atom0, start, BLOCK) * root
        copy1 = scale1 * load(atom1, start, BLOCK) * root
        store(copy0, copies, cell)
        store(copy1, copies, width + cell)
        product0 += copy0 * block_misfits
        product1 += copy1 * block_misfits
        square0 += copy0 * copy0
        square1 += copy1 * copy1
    return totals(product0, product1, square0, square1)


@helper
def _multiply_panel(
    copies: np.ndarray, width: int, row: int, column: int, gram: np.ndarray
) -> None:
    """Two rows by four columns of the Gram matrix: their eight sums fit in registers."""
    pair = row * width
    panel = column * width
    sum00 = sum01 = sum02 = sum03 = sum10 = sum11 = sum12 = sum13 = zeros(gram, BLOCK)
    for cell in range(0, width, BLOCK):
        first = load(copies, pair + cell, BLOCK)
        second = load(copies, pair + width + cell, BLOCK)
        part = load(copies, panel + cell, BLOCK)
        sum00 += first * part
        sum10 += second * part
        part = load(copies, panel + width + cell, BLOCK)
        sum01 += first * part
        sum11 += second * part
        part = load(copies, panel + 2 * width + cell, BLOCK)
        sum02 += first * part
        sum12 += second * part
        part = load(copies, panel + 3 * width + cell, BLOCK)
        sum03 += first * part
        sum13 += second * part
    store(totals(sum00, sum01, sum02, sum03), gram[row], column)
    store(totals(sum10, sum11, sum12, sum13), gram[row + 1], column)


@helper
def multiply(
    copies: np.ndarray,
    width: int,
    size: int,
    cache: np.ndarray,
    n_cached: int,
    gram: np.ndarray,
) -> None:
    """gram = the products of `size` copies. Those of the first `n_cached` are in `cache`."""
    for row in range(n_cached):
        for column in range(0, row + 1, PANEL):
            store(load(cache, triangle_size(row) + column, PANEL), gram[row], column)
    for column in range(0, size, PANEL):
        for row in range(max(n_cached - n_cached % 2, column), size, 2):
            _multiply_panel(copies, width, row, column, gram)
    for row in range(size):
        for column in range(row):
            gram[column, row] = gram[row, column]


@register_jitable
def triangle_size(n_rows: int) -> int:
    return n_rows * (n_rows + 1) // 2


@helper
def remember(gram: np.ndarray, places: np.ndarray, cache: np.ndarray) -> int:
    """Cache the lower triangle for the atoms at `places`, as far as it fits. Returns how far."""
    n_cached = 0
    while n_cached < len(places) and triangle_size(n_cached + 1) + PANEL <= len(cache):
        products = gram[places[n_cached]]
        cached = cache[triangle_size(n_cached) :]
        n_cached += 1
        for column in range(n_cached):
            cached[column] = products[places[column]]
    return n_cached
