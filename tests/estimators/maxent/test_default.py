import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from sparse_missing import MaxEntClassifier
from sparse_missing.runtime.interrupts import Interrupted, stopped_by
from sparse_missing.solvers.maxent.induction import Inducer

QUADRANTS = np.random.default_rng(0).uniform(-1, 1, (1000, 4))
DIAGONAL = QUADRANTS[:, 0] * QUADRANTS[:, 1] > 0


def test_it_finds_an_interaction_and_its_history_is_its_own():
    X = QUADRANTS[:600]
    y = DIAGONAL[:600]
    model = MaxEntClassifier().fit(X, y)
    assert model.score(QUADRANTS[600:], DIAGONAL[600:]) > 0.93
    assert len(model.history_) == model.n_iter_ > 1
    last = model.history_.iloc[-1]
    assert last["accuracy"] == pytest.approx(model.score(X, y))
    assert -last["log_likelihood"] == pytest.approx(log_loss(y, model.predict_proba(X)), rel=1e-3)


def spoil_a_cell(train, test):
    train = train.copy()
    train[0, :2] = 99999, -1e30
    return train, test


def stretch_columns(train, test):
    return np.exp(2 * train), np.exp(2 * test)


def reverse_columns(train, test):
    return -(train**3), -(test**3)


@pytest.mark.parametrize("seed", range(2))
def test_a_wild_cell_or_a_monotone_change_moves_the_error_by_under_two_points(seed):
    X, y = make_classification(2400, 8, n_informative=5, random_state=seed)
    X[np.random.default_rng(seed).random(X.shape) < 0.1] = np.nan

    def accuracy(train, test):
        return MaxEntClassifier().fit(train, y[:400]).score(test, y[400:])

    plain = accuracy(X[:400], X[400:])
    assert plain > 0.8
    for change in (spoil_a_cell, stretch_columns, reverse_columns):
        assert accuracy(*change(X[:400], X[400:])) == pytest.approx(plain, abs=0.02)


def test_a_large_table_gives_the_same_model_on_any_number_of_threads():
    X, y = make_classification(13_000, 6, n_informative=4, class_sep=2, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    y[:3] = 2  # a class that a sample of the rows could miss
    one, two = (MaxEntClassifier(n_jobs=n).fit(X[:12_000], y[:12_000]) for n in (1, 2))
    np.testing.assert_allclose(one.predict_proba(X[:3000]), two.predict_proba(X[:3000]), atol=1e-4)
    assert one.score(X[12_000:], y[12_000:]) > 0.92


def test_a_rare_level_is_learnt():
    rng = np.random.default_rng(0)
    levels = rng.integers(240, size=2500)
    X = pd.DataFrame({"town": pd.Categorical(levels), "noise": rng.normal(size=2500)})
    y = rng.integers(2, size=240)[levels]
    assert MaxEntClassifier().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.97


def test_max_iter_tol_and_the_prior_act():
    X = QUADRANTS[:200]
    y = X[:, 0] + X[:, 1] * X[:, 2] > 0
    plain = MaxEntClassifier().fit(X, y).predict_proba(X)
    with pytest.warns(ConvergenceWarning, match="1 iterations"):
        assert MaxEntClassifier(max_iter=1).fit(X, y).n_iter_ == 1
    for options in ({"tol": 10}, {"prior_variance": 100}):
        assert abs(MaxEntClassifier(**options).fit(X, y).predict_proba(X) - plain).max() > 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "all"}, "features is for the paper's model"),
        ({"aie_threshold": 0.1}, "aie_threshold is for the hybrid"),
        ({"stop": "accuracy"}, "the rule for GIS"),
        ({"solver": "gis", "prior_variance": 1}, "GIS has no prior"),
        ({"solver": "gis", "stop": "accuracy", "tol": 0.1}, "tol has no effect"),
        ({"compensation": "none"}, "compensation must be one of"),
    ],
)
def test_a_parameter_that_would_not_act_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        MaxEntClassifier(**options).fit(QUADRANTS, DIAGONAL)


def test_an_interrupt_stops_the_fit_before_the_next_tree(monkeypatch):
    stop = threading.Event()
    trees = []
    grow = Inducer.grow

    def grow_then_interrupt(self):
        trees.append(grow(self))
        stop.set()
        return trees[-1]

    monkeypatch.setattr(Inducer, "grow", grow_then_interrupt)
    model = MaxEntClassifier(n_jobs=1)
    with stopped_by(stop), pytest.raises(Interrupted):
        model.fit(QUADRANTS, DIAGONAL)
    assert len(trees) == 1
    assert not hasattr(model, "classes_")


def test_one_large_group_is_not_held_out():
    sites = np.minimum(np.arange(600) // 15, 2)
    model = MaxEntClassifier().fit(QUADRANTS[:600], DIAGONAL[:600], groups=sites)
    assert log_loss(DIAGONAL[600:], model.predict_proba(QUADRANTS[600:])) < 0.2
