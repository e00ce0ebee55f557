"""The float32 pass: every atom's correlation with each row's residual."""

from functools import cached_property
from typing import Any

import numpy as np

from .jit import aligned_empty, frozen, kernel
from .lanes import WIDE_REGISTERS, add_scaled, store, zeros

# Atoms scored at once; a tile stays in the L2 cache while all rows visit it.
TILE = 32 if WIDE_REGISTERS else 24
TEAM = 4  # rows that share each load from a tile


class Dictionary:
    """Atoms, (n_atoms, n_features), with the unit-norm float32 tiles that scoring reads."""

    def __init__(self, atoms: np.ndarray) -> None:
        self.atoms = frozen(atoms)
        n_atoms, n_features = self.atoms.shape
        self.norms = np.empty(n_atoms)
        self.tiles = aligned_empty((-(-n_atoms // TILE), n_features, TILE), np.float32)
        self.tiles[-1] = 0
        _fill_tiles(self.atoms, self.norms, self.tiles)
        if not np.isfinite(self.norms).all():
            atom = np.flatnonzero(~np.isfinite(self.norms))[0]
            raise ValueError(
                f"Atom {atom} of the dictionary holds NaN or infinity. Only X may have gaps; "
                "SparseClassifier and SparseImputer accept exemplars with gaps."
            )

    @cached_property
    def squares(self) -> np.ndarray:
        return self.atoms**2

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
        packed = values[team]
        for seat in range(TEAM):
            residual, energy = pull[rows[min(team * TEAM + seat, len(rows) - 1)]], 1e-300
            for cell in range(len(residual)):
                energy += residual[cell] * residual[cell]
            scale = 1 / np.sqrt(energy)
            for cell in range(len(residual)):
                packed[seat, cell] = residual[cell] * scale
        count = 0
        for cell in range(pull.shape[1]):
            cells[team, count], needed = cell, False
            for seat in range(TEAM):
                needed |= packed[seat, cell] != 0
            count += needed
        counts[team] = count
    for index in range(len(tiles)):
        tile = tiles[index]
        for team in range(n_teams):
            packed = values[team]
            a = b = c = d = zeros(tile, TILE)
            for k in range(counts[team]):
                cell = cells[team, k]
                a = add_scaled(a, packed[0, cell], tile, cell * TILE)
                b = add_scaled(b, packed[1, cell], tile, cell * TILE)
                c = add_scaled(c, packed[2, cell], tile, cell * TILE)
                d = add_scaled(d, packed[3, cell], tile, cell * TILE)
            store(a, cosines[team * TEAM], index * TILE)
            store(b, cosines[team * TEAM + 1], index * TILE)
            store(c, cosines[team * TEAM + 2], index * TILE)
            store(d, cosines[team * TEAM + 3], index * TILE)
