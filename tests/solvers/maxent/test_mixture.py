import numpy as np
import pytest
from scipy import sparse

from sparse_missing.solvers.maxent.designs import BinnedDesign
from sparse_missing.solvers.maxent.lookup import NO_VALUE
from sparse_missing.solvers.maxent.mixture import fit_mixtures

OWNERS = np.repeat(np.arange(4), 2)


def counts(columns):
    return BinnedDesign(
        np.array(columns), np.arange(0, 9, 2), sparse.eye_array(8, dtype=np.float32, format="csr")
    )


@pytest.fixture(scope="module")
def mixtures():
    """In class 0 the four columns are equal, and in class 1 independent. Class 1 weighs triple."""
    rng = np.random.default_rng(0)
    labels = np.arange(1200) % 2
    columns = rng.integers(2, size=(4, 1200))
    columns[:, labels == 0] = columns[0, labels == 0]
    return fit_mixtures(counts(columns), OWNERS, labels, 0.5 + labels, 500, rng)


def posterior(mixtures, row, labels=None):
    log_likelihoods = counts(np.array([row]).T).scores(np.log(mixtures.levels))
    return mixtures.posterior(log_likelihoods, labels)[:, 0]


def test_each_column_has_a_distribution_in_each_component(mixtures):
    np.testing.assert_allclose(mixtures.levels.reshape(4, 2, -1).sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("row", "by_bayes_rule"),
    [
        ([NO_VALUE] * 4, 1 / 4),
        ([1, 1, 1, 1], 8 / 11),
        ([1, 1, NO_VALUE, NO_VALUE], 2 / 5),
        ([1, 0, 1, 0], 0),
    ],
)
def test_class_probabilities_follow_bayes_rule(mixtures, row, by_bayes_rule):
    found = posterior(mixtures, row)
    assert found.sum() == pytest.approx(1, abs=1e-5)
    assert found[mixtures.labels == 0].sum() == pytest.approx(by_bayes_rule, abs=0.07)


@pytest.mark.parametrize(("label", "chance"), [(0, 1), (1, 0.5)])
def test_a_gap_follows_the_other_cells_as_in_its_class(mixtures, label, chance):
    found = posterior(mixtures, [1, 1, 1, NO_VALUE], np.array([label]))
    assert mixtures.levels[7] @ found == pytest.approx(chance, abs=0.12)


def test_many_classes_get_one_component_each():
    labels = np.arange(600) % 300
    rng = np.random.default_rng(0)
    found = fit_mixtures(
        counts(rng.integers(2, size=(4, 600))), OWNERS, labels, np.ones(600), 100, rng
    )
    assert sorted(found.labels) == list(range(300))
