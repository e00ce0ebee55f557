"""A batch of rows that go through the solver's rounds together."""

import numpy as np
from scipy import sparse

from ...runtime.buffers import aligned_empty, round_up
from ...runtime.interrupts import check_interrupt
from .dictionary import Dictionary
from .duality import is_loose, projected_gap
from .gram import triangle_size
from .problem import IS_BOUND, N_PLANES, WEIGHT, start_rows
from .scoring import GROUP, TILE, PackedRows, score
from .selection import Scaling, largest_correlations
from .working_set import RowArrays, Workspace, advance, working_set_size

_USUAL_WORKING_SET = 128  # atoms; there is room for these from the start
_MOST_CACHED_ATOMS = 128  # whose Gram matrix a row keeps between rounds: 66 kB
_OPERATIONS_PER_CALL = 10**9  # a fraction of a second, after which an interrupt is noticed


def bytes_per_row(dictionary: Dictionary, normalize: bool) -> int:
    """About how much memory a batch takes for each row."""
    n_atoms, n_features = dictionary.padded.shape
    n_cell_values = (N_PLANES + 1) * n_features
    n_scaling_values = 3 * n_atoms if normalize else 0
    n_doubles = n_cell_values + n_scaling_values + _gram_cache_size(dictionary)
    return n_doubles * np.dtype(float).itemsize + n_atoms * np.dtype(np.float32).itemsize


def _gram_cache_size(dictionary: Dictionary) -> int:
    # Without a ridge, no more atoms are active than there are cells.
    return triangle_size(min(_MOST_CACHED_ATOMS, *dictionary.padded.shape))


class Batch:
    """The state of a few rows' problems. Every solve starts from the last one's answer.

    Each row is divided by its status's `unit`. Penalties, residuals and gaps are in those units.
    """

    def __init__(
        self,
        dictionary: Dictionary,
        X: np.ndarray,
        weights: np.ndarray,
        upper: np.ndarray,
        positive: bool,
        normalize: bool,
    ) -> None:
        self._dictionary = dictionary
        self._positive = bool(positive)
        n_rows = len(X)
        n_atoms, n_features = dictionary.padded.shape
        self.status, cells, residuals = start_rows(X, weights, upper, n_features)
        self._arrays = RowArrays(
            statuses=self.status,
            cells=cells,
            residuals=residuals,
            working_sets=np.empty((n_rows, _USUAL_WORKING_SET), np.uintp),
            coefs=np.empty((n_rows, _USUAL_WORKING_SET)),
            gram_caches=np.empty((n_rows, _gram_cache_size(dictionary))),
        )

        scales = np.ones((1, n_atoms))
        if normalize:
            observed_weights = cells[:, WEIGHT] - cells[:, IS_BOUND]  # a bound has weight one
            masked_norms = np.sqrt(observed_weights @ dictionary.squares.T)
            scales = 1 / np.where(masked_norms > 0, masked_norms, np.inf)
        self._scaling = Scaling.of(scales, dictionary.norms)

        self._workspace = Workspace.empty(_USUAL_WORKING_SET, n_features)
        self._packed = PackedRows.empty(n_rows, dictionary.n_pairs)
        shape = round_up(n_rows, GROUP), round_up(n_atoms, TILE)
        self._cosines = aligned_empty(shape, np.float32)

    def largest_penalty(self) -> np.ndarray:
        """For each row, the penalty at and above which every coefficient is zero."""
        rows = np.arange(len(self.status))
        largest = np.empty(len(rows))
        self._score(rows)
        largest_correlations(
            self._dictionary.padded,
            self._scaling,
            self._cosines,
            self._arrays.residuals,
            self._positive,
            self._workspace.bucket_bounds,
            largest,
        )
        return largest

    def solve(
        self, rows: np.ndarray, alpha: np.ndarray, ridge: np.ndarray | float, max_iter: int
    ) -> None:
        """Take `rows` to their optimum at these penalties, or stop after `max_iter` rounds."""
        self.status["alpha"][rows] = alpha
        self.status["ridge"][rows] = ridge
        for n_rounds in range(max_iter + 1):
            if not len(rows):
                return
            self._score(rows)
            self._advance(rows, may_move=n_rounds < max_iter)
            rows = rows[~self.status["is_solved"][rows]]

    def tighten_gaps(self) -> np.ndarray:
        """Try a dearer bound where a solved row's gap is loose. Returns which still are."""
        arrays = self._arrays
        for row in np.flatnonzero(is_loose(self.status) & self.status["is_solved"]):
            check_interrupt()
            status = self.status.view(np.recarray)[row]
            scales = self._scaling.scales[row % len(self._scaling.scales)]
            gap = projected_gap(
                scales[:, None] * self._dictionary.padded,
                arrays.working_sets[row, : status.n_active],
                arrays.cells[row],
                arrays.residuals[row],
                self._positive,
                status,
            )
            status.dual_gap = min(status.dual_gap, gap)
        return is_loose(self.status)

    def coefficients(self) -> sparse.csr_array:
        """In the units of X and of the atoms as they were given."""
        n_active = self.status["n_active"]
        rows, places = np.nonzero(np.arange(n_active.max(initial=0)) < n_active[:, None])
        atoms = self._arrays.working_sets[rows, places].astype(np.intp)
        scales = self._scaling.scales[rows % len(self._scaling.scales), atoms]
        values = self._arrays.coefs[rows, places] * scales * self.status["unit"][rows]
        row_ends = np.append(0, n_active.cumsum())
        shape = len(n_active), len(self._dictionary.atoms)
        coef = sparse.csr_array((values, atoms, row_ends), shape=shape)
        coef.sort_indices()
        return coef

    def _score(self, rows: np.ndarray) -> None:
        score(self._dictionary.tiles, self._arrays.residuals, rows, self._packed, self._cosines)

    def _advance(self, rows: np.ndarray, may_move: bool) -> None:
        atoms = self._dictionary.padded
        size = working_set_size(int(self.status["n_active"].max()))
        self._reserve(size)
        operations_per_row = size**2 * (size + atoms.shape[1])
        step = max(_OPERATIONS_PER_CALL // operations_per_row, 1)
        for start in range(0, len(rows), step):
            check_interrupt()
            advance(
                atoms,
                self._scaling,
                self._arrays,
                rows[start : start + step],
                self._cosines[start:],
                self._positive,
                may_move,
                self._workspace,
            )

    def _reserve(self, size: int) -> None:
        """Make room for working sets of this size."""
        capacity = self._arrays.coefs.shape[1]
        if size <= capacity:
            return
        new_capacity = working_set_size(size)  # a round ahead, so that this is seldom needed
        widening = ((0, 0), (0, new_capacity - capacity))
        self._arrays = self._arrays._replace(
            working_sets=np.pad(self._arrays.working_sets, widening),
            coefs=np.pad(self._arrays.coefs, widening),
        )
        self._workspace = Workspace.empty(new_capacity, self._dictionary.padded.shape[1])
