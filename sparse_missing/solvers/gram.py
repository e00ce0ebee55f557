"""The Gram matrix of a working set of atoms over one row's cells."""

import numpy as np

from .jit import helper
from .lanes import WIDE_REGISTERS, add_scaled, store, zeros

PANEL = 8  # atoms interleaved cell by cell, so that a block of products fits in registers
_LANES = PANEL if WIDE_REGISTERS else PANEL // 2


@helper
def gather(
    atoms: np.ndarray, members: np.ndarray, cells: np.ndarray, roots: np.ndarray, out: np.ndarray
) -> None:
    """Write roots * atoms[members][:, cells] as panels. `members` fills whole panels."""
    for panel in range(len(members) // PANEL):
        group, target = members[panel * PANEL :], out[panel * PANEL * len(cells) :]
        for k in range(len(cells)):
            cell, root, line = cells[k], roots[k], target[k * PANEL :]
            for lane in range(PANEL):
                line[lane] = atoms[group[lane], cell] * root


@helper
def multiply(panels: np.ndarray, n_cells: int, size: int, gram: np.ndarray) -> None:
    """gram = the size x size matrix of products, flat."""
    for top in range(0, size, PANEL):
        left = panels[top * n_cells :]
        for start in range(0, top + PANEL, _LANES):
            right = panels[start // PANEL * PANEL * n_cells + start % PANEL :]
            a = b = c = d = e = f = g = h = zeros(gram, _LANES)
            for k in range(n_cells):
                at = k * PANEL
                a = add_scaled(a, left[at], right, at)
                b = add_scaled(b, left[at + 1], right, at)
                c = add_scaled(c, left[at + 2], right, at)
                d = add_scaled(d, left[at + 3], right, at)
                e = add_scaled(e, left[at + 4], right, at)
                f = add_scaled(f, left[at + 5], right, at)
                g = add_scaled(g, left[at + 6], right, at)
                h = add_scaled(h, left[at + 7], right, at)
            corner = top * size + start
            store(a, gram, corner)
            store(b, gram, corner + size)
            store(c, gram, corner + 2 * size)
            store(d, gram, corner + 3 * size)
            store(e, gram, corner + 4 * size)
            store(f, gram, corner + 5 * size)
            store(g, gram, corner + 6 * size)
            store(h, gram, corner + 7 * size)
    for row in range(size):
        for column in range(row):
            gram[column * size + row] = gram[row * size + column]
