"""The exact float64 lasso on a small working set, by an active-set method.

The active atoms are held as a basis of directions that are orthonormal under the Gram matrix G.
A row of the basis is [direction | G direction], so adding an atom, dropping one and stepping are
all weighted sums of rows: no triangular solves. The basis is flat, `width` numbers a row.
"""

from typing import Any

import numpy as np

from ...runtime.buffers import round_up
from ...runtime.compiling import helper
from ...runtime.lanes import add_scaled, store, zeros

STRIP = 32  # basis rows are padded to a multiple of this, which is summed in registers
# An atom that depends on the active ones gets this share of its own curvature. Its step is then
# so long that another coefficient reaches zero first, which swaps the two as a simplex pivot would.
_PIVOT_FLOOR = 1e-13
# A start that went only part of the way can hold many dependent atoms, which one pivot at a time
# cannot swap. Those with less than this share of their curvature left start from zero instead.
_DEPENDENT = 1e-10
_TINY = 1e-280  # keeps an atom of norm zero from dividing by zero
_STEPS_PER_ATOM = 8  # rounding could cycle; the next round then starts afresh

# The rows of `table`. These have an entry for each atom of the working set:
COEF = 0
GRADIENT = 1  # its correlation with the residual, less ridge * coefficient
TOLERANCE = 2  # how far rounding may move that
NORM = 3
SIGN = 4  # of an active coefficient; zero for the others
SCHUR = 5  # its squared distance from the span of the active atoms
# And these for each direction of the basis:
NEWTON = 6  # its share of the Newton step
FACTORS = 7  # room for the weights of one sum of rows
N_TABLE_ROWS = 8


@helper
def _combine(basis: np.ndarray, width: int, factors: np.ndarray, first: int, rank: int) -> None:
    """Row `rank` of the basis = the sum of factors[i] * row i, for first <= i < rank."""
    for start in range(0, width, STRIP):
        sums = zeros(basis, STRIP)
        for i in range(first, rank):
            sums = add_scaled(sums, factors[i], basis, i * width + start)
        store(sums, basis, rank * width + start)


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
    ridge: float,
) -> None:
    """Gram-Schmidt: the new direction is the atom less its projection on the basis."""
    for i in range(rank):
        table[FACTORS, i] = -basis[i * width + size + atom]
    _combine(basis, width, table[FACTORS], np.intp(0), rank)
    direction = basis[rank * width :]
    image = direction[size:]
    products = gram[atom * size :]
    curvature = products[atom] + ridge
    pivot = max(image[atom] + curvature, _PIVOT_FLOOR * curvature + _TINY)
    direction[atom] = 1.0
    image[atom] = pivot - products[atom]
    scale = 1 / np.sqrt(pivot)
    for j in range(size):
        image[j] = (image[j] + products[j]) * scale
        table[SCHUR, j] -= image[j] * image[j]
    share = 0.0
    for j in range(size):
        direction[j] *= scale
        share += direction[j] * (table[GRADIENT, j] - alpha * table[SIGN, j])
    table[NEWTON, rank] = share


@helper
def _release(
    atom: int,
    rank: int,
    gram: np.ndarray,
    basis: np.ndarray,
    table: np.ndarray,
    size: int,
    width: int,
    ridge: float,
) -> None:
    """Set the coefficient of an atom that is not in the basis to zero."""
    coef = table[COEF, atom]
    for j in range(size):
        table[GRADIENT, j] += coef * gram[atom * size + j]
    table[GRADIENT, atom] += coef * ridge
    for i in range(rank):
        table[NEWTON, i] += coef * basis[i * width + size + atom]
    table[COEF, atom] = 0.0
    table[SIGN, atom] = 0.0


