"""The exact float64 lasso on a small working set, by an active-set method.

The active atoms are held as a basis of directions that are orthonormal under the Gram matrix G.
A row of the basis is [s | G s], and `newton` holds each direction's share of the Newton step, so
adding an atom, dropping one and stepping are all weighted sums of rows: no triangular solves.
"""

import numpy as np

from ...runtime.compiling import helper
from ...runtime.lanes import add_scaled, store, zeros

STRIP = 32  # basis rows are padded to a multiple of this
# An atom that depends on the active ones gets this much curvature. Its step is then so long
# that another coefficient reaches zero first, which swaps the two as a simplex pivot would.
_PIVOT_FLOOR = 1e-13
# Rows of the table of per-atom values.
COEF, GRADIENT, TOLERANCE, NORM, SCALE, SIGN, SCHUR, NEWTON, FACTORS, N_FIELDS = range(10)


@helper
def _combine(basis: np.ndarray, width: int, factors: np.ndarray, first: int, rank: int) -> None:
    """Row `rank` of the basis = the sum of factors[i] * row i, for first <= i < rank."""
    for start in range(0, width, STRIP):
        total = zeros(basis, STRIP)
        for i in range(first, rank):
            total = add_scaled(total, factors[i], basis, i * width + start)
        store(total, basis, rank * width + start)


@helper
def _add(
    atom: int,
    rank: int,
    gram: np.ndarray,
    basis: np.ndarray,
    table: np.ndarray,
    size: int,
    width: int,
    alpha: float,
) -> None:
    """Gram-Schmidt: the new direction is the atom less its projection on the basis."""
    for i in range(rank):
        table[FACTORS, i] = -basis[i * width + size + atom]
    _combine(basis, width, table[FACTORS], np.intp(0), rank)
    direction, image, products = (
        basis[rank * width :],
        basis[rank * width + size :],
        gram[atom * size :],
    )
    pivot = max(image[atom] + products[atom], _PIVOT_FLOOR * products[atom] + 1e-200)
    direction[atom], image[atom] = 1.0, pivot - products[atom]
    scale, share = 1 / np.sqrt(pivot), 0.0
    for j in range(size):
        image[j] = (image[j] + products[j]) * scale
        table[SCHUR, j] -= image[j] * image[j]
    for j in range(size):
        direction[j] *= scale
        share += direction[j] * (table[GRADIENT, j] - alpha * table[SIGN, j])
    table[NEWTON, rank] = share


@helper
def _drop(
    atom: int, rank: int, basis: np.ndarray, table: np.ndarray, size: int, width: int
) -> None:
    """Reflect the basis (Householder) until only its last direction uses the atom."""
    last, length, share = rank - 1, 0.0, 0.0
    normal, newton = table[FACTORS], table[NEWTON]
    for i in range(rank):
        normal[i] = basis[i * width + atom]
        length += normal[i] * normal[i]
    length = np.sqrt(length) if normal[last] >= 0 else -np.sqrt(length)
    normal[last] += length
    _combine(basis, width, normal, np.intp(0), rank)
    for i in range(rank):
        share += normal[i] * newton[i]
    for i in range(rank):
        factor = -normal[i] / (length * normal[last])
        newton[i] += factor * share
        for start in range(0, width, STRIP):
            row = add_scaled(zeros(basis, STRIP), 1.0, basis, i * width + start)
            store(add_scaled(row, factor, basis, rank * width + start), basis, i * width + start)
        basis[i * width + atom] = 0.0
    image = basis[last * width + size :]
    for j in range(size):
        table[SCHUR, j] += image[j] * image[j]


@helper
def _step(change: np.ndarray, table: np.ndarray, size: int) -> tuple[float, int]:
    """Follow [change | G change] to its end, or until a coefficient reaches zero."""
    length, blocker, image = 1.0, -1, change[size:]
    for j in range(size):
        if table[SIGN, j] * (table[COEF, j] + length * change[j]) < 0:
            length, blocker = max(-table[COEF, j] / change[j], 0.0), j
    for j in range(size):
        table[COEF, j] += length * change[j]
    for j in range(size):
        table[GRADIENT, j] -= length * image[j]
    return length, blocker


@helper
def _steepest(table: np.ndarray, size: int, alpha: float, positive: bool) -> int:
    """The violator that would lower the objective most: by excess^2 / (2 * Schur complement)."""
    best, best_gain = -1, 0.0
    for j in range(size):
        excess = (table[GRADIENT, j] if positive else abs(table[GRADIENT, j])) - alpha
        if excess > table[TOLERANCE, j] / 2 and table[SIGN, j] == 0:
            gain = excess * excess / (abs(table[SCHUR, j]) + 1e-200)
            if gain > best_gain:
                best, best_gain = j, gain
    return best


@helper
def minimise(
    gram: np.ndarray,
    basis: np.ndarray,
    table: np.ndarray,
    size: int,
    alpha: float,
    ridge: float,
    positive: bool,
) -> float:
    """Move table[COEF] to the working set's optimum. Returns d(residual^2) / d(alpha^2)."""
    width, rank, first = -(-2 * size // STRIP) * STRIP, np.intp(0), np.intp(0)
    for j in range(size):
        products, scale = gram[j * size :], table[SCALE, j]
        for i in range(size):
            products[i] *= scale * table[SCALE, i]
        gram[j * size + j] += ridge
        table[SCHUR, j] = gram[j * size + j]
        table[SIGN, j] = (table[COEF, j] > 0) - (table[COEF, j] < 0)
    while rank < size and table[SIGN, rank] != 0:
        _add(rank, rank, gram, basis, table, size, width, alpha)
        rank += 1
    for _ in range(8 * size):  # rounding could cycle; the next round starts afresh
        _combine(basis, width, table[NEWTON], first, rank)
        length, atom = _step(basis[rank * width :], table, size)
        for i in range(rank):
            table[NEWTON, i] *= 1 - length
        if atom >= 0:
            table[COEF, atom] = table[SIGN, atom] = 0.0
            _drop(atom, rank, basis, table, size, width)
            first, rank = np.intp(0), rank - 1
            continue
        atom = _steepest(table, size, alpha, positive)
        if atom < 0:
            break
        table[SIGN, atom] = 1.0 if table[GRADIENT, atom] > 0 else -1.0
        _add(atom, rank, gram, basis, table, size, width, alpha)
        first, rank = rank, rank + 1
    # With q = sign + (ridge / alpha) * coef, the slope is q' inverse(G) q.
    slope, ratio = 0.0, ridge / alpha if alpha > 0 else 0.0
    for i in range(rank):
        share, direction = 0.0, basis[i * width :]
        for j in range(size):
            share += direction[j] * (table[SIGN, j] + ratio * table[COEF, j])
        slope += share * share
    return slope
