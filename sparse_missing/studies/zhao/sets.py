"""The training and test sets of Zhao et al., built from any categorical table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...datasets import load_mushroom
from ...estimators.base import read_labels
from ...estimators.maxent.compensated import NUMBER_BINS, CompensatedModel
from ...tables.binning import NO_VALUE, Bins
from ...tables.encoding import TableEncoder, split_target
from ...tables.measures import average_information_entropy, entropy, precision_rate
from ...tables.removal import MECHANISMS, remove_cells

COMPENSATION = {"none": None, "C1": "global", "C2": "per_attribute", "hybrid": "hybrid"}
ROWS = ("incomplete", *MECHANISMS)
CONVERGED_ITERATIONS = 500
"""Mushroom is separable, so GIS never quite converges: this is where it is cut off."""
_TEST_SHARE, _FEW, _MANY = 2124 / 8124, 356 / 6000, 500 / 6000


class Run(NamedTuple):
    precision: float
    """PR on the test set, in per cent."""
    model: CompensatedModel

    @property
    def n_iter(self) -> int:
        return len(self.model.weights.history)


class Experiment:
    """A table, split once. The default is Mushroom on the reading closest to the paper.

    `split="paper"` tests on the last incomplete rows, and `"random"` on as many random ones.
    """

    def __init__(
        self, frame: pd.DataFrame | None = None, target: Any = "class", split: str = "paper"
    ) -> None:
        if split not in ("paper", "random"):
            raise ValueError(f'split must be "paper" or "random", not {split!r}.')
        X, y = split_target(load_mushroom() if frame is None else frame, target)
        labelled, self.classes, self._labels = read_labels(X, y)
        encoder = TableEncoder(X[labelled], keep_constant=True)
        values, self.split = encoder.release_training_cells().values, split
        self.attributes = list(encoder.used_names)
        self._bins = Bins(values, encoder.n_levels, NUMBER_BINS)
        self._codes = self._bins.codes(values)
        self._incomplete = (self._codes == NO_VALUE).any(axis=1)
        self.n_train = len(values) - max(round(_TEST_SHARE * len(values)), 1)
        self.few, self.many = (max(round(share * self.n_train), 1) for share in (_FEW, _MANY))
        self.gappiest = self.attributes[(self._codes == NO_VALUE).sum(axis=0).argmax()]

    def named_sets(self) -> dict[str, tuple[list[Any], int]]:
        """Train2 to Train17: the attributes that go missing, and in how many rows."""
        first = self.attributes[:8]
        sets = [([name], self.few) for name in [*first, self.gappiest]]
        sets += [([*first[:count], self.gappiest], self.many) for count in range(2, len(first) + 1)]
        return {f"Train{number}": chosen for number, chosen in enumerate(sets, 2)}

    @cached_property
    def entropies(self) -> pd.DataFrame:
        """Table 3's measures, on the complete rows and the first of the incomplete ones."""
        rows = np.argsort(self._incomplete, kind="stable")
        rows = rows[: max((~self._incomplete).sum() + self.many, self.n_train)]
        columns = pd.DataFrame(self._codes[rows]).where(self._codes[rows] != NO_VALUE)
        found = [
            (entropy(c), c.nunique(), average_information_entropy(c)) for _, c in columns.items()
        ]
        return pd.DataFrame(
            found, pd.Index(self.attributes, name="attribute"), ["entropy", "values", "AIE"]
        )

    def training_set(
        self, attributes: Sequence[Any], n_rows: int, rows: str = "incomplete", seed: int = 0
    ) -> "TrainingSet":
        """`n_rows` training rows lose the attributes.

        `rows` is a mechanism of `remove_cells`, or "incomplete": rows that have gaps go first.
        """
        if rows not in ROWS:
            raise ValueError(f"rows must be one of {ROWS}, not {rows!r}.")
        rng = np.random.default_rng(seed)
        paper = self.split == "paper"
        order = (
            np.argsort(self._incomplete, kind="stable")
            if paper
            else rng.permutation(len(self._codes))
        )
        train, test = order[: self.n_train], order[self.n_train :]
        codes, labels = self._codes[train], self._labels[train]
        places = [self.attributes.index(name) for name in attributes]
        if rows == "incomplete":
            losers = np.argsort(rng.random(len(train)) - self._incomplete[train])[:n_rows]
            codes[np.ix_(losers, np.array(places, int))] = NO_VALUE
        else:
            rate = min(n_rows / len(train), 1)
            gone = np.isnan(
                remove_cells(codes * 1.0, rate, rows, columns=places, y=labels, seed=rng)
            )
            codes[gone] = NO_VALUE
        return TrainingSet(
            self._bins, codes, labels, self._codes[test], self._labels[test], len(self.classes)
        )


class TrainingSet(NamedTuple):
    bins: Bins
    codes: np.ndarray
    labels: np.ndarray
    test_codes: np.ndarray
    test_labels: np.ndarray
    n_classes: int

    def run(self, method: str, stop: str = "accuracy", threshold: float = 0.014) -> Run:
        """Fit "none", "C1", "C2" or "hybrid" by GIS, and score it on the test set."""
        if stop not in ("accuracy", "convergence"):
            raise ValueError(f'stop must be "accuracy" or "convergence", not {stop!r}.')
        model = CompensatedModel(
            self.bins, self.codes, self.labels, self.n_classes, COMPENSATION[method], threshold
        )
        model.fit("gis", stop, 1.0, CONVERGED_ITERATIONS, 1e-4)
        scores = model.scores(self.test_codes)
        return Run(precision_rate(self.test_labels, scores.argmax(axis=0)), model)

    def naive_bayes(self) -> float:
        """PR with Laplace's smoothing; a gap is skipped."""
        truth = np.eye(self.n_classes)[self.labels]
        counts = self.bins.one_hot(self.codes).T @ truth + 1
        logs = np.log(counts / np.add.reduceat(counts, self.bins.starts[:-1])[self.bins.owners])
        scores = self.bins.one_hot(self.test_codes) @ logs + np.log(truth.sum(axis=0) + 1)
        return precision_rate(self.test_labels, scores.argmax(axis=1))
