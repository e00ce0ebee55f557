"""A user's own words, in noise."""

import os
import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import datasets
from ..plots import coding, images
from ..runtime.progress import progress
from ..speech.audio import RATE, wav_bytes
from ..speech.corpus import Corpus
from ..speech.features import compress, mel_power
from ..speech.folders import SkippedClipWarning, read_clips, read_folder
from ..speech.mixing import Mixture, mix
from ..speech.recognizer.estimator import WordExplanation, WordRecognizer
from ..studies.gemmeke.accuracy import confusion_matrix
from . import controls
from .base import Explorer, Source
from .canvas import Canvas
from .layout import Tab
from .outputs import Picture

_MOST_TESTS = 120


@dataclass
class RecordingsResult:
    recognizer: WordRecognizer
    truth: Any
    mixture: Mixture
    heard: WordExplanation
    answers: pd.DataFrame | None
    """The word spoken and the word heard for each test clip, or None while they are heard."""


class RecordingsExplorer(Explorer):
    """Controls: folder, upload, noise, snr_db, clip. It learns from three clips in every four.

    `source` is a folder or a `Corpus`; the default is the synthetic digits.
    """

    def __init__(self, source: Corpus | str | os.PathLike | None = None, **values: Any) -> None:
        named = {
            "folder": controls.path_box("Folder", "label/clip.wav, or label_speaker_take.wav"),
            "upload": controls.upload("Upload clips", multiple=True),
            "noise": controls.choice("Noise", datasets.NOISES, width="135px"),
            "snr_db": controls.slider("SNR (dB)", 5, -15, 40),
            "clip": controls.slider("Test clip", 1, 1, _MOST_TESTS),
        }
        panels = {
            "clip": (62, 26, 590, 130),
            "masked": (62, 232, 163, 150),
            "restored": (238, 232, 165, 150),
            "words": (462, 232, 190, 150),
            "errors": (755, 26, 235, 356),
        }
        canvas = Canvas(1000, 440, panels)
        canvas.axes["restored"].yaxis.set_visible(False)
        self._players = controls.Players("Clean", "Noisy", "Restored")
        self._source = source if isinstance(source, Corpus) else None
        self._version = 0
        if source is not None and self._source is None:
            values["folder"] = os.fspath(source)  # type: ignore[arg-type]
        widgets = list(named.values())
        picture = Picture(canvas)
        tabs = [
            Tab(
                "Result",
                lambda state: self._draw(self._compute(state), picture.canvas),
                [picture, self._players.widget],
            )
        ]
        super().__init__(
            named,
            [controls.row(*widgets[:3]), controls.row(*widgets[3:])],
            tabs,
            Source("Recordings", lambda: None),
            **values,
        )

    def _moved(self, name: str) -> None:
        if name in ("folder", "upload"):
            chosen = self.controls[name].value
            with warnings.catch_warnings(
                action="ignore", category=SkippedClipWarning
            ):  # the verdict names them
                if name == "upload" and chosen:
                    self._source = read_clips((file["name"], file["content"]) for file in chosen)
                elif chosen:
                    self._source = read_folder(chosen.strip())
            self._version += 1

    def _learn(self) -> tuple[WordRecognizer, Corpus, str]:
        corpus = self._source or datasets.load_synthetic_digits()
        test = corpus.test if corpus.is_test.any() else corpus
        test = test.subset(np.random.default_rng(0).permutation(len(test))[:_MOST_TESTS])
        self.controls["clip"].max = len(test)
        note = f"Learnt from {len(corpus.train):,} clips of {corpus.name}."
        if not corpus.is_test.any():
            note += " With one clip a word, it is tested on those same clips."
        if corpus.skipped:
            note += f" Skipped {len(corpus.skipped)}: {' '.join(corpus.skipped[:2])}"
        return WordRecognizer().fit(corpus.train), test, note

    def _compute(self, state: Any) -> RecordingsResult:
        recognizer, test, self._note = self.work.keep("model", self._version, self._learn)
        clip, noise = min(state.clip, len(test)) - 1, datasets.load_noise(state.noise)
        mixture = mix(test.waves[clip], noise, state.snr_db, seed=clip)
        answers = self.work.request(
            "answers",
            (self._version, state.noise, state.snr_db),
            "Listening",
            partial(_answers, recognizer, test, noise, state.snr_db),
        )
        return RecordingsResult(
            recognizer, test.labels[clip], mixture, recognizer.explain(mixture.wave, RATE), answers
        )

    def _draw(self, result: RecordingsResult, canvas: Canvas) -> str:
        heard, seen, wave = result.heard, result.heard.observation, result.mixture.wave
        ax, seconds = canvas.live("clip"), len(wave) / RATE
        images.spectrogram(
            ax,
            compress(mel_power(wave / seen.level)),
            seconds=seconds,
            title="The noisy clip, and where the word was found",
        )
        ax.plot(
            np.repeat([heard.start, heard.end], 3),
            [-1, 23, np.nan] * 2,
            color="cyan",
            lw=2,
            scalex=False,
            scaley=False,
        )
        ax.set_xlim(0, np.ceil(seconds * 4) / 4)
        images.spectrogram(canvas.live("masked"), seen.noisy, seen.mask, title="Estimated mask")
        images.spectrogram(canvas.live("restored"), heard.restored, title="Restored")
        coding.class_bars(
            canvas.live("words"),
            heard.probabilities,
            winner=heard.prediction,
            truth=result.truth,
            unit="probability",
            title="Which word?",
        )
        self._players.load(*map(wav_bytes, (result.mixture.speech, wave, heard.restored_audio)))
        outcome = "right" if heard.prediction == result.truth else f"wrong, it was “{result.truth}”"
        verdict = f"Heard “{heard.prediction}”: {outcome}. {self._note}"
        if (answers := result.answers) is None:
            # While a slider moves, the last matrix stays, under a title that names its condition.
            return verdict + " Listening to every test clip…"
        wrong = answers.index[answers["spoken"] != answers["heard"]]
        noise, snr_db = self.controls["noise"].value, self.controls["snr_db"].value
        title = f"{1 - len(wrong) / len(answers):.0%} right in {noise} at {snr_db} dB"
        counts = pd.DataFrame({"confusion": [answers.value_counts().to_dict()]})
        canvas.still(
            "errors", answers, lambda ax: images.heatmap(ax, confusion_matrix(counts), title=title)
        )
        listed = ", ".join(map(str, wrong[:10])) + ", …" * (len(wrong) > 10)
        return verdict + (f" Wrong clips: {listed}" if len(wrong) else " No test clip is wrong.")


def _answers(
    recognizer: WordRecognizer, test: Corpus, noise: np.ndarray, snr_db: float
) -> pd.DataFrame:
    heard = []
    for clip in progress(range(len(test)), "Test clips"):
        heard.append(
            recognizer.predict([mix(test.waves[clip], noise, snr_db, seed=clip).wave], RATE)[0]
        )
    return pd.DataFrame(
        {"spoken": test.labels, "heard": heard}, pd.RangeIndex(1, len(test) + 1, name="clip")
    )
