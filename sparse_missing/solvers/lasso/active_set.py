"""The exact float64 lasso on a small working set, by an active-set method.

The active atoms are held as a basis of directions that are orthonormal under the Gram matrix G.
A direction d is zero at the inactive atoms, so its row of the basis holds G d there instead.
Adding an atom, dropping one and stepping are then weighted sums of rows: no triangular solves.
G, the basis and the table are read a strip at a time, so their rows are padded to `width`.
"""

from typing import Any

import numpy as np

from ...runtime.compiling import helper
from ...runtime.lanes import largest, load, maximum, store, total, where, zeros
from .problem import BLOCK

STRIP = 4 * BLOCK  # atoms whose sums are held in registers
# An atom that depends on the active ones gets this share of its own curvature. Its step is then
# so long that another coefficient reaches zero first, which swaps the two as a simplex pivot would.
_PIVOT_FLOOR = 1e-13
_DEPENDENT = 1e-10  # an atom with less than this share of its curvature outside the active ones'
_TINY = 1e-280  # keeps an atom of norm zero from dividing by zero
_STEPS_PER_ATOM = 8  # rounding could cycle; the next round then starts afresh

# The rows of `table`. These have an entry for each atom of the working set:
COEF = 0
GRADIENT = 1  # its correlation with the residual, less ridge * coefficient
TOLERANCE = 2  # how far rounding may move that; infinite for padding, which must never enter
NORM = 3
SIGN = 4  # of the coefficient of an atom in the basis; zero for the others
SCHUR = 5  # an inactive atom's squared distance from the span of the active ones
CHANGE = 6  # the Newton step, laid out as a row of the basis
SCORE = 7  # room for the values among which the best atom is sought
# And these for each direction of the basis:
NEWTON = 8  # its share of the Newton step
FACTORS = 9  # room for the weights of one sum of rows
N_TABLE_ROWS = 10


@helper
def _get(matrix: np.ndarray, row: int, start: int) -> Any:
    return load(matrix, row * matrix.shape[1] + start, STRIP)


@helper
def _set(matrix: np.ndarray, row: int, start: int, values: Any) -> None:
    store(values, matrix, row * matrix.shape[1] + start)


@helper
def _combine(basis: np.ndarray, factors: np.ndarray, first: int, rank: int, start: int) -> Any:
    """One strip of the sum of factors[i] * basis[i], for first <= i < rank."""
    sums = zeros(basis, STRIP)
    for i in range(first, rank):
        sums += factors[np.uintp(i)] * _get(basis, i, start)
    return sums


@helper
def _find(scores: np.ndarray, width: int, score: float) -> int:
    """The last atom with this score."""
    atom = width - 1
    while atom > 0 and scores[atom] != score:
        atom -= 1
    return atom


@helper
def _add(
    atom: int,
    sign: float,
    rank: int,
    gram: np.ndarray,
    basis: np.ndarray,
    table: np.ndarray,
    status: Any,
) -> None:
    """Gram-Schmidt: the new direction is the atom less its projection on the basis."""
    factors = table[FACTORS]
    curvature = gram[atom, atom] + status.ridge
    pivot = curvature
    share = table[GRADIENT, atom] - status.alpha * sign
    for i in range(rank):
        factors[i] = basis[i, atom]
        basis[i, atom] = 0.0
        pivot -= factors[i] * factors[i]
        share -= factors[i] * table[NEWTON, i]
    scale = 1 / np.sqrt(max(pivot, _PIVOT_FLOOR * curvature + _TINY))
    for start in range(0, basis.shape[1], STRIP):
        products = where(_get(table, SIGN, start) == 0, _get(gram, atom, start), 0)
        direction = scale * (products - _combine(basis, factors, np.intp(0), rank, start))
        _set(basis, rank, start, direction)
        _set(table, SCHUR, start, _get(table, SCHUR, start) - direction * direction)
    basis[rank, atom] = scale
    table[SIGN, atom] = sign
    table[NEWTON, rank] = scale * share


