"""A noisy word as the row that sparse classification codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import masks
from .features import HOP, band_level, compress, expand, mel_power, resynthesize, stretch
from .mixing import Mixture

MASKS = ("oracle", "estimated", "soft", "random", "block")


@dataclass
class Observation:
    """(23, 35) features of the word that lies at `word` in `wave`, at the speech level `level`."""

    wave: np.ndarray
    word: slice
    level: float
    noisy: np.ndarray
    mask: np.ndarray

    @property
    def masked(self) -> np.ndarray:
        return np.where(self.mask > 0, self.noisy, np.nan)

    def impute(self, reconstruction: np.ndarray, bounded: bool = True) -> np.ndarray:
        """Eq. 6: trusted cells stay. Speech is no louder than what was heard, if `bounded`."""
        fill = reconstruction.reshape(self.noisy.shape)
        fill = np.clip(fill, 0, self.noisy if bounded else None)
        return self.mask * self.noisy + (1 - self.mask) * fill

    def restore(self, imputed: np.ndarray) -> np.ndarray:
        """The noisy wave, filtered down to the imputed spectrogram and silent outside the word."""
        word = self.wave[self.word]
        power = stretch(expand(imputed), len(word) // HOP + 1) * self.level**2
        return np.pad(resynthesize(word, power), (self.word.start, len(self.wave) - self.word.stop))


def observe(
    mixture: Mixture,
    mask: str = "oracle",
    *,
    density: float | None = None,
    threshold_db: float = 0,
    seed: Any = 0,
) -> Observation:
    """Features and a mask, given the true endpoints and gain: oracle knowledge, whatever the mask.

    "estimated" and "soft" masks learn the noise from the margins. With no `density`, "random" and
    "block" keep as many cells as the oracle mask would, at its local SNR of `threshold_db`.
    """
    wave, word = mixture.wave, mixture.word
    level = band_level(mixture.speech[word])

    def power(part: np.ndarray) -> np.ndarray:
        return stretch(mel_power(part[word] / level))

    noisy = power(wave)
    if mask in ("estimated", "soft"):
        if not word.start:
            raise ValueError("An estimated mask needs a margin to learn the noise from.")
        margins = np.hstack(
            [mel_power(part / level) for part in (wave[: word.start], wave[word.stop :])]
        )
        kept = (
            masks.estimated_mask(noisy, margins, density=density)
            if mask == "estimated"
            else masks.soft_mask(masks.estimate_snr(noisy, margins), density=density)
        )
    elif mask in MASKS:
        kept = masks.oracle_mask(
            power(mixture.speech), power(mixture.noise), threshold_db=threshold_db, density=density
        )
        if mask != "oracle":
            draw = masks.random_mask if mask == "random" else masks.block_mask
            kept = draw(noisy.shape, kept.mean(), seed=seed)
    else:
        raise ValueError(f"mask must be one of {MASKS}, not {mask!r}.")
    return Observation(wave, word, level, compress(noisy), kept * 1.0)
