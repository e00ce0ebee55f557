"""The training and test sets of Zhao et al., built from any table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...datasets import load_mushroom
from ...estimators.labels import read_labels
from ...estimators.maxent.paper import (
    AIE_THRESHOLD,
    NUMBER_BINS,
    PaperModel,
    PaperSettings,
    fit_paper_model,
)
from ...tables.binning import NO_VALUE, Bins
from ...tables.encoding import split_target
from ...tables.fitting import fit_encoder
from ...tables.measures import average_information_entropy, entropy, precision_rate
from ...tables.removal import MECHANISMS, remove_cells

COMPENSATION = {"none": None, "C1": "global", "C2": "per_attribute", "hybrid": "hybrid"}
ROWS = ("incomplete", *MECHANISMS)
# Mushroom is separable, so GIS never quite converges: this is where it is cut off.
CONVERGED_ITERATIONS = 500
_TOLERANCE = 1e-4  # of the features' expectations; the test error has long settled by then
# The paper's sizes on Mushroom, as shares, so that they suit any table.
_TEST_SHARE = 2124 / 8124
_SHARE_LOSING_ONE = 356 / 6000
_SHARE_LOSING_SEVERAL = 500 / 6000
_N_REMOVED_ATTRIBUTES = 8  # the first ones, which go missing in turn
_FIRST_SET_NUMBER = 2  # the paper's Train1 is the table as it is


class Run(NamedTuple):
    precision: float
    """PR on the test set, in per cent."""
    model: PaperModel

    @property
    def n_iter(self) -> int:
        return self.model.n_iter


class NamedSet(NamedTuple):
    attributes: list[Any]
    """Those that go missing."""
    n_rows: int
    """How many training rows lose them."""


@dataclass(frozen=True)
class TrainingSet:
    bins: Bins
    codes: np.ndarray
    labels: np.ndarray
    test_codes: np.ndarray
    test_labels: np.ndarray
    n_classes: int
    aie: np.ndarray
    """Each attribute's, as in Table 3. The hybrid and Figure 2 both use these."""

    def run(self, method: str, stop: str = "accuracy", threshold: float = AIE_THRESHOLD) -> Run:
        """Fit "none", "C1", "C2" or "hybrid" by GIS, and score it on the test set."""
        if method not in COMPENSATION:
            raise ValueError(f"method must be one of {list(COMPENSATION)}, not {method!r}.")
        if stop not in ("accuracy", "convergence"):
            raise ValueError(f'stop must be "accuracy" or "convergence", not {stop!r}.')
        settings = PaperSettings(
            compensation=COMPENSATION[method],
            stop=stop,
            aie_threshold=threshold,
            max_iter=CONVERGED_ITERATIONS,
            tol=_TOLERANCE,
        )
        model = fit_paper_model(
            self.bins, self.codes, self.labels, self.n_classes, settings, self.aie
        )
        return Run(precision_rate(self.test_labels, model.predict(self.test_codes)), model)

    def naive_bayes(self) -> float:
        """PR with Laplace's smoothing; a gap is skipped."""
        truth = np.eye(self.n_classes)[self.labels]
        counts = self.bins.one_hot(self.codes).T @ truth + 1
        totals = np.add.reduceat(counts, self.bins.starts[:-1])[self.bins.owners]
        log_priors = np.log(truth.sum(axis=0) + 1)
        scores = self.bins.one_hot(self.test_codes) @ np.log(counts / totals) + log_priors
        return precision_rate(self.test_labels, scores.argmax(axis=1))


