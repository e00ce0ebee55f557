import numpy as np
from scipy.special import softmax

from sparse_missing.estimators.calibration import Calibration

PRIOR = np.ones((2, 2))


def draw(true_weights, n_rows):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 3, n_rows))
    missing = rng.random(n_rows)
    by_row = np.array(true_weights) @ [1 - missing, missing]
    logits = (by_row[:, None] * scores).sum(axis=0)
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    return scores, missing, labels, softmax(logits, axis=0).T


def test_it_recovers_the_weights_behind_the_labels():
    truth = [[2.0, 0.3], [0.1, 1.5]]
    scores, missing, labels, probabilities = draw(truth, 20_000)
    fitted = Calibration(PRIOR).fit(scores, missing, labels)
    np.testing.assert_allclose(fitted.weights, truth, atol=0.12)
    assert abs(fitted.probabilities(scores, missing) - probabilities).mean() < 0.01


def test_a_misleading_score_gets_no_weight():
    fitted = Calibration(PRIOR).fit(*draw([[1, 1], [-1, -1]], 2000)[:3])
    assert fitted.weights[1].tolist() == [0, 0]


def test_a_few_rows_hardly_move_the_prior():
    fitted = Calibration(PRIOR).fit(*draw([[3, 3], [0, 0]], 5)[:3])
    np.testing.assert_allclose(fitted.weights, PRIOR, atol=0.2)


def test_rows_count_by_their_weight():
    scores, missing, labels, _ = draw([[2, 2], [0.5, 0.5]], 8000)
    is_spoilt = np.arange(8000) % 2 == 0
    labels[is_spoilt] = 0
    fitted = Calibration(PRIOR).fit(scores, missing, labels, 1.0 * ~is_spoilt)
    np.testing.assert_allclose(fitted.weights, [[2, 2], [0.5, 0.5]], atol=0.2)
