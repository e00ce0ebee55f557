import numpy as np

from sparse_missing.estimators.runs import find_runs


def test_a_run_ends_where_any_table_changes():
    values = np.array([[1, np.nan], [1, np.nan], [1, 2], [1, 2], [1, 2], [1, np.nan]])
    weights = np.array([[1], [1], [1], [1], [0.5], [0.5]])
    firsts, runs = find_runs(values, None, weights)
    assert firsts.tolist() == [0, 2, 4, 5]
    assert runs.tolist() == [0, 0, 1, 1, 2, 3]
