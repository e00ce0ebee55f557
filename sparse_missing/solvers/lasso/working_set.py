"""One round for each row: certify it, or add the strongest violators and solve again."""

from typing import NamedTuple

import numpy as np

from ...runtime.compiling import helper, kernel
from . import active_set, gram
from .active_set import COEF, GRADIENT, NORM, SCALE, TOLERANCE
from .gram import PANEL
from .selection import RELATIVE_TOLERANCE, strongest

NEW_ATOMS = 16  # violators that may join in a round; more when the support is large
_ROUNDING = 16 * np.finfo(np.float64).eps
# A row's status. ENERGY is its squared residual and SLOPE is d(ENERGY) / d(ALPHA^2).
# REACH is the size of the terms that its fit sums, which sets the rounding error.
ALPHA, RIDGE, GAP, ENERGY, SLOPE, REACH, SUPPORT, SOLVED, N_FIELDS = range(9)
# A row's cells. A one-sided cell counts only while the fit exceeds its target.
TARGET, WEIGHT, ONE_SIDED, FIT, N_PLANES = range(5)


class Scratch(NamedTuple):
    blocks: np.ndarray
    spare: np.ndarray
    table: np.ndarray
    copies: np.ndarray
    products: np.ndarray
    basis: np.ndarray
    peaks: np.ndarray


@helper
def _measure(
    atoms: np.ndarray,
    scales: np.ndarray,
    members: np.ndarray,
    coef: np.ndarray,
    cells: np.ndarray,
    pull: np.ndarray,
    ridge: float,
    scratch: Scratch,
) -> int:
    """Copy and tabulate the members over the observed cells and the bounds now exceeded.

    Returns the width of a copy.
    """
    counted, roots, misses = scratch.spare[0, : len(pull)], scratch.spare[1], scratch.spare[2]
    for cell in range(len(pull)):
        idle = (cells[ONE_SIDED, cell] != 0) & (pull[cell] == 0)
        counted[cell] = 0.0 if idle else cells[WEIGHT, cell]
    blocks, table = scratch.blocks[: gram.find_blocks(counted, scratch.blocks)], scratch.table
    gram.pack(counted, pull, blocks, roots, misses)
    width = len(blocks) * gram.BLOCK
    for j in range(len(members)):
        upcoming = atoms[members[min(j + 2, len(members) - 1)]]
        product, norm = gram.gather(
            atoms[members[j]], upcoming, blocks, roots, misses, scratch.copies[j * width :]
        )
        scale = table[SCALE, j] = scales[members[j]]
        table[COEF, j], table[NORM, j] = coef[j], norm * scale
        table[GRADIENT, j] = product * scale - ridge * coef[j]
    return width


@helper
def _certify(
    table: np.ndarray, size: int, noise: float, positive: bool, status: np.ndarray
) -> None:
    """The duality gap, at the residual shrunk until it is dual feasible up to rounding."""
    alpha = status[ALPHA]
    solved, largest, l1, l2, inner = size == status[SUPPORT], alpha, 0.0, 0.0, 0.0
    for j in range(size):
        value, gradient, slack = table[COEF, j], table[GRADIENT, j], table[NORM, j] * noise
        table[TOLERANCE, j] = slack + alpha * RELATIVE_TOLERANCE
        largest = max(largest, (gradient if positive else abs(gradient)) - slack)
        solved &= abs(gradient - (alpha if value > 0 else -alpha)) <= table[TOLERANCE, j]
        l1, l2, inner = l1 + abs(value), l2 + value * value, inner + value * gradient
    shrink = alpha / largest if largest > 0 else 1.0
    loss = (status[ENERGY] + status[RIDGE] * l2) / 2
    status[GAP] = max((1 - shrink) * (1 - shrink) * loss + alpha * l1 - shrink * inner, 0.0)
    status[SOLVED] = solved


@helper
def _miss(cells: np.ndarray, cell: int, fit: float) -> float:
    miss = cells[TARGET, cell] - fit
    return 0.0 if (cells[ONE_SIDED, cell] != 0) & (miss > 0) else miss


@helper
def _objective(
    cells: np.ndarray,
    trial: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    length: float,
    status: np.ndarray,
) -> float:
    """The objective at `length` of the way from the old coefficients and fit to the new."""
    total = 0.0
    for cell in range(len(trial)):
        miss = _miss(cells, cell, (1 - length) * cells[FIT, cell] + length * trial[cell])
        total += cells[WEIGHT, cell] * miss * miss / 2
    for j in range(len(old)):
        value = (1 - length) * old[j] + length * new[j]
        total += status[ALPHA] * abs(value) + status[RIDGE] * value * value / 2
    return total


