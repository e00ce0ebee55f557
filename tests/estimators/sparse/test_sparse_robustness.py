"""What must not move the classifier, and what must."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_classification

from sparse_missing import SparseClassifier, datasets, speech

N_TRAIN = 400


def numbers(seed):
    X, y = make_classification(1600, 8, n_informative=5, class_sep=1.3, random_state=seed)
    return np.where(np.random.default_rng(seed).random(X.shape) < 0.1, np.nan, X), y


def images():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(1100)
    return X[order], y[order]


def error(X, y, train=None, rule="auto"):
    X_train, y_train = train or (X[:N_TRAIN], y[:N_TRAIN])
    model = SparseClassifier(rule=rule).fit(X_train, y_train)
    return 100 * (1 - model.score(X[N_TRAIN:], y[N_TRAIN:]))


@pytest.fixture(scope="module", params=[0, 1, "images"])
def table(request):
    """Rows, labels, a column that matters, and the error as they are."""
    X, y = images() if request.param == "images" else numbers(request.param)
    column = abs(np.nan_to_num(X - np.nanmean(X, axis=0)).T @ (y == 0)).argmax()
    usual_error = error(X, y)
    assert usual_error < 15
    return X, y, column, usual_error


@pytest.mark.parametrize("wild", [99999, -1e200])
def test_one_wild_cell(table, wild):
    X, y, column, usual_error = table
    X = X.copy()
    X[7, column] = wild
    assert abs(error(X, y) - usual_error) < 2


@pytest.mark.parametrize(
    "change", [lambda x: np.exp(2 * x), lambda x: -(x**3)], ids=["exp", "cube"]
)
def test_a_monotone_change_of_a_column(table, change):
    X, y, column, usual_error = table
    X = X.copy()
    X[:, column] = change(X[:, column])
    assert abs(error(X, y) - usual_error) < 2


def test_five_copies_of_every_row(table):
    X, y, _, usual_error = table
    rows = np.random.default_rng(0).permutation(np.arange(N_TRAIN).repeat(5))
    assert abs(error(X, y, (X[rows], y[rows])) - usual_error) < 2


def test_a_wild_cell_does_not_move_the_residual_rule():
    X, y = images()
    usual_error = error(X, y, rule="residual")
    X[:12, 20:32][np.diag_indices(12)] = 99999
    assert abs(error(X, y, rule="residual") - usual_error) < 2


def test_a_level_never_seen_carries_no_evidence():
    rng = np.random.default_rng(0)
    ill = np.arange(1000) % 2 == 0
    X = pd.DataFrame({"test": rng.choice(["a", "b"], 1000), "noise": rng.choice(["c", "d"], 1000)})
    X.loc[ill & (rng.random(1000) < 0.9), "test"] = None
    rows = pd.DataFrame({"test": "never seen", "noise": ["c", "d"]})
    chances = SparseClassifier().fit(X, ill).predict_proba(rows)
    np.testing.assert_allclose(chances, 0.5, atol=0.1)


def test_weights_tip_the_vote_where_the_rows_disagree():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 2)), rng.integers(2, size=400)
    weights = np.where((X[:, 0] > 0) == y, 9, 1)
    rows = rng.normal(size=(300, 2))
    model = SparseClassifier().fit(X, y, sample_weight=weights)
    assert model.score(rows, rows[:, 0] > 0) > 0.85


def test_groups_keep_near_copies_from_flattering_the_calibration():
    rng = np.random.default_rng(0)
    patients = np.arange(80).repeat(5)
    X = rng.normal(size=(80, 6))[patients] + rng.normal(0, 0.01, (400, 6))
    y = rng.integers(2, size=80)[patients]
    rows = rng.normal(size=(200, 6))

    def confidence(**options):
        return SparseClassifier().fit(X, y, **options).predict_proba(rows).max(axis=1).mean()

    assert confidence(groups=patients) < 0.7
    assert confidence() > 0.8


def test_spoken_digits_get_the_residual_rule_and_survive_the_loss_of_their_quiet_cells():
    digits = datasets.load_synthetic_digits()
    chosen = np.random.default_rng(0).permutation(len(digits.waves))[:400]
    X = np.array([speech.log_mel(digits.waves[place]).ravel() for place in chosen])
    y = digits.labels[chosen]
    model = SparseClassifier().fit(X[:250], y[:250])
    is_quiet = np.quantile(X, 0.8, axis=1, keepdims=True) > X
    assert model.rule_ == "residual"
    test = np.where(is_quiet, np.nan, X)[250:], y[250:]
    assert model.score(*test) > SparseClassifier(rule="vote").fit(X[:250], y[:250]).score(*test)
