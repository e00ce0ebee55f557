import numpy as np
import pytest
from scipy.special import softmax

from sparse_missing.solvers.maxent.exponentials import softmax_columns


@pytest.mark.parametrize("spread", [0.1, 10, 1e4])
def test_softmax_matches_scipys(spread):
    scores = spread * np.random.default_rng(0).normal(size=(40, 37)).astype(np.float32)
    scores[3, ::2] = -np.inf
    expected = 2 * softmax(scores.astype(float), axis=0)
    np.testing.assert_allclose(softmax_columns(scores, 2.0), expected, rtol=2e-5, atol=1e-29)
