import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import model_selection
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from sparse_missing import compare, datasets, studies
from sparse_missing.estimators.base import LeftOutWarning
from sparse_missing.studies.peers import OneHotColumns

BIRDS = datasets.load_penguins()[::2]
NEAREST = {"estimators": {"1-NN": KNeighborsClassifier(1)}, "methods": ["1-NN"], "rates": [0]}


def visits(noise):
    """Each patient has four like rows, and a class that nothing predicts."""
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.arange(100).repeat(4))
    values = rng.normal(size=(100, 4))[patients] + rng.normal(0, noise, (400, 4))
    frame = pd.DataFrame(values).add_prefix("x").assign(y=rng.integers(2, size=100)[patients])
    return frame, patients


@pytest.fixture(scope="module")
def held_out():
    return studies.out_of_fold(BIRDS, "species", rates=[0, 0.6], folds=2, cache=False, n_jobs=1)


def test_each_method_is_scored_at_each_rate(held_out):
    errors = held_out.scores().pivot(index="method", columns="removed", values="error")
    assert errors.shape == (6, 2)
    assert (errors[0] < 15).all()
    assert (errors[0.6] > errors[0]).all()
    assert errors.loc["ExtraTrees, hardened", 0.6] < errors.loc["RandomForest", 0.6]


def test_the_out_of_fold_probabilities_give_the_scores(held_out):
    assert held_out.truth.to_dict() == BIRDS["species"].to_dict()
    probabilities = held_out.probabilities("SparseClassifier", 0.6)
    row = held_out.scores().set_index(["method", "removed"]).loc["SparseClassifier", 0.6]
    expected = roc_auc_score(held_out.truth, probabilities, multi_class="ovr")
    assert row["auc"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="was not compared"):
        held_out.probabilities("SparseClassifier", 0.5)


def test_a_worked_example_with_the_users_own_estimators():
    frame = pd.DataFrame({"x": np.arange(40) / 7, "y": ["a"] * 30 + ["b"] * 10})
    estimators = {"prior": DummyClassifier(), "svm": LinearSVC()}
    scores = compare(frame, "y", rates=[0], folds=2, estimators=estimators, methods=estimators)
    prior, svm = scores.itertuples()
    assert (prior.error, prior.auc, prior.average_precision) == pytest.approx((25, 0.5, 0.25))
    assert prior.log_loss == pytest.approx(stats.entropy([3, 1]))
    assert svm.error < 20
    assert np.isnan(svm.log_loss)


@pytest.mark.parametrize("folds", [4, model_selection.KFold(4)], ids=str)
def test_copies_share_a_fold(folds):
    scores = compare(visits(noise=0)[0], "y", folds=folds, **NEAREST)
    assert scores["error"].item() > 35
    assert scores["rows"].item() == 400


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "folds", [4, model_selection.GroupKFold(4), model_selection.StratifiedKFold(4)], ids=str
)
def test_groups_share_a_fold_and_widen_the_interval(folds):
    frame, patients = visits(noise=0.01)
    assert compare(frame, "y", **NEAREST)["error"].item() < 5
    by_values = compare(frame, "y", groups=patients, folds=folds, **NEAREST)
    assert by_values["error"].item() > 35
    assert (by_values["error_high"] - by_values["error_low"]).item() > 17  # 400 rows would give 10
    by_name = compare(frame.assign(who=patients), "y", groups="who", folds=folds, **NEAREST)
    pd.testing.assert_frame_equal(by_name, by_values)


def test_a_splitter_names_rows_by_their_place_in_the_frame():
    frame, _ = visits(noise=1)
    frame["y"] = frame["y"].mask(frame.index < 10)
    splitter = model_selection.PredefinedSplit(np.where(frame.index < 300, -1, 0))
    with pytest.warns(LeftOutWarning, match="10 rows"):
        held_out = studies.out_of_fold(frame, "y", folds=splitter, **NEAREST)
    assert held_out.truth.index.tolist() == list(range(300, 400))


def test_a_repeated_id_points_to_groups_once():
    frame, patients = visits(noise=0.1)
    frame["patient_id"] = patients
    with pytest.warns(LeftOutWarning) as caught:
        compare(frame, "y", estimators={}, methods=["SparseClassifier"], rates=[0], folds=2)
    assert sum("groups=" in str(warning.message) for warning in caught) == 1


def test_a_filter_set_during_a_background_comparison_survives():
    options = {"methods": ["RandomForest"], "rates": [0], "folds": 2, "cache": False}
    thread = threading.Thread(target=compare, args=(BIRDS, "species"), kwargs=options)
    n_set = 0
    with warnings.catch_warnings():
        thread.start()
        thread.join(0.5)  # past reading the table, for which pandas briefly swaps the filters
        while thread.is_alive():
            warnings.filterwarnings("ignore", f"mine {n_set}")
            n_set += 1
            thread.join(0.05)
        kept = [pattern for _, pattern, *_ in warnings.filters if "mine" in str(pattern)]
    assert len(kept) == n_set


def test_the_knn_peer_gets_plain_one_hot_columns():
    frame = pd.DataFrame({"size": [1.0, 3.0, np.nan], "kind": ["a", None, "b"]})
    expected = [[-1, 1, 0], [1, np.nan, np.nan], [np.nan, 0, 1]]
    np.testing.assert_allclose(OneHotColumns().fit_transform(frame), expected)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"folds": 1}, "2 folds"),
        ({"groups": "nest"}, "no column 'nest'"),
        ({"groups": [1, 2]}, "groups has shape"),
        ({"groups": np.zeros(len(BIRDS))}, "count as one"),
        ({"methods": ["best"]}, "methods must be"),
        ({"rates": [30]}, "from 0 to 1"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(BIRDS, "species", **options)
