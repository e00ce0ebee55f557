"""The paper's model under its former name, for the studies that still import it."""

from typing import Any

import numpy as np

from .paper import NUMBER_BINS, PaperSettings, fit_paper_model

__all__ = ["NUMBER_BINS", "CompensatedModel"]


class CompensatedModel:
    def __init__(self, *arguments: Any) -> None:
        *self._data, self._compensation, self._threshold = arguments

    def fit(self, solver: str, stop: str, variance: float, max_iter: int, tol: float) -> None:
        settings = PaperSettings(
            self._compensation, solver, stop, self._threshold, "seen", variance, max_iter, tol
        )
        bins, codes, labels, n_classes = self._data
        self._model = fit_paper_model(bins, codes, labels, n_classes, settings)
        self.history = self._model.solution.history
        self.slack = self._model.global_weight
        self.weights = self

    def scores(self, codes: np.ndarray) -> np.ndarray:
        return self._model.predict(codes) == np.arange(self._data[-1])[:, None]

    def gap_weights(self) -> np.ndarray:
        return self._model.gap_weights
