"""Conjunctions of tests on binned cells, induced as shallow trees by Newton steps.

A test is (column, low, span): it holds when low <= code <= low + span. The tests of a tree are
stored as a heap, so a row goes from node i to node 2i + 1 + (test holds).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...runtime.compiling import helper, kernel

DEPTH = 5
_N_TESTS = 2**DEPTH - 1
_STEP, _PRIOR_ROWS = 0.3, 1.0
_MOST_ROWS, _BLOCK = 8_000, 256


@dataclass
class Rules:
    tests: np.ndarray
    """(n_trees, n_tests, 3)"""
    weights: np.ndarray
    """(n_trees, n_classes, n_leaves): a leaf is the conjunction of the tests above it."""

    def add_scores(self, columns: np.ndarray, scores: np.ndarray) -> None:
        """`columns` is (n_columns, n_rows) of codes, and `scores` (n_classes, n_rows)."""
        _add_scores(columns, self.tests, self.weights, scores, np.empty(_BLOCK, np.uint8))


class Inducer:
    """Adds rules that mend what the scores of the training rows still get wrong."""

    def __init__(
        self,
        codes: np.ndarray,
        ordered: np.ndarray,
        truth: np.ndarray,
        row_weights: np.ndarray,
        scores: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._columns, self._ordered, self._rng = np.ascontiguousarray(codes.T), ordered, rng
        self._truth, self._scores = truth, scores
        self._row_weights = row_weights.astype(np.float32)

    def grow(self, n_trees: int) -> Rules:
        (n_columns, n_rows), n_classes = self._columns.shape, len(self._truth)
        tests = np.zeros((n_trees, _N_TESTS, 3), np.uint32)
        weights = np.zeros((n_trees, n_classes, _N_TESTS + 1), np.float32)
        n_candidates, n_drawn = int(np.clip(1.5 * n_columns, 8, 64)), min(n_rows, _MOST_ROWS)
        work = np.empty((n_classes + 2, n_drawn), np.float32)
        for tree in range(n_trees):
            rows = self._rng.choice(n_rows, n_drawn, replace=False).astype(np.uint32)
            probabilities = softmax(self._scores, axis=0)
            gradient = (self._truth - probabilities) * self._row_weights
            curvature = probabilities * (1 - probabilities) * self._row_weights
            draws = self._rng.random((_N_TESTS, n_candidates, 2))
            ends = np.zeros((2 * _N_TESTS + 1, 2), np.intp)
            _grow(
                self._columns,
                self._ordered,
                rows,
                gradient,
                curvature,
                draws,
                work,
                ends,
                tests[tree],
                weights[tree],
            )
            one = Rules(tests[tree : tree + 1], weights[tree : tree + 1])
            one.add_scores(self._columns, self._scores)
        return Rules(tests, weights)


@helper
def _gain(work: np.ndarray, count: int) -> float:
    """The fall in loss from a Newton step on each side: G^2 / (H + prior), summed over classes."""
    holds, curvature = work[-1], work[-2]
    inside = total = np.float32(0)
    for i in range(count):
        inside += holds[i] * curvature[i]
        total += curvature[i]
    gain = 0.0
    for label in range(len(work) - 2):
        gradient = work[label]
        left = both = np.float32(0)
        for i in range(count):
            left += holds[i] * gradient[i]
            both += gradient[i]
        gain += float(left * left / (inside + _PRIOR_ROWS) - both * both / (total + _PRIOR_ROWS))
        gain += float((both - left) * (both - left) / (total - inside + _PRIOR_ROWS))
    return gain


@helper
def _best_test(
    columns: np.ndarray,
    ordered: np.ndarray,
    rows: np.ndarray,
    draws: np.ndarray,
    work: np.ndarray,
    test: np.ndarray,
) -> None:
    """Try random columns, each cut at a random row's code. With no gain, no row passes."""
    best, holds = 0.0, work[-1]
    test[1] = 255
    for candidate in range(len(draws) if len(rows) > 1 else 0):
        place = int(draws[candidate, 0] * len(columns))
        codes = columns[place]
        high = codes[rows[int(draws[candidate, 1] * len(rows))]]
        low = np.uint8(0) if ordered[place] else high
        for i in range(len(rows)):
            holds[i] = (codes[rows[i]] >= low) & (codes[rows[i]] <= high)
        gain = _gain(work, len(rows))
        if gain > best:
            best, test[0], test[1], test[2] = gain, place, low, high - low


@kernel
def _grow(
    columns: np.ndarray,
    ordered: np.ndarray,
    all_rows: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    draws: np.ndarray,
    work: np.ndarray,
    ends: np.ndarray,
    tests: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Node i owns all_rows[ends[i, 0] : ends[i, 1]], which it sorts between its children."""
    ends[0, 1] = len(all_rows)
    for node in range(_N_TESTS):
        start, stop = ends[node, 0], ends[node, 1]
        rows, test = all_rows[start:stop], tests[node]
        for i in range(len(rows)):
            work[-2, i] = 0
            for label in range(len(gradient)):
                work[label, i] = gradient[label, rows[i]]
                work[-2, i] += curvature[label, rows[i]] / 2
        _best_test(columns, ordered, rows, draws[node], work, test)
        failing = 0
        for i in range(len(rows)):
            if not test[1] <= columns[test[0], rows[i]] <= test[1] + test[2]:
                rows[failing], rows[i] = rows[i], rows[failing]
                failing += 1
        ends[2 * node + 1, 0], ends[2 * node + 1, 1] = start, start + failing
        ends[2 * node + 2, 0], ends[2 * node + 2, 1] = start + failing, stop
    for leaf in range(_N_TESTS + 1):
        for label in range(len(gradient)):
            pull, stiffness = 0.0, _PRIOR_ROWS
            for i in range(ends[_N_TESTS + leaf, 0], ends[_N_TESTS + leaf, 1]):
                pull += gradient[label, all_rows[i]]
                stiffness += curvature[label, all_rows[i]]
            weights[label, leaf] = _STEP * pull / stiffness


@kernel
def _add_scores(
    columns: np.ndarray, tests: np.ndarray, weights: np.ndarray, scores: np.ndarray, at: np.ndarray
) -> None:
    """Every test is applied to a whole block of rows: 32 bytes at a time beats branching."""
    for start in range(0, columns.shape[1], _BLOCK):
        count = min(_BLOCK, columns.shape[1] - start)
        for tree in range(len(tests)):
            for i in range(count):
                at[i] = 0
            for node in range(_N_TESTS):
                codes, here = columns[tests[tree, node, 0], start:], np.uint8(node)
                low, span = np.uint8(tests[tree, node, 1]), np.uint8(tests[tree, node, 2])
                for i in range(count):
                    child = np.uint8(2 * node + 1 + (np.uint8(codes[i] - low) <= span))
                    at[i] = child if at[i] == here else at[i]
            for label in range(len(scores)):
                total, leaves = scores[label, start:], weights[tree, label]
                for i in range(count):
                    total[i] += leaves[np.uint8(at[i] - _N_TESTS)]
