"""Sparse classification of one noisy digit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import datasets
from ..estimators.sparse.classifier import SparseClassifier, SparseExplanation
from ..plots import coding, images
from ..plots.style import class_colors
from ..speech.audio import RATE, wav_bytes
from ..speech.corpus import Corpus
from ..speech.features import log_mel
from ..speech.mixing import Mixture, mix
from ..speech.observation import MASKS, Observation, observe
from ..speech.recognizer.estimator import WordExplanation, WordRecognizer
from . import controls
from .base import Explorer, Source
from .canvas import Canvas
from .layout import Tab
from .outputs import Picture

NO_ORACLE = "no oracle"
_CORPORA: dict[str, Callable[[], Corpus]] = {
    "synthetic": datasets.load_synthetic_digits,
    "FSDD": datasets.load_fsdd,
}
_TOP = 5


@dataclass
class DigitsResult:
    truth: str
    prediction: str
    mixture: Mixture
    clean: np.ndarray
    observation: Observation
    imputed: np.ndarray
    restored_audio: np.ndarray
    coding: SparseExplanation
    heard: WordExplanation | None
    """What `WordRecognizer` found, in the mode with no oracle."""


class _Exemplars:
    def __init__(self, corpus: Corpus) -> None:
        self.train, self.test = corpus.train, corpus.test
        self.words = np.array([log_mel(wave) for wave in self.train.waves])
        self.model = SparseClassifier(rule="paper").fit(
            self.words.reshape(len(self.words), -1), self.train.labels
        )


class DigitsExplorer(Explorer):
    """Controls: corpus, word, recording, noise, snr_db, mask, density, sparsity, bounds.

    `density` is in hundredths, or "auto" for the mask's own threshold to set it.
    """

    def __init__(self, **values: Any) -> None:
        named = {
            "corpus": controls.choice("Corpus", _CORPORA, width="150px"),
            "word": controls.choice("Word", "0123456789", "5", "100px"),
            "recording": controls.choice("Recording", range(1, 31), width="130px"),
            "noise": controls.choice("Noise", datasets.NOISES, width="135px"),
            "mask": controls.choice("Mask", [*MASKS, NO_ORACLE], width="150px"),
            "bounds": controls.tick("Bounds", True),
            "snr_db": controls.slider("SNR (dB)", 10, -15, 30),
            "sparsity": controls.sparsity_slider(0.01),
            "density": controls.density_slider(),
        }
        panels = {
            name: (62 + 221 * place, 26, 205, 150)
            for place, name in enumerate(("clean", "noisy", "masked", "imputed"))
        }
        panels |= {
            "scale": (938, 26, 10, 150),
            "x": (62, 250, 301, 150),
            "residuals": (425, 250, 225, 150),
            "top": (672, 250, 318, 150),
        }
        canvas = Canvas(1000, 445, panels)
        for name in ("noisy", "masked", "imputed"):
            canvas.axes[name].yaxis.set_visible(False)
        self._players = controls.Players("Clean", "Noisy", "Restored")
        widgets = list(named.values())
        above = [controls.row(*widgets[:6]), controls.row(*widgets[6:])]
        picture = Picture(canvas)
        tabs = [
            Tab(
                "Result",
                lambda state: self._draw(self._compute(state), picture.canvas),
                [picture, self._players.widget],
            )
        ]
        super().__init__(named, above, tabs, Source("Digits", lambda: None), **values)

    def _compute(self, state: Any) -> DigitsResult:
        known = self.work.keep(
            "exemplars", state.corpus, lambda: _Exemplars(_CORPORA[state.corpus]())
        )
        self._known = known
        takes = np.flatnonzero(known.test.labels == state.word)
        # A stride, so that the next recording is another voice.
        wave = known.test.waves[takes[(state.recording - 1) * 7 % len(takes)]]
        mixture = mix(wave, datasets.load_noise(state.noise), state.snr_db, seed=state.recording)
        density, heard = None if state.density == "auto" else state.density, None
        if state.mask == NO_ORACLE:
            recognizer = self.work.keep(
                "recognizer", state.corpus, lambda: self._learn_words(known.train)
            )
            sound = state.corpus, state.word, state.recording, state.noise, state.snr_db, density
            heard = self.work.keep(
                "heard", sound, lambda: recognizer.explain(mixture.wave, RATE, density=density)
            )
        seen = heard.observation if heard else observe(mixture, state.mask, density=density)
        found = known.model.explain(
            seen.masked.reshape(1, -1),
            weights=seen.mask.ravel(),
            sparsity=state.sparsity,
            upper=seen.noisy.ravel() if state.bounds else None,
        )
        imputed = seen.impute(found.reconstruction, state.bounds)
        prediction = str(heard.prediction if heard else found.prediction.iloc[0])
        return DigitsResult(
            state.word,
            prediction,
            mixture,
            log_mel(wave),
            seen,
            imputed,
            seen.restore(imputed),
            found,
            heard,
        )

    def _learn_words(self, train: Corpus) -> WordRecognizer:
        self.status.wait_for("Learning the words")
        return WordRecognizer().fit(train)

    def _draw(self, result: DigitsResult, canvas: Canvas) -> str:
        known, seen, found = self._known, result.observation, result.coding
        kind, kept = self.controls["mask"].value, float(np.mean(seen.mask > 0.5))
        speech = "synthetic speech" if self.controls["corpus"].value == "synthetic" else "FSDD"
        images.spectrogram(
            canvas.live("clean"), result.clean, title=f"Clean “{result.truth}”, {speech}"
        )
        images.spectrogram(
            canvas.live("noisy"), seen.noisy, title=f"Noisy, {self.controls['snr_db'].value} dB"
        )
        images.spectrogram(
            canvas.live("masked"), seen.noisy, seen.mask, title=f"Masked ({kind}), {kept:.0%} kept"
        )
        images.spectrogram(canvas.live("imputed"), result.imputed, title="Imputed")
        canvas.still(
            "scale", None, lambda ax: canvas.figure.colorbar(images.LEVELS, ax, label="level (dB)")
        )
        coding.coefficients(canvas.live("x"), found.coef.toarray()[0], known.model.exemplar_labels_)
        residuals = found.residuals.iloc[0]
        coding.class_bars(
            canvas.live("residuals"),
            residuals / (residuals.max() or 1),
            truth=result.truth,
            winner=found.prediction.iloc[0] if found.coef.nnz else None,
            unit="residual ÷ largest",
            title="Residuals: the least wins",
        )
        top = found.exemplars.head(_TOP)
        images.gallery(
            canvas.live("top"),
            known.words[top["exemplar"]],
            [f"“{row.label}” {row.weight:+.0f}" for row in top.itertuples()],
            class_colors(len(residuals))[residuals.index.get_indexer(top["label"])],
            title="Top exemplars, and their weights",
        )
        self._players.load(
            *map(wav_bytes, (result.mixture.speech, result.mixture.wave, result.restored_audio))
        )
        return _verdict(result, kind, kept)


def _verdict(result: DigitsResult, kind: str, kept: float) -> str:
    outcome = "right" if result.prediction == result.truth else f"wrong, it was “{result.truth}”"
    if heard := result.heard:
        return (
            f"Heard “{result.prediction}”: {outcome}. With no oracle, the recogniser found a "
            f"word from {heard.start:.2f} to {heard.end:.2f} s and trusts {kept:.0%} of it. "
            f"The residuals alone pick “{result.coding.prediction.iloc[0]}”."
        )
    if not result.coding.coef.nnz:
        return "No answer: x is all zeros. Keep more cells, or lower the sparsity."
    given = "mask, endpoints and gain" if kind == "oracle" else "endpoints and gain"
    return (
        f"Heard “{result.prediction}” from {kept:.0%} of the spectrogram: {outcome}. "
        f"An oracle gave the {given}."
    )
