"""The equations, against scikit-learn's solvers, and the options of the two estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import ElasticNet, Lasso

from sparse_missing import SparseClassifier, SparseImputer

IMAGES, LABELS = load_digits(return_X_y=True)
ROWS = np.where(np.random.default_rng(0).random((4, 64)) < 0.5, np.nan, IMAGES[-4:])
EXACT = {"fit_intercept": False, "tol": 1e-13, "max_iter": 10**6}


def independent_code(row, atoms, sparsity):
    seen = ~np.isnan(row)
    alpha = sparsity * abs(atoms[:, seen] @ row[seen]).max() / seen.sum()
    return Lasso(alpha, **EXACT).fit(atoms[:, seen].T, row[seen]).coef_


def test_equations_4_to_6_from_scikit_learns_lasso():
    # The offset turns the images' blank border into constant columns that are not zero.
    train, labels, rows = IMAGES[:80] + 3, LABELS[:80], ROWS + 3
    assert (train.std(axis=0) == 0).any()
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


def test_the_papers_rule_keeps_a_constant_column():
    X = [[1, 1], [1, 2], [1, 10], [1, 11]]
    model = SparseClassifier(0.01, rule="paper").fit(X, list("aabb"))
    assert "".join(model.predict(X)) == "aabb"


@pytest.mark.parametrize("seed", range(3))
def test_the_least_residual_wins_even_where_it_tells_nothing(seed):
    rng = np.random.default_rng(seed)
    model = SparseClassifier(rule="paper").fit(rng.normal(size=(90, 6)), rng.integers(3, size=90))
    found = model.explain(rng.normal(size=(50, 6)))
    assert found.prediction.tolist() == found.residuals.idxmin(axis=1).tolist()


def test_the_vote_is_the_optimum_over_the_nearest_exemplars():
    model = SparseClassifier(rule="vote").fit(IMAGES[:400], LABELS[:400])
    coder = model.model_.coder
    coded = next(coder.code(ROWS[:, model.encoder_.used]))
    for row, x in zip(coded.features, coded.coef.toarray(), strict=True):
        seen = ~np.isnan(row)
        norms = np.linalg.norm(coder.dictionary.atoms[:, seen], axis=1)
        atoms = coder.dictionary.atoms[:, seen] / norms[:, None]
        products = atoms @ row[seen]
        nearest = np.argsort(-products)[:64]
        l1 = coder.settings.sparsity * products.max()
        penalty = l1 + coder.settings.ridge
        peer = ElasticNet(penalty / seen.sum(), l1_ratio=l1 / penalty, positive=True, **EXACT)
        expected = np.zeros(len(x))
        expected[nearest] = peer.fit(atoms[nearest].T, row[seen]).coef_
        np.testing.assert_allclose(x * norms, expected, atol=1e-6)


def test_epsilon_bounds_the_residual():
    found = SparseClassifier(rule="paper", epsilon=8).fit(IMAGES[:300], LABELS[:300]).explain(ROWS)
    np.testing.assert_allclose(
        np.sqrt(np.nansum((found.reconstruction - ROWS) ** 2, axis=1)), 8, atol=1e-3
    )


@pytest.fixture(scope="module", params=["paper", "vote"])
def model(request):
    return SparseClassifier(rule=request.param).fit(IMAGES[:200], LABELS[:200])


def test_a_cell_of_weight_zero_is_explained_as_a_gap(model):
    weights = np.where(np.isnan(ROWS), 0.0, 1.0)
    weighted = model.explain(IMAGES[-4:], weights=weights)
    masked = model.explain(ROWS)
    np.testing.assert_allclose(weighted.probabilities, masked.probabilities, atol=1e-9)
    np.testing.assert_allclose(weighted.contributions, masked.contributions, atol=1e-6)
    assert abs(weighted.contributions.to_numpy()[weights == 0]).max() < 1e-6


def test_bounds_earn_a_contribution_and_plain_gaps_do_not(model):
    gaps = np.isnan(ROWS)
    assert abs(model.explain(ROWS).contributions.to_numpy()[gaps]).max() < 1e-6
    bounded = model.explain(ROWS, upper=1)
    assert abs(bounded.contributions.to_numpy()[gaps]).max() > 0.01
    np.testing.assert_allclose(bounded.probabilities, model.predict_proba(ROWS, upper=1))


def test_a_penalty_that_empties_x_leaves_the_cells_nothing_to_explain():
    model = SparseClassifier(rule="paper").fit(IMAGES[:200], LABELS[:200])
    assert abs(model.explain(ROWS).contributions).max(axis=None) > 0.1
    assert abs(model.explain(ROWS, sparsity=1).contributions).max(axis=None) < 1e-4


def test_an_explanation_outlives_a_refit_and_a_pickle():
    model = SparseClassifier().fit(IMAGES[:100], LABELS[:100])
    expected = model.explain(ROWS[:1], target=3).contributions
    found = model.explain(ROWS[:1], target=3)
    model.fit(IMAGES[100:200], LABELS[:100])
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(found)).contributions, expected)


@pytest.mark.parametrize(
    "estimator, method", [(SparseClassifier(), "predict"), (SparseImputer(), "transform")]
)
def test_a_failed_refit_leaves_the_old_model_whole(estimator, method):
    answer = getattr(estimator.fit(IMAGES[:60], LABELS[:60]), method)
    expected = answer(ROWS)
    with pytest.raises(ValueError, match="infinity"):
        estimator.fit([[np.inf, 1], [2, 3]], ["x", "y"])
    np.testing.assert_array_equal(answer(ROWS), expected)


def test_a_large_table_keeps_every_class_among_few_exemplars():
    labels = np.where(np.arange(len(LABELS)) == 5, 99, LABELS)
    model = SparseClassifier(max_exemplars=100).fit(IMAGES, labels)
    assert len(model.exemplar_index_) == 100
    assert set(model.exemplar_labels_) == set(labels)


@pytest.mark.parametrize("setting", [{"sparsity": 2}, {"rule": "best"}, {"epsilon": -1}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SparseClassifier(**setting).fit(IMAGES[:20], LABELS[:20])


@pytest.mark.parametrize("option", [{"weights": -1}, {"upper": -np.inf}, {"sparsity": -1}])
def test_a_bad_option_is_named(model, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        model.explain(ROWS, **option)


def test_a_row_of_no_weight_gets_the_priors(model):
    np.testing.assert_allclose(model.predict_proba(ROWS, weights=0)[0], model.class_prior_)