@helper
def _drop(
    atom: int, rank: int, basis: np.ndarray, table: np.ndarray, size: int, width: int
) -> None:
    """Reflect the basis (Householder) until only its last direction uses the atom."""
    last = rank - 1
    normal = table[FACTORS]
    newton = table[NEWTON]
    squared_length = 0.0
    for i in range(rank):
        normal[i] = basis[i * width + atom]
        squared_length += normal[i] * normal[i]
    length = np.sqrt(squared_length) if normal[last] >= 0 else -np.sqrt(squared_length)
    normal[last] += length
    _combine(basis, width, normal, np.intp(0), rank)
    share = 0.0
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
    """Follow [change | G change] to its end, or until a coefficient reaches zero.

    Returns the share of the way, and the atom that stopped it or -1.
    """
    length = 1.0
    blocker = -1
    for j in range(size):
        if table[SIGN, j] * (table[COEF, j] + length * change[j]) < 0:
            length = max(-table[COEF, j] / change[j], 0.0)
            blocker = j
    for j in range(size):
        table[COEF, j] += length * change[j]
    image = change[size:]
    for j in range(size):
        table[GRADIENT, j] -= length * image[j]
    return length, blocker


@helper
def _steepest(table: np.ndarray, size: int, alpha: float, positive: bool) -> int:
    """The violator that would lower the objective most, by excess^2 / (2 * Schur), or -1."""
    best = -1
    best_gain = 0.0
    for j in range(size):
        excess = (table[GRADIENT, j] if positive else abs(table[GRADIENT, j])) - alpha
        if excess > table[TOLERANCE, j] / 2 and table[SIGN, j] == 0:
            gain = excess * excess / (abs(table[SCHUR, j]) + _TINY)
            if gain > best_gain:
                best = j
                best_gain = gain
    return best


@helper
def _slope(
    basis: np.ndarray, table: np.ndarray, rank: int, size: int, width: int, ridge_ratio: float
) -> float:
    """d(residual^2) / d(alpha^2) = q' inverse(G) q, where q = sign + (ridge / alpha) * coef."""
    slope = 0.0
    for i in range(rank):
        direction = basis[i * width :]
        share = 0.0
        for j in range(size):
            share += direction[j] * (table[SIGN, j] + ridge_ratio * table[COEF, j])
        slope += share * share
    return slope


@helper
def minimise(
    gram: np.ndarray,
    basis: np.ndarray,
    table: np.ndarray,
    size: int,
    status: Any,
    positive: bool,
) -> float:
    """Move table[COEF], whose active entries come first, to the optimum. Returns `_slope`."""
    alpha = status.alpha
    ridge = status.ridge
    width = round_up(2 * size, STRIP)
    for j in range(size):
        table[SCHUR, j] = gram[j * size + j] + ridge
        table[SIGN, j] = (table[COEF, j] > 0) - (table[COEF, j] < 0)
    rank = np.intp(0)  # as a plain literal, it would compile each helper a second time
    for atom in range(size):
        if table[SIGN, atom] == 0:
            break
        if status.stopped_short and table[SCHUR, atom] < _DEPENDENT * gram[atom * size + atom]:
            _release(atom, rank, gram, basis, table, size, width, ridge)
        else:
            _add(atom, rank, gram, basis, table, size, width, alpha, ridge)
            rank += 1
    first_unfinished = np.intp(0)  # the directions before it have no share of the Newton step
    for _ in range(_STEPS_PER_ATOM * size):
        _combine(basis, width, table[NEWTON], first_unfinished, rank)
        length, blocker = _step(basis[rank * width :], table, size)
        for i in range(rank):
            table[NEWTON, i] *= 1 - length
        if blocker >= 0:
            table[COEF, blocker] = 0.0
            table[SIGN, blocker] = 0.0
            _drop(blocker, rank, basis, table, size, width)
            first_unfinished = np.intp(0)
            rank -= 1
            continue
        atom = _steepest(table, size, alpha, positive)
        if atom < 0:
            break
        table[SIGN, atom] = 1.0 if table[GRADIENT, atom] > 0 else -1.0
        _add(atom, rank, gram, basis, table, size, width, alpha, ridge)
        first_unfinished = rank
        rank += 1
    return _slope(basis, table, rank, size, width, ridge / alpha if alpha > 0 else 0.0)
