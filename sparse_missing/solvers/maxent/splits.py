"""Choosing a tree's tests, from histograms of the rows' gradients and curvatures."""

import numpy as np

from ...runtime import lanes
from ...runtime.buffers import aligned_empty, read_only
from ...runtime.compiling import helper, kernel
from .lookup import CODE, NO_VALUE
from .rules import COLUMN, LOW, N_LEAVES, N_TESTS, SPAN

# A row's derivatives fill one vector register: its gradients, and last its curvature.
N_GRADIENTS = 7
_WIDTH = N_GRADIENTS + 1
# Added to a side's curvature, so that a test is not chosen for a few rows' sake.
_PRIOR_CURVATURE = 1.0


def choose_tests(
    columns: np.ndarray,
    n_bins: np.ndarray,
    is_number: np.ndarray,
    rows: np.ndarray,
    gradients: np.ndarray,
    curvatures: np.ndarray,
    candidates: np.ndarray,
    cuts: np.ndarray,
) -> np.ndarray:
    """(N_TESTS, 3): at each node, the test on `rows` whose Newton step lowers the loss the most.

    `gradients` is (at most N_GRADIENTS, len(rows)). Each node tries its `candidates`, which are
    columns, at the codes of a few of its rows. `cuts` says which, as shares of the node's rows.
    """
    derivatives = aligned_empty((len(rows), _WIDTH), np.float32)
    derivatives.fill(0)
    derivatives[:, : len(gradients)] = gradients.T
    derivatives[:, N_GRADIENTS] = curvatures
    tests = np.zeros((N_TESTS, 3), np.intp)
    _grow(
        read_only(columns, CODE),
        read_only(n_bins, np.intp),
        read_only(is_number, np.bool_),
        rows.astype(np.uint32),
        derivatives,
        read_only(candidates, np.intp),
        read_only(cuts),
        aligned_empty((n_bins.max() + 1, _WIDTH), np.float32),
        np.zeros((N_TESTS + N_LEAVES, 2), np.intp),
        tests,
    )
    return tests


@helper
def _fill_histogram(
    codes: np.ndarray, rows: np.ndarray, derivatives: np.ndarray, histogram: np.ndarray
) -> None:
    """Entry i becomes the sum over the rows whose code is below i; the last is the total."""
    for entry in range(len(histogram)):
        lanes.store(lanes.zeros(histogram, _WIDTH), histogram, entry * _WIDTH)
    for place in range(len(rows)):
        offset = (np.intp(codes[rows[place]]) + 1) * _WIDTH
        sums = lanes.load(histogram, offset, _WIDTH)
        lanes.store(sums + lanes.load(derivatives, place * _WIDTH, _WIDTH), histogram, offset)
    running = lanes.zeros(histogram, _WIDTH)
    for entry in range(len(histogram)):
        running += lanes.load(histogram, entry * _WIDTH, _WIDTH)
        lanes.store(running, histogram, entry * _WIDTH)


@helper
def _gain(histogram: np.ndarray, low: int, high: int) -> float:
    """The fall in loss from parting the codes `low` to `high` from the rest: G^2 / H a side."""
    passing = failing = whole = 0.0
    total = histogram[len(histogram) - 1]
    for lane in range(N_GRADIENTS):
        inside = histogram[high + 1, lane] - histogram[low, lane]
        outside = total[lane] - inside
        passing += inside * inside
        failing += outside * outside
        whole += total[lane] * total[lane]
    curvature = histogram[high + 1, N_GRADIENTS] - histogram[low, N_GRADIENTS]
    return (
        passing / (curvature + _PRIOR_CURVATURE)
        + failing / (total[N_GRADIENTS] - curvature + _PRIOR_CURVATURE)
        - whole / (total[N_GRADIENTS] + _PRIOR_CURVATURE)
    )


@helper
def _partition(
    codes: np.ndarray, test: np.ndarray, rows: np.ndarray, derivatives: np.ndarray
) -> int:
    """Move the rows that fail the test to the front, and count them."""
    n_failing = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place] = rows[n_failing]
        rows[n_failing] = row
        moved = lanes.load(derivatives, place * _WIDTH, _WIDTH)
        lanes.store(
            lanes.load(derivatives, n_failing * _WIDTH, _WIDTH), derivatives, place * _WIDTH
        )
        lanes.store(moved, derivatives, n_failing * _WIDTH)
        # Swapping two passing rows is harmless, and cheaper than a branch.
        n_failing += CODE(codes[row] - test[LOW]) > test[SPAN]
    return n_failing


@kernel
def _grow(
    columns: np.ndarray,
    n_bins: np.ndarray,
    is_number: np.ndarray,
    all_rows: np.ndarray,
    all_derivatives: np.ndarray,
    candidates: np.ndarray,
    cuts: np.ndarray,
    histograms: np.ndarray,
    ends: np.ndarray,
    tests: np.ndarray,
) -> None:
    """Node i owns all_rows[ends[i, 0] : ends[i, 1]], which it sorts between its children."""
    ends[0, 1] = len(all_rows)
    for node in range(N_TESTS):
        start = ends[node, 0]
        stop = ends[node, 1]
        rows = all_rows[start:stop]
        derivatives = all_derivatives[start:stop]
        test = tests[node]
        test[LOW] = NO_VALUE  # no row passes, unless some test gains
        best_gain = 0.0
        for candidate in range(candidates.shape[1] if len(rows) > 1 else 0):
            column = candidates[node, candidate]
            histogram = histograms[: n_bins[column] + 1]
            _fill_histogram(columns[column], rows, derivatives, histogram)
            for cut in range(cuts.shape[2]):
                high = np.intp(columns[column, rows[int(cuts[node, candidate, cut] * len(rows))]])
                low = 0 if is_number[column] else high
                gain = _gain(histogram, low, high)
                if gain > best_gain:
                    best_gain = gain
                    test[COLUMN] = column
                    test[LOW] = low
                    test[SPAN] = high - low
        middle = start + _partition(columns[test[COLUMN]], test, rows, derivatives)
        ends[2 * node + 1, 0] = start
        ends[2 * node + 1, 1] = middle
        ends[2 * node + 2, 0] = middle
        ends[2 * node + 2, 1] = stop
