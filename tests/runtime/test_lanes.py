import numba
import numpy as np

from sparse_missing.runtime.lanes import largest, load, maximum, store, total, totals, where


@numba.njit
def combine(values, results):
    left = load(values, 1, 16)
    right = load(values, 20, 16)
    mixed = where((left > 0) & (right < left), 2 * left - right / 4, maximum(right, 0.5))
    mixed += left * right
    store(mixed, results, 0)
    store(totals(left, right, mixed, left + 1), results, 16)
    return total(mixed), largest(mixed)


def test_lanes_compute_what_numpy_does():
    values = np.random.default_rng(0).normal(size=40)
    left, right = values[1:17], values[20:36]
    mixed = np.where((left > 0) & (right < left), 2 * left - right / 4, np.maximum(right, 0.5))
    mixed += left * right
    results = np.empty(20)
    np.testing.assert_allclose(combine(values, results), [mixed.sum(), mixed.max()])
    np.testing.assert_allclose(results, [*mixed, *np.sum([left, right, mixed, left + 1], axis=1)])
