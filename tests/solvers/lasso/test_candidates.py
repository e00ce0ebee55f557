import numpy as np
import pytest

from sparse_missing import sparse_encode
from sparse_missing.solvers.lasso.candidates import solve_over_candidates
from sparse_missing.solvers.lasso.dictionary import Dictionary


@pytest.mark.parametrize("seed", range(16))
def test_each_row_is_coded_as_if_its_candidates_were_the_dictionary(seed):
    rng = np.random.default_rng(seed)
    atoms = rng.normal(size=(90, rng.integers(2, 30)))
    X = np.where(rng.random((5, atoms.shape[1])) < 0.3, np.nan, 50 * atoms[:5] + atoms[5:10])
    candidates = np.argsort(rng.random((5, 90)))[:, : rng.integers(1, 70)]
    options = {"sparsity": 0.05, "ridge": 0.3, "positive": seed & 1, "normalize": seed & 2}
    weights = rng.random(X.shape) if seed & 4 else np.ones(X.shape)
    upper = rng.normal(size=X.shape) if seed & 8 else np.full(X.shape, np.nan)
    coef, gaps = solve_over_candidates(
        X, Dictionary(atoms), candidates, weights=weights, upper=upper, **options
    )
    for row, own in enumerate(candidates):
        expected = np.zeros(len(atoms))
        alone = sparse_encode(
            X[[row]], atoms[own], weights=weights[row], upper=upper[row], **options
        )
        expected[own] = alone.coef.toarray()[0]
        np.testing.assert_allclose(coef.toarray()[row], expected, atol=1e-7)
    assert gaps.max() < 1e-8