@helper
def _move(
    atoms: np.ndarray,
    members: np.ndarray,
    coef: np.ndarray,
    cells: np.ndarray,
    pull: np.ndarray,
    status: np.ndarray,
    scratch: Scratch,
    noise: float,
) -> None:
    """Go to the working set's optimum, or part of the way if that crosses too many bounds."""
    table, trial, new = scratch.table, scratch.spare[0, : len(pull)], scratch.table[COEF]
    blocks = scratch.blocks[: gram.find_blocks(cells[WEIGHT], scratch.blocks)]
    for cell in range(len(trial)):
        trial[cell] = 0.0
    for j in range(len(members)):
        if new[j] != 0 and len(blocks):
            gram.accumulate(new[j] * table[SCALE, j], atoms[members[j]], blocks, trial)
    length, ceiling = 1.0, _objective(cells, trial, coef, new, 0.0, status)
    ceiling += noise * (np.sqrt(ceiling) + noise)
    while not _objective(cells, trial, coef, new, length, status) <= ceiling:
        length /= 2
        if length < 1e-12:
            return
    energy, reach, support = 0.0, 0.0, 0
    for j in range(len(members)):
        members[support], coef[support] = members[j], (1 - length) * coef[j] + length * new[j]
        reach += abs(coef[support]) * table[NORM, j]
        support += coef[support] != 0
    for cell in range(len(trial)):
        cells[FIT, cell] = (1 - length) * cells[FIT, cell] + length * trial[cell]
        miss = _miss(cells, cell, cells[FIT, cell])
        pull[cell] = cells[WEIGHT, cell] * miss
        energy += pull[cell] * miss
    status[ENERGY], status[REACH], status[SUPPORT] = energy, reach, support


@helper
def _pad(copies: np.ndarray, table: np.ndarray, size: int, width: int) -> int:
    """Fill the last panel with atoms that can never enter."""
    padded = -(-size // PANEL) * PANEL
    for j in range(size, padded):
        table[COEF, j] = table[GRADIENT, j] = table[SCALE, j] = table[TOLERANCE, j] = 0.0
    for cell in range(size * width, padded * width):
        copies[cell] = 0.0
    return padded


@kernel
def advance(
    atoms: np.ndarray,
    all_scales: np.ndarray,
    all_gains: np.ndarray,
    rows: np.ndarray,
    all_cosines: np.ndarray,
    all_cells: np.ndarray,
    pulls: np.ndarray,
    all_members: np.ndarray,
    all_coef: np.ndarray,
    statuses: np.ndarray,
    sizes: np.ndarray,
    positive: bool,
    may_move: bool,
    scratch: Scratch,
) -> None:
    """`all_cosines` follows `rows`; scales and gains have one row for each row, or one for all."""
    _, spare, table, copies, products, basis, peaks = scratch
    for place in range(len(rows)):
        row, cosines = rows[place], all_cosines[place]
        scales, gains = all_scales[row % len(all_scales)], all_gains[row % len(all_gains)]
        cells, pull, status = all_cells[row], pulls[row], statuses[row]
        members, coef, weight = all_members[row], all_coef[row], cells[WEIGHT]
        alpha, ridge, active = status[ALPHA], status[RIDGE], int(status[SUPPORT])

        noise = _ROUNDING * (sizes[row] + status[REACH])
        for j in range(active):
            cosines[members[j]] = np.nan
        room = members[active : -(-(active + max(NEW_ATOMS, active // 2)) // PANEL) * PANEL]
        size = active + strongest(
            atoms,
            scales,
            gains,
            cosines,
            pull,
            weight,
            alpha,
            noise,
            positive,
            room,
            spare[0],
            peaks,
        )
        for j in range(active, size):
            coef[j] = 0.0
        width = _measure(atoms, scales, members[:size], coef, cells, pull, ridge, scratch)
        _certify(table, size, noise, positive, status)
        if status[SOLVED] or not may_move:
            continue

        padded = _pad(copies, table, size, width)
        gram.multiply(copies, width, padded, products)
        status[SLOPE] = active_set.minimise(products, basis, table, padded, alpha, ridge, positive)
        _move(atoms, members[:size], coef[:size], cells, pull, status, scratch, noise)