@helper
def _release(
    atom: int, rank: int, gram: np.ndarray, basis: np.ndarray, table: np.ndarray, ridge: float
) -> None:
    """Set the coefficient of an atom that is not in the basis to zero."""
    coef = table[COEF, atom]
    for start in range(0, basis.shape[1], STRIP):
        _set(table, GRADIENT, start, _get(table, GRADIENT, start) + coef * _get(gram, atom, start))
    table[GRADIENT, atom] += coef * ridge
    for i in range(rank):
        table[NEWTON, i] += coef * basis[i, atom]
    table[COEF, atom] = 0.0


@helper
def _drop(atom: int, rank: int, gram: np.ndarray, basis: np.ndarray, table: np.ndarray) -> None:
    """Reflect the basis (Householder) until only its last direction uses the atom."""
    last = rank - 1
    normal = table[FACTORS]
    newton = table[NEWTON]
    table[COEF, atom] = 0.0
    table[SIGN, atom] = 0.0
    squared_length = 0.0
    for i in range(rank):
        normal[i] = basis[i, atom]
        squared_length += normal[i] * normal[i]
    length = np.copysign(np.sqrt(squared_length), normal[last])
    normal[last] += length
    scale = 1 / (length * normal[last])
    share = 0.0
    for i in range(rank):
        share += normal[i] * newton[i]
    images = table[SCORE]  # G d at the atom, for each direction d that stays
    for i in range(rank):
        newton[i] -= normal[i] * scale * share
        images[i] = 0.0
    for start in range(0, basis.shape[1], STRIP):
        reflected = scale * _combine(basis, normal, np.intp(0), rank, start)
        is_inactive = _get(table, SIGN, start) == 0
        products = _get(gram, atom, start)
        for i in range(last):
            direction = _get(basis, i, start) - normal[i] * reflected
            _set(basis, i, start, direction)
            images[i] += total(where(is_inactive, 0, direction * products))
        dropped = _get(basis, last, start) - normal[last] * reflected
        _set(table, SCHUR, start, _get(table, SCHUR, start) + dropped * dropped)
    for i in range(last):
        basis[i, atom] = images[i]
    table[SCHUR, atom] = 1 / squared_length


@helper
def _aim(basis: np.ndarray, table: np.ndarray, first: int, rank: int) -> tuple[float, int]:
    """Set CHANGE. Returns the share of it that keeps every sign, and the atom in the way or -1."""
    width = basis.shape[1]
    most = zeros(table, STRIP)
    for start in range(0, width, STRIP):
        change = _combine(basis, table[NEWTON], first, rank, start)
        _set(table, CHANGE, start, change)
        sign = _get(table, SIGN, start)
        room = maximum(sign * _get(table, COEF, start), 0)
        fall = 0 - sign * change
        overshoot = where(fall > room, fall / room, 0)
        _set(table, SCORE, start, overshoot)
        most = maximum(overshoot, most)
    overshoot = largest(most)
    if overshoot == 0:
        return 1.0, -1
    return 1 / overshoot, _find(table[SCORE], width, overshoot)


@helper
def _step(length: float, table: np.ndarray, width: int, alpha: float) -> None:
    """Go this share of CHANGE, whose whole takes each active gradient to alpha * sign."""
    for start in range(0, width, STRIP):
        sign = _get(table, SIGN, start)
        change = _get(table, CHANGE, start)
        gradient = _get(table, GRADIENT, start)
        fall = where(sign == 0, change, gradient - alpha * sign)
        _set(table, GRADIENT, start, gradient - length * fall)
        _set(table, COEF, start, _get(table, COEF, start) + where(sign == 0, 0, length * change))


