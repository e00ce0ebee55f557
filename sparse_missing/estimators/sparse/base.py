"""The parameters that the sparse classifier and imputer share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...tables.encoding import Cells, Table
from ..base import TableEstimator
from .settings import PAPER, Settings


class SparseEstimator(TableEstimator):
    sparsity: float | str
    rule: str
    epsilon: float | None

    def _check_parameters(self) -> None:
        self._check_choice("rule", "auto", "paper", "residual", "vote")
        self._check_number("sparsity", 0, 1, "auto")
        self._check_number("epsilon", 0, np.inf, None)
        self._check_number("max_exemplars", 1)

    def _rule(self) -> str:
        """With `epsilon`, "auto" means Eq. 3 over all the exemplars."""
        return "residual" if self.rule == "auto" and self.epsilon is not None else self.rule

    def _candidates(self, defaults: Sequence[Settings]) -> list[Settings]:
        """The defaults that follow the rule asked for, with the parameters that were given."""
        if self.rule == "paper":
            defaults = [PAPER]
        candidates = [
            replace(settings, epsilon=self.epsilon)
            for settings in defaults
            if self._rule() in ("auto", settings.rule)
        ]
        if self.sparsity == "auto":
            return candidates
        return [replace(settings, sparsity=float(self.sparsity)) for settings in candidates]

    def _read_weighted(
        self, X: Any, weights: ArrayLike | None
    ) -> tuple[Table, Cells, np.ndarray | None]:
        """The table, its cells and their soft mask. A cell of weight zero has no value."""
        table, cells = self._read(X)
        if weights is None:
            return table, cells, None
        soft_mask = self._by_cell(table, weights, "weights")
        is_usable = (soft_mask >= 0) & np.isfinite(soft_mask)
        self._refuse(~is_usable & ~np.isnan(cells.values), "weights is negative or not finite")
        return table, Cells(np.where(soft_mask == 0, np.nan, cells.values), cells.gaps), soft_mask

    def _read_bounds(self, table: Table, upper: ArrayLike | None) -> np.ndarray | None:
        """NaN where there is no bound. Levels have no order, so a category gets none."""
        if upper is None:
            return None
        bounds = self._by_cell(table, upper, "upper")
        bounds[:, self.encoder_.n_levels > 0] = np.nan
        self._refuse(np.isneginf(bounds), "upper is minus infinity")
        return np.where(np.isfinite(bounds), bounds, np.nan)

    def _by_cell(self, table: Table, values: ArrayLike, name: str) -> np.ndarray:
        """An option shaped like X, under the used columns."""
        try:
            full = np.broadcast_to(np.asarray(values, float), table.shape)
        except (TypeError, ValueError):
            raise ValueError(f"{name} must be numbers shaped like X, {table.shape}.") from None
        return full.take(self.encoder_.locate(table), axis=1)

    def _refuse(self, is_faulty: np.ndarray, fault: str) -> None:
        if is_faulty.any():
            row, place = np.argwhere(is_faulty)[0]
            raise ValueError(f"{fault} in row {row}, column {self.encoder_.used_names[place]!r}.")
