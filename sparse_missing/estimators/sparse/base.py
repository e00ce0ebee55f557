"""The parameters that the sparse classifier and imputer share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...tables.encoding import Table
from ..base import TableEstimator
from .exemplars import Recipe


class SparseEstimator(TableEstimator):
    sparsity: float | str
    rule: str
    epsilon: float | None

    def _recipes(self, candidates: Sequence[Recipe]) -> list[Recipe]:
        self._check_choice("rule", "auto", "paper", "residual", "vote")
        self._check_number("sparsity", 0, 1, "auto")
        self._check_number("epsilon", 0, np.inf, None)
        self._check_number("max_exemplars", 1)
        recipes = [recipe for recipe in candidates if self.rule in ("auto", recipe.rule)]
        given: dict[str, Any] = {} if self.sparsity == "auto" else {"sparsity": self.sparsity}
        return [
            replace(recipe, epsilon=self.epsilon, **given)
            for recipe in recipes or [Recipe("paper", 0.01)]
        ]

    def _by_cell(self, table: Table, values: ArrayLike | None, name: str) -> np.ndarray | None:
        if values is None:
            return None
        try:
            full = np.broadcast_to(np.asarray(values, float), table.shape)
        except ValueError:
            raise ValueError(f"{name} must be numbers shaped like X, {table.shape}.") from None
        return full[:, self.encoder_.locate(table)]
