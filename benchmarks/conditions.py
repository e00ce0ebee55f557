"""The data folder that every benchmark takes, and the noisy trials made from it."""

import argparse
import os
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sparse_missing.speech import RATE, Corpus, Mixture, read_audio
from sparse_missing.speech.clips import Clip
from sparse_missing.speech.features import HOP
from sparse_missing.speech.levels import band_level

_TRIM_POWER = 1e-3  # of the loudest frame's: 30 dB below it
_MARGIN_SAMPLES = (RATE // 5, RATE // 2)  # as people leave them around a word
_LARGEST_GAIN_DB = 10  # up or down, so that no method can rely on the level


def arguments(description: str | None, parts: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public files in docs/data.md")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args()
    os.environ["SPARSE_MISSING_DATA"] = str(chosen.data)
    return chosen


def noises(data: Path, folder: str = "noise") -> dict[str, np.ndarray]:
    paths = sorted((data / folder).glob("*.flac"))
    return {path.stem: read_audio(path, longest=np.inf) for path in paths}


def arabic_commands(data: Path) -> Corpus:
    """The 3,600 clips of the Arabic Speech Commands: 40 words, 30 speakers, 3 takes."""
    clips = []
    with tarfile.open(data / "arabic-commands.tar") as archive:
        for name in sorted(archive.getnames()):
            word, speaker, take = name.removesuffix(".flac").split("_")
            wave = read_audio(archive.extractfile(name).read(), name=name)
            clips.append(Clip(name, wave, word, speaker, int(take)))
    return Corpus.from_clips("Arabic Speech Commands", clips)


def trim(wave: np.ndarray) -> np.ndarray:
    """Whole 10 ms frames, from the first to the last that is within 30 dB of the loudest."""
    frames = wave[: len(wave) - len(wave) % HOP].reshape(-1, HOP)
    energy = np.square(frames).sum(axis=1)
    first, last = np.flatnonzero(energy > _TRIM_POWER * energy.max())[[0, -1]]
    return frames[first : last + 1].ravel()


def trials(corpus: Corpus, noise: np.ndarray, snr_db: float, seed: int = 0) -> Iterator[Mixture]:
    """Each word between margins of 0.2 to 0.5 s, in an excerpt of noise, at a gain of ±10 dB."""
    rng = np.random.default_rng(seed)
    for wave in corpus.waves:
        yield trial(wave, noise, snr_db, rng)


def trial(wave: np.ndarray, noise: np.ndarray, snr_db: float, rng: np.random.Generator) -> Mixture:
    word = trim(wave)
    before, after = rng.integers(*_MARGIN_SAMPLES, size=2)
    length = before + len(word) + after
    excerpt = noise[rng.integers(len(noise) - length) :][:length]
    gain = 10 ** (rng.uniform(-_LARGEST_GAIN_DB, _LARGEST_GAIN_DB) / 20)
    noise_gain = gain * band_level(word) / band_level(excerpt) / 10 ** (snr_db / 20)
    speech = np.pad(gain * word, (before, after))
    return Mixture(speech, noise_gain * excerpt, slice(before, before + len(word)))
