"""Sparse classification of one noisy digit."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import datasets, speech
from ..estimators.sparse.classifier import SparseClassifier
from ..plots import coding, images
from ..plots.style import INK, TEXT_POINTS, class_colors
from ..runtime.notices import collected_warnings
from ..runtime.threads import map_threads
from ..speech.audio import RATE, wav_bytes
from ..speech.cache import cached_arrays
from ..speech.features import log_mel
from ..speech.mixing import Mixture
from ..speech.observation import MASKS, Observation, observe
from . import controls
from .base import Explorer, Source, State
from .canvas import Canvas
from .conditions import (
    Conditions,
    Trial,
    condition_controls,
    disable_idle_severity,
    judge,
    listen_quietly,
    outcome,
)
from .layout import Tab
from .outputs import Picture

if TYPE_CHECKING:  # the first picture needs no recogniser, so `speech` loads it on demand
    from ..speech.recognizer.estimator import WordExplanation

NO_ORACLE = "no oracle"
_CORPUS_NAMES = {"synthetic": "synthetic digits", "FSDD": "FSDD"}
_N_RECORDINGS = 30  # FSDD's test takes of each digit
_RECORDING_STRIDE = 7  # so that the next recording is another voice
_N_TOP_EXEMPLARS = 5
_PANELS = {
    "clean": (60, 22, 190, 108),
    "noisy": (263, 22, 190, 108),
    "masked": (466, 22, 190, 108),
    "imputed": (669, 22, 190, 108),
    "scale": (872, 22, 10, 108),
    "x": (60, 198, 270, 112),
    "residuals": (392, 198, 215, 112),
    "top": (628, 198, 296, 122),
}


@dataclass
class DigitsResult:
    truth: str
    prediction: str
    mixture: Mixture
    clean: np.ndarray
    observation: Observation
    """Its `wave` is what was heard, damage included."""
    imputed: np.ndarray
    restored_audio: np.ndarray
    coding: Any
    """The classifier's explanation: x, the residuals and the exemplars used."""
    heard: "WordExplanation | None"
    """What `WordRecognizer` found, in the mode with no oracle."""


