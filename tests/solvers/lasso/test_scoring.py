import numpy as np
import pytest

from sparse_missing import sparse_encode
from sparse_missing.solvers.lasso.dictionary import Dictionary
from sparse_missing.solvers.lasso.packing import pack_rows
from sparse_missing.solvers.lasso.scoring import TILE, PackedRows, score


@pytest.mark.parametrize("n_features", [1, 5, 18, 203])
@pytest.mark.parametrize("missing", [0, 0.5, 0.9])
def test_quick_cosines_match_numpys_for_rows_in_groups_and_alone(n_features, missing):
    rng = np.random.default_rng(n_features)
    atoms = rng.normal(size=(70, n_features))
    X = rng.normal(size=(11, n_features))
    X[:, 1:][rng.random(X[:, 1:].shape) < missing] = np.nan
    dictionary = Dictionary(atoms)
    rows = pack_rows(X, np.ones_like(X), np.full_like(X, np.inf))
    cosines = np.zeros((len(X), len(dictionary.tiles) * TILE), np.float32)
    packed = PackedRows.empty(len(X), dictionary.n_pairs)
    score(dictionary.tiles, rows, rng.permutation(len(X)), packed, cosines)

    seen = np.nan_to_num(X)
    norms = np.outer(np.linalg.norm(seen, axis=1), np.linalg.norm(atoms, axis=1))
    np.testing.assert_allclose(cosines[:, :70], seen @ atoms.T / norms, atol=1e-4)


def test_violators_that_all_share_one_bucket_are_found():
    """Over orthonormal atoms, the answer is soft thresholding."""
    atoms = np.zeros((60 * 128, 60))
    atoms[::128] = np.eye(60)
    x = np.linspace(1, 2, 60)
    coef = sparse_encode([x], atoms, alpha=0.5, max_iter=6).coef.toarray()[0]
    np.testing.assert_allclose(coef[::128], x - 0.5)
