"""The noise of a clip, as a Gaussian over paired log-mel frames."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..features import N_BANDS
from .frames import LAG, pair, peak_level, smooth_covariance

_PRIOR_FRAMES = 80.0  # the weight of the usual correlations against those that were measured
_LEAST_VARIANCE = 0.02
_BROADBAND_CORRELATION = 0.15  # between distant bands
_CORRELATION_BANDS = 1.2  # over which the rest of the correlation falls by a factor of e
_LAG_CORRELATION = 0.3  # between the two frames of a pair
_COLOUR = np.tile(smooth_covariance(4), (2, 2))
_DRIFT = 0.07 + 0.1 * _COLOUR  # of level and colour, between where noise is measured and the word
_FLOOR_QUANTILE = 0.1  # of a band over time, where only the word can be seen
_FLOOR_VARIANCE = 0.3  # of a cell, about that of a street or a café
_FLOOR_DRIFT = 0.1 + 0.2 * _COLOUR  # larger, since such a floor is a guess
_LEAST_SPEECH_SHARE = 0.02  # of a cell's power, once the noise is subtracted


class Noise(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def measure(cls, logs: np.ndarray, is_noise: np.ndarray) -> "Noise":
        """A few frames cannot give a covariance, so it is shrunk to that of neighbouring bands."""
        n_frames = is_noise.sum()
        mean = logs[:, is_noise].mean(axis=1)
        residuals = np.where(is_noise, logs - mean[:, None], 0)
        variances = np.sum(residuals**2, axis=1) / max(n_frames - 1, 1)
        usual = _usual_covariance(ndimage.gaussian_filter1d(variances, 1) + _LEAST_VARIANCE)
        pairs = pair(np.hstack([residuals, np.zeros((N_BANDS, LAG))]), np.zeros(N_BANDS))
        covariance = (pairs @ pairs.T + _PRIOR_FRAMES * usual) / (n_frames + _PRIOR_FRAMES)
        return cls(np.tile(mean, 2), covariance + _DRIFT)

    @classmethod
    def beneath(cls, logs: np.ndarray) -> "Noise":
        """For a clip with no margin: each band's quietest frames are all that is known."""
        mean = np.quantile(logs, _FLOOR_QUANTILE, axis=1)
        covariance = _usual_covariance(np.full(N_BANDS, _FLOOR_VARIANCE))
        return cls(np.tile(mean, 2), covariance + _FLOOR_DRIFT)

    def speech_level(self, logs: np.ndarray) -> float:
        """The log peak level of what these frames hold beyond the noise."""
        power = np.exp(logs)
        noise_power = np.exp(self.mean + self.covariance.diagonal() / 2)[:N_BANDS, None]
        speech = np.maximum(power - noise_power, _LEAST_SPEECH_SHARE * power)
        return float(np.log(peak_level(speech)))


def _usual_correlations() -> np.ndarray:
    bands = np.arange(N_BANDS)
    nearness = np.exp(-abs(bands[:, None] - bands) / _CORRELATION_BANDS)
    within_frame = _BROADBAND_CORRELATION + (1 - _BROADBAND_CORRELATION) * nearness
    return np.kron([[1, _LAG_CORRELATION], [_LAG_CORRELATION, 1]], within_frame)


_CORRELATIONS = _usual_correlations()


def _usual_covariance(variances: np.ndarray) -> np.ndarray:
    deviations = np.tile(np.sqrt(variances), 2)
    return _CORRELATIONS * np.outer(deviations, deviations)
