"""Ten examples a word and new speakers: damaged clips, untaught words and long recordings."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from conditions import arabic_commands, arguments, noises, trial, trim

from sparse_missing import datasets
from sparse_missing.speech import RATE, Corpus, Mixture, WordRecognizer, damage
from sparse_missing.speech.levels import band_level

USUAL_SNR_DB = 10
QUIET_SNR_DB = 40
PAUSE_SECONDS = (0.3, 1.5)
FLUENT_SECONDS = (0.0, 0.1)
LEAD_SAMPLES = RATE // 2  # of noise, before and after a recording's words
N_CALIBRATION_BINS = 10
PEER_REFUSED_SHARE = 0.8  # of untaught words, at which the peer's threshold is set

Damage = Callable[[Mixture, np.random.Generator], np.ndarray]
DAMAGES: dict[str, Damage] = {
    "echo": lambda mixed, rng: damage.add_echo(mixed.speech, 0.7, seed=rng) + mixed.noise,
    "microphone": lambda mixed, rng: damage.cheap_microphone(mixed.wave, 500, 2600, seed=rng),
    "dropouts": lambda mixed, rng: damage.drop_packets(mixed.wave, 0.3, seed=rng),
    "clipping": lambda mixed, rng: damage.clip_peaks(mixed.wave, 20),
    "knocks": lambda mixed, rng: damage.add_knocks(mixed.wave, 6, seed=rng),
    "no margin": lambda mixed, rng: mixed.wave[mixed.word],
}


@dataclass(frozen=True)
class Setting:
    examples: Corpus
    taught: Corpus
    untaught: Corpus
    sounds: list[np.ndarray]

    def mixtures(self, corpus: Corpus, snr_db: float, seed: int = 0) -> list[Mixture]:
        """The noises take turns."""
        rng = np.random.default_rng(seed)
        turns = zip(corpus.waves, cycle(self.sounds))
        return [trial(wave, noise, snr_db, rng) for wave, noise in turns]

    def clips(self, corpus: Corpus, snr_db: float, seed: int = 0) -> list[np.ndarray]:
        return [mixture.wave for mixture in self.mixtures(corpus, snr_db, seed)]


def commands(data: Path) -> Setting:
    """Every other word of the corpus. The rest, and other noises, were for choosing settings."""
    corpus = arabic_commands(data)
    corpus = corpus.subset(corpus.takes == 1)
    words = np.unique(corpus.labels)
    is_taught = np.isin(corpus.labels, words[::4])
    is_untaught = np.isin(corpus.labels, words[2::4])
    is_teacher = np.isin(corpus.speakers, np.unique(corpus.speakers)[::3])
    return Setting(
        examples=corpus.subset(is_taught & is_teacher),
        taught=corpus.subset(is_taught & ~is_teacher),
        untaught=corpus.subset(is_untaught & ~is_teacher),
        sounds=list(noises(data).values()),
    )


def clips_by_condition(setting: Setting) -> dict[str, list[np.ndarray]]:
    levels = {"quiet": QUIET_SNR_DB, "0 dB": 0, "10 dB": USUAL_SNR_DB}
    clips = {name: setting.clips(setting.taught, snr_db) for name, snr_db in levels.items()}
    rng = np.random.default_rng(1)
    mixtures = setting.mixtures(setting.taught, USUAL_SNR_DB)
    for name, spoil in DAMAGES.items():
        clips[name] = [spoil(mixture, rng) for mixture in mixtures]
    return clips


def forced_choice(model: Any, noisy_model: Any, setting: Setting) -> dict[str, float]:
    """Per cent right in each condition, and the calibration error over all of them."""
    conditions = clips_by_condition(setting)
    chances = {name: model.predict_proba(clips, RATE) for name, clips in conditions.items()}
    chances["noisy examples"] = noisy_model.predict_proba(conditions["10 dB"], RATE)
    is_right = {
        name: model.classes_[rows.argmax(axis=1)] == setting.taught.labels
        for name, rows in chances.items()
    }
    scores = {name: 100 * hits.mean() for name, hits in is_right.items()}
    confidence = np.concatenate(list(chances.values())).max(axis=1)
    excess = confidence - np.concatenate(list(is_right.values()))
    by_bin = np.bincount((confidence * N_CALIBRATION_BINS).astype(int), excess)
    summary = {"mean": np.mean(list(scores.values()))}
    return scores | summary | {"calibration error": 100 * abs(by_bin).sum() / len(excess)}


def refusals(predict: Callable[[list], np.ndarray], setting: Setting) -> dict[str, float]:
    def refused(clips: list[np.ndarray]) -> float:
        return 100 * np.mean(~np.isin(predict(clips), setting.examples.labels))

    mixtures = setting.mixtures(setting.taught, USUAL_SNR_DB)
    named = predict([mixture.wave for mixture in mixtures]) == setting.taught.labels
    return {
        "taught words named": 100 * named.mean(),
        "untaught words refused": refused(setting.clips(setting.untaught, USUAL_SNR_DB)),
        "noise refused": refused([mixture.noise for mixture in mixtures]),
    }


def learn_twice(build: Callable[[], Any], setting: Setting) -> tuple[Any, Any]:
    """From the examples as they are, and from the same in noise."""
    examples = setting.examples
    noisy = setting.clips(examples, USUAL_SNR_DB, seed=2)
    return tuple(build().fit(waves, examples.labels, RATE) for waves in (examples.waves, noisy))


def ours(data: Path) -> pd.Series:
    setting = commands(data)
    model, noisy_model = learn_twice(WordRecognizer, setting)
    scores = forced_choice(model, noisy_model, setting)
    return pd.Series(scores | refusals(lambda clips: model.predict(clips, RATE), setting))


def peer(data: Path) -> pd.Series:
    """Its threshold is an oracle's: it is set on the untaught test words themselves."""
    from whisper_probe import WhisperProbe

    setting = commands(data)
    model, noisy_model = learn_twice(WhisperProbe, setting)
    impostors = model.predict_proba(setting.clips(setting.untaught, USUAL_SNR_DB), RATE)
    threshold = np.quantile(impostors.max(axis=1), PEER_REFUSED_SHARE)

    def predict(clips: list[np.ndarray]) -> np.ndarray:
        chances = model.predict_proba(clips, RATE)
        return np.where(chances.max(axis=1) > threshold, model.classes_[chances.argmax(axis=1)], "")

    return pd.Series(forced_choice(model, noisy_model, setting) | refusals(predict, setting))


