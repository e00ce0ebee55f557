"""The data folder that every benchmark takes, and the noisy trials made from it."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sparse_missing.speech import RATE, Corpus, Mixture, read_audio
from sparse_missing.speech.features import HOP, band_level


def arguments(description: str | None, parts: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public files in docs/data.md")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args()
    os.environ["SPARSE_MISSING_DATA"] = str(chosen.data)
    return chosen


def noises(data: Path) -> dict[str, np.ndarray]:
    paths = sorted((data / "noise").glob("*.flac"))
    return {path.stem: read_audio(path, longest=np.inf) for path in paths}


def trim(wave: np.ndarray) -> np.ndarray:
    """Whole 10 ms frames, from the first to the last that is within 30 dB of the loudest."""
    frames = wave[: len(wave) - len(wave) % HOP].reshape(-1, HOP)
    energy = np.square(frames).sum(axis=1)
    first, last = np.flatnonzero(energy > energy.max() / 1000)[[0, -1]]
    return frames[first : last + 1].ravel()


def trials(corpus: Corpus, noise: np.ndarray, snr_db: float, seed: int = 0) -> Iterator[Mixture]:
    """Each word between margins of 0.2 to 0.5 s, in an excerpt of noise, at a gain of ±10 dB."""
    rng = np.random.default_rng(seed)
    for word in map(trim, corpus.waves):
        before, after = rng.integers(RATE // 5, RATE // 2, size=2)
        length = before + len(word) + after
        excerpt = noise[rng.integers(len(noise) - length) :][:length]
        gain = 10 ** (rng.uniform(-10, 10) / 20)
        noise_gain = gain * band_level(word) / band_level(excerpt) / 10 ** (snr_db / 20)
        speech = np.pad(gain * word, (before, after))
        yield Mixture(speech, noise_gain * excerpt, slice(before, before + len(word)))
