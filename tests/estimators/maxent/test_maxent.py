import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sparse_missing import MaxEntClassifier, datasets, studies, tables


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


def test_the_default_finds_an_interaction():
    X = np.random.default_rng(0).uniform(-1, 1, (1000, 4))
    y = X[:, 0] * X[:, 1] > 0
    assert MaxEntClassifier().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.93


def test_measures_on_worked_examples():
    assert tables.error_rate([1, 1, 0, 0], [1, 0, 0, 0]) == 25
    assert tables.learning_rate(96, 24) == 4
    assert tables.error_descent_rate(2, 3) == -50
    assert tables.average_information_entropy(list("aabb")) == pytest.approx(np.log10(2) / 2)
    assert tables.entropy(["a", "a", "b", None]) == pytest.approx(stats.entropy([2, 1, 1], base=10))
    with pytest.raises(ValueError, match="undefined"):
        tables.error_descent_rate(0, 1)


def test_the_closest_reading_reproduces_tables_3_and_5():
    found = studies.zhao_tables(seeds=[0])
    np.testing.assert_allclose(
        found["Table 5"].loc[["C1 ER", "C2 ER"], "ours"], [4.95, 1.57], atol=1
    )
    printed = [0.4236, 0.4637, 0.7718, 0.295, 0.6216, 0.0094, 0.204, 0.1891, 0.4946]
    np.testing.assert_allclose(found["Table 3"]["entropy"], printed, atol=0.01)
    assert len(found["Figure 2"]) == 21


def test_the_sets_have_the_papers_sizes():
    experiment = studies.Experiment()
    sets = experiment.named_sets()
    assert list(sets) == [f"Train{number}" for number in range(2, 18)]
    data = experiment.training_set(*sets["Train12"])
    assert (len(data.labels), len(data.test_labels)) == (6000, 2124)
    assert (data.codes == 255).sum(axis=0)[[0, 1, 2, 3, 10]].tolist() == [500, 500, 500, 0, 500]


def test_the_study_runs_on_another_table():
    X, y = overlapping()
    found = studies.zhao_tables(studies.Experiment(X.assign(kind=y), "kind", "random"))["Table 5"]
    assert "published" not in found
    assert 10 < found.loc["C1 ER", "low"] < found.loc["C1 ER", "high"] < 70


@pytest.mark.parametrize("mechanism", tables.MECHANISMS)
def test_each_mechanism_depends_on_its_own_cause_alone(mechanism):
    rng = np.random.default_rng(1)
    X, y = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"]), rng.integers(2, size=2000)
    gone = tables.remove_cells(X, 0.3, mechanism, columns=["a"], by="b", y=y).isna()
    assert gone.sum().tolist() == [600, 0]
    for name, cause in {"value": X["a"], "column": X["b"], "class": y}.items():
        assert (abs(np.corrcoef(gone["a"], cause)[0, 1]) > 0.15) == (name == mechanism)
