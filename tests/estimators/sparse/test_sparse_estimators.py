import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.impute import KNNImputer
from sklearn.linear_model import Lasso

from sparse_missing import SparseClassifier, SparseImputer

IMAGES, LABELS = load_digits(return_X_y=True)
ROWS = np.where(np.random.default_rng(0).random((4, 64)) < 0.5, np.nan, IMAGES[-4:])


def independent_code(row, atoms, sparsity):
    seen = ~np.isnan(row)
    alpha = sparsity * abs(atoms[:, seen] @ row[seen]).max() / seen.sum()
    return (
        Lasso(alpha, fit_intercept=False, tol=1e-13, max_iter=10**6)
        .fit(atoms[:, seen].T, row[seen])
        .coef_
    )


def test_equations_4_to_6_from_scikit_learns_lasso():
    used = IMAGES[:80].std(axis=0) > 0
    train, labels, rows = IMAGES[:80, used], LABELS[:80], ROWS[:, used]
    atoms = train / np.linalg.norm(train, axis=1, keepdims=True)
    found = SparseClassifier(0.02, rule="paper").fit(train, labels).explain(rows)
    imputed = SparseImputer(0.02, rule="paper").fit(train).transform(rows)
    for i, row in enumerate(rows):
        x = independent_code(row, atoms, 0.02)
        residuals = [
            np.sqrt(np.nansum((row - (x * (labels == c)) @ atoms) ** 2)) for c in range(10)
        ]
        np.testing.assert_allclose(found.coef.toarray()[i], x, atol=1e-5)
        np.testing.assert_allclose(found.residuals.iloc[i], residuals, atol=1e-5)
        np.testing.assert_allclose(imputed[i], np.where(np.isnan(row), x @ atoms, row), atol=1e-5)
        assert found.prediction[i] == np.argmin(residuals)
        assert found.exemplars[found.exemplars["row"] == i]["exemplar"].iloc[0] == abs(x).argmax()


def test_epsilon_bounds_the_residual():
    found = SparseClassifier(rule="paper", epsilon=8).fit(IMAGES[:300], LABELS[:300]).explain(ROWS)
    np.testing.assert_allclose(
        np.sqrt(np.nansum((found.reconstruction - ROWS) ** 2, axis=1)), 8, atol=1e-3
    )


def test_imputed_cells_keep_below_their_bounds():
    imputer, gaps = SparseImputer().fit(IMAGES[:300]), np.isnan(ROWS)
    assert imputer.transform(ROWS)[gaps].max() > 3
    assert imputer.transform(ROWS, upper=3)[gaps].max() <= 3


def test_a_large_table_keeps_every_class_among_few_exemplars():
    labels = np.where(np.arange(len(LABELS)) == 5, 99, LABELS)
    model = SparseClassifier(max_exemplars=100).fit(IMAGES, labels)
    assert len(model.exemplar_index_) == 100
    assert set(model.exemplar_labels_) == set(labels)


def test_the_imputer_beats_nearest_neighbours():
    truth = load_wine().data
    truth = (truth - truth.mean(axis=0)) / truth.std(axis=0)
    X = np.where(np.random.default_rng(0).random(truth.shape) < 0.3, np.nan, truth)
    ours, peer = (
        np.linalg.norm(i.fit_transform(X) - truth) for i in (SparseImputer(), KNNImputer())
    )
    assert ours < peer


@pytest.mark.parametrize("setting", [{"sparsity": 2}, {"rule": "best"}, {"epsilon": -1}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SparseClassifier(**setting).fit(IMAGES[:20], LABELS[:20])
