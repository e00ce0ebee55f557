"""How loud a wave is where speech lies. SNRs and features are relative to this level."""

from functools import lru_cache

import numpy as np
from scipy import fft

from ..runtime.buffers import round_up
from .audio import RATE

_TELEPHONE_HZ = np.array([300, 3400])
_ORDER = 4
_RINGING_SAMPLES = 512  # by then the filter's response is below rounding error


def band_level(wave: np.ndarray) -> float:
    """The RMS level in the telephone band, 300 to 3,400 Hz."""
    size = round_up(len(wave) + _RINGING_SAMPLES, _RINGING_SAMPLES)  # few sizes, for the cache
    filtered = fft.irfft(fft.rfft(wave, size) * _band_pass(size), size)
    return float(filtered[: len(wave)].std())


@lru_cache(maxsize=32)
def _band_pass(size: int) -> np.ndarray:
    """A digital Butterworth filter's response. scipy.signal has it, and is slow to import."""
    low, high = np.tan(np.pi * _TELEPHONE_HZ / RATE)
    bilinear = 1j * np.tan(np.pi * fft.rfftfreq(size)[1:])
    low_pass = (bilinear**2 + low * high) / (bilinear * (high - low))
    poles = 1j * np.exp(1j * np.pi * (np.arange(_ORDER) + 0.5) / _ORDER)
    return np.append(0, 1 / np.prod(low_pass - poles[:, None], axis=0))
