"""A working set of atoms over one row's cells: its copy, its Gram matrix and its fit.

Cells are handled in blocks of one vector register. Only the blocks that a row uses are read,
so a row with few cells touches little of the dictionary.
"""

import numpy as np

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

BLOCK = 8 if WIDE_REGISTERS else 4  # cells; rows are at least this long
PANEL = 4  # working sets are padded to a multiple of this


@helper
def find_blocks(weight: np.ndarray, starts: np.ndarray) -> int:
    """List the blocks with any weight. The last one is moved back so as to end with the row."""
    count, last = 0, len(weight) - BLOCK
    for block in range(-(-len(weight) // BLOCK)):
        starts[count] = start = min(block * BLOCK, last)
        count += total(load(weight, start, BLOCK)) > 0
    return count


@helper
def pack(
    weight: np.ndarray, pull: np.ndarray, starts: np.ndarray, roots: np.ndarray, misses: np.ndarray
) -> None:
    """The weights' square roots, and the misses scaled by them, block after block."""
    for k in range(len(starts)):
        store(load(weight, starts[k], BLOCK), roots, k * BLOCK)
        store(load(pull, starts[k], BLOCK), misses, k * BLOCK)
    if len(starts) > 1:  # a cell that the last block repeats must count once
        for repeated in range(starts[-2] + BLOCK - starts[-1]):
            roots[(len(starts) - 1) * BLOCK + repeated] = 0.0
    for cell in range(len(starts) * BLOCK):
        roots[cell] = np.sqrt(roots[cell])
        misses[cell] = misses[cell] / roots[cell] if roots[cell] > 0 else 0.0


@helper
def gather(
    atom: np.ndarray,
    upcoming: np.ndarray,
    starts: np.ndarray,
    roots: np.ndarray,
    misses: np.ndarray,
    out: np.ndarray,
) -> tuple[float, float]:
    """Copy roots * atom to `out`. Returns the copy's product with the misses, and its norm."""
    nothing = product = energy = zeros(out, BLOCK)
    for k in range(len(starts)):
        prefetch(upcoming, starts[k] + BLOCK - 1)
        part = add_product(nothing, load(atom, starts[k], BLOCK), load(roots, k * BLOCK, BLOCK))
        store(part, out, k * BLOCK)
        product = add_product(product, part, load(misses, k * BLOCK, BLOCK))
        energy = add_product(energy, part, part)
    return total(product), np.sqrt(total(energy))


@helper
def multiply(copies: np.ndarray, width: int, size: int, gram: np.ndarray) -> None:
    """gram = the size x size matrix of the copies' products, flat, four by two at a time."""
    for top in range(0, size, PANEL):
        for side in range(0, top + PANEL, 2):
            a = b = c = d = e = f = g = h = zeros(gram, BLOCK)
            upper, lower = copies[top * width :], copies[side * width :]
            for at in range(0, width, BLOCK):
                left, right = load(lower, at, BLOCK), load(lower, at + width, BLOCK)
                part = load(upper, at, BLOCK)
                a, b = add_product(a, part, left), add_product(b, part, right)
                part = load(upper, at + width, BLOCK)
                c, d = add_product(c, part, left), add_product(d, part, right)
                part = load(upper, at + 2 * width, BLOCK)
                e, f = add_product(e, part, left), add_product(f, part, right)
                part = load(upper, at + 3 * width, BLOCK)
                g, h = add_product(g, part, left), add_product(h, part, right)
            corner = gram[top * size + side :]
            corner[0], corner[1] = total(a), total(b)
            corner[size], corner[size + 1] = total(c), total(d)
            corner[2 * size], corner[2 * size + 1] = total(e), total(f)
            corner[3 * size], corner[3 * size + 1] = total(g), total(h)
    for row in range(size):
        for column in range(row):
            gram[column * size + row] = gram[row * size + column]


@helper
def accumulate(value: float, atom: np.ndarray, starts: np.ndarray, fit: np.ndarray) -> None:
    """fit += value * atom, in these blocks. The last is summed first, as it may overlap."""
    last = add_scaled(load(fit, starts[-1], BLOCK), value, atom, starts[-1])
    for k in range(len(starts) - 1):
        store(add_scaled(load(fit, starts[k], BLOCK), value, atom, starts[k]), fit, starts[k])
    store(last, fit, starts[-1])
