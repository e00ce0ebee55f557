"""The vote's x: an exact lasso over each row's nearest exemplars.

With few cells observed, thousands of exemplars tie, and a ridge would share x among them all at
cubic cost. So a row is coded over a fixed number of them, which a shuffle makes a fair sample.
"""

import numpy as np
from scipy import sparse

from ...runtime.compiling import kernel
from ...runtime.ranking import insert_ranked
from ...runtime.threads import map_chunks
from ...solvers.lasso.candidates import solve_over_candidates
from ...solvers.lasso.dictionary import Dictionary
from .settings import Settings

N_NEIGHBOURS = 64  # twice as many are no more accurate
_CHUNK_PRODUCTS = 2**20  # rows times atoms: 4 MB of float32, which stays in the cache


class NeighbourCoder:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._atoms = np.ascontiguousarray(dictionary.atoms.T, np.float32)
        self._squares = self._atoms**2

    def encode(
        self,
        features: np.ndarray,
        weights: np.ndarray | None,
        upper: np.ndarray | None,
        settings: Settings,
        n_jobs: int | None,
    ) -> sparse.csr_array:
        def solve(rows: slice) -> sparse.csr_array:
            own_weights = None if weights is None else weights[rows]
            coef, _ = solve_over_candidates(
                features[rows],
                self._dictionary,
                self.nearest(features[rows], own_weights),
                sparsity=settings.sparsity,
                ridge=settings.ridge,
                positive=True,
                normalize=True,
                weights=own_weights,
                upper=None if upper is None else upper[rows],
            )
            return coef

        most_rows = max(_CHUNK_PRODUCTS // len(self._dictionary.atoms), 1)
        return sparse.vstack(map_chunks(solve, len(features), most_rows, n_jobs, "Coding"), "csr")

    def nearest(self, features: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Each row's atoms of greatest cosine over its observed cells. The earlier win a tie."""
        is_seen = ~np.isnan(features)
        mask = np.where(is_seen, 1.0 if weights is None else weights, 0)
        mask = (mask / mask.max(axis=1, keepdims=True)).astype(np.float32)
        products = (mask * np.where(is_seen, features, 0).astype(np.float32)) @ self._atoms
        count = min(N_NEIGHBOURS, products.shape[1])
        nearest = np.zeros((len(features), count), np.intp)
        _keep_nearest(products, mask @ self._squares, np.empty(count, np.float32), nearest)
        return nearest


@kernel
def _keep_nearest(
    products: np.ndarray, squared_norms: np.ndarray, best: np.ndarray, nearest: np.ndarray
) -> None:
    """Ranks by product * |product| / squared norm, which rises with the cosine."""
    for row in range(len(products)):
        scores = products[row]
        norms = squared_norms[row]
        for atom in range(len(scores)):
            scores[atom] *= abs(scores[atom]) / norms[atom] if norms[atom] > 0 else np.float32(0)
        count = np.intp(0)
        bar = -np.inf
        for atom in range(len(scores)):
            if scores[atom] > bar:
                count = insert_ranked(atom, scores[atom], count, nearest[row], best)
                if count == len(best):
                    bar = best[-1]
