"""Runs of equal rows, which need one answer between them.

They are common in an explanation: revealing that a cell is a gap leaves the values as they were.
"""

import numpy as np


def find_runs(*tables: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows at which any table changes, and the number of each row's run. NaN equals NaN."""
    changes = [_changes(table) for table in tables if table is not None]
    starts_run = np.append(True, np.any(changes, axis=0))
    return np.flatnonzero(starts_run), starts_run.cumsum() - 1


def _changes(table: np.ndarray) -> np.ndarray:
    before, after = table[:-1], table[1:]
    is_equal = (before == after) | (np.isnan(before) & np.isnan(after))
    return ~is_equal.all(axis=1)
