"""Weights, groups, copies, failed fits, and what `fit` warns of."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss

from sparse_missing import MaxEntClassifier, SparseClassifier, SparseImputer
from sparse_missing.estimators.base import LeftOutWarning
from sparse_missing.estimators.labels import looks_measured


@pytest.fixture(params=[MaxEntClassifier, SparseClassifier])
def model(request):
    return request.param()


def noisy(n_rows, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, 5))
    y = values[:, 0] + values[:, 1] * values[:, 2] + rng.normal(size=n_rows) > 0
    values[rng.random(values.shape) < 0.1] = np.nan
    return pd.DataFrame(values, columns=list("abcde")), y


X, y = noisy(200, 0)
NEW, TRUTH = noisy(1500, 1)


def test_copies_order_and_the_scale_of_weights_change_nothing(model):
    expected = clone(model).fit(X, y).predict_proba(NEW[:50])
    rows = np.random.default_rng(0).permutation(np.tile(np.arange(len(y)), 5))
    np.testing.assert_allclose(model.fit(X.iloc[rows], y[rows]).predict_proba(NEW[:50]), expected)
    model.fit(X, y, sample_weight=np.full(len(y), 2.0**-10))
    np.testing.assert_allclose(model.predict_proba(NEW[:50]), expected)


def test_uneven_copies_do_not_make_the_model_overconfident(model):
    plain = log_loss(TRUTH, clone(model).fit(X, y).predict_proba(NEW))
    rows = np.arange(len(y)).repeat(np.random.default_rng(0).integers(2, 7, len(y)))
    assert log_loss(TRUTH, model.fit(X.iloc[rows], y[rows]).predict_proba(NEW)) < plain + 0.03


def test_weights_decide_between_rows_that_disagree(model):
    truth = X["a"].fillna(0) > 0
    weights = np.where(np.arange(len(X)) % 2, 1.0, 0.02)
    model.fit(X, truth ^ (weights < 1), sample_weight=weights)
    assert model.score(NEW, NEW["a"].fillna(0) > 0) > 0.8


def test_groups_keep_the_model_from_trusting_what_it_memorised(model):
    rng = np.random.default_rng(0)
    patients = np.arange(60).repeat(5)
    visits = rng.normal(size=(60, 6))[patients] + 0.05 * rng.normal(size=(300, 6))
    strangers = rng.normal(size=(300, 6))

    def confidence(**options):
        found = model.fit(visits, patients % 2, **options).predict_proba(strangers)
        return found.max(axis=1).mean()

    assert confidence(groups=patients) < 0.65 < confidence()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": np.r_[1, -1, np.ones(198)]}, "negative, in row 1"),
        ({"sample_weight": np.r_[np.nan, np.ones(199)]}, "sample_weight contains NaN"),
        ({"groups": [1, 2]}, "but X has 200 rows"),
        ({"groups": "a"}, r"pass X\['a'\]"),
    ],
)
def test_bad_weights_and_groups_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        MaxEntClassifier().fit(X, y, **options)


def test_a_refit_that_raises_leaves_the_old_model_whole(model):
    expected = model.fit(X, y).predict(NEW[:20])
    with pytest.raises(ValueError, match="infinity"):
        model.fit(X.fillna(np.inf), np.where(y, "yes", "no"))
    np.testing.assert_array_equal(model.predict(NEW[:20]), expected)


def test_a_refit_that_raises_leaves_the_old_imputer_whole():
    imputer = SparseImputer().fit(X)
    expected = imputer.transform(NEW[:20])
    with warnings.catch_warnings(action="error"), pytest.raises(LeftOutWarning):
        imputer.fit(X.assign(patient_id=range(len(X)))[["patient_id", "b", "a"]])
    pd.testing.assert_frame_equal(imputer.transform(NEW[:20]), expected)


def test_the_score_is_of_the_labelled_rows(model):
    model.fit(X, np.where(y, "yes", "no"))
    labels = np.where(TRUTH[:40], "yes", "no").astype(object)
    expected = model.score(NEW[2:40], labels[2:])
    labels[:2] = None, np.nan
    assert model.score(NEW[:40], labels) == expected


def test_a_measured_target_is_warned_of():
    pressures = np.rint(np.random.default_rng(0).normal(120, 15, 60))
    with pytest.warns(UserWarning, match="looks like a measurement") as caught:
        MaxEntClassifier(compensation=None).fit(X[:60], pressures)
    assert [warning.filename for warning in caught] == [__file__]
    assert not looks_measured(np.arange(100), np.arange(1000) % 100)


def test_a_repeated_id_points_to_groups():
    visits = X.assign(patient_id=np.arange(len(X)) // 4)
    with pytest.warns(LeftOutWarning) as caught:
        MaxEntClassifier(compensation=None).fit(visits, y)
    assert any("groups=" in str(warning.message) for warning in caught)
