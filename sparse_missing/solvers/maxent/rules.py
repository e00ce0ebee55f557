"""Conjunctions of tests on binned cells, as the leaves of shallow trees.

A test is a column and a range of codes. A tree's tests are stored as a heap, so a row goes from
node i to node 2i + 1 if it fails the test, and to 2i + 2 if it passes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...runtime.buffers import read_only
from ...runtime.compiling import kernel
from .lookup import CODE, BinTable

# Tests in one conjunction. Every row meets every test, so each level doubles the work.
DEPTH = 5
N_LEAVES = 2**DEPTH
N_TESTS = N_LEAVES - 1
# A test's fields: it passes when LOW <= code <= LOW + SPAN.
COLUMN, LOW, SPAN = range(3)
# Rows that meet a test at once: 1 KB of each column, so a tree works in the first-level cache.
_TILE_ROWS = 1024


@dataclass(frozen=True)
class Tree:
    tests: np.ndarray
    """(N_TESTS, 3)"""
    weights: np.ndarray
    """(N_LEAVES, n_classes)"""


class Rules:
    """The trees' leaves as features. Each tree is one more binned column, with a bin a leaf."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._tests = np.array([tree.tests for tree in trees])
        starts = N_LEAVES * np.arange(len(trees) + 1)
        self._table = BinTable(np.concatenate([tree.weights for tree in trees]), starts)

    def scores(self, columns: np.ndarray, n_trees: int | None = None) -> np.ndarray:
        """(n_classes, n_rows), from all the trees or the first few."""
        return self._table.sums(find_leaves(columns, self._tests[:n_trees]))


def find_leaves(columns: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """(n_trees, n_rows), from (n_columns, n_rows) of codes and (n_trees, N_TESTS, 3) of tests."""
    leaves = np.empty((len(tests), columns.shape[1]), CODE)
    _descend(read_only(columns, CODE), read_only(tests, np.intp), leaves)
    return leaves


@kernel
def _descend(columns: np.ndarray, tests: np.ndarray, leaves: np.ndarray) -> None:
    """Every test is applied to a whole tile of rows, as vector instructions beat branching."""
    for first in range(0, columns.shape[1], _TILE_ROWS):
        for tree in range(len(tests)):
            nodes = leaves[tree, first : first + _TILE_ROWS]
            for row in range(len(nodes)):
                nodes[row] = 0
            for node in range(N_TESTS):
                codes = columns[tests[tree, node, COLUMN], first:]
                low = CODE(tests[tree, node, LOW])
                span = CODE(tests[tree, node, SPAN])
                for row in range(len(nodes)):
                    # A code below `low` wraps round to a large number, and fails too.
                    child = CODE(2 * node + 1 + (CODE(codes[row] - low) <= span))
                    nodes[row] = child if nodes[row] == CODE(node) else nodes[row]
            for row in range(len(nodes)):
                nodes[row] -= N_TESTS
