"""The atoms, in the layouts that the kernels read."""

from functools import cached_property
from typing import Any

import numpy as np

from ...runtime.buffers import aligned_empty, count_blocks, read_only
from ...runtime.threads import map_chunks
from .packing import fill_one_block
from .scoring import TILE, fill_tiles

# Outside these, the squares of atoms or of their coefficients leave the range of float64.
_SMALLEST_NORM = 1e-100
_LARGEST_NORM = 1e100
_CELLS_WORTH_THREADS = 1_500_000  # fewer are laid out faster than threads start


class Dictionary:
    """Atoms, (n_atoms, n_features), prepared once for any number of calls to `sparse_encode`."""

    def __init__(self, atoms: np.ndarray, n_jobs: int | None = 1) -> None:
        self.atoms = read_only(atoms)
        n_atoms = len(self.atoms)
        self.padded = fill_one_block(self.atoms, 0.0)
        self.n_pairs = count_blocks(self.padded.shape[1], 2)
        self.norms = np.empty(n_atoms)
        n_tiles = 2 * count_blocks(n_atoms, 2 * TILE)
        self.tiles = aligned_empty((n_tiles, self.n_pairs, TILE), np.int32)
        self.tiles[-2:] = 0
        n_jobs = n_jobs if self.atoms.size > _CELLS_WORTH_THREADS else 1
        map_chunks(self._fill, len(self.tiles), len(self.tiles), n_jobs, "Preparing atoms")
        self._check_norms()

    def _fill(self, tiles: slice) -> None:
        atoms = slice(tiles.start * TILE, tiles.stop * TILE)
        pairs = np.zeros(self.n_pairs, np.int32)
        fill_tiles(self.padded[atoms], self.norms[atoms], self.tiles[tiles], pairs)

    def _check_norms(self) -> None:
        in_range = (self.norms >= _SMALLEST_NORM) & (self.norms <= _LARGEST_NORM)
        for index in np.flatnonzero(~in_range):
            atom = self.atoms[index]
            if not np.isfinite(atom).all():
                raise ValueError(
                    f"Atom {index} of the dictionary holds NaN or infinity. Only X may have gaps; "
                    "SparseClassifier and SparseImputer accept exemplars with gaps."
                )
            if atom.any():
                raise ValueError(
                    f"Atom {index} of the dictionary is of size {abs(atom).max():.0e}. Rescale it: "
                    f"norms must be zero, or from {_SMALLEST_NORM:.0e} to {_LARGEST_NORM:.0e}."
                )

    @cached_property
    def squares(self) -> np.ndarray:
        return self.atoms**2

    def __reduce__(self) -> tuple[Any, ...]:
        return Dictionary, (self.atoms,)
