"""The paper's baseline, whole-word GMM-HMMs with frame-by-frame imputation, and masked k-NN.

All take words as (n_words, 23, 35) features, and masks of the same shape.
"""

from typing import Self

import numpy as np
from scipy import fft
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from .features import N_BANDS
from .viterbi import best_states

_CEPSTRA, _CHUNK = 13, 1024


def cepstra(words: np.ndarray) -> np.ndarray:
    """(n_words, n_frames, 39): cepstra with their first and second differences."""
    static = fft.dct(words, axis=1, norm="ortho")[:, :_CEPSTRA].transpose(0, 2, 1)
    slope = np.gradient(static, axis=1)
    return np.dstack([static, slope, np.gradient(slope, axis=1)])


class WordHMMs:
    """One left-to-right HMM for each word, with diagonal Gaussian mixtures, by Viterbi training."""

    def __init__(self, n_states: int = 12, n_splits: int = 3) -> None:
        self.n_states, self.n_splits = n_states, n_splits

    def fit(self, words: np.ndarray, labels: np.ndarray) -> Self:
        frames, self.classes_ = cepstra(words), np.unique(labels)
        self._floor = 0.15 * frames.var(axis=(0, 1))
        self._models = [self._fit_word(frames[labels == label]) for label in self.classes_]
        return self

    def _fit_word(self, frames: np.ndarray) -> tuple[np.ndarray, ...]:
        """Weights, means and variances, each (n_states, n_components, ...)."""
        n_words, n_frames, size = frames.shape
        flat, lengths = frames.reshape(-1, size), np.full(n_words, n_frames)
        states = np.tile(np.arange(n_frames) * self.n_states // n_frames, n_words)
        shares = np.ones((len(flat), 1))
        for round_ in range(3 * (self.n_splits + 1)):
            belonging = (states[:, None] == np.arange(self.n_states))[..., None] * shares[:, None]
            belonging = belonging.reshape(len(flat), -1).T
            counts = belonging.sum(axis=1, keepdims=True) + 1e-6
            means = belonging @ flat / counts
            variances = np.maximum(belonging @ flat**2 / counts - means**2, self._floor)
            weights, means, variances = (
                part.reshape(self.n_states, shares.shape[1], -1)
                for part in (counts, means, variances)
            )
            if round_ % 3 == 2 and round_ < 3 * self.n_splits:
                nudge = 0.2 * np.sqrt(variances)
                weights, variances = np.hstack([weights] * 2), np.hstack([variances] * 2)
                means = np.hstack([means - nudge, means + nudge])
            model = weights / weights.sum(axis=1, keepdims=True), means, variances
            costs, parts = _emissions(flat, *model)
            states = best_states(costs.reshape(n_words, n_frames, -1), lengths, 1).ravel()
            shares = parts[:, states, np.arange(len(flat))].T
        return model

    def log_likelihoods(self, words: np.ndarray) -> np.ndarray:
        """(n_words, n_classes), of the best path."""
        frames, totals = cepstra(words), []
        for model in self._models:
            costs = _emissions(frames.reshape(-1, frames.shape[2]), *model)[0]
            costs = costs.reshape(*frames.shape[:2], -1)
            path = best_states(costs, np.full(len(frames), frames.shape[1]), 1)
            totals.append(-np.take_along_axis(costs, path[..., None], 2).sum(axis=(1, 2)))
        return np.transpose(totals)

    def predict(self, words: np.ndarray) -> np.ndarray:
        return self.classes_[self.log_likelihoods(words).argmax(axis=1)]


def _emissions(
    frames: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """−log p(frame | state), (n_frames, n_states), and each component's share of it."""
    offsets = np.log(weights[..., 0]) - (np.log(variances) + means**2 / variances).sum(axis=2) / 2
    slopes = np.dstack([means / variances, -0.5 / variances]).transpose(1, 0, 2)
    logs = slopes @ np.hstack([frames, frames**2]).T + offsets.T[..., None]
    shares = softmax(logs, axis=0)
    return (np.log(shares.max(axis=0)) - logs.max(axis=0)).T, shares


class FrameImputer:
    """Bounded imputation of each frame on its own, under a Gaussian mixture of clean frames."""

    def __init__(self, n_components: int = 128) -> None:
        self.n_components = n_components

    def fit(self, words: np.ndarray) -> Self:
        frames = words.transpose(0, 2, 1).reshape(-1, N_BANDS)
        frames = np.random.default_rng(0).permutation(frames)[:20_000]
        mixture = GaussianMixture(
            min(self.n_components, len(frames) // 20),
            covariance_type="diag",
            tol=0.05,
            reg_covar=0.3,
            init_params="k-means++",
            random_state=0,
        ).fit(frames)
        self._log_weights = np.log(mixture.weights_, dtype=np.float32)[:, None]
        self._means = mixture.means_.astype(np.float32)[..., None]
        self._spreads = np.sqrt(mixture.covariances_, dtype=np.float32)[..., None]
        return self

    def transform(self, noisy: np.ndarray, masks: np.ndarray) -> np.ndarray:
        heard, kept = (
            part.transpose(1, 0, 2).reshape(N_BANDS, -1).astype("f") for part in (noisy, masks)
        )
        filled = heard.copy()
        for start in range(0, heard.shape[1], _CHUNK):
            part = np.s_[:, start : start + _CHUNK]
            filled[part] = self._fill(heard[part], kept[part])
        return filled.reshape(N_BANDS, len(noisy), -1).transpose(1, 0, 2).astype(float)

    def _fill(self, heard: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """A missing cell counts by the chance that speech lies below it (a logistic for Φ)."""
        scores = (heard - self._means) / self._spreads
        density = -0.5 * scores**2 - np.log(self._spreads)
        below = -np.log(1 + np.exp(np.minimum(-1.7 * scores, 80)))
        posterior = softmax(
            (kept * density + (1 - kept) * below).sum(axis=1) + self._log_weights, axis=0
        )
        # The mean of that logistic, cut off at what was heard.
        rise = np.clip(1.7 * scores, -15, 15)
        shortfall = np.log1p(np.exp(rise)) * (1 + np.exp(-rise)) + np.maximum(1.7 * scores - 15, 0)
        guess = heard - np.einsum("kbt,kt->bt", shortfall * self._spreads / 1.7, posterior)
        return kept * heard + (1 - kept) * np.maximum(guess, 0)


class MaskedNeighbours:
    """k nearest neighbours by Euclidean distance over the kept cells; nearer ones count more."""

    def __init__(self, k: int = 3) -> None:
        self.k = k

    def fit(self, words: np.ndarray, labels: np.ndarray) -> Self:
        self._rows = words.reshape(len(words), -1)
        self.classes_, self._labels = np.unique(labels, return_inverse=True)
        return self

    def predict(self, noisy: np.ndarray, masks: np.ndarray) -> np.ndarray:
        rows, kept = noisy.reshape(len(noisy), -1), masks.reshape(len(masks), -1) * 1.0
        distances = kept @ (self._rows**2).T - 2 * (kept * rows) @ self._rows.T
        nearest = np.argsort(distances, axis=1, kind="stable")[:, : self.k]
        votes = np.zeros((len(rows), len(self.classes_)))
        for rank, neighbours in enumerate(nearest.T):
            votes[np.arange(len(rows)), self._labels[neighbours]] += 1 / (rank + 2)
        return self.classes_[votes.argmax(axis=1)]
