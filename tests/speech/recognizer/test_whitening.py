"""The kernels for blended Gaussians against SciPy."""

import numpy as np
import pytest
from scipy import linalg, stats

from sparse_missing.speech.recognizer.whitening import Blend, mahalanobis, whiten

RNG = np.random.default_rng(0)
OTHER, OWN, NOISE = (np.cov(RNG.normal(size=(46, 200))) for _ in range(3))
PRESENCE = RNG.random((1, 46))
BLEND = Blend(np.array([OTHER, OWN]), np.array([1]), PRESENCE, NOISE, np.full((1, 46), 0.1))
COVARIANCE = (
    PRESENCE.T * OWN * PRESENCE + (1 - PRESENCE).T * NOISE * (1 - PRESENCE) + 0.1 * np.eye(46)
)
FRAMES = RNG.normal(size=(46, 70))
MEAN = RNG.normal(size=(1, 46))


@pytest.mark.parametrize(("first", "sizes"), [(0, [23, 46]), (23, [23])])
def test_marginal_densities(first, sizes):
    squares, log_determinants = mahalanobis(BLEND, MEAN, FRAMES, first, sizes)
    for place, size in enumerate(sizes):
        cells = slice(first, first + size)
        gaussian = stats.multivariate_normal(MEAN[0, cells], COVARIANCE[cells, cells])
        ours = -(squares[place, 0] + log_determinants[place, 0] + size * np.log(2 * np.pi)) / 2
        np.testing.assert_allclose(ours, gaussian.logpdf(FRAMES[cells].T), rtol=1e-4)


def test_whitening_is_a_triangular_solve():
    expected = linalg.solve_triangular(np.linalg.cholesky(COVARIANCE), FRAMES, lower=True)
    np.testing.assert_allclose(whiten(BLEND, FRAMES[None])[0], expected, atol=1e-4)
