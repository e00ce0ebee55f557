"""The atoms, in the layouts that the kernels read."""

from functools import cached_property
from typing import Any

import numpy as np

from ...runtime.buffers import aligned_empty, read_only
from ...runtime.compiling import kernel
from .gram import BLOCK
from .scoring import TILE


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
