"""What both classifiers offer, given a model that turns cells into class probabilities."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from ..runtime.threads import map_chunks
from ..tables.encoding import Cells, Table
from . import outlook
from .base import TableEstimator, row_index
from .completion import N_DRAWS
from .copies import Sample, merge_copies
from .effects import partial_dependence, some_rows
from .explanation import (
    TINY_PROBABILITY,
    Attribution,
    Explanation,
    Predict,
    log_odds,
    rows_per_batch,
)
from .labels import read_costs, read_weights, split_labelled
from .training import read_class_weights, read_labelled_table

# Rows to explain for a mean: they leave a standard error of a few per cent.
_IMPORTANCE_ROWS = 1000


class TableClassifier(ClassifierMixin, TableEstimator):
    """`model_` has `probabilities(cells)` and a `completer`; it is None if nothing can differ."""

    class_weight: Any
    model_: Any

    def _read_training(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, keep_constant: bool = False
    ) -> Sample:
        """Learn the classes and the columns, and give the rows to learn from."""
        given = read_labelled_table(X, y, sample_weight, groups)
        self.classes_ = given.classes
        self.n_unlabelled_ = given.n_unlabelled
        self.class_prior_ = np.bincount(given.labels, given.weights) / given.weights.sum()
        self.class_weight_ = read_class_weights(self.class_weight, self.classes_, self.class_prior_)
        cells = self._learn_columns(given.table, keep_constant, given.labels, given.groups)
        sample = merge_copies(cells, given.labels, given.weights, given.groups, given.index)
        return replace(sample, rows=given.rows[sample.rows])

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n_rows, n_classes), in the order of `classes_`. An empty row gets the priors."""
        return self._probabilities(self._read(X)[1])

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted = self.predict(X)
        labelled, truth = split_labelled(predicted, y)
        weights = read_weights(sample_weight, len(predicted))[labelled]
        return float(accuracy_score(truth, predicted[labelled], sample_weight=weights))

    def explain(self, X: Any, *, target: Any = None) -> Explanation:
        """Each row's probabilities, and each column's contribution, a gap's included.

        Contributions are towards the class `target`, or else each row's own prediction.
        """
        table, cells = self._read(X)
        return Explanation(**self._explanation(table, cells, self._probabilities(cells), target))

    def importances(self, X: Any) -> pd.Series:
        """Each column's mean absolute contribution, in log-odds, over up to 1,000 rows of X."""
        table, cells = self._read(X)
        cells = cells.take(some_rows(len(table), _IMPORTANCE_ROWS))
        found = self._explanation(cells.values, cells, self._probabilities(cells), None)
        sizes = Explanation(**found).contributions.abs().mean()
        return sizes.sort_values(ascending=False, kind="stable").rename("importance")

    def column_effect(self, X: Any, column: Any) -> pd.DataFrame:
        """Partial dependence: each class's mean probability, were the column set to each value.

        The values are quantiles, or the commonest levels, of the column in X. The mean is over up
        to 300 rows of X.
        """
        table, cells = self._read(X)
        place = self._place_of(column)
        if np.isnan(cells.values[:, place]).all():
            raise ValueError(f"Column {column!r} has no known value in X.")
        is_number = self.encoder_.n_levels[place] == 0
        values, means = partial_dependence(self._probabilities, cells, place, is_number)
        index = pd.Index(self.encoder_.columns[place].decode(values), name=column)
        effect = pd.DataFrame(means, index, self.classes_)
        given = pd.DataFrame(table).iloc[:, self.encoder_.locate(table)[place]]
        if isinstance(given.dtype, pd.CategoricalDtype):
            return effect.iloc[np.argsort(given.cat.categories.get_indexer(index), kind="stable")]
        return effect

    def predict_range(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Where `predict_proba` may land, with chance `level`, once each row's gaps are known.

        Gives `low` and `high`, each (n_rows, n_classes). They are equal for a row with no gap.
        """
        if not 0 < level < 1:
            raise ValueError(f"level is a chance between 0 and 1, such as 0.9, not {level!r}.")
        _, cells = self._read(X)
        low = self._probabilities(cells)
        high = low.copy()

        def fill_range(rows: np.ndarray, part: Cells, draws: np.ndarray) -> None:
            found = outlook.probability_range(self._probabilities, part, draws, level)
            low[rows], high[rows] = found

        self._for_incomplete_rows(fill_range, cells, "Completing rows")
        return low, high

    def worth_collecting(self, X: Any) -> pd.DataFrame:
        """For each gap, the bits that its value is expected to tell about the row's class.

        Observed cells are NaN. The largest entry of a row is the cell to collect next.
        """
        table, cells = self._read(X)
        bits = np.where(cells.gaps, 0.0, np.nan)
        is_number = self.encoder_.n_levels == 0

        def fill_bits(rows: np.ndarray, part: Cells, draws: np.ndarray) -> None:
            bits[rows] = outlook.information(self._probabilities, part, draws, is_number)

        self._for_incomplete_rows(fill_bits, cells, "Weighing gaps")
        all_bits = np.full((len(table), self.n_features_in_), np.nan)
        all_bits[:, self.encoder_.used] = bits
        return pd.DataFrame(all_bits, row_index(table), self.encoder_.names)

    def next_cell(self, X: Any, costs: Mapping[Any, float] | None = None) -> pd.Series:
        """For each row, the gap that tells the most bits for its cost, or None if there is none.

        `costs` maps columns to costs in any one unit. A column that it does not name costs 1, and
        one that costs infinity is never chosen.
        """
        bits = self.worth_collecting(X)
        prices = read_costs({} if costs is None else dict(costs), bits.columns)
        worth = bits / np.where(np.isinf(prices), np.nan, prices + TINY_PROBABILITY)
        best = worth.fillna(-1).idxmax(axis=1).astype(object)
        return best.where(worth.notna().any(axis=1), None)

    def _probabilities(self, cells: Cells) -> np.ndarray:
        found = None if self.model_ is None else self.model_.probabilities(cells)
        return self._weigh(cells, found)

    def _weigh(self, cells: Cells, found: np.ndarray | None) -> np.ndarray:
        """Bayes' rule with each class's prior multiplied by its weight."""
        is_empty = np.isnan(cells.values).all(axis=1, keepdims=True)
        known = np.where(is_empty, self.class_prior_, self.class_prior_ if found is None else found)
        weighted = (known + TINY_PROBABILITY) * self.class_weight_
        return weighted / weighted.sum(axis=1, keepdims=True)

    def _step_predictor(self) -> Predict:
        """What answers each step of an explanation. A subclass may have a cheaper way."""
        return self.model_.probabilities

    def _explanation(
        self,
        table: Table,
        cells: Cells,
        probabilities: np.ndarray,
        target: Any,
        predict: Predict | None = None,
        by_cell: Mapping[str, np.ndarray | None] | None = None,
    ) -> dict[str, Any]:
        """The fields of an `Explanation`. See `Attribution` for `predict` and `by_cell`."""
        index = row_index(table)
        best = probabilities.argmax(axis=1)
        labels = best if target is None else np.full(len(best), self._label_of(target))
        options = (by_cell or {}).items()
        attribution = Attribution(
            predict=None if self.model_ is None else predict or self._step_predictor(),
            cells=Cells(cells.values.copy(), cells.gaps.copy()),
            by_cell={name: np.array(option) for name, option in options if option is not None},
            class_weights=self.class_weight_,
            labels=labels,
            answers=log_odds(probabilities, labels),
            n_jobs=self.n_jobs,
        )
        return {
            "prediction": pd.Series(self.classes_[best], index),
            "probabilities": pd.DataFrame(probabilities, index, self.classes_),
            "target": pd.Series(self.classes_[labels], index),
            "_attribution": attribution,
            "_columns": pd.Index(self.encoder_.names),
            "_used": self.encoder_.used,
        }

    def _for_incomplete_rows(
        self, work: Callable[[np.ndarray, Cells, np.ndarray], None], cells: Cells, label: str
    ) -> None:
        """Call `work(rows, their cells, their completions)` on batches of the rows with gaps."""
        incomplete = np.flatnonzero(cells.gaps.any(axis=1))
        if self.model_ is None or not len(incomplete):
            return
        completer = self.model_.completer

        def run(batch: slice) -> None:
            rows = incomplete[batch]
            part = cells.take(rows)
            work(rows, part, completer.draw_values(part.values, self.model_.probabilities(part)))

        most_rows = max(rows_per_batch(cells.values.shape[1]) // N_DRAWS, 1)
        map_chunks(run, len(incomplete), most_rows, self.n_jobs, label)

    def _label_of(self, target: Any) -> int:
        classes = self.classes_.tolist()
        if target not in classes:
            raise ValueError(f"target must be one of the classes {classes}, not {target!r}.")
        return int(classes.index(target))

    def _place_of(self, column: Any) -> int:
        if column in self.left_out_:
            raise ValueError(f"Column {column!r} was left out, as {self.left_out_[column]}.")
        if column not in self.encoder_.names:
            raise ValueError(f"There is no column {column!r}. There are {self.encoder_.names}.")
        return list(self.encoder_.used_names).index(column)
