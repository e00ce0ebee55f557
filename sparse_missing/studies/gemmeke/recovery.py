"""Why sparse recovery works: a toy problem whose answer is known, then occluded images."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...runtime.progress import progress
from ...solvers.lasso.encode import sparse_encode
from ...speech.masks import block_mask, random_mask

# Twice as many atoms as cells, so that only sparsity can single out the true mix.
N_ATOMS = 120
N_CELLS = 60
RECOVERED_ERROR = 0.01  # relative; a near-zero penalty leaves far less, and a failure far more
_COEF_SIZES = (0.5, 1.5)  # none so small that missing it would pass for recovery
_N_TEST_IMAGES = 500
_IMAGE_SHAPE = (8, 8)  # pixels
_HIDDEN_BLOCK = (2, 2)  # pixels


class Recovery(NamedTuple):
    atoms: np.ndarray
    true_coef: np.ndarray
    coef: np.ndarray
    observed: np.ndarray
    """The signal, with NaN where it is hidden."""

    @property
    def error(self) -> float:
        """The distance from the true coefficients, relative to their size."""
        return float(np.linalg.norm(self.coef - self.true_coef) / np.linalg.norm(self.true_coef))


def recover(n_active: int, density: float, sparsity: float = 1e-5, seed: int = 0) -> Recovery:
    """Mix `n_active` of 120 random atoms, show `density` of the 60 cells, and solve for the mix."""
    rng = np.random.default_rng(seed)
    atoms = rng.standard_normal((N_ATOMS, N_CELLS)) / np.sqrt(N_CELLS)
    signs = rng.choice([-1, 1], N_ATOMS)
    sizes = rng.uniform(*_COEF_SIZES, N_ATOMS)
    is_active = rng.permutation(N_ATOMS) < n_active
    true_coef = np.where(is_active, signs * sizes, 0)
    observed = np.where(random_mask((N_CELLS,), density, seed=rng), true_coef @ atoms, np.nan)
    coef = sparse_encode([observed], atoms, sparsity=sparsity).coef.toarray()[0]
    return Recovery(atoms, true_coef, coef, observed)


def phase_diagram(
    n_active: Sequence[int] = range(1, 30, 2),
    densities: Sequence[float] = tuple(np.arange(1, 11) / 10),
    trials: int = 10,
) -> pd.DataFrame:
    """The share of trials recovered to within 1%, for each number of atoms and mask density."""
    rows = []
    for count, density in progress(list(product(n_active, densities)), "Phase diagram"):
        errors = np.array([recover(count, density, seed=seed).error for seed in range(trials)])
        rows.append((count, density, np.mean(errors < RECOVERED_ERROR)))
    return pd.DataFrame(rows, columns=["n_active", "density", "recovered"])


def coefficient_path(
    problem: Recovery, sparsities: Sequence[float] = tuple(np.logspace(0, -4, 49))
) -> pd.DataFrame:
    """x at each sparsity: (sparsities x atoms)."""
    rows = np.tile(problem.observed, (len(sparsities), 1))
    coef = sparse_encode(rows, problem.atoms, sparsity=sparsities).coef.toarray()
    return pd.DataFrame(coef, pd.Index(sparsities, name="sparsity"))


def occlusion_study(densities: Sequence[float] = (1, 0.8, 0.6, 0.4, 0.2)) -> pd.DataFrame:
    """Accuracy on scikit-learn's handwritten digits with 2 x 2 blocks hidden; the last 500 test."""
    # The toy problem above needs none of these, and its picture should not wait for them.
    from sklearn.datasets import load_digits
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MaxAbsScaler

    from ...estimators.sparse.classifier import SparseClassifier

    images, labels = load_digits(return_X_y=True)
    train = slice(-_N_TEST_IMAGES)
    test = slice(-_N_TEST_IMAGES, None)
    logistic = LogisticRegression(max_iter=1000)
    models = {
        "SC, the paper's rule": SparseClassifier(rule="paper"),
        "SC, default": SparseClassifier(),
        "mean + logistic": make_pipeline(SimpleImputer(), MaxAbsScaler(), logistic),
    }
    occluded = {density: _occlude(images[test], density) for density in densities}
    rows = []
    for name, model in progress(models.items(), "Occluded digits"):
        model.fit(images[train], labels[train])
        for density in densities:
            rows.append((name, density, 100 * model.score(occluded[density], labels[test])))
    return pd.DataFrame(rows, columns=["method", "density", "accuracy"])


def _occlude(images: np.ndarray, density: float) -> np.ndarray:
    masks = [
        block_mask(_IMAGE_SHAPE, density, block=_HIDDEN_BLOCK, seed=seed).ravel()
        for seed in range(len(images))
    ]
    return np.where(masks, images, np.nan)
