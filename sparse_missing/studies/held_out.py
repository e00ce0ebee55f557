"""The held-out answers of a comparison, and their scores."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..tables.removal import remove_cells
from .scoring import score_rows


class Removal(NamedTuple):
    mechanism: str
    rate: float

    def apply(self, X: pd.DataFrame, y: np.ndarray, seed: Any) -> pd.DataFrame:
        return remove_cells(X, self.rate, self.mechanism, y=y, seed=seed)


@dataclass(frozen=True)
class OutOfFold:
    """What each method said of each row while that row was held out.

    Rows are in the frame's order. One that a splitter tests several times is there as often.
    """

    truth: pd.Series
    classes: np.ndarray
    units: np.ndarray
    """Rows with the same number are copies, or of one group."""
    answers: dict[tuple[str, Removal], np.ndarray]
    ungraded: frozenset[str]
    """The methods that have no `predict_proba`. Their probabilities are 0 and 1."""

    def probabilities(
        self, method: str, removed: float = 0, mechanism: str | None = None
    ) -> pd.DataFrame:
        """(rows x classes), aligned with `truth`. The default mechanism is the first compared."""
        for (name, removal), answer in self.answers.items():
            if (name, removal.rate) == (method, removed) and mechanism in (None, removal.mechanism):
                return pd.DataFrame(answer, self.truth.index, self.classes)
        compared = [(name, removal.rate, removal.mechanism) for name, removal in self.answers]
        raise ValueError(
            f"{(method, removed, mechanism)} was not compared; these were: {compared}."
        )

    def scores(self) -> pd.DataFrame:
        """The table that `compare` returns."""
        labels = pd.Index(self.classes).get_indexer(self.truth)
        rows = [
            {"method": method, "mechanism": removal.mechanism, "removed": removal.rate}
            | score_rows(labels, answer, self.units, is_graded=method not in self.ungraded)
            | {"rows": len(labels)}
            for (method, removal), answer in self.answers.items()
        ]
        return pd.DataFrame(rows)
