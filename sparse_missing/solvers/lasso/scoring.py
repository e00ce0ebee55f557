"""The float32 pass: every atom's correlation with each row's residual."""

import numpy as np

from ...runtime.compiling import helper, kernel
from ...runtime.lanes import WIDE_REGISTERS, add_scaled, store, zeros

# Atoms scored at once; a tile stays in the L2 cache while all rows visit it.
TILE = 64 if WIDE_REGISTERS else 24
TEAM = 4  # rows that share each load from a tile


@helper
def _pack(pull: np.ndarray, team: np.ndarray, cells: np.ndarray, values: np.ndarray) -> int:
    """List the cells that any of the team's rows has, with each row's unit-norm values there."""
    last, count = len(team) - 1, 0
    a, b, c, d = pull[team[0]], pull[team[min(1, last)]], pull[team[min(2, last)]], pull[team[last]]
    for cell in range(len(a)):
        cells[cell] = (a[cell] != 0) | (b[cell] != 0) | (c[cell] != 0) | (d[cell] != 0)
    for cell in range(len(a)):
        needed, cells[count] = cells[cell], cell
        count += needed
    for seat in range(TEAM):
        row, energy = pull[team[min(seat, last)]], 1e-300
        for cell in range(len(row)):
            energy += row[cell] * row[cell]
        scale = 1 / np.sqrt(energy)
        for k in range(count):
            values[k, seat] = row[cells[k]] * scale
    return count


@kernel
def score(
    tiles: np.ndarray,
    pull: np.ndarray,
    rows: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """cosines[i] = each atom's cosine with pull[rows[i]]. A team skips the cells it all lacks."""
    n_teams = -(-len(rows) // TEAM)
    for team in range(n_teams):
        counts[team] = _pack(pull, rows[team * TEAM : (team + 1) * TEAM], cells[team], values[team])
    for index in range(len(tiles)):
        tile = tiles[index]
        for team in range(n_teams):
            packed = values[team]
            a = b = c = d = zeros(tile, TILE)
            for k in range(counts[team]):
                cell = cells[team, k]
                a = add_scaled(a, packed[k, 0], tile, cell * TILE)
                b = add_scaled(b, packed[k, 1], tile, cell * TILE)
                c = add_scaled(c, packed[k, 2], tile, cell * TILE)
                d = add_scaled(d, packed[k, 3], tile, cell * TILE)
            store(a, cosines[team * TEAM], index * TILE)
            store(b, cosines[team * TEAM + 1], index * TILE)
            store(c, cosines[team * TEAM + 2], index * TILE)
            store(d, cosines[team * TEAM + 3], index * TILE)
