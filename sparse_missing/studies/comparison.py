"""Cross-validated scores of our classifiers and others while cells are removed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ..estimators.base import LeftOutWarning
from ..estimators.copies import find_units
from ..estimators.labels import read_groups, read_labels
from ..estimators.maxent.classifier import MaxEntClassifier
from ..estimators.sparse.classifier import SparseClassifier
from ..runtime.interrupts import check_interrupt
from ..runtime.notices import collected_warnings, warn
from ..tables.encoding import split_target
from ..tables.fitting import fit_encoder
from .held_out import OutOfFold, Removal
from .peers import usual_picks
from .runner import Cache, run_cells
from .splits import Split, make_splits


@dataclass(frozen=True)
class _Table:
    """The labelled rows, and how they are split."""

    X: pd.DataFrame
    y: np.ndarray
    classes: np.ndarray
    groups: np.ndarray | None
    units: np.ndarray
    splits: list[Split]


def compare(
    frame: pd.DataFrame,
    target: Any,
    *,
    groups: Any = None,
    folds: Any = 5,
    rates: Iterable[float] = (0, 0.3, 0.6),
    mechanisms: str | Iterable[str] = "random",
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    methods: Iterable[str] | None = None,
    training_rate: float = 0,
    training_mechanism: str = "random",
    seed: int = 0,
    cache: Cache = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Cross-validate our classifiers and others, with cells removed from each test fold.

    Returns a row for each method, mechanism and rate: `error` in per cent, `log_loss`, `auc` and
    `average_precision`, each with a 95% interval (`_low`, `_high`) that respects copies and groups.
    The last two are of the rarer of two classes, or else the mean over classes.

    Parameters
    ----------
    groups
        A column's name, or one value for each row. A group's rows share a fold, as copies of a
        row always do. The column is not used to predict.
    folds
        A number of stratified folds, or a scikit-learn splitter. Where that would part copies or
        a group, they follow their first row.
    rates, mechanisms
        As in `remove_cells`.
    estimators
        Your own, by name, in place of scikit-learn's usual picks. They are given the frame's
        columns as they are. Their results are not cached, since their code may change.
    methods
        The names of the methods to run. The default is all.
    training_rate, training_mechanism
        Remove cells from the training folds too.
    cache
        Finished folds are kept here: a folder, True for the user's cache folder, or False.
    """
    return out_of_fold(
        frame,
        target,
        groups=groups,
        folds=folds,
        rates=rates,
        mechanisms=mechanisms,
        estimators=estimators,
        methods=methods,
        training_rate=training_rate,
        training_mechanism=training_mechanism,
        seed=seed,
        cache=cache,
        n_jobs=n_jobs,
    ).scores()


def out_of_fold(
    frame: pd.DataFrame,
    target: Any,
    *,
    groups: Any = None,
    folds: Any = 5,
    rates: Iterable[float] = (0, 0.3, 0.6),
    mechanisms: str | Iterable[str] = "random",
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    methods: Iterable[str] | None = None,
    training_rate: float = 0,
    training_mechanism: str = "random",
    seed: int = 0,
    cache: Cache = True,
    n_jobs: int | None = None,
) -> OutOfFold:
    """The held-out probabilities behind `compare`, which takes the same arguments."""
    table, index = _read_table(frame, target, groups, folds, seed, keep_all=estimators is not None)
    models = _choose_models(estimators, methods)
    mechanisms = [mechanisms] if isinstance(mechanisms, str) else list(mechanisms)
    rates = [float(rate) for rate in rates]
    removals = [Removal(mechanism, rate) for mechanism in mechanisms for rate in rates]
    training = Removal(training_mechanism, training_rate)
    for removal in [*removals, training]:  # fail before the long work
        removal.apply(table.X.iloc[:1], table.y[:1], seed)
    n_splits = len(table.splits)
    cells = [(name, fold, removals, training, seed) for name in models for fold in range(n_splits)]
    has_usual_picks = estimators is None
    results = run_cells(
        _predict_fold,
        (models, table),
        joblib.hash(table) if has_usual_picks and cache else "",
        cells,
        "Comparing",
        cache if has_usual_picks else False,
        n_jobs,
        isolate=has_usual_picks,  # scikit-learn's ensembles reset the warning filters as they fit
    )
    tested = np.concatenate([split.test for split in table.splits])
    order = np.argsort(tested, kind="stable")
    answers = {}
    for place, name in enumerate(models):
        by_fold = results[place * n_splits : (place + 1) * n_splits]
        for removal, answer in zip(removals, np.concatenate(by_fold, axis=1), strict=True):
            answers[name, removal] = answer[order]
    rows = tested[order]
    return OutOfFold(
        truth=pd.Series(table.y[rows], index[rows], name=target),
        classes=table.classes,
        units=table.units[rows],
        answers=answers,
        ungraded=frozenset(name for name in models if not hasattr(models[name], "predict_proba")),
    )


