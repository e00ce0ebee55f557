"""Which cells of a spectrogram to trust: True or 1 is kept, False or 0 is missing.

`density` is the share of cells to keep. Spectrograms are powers, as from `mel_power`.
"""

from typing import Any

import numpy as np
from scipy.special import expit

_TINY = 1e-30


def local_snr(speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """In dB, for each cell. With no noise, louder cells still rank higher."""
    return 10 * np.log10((speech + _TINY) / (noise + _TINY))


def estimate_snr(noisy: np.ndarray, noise_alone: np.ndarray) -> np.ndarray:
    """Local SNR by spectral subtraction of the mean of some frames that hold no speech."""
    noise = noise_alone.mean(axis=1, keepdims=True)
    # The floor keeps the cells below the noise in order, for `density` to rank.
    return local_snr(np.maximum(noisy - noise, 0.01 * noisy), noise)


def oracle_mask(
    speech: np.ndarray, noise: np.ndarray, *, threshold_db: float = 0, density: float | None = None
) -> np.ndarray:
    """Cells where the true speech beats the true noise, or the `density` with the best SNR."""
    return _keep_best(local_snr(speech, noise), threshold_db, density)


def estimated_mask(
    noisy: np.ndarray,
    noise_alone: np.ndarray,
    *,
    threshold_db: float = 3,
    density: float | None = None,
) -> np.ndarray:
    """As `oracle_mask`, from `estimate_snr`."""
    return _keep_best(estimate_snr(noisy, noise_alone), threshold_db, density)


def soft_mask(
    snr_db: np.ndarray,
    *,
    threshold_db: float = 3,
    width_db: float = 2,
    density: float | None = None,
) -> np.ndarray:
    """Weights that rise with local SNR and pass one half at the threshold; the faintest are zero.

    With a `density`, the threshold moves so that this share of cells is above one half.
    """
    if density is not None:
        if (kept := _keep_best(snr_db, threshold_db, density)).all() or not kept.any():
            return kept * 1.0
        threshold_db = (snr_db[kept].min() + snr_db[~kept].max()) / 2
    weights = expit((snr_db - threshold_db) / width_db)
    return np.where(weights < 0.1, 0.0, weights)


def random_mask(shape: tuple[int, ...], density: float, *, seed: Any = 0) -> np.ndarray:
    """Cells kept at random. For one seed, a higher density only adds cells."""
    return _keep_best(np.random.default_rng(seed).random(shape), 0, density)


def block_mask(
    shape: tuple[int, int], density: float, *, block: tuple[int, int] = (6, 7), seed: Any = 0
) -> np.ndarray:
    """As `random_mask`, in blocks of (bands, frames)."""
    rows, columns = np.indices(shape)
    return _keep_best(
        np.random.default_rng(seed).random(shape)[rows // block[0], columns // block[1]], 0, density
    )


def _keep_best(merit: np.ndarray, threshold: float, density: float | None) -> np.ndarray:
    if density is None:
        return merit > threshold
    if not 0 <= density <= 1:
        raise ValueError(f"density is a share of the cells, from 0 to 1, not {density}.")
    kept = np.zeros(merit.size, bool)
    kept[np.argsort(-merit, axis=None, kind="stable")[: round(density * merit.size)]] = True
    return kept.reshape(merit.shape)
