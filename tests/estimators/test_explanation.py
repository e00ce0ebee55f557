"""Explanations, importances, effects, ranges and costs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax

from sparse_missing import MaxEntClassifier, SparseClassifier
from sparse_missing.estimators.explanation import Attribution
from sparse_missing.tables.encoding import Cells


def patients(n_rows, seed):
    """The log-odds of being ill are 2 * strong - weak, and 1 more in the north ward."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["noise", "weak", "strong"])
    X["ward"] = rng.choice(["north", "south"], n_rows)
    X["site"] = "A"
    chances = expit(2 * X["strong"] - X["weak"] + (X["ward"] == "north"))
    return X, np.where(rng.random(n_rows) < chances, "ill", "well")


X, y = patients(600, 0)
COMPLETE = patients(300, 1)[0]
NEW = COMPLETE.mask(np.random.default_rng(0).random(COMPLETE.shape) < 0.4)


@pytest.fixture(scope="module", params=[MaxEntClassifier, SparseClassifier])
def model(request):
    return request.param().fit(X, y)


def test_shares_of_a_worked_example():
    """Log-odds of 1 + 2a + 3bc, with a weight on a: Shapley halves the product between b and c."""

    def predict(cells, weights):
        a, b, c, _ = np.nan_to_num(cells.values * weights).T
        return softmax([1 + 2 * a + 3 * b * c, 0 * a], axis=0).T

    cells = Cells(np.array([[1.0, 1, 2, 5], [1, 1, 2, 5]]), np.zeros((2, 4), bool))
    weights = np.array([[1.0, 1, 1, 1], [0, 1, 1, 1]])
    attribution = Attribution(
        predict, cells, {"weights": weights}, np.ones(2), np.array([0, 1]), np.array([9.0, -7]), 1
    )
    shares, baselines = attribution.compute()
    np.testing.assert_allclose(shares, [[2, 3, 3, 0], [0, -3, -3, 0]], atol=1e-9)
    np.testing.assert_allclose(baselines, [1, -1])


def test_contributions_sum_to_the_targets_log_odds(model):
    found = model.explain(NEW[:40], target="ill")
    total = found.contributions.sum(axis=1) + found.baseline
    np.testing.assert_allclose(total, logit(model.predict_proba(NEW[:40])[:, 0]), atol=1e-6)
    assert found.contributions["strong"].corr(NEW["strong"][:40]) > 0.8
    with pytest.raises(ValueError, match=r"\['ill', 'well'\], not 'sick'"):
        model.explain(NEW, target="sick")


def test_a_row_is_explained_alike_alone_and_in_a_batch(model):
    together = model.explain(NEW[:30]).contributions
    np.testing.assert_allclose(model.explain(NEW[7:8]).contributions, together[7:8], atol=1e-3)


def test_an_explanation_outlives_a_refit_and_a_pickle(model):
    model = pickle.loads(pickle.dumps(model))
    expected = model.explain(NEW[:5]).contributions
    found = model.explain(NEW[:5])
    model.fit(X[["noise", "ward"]][:40], y[:40])
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(found)).contributions, expected)


def test_importances_rank_the_columns(model):
    found = model.importances(COMPLETE[:100])
    assert found.index[:2].tolist() == ["strong", "weak"]
    assert found["site"] == 0


def test_a_columns_effect_follows_the_truth(model):
    effect = model.column_effect(COMPLETE[:60], "strong")["ill"]
    others = ((COMPLETE["ward"] == "north") - COMPLETE["weak"])[:60]
    truth = [expit(2 * value + others).mean() for value in effect.index]
    np.testing.assert_allclose(effect, truth, atol=0.12)
    assert model.column_effect(COMPLETE[:60], "ward").index.tolist() == ["north", "south"]
    ordered = COMPLETE[:60].astype({"ward": pd.CategoricalDtype(["south", "north"])})
    assert model.column_effect(ordered, "ward").index.tolist() == ["south", "north"]
    with pytest.raises(ValueError, match="left out, as constant"):
        model.column_effect(COMPLETE, "site")


@pytest.mark.parametrize(("level", "slack"), [(0.9, 0.05), (0.5, 0.1)])
def test_ranges_hold_the_complete_rows_probability(model, level, slack):
    rows = NEW[["noise", "weak", "strong"]].isna().any(axis=1)
    truth = model.predict_proba(COMPLETE[rows])
    low, high = model.predict_range(NEW[rows], level)
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(level, abs=slack)


def test_a_complete_row_has_no_range(model):
    low, high = model.predict_range(COMPLETE[:3])
    np.testing.assert_array_equal(low, model.predict_proba(COMPLETE[:3]))
    np.testing.assert_array_equal(low, high)
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_range(NEW, level=90)


def test_costs_change_the_next_cell(model):
    row = COMPLETE[:1].assign(strong=np.nan, weak=np.nan)
    assert model.next_cell(row).item() == "strong"
    assert model.next_cell(row, costs={"strong": 400}).item() == "weak"
    assert model.next_cell(row, costs={"strong": 0, "weak": 0}).item() == "strong"
    assert model.next_cell(row, costs={"strong": np.inf, "weak": np.inf}).item() is None
    with pytest.raises(ValueError, match=r"costs names \['mri'\]"):
        model.next_cell(row, costs={"mri": 1})
    with pytest.raises(ValueError, match=r"zero or more; see \['weak'\]"):
        model.next_cell(row, costs={"weak": -1})


def test_a_model_of_one_class_explains_nothing():
    constant = MaxEntClassifier().fit(X, ["ill"] * len(X))
    assert not constant.explain(NEW[:3]).contributions.any(axis=None)
    assert (constant.predict_range(NEW[:3])[0] == 1).all()
