"""From what a user passes to `fit`, to the rows that a classifier learns from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight

from ..runtime.notices import warn
from ..tables.encoding import Table, as_table
from .base import LeftOutWarning, row_index
from .labels import looks_measured, read_groups, read_labels, read_weights


@dataclass(frozen=True)
class LabelledTable:
    """The rows of X that have a label and some weight."""

    table: Table
    rows: np.ndarray
    index: pd.Index
    classes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    n_unlabelled: int


def read_labelled_table(X: Any, y: Any, sample_weight: Any, groups: Any) -> LabelledTable:
    table = as_table(X)
    labelled, classes, labels = read_labels(table, y)
    weights = read_weights(sample_weight, len(table))
    has_weight = weights[labelled] > 0
    if not has_weight.any():
        raise ValueError("sample_weight is zero for every labelled row.")
    rows = np.flatnonzero(labelled)[has_weight]
    present, labels = np.unique(labels[has_weight], return_inverse=True)
    found = LabelledTable(
        table=table if len(rows) == len(table) else table.take(rows, axis=0),
        rows=rows,
        index=row_index(table)[rows],
        classes=classes[present],
        labels=labels,
        weights=weights[rows],
        groups=None if groups is None else read_groups(groups, len(table))[rows],
        n_unlabelled=int((~labelled).sum()),
    )
    _warn_of_labels(found)
    return found


def _warn_of_labels(found: LabelledTable) -> None:
    if found.n_unlabelled:
        message = f"Left out {found.n_unlabelled} rows that have no label."
        warn(message, LeftOutWarning)
    if looks_measured(found.classes, found.labels):
        warn(
            f"y looks like a measurement: {len(found.classes):,} distinct numbers in "
            f"{len(found.labels):,} rows. Each is taken as a class of its own, in no order. Cut it "
            "into a few ranges (pandas.qcut), use a regressor, or pass text if they are classes."
        )


def read_class_weights(class_weight: Any, classes: np.ndarray, priors: np.ndarray) -> np.ndarray:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return 1 / (len(classes) * priors)
    weights = compute_class_weight(class_weight, classes=classes, y=classes)
    if not (weights >= 0).all() or not weights.any():
        raise ValueError("class_weight must not be negative, nor zero for every class.")
    return np.asarray(weights)
