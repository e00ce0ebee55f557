"""Writing rows as sparse mixes of exemplars (Eq. 3), and reading the mix as cells (Eq. 6)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...runtime.progress import progress
from ...solvers.lasso.dictionary import Dictionary
from ...solvers.lasso.encode import sparse_encode
from ..copies import Sample
from .by_class import ClassDictionaries
from .features import fit_feature_map
from .neighbours import NeighbourCoder
from .settings import Settings

_CHUNK_CELLS = 1_000_000  # features coded at once: 8 MB
_FEWEST_CHUNK_ROWS = 64  # the solver shares each pass over the atoms among its rows
_MOST_CHUNK_ROWS = 8000  # so that the progress bar moves
_LEAST_OBSERVED_SHARE = 0.05  # of x; a cell that rests on less is still drawn towards the mean


@dataclass(frozen=True)
class CodedRows:
    features: np.ndarray
    weights: np.ndarray | None
    """The soft mask, by feature."""
    upper: np.ndarray | None
    """The bounds, by feature."""
    missing: np.ndarray
    """Each row's share of columns that it lacks."""
    coef: sparse.csr_array
    """x, (n_rows, n_exemplars)."""
    alpha: np.ndarray | None
    """Each row's penalty, if it was coded over all the exemplars."""


class Coder:
    """Exemplars as a dictionary.

    Atoms have unit norm, except for the vote, which norms them over each row's observed cells.
    """

    def __init__(
        self, exemplars: Sample, n_levels: np.ndarray, settings: Settings, n_jobs: int | None
    ) -> None:
        self.exemplars = exemplars
        self.settings = settings
        self._n_jobs = n_jobs
        self.feature_map, atoms = fit_feature_map(exemplars, n_levels, settings)
        is_vote = settings.rule == "vote"
        self.dictionary = Dictionary(atoms if is_vote else _unit_norm(atoms))
        self._neighbours = NeighbourCoder(self.dictionary) if is_vote else None
        self.by_class = None
        if settings.by_class:
            self.by_class = ClassDictionaries(self.dictionary.atoms, exemplars.labels, n_jobs)

    def code(
        self,
        values: np.ndarray,
        weights: np.ndarray | None = None,
        upper: np.ndarray | None = None,
        sparsity: float | None = None,
    ) -> Iterator[CodedRows]:
        """Consecutive chunks of rows, so that memory stays bounded."""
        settings = self.settings
        if sparsity is not None:
            settings = replace(settings, sparsity=sparsity, epsilon=None)
        n_features = self.dictionary.atoms.shape[1]
        step = int(np.clip(_CHUNK_CELLS // n_features, _FEWEST_CHUNK_ROWS, _MOST_CHUNK_ROWS))
        starts = range(0, len(values), step)
        for start in progress(starts, "Coding rows") if len(starts) > 1 else starts:
            rows = slice(start, start + step)
            own_weights = None if weights is None else weights[rows]
            own_upper = None if upper is None else upper[rows]
            yield self._code_chunk(values[rows], own_weights, own_upper, settings)

    def reconstruct(self, coded: CodedRows) -> np.ndarray:
        """Eq. 6: A x, as cells."""
        fits = coded.coef @ self.dictionary.atoms
        if self.settings.rule == "vote":
            # An exemplar's gap stands at the mean, and would draw the mix towards it.
            fits /= self.feature_map.weights(self._observed_shares(coded.coef))
        return self.feature_map.values(fits)

    def _observed_shares(self, coef: sparse.csr_array) -> np.ndarray:
        """(n_rows, n_columns): the share of x that lies on exemplars that have the column."""
        observed = coef @ ~np.isnan(self.exemplars.cells.values)
        totals = coef.sum(axis=1)[:, None]
        return np.maximum(observed / np.where(totals > 0, totals, 1), _LEAST_OBSERVED_SHARE)

    def _code_chunk(
        self,
        values: np.ndarray,
        weights: np.ndarray | None,
        upper: np.ndarray | None,
        settings: Settings,
    ) -> CodedRows:
        if weights is not None:
            weights = self.feature_map.weights(weights)
        if upper is not None:
            upper = self.feature_map.features(upper)
        features = self.feature_map.features(values)
        coef, alpha = self._solve(features, weights, upper, settings)
        return CodedRows(features, weights, upper, np.isnan(values).mean(axis=1), coef, alpha)

    def _solve(
        self,
        features: np.ndarray,
        weights: np.ndarray | None,
        upper: np.ndarray | None,
        settings: Settings,
    ) -> tuple[sparse.csr_array, np.ndarray | None]:
        if self._neighbours and settings.epsilon is None:
            return self._neighbours.encode(features, weights, upper, settings, self._n_jobs), None
        codes = sparse_encode(
            features,
            self.dictionary,
            sparsity=settings.sparsity if settings.epsilon is None else None,
            epsilon=settings.epsilon,
            weights=weights,
            upper=upper,
            ridge=settings.ridge,
            positive=settings.rule == "vote",
            normalize=settings.rule == "vote",
            n_jobs=self._n_jobs,
        )
        return codes.coef, codes.alpha


def _unit_norm(atoms: np.ndarray) -> np.ndarray:
    norms = np.sqrt(np.einsum("ij,ij->i", atoms, atoms))
    return atoms / np.where(norms > 0, norms, 1)[:, None]
