"""The float32 pass: every atom's correlation with each row's residual."""

from functools import cached_property
from typing import Any

import numpy as np

from ...runtime.buffers import aligned_empty, read_only
from ...runtime.compiling import helper, kernel
from ...runtime.lanes import WIDE_REGISTERS, add_scaled, store, zeros
from .gram import BLOCK

# Atoms scored at once; a tile stays in the L2 cache while all rows visit it.
TILE = 64 if WIDE_REGISTERS else 24
TEAM = 4  # rows that share each load from a tile


def widen(rows: np.ndarray, filler: float) -> np.ndarray:
    """The kernels read whole blocks, so rows shorter than one are padded."""
    short = BLOCK - rows.shape[1]
    return (
        np.pad(rows.astype(float), ((0, 0), (0, short)), constant_values=filler)
        if short > 0
        else rows
    )


class Dictionary:
    """Atoms, (n_atoms, n_features), with the unit-norm float32 tiles that scoring reads."""

    def __init__(self, atoms: np.ndarray) -> None:
        self.atoms = read_only(atoms)
        self.wide = read_only(widen(self.atoms, 0.0))
        n_atoms, n_features = self.wide.shape
        self.norms = np.empty(n_atoms)
        self.tiles = aligned_empty((-(-n_atoms // TILE), n_features, TILE), np.float32)
        self.tiles[-1] = 0
        _fill_tiles(self.wide, self.norms, self.tiles)
        if not np.isfinite(self.norms).all():
            atom = np.flatnonzero(~np.isfinite(self.norms))[0]
            raise ValueError(
                f"Atom {atom} of the dictionary holds NaN or infinity. Only X may have gaps; "
                "SparseClassifier and SparseImputer accept exemplars with gaps."
            )

    @cached_property
    def squares(self) -> np.ndarray:
        return self.wide**2

    def __reduce__(self) -> tuple[Any, ...]:
        return Dictionary, (self.atoms,)


@kernel
def _fill_tiles(atoms: np.ndarray, norms: np.ndarray, tiles: np.ndarray) -> None:
    for atom in range(len(atoms)):
        values, column, energy = atoms[atom], tiles[atom // TILE, :, atom % TILE], 0.0
        for cell in range(len(values)):
            energy += values[cell] * values[cell]
        norms[atom] = np.sqrt(energy)
        scale = 1 / norms[atom] if energy > 0 else 0.0
        for cell in range(len(values)):
            column[cell] = values[cell] * scale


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
