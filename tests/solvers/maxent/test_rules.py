import numpy as np
import pytest
from scipy import sparse

from sparse_missing.solvers.maxent.designs import BinnedDesign
from sparse_missing.solvers.maxent.induction import Inducer
from sparse_missing.solvers.maxent.loglinear import Problem
from sparse_missing.solvers.maxent.rules import N_LEAVES, N_TESTS, Rules, Tree
from sparse_missing.solvers.maxent.splits import choose_tests

N_BINS = np.array([10, 10, 5])
IS_NUMBER = np.array([True, True, False])


def random_columns(n_rows, rng):
    return rng.integers(N_BINS[:, None], size=(3, n_rows)).astype(np.uint8)


def walk(tree, row):
    node = 0
    while node < N_TESTS:
        column, low, span = tree.tests[node]
        node = 2 * node + 1 + (low <= row[column] <= low + span)
    return tree.weights[node - N_TESTS]


def test_scores_equal_a_walk_down_each_tree():
    rng = np.random.default_rng(0)
    trees = [
        Tree(rng.integers([3, 6, 5], size=(N_TESTS, 3)), rng.normal(size=(N_LEAVES, 3)))
        for _ in range(3)
    ]
    columns = random_columns(1100, rng)
    walked = np.array([[walk(tree, row) for row in columns.T] for tree in trees])
    np.testing.assert_allclose(Rules(trees).scores(columns), walked.sum(axis=0).T, atol=1e-5)
    np.testing.assert_allclose(Rules(trees).scores(columns, 1), walked[0].T, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_root_takes_the_best_of_all_tests(seed):
    rng = np.random.default_rng(seed)
    columns = random_columns(200, rng)
    gradients = rng.normal(size=(3, 200))
    curvatures = rng.random(200)

    def gain(test):
        column, low, span = test
        passes = (low <= columns[column]) & (columns[column] <= low + span)
        sides = (passes, ~passes)
        return sum(
            (gradients @ side) @ (gradients @ side) / (curvatures @ side + 1) for side in sides
        )

    every_test = [(column, 0, high) for column in (0, 1) for high in range(10)]
    every_test += [(2, level, 0) for level in range(5)]
    candidates = np.tile(np.arange(3), (N_TESTS, 1))
    every_row = np.broadcast_to((np.arange(200) + 0.5) / 200, (N_TESTS, 3, 200))
    tests = choose_tests(
        columns, N_BINS, IS_NUMBER, np.arange(200), gradients, curvatures, candidates, every_row
    )
    assert gain(tests[0]) == pytest.approx(max(map(gain, every_test)))


@pytest.mark.parametrize("n_classes", [2, 10])
def test_boosting_learns_a_rule_that_no_column_shows_alone(n_classes):
    rng = np.random.default_rng(0)
    columns = random_columns(2000, rng)
    labels = (columns[2] + 5 * (columns[0] > 4).astype(int)) % n_classes
    design = BinnedDesign(columns[:, :1500], np.append(0, N_BINS.cumsum()), sparse.eye_array(25))
    problem = Problem(design, labels[:1500], n_classes, np.ones(1500))
    inducer = Inducer(design, problem, IS_NUMBER, np.zeros((n_classes, 1500), np.float32), rng)
    rules = Rules([inducer.grow() for _ in range(30)])
    assert np.mean(rules.scores(columns[:, 1500:]).argmax(axis=0) == labels[1500:]) > 0.99
