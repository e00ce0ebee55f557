"""What all the estimators promise, and every line on tables that users bring."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from sparse_missing import MaxEntClassifier, SparseClassifier, SparseImputer
from sparse_missing.estimators.base import LeftOutWarning

CLASSIFIERS = [
    MaxEntClassifier(),
    SparseClassifier(),
    MaxEntClassifier("gis", compensation="global", stop="accuracy"),
    MaxEntClassifier("gis", compensation="per_attribute", stop="accuracy"),
]


@pytest.fixture(params=CLASSIFIERS, ids=["maxent", "sparse", "C1", "C2"])
def model(request):
    return clone(request.param)


def patients(n_rows=120, seed=0):
    rng = np.random.default_rng(seed)
    ill = rng.random(n_rows) < 0.4
    X = pd.DataFrame(
        {
            "age": np.rint(rng.normal(45 + 20 * ill, 8)),
            "dose": rng.normal(2 * ill, 1),
            "ward": pd.Series(
                np.where(rng.random(n_rows) < 0.15 + 0.7 * ill, "north", "south"), dtype=object
            ),
            "smoker": pd.Series(rng.random(n_rows) < 0.3 + 0.4 * ill, dtype=object),
            "seen": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(90, size=n_rows) + 50 * ill, "D"),
        }
    )
    return X.mask(rng.random(X.shape) < 0.15), np.where(ill, "ill", "well")


X, y = patients()
NEW, TRUTH = patients(200, seed=1)
TYPES = {
    "nullable": {"age": "Int64", "dose": "Float64", "ward": "string", "smoker": "boolean"},
    "category": {"ward": "category", "smoker": "category"},
    "arrow": {
        "age": "int64[pyarrow]",
        "dose": "double[pyarrow]",
        "ward": "string[pyarrow]",
        "smoker": "bool[pyarrow]",
        "seen": "timestamp[us][pyarrow]",
    },
    "object": dict.fromkeys(X, object),
}


def retyped(frame, types):
    return frame.copy().astype(types)  # pandas 3.0 overwrites NaT in the source of an Arrow cast


@parametrize_with_checks([MaxEntClassifier(), SparseClassifier(), SparseImputer(), CLASSIFIERS[3]])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_learns_a_mixed_table_and_pickles(model):
    model.fit(X, y)
    assert model.score(NEW, TRUTH) > 0.85
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(NEW), model.predict_proba(NEW))


@pytest.mark.parametrize("types", TYPES.values(), ids=TYPES)
def test_column_types_do_not_change_answers(model, types):
    expected = clone(model).fit(X, y).predict_proba(NEW)
    model.fit(retyped(X, types), y)
    for rows in (NEW, retyped(NEW, types)):
        np.testing.assert_allclose(model.predict_proba(rows), expected, atol=1e-6)


@pytest.mark.parametrize("types", TYPES.values(), ids=TYPES)
def test_imputer_keeps_types_and_observed_cells(types):
    typed = retyped(X, types).set_axis(range(500, 500 + len(X)))
    filled = SparseImputer().fit_transform(typed)
    assert not filled.isna().any(axis=None)
    pd.testing.assert_series_equal(filled.dtypes, typed.dtypes)
    for name, column in typed.items():
        pd.testing.assert_series_equal(filled[name][column.notna()], column.dropna())


def test_imputer_keeps_dates_as_dates():
    days = X.assign(seen=X["seen"].dt.date)
    assert {type(day) for day in SparseImputer().fit_transform(days)["seen"]} == {datetime.date}


def test_empty_and_constant_columns_are_ignored(model):
    expected = clone(model).fit(X, y).predict(NEW)
    model.fit(X.assign(blank=np.nan, site="A"), y)
    assert model.left_out_["blank"] == "empty"
    plain = model.predict_proba(NEW.assign(blank=np.nan, site="A"))
    np.testing.assert_array_equal(model.predict_proba(NEW.assign(blank=7.0, site="A")), plain)
    assert np.mean(model.classes_[plain.argmax(axis=1)] == expected) > 0.95


def test_empty_and_constant_columns_keep_their_place_when_imputed():
    wide = pd.concat([pd.DataFrame({"blank": np.nan, "site": "A"}, X.index), X], axis=1)
    imputer = SparseImputer().set_output(transform="pandas").fit(wide)
    filled = imputer.transform(wide.assign(site=None))
    assert list(filled) == list(wide)
    assert filled["blank"].isna().all()
    assert (filled["site"] == "A").all()


def test_gaps_only_at_prediction_and_an_empty_row(model):
    whole = X.notna().all(axis=1)
    model.fit(X[whole], y[whole])
    assert model.score(NEW, TRUTH) > 0.8
    empty = pd.DataFrame([dict.fromkeys(X)])
    priors = pd.Series(y[whole]).value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(model.predict_proba(empty)[0], priors)


@pytest.mark.parametrize(
    "model",
    [MaxEntClassifier(), MaxEntClassifier(compensation="per_attribute")],
    ids=["default", "C2"],
)
def test_a_new_category_does_not_mean_what_a_gap_meant(model):
    rng = np.random.default_rng(0)
    ill = np.arange(400) % 2 == 0
    table = pd.DataFrame(
        {"test": rng.choice(["a", "b"], 400), "noise": rng.choice(["c", "d"], 400)}
    )
    table.loc[ill & (rng.random(400) < 0.9), "test"] = None
    rows = pd.DataFrame({"test": [None, "never seen"], "noise": "c"})
    gap, new = clone(model).fit(table, ill).predict_proba(rows)[:, 1]
    assert gap > 0.8
    assert new == pytest.approx(0.5, abs=0.1)


def test_identifiers_lone_classes_and_unlabelled_rows_are_reported(model):
    labels = pd.Series(y, dtype=object)
    labels[:4] = None, np.nan, pd.NA, "rare"
    noisy = X.assign(patient_id=range(len(X)), notes=[f"note {i}" for i in range(len(X))])
    with pytest.warns(LeftOutWarning) as caught:
        model.fit(noisy, labels)
    assert "3 rows" in str(caught[0].message)
    assert set(model.left_out_) == {"patient_id", "notes"}
    assert list(model.classes_) == ["ill", "rare", "well"]
    assert model.score(NEW, TRUTH) > 0.8


def test_scale_does_not_matter(model):
    def rescale(table):
        return table.assign(age=table["age"] * 2.0**40, dose=table["dose"] * 2.0**-40)

    expected = clone(model).fit(X, y).predict_proba(NEW)
    np.testing.assert_allclose(
        model.fit(rescale(X), y).predict_proba(rescale(NEW)), expected, atol=1e-4
    )


@pytest.mark.parametrize("estimator", [*CLASSIFIERS[:2], SparseImputer()], ids=str)
def test_infinity_names_its_column(estimator):
    with pytest.raises(ValueError, match="'dose' holds infinity"):
        clone(estimator).fit(X.assign(dose=X["dose"].fillna(np.inf)), y)


def test_columns_are_found_by_name(model):
    expected = model.fit(X, y).predict_proba(NEW)
    np.testing.assert_array_equal(model.predict_proba(NEW.iloc[:, ::-1].assign(extra=1)), expected)
    with pytest.raises(ValueError, match=r"absent: \['age'\].*new: \['Age'\]"):
        model.predict(NEW.rename(columns={"age": "Age"}))
    with pytest.raises(ValueError, match=r"absent: \['ward'\]"):
        model.predict(NEW.drop(columns="ward"))


def test_class_weights_multiply_the_odds(model):
    plain = clone(model).fit(X, y).predict_proba(NEW)
    weighted = model.set_params(class_weight={"ill": 3, "well": 1}).fit(X, y).predict_proba(NEW)
    np.testing.assert_allclose(weighted[:, 0] / weighted[:, 1], 3 * plain[:, 0] / plain[:, 1])


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(SparseImputer(), MaxEntClassifier())
    search = GridSearchCV(
        pipeline, {"sparseimputer__sparsity": [0.05, 0.3]}, cv=2, error_score="raise"
    )
    assert search.fit(X, y).score(NEW, TRUTH) > 0.85


def test_a_batch_equals_its_rows(model):
    together = model.fit(X, y).predict_proba(NEW[:8])
    apart = np.vstack([model.predict_proba(NEW[i : i + 1]) for i in range(8)])
    np.testing.assert_allclose(apart, together, atol=1e-4)


def test_contributions_sum_to_the_log_odds(model):
    found = model.fit(X, y).explain(NEW[:6])
    best = found.probabilities.max(axis=1)
    total = found.contributions.sum(axis=1) + found.baseline
    np.testing.assert_allclose(total, np.log(best / (1 - best)), atol=1e-3)


@pytest.mark.parametrize("model", CLASSIFIERS[:2], ids=str)
def test_probabilities_are_calibrated_under_heavy_masking(model):
    test, truth = patients(1500, seed=2)
    test = test.mask(np.random.default_rng(0).random(test.shape) < 0.6)
    chances = clone(model).fit(*patients(500)).predict_proba(test)[:, 0]
    groups = (
        pd.DataFrame({"said": chances, "was": truth == "ill"}).groupby(pd.qcut(chances, 4)).mean()
    )
    np.testing.assert_allclose(groups["said"], groups["was"], atol=0.08)


@pytest.mark.parametrize("model", CLASSIFIERS[:2], ids=str)
def test_the_next_cell_depends_on_the_row(model):
    """The switch says which of two columns is the class, so the other tells nothing."""
    switch, left, right = np.random.default_rng(0).integers(2, size=(3, 400))
    table = pd.DataFrame({"switch": switch, "left": left, "right": right}).astype("category")
    fitted = clone(model).fit(table, np.where(switch, right, left))
    rows = pd.DataFrame({"switch": [0, 1, 1], "left": [None, None, 0], "right": [None, None, 1]})
    assert fitted.next_cell(rows).tolist() == ["left", "right", None]
    assert fitted.worth_collecting(rows).loc[0, "left"] > 0.6


def test_a_table_past_the_limit_is_refused(model):
    with pytest.raises(ValueError, match="limit is 250,000,000"):
        model.fit(np.broadcast_to(0.0, (10**6, 1000)), np.zeros(10**6))
