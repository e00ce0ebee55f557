"""A working set of atoms over one row's cells: its copy, its Gram matrix and its fit.

Cells are handled in blocks of one vector register. Only the blocks that a row uses are read,
so a row with few cells touches little of the dictionary. Matrices are flat, row after row.
"""

import numpy as np
from numba.extending import register_jitable

from ...runtime.buffers import count_blocks
from ...runtime.compiling import helper
from ...runtime.lanes import (
    WIDE_REGISTERS,
    add_product,
    add_scaled,
    load,
    prefetch,
    store,
    total,
    zeros,
)

BLOCK = 8 if WIDE_REGISTERS else 4  # cells in a register
PANEL = 4  # atoms multiplied at once; working sets are padded to a multiple of this


@helper
def find_blocks(weight: np.ndarray, starts: np.ndarray) -> int:
    """List the blocks with any weight. The last one is moved back so as to end with the row."""
    count = 0
    for block in range(count_blocks(len(weight), BLOCK)):
        start = min(block * BLOCK, len(weight) - BLOCK)
        starts[count] = start
        count += total(load(weight, start, BLOCK)) > 0
    return count


@helper
def pack(
    weight: np.ndarray,
    residual: np.ndarray,
    starts: np.ndarray,
    roots: np.ndarray,
    misfits: np.ndarray,
) -> None:
    """The weights' square roots, and the misfits scaled by them, block after block."""
    for k in range(len(starts)):
        store(load(weight, starts[k], BLOCK), roots, k * BLOCK)
        store(load(residual, starts[k], BLOCK), misfits, k * BLOCK)
    if len(starts) > 1:  # a cell that the last block repeats must count once
        last_block = roots[(len(starts) - 1) * BLOCK :]
        for repeated in range(starts[-2] + BLOCK - starts[-1]):
            last_block[repeated] = 0.0
    for cell in range(len(starts) * BLOCK):
        roots[cell] = np.sqrt(roots[cell])
        misfits[cell] = misfits[cell] / roots[cell] if roots[cell] > 0 else 0.0


@helper
def gather(
    atom: np.ndarray,
    scale: float,
    upcoming: np.ndarray,
    starts: np.ndarray,
    roots: np.ndarray,
    misfits: np.ndarray,
    copy: np.ndarray,
) -> tuple[float, float]:
    """copy = scale * roots * atom. Returns its product with the misfits, and its norm."""
    zero = product = squared_norm = zeros(copy, BLOCK)
    for k in range(len(starts)):
        prefetch(upcoming, starts[k] + BLOCK - 1)
        scaled = add_scaled(zero, scale, atom, starts[k])
        part = add_product(zero, scaled, load(roots, k * BLOCK, BLOCK))
        store(part, copy, k * BLOCK)
        product = add_product(product, part, load(misfits, k * BLOCK, BLOCK))
        squared_norm = add_product(squared_norm, part, part)
    return total(product), np.sqrt(total(squared_norm))


@helper
def _multiply_panel(
    panel: np.ndarray, pair: np.ndarray, width: int, products: np.ndarray, stride: int
) -> None:
    """products[i, j] = panel[i] . pair[j], for four copies by two: eight sums fit in registers."""
    sum00 = sum01 = sum10 = sum11 = sum20 = sum21 = sum30 = sum31 = zeros(products, BLOCK)
    for cell in range(0, width, BLOCK):
        first = load(pair, cell, BLOCK)
        second = load(pair, cell + width, BLOCK)
        part = load(panel, cell, BLOCK)
        sum00 = add_product(sum00, part, first)
        sum01 = add_product(sum01, part, second)
        part = load(panel, cell + width, BLOCK)
        sum10 = add_product(sum10, part, first)
        sum11 = add_product(sum11, part, second)
        part = load(panel, cell + 2 * width, BLOCK)
        sum20 = add_product(sum20, part, first)
        sum21 = add_product(sum21, part, second)
        part = load(panel, cell + 3 * width, BLOCK)
        sum30 = add_product(sum30, part, first)
        sum31 = add_product(sum31, part, second)
    products[0], products[1] = total(sum00), total(sum01)
    products[stride], products[stride + 1] = total(sum10), total(sum11)
    products[2 * stride], products[2 * stride + 1] = total(sum20), total(sum21)
    products[3 * stride], products[3 * stride + 1] = total(sum30), total(sum31)


@helper
def multiply(
    copies: np.ndarray, width: int, size: int, cache: np.ndarray, n_cached: int, gram: np.ndarray
) -> None:
    """gram = the copies' products, size x size. Those of the first `n_cached` are in `cache`."""
    first_new = n_cached - n_cached % PANEL
    for row in range(first_new):
        cached = cache[triangle_size(row) :]
        products = gram[row * size :]
        for column in range(row + 1):
            products[column] = cached[column]
    for row in range(first_new, size, PANEL):
        panel = copies[row * width :]
        for column in range(0, row + PANEL, 2):
            pair = copies[column * width :]
            _multiply_panel(panel, pair, width, gram[row * size + column :], size)
    for row in range(size):
        for column in range(row):
            gram[column * size + row] = gram[row * size + column]


@register_jitable
def triangle_size(n_rows: int) -> int:
    return n_rows * (n_rows + 1) // 2


@helper
def remember(gram: np.ndarray, size: int, places: np.ndarray, cache: np.ndarray) -> int:
    """Cache the lower triangle for the atoms at `places`, as far as it fits. Returns how far."""
    n_cached = 0
    while n_cached < len(places) and triangle_size(n_cached + 1) <= len(cache):
        products = gram[places[n_cached] * size :]
        cached = cache[triangle_size(n_cached) :]
        n_cached += 1
        for column in range(n_cached):
            cached[column] = products[places[column]]
    return n_cached


@helper
def accumulate(value: float, atom: np.ndarray, starts: np.ndarray, fit: np.ndarray) -> None:
    """fit += value * atom, in these blocks. The last is summed first, as it may overlap."""
    last = add_scaled(load(fit, starts[-1], BLOCK), value, atom, starts[-1])
    for k in range(len(starts) - 1):
        store(add_scaled(load(fit, starts[k], BLOCK), value, atom, starts[k]), fit, starts[k])
    store(last, fit, starts[-1])
