"""A batch of rows that go through the solver's rounds together."""

import numpy as np
from scipy import sparse

from ...runtime.buffers import aligned_empty
from . import active_set, scoring, working_set
from .dictionary import Dictionary, widen
from .gram import BLOCK, PANEL
from .scoring import TEAM, TILE
from .selection import PILES
from .working_set import ALPHA, ENERGY, NEW_ATOMS, ONE_SIDED, RIDGE, SOLVED, SUPPORT, TARGET, WEIGHT


class Batch:
    """The state of a few rows' problems. Every solve starts from the last one's answer."""

    def __init__(
        self,
        dictionary: Dictionary,
        X: np.ndarray,
        weights: np.ndarray | None,
        upper: np.ndarray | None,
        positive: bool,
        normalize: bool,
    ) -> None:
        self.dictionary, self.positive = dictionary, bool(positive)
        X = widen(X, np.nan)
        weights, upper = (
            part if part is None else widen(part, np.nan) for part in (weights, upper)
        )
        n_rows, n_features = X.shape
        self.status = np.zeros((n_rows, working_set.N_FIELDS))
        self._cells = np.zeros((n_rows, working_set.N_PLANES, n_features))
        target, weight = self._cells[:, TARGET], self._cells[:, WEIGHT]
        weight[:] = ~np.isnan(X) if weights is None else np.where(np.isnan(X), 0, weights)
        miss = target[:] = np.where(weight > 0, X, 0)

        self._scales = np.ones((1, len(dictionary.atoms)))
        if normalize:
            norms = np.sqrt(weight @ dictionary.squares.T)
            self._scales = 1 / np.where(norms > 1e-12 * dictionary.norms, norms, np.inf)
        self._gains = (self._scales * dictionary.norms).astype(np.float32)

        if upper is not None:
            bounded = self._cells[:, ONE_SIDED] = (weight == 0) & np.isfinite(upper)
            miss = np.where(bounded, np.minimum(upper, 0), miss)
            target[:] = np.where(bounded, upper, target)
            weight += bounded
        self._pull = np.ascontiguousarray(weight * miss)
        self.status[:, ENERGY] = np.einsum("ij,ij->i", self._pull, miss)
        self.sizes = np.sqrt(self.status[:, ENERGY])

        n_teams = -(-n_rows // TEAM)
        self._cosines = aligned_empty((n_teams * TEAM, len(dictionary.tiles) * TILE), np.float32)
        self._teams = (
            np.empty((n_teams, n_features), np.uint32),
            np.empty((n_teams, n_features, TEAM), np.float32),
            np.empty(n_teams, np.intp),
        )
        self._members, self._coef = np.zeros((n_rows, 0), np.uintp), np.zeros((n_rows, 0))

    def largest_penalty(self) -> np.ndarray:
        """For each row, the penalty at and above which every coefficient is zero."""
        rows, atoms = np.arange(len(self.status)), self.dictionary.wide
        scoring.score(self.dictionary.tiles, self._pull, rows, *self._teams, self._cosines)
        strengths = self._cosines[: len(rows), : len(atoms)] * self._gains
        best = (strengths if self.positive else np.abs(strengths)).argmax(axis=1)
        exact = np.einsum("ij,ij->i", atoms[best], self._pull)
        exact *= self._scales[rows % len(self._scales), best]
        return np.maximum(exact, 0) if self.positive else np.abs(exact)

    def solve(
        self, rows: np.ndarray, alpha: np.ndarray, ridge: np.ndarray | float, max_iter: int
    ) -> None:
        """Take `rows` to their optimum at these penalties, or stop after `max_iter` rounds."""
        self.status[rows, ALPHA], self.status[rows, RIDGE] = alpha, ridge
        for finished in range(max_iter + 1):
            scoring.score(self.dictionary.tiles, self._pull, rows, *self._teams, self._cosines)
            self._reserve(int(self.status[:, SUPPORT].max()))
            working_set.advance(
                self.dictionary.wide,
                self._scales,
                self._gains,
                rows,
                self._cosines,
                self._cells,
                self._pull,
                self._members,
                self._coef,
                self.status,
                self.sizes,
                self.positive,
                finished < max_iter,
                self._scratch,
            )
            rows = rows[self.status[rows, SOLVED] == 0]
            if not len(rows):
                return

    def coefficients(self) -> sparse.csr_array:
        support = self.status[:, SUPPORT].astype(np.intp)
        rows, places = np.nonzero(np.arange(self._coef.shape[1]) < support[:, None])
        atoms = self._members[rows, places].astype(np.intp)
        values = self._coef[rows, places] * self._scales[rows % len(self._scales), atoms]
        shape = len(support), len(self.dictionary.atoms)
        coef = sparse.csr_array((values, atoms, np.append(0, support.cumsum())), shape=shape)
        coef.sort_indices()
        return coef

    def _reserve(self, support: int) -> None:
        """Make room for the largest working set that the next round can build."""
        needed = support + max(NEW_ATOMS, support // 2) + PANEL
        (n_rows, capacity), n_features = self._coef.shape, self._pull.shape[1]
        if needed <= capacity:
            return
        size, width = max(128, needed * 5 // 4), -(-n_features // BLOCK) * BLOCK
        self._members = np.hstack([self._members, np.zeros((n_rows, size - capacity), np.uintp)])
        self._coef = np.hstack([self._coef, np.zeros((n_rows, size - capacity))])
        self._scratch = working_set.Scratch(
            blocks=np.empty(width, np.intp),
            spare=aligned_empty((3, max(size, width))),
            table=np.empty((active_set.N_FIELDS, size)),
            copies=aligned_empty((size * width,)),
            products=aligned_empty((size * size,)),
            basis=aligned_empty(((size + 1) * (2 * size + active_set.STRIP),)),
            peaks=aligned_empty((2, PILES), np.float32),
        )
