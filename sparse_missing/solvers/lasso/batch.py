"""A batch of rows that go through the solver's rounds together."""

import numpy as np

from ...runtime.buffers import aligned_empty, aligned_zeros
from ...runtime.interrupts import check_interrupt
from .dictionary import Dictionary
from .duality import is_loose, projected_gap
from .gram import triangle_size
from .packing import pack_rows
from .problem import N_PLANES, get_row
from .rounds import Buffers, run_rounds, working_set_size
from .scoring import PackedRows, score
from .selection import Scaling, Scores, largest_correlations
from .shortlist import Shortlist
from .working_set import WorkingSets, Workspace

_USUAL_WORKING_SET = 64  # atoms; there is room for these from the start
_MOST_CACHED_ATOMS = 128  # whose Gram matrix a row keeps between rounds: 66 kB
_OPERATIONS_PER_CALL = 10**9  # a fraction of a second, after which an interrupt is noticed


def bytes_per_row(dictionary: Dictionary, normalize: bool) -> int:
    """About how much memory a batch takes for each row."""
    n_atoms, n_features = dictionary.padded.shape
    n_scaling_values = 3 * n_atoms if normalize else 0
    n_cached_values = _gram_cache_size(dictionary, _USUAL_WORKING_SET)
    n_doubles = N_PLANES * n_features + n_scaling_values + n_cached_values
    n_scores = len(Scores._fields) * n_atoms
    return n_doubles * np.dtype(float).itemsize + n_scores * np.dtype(np.float32).itemsize


def _gram_cache_size(dictionary: Dictionary, capacity: int) -> int:
    # Without a ridge, no more atoms are active than there are cells.
    return triangle_size(min(capacity, _MOST_CACHED_ATOMS, *dictionary.padded.shape))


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
        self._rows = pack_rows(X, weights, upper)
        self.status = self._rows.statuses
        self._working_sets = WorkingSets(
            atoms=np.empty((n_rows, _USUAL_WORKING_SET), np.uintp),
            coefs=np.empty((n_rows, _USUAL_WORKING_SET)),
            gram_caches=np.empty((n_rows, _gram_cache_size(dictionary, _USUAL_WORKING_SET))),
        )

        scales = np.ones((1, n_atoms))
        if normalize:
            masked_norms = np.sqrt(np.where(np.isnan(X), 0.0, weights) @ dictionary.squares.T)
            scales = 1 / np.where(masked_norms > 0, masked_norms, np.inf)
        self._scaling = Scaling.of(scales, dictionary.norms)

        self._buffers = Buffers(
            moved=np.empty(n_rows, np.intp),
            packed=PackedRows.empty(n_rows, dictionary.n_pairs),
            shortlist=Shortlist.empty(n_atoms),
            workspace=Workspace.empty(_USUAL_WORKING_SET, n_features),
        )
        shape = n_rows, self._scaling.gains.shape[1]
        cosines = aligned_empty(shape, np.float32)
        score(dictionary.tiles, self._rows, np.arange(n_rows), self._buffers.packed, cosines)
        self._scores = Scores(cosines, slack_used=aligned_zeros(shape, np.float32))

    def largest_penalty(self) -> np.ndarray:
        """Before any solve: for each row, the penalty from which every coefficient is zero."""
        largest = np.empty(len(self.status))
        largest_correlations(
            self._dictionary.padded,
            self._scaling,
            self._scores,
            self._rows,
            self._positive,
            self._buffers.shortlist,
            largest,
        )
        return largest

    def solve(
        self, rows: np.ndarray, alpha: np.ndarray, ridge: np.ndarray | float, max_iter: int
    ) -> None:
        """Take `rows` to their optimum at these penalties, or stop after `max_iter` rounds."""
        self.status["alpha"][rows] = alpha
        self.status["ridge"][rows] = ridge
        self.status["moves_left"][rows] = max_iter
        self.status["is_open"][rows] = True
        while self.status["is_open"].any():
            check_interrupt()
            self._reserve(working_set_size(int(self.status["n_active"].max())))
            run_rounds(
                self._dictionary.padded,
                self._dictionary.tiles,
                self._scaling,
                self._rows,
                self._working_sets,
                self._scores,
                self._positive,
                _OPERATIONS_PER_CALL,
                self._buffers,
            )
        # Rounding can keep a row moving to and fro across a bound; its gap then vouches for it.
        self.status["is_solved"][rows] |= ~is_loose(self.status)[rows]

    def tighten_gaps(self) -> np.ndarray:
        """Try a dearer bound where a solved row's gap is loose. Returns which still are."""
        for index in np.flatnonzero(is_loose(self.status) & self.status["is_solved"]).tolist():
            check_interrupt()
            row = get_row.py_func(self._rows, index)
            scales = self._scaling.scales[index % len(self._scaling.scales)]
            active = self._working_sets.atoms[index, : row.status["n_active"]]
            atoms = scales[:, None] * self._dictionary.padded
            gap = projected_gap(atoms, active, row, self._positive)
            row.status["dual_gap"] = min(row.status["dual_gap"], gap)
        return is_loose(self.status)

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """The active atoms' values and indices, row after row, in the units of X and the atoms."""
        n_active = self.status["n_active"]
        rows = np.repeat(np.arange(len(n_active)), n_active)
        is_active = np.arange(self._working_sets.coefs.shape[1]) < n_active[:, None]
        atoms = self._working_sets.atoms[is_active].astype(np.intp)
        scales = np.broadcast_to(self._scaling.scales, (len(n_active), len(self._dictionary.atoms)))
        values = self._working_sets.coefs[is_active] * scales[rows, atoms]
        return values * self.status["unit"][rows], atoms

    def _reserve(self, size: int) -> None:
        """Make room for working sets of this size."""
        atoms, coefs, gram_caches = self._working_sets
        if size <= coefs.shape[1]:
            return
        capacity = working_set_size(size)  # a round ahead, so that this is seldom needed
        self._working_sets = WorkingSets(
            _widen(atoms, capacity),
            _widen(coefs, capacity),
            _widen(gram_caches, _gram_cache_size(self._dictionary, capacity)),
        )
        workspace = Workspace.empty(capacity, self._dictionary.padded.shape[1])
        self._buffers = self._buffers._replace(workspace=workspace)


def _widen(array: np.ndarray, n_columns: int) -> np.ndarray:
    wider = np.empty((len(array), n_columns), array.dtype)
    wider[:, : array.shape[1]] = array
    return wider
