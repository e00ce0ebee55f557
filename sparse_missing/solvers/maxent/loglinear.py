"""The model of Zhao et al., p(c | s) = exp(sum of weight * feature) / Z(s), and its expectations.

Scores and probabilities are (n_classes, n_rows).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .designs import Design


@dataclass(frozen=True)
class Weights:
    features: np.ndarray
    """(n_features, n_classes)"""
    bias: np.ndarray
    slack: float = 0.0
    """The weight of the global compensating feature."""

    def scores(self, design: Design, slack: np.ndarray | None = None) -> np.ndarray:
        scores = design.scores(self.features)
        scores += self.bias[:, None]
        return scores if slack is None else scores + self.slack * slack

    def probabilities(self, design: Design, slack: np.ndarray | None = None) -> np.ndarray:
        return softmax(self.scores(design, slack), axis=0)


class Iteration(NamedTuple):
    """How well the model fits its training rows."""

    accuracy: float
    log_likelihood: float
    expectation_error: float
    """The largest difference between a feature's expectation under the model and in the data."""


@dataclass(frozen=True)
class Solution:
    weights: Weights
    history: list[Iteration]
    converged: bool


class Expectations(NamedTuple):
    features: np.ndarray
    """Of each (feature, class) pair; zero where the pair has no weight."""
    slack: float

    def largest(self) -> float:
        return float(max(abs(self.features).max(initial=0), abs(self.slack)))


@dataclass(frozen=True)
class Problem:
    design: Design
    labels: np.ndarray
    n_classes: int
    row_weights: np.ndarray
    allowed: np.ndarray | bool = True
    """Which (feature, class) pairs have a weight."""
    slack: np.ndarray | None = None
    """(n_classes, n_rows): the global compensating feature's values."""

    @property
    def shares(self) -> np.ndarray:
        """The rows' empirical distribution."""
        return (self.row_weights / self.row_weights.sum()).astype(self.design.dtype)

    def zeros(self) -> Weights:
        shape = (self.design.n_features, self.n_classes)
        return Weights(np.zeros(shape, self.design.dtype), np.zeros(shape[1], self.design.dtype))

    def truth(self) -> np.ndarray:
        """The labels as probabilities."""
        return (self.labels == np.arange(self.n_classes)[:, None]).astype(self.design.dtype)

    def probabilities(self, weights: Weights) -> np.ndarray:
        return weights.probabilities(self.design, self.slack)

    def expect(self, probabilities: np.ndarray) -> Expectations:
        """The features' expectations, were each row's class drawn with these probabilities."""
        mass = probabilities * self.shares
        slack = 0.0 if self.slack is None else float(np.vdot(mass, self.slack))
        return Expectations(self.design.totals(mass) * self.allowed, slack)

    def subtract_truth(self, probabilities: np.ndarray) -> np.ndarray:
        """In place, as with many classes each such array is large."""
        probabilities[self.labels, np.arange(len(self.labels))] -= 1
        return probabilities

    def judge(self, probabilities: np.ndarray) -> tuple[float, float]:
        """Accuracy and mean log-likelihood."""
        n_rows = len(self.labels)
        of_truth = probabilities.take(self.labels * n_rows + np.arange(n_rows))
        is_right = of_truth >= probabilities.max(axis=0)
        logs = np.log(of_truth + np.finfo(of_truth.dtype).tiny, dtype=float)
        total = self.row_weights.sum()
        return float(is_right @ self.row_weights / total), float(logs @ self.row_weights / total)