class _Digits:
    """A corpus, with its training words as exemplars."""

    def __init__(self, name: str) -> None:
        corpus = datasets.load_fsdd() if name == "FSDD" else datasets.load_synthetic_digits()
        self.train = corpus.train
        self.test = corpus.test
        key = [(len(wave), wave[len(wave) // 2]) for wave in self.train.waves]
        self.features = cached_arrays(f"{name}-features", key, self._make_features)["features"]
        rows = self.features.reshape(len(self.train), -1)
        self.model = SparseClassifier(rule="paper").fit(rows, self.train.labels)

    def _make_features(self) -> dict[str, np.ndarray]:
        features = map_threads(log_mel, self.train.waves, 1, "Making spectrograms")
        return {"features": np.array(features)}

    def recording(self, word: str, number: int) -> np.ndarray:
        takes = np.flatnonzero(self.test.labels == word)
        return self.test.waves[takes[(number - 1) * _RECORDING_STRIDE % len(takes)]]


class DigitsExplorer(Explorer):
    """Controls: corpus, word, recording, noise, snr_db, damage, severity, mask, density, sparsity
    and bounds.

    `density` is a share of the cells, or "auto" for the mask's own threshold to set it.
    """

    def __init__(self, **values: Any) -> None:
        sound = {
            "corpus": controls.choice("Corpus", _CORPUS_NAMES, width="150px"),
            "word": controls.choice("Word", "0123456789", "5", "100px"),
            "recording": controls.choice("Recording", range(1, _N_RECORDINGS + 1), width="130px"),
        }
        conditions = condition_controls("babble")
        method = {
            "mask": controls.choice("Mask", [*MASKS, NO_ORACLE], width="150px"),
            "density": controls.density_slider(),
            "sparsity": controls.sparsity_slider(0.01),
            "bounds": controls.tick("Bounds", True),
        }
        disable_idle_severity(conditions)
        canvas = Canvas(930, 356, _PANELS)
        for name in ("noisy", "masked", "imputed"):
            canvas.axes[name].yaxis.set_visible(False)
        self._picture = Picture(canvas)
        self._players = controls.Players("Clean", "Noisy", "Restored")
        self._sources = {
            corpus: Source(name, partial(_Digits, corpus)) for corpus, name in _CORPUS_NAMES.items()
        }
        super().__init__(
            sound | conditions | method,
            above=[controls.row(*group.values()) for group in (sound, conditions, method)],
            tabs=[Tab("Digit", self._show, [self._picture, self._players.widget])],
            source=self._sources.get(values.get("corpus", ""), self._sources["synthetic"]),
            **values,
        )

    def _moved(self, name: str) -> None:
        if name == "corpus":
            self.load(self._sources[self.controls["corpus"].value])
        disable_idle_severity(self.controls)

    def _compute(self, state: State) -> DigitsResult:
        digits: _Digits = state.data
        wave = digits.recording(state.word, state.recording)
        trial = Conditions.of(state).apply(wave, seed=state.recording)
        density = None if state.density == "auto" else state.density
        heard = self._listen(state, trial, density) if state.mask == NO_ORACLE else None
        if heard:
            seen = heard.observation
        else:
            seen = observe(trial.mixture, state.mask, density=density, damaged=trial.damaged)
        found = digits.model.explain(
            seen.masked.reshape(1, -1),
            weights=seen.mask.ravel(),
            sparsity=state.sparsity,
            upper=seen.upper.ravel() if state.bounds else None,
        )
        imputed = seen.impute(found.reconstruction, state.bounds)
        return DigitsResult(
            truth=state.word,
            prediction=str(heard.prediction if heard else found.prediction.iloc[0]),
            mixture=trial.mixture,
            clean=log_mel(wave),
            observation=seen,
            imputed=imputed,
            restored_audio=seen.restore(imputed),
            coding=found,
            heard=heard,
        )

    def _recognizer(self, state: State) -> Any:
        fit = partial(speech.WordRecognizer().fit, state.data.train)
        return self.work.require("recognizer", None, "Learning the words", fit)

    def _listen(self, state: State, trial: Trial, density: float | None) -> "WordExplanation":
        explain = partial(self._recognizer(state).explain, trial.wave, RATE, density=density)
        with collected_warnings():  # of the further words that babble holds
            return self.work.keep("heard", (_sound_key(state), density), explain)

    def _show(self, state: State) -> str:
        result = self._compute(state)
        _draw_spectrograms(self._picture.canvas, result, state)
        _draw_coding(self._picture.canvas, result, state.data)
        sounds = (result.mixture.speech, result.observation.wave, result.restored_audio)
        self._players.load(*map(wav_bytes, sounds))
        if result.heard:
            return self._verdict_with_no_oracle(result, state)
        if not result.coding.coef.nnz:
            return "No answer: x is all zeros. Keep more cells, or lower the sparsity."
        given = "mask, endpoints and gain" if state.mask == "oracle" else "endpoints and gain"
        return (
            f"Heard “{result.prediction}” from {_kept(result):.0%} of the spectrogram: "
            f"{outcome(result.prediction, result.truth)}. An oracle gave the {given}."
        )

    def _verdict_with_no_oracle(self, result: DigitsResult, state: State) -> str:
        sentences = [judge(result.heard, result.truth, result.mixture)]
        if result.prediction == result.truth and state.snr_db <= 0:
            # Babble is made of digits, so in loud noise a right answer may owe nothing to the word.
            listen = partial(listen_quietly, self._recognizer(state), [result.mixture.noise])
            label = "Listening to the noise alone"
            in_noise = self.work.request("noise alone", _sound_key(state), label, listen)
            if in_noise is not None and in_noise[0] == result.truth:
                sentences.append("That may be luck: the noise alone gives the same answer.")
        sentences.append("No oracle helped.")
        if result.coding.coef.nnz and result.prediction != speech.NO_WORD:
            sentences.append(f"The residuals alone pick “{result.coding.prediction.iloc[0]}”.")
        return " ".join(sentences)


def _sound_key(state: State) -> tuple[Any, ...]:
    return state.word, state.recording, Conditions.of(state)


def _kept(result: DigitsResult) -> float:
    return float(np.mean(result.observation.mask > 0.5))


def _draw_spectrograms(canvas: Canvas, result: DigitsResult, state: State) -> None:
    seen = result.observation
    with_damage = f", {state.damage}" if Conditions.of(state).severity else ""
    noisy_title = f"Noisy, {state.snr_db} dB{with_damage}"
    masked_title = f"Masked, {_kept(result):.0%} kept"
    images.spectrogram(canvas.live("clean"), result.clean, title=f"Clean “{result.truth}”")
    images.spectrogram(canvas.live("noisy"), seen.noisy, title=noisy_title)
    images.spectrogram(canvas.live("masked"), seen.noisy, seen.mask, title=masked_title)
    images.spectrogram(canvas.live("imputed"), result.imputed, title="Imputed")

    def draw_scale(ax: Any) -> None:
        scale = canvas.figure.colorbar(images.LEVELS, ax)
        scale.set_label("level (dB)", color=INK, fontsize=TEXT_POINTS)

    canvas.still("scale", None, draw_scale)


def _draw_coding(canvas: Canvas, result: DigitsResult, digits: _Digits) -> None:
    found = result.coding
    coding.coefficients(canvas.live("x"), found.coef.toarray()[0], digits.model.exemplar_labels_)
    residuals = found.residuals.iloc[0]
    has_winner = found.coef.nnz and result.prediction in residuals.index
    coding.class_bars(
        canvas.live("residuals"),
        residuals / (residuals.max() or 1),
        truth=result.truth,
        winner=found.prediction.iloc[0] if has_winner else None,
        unit="residual ÷ largest",
        title="Residuals: the least wins",
    )
    top = found.exemplars.head(_N_TOP_EXEMPLARS)
    images.gallery(
        canvas.live("top"),
        digits.features[top["exemplar"].to_numpy(int)],
        [f"“{row.label}” {row.weight:+.0f}" for row in top.itertuples()],
        class_colors(len(residuals))[residuals.index.get_indexer(top["label"])],
        slots=_N_TOP_EXEMPLARS,
        title="Top exemplars, and their weights",
    )