class Experiment:
    """A table or a file, split once. The default is Mushroom on the reading closest to the paper.

    `split="paper"` tests on incomplete rows first, and `"random"` on as many random ones. Numbers
    are cut into deciles.
    """

    def __init__(self, frame: Any = None, target: Any = "class", split: str = "paper") -> None:
        if split not in ("paper", "random"):
            raise ValueError(f'split must be "paper" or "random", not {split!r}.')
        X, y = split_target(_as_frame(frame), target)
        labelled, self.classes, self._labels = read_labels(X, y)
        encoder, cells = fit_encoder(X[labelled], keep_constant=True)
        if len(self.classes) < 2 or not len(encoder.used):
            raise ValueError(
                f"The experiment needs two classes and a usable column. {target!r} has "
                f"{len(self.classes)} classes, and these are left out: {encoder.left_out}."
            )
        self.split = split
        self.is_mushroom = frame is None or _is_mushroom(X)
        self.attributes = list(encoder.used_names)
        self._bins = Bins(cells.values, encoder.n_levels, NUMBER_BINS)
        self._codes = self._bins.codes(cells.values)
        gaps = self._codes == NO_VALUE
        self._is_incomplete = gaps.any(axis=1)
        self.gappiest = self.attributes[gaps.sum(axis=0).argmax()]
        self.n_train = len(gaps) - _at_least_one(_TEST_SHARE * len(gaps))
        self.few = _at_least_one(_SHARE_LOSING_ONE * self.n_train)
        """How many rows lose one attribute."""
        self.many = _at_least_one(_SHARE_LOSING_SEVERAL * self.n_train)
        """How many rows lose several."""

    def named_sets(self) -> dict[str, NamedSet]:
        """Train2 to Train17. A table with under eight attributes has fewer."""
        first = self.attributes[:_N_REMOVED_ATTRIBUTES]
        sets = [NamedSet([name], self.few) for name in [*first, self.gappiest]]
        for count in range(2, len(first) + 1):
            sets.append(NamedSet([*first[:count], self.gappiest], self.many))
        return {f"Train{number}": own for number, own in enumerate(sets, _FIRST_SET_NUMBER)}

    @cached_property
    def entropies(self) -> pd.DataFrame:
        """Table 3's measures, on the complete rows and the first of the incomplete ones."""
        n_rows = max((~self._is_incomplete).sum() + self.many, self.n_train)
        codes = self._codes[self._complete_rows_first()[:n_rows]]
        columns = np.where(codes == NO_VALUE, np.nan, codes).T
        measures = {
            "entropy": [entropy(column) for column in columns],
            "values": [pd.Series(column).nunique() for column in columns],
            "AIE": [average_information_entropy(column) for column in columns],
        }
        index = pd.Index(self.attributes, name="attribute", tupleize_cols=False)
        return pd.DataFrame(measures, index)

    def training_set(
        self, attributes: Sequence[Any], n_rows: int, rows: str = "incomplete", seed: int = 0
    ) -> TrainingSet:
        """`n_rows` training rows lose the attributes.

        `rows` is a mechanism of `remove_cells`, or "incomplete": rows that have gaps go first.
        """
        if rows not in ROWS:
            raise ValueError(f"rows must be one of {ROWS}, not {rows!r}.")
        if unknown := [name for name in attributes if name not in self.attributes]:
            raise ValueError(f"There is no attribute {unknown}. There are {self.attributes}.")
        rng = np.random.default_rng(seed)
        if self.split == "paper":
            order = self._complete_rows_first()
        else:
            order = rng.permutation(len(self._codes))
        train, test = np.split(order, [self.n_train])
        places = [self.attributes.index(name) for name in attributes]
        codes = self._codes[train]
        codes[self._cells_to_remove(train, places, n_rows, rows, rng)] = NO_VALUE
        return TrainingSet(
            bins=self._bins,
            codes=codes,
            labels=self._labels[train],
            test_codes=self._codes[test],
            test_labels=self._labels[test],
            n_classes=len(self.classes),
            aie=self.entropies["AIE"].to_numpy(),
        )

    def _complete_rows_first(self) -> np.ndarray:
        """Mushroom keeps its file order, as in the paper. Another table may be sorted by class."""
        order = np.arange(len(self._codes))
        if not self.is_mushroom:
            order = np.random.default_rng(0).permutation(order)
        return order[np.argsort(self._is_incomplete[order], kind="stable")]

    def _cells_to_remove(
        self, train: np.ndarray, places: list[int], n_rows: int, rows: str, rng: np.random.Generator
    ) -> np.ndarray:
        codes = self._codes[train].astype(float)
        if rows == "incomplete":
            chosen = np.argsort(rng.random(len(train)) - self._is_incomplete[train])[:n_rows]
            codes[np.ix_(chosen, np.array(places, int))] = np.nan
        else:
            rate = min(n_rows / len(train), 1)
            codes = remove_cells(codes, rate, rows, columns=places, y=self._labels[train], seed=rng)
        return np.isnan(codes)


def _as_frame(source: Any) -> Any:
    if source is None:
        return load_mushroom()
    if isinstance(source, str | os.PathLike):
        from ...tables.files.reading import read_table

        return read_table(source)
    return source


def _is_mushroom(X: pd.DataFrame) -> bool:
    mushroom = load_mushroom().drop(columns="class")
    return X.shape == mushroom.shape and list(X.columns) == list(mushroom.columns)


def _at_least_one(n_rows: float) -> int:
    return max(round(n_rows), 1)
