"""A noisy word as the row that sparse classification codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import masks
from .features import HOP, band_level, compress, expand, mel_power, resynthesize, stretch
from .mixing import Mixture

MASKS = ("oracle", "estimated", "soft", "random", "block")
_MOST_CHANGE_DB = 6  # damage that moves a cell further spoils it
_SPOILT_NOISE = 1e30  # the power of a noise that drowns any speech
_FILLER_GAIN = 100  # of white noise, over the word's level: louder than speech in any band


@dataclass
class Observation:
    """(23, 35) features of the word that lies at `word` in `wave`, at the speech level `level`."""

    wave: np.ndarray
    word: slice
    level: float
    noisy: np.ndarray
    mask: np.ndarray
    lost: np.ndarray | None = None
    """True where sound was taken away, as by a dropout, so that what was heard bounds nothing."""

    @property
    def masked(self) -> np.ndarray:
        return np.where(self.mask > 0, self.noisy, np.nan)

    @property
    def upper(self) -> np.ndarray:
        """Noise only adds, so speech is no louder than what was heard, unless sound was lost."""
        return self.noisy if self.lost is None else np.where(self.lost, np.inf, self.noisy)

    def impute(self, reconstruction: np.ndarray, bounded: bool = True) -> np.ndarray:
        """Eq. 6: trusted cells stay, and the rest are filled in, up to `upper` if `bounded`."""
        fill = reconstruction.reshape(self.noisy.shape)
        fill = np.clip(fill, 0, self.upper if bounded else None)
        return self.mask * self.noisy + (1 - self.mask) * fill

    def restore(self, imputed: np.ndarray) -> np.ndarray:
        """The noisy wave, filtered down to the imputed spectrogram and silent outside the word.

        Lost cells have no sound to filter, so they are whispered: filled with filtered noise.
        """
        word = self.wave[self.word]
        power = expand(imputed) * self.level**2
        n_frames = len(word) // HOP + 1
        restored = resynthesize(word, stretch(power, n_frames))
        if self.lost is not None and self.lost.any():
            filler = np.random.default_rng(0).normal(0, _FILLER_GAIN * self.level, len(word))
            restored += resynthesize(filler, stretch(power * self.lost, n_frames))
        return np.pad(restored, (self.word.start, len(self.wave) - self.word.stop))


def observe(
    mixture: Mixture,
    mask: str = "oracle",
    *,
    density: float | None = None,
    threshold_db: float | None = None,
    damaged: np.ndarray | None = None,
    seed: Any = 0,
) -> Observation:
    """Features and a mask, given the true endpoints and gain: oracle knowledge, whatever the mask.

    Parameters
    ----------
    mask
        One of `MASKS`. "estimated" and "soft" learn the noise from the margins. "random" and
        "block" keep as many cells as the oracle mask would.
    density
        The share of cells to keep, in place of a threshold.
    threshold_db
        The local SNR above which a cell is kept: by default 0, or 3 where it is estimated.
    damaged
        What was heard in place of `mixture.wave`, as from `add_damage`. The oracle mask then also
        drops the cells that the damage changed.
    """
    if mask not in MASKS:
        raise ValueError(f"mask must be one of {MASKS}, not {mask!r}.")
    wave = mixture.wave if damaged is None else damaged
    word = mixture.word
    level = band_level(mixture.speech[word])
    options = {} if threshold_db is None else {"threshold_db": threshold_db}

    def power(sound: np.ndarray) -> np.ndarray:
        return stretch(mel_power(sound[word] / level))

    heard = power(wave)
    noisy = compress(heard)
    if mask in ("estimated", "soft"):
        noise_alone = _margin_power(wave / level, word)
        if mask == "estimated":
            kept = masks.estimated_mask(heard, noise_alone, density=density, **options)
        else:
            snr_db = masks.estimate_snr(heard, noise_alone)
            kept = masks.soft_mask(snr_db, density=density, **options)
        return Observation(wave, word, level, noisy, kept.astype(float))

    noise = power(mixture.noise)
    lost = None
    if damaged is not None:
        change_db = masks.local_snr(heard, power(mixture.wave))
        noise = np.where(abs(change_db) > _MOST_CHANGE_DB, _SPOILT_NOISE, noise)
        lost = change_db < -_MOST_CHANGE_DB
    kept = masks.oracle_mask(power(mixture.speech), noise, density=density, **options)
    if mask == "random":
        kept = masks.random_mask(noisy.shape, kept.mean(), seed=seed)
    elif mask == "block":
        kept = masks.block_mask(noisy.shape, kept.mean(), seed=seed)
    return Observation(wave, word, level, noisy, kept.astype(float), lost)


def _margin_power(wave: np.ndarray, word: slice) -> np.ndarray:
    if not word.start:
        raise ValueError("An estimated mask needs a margin to learn the noise from.")
    return np.hstack([mel_power(wave[: word.start]), mel_power(wave[word.stop :])])
