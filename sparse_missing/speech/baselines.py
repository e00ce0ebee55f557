"""The paper's baseline, whole-word GMM-HMMs with frame-by-frame imputation, and masked k-NN.

All take words as (n_words, 23, 35) features, and masks of the same shape.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import fft
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from ..runtime.interrupts import check_interrupt
from .features import N_BANDS
from .viterbi import best_states

_N_CEPSTRA = 13  # as is usual
_VARIANCE_FLOOR = 0.15  # of each feature's overall variance; imputed frames stray from clean ones
_ROUNDS_PER_SPLIT = 3  # of Viterbi training
_SPLIT_SPREADS = 0.2  # how far the halves of a component move apart, in standard deviations
_LEAST_COUNT = 1e-6  # keeps a component with no frames from dividing by zero

_MOST_FRAMES = 20_000  # to fit the mixture of clean frames on; more only take longer
_FRAMES_PER_COMPONENT = 20  # at the least
_MIXTURE_TOLERANCE = 0.05  # nats a frame; the imputer gains nothing from a closer fit
_ADDED_VARIANCE = 0.3  # in the features' units; silent cells have none of their own
_CHUNK_FRAMES = 1024  # about 12 MB for each array over components, bands and frames
_LOGISTIC_SLOPE = 1.7  # Φ(z) is within 0.01 of expit(1.7 z)
_LARGEST_EXPONENT = 80  # for float32
_LINEAR_BEYOND = 15  # log(1 + exp(z)) equals z from here on, in float32


def cepstra(words: np.ndarray) -> np.ndarray:
    """(n_words, n_frames, 39): cepstra with their first and second differences."""
    static = fft.dct(words, axis=1, norm="ortho")[:, :_N_CEPSTRA].transpose(0, 2, 1)
    slope = np.gradient(static, axis=1)
    return np.dstack([static, slope, np.gradient(slope, axis=1)])


class _Emissions(NamedTuple):
    """A diagonal Gaussian mixture for each state; arrays are (n_states, n_components, ...)."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def split(self) -> "_Emissions":
        """Twice the components."""
        shift = _SPLIT_SPREADS * np.sqrt(self.variances)
        return _Emissions(
            np.hstack([self.weights, self.weights]) / 2,
            np.hstack([self.means - shift, self.means + shift]),
            np.hstack([self.variances, self.variances]),
        )

    def score(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """−log p(frame | state), (n_frames, n_states), and each component's share of it."""
        # A Gaussian's log density is linear in x and x², so one product scores them all.
        constants = (np.log(self.variances) + self.means**2 / self.variances).sum(axis=2) / 2
        offsets = np.log(self.weights) - constants
        slopes = np.dstack([self.means / self.variances, -0.5 / self.variances])
        logs = slopes.transpose(1, 0, 2) @ np.hstack([frames, frames**2]).T + offsets.T[..., None]
        shares = softmax(logs, axis=0)
        log_totals = logs.max(axis=0) - np.log(shares.max(axis=0))
        return -log_totals.T, shares


class WordHMMs:
    """One left-to-right HMM for each word, with diagonal Gaussian mixtures, by Viterbi training."""

    def __init__(self, n_states: int = 12, n_splits: int = 3) -> None:
        self.n_states = n_states
        self.n_splits = n_splits

    def fit(self, words: np.ndarray, labels: np.ndarray) -> Self:
        frames = cepstra(words)
        floor = _VARIANCE_FLOOR * frames.var(axis=(0, 1))
        self.classes_ = np.unique(labels)
        self._models = [self._fit_word(frames[labels == label], floor) for label in self.classes_]
        return self

    def _fit_word(self, words: np.ndarray, floor: np.ndarray) -> _Emissions:
        n_words, n_frames, n_features = words.shape
        frames = words.reshape(-1, n_features)
        states = np.tile(np.arange(n_frames) * self.n_states // n_frames, n_words)
        shares = np.ones((len(frames), 1))
        n_rounds = _ROUNDS_PER_SPLIT * (self.n_splits + 1)
        for number in range(1, n_rounds + 1):
            check_interrupt()
            model = self._estimate(frames, states, shares, floor)
            if number % _ROUNDS_PER_SPLIT == 0 and number < n_rounds:
                model = model.split()
            costs, shares_by_state = model.score(frames)
            states = _align(costs.reshape(n_words, n_frames, -1)).ravel()
            shares = shares_by_state[:, states, np.arange(len(frames))].T
        return model

    def _estimate(
        self, frames: np.ndarray, states: np.ndarray, shares: np.ndarray, floor: np.ndarray
    ) -> _Emissions:
        """From each frame's state, and its shares among that state's components."""
        in_state = states == np.arange(self.n_states)[:, None]
        memberships = in_state[:, None] * shares.T  # (n_states, n_components, n_frames)
        counts = memberships.sum(axis=2) + _LEAST_COUNT
        means = memberships @ frames / counts[..., None]
        variances = memberships @ frames**2 / counts[..., None] - means**2
        weights = counts / counts.sum(axis=1, keepdims=True)
        return _Emissions(weights, means, np.maximum(variances, floor))

    def log_likelihoods(self, words: np.ndarray) -> np.ndarray:
        """(n_words, n_classes), of the best path."""
        frames = cepstra(words)
        n_words, n_frames, n_features = frames.shape
        totals = []
        for model in self._models:
            check_interrupt()
            costs, _ = model.score(frames.reshape(-1, n_features))
            costs = costs.reshape(n_words, n_frames, -1)
            path_costs = np.take_along_axis(costs, _align(costs)[..., None], axis=2)
            totals.append(-path_costs.sum(axis=(1, 2)))
        return np.transpose(totals)

    def predict(self, words: np.ndarray) -> np.ndarray:
        return self.classes_[self.log_likelihoods(words).argmax(axis=1)]


def _align(costs: np.ndarray) -> np.ndarray:
    n_words, n_frames, _ = costs.shape
    return best_states(costs, np.full(n_words, n_frames), longest_jump=1)


class FrameImputer:
    """Bounded imputation of each frame on its own, under a Gaussian mixture of clean frames."""

    def __init__(self, n_components: int = 128) -> None:
        self.n_components = n_components

    def fit(self, words: np.ndarray) -> Self:
        frames = words.transpose(0, 2, 1).reshape(-1, N_BANDS)
        frames = np.random.default_rng(0).permutation(frames)[:_MOST_FRAMES]
        mixture = GaussianMixture(
            min(self.n_components, len(frames) // _FRAMES_PER_COMPONENT),
            covariance_type="diag",
            tol=_MIXTURE_TOLERANCE,
            reg_covar=_ADDED_VARIANCE,
            init_params="k-means++",
            random_state=0,
        ).fit(frames)
        self._log_weights = np.log(mixture.weights_, dtype=np.float32)[:, None]
        self._means = mixture.means_.astype(np.float32)[..., None]
        self._spreads = np.sqrt(mixture.covariances_, dtype=np.float32)[..., None]
        return self

    def transform(self, noisy: np.ndarray, masks: np.ndarray) -> np.ndarray:
        heard = np.hstack(list(noisy), dtype=np.float32)  # (n_bands, every word's frames)
        kept = np.hstack(list(masks), dtype=np.float32)
        filled = np.empty(heard.shape)
        for start in range(0, heard.shape[1], _CHUNK_FRAMES):
            check_interrupt()
            chunk = np.s_[:, start : start + _CHUNK_FRAMES]
            filled[chunk] = self._fill(heard[chunk], kept[chunk])
        return np.array(np.hsplit(filled, len(noisy)))

    def _fill(self, heard: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """A missing cell counts by the chance that speech lies below it (a logistic for Φ)."""
        z_scores = (heard - self._means) / self._spreads
        logits = _LOGISTIC_SLOPE * z_scores
        log_density = -0.5 * z_scores**2 - np.log(self._spreads)
        log_below = -np.log(1 + np.exp(np.minimum(-logits, _LARGEST_EXPONENT)))
        log_likelihoods = (kept * log_density + (1 - kept) * log_below).sum(axis=1)
        posterior = softmax(log_likelihoods + self._log_weights, axis=0)
        shortfall = _mean_shortfall(logits) * self._spreads / _LOGISTIC_SLOPE
        guess = heard - np.einsum("kbt,kt->bt", shortfall, posterior)
        return kept * heard + (1 - kept) * np.maximum(guess, 0)


def _mean_shortfall(bound: np.ndarray) -> np.ndarray:
    """E[bound − z | z < bound] for a standard logistic z, which is softplus ÷ expit."""
    near = np.clip(bound, -_LINEAR_BEYOND, _LINEAR_BEYOND)
    return np.log1p(np.exp(near)) * (1 + np.exp(-near)) + np.maximum(bound - _LINEAR_BEYOND, 0)


class MaskedNeighbours:
    """k nearest neighbours by Euclidean distance over the kept cells; nearer ones count more."""

    def __init__(self, k: int = 3) -> None:
        self.k = k

    def fit(self, words: np.ndarray, labels: np.ndarray) -> Self:
        self._rows = words.reshape(len(words), -1)
        self.classes_, self._labels = np.unique(labels, return_inverse=True)
        return self

    def predict(self, noisy: np.ndarray, masks: np.ndarray) -> np.ndarray:
        rows = noisy.reshape(len(noisy), -1)
        kept = masks.reshape(rows.shape).astype(float)
        # Squared distances, less each row's own norm, which does not change the order.
        distances = kept @ (self._rows**2).T - 2 * (kept * rows) @ self._rows.T
        nearest = np.argsort(distances, axis=1, kind="stable")[:, : self.k]
        votes = np.zeros((len(rows), len(self.classes_)))
        for rank, neighbours in enumerate(nearest.T, 1):
            # The second and third together outvote the first.
            votes[np.arange(len(rows)), self._labels[neighbours]] += 1 / (rank + 1)
        return self.classes_[votes.argmax(axis=1)]