def _read_table(
    frame: pd.DataFrame, target: Any, groups: Any, folds: Any, seed: int, keep_all: bool
) -> tuple[_Table, pd.Index]:
    """Also gives the labelled rows' index. Unusable columns are dropped, unless `keep_all`."""
    all_rows, y = split_target(frame, target)
    if groups is not None and not pd.api.types.is_list_like(groups):
        all_rows, groups = split_target(all_rows, groups)
    labelled, classes, labels = read_labels(all_rows, y)
    if groups is not None:
        groups = read_groups(groups, len(all_rows))[labelled]
    X = all_rows[labelled].reset_index(drop=True)
    encoder, cells = fit_encoder(X, groups=groups)
    if len(classes) < 2 or not len(encoder.used):
        raise ValueError("compare needs 2 classes, and a column that varies.")
    if not labelled.all():
        warn(f"Left out {(~labelled).sum()} rows that have no label.", LeftOutWarning)
    for notice in encoder.notices:
        warn(notice, LeftOutWarning)
    units = find_units(cells, labels, groups)
    splits = make_splits(folds, all_rows, labelled, labels, units, seed)
    if not keep_all:
        X = X.iloc[:, encoder.used]
    table = _Table(X, classes[labels], classes, groups, units, splits)
    return table, all_rows.index[labelled]


def _choose_models(
    estimators: Mapping[str, Any] | Iterable[Any] | None, methods: Iterable[str] | None
) -> dict[str, Any]:
    models: dict[str, Any] = {
        "MaxEntClassifier": MaxEntClassifier(n_jobs=1),
        "SparseClassifier": SparseClassifier(n_jobs=1),
    }
    if estimators is None:
        models |= usual_picks()
    elif isinstance(estimators, Mapping):
        models |= estimators
    else:
        models |= {str(estimator): estimator for estimator in estimators}
    if methods is None:
        return models
    names = [methods] if isinstance(methods, str) else list(methods)
    if not names or not set(names) <= set(models):
        raise ValueError(f"methods must be some of {list(models)}, not {names}.")
    return {name: models[name] for name in names}


def _predict_fold(
    shared: tuple[dict[str, Any], _Table],
    name: str,
    fold: int,
    removals: list[Removal],
    training: Removal,
    seed: int,
) -> np.ndarray:
    """(n_removals, n_test_rows, n_classes) of probabilities."""
    models, table = shared
    train, test = table.splits[fold]
    model = clone(models[name])
    options = {}
    if table.groups is not None and has_fit_parameter(model, "groups"):
        options["groups"] = table.groups[train]
    answers = []
    with collected_warnings():  # the caller has warned once, of the whole table
        rows = training.apply(table.X.iloc[train], table.y[train], [seed, fold, 0])
        model.fit(rows, table.y[train], **options)
        for removal in removals:
            check_interrupt()
            # From the whole table, so that a fold that lacks a class is treated like the rest.
            rows = removal.apply(table.X, table.y, [seed, 1]).iloc[test]
            answers.append(_probabilities(model, rows, table.classes))
    return np.array(answers)


def _probabilities(model: Any, rows: pd.DataFrame, classes: np.ndarray) -> np.ndarray:
    """Under all the table's classes, of which the model may have seen only some."""
    if not hasattr(model, "predict_proba"):
        return (np.ravel(model.predict(rows))[:, None] == classes).astype(float)
    probabilities = np.zeros((len(rows), len(classes)))
    probabilities[:, pd.Index(classes).get_indexer(model.classes_)] = model.predict_proba(rows)
    return probabilities
