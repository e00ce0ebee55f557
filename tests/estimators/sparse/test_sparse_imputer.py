import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.impute import KNNImputer

from sparse_missing import SparseImputer, datasets
from sparse_missing.tables import remove_cells

BIRDS = datasets.load_penguins().dropna().reset_index(drop=True)
HIDDEN = BIRDS.mask(np.random.default_rng(0).random(BIRDS.shape) < 0.2)
MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


@pytest.fixture(scope="module")
def imputer():
    return SparseImputer().fit(HIDDEN)


def test_it_beats_nearest_neighbours():
    truth = load_wine().data
    truth = (truth - truth.mean(axis=0)) / truth.std(axis=0)
    X = np.where(np.random.default_rng(0).random(truth.shape) < 0.3, np.nan, truth)
    ours, peer = (
        np.linalg.norm(i.fit_transform(X) - truth) for i in (SparseImputer(), KNNImputer())
    )
    assert ours < peer


@pytest.mark.parametrize("rule", ["auto", "residual"])
def test_a_wild_cell_does_not_spoil_the_other_rows(rule):
    def misses(table):
        filled = SparseImputer(rule=rule).fit_transform(table)
        return ((filled[MEASURES] - BIRDS[MEASURES]).drop(row) ** 2).mean() ** 0.5

    row = HIDDEN["body_mass_g"].first_valid_index()
    wild = HIDDEN.copy()
    wild.loc[row, "body_mass_g"] *= 1000
    assert (misses(wild) < 1.15 * misses(HIDDEN)).all()


@pytest.mark.parametrize("upper", [0, -5])
def test_bounds_apply_to_numbers_only(imputer, upper):
    bounds = np.where(HIDDEN.columns.isin(["species", "island", "sex"]), upper, np.nan)
    pd.testing.assert_frame_equal(
        imputer.transform(HIDDEN, upper=bounds), imputer.transform(HIDDEN)
    )


def test_a_bounded_whole_number_is_whole_and_within_its_bound(imputer):
    bounds = np.where(HIDDEN.columns == "flipper_length_mm", 190.7, np.inf)
    filled = imputer.transform(HIDDEN, upper=bounds)["flipper_length_mm"]
    assert filled[HIDDEN["flipper_length_mm"].isna()].max() == 190


def test_values_are_ones_that_the_column_could_hold():
    rng = np.random.default_rng(0)
    size = rng.normal(size=200)
    X = pd.DataFrame(
        {"size": size, "children": rng.poisson(np.exp(size)), "code": np.where(size > 0, 10, 20)}
    )
    X = X.mask(rng.random(X.shape) < 0.3)
    imputer = SparseImputer().fit(X)
    for filled in [imputer.transform(X), *imputer.sample(X, 2)]:
        assert (filled["children"] % 1 == 0).all()
        assert filled["children"].min() == 0
        assert set(filled["code"]) == {10, 20}


def test_draws_differ_only_in_the_gaps_and_follow_the_seed(imputer):
    first, second = imputer.sample(HIDDEN, 2)
    pd.testing.assert_frame_equal(first.where(HIDDEN.notna()), HIDDEN)
    assert not first.isna().any(axis=None)
    assert (first != second)[[*MEASURES, "island", "sex"]].any().all()
    pd.testing.assert_frame_equal(imputer.sample(HIDDEN, 1)[0], first)
    assert (first["species"] == BIRDS["species"])[HIDDEN["species"].isna()].mean() > 0.85


def test_draws_keep_the_spread_and_the_link_of_columns_missing_together():
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal([0, 0, 0], [[1, 0.3, 0.3], [0.3, 1, 0.8], [0.3, 0.8, 1]], 1000)
    X[:500, 1:] = np.nan
    drawn = np.vstack([table[:500] for table in SparseImputer().fit(X).sample(X, 4)])
    np.testing.assert_allclose(np.cov(drawn[:, 1:].T), [[1, 0.8], [0.8, 1]], atol=0.15)


def test_rubins_interval_covers_a_mean_that_the_gaps_would_bias():
    n_covered = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=120)
        y = x + rng.normal(size=120)
        X = np.column_stack([x, np.where(x + rng.normal(size=120) > 0.35, np.nan, y)])
        tables = SparseImputer(rule="residual", random_state=seed).fit(X).sample(X, 8)
        drawn = np.array(tables)[:, :, 1]
        within = drawn.var(axis=1, ddof=1).mean() / 120
        between = drawn.mean(axis=1).var(ddof=1)
        standard_error = np.sqrt(within + (1 + 1 / 8) * between)
        assert standard_error < 0.5
        n_covered += abs(drawn.mean()) < 2 * standard_error
    assert n_covered >= 26


def test_a_count_of_tables_is_checked(imputer):
    with pytest.raises(ValueError, match="at least 1"):
        imputer.sample(HIDDEN, 0)


def test_repeated_rows_show_how_common_a_value_is():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "ward": rng.choice(["a", "b"], 3000),
            "smoker": rng.choice(["no", "no", "no", "yes"], 3000),
        }
    )
    X.loc[:999, "smoker"] = None
    imputer = SparseImputer().fit(X)
    assert (imputer.transform(X)["smoker"][:1000] == "no").all()
    shares = [(table["smoker"][:1000] == "yes").mean() for table in imputer.sample(X, 10)]
    assert np.mean(shares) == pytest.approx(0.25, abs=0.04)
    assert np.std(shares) < 0.05


def test_a_column_that_no_exemplar_has_is_filled_within_its_range():
    X = BIRDS.assign(rare=[5.5, 7.5] + [np.nan] * (len(BIRDS) - 2))
    assert SparseImputer(max_exemplars=10).fit_transform(X)["rare"].between(5.5, 7.5).all()


def test_neighbours_that_lack_a_cell_do_not_draw_it_to_the_mean():
    given = remove_cells(BIRDS, 0.4, "column", columns=["body_mass_g"], by="flipper_length_mm")
    truth = BIRDS["body_mass_g"].mean()
    bias = SparseImputer().fit_transform(given)["body_mass_g"].mean() - truth
    assert abs(bias) < 0.25 * abs(given["body_mass_g"].mean() - truth)
