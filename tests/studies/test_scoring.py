import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn import metrics

from sparse_missing.studies import scoring
from sparse_missing.studies.intervals import mean_interval, wilson


def answers(n_rows, n_classes, seed=0):
    """Labels, and probabilities that lean towards them and often tie."""
    rng = np.random.default_rng(seed)
    labels = np.minimum(rng.geometric(0.6, n_rows), n_classes) - 1
    scores = np.round(rng.normal(size=(n_rows, n_classes)) + np.eye(n_classes)[labels])
    return labels, softmax(scores, axis=1)


def test_wilsons_and_students_intervals_match_scipy():
    expected = stats.binomtest(291, 300).proportion_ci(method="wilson")
    assert wilson(291, 300) == pytest.approx((100 * expected.low, 100 * expected.high))
    expected = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    assert mean_interval([1, 2, np.nan, 6]) == pytest.approx((3, *expected))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_measures_match_scikit_learn(n_classes):
    labels, probabilities = answers(300, n_classes)
    found = scoring.score_rows(labels, probabilities, np.arange(300))
    chosen = 1 if n_classes == 2 else slice(None)
    truth, scores = np.eye(n_classes)[labels][:, chosen], probabilities[:, chosen]
    assert found["log_loss"] == pytest.approx(metrics.log_loss(labels, probabilities))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert found["average_precision"] == pytest.approx(
        metrics.average_precision_score(truth, scores)
    )


@pytest.mark.parametrize(
    "ours, peer",
    [
        (scoring.auc, metrics.roc_auc_score),
        (scoring.average_precision, metrics.average_precision_score),
    ],
)
def test_a_rows_influence_is_the_slope_in_its_weight(ours, peer):
    labels, probabilities = answers(25, 2)
    estimate = ours(labels == 1, probabilities[:, 1])
    nudged = [peer(labels, probabilities[:, 1], sample_weight=w) for w in 1 + 1e-6 * np.eye(25)]
    np.testing.assert_allclose(estimate.influence, (nudged - estimate.value) / 1e-6, atol=1e-6)


def test_copies_in_one_group_do_not_narrow_the_intervals():
    labels, probabilities = answers(100, 3)
    rows = np.arange(100).repeat(5)
    once = scoring.score_rows(labels, probabilities, np.arange(100))
    assert scoring.score_rows(labels[rows], probabilities[rows], rows) == pytest.approx(once)


def test_the_intervals_cover_the_truth_as_often_as_they_say():
    truth = scoring.score_rows(*answers(100_000, 2), np.arange(100_000))
    found = [scoring.score_rows(*answers(150, 2, seed), np.arange(150)) for seed in range(1, 201)]
    for name in ("error", "log_loss", "auc", "average_precision"):
        covered = np.mean([f[name + "_low"] < truth[name] < f[name + "_high"] for f in found])
        assert 0.9 <= covered <= 0.99, name


def test_a_perfect_score_still_has_an_interval():
    labels = np.arange(40) % 2
    found = scoring.score_rows(labels, np.eye(2)[labels], np.arange(40))
    assert found["error_high"] == pytest.approx(wilson(0, 40)[1])
    assert found["auc_low"] < 0.9 < found["auc"] == 1
