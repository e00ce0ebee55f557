"""One round for each row: certify it, or add the strongest violators and solve again."""

from typing import NamedTuple

import numpy as np

from . import active_set, gram
from .active_set import COEF, GRADIENT, SCALE, TOLERANCE
from .gram import PANEL
from .jit import helper, kernel
from .selection import RELATIVE_TOLERANCE, correlate, strongest

NEW_ATOMS = 16  # violators that may join in a round; more when the support is large
_ROUNDING = 16 * np.finfo(np.float64).eps
# A row's status. ENERGY is its squared residual and SLOPE is d(ENERGY) / d(ALPHA^2).
ALPHA, RIDGE, GAP, ENERGY, SLOPE, SUPPORT, SOLVED, N_FIELDS = range(8)
# A row's cells. A one-sided cell counts only while the fit exceeds its target.
TARGET, WEIGHT, ONE_SIDED, FIT, N_PLANES = range(5)


class Scratch(NamedTuple):
    cells: np.ndarray
    spare: np.ndarray
    table: np.ndarray
    panels: np.ndarray
    products: np.ndarray
    basis: np.ndarray


@helper
def _measure(
    atoms: np.ndarray,
    scales: np.ndarray,
    members: np.ndarray,
    coef: np.ndarray,
    first: int,
    pull: np.ndarray,
    weight: np.ndarray,
    ridge: float,
    table: np.ndarray,
) -> float:
    """Tabulate members[first:] exactly. Returns the size of the terms that their fit sums."""
    reach = 0.0
    for j in range(first, len(members)):
        product, norm = correlate(atoms[members[j]], pull, weight)
        scale = table[SCALE, j] = scales[members[j]]
        table[COEF, j], table[TOLERANCE, j] = coef[j], norm * scale
        table[GRADIENT, j] = product * scale - ridge * coef[j]
        reach += abs(coef[j]) * norm * scale
    return reach


@helper
def _certify(
    table: np.ndarray, size: int, noise: float, positive: bool, status: np.ndarray
) -> None:
    """The duality gap, at the residual shrunk until it is dual feasible up to rounding."""
    alpha = status[ALPHA]
    solved, largest, l1, l2, inner = size == status[SUPPORT], alpha, 0.0, 0.0, 0.0
    for j in range(size):
        value, gradient, slack = table[COEF, j], table[GRADIENT, j], table[TOLERANCE, j] * noise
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
    table: np.ndarray,
    trial: np.ndarray,
    noise: float,
) -> None:
    """Go to the working set's optimum, or part of the way if that crosses too many bounds."""
    new = table[COEF]
    for cell in range(len(trial)):
        trial[cell] = 0.0
    for j in range(len(members)):
        value, atom = new[j] * table[SCALE, j], atoms[members[j]]
        if value != 0:
            for cell in range(len(trial)):
                trial[cell] += value * atom[cell]
    length, ceiling = 1.0, _objective(cells, trial, coef, new, 0.0, status)
    ceiling += noise * (np.sqrt(ceiling) + noise)
    while not _objective(cells, trial, coef, new, length, status) <= ceiling:
        length /= 2
        if length < 1e-12:
            return
    energy, support = 0.0, 0
    for j in range(len(members)):
        members[support], coef[support] = members[j], (1 - length) * coef[j] + length * new[j]
        support += coef[support] != 0
    for cell in range(len(trial)):
        cells[FIT, cell] = (1 - length) * cells[FIT, cell] + length * trial[cell]
        miss = _miss(cells, cell, cells[FIT, cell])
        pull[cell] = cells[WEIGHT, cell] * miss
        energy += pull[cell] * miss
    status[ENERGY], status[SUPPORT] = energy, support


@helper
def _pad(members: np.ndarray, table: np.ndarray, size: int) -> int:
    """Fill the last panel with atoms that can never enter."""
    padded = -(-size // PANEL) * PANEL
    for j in range(size, padded):
        members[j] = members[0]
        table[COEF, j] = table[GRADIENT, j] = table[SCALE, j] = table[TOLERANCE, j] = 0.0
    return padded


@helper
def _counted(cells: np.ndarray, pull: np.ndarray, counted: np.ndarray, roots: np.ndarray) -> int:
    """List the observed cells and the bounds now exceeded, with their weights' square roots."""
    count = 0
    for cell in range(len(pull)):
        counted[count], roots[count] = cell, cells[WEIGHT, cell]
        count += (cells[WEIGHT, cell] > 0) & ((cells[ONE_SIDED, cell] == 0) | (pull[cell] != 0))
    for k in range(count):
        roots[k] = np.sqrt(roots[k])
    return count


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
    counted, spare, table, panels, products, basis = scratch
    for place in range(len(rows)):
        row, cosines = rows[place], all_cosines[place]
        scales, gains = all_scales[row % len(all_scales)], all_gains[row % len(all_gains)]
        cells, pull, status = all_cells[row], pulls[row], statuses[row]
        members, coef, weight = all_members[row], all_coef[row], cells[WEIGHT]
        alpha, ridge, active = status[ALPHA], status[RIDGE], int(status[SUPPORT])

        reach = _measure(
            atoms, scales, members[:active], coef, np.intp(0), pull, weight, ridge, table
        )
        noise = _ROUNDING * (sizes[row] + reach)
        for j in range(active):
            cosines[members[j]] = np.nan
        room = members[active : -(-(active + max(NEW_ATOMS, active // 2)) // PANEL) * PANEL]
        size = active + strongest(
            atoms, scales, gains, cosines, pull, weight, alpha, noise, positive, room, spare
        )
        for j in range(active, size):
            coef[j] = 0.0
        _measure(atoms, scales, members[:size], coef, active, pull, weight, ridge, table)
        _certify(table, size, noise, positive, status)
        if status[SOLVED] or not may_move:
            continue

        padded, count = _pad(members, table, size), _counted(cells, pull, counted, spare)
        gram.gather(atoms, members[:padded], counted[:count], spare, panels)
        gram.multiply(panels, count, padded, products)
        status[SLOPE] = active_set.minimise(products, basis, table, padded, alpha, ridge, positive)
        trial = spare[: len(pull)]
        _move(atoms, members[:size], coef[:size], cells, pull, status, table, trial, noise)
