"""Why sparse recovery works: a toy problem whose answer is known, then occluded images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from ...estimators.sparse.classifier import SparseClassifier
from ...solvers.lasso.encode import sparse_encode
from ...speech.masks import block_mask, random_mask

N_ATOMS, N_CELLS = 120, 60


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
    weights = rng.choice([-1, 1], N_ATOMS) * rng.uniform(0.5, 1.5, N_ATOMS)
    true_coef = np.where(rng.permutation(N_ATOMS) < n_active, weights, 0)
    observed = np.where(random_mask((N_CELLS,), density, seed=rng), true_coef @ atoms, np.nan)
    coef = sparse_encode([observed], atoms, sparsity=sparsity).coef.toarray()[0]
    return Recovery(atoms, true_coef, coef, observed)


def phase_diagram(
    n_active: Sequence[int] = range(1, 30, 2),
    densities: Sequence[float] = tuple(np.arange(1, 11) / 10),
    trials: int = 10,
) -> pd.DataFrame:
    """The share of trials recovered to within 1%, for each number of atoms and mask density."""
    rows = [
        (
            count,
            density,
            np.mean([recover(count, density, seed=s).error < 0.01 for s in range(trials)]),
        )
        for count in n_active
        for density in densities
    ]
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
    images, labels = load_digits(return_X_y=True)
    train, test = slice(-500), slice(-500, None)
    models = {
        "SC, the paper's rule": SparseClassifier(rule="paper"),
        "SC, default": SparseClassifier(),
        "mean + logistic": make_pipeline(MaxAbsScaler(), LogisticRegression(max_iter=1000)),
    }
    rows = []
    for name, model in models.items():
        model.fit(images[train], labels[train])
        for density in densities:
            kept = [block_mask((8, 8), density, block=(2, 2), seed=i).ravel() for i in range(500)]
            gap = np.nan if isinstance(model, SparseClassifier) else images[train].mean(axis=0)
            rows.append(
                (name, density, 100 * model.score(np.where(kept, images[test], gap), labels[test]))
            )
    return pd.DataFrame(rows, columns=["method", "density", "accuracy"])
