import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sparse_missing import MaxEntClassifier, datasets, tables


def overlapping(missing=0.0, n_rows=600):
    """Three classes that no weights can separate."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n_rows)
    cells = np.where(rng.random((n_rows, 4)) < 0.35, y[:, None], rng.integers(3, size=(n_rows, 4)))
    X = pd.DataFrame(np.array(list("abc"))[cells], columns=list("pqrs"))
    return X.mask(rng.random(X.shape) < missing * (1 + y[:, None])), y


@pytest.mark.parametrize("compensation", [None, "global", "per_attribute", "hybrid"])
def test_converged_gis_matches_the_empirical_expectations(compensation):
    X, y = overlapping(missing=0.1)
    model = MaxEntClassifier("gis", compensation=compensation).fit(X, y)
    features = pd.get_dummies(X, dummy_na=compensation in ("per_attribute", "hybrid"), dtype=float)
    assert abs(features.T @ (np.eye(3)[y] - model.predict_proba(X))).max().max() / len(y) < 1e-4
    assert len(model.history_) == model.n_iter_
    assert (np.diff(model.history_["log_likelihood"]) > -1e-12).all()


def test_one_gis_step_worked_by_hand():
    """From equal odds, a weight becomes log(count / half of the value's count) / k, with k = 1."""
    model = MaxEntClassifier("gis", max_iter=1, tol=1).fit(
        [["a"]] * 4 + [["b"]] * 3, [0, 0, 0, 1, 0, 1, 1]
    )
    np.testing.assert_allclose(
        model.predict_proba([["a"], ["b"]]), [[3 / 4, 1 / 4], [1 / 3, 2 / 3]]
    )


def test_lbfgs_on_the_full_grid_is_logistic_regression():
    X, y = overlapping(missing=0.1)
    ours = MaxEntClassifier(compensation=None, features="all", prior_variance=1, tol=1e-8).fit(X, y)
    peer = LogisticRegression(tol=1e-10, max_iter=1000).fit(pd.get_dummies(X), y)
    np.testing.assert_allclose(
        ours.predict_proba(X), peer.predict_proba(pd.get_dummies(X)), atol=1e-5
    )


@pytest.mark.parametrize(("threshold", "twin"), [(0, "per_attribute"), (1, "global")])
def test_the_hybrid_runs_from_c2_to_c1(threshold, twin):
    frame = datasets.load_mushroom()[::4]
    X, y = frame.drop(columns="class"), frame["class"]
    hybrid = MaxEntClassifier(
        "gis", compensation="hybrid", aie_threshold=threshold, stop="accuracy"
    )
    other = MaxEntClassifier("gis", compensation=twin, stop="accuracy")
    np.testing.assert_allclose(
        hybrid.fit(X, y).predict_proba(X), other.fit(X, y).predict_proba(X), atol=1e-9
    )


def test_the_papers_rule_stops_when_accuracy_first_fails_to_rise():
    rises = np.diff(
        MaxEntClassifier("gis", stop="accuracy").fit(*overlapping(0.1)).history_["accuracy"]
    )
    assert (rises[:-1] > 0).all()
    assert rises[-1] <= 1e-12


def test_separable_data_warns_that_gis_cannot_converge():
    with pytest.warns(ConvergenceWarning, match="separable"):
        MaxEntClassifier("gis", max_iter=5).fit([["a", "c"], ["b", "c"]] * 5, [0, 1] * 5)


def test_a_gap_has_its_own_contribution():
    X, y = overlapping(missing=0.25)
    model = MaxEntClassifier("gis", compensation="per_attribute").fit(X, y)
    assert (model.compensating_weights_[2] > model.compensating_weights_[0]).all()
    found = model.explain(pd.DataFrame([{"p": None, "q": "c", "r": "c", "s": "c"}]))
    assert found.prediction[0] == 2
    assert found.contributions.loc[0, "p"] > 0.2


@pytest.mark.parametrize("n_removed", [356, 2000])
def test_the_hybrid_switches_at_the_aie_before_removal(n_removed):
    """The paper gives gill-attachment an AIE of 0.005, and so C1, however many cells it loses."""
    frame = datasets.load_mushroom().dropna()
    X = frame.drop(columns="class")
    aie = tables.average_information_entropy(X["gill-attachment"])
    X.iloc[np.random.default_rng(0).permutation(len(X))[:n_removed], 5] = None

    def has_own_weights(threshold):
        model = MaxEntClassifier(
            "gis", compensation="hybrid", aie_threshold=threshold, stop="accuracy"
        )
        return (
            model.fit(X, frame["class"]).compensating_weights_.loc["gill-attachment"].nunique() > 1
        )

    assert aie < 0.01
    assert has_own_weights(aie / 3)
    assert not has_own_weights(0.014)


@pytest.mark.parametrize("most", [0.8, 20])
def test_weights_count_as_rows_do_in_logistic_regression(most):
    X, y = overlapping()
    weights = np.random.default_rng(0).uniform(0.1, most, len(y))
    ours = MaxEntClassifier(compensation=None, features="all", prior_variance=0.01, tol=1e-8)
    peer = LogisticRegression(C=0.01, tol=1e-10, max_iter=1000).fit(pd.get_dummies(X), y, weights)
    found = ours.fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(found, peer.predict_proba(pd.get_dummies(X)), atol=1e-5)