def string_together(
    waves: list[np.ndarray], noise: np.ndarray, snr_db: float, pauses: tuple[float, float]
) -> np.ndarray:
    rng = np.random.default_rng(len(waves[0]))
    words = [trim(wave) for wave in waves]
    gaps = (RATE * rng.uniform(*pauses, len(words))).astype(int)
    spaced = [np.append(word, np.zeros(gap)) for word, gap in zip(words, gaps, strict=True)]
    speech = np.pad(np.hstack(spaced), LEAD_SAMPLES)
    background = noise.take(rng.integers(len(noise)) + np.arange(len(speech)), mode="wrap")
    gain = band_level(np.hstack(words)) / band_level(background) / 10 ** (snr_db / 20)
    return speech + gain * background


def edit_distance(spoken: np.ndarray, heard: np.ndarray) -> int:
    places = np.arange(len(heard) + 1)
    distances = places
    for word in spoken:
        deleted = distances + 1
        deleted[1:] = np.minimum(deleted[1:], distances[:-1] + (heard != word))
        distances = np.minimum.accumulate(deleted - places) + places  # then any insertions
    return int(distances[-1])


def word_errors(
    model: WordRecognizer,
    corpora: list[Corpus],
    sounds: list[np.ndarray],
    snr_db: float,
    pauses: tuple[float, float],
) -> dict[str, float]:
    """Over one recording for each speaker, of all their words in a random order."""
    waves = [wave for corpus in corpora for wave in corpus.waves]
    labels = np.concatenate([corpus.labels for corpus in corpora])
    speakers = np.concatenate([corpus.speakers for corpus in corpora])
    is_taught = np.isin(labels, model.classes_)
    rng = np.random.default_rng(3)
    n_errors = 0
    audio_seconds = 0.0
    began = time.process_time()
    for speaker, noise in zip(np.unique(speakers), cycle(sounds)):
        order = rng.permutation(np.flatnonzero(speakers == speaker))
        recording = string_together([waves[place] for place in order], noise, snr_db, pauses)
        heard = model.transcribe(recording, RATE)["word"].to_numpy()
        n_errors += edit_distance(labels[order[is_taught[order]]], heard)
        audio_seconds += len(recording) / RATE
    speed = audio_seconds / (time.process_time() - began)
    return {"word error rate": 100 * n_errors / is_taught.sum(), "times real time": speed}


def recordings(data: Path) -> pd.DataFrame:
    setting = commands(data)
    digits = datasets.load_fsdd()
    few = WordRecognizer().fit(setting.examples)
    many = WordRecognizer().fit(digits.train)
    cases = {
        "pauses, 10 dB": (few, [setting.taught], 10, PAUSE_SECONDS),
        "pauses, 0 dB": (few, [setting.taught], 0, PAUSE_SECONDS),
        "no pauses, 10 dB": (few, [setting.taught], 10, FLUENT_SECONDS),
        "among untaught words, 10 dB": (few, [setting.taught, setting.untaught], 10, PAUSE_SECONDS),
        "FSDD, pauses, 10 dB": (many, [digits.test], 10, PAUSE_SECONDS),
        "FSDD, no pauses, 10 dB": (many, [digits.test], 10, FLUENT_SECONDS),
    }
    rows = {
        name: word_errors(model, corpora, setting.sounds, snr_db, pauses)
        for name, (model, corpora, snr_db, pauses) in cases.items()
    }
    return pd.DataFrame(rows).T


PARTS = {"ours": ours, "whisper": peer, "recordings": recordings}

if __name__ == "__main__":
    chosen = arguments(__doc__, list(PARTS))
    for part in chosen.only:
        print(part, PARTS[part](chosen.data).round(1).to_string(), sep="\n", flush=True)
