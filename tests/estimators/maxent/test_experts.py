import numpy as np
import pytest

from sparse_missing.estimators.maxent.gap_evidence import GapEvidence
from sparse_missing.estimators.maxent.neighbours import NeighbourVote
from sparse_missing.tables.binning import Bins

LABELS = np.arange(2000) % 2


@pytest.fixture(scope="module")
def evidence():
    """Column 0 goes missing with the class, column 1 at random, and the other twenty never."""
    rates = np.zeros((2, 22))
    rates[:, :2] = [[0.6, 0.3], [0.1, 0.3]]
    gaps = np.random.default_rng(0).random((2000, 22)) < rates[LABELS]
    gaps[:, 0] = np.arange(2000) / 2000 < rates[LABELS, 0]
    return GapEvidence(gaps, LABELS, np.ones(2000), 2)


def odds(evidence, missing, unknown=()):
    gaps = np.isin(np.arange(22), missing)[None]
    observed = ~gaps & ~np.isin(np.arange(22), unknown)
    first, second = evidence.scores(gaps, observed)[:, 0]
    return np.exp(first - second)


def test_rates_differ_only_where_the_data_show_it(evidence):
    np.testing.assert_allclose(evidence.rates[:, 0], [0.6, 0.1], atol=0.005)
    assert evidence.rates[0, 1] == pytest.approx(evidence.rates[1, 1], abs=0.002)


def test_a_gap_gives_its_likelihood_ratio(evidence):
    assert odds(evidence, [0]) == pytest.approx(0.6 / 0.1, rel=0.05)
    assert odds(evidence, []) == pytest.approx(0.4 / 0.9, rel=0.05)
    assert odds(evidence, [], unknown=[0]) == pytest.approx(1, abs=0.01)


def test_a_gap_means_little_in_a_row_that_lost_cells_by_accident(evidence):
    assert 1 < odds(evidence, range(18)) < 1.3


def test_neighbours_heed_the_column_that_tells_the_class():
    values = np.random.default_rng(0).normal(size=(400, 8))
    labels = (abs(values[:, 0]) > 0.67).astype(int)
    bins = Bins(values, np.zeros(8, int), 32)
    vote = NeighbourVote(
        bins, bins.columns(values[:300]), labels[:300], np.ones(300), np.ones(2) / 2
    )
    found = vote.probabilities(bins.columns(values[300:]))
    assert np.mean(found.argmax(axis=0) == labels[300:]) > 0.85
    empty = vote.probabilities(bins.columns(np.full((1, 8), np.nan)))
    assert empty[1, 0] == pytest.approx(labels[:300].mean(), abs=1e-3)
