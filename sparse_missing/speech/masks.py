"""Which cells of a spectrogram to trust: True or 1 is kept, False or 0 is missing.

`density` is the share of cells to keep. Spectrograms are powers, as from `mel_power`.
"""

from typing import Any

import numpy as np
from scipy.special import expit

ORACLE_THRESHOLD_DB = 0.0  # the paper's: speech is louder than noise
ESTIMATED_THRESHOLD_DB = 3.0  # higher, since noise swings about its mean
_TINY = 1e-30  # keeps the logarithm of silence finite
_SUBTRACTION_FLOOR = 0.01  # of a cell's power; keeps cells below the noise in order, for `density`
_LEAST_WEIGHT = 0.1  # fainter cells of a soft mask would cost time and change nothing


def local_snr(speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """In dB, for each cell. With no noise, louder cells still rank higher."""
    return 10 * np.log10((speech + _TINY) / (noise + _TINY))


def estimate_snr(noisy: np.ndarray, noise_alone: np.ndarray) -> np.ndarray:
    """Local SNR by spectral subtraction of the mean of some frames that hold no speech."""
    noise = noise_alone.mean(axis=1, keepdims=True)
    return local_snr(np.maximum(noisy - noise, _SUBTRACTION_FLOOR * noisy), noise)


def oracle_mask(
    speech: np.ndarray,
    noise: np.ndarray,
    *,
    threshold_db: float = ORACLE_THRESHOLD_DB,
    density: float | None = None,
) -> np.ndarray:
    """Cells where the true speech beats the true noise, or the `density` with the best SNR."""
    snr_db = local_snr(speech, noise)
    return snr_db > threshold_db if density is None else _keep_best(snr_db, density)


def estimated_mask(
    noisy: np.ndarray,
    noise_alone: np.ndarray,
    *,
    threshold_db: float = ESTIMATED_THRESHOLD_DB,
    density: float | None = None,
) -> np.ndarray:
    """As `oracle_mask`, from `estimate_snr`."""
    snr_db = estimate_snr(noisy, noise_alone)
    return snr_db > threshold_db if density is None else _keep_best(snr_db, density)


def soft_mask(
    snr_db: np.ndarray,
    *,
    threshold_db: float = ESTIMATED_THRESHOLD_DB,
    width_db: float = 2,
    density: float | None = None,
) -> np.ndarray:
    """Weights that rise with local SNR and pass one half at the threshold; the faintest are zero.

    With a `density`, the threshold moves so that this share of cells is above one half.
    """
    if density is not None:
        kept = _keep_best(snr_db, density)
        if kept.all() or not kept.any():
            return kept.astype(float)
        threshold_db = (snr_db[kept].min() + snr_db[~kept].max()) / 2
    weights = expit((snr_db - threshold_db) / width_db)
    return np.where(weights < _LEAST_WEIGHT, 0.0, weights)


def random_mask(shape: tuple[int, ...], density: float, *, seed: Any = 0) -> np.ndarray:
    """Cells kept at random. For one seed, a higher density only adds cells."""
    return _keep_best(np.random.default_rng(seed).random(shape), density)


def block_mask(
    shape: tuple[int, int], density: float, *, block: tuple[int, int] = (6, 7), seed: Any = 0
) -> np.ndarray:
    """As `random_mask`, in blocks of (bands, frames)."""
    bands, frames = np.indices(shape)
    draws = np.random.default_rng(seed).random(shape)
    return _keep_best(draws[bands // block[0], frames // block[1]], density)


def _keep_best(merit: np.ndarray, density: float) -> np.ndarray:
    if not 0 <= density <= 1:
        raise ValueError(f"density is a share of the cells, from 0 to 1, not {density}.")
    best_first = np.argsort(-merit, axis=None, kind="stable")
    kept = np.zeros(merit.size, bool)
    kept[best_first[: round(density * merit.size)]] = True
    return kept.reshape(merit.shape)
