"""When a gap is worth modelling."""

from typing import Any, NamedTuple

import pandas as pd
from sklearn.model_selection import train_test_split

from ..estimators.maxent.classifier import MaxEntClassifier
from ..estimators.sparse.classifier import SparseClassifier
from ..runtime.progress import progress
from ..tables.encoding import split_target
from ..tables.measures import error_rate
from ..tables.removal import MECHANISMS, remove_cells


class _Mechanisms(NamedTuple):
    training: str
    test: str


_CASES = {name: _Mechanisms(name, name) for name in MECHANISMS}
_CASES["class, then random"] = _Mechanisms("class", "random")


def gap_study(
    frame: pd.DataFrame, target: Any, *, rate: float = 0.3, seed: int = 0
) -> pd.DataFrame:
    """The error on half of the rows, (mechanisms x models), when both halves lose cells.

    In the last row the mechanism changes between training and test. SparseClassifier ignores
    gaps, C2 always trusts them, and MaxEntClassifier weighs them.
    """
    X, y = split_target(frame, target)
    labelled = y.notna()
    X_train, X_test, y_train, y_test = train_test_split(
        X[labelled], y[labelled], test_size=0.5, random_state=seed
    )
    models = {
        "SparseClassifier": SparseClassifier(),
        "C2": MaxEntClassifier(compensation="per_attribute"),
        "MaxEntClassifier": MaxEntClassifier(),
    }
    errors = pd.DataFrame(0.0, pd.Index(_CASES, name="cells go missing by"), list(models))
    for case, mechanisms in progress(_CASES.items(), "Mechanisms"):
        train = remove_cells(X_train, rate, mechanisms.training, y=y_train, seed=[seed, 0])
        test = remove_cells(X_test, rate, mechanisms.test, y=y_test, seed=[seed, 1])
        for name, model in models.items():
            errors.loc[case, name] = error_rate(y_test, model.fit(train, y_train).predict(test))
    return errors
