"""When a gap is worth modelling."""

from typing import Any

import pandas as pd
from sklearn.model_selection import train_test_split

from ..estimators.maxent.classifier import MaxEntClassifier
from ..estimators.sparse.classifier import SparseClassifier
from ..runtime.progress import progress
from ..tables.encoding import split_target
from ..tables.measures import error_rate
from ..tables.removal import MECHANISMS, remove_cells


def gap_study(
    frame: pd.DataFrame, target: Any, *, rate: float = 0.3, seed: int = 0
) -> pd.DataFrame:
    """The error on half of the rows, (mechanisms x models), when both halves lose cells.

    In the last row the mechanism changes between training and test. SparseClassifier ignores
    gaps, C2 always trusts them, and MaxEntClassifier weighs them.
    """
    X, y = split_target(frame.dropna(subset=[target]), target)
    train, test, known, truth = train_test_split(X, y, test_size=0.5, random_state=seed)
    cases = {name: (name, name) for name in MECHANISMS} | {
        "class, then random": ("class", "random")
    }
    models = {
        "SparseClassifier": SparseClassifier(),
        "C2": MaxEntClassifier(compensation="per_attribute"),
        "MaxEntClassifier": MaxEntClassifier(),
    }
    errors = pd.DataFrame(0.0, pd.Index(cases, name="cells go missing by"), list(models))
    for case, (before, after) in progress(cases.items(), "Mechanisms"):
        rows = remove_cells(train, rate, before, y=known, seed=[seed, 0])
        new = remove_cells(test, rate, after, y=truth, seed=[seed, 1])
        for name, model in models.items():
            errors.loc[case, name] = error_rate(truth, model.fit(rows, known).predict(new))
    return errors