@helper
def _steepest(table: np.ndarray, width: int, alpha: float, positive: bool) -> int:
    """The violator that would lower the objective most, by excess^2 / (2 * Schur), or -1."""
    mirror = 0.0 if positive else -1.0
    most = zeros(table, STRIP)
    for start in range(0, width, STRIP):
        gradient = _get(table, GRADIENT, start)
        excess = maximum(gradient, mirror * gradient) - alpha
        is_violator = (2 * excess > _get(table, TOLERANCE, start)) & (_get(table, SIGN, start) == 0)
        schur = _get(table, SCHUR, start)
        distance = maximum(schur, 0 - schur) + _TINY  # rounding may have made it negative
        gain = where(is_violator, excess * excess / distance, 0)
        _set(table, SCORE, start, gain)
        most = maximum(gain, most)
    best_gain = largest(most)
    return _find(table[SCORE], width, best_gain) if best_gain > 0 else -1


@helper
def _slope(basis: np.ndarray, table: np.ndarray, rank: int, ridge_ratio: float) -> float:
    """d(residual^2) / d(alpha^2) = q' inverse(G) q, where q = sign + (ridge / alpha) * coef."""
    slope = 0.0
    for i in range(rank):
        share = zeros(basis, STRIP)
        for start in range(0, basis.shape[1], STRIP):
            sign = _get(table, SIGN, start)
            q = sign + ridge_ratio * _get(table, COEF, start)
            share += where(sign == 0, 0, _get(basis, i, start) * q)
        slope += total(share) ** 2
    return slope


@helper
def _is_dependent(atom: int, gram: np.ndarray, table: np.ndarray) -> bool:
    return table[SCHUR, atom] < _DEPENDENT * gram[atom, atom]


@helper
def _start_basis(gram: np.ndarray, basis: np.ndarray, table: np.ndarray, status: Any) -> int:
    """From the atoms with a coefficient, which come first. Returns the rank.

    A start that went only part of the way can hold many dependent atoms, which one pivot at a time
    cannot swap. They start from zero instead.
    """
    for j in range(basis.shape[1]):
        table[SCHUR, j] = gram[j, j] + status.ridge
        table[SIGN, j] = 0.0
    rank = np.intp(0)  # as a plain literal, it would compile each helper a second time
    for atom in range(status.n_active):
        is_idle = gram[atom, atom] == 0  # it served only bounds that the fit is now within
        if is_idle or (status.stopped_short and _is_dependent(atom, gram, table)):
            _release(atom, rank, gram, basis, table, status.ridge)
        else:
            _add(atom, np.copysign(1.0, table[COEF, atom]), rank, gram, basis, table, status)
            rank += 1
    return int(rank)


@helper
def minimise(
    gram: np.ndarray, basis: np.ndarray, table: np.ndarray, status: Any, positive: bool
) -> float:
    """Move table[COEF] to the optimum, or as near as rounding allows. Returns `_slope`."""
    alpha = status.alpha
    width = basis.shape[1]
    rank = _start_basis(gram, basis, table, status)
    first_unfinished = np.intp(0)  # the directions before it have no share of the Newton step
    added_dependent = False
    for _ in range(_STEPS_PER_ATOM * width):
        length, blocker = _aim(basis, table, first_unfinished, rank)
        _step(length, table, width, alpha)
        for i in range(first_unfinished, rank):
            table[NEWTON, i] *= 1 - length
        if blocker >= 0:
            _drop(blocker, rank, gram, basis, table)
            first_unfinished = np.intp(0)
            rank -= 1
            added_dependent = False
            continue
        atom = _steepest(table, width, alpha, positive)
        # A dependent atom that displaced none took so long a step that the gradients are spoilt.
        if atom < 0 or added_dependent:
            break
        added_dependent = _is_dependent(atom, gram, table)
        _add(atom, np.copysign(1.0, table[GRADIENT, atom]), rank, gram, basis, table, status)
        first_unfinished = rank
        rank += 1
    return _slope(basis, table, rank, status.ridge / alpha if alpha > 0 else 0.0)
