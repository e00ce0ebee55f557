"""The pretrained peer: logistic regression on Whisper's encoder. Needs torch and transformers."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import soxr
import torch
from conditions import trial
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoFeatureExtractor, AutoModel

from sparse_missing.speech import make_noise

_CHECKPOINT = "openai/whisper-base"
_DEPTH = 4  # of its six layers; chosen, with the pooling, on the development words
_WHISPER_RATE = 16_000  # Hz
_TOKEN_SAMPLES = 320  # 20 ms
_PEAK = 0.5  # of full scale
_TRAINING_SNRS_DB = (40, 20, 15, 10, 5, 5, 0, 0)  # one noisy copy of each example at each
_INVERSE_PENALTY = 0.1
_MOST_ITERATIONS = 1000


class WhisperProbe:
    def __init__(self) -> None:
        self._front_end = AutoFeatureExtractor.from_pretrained(_CHECKPOINT)
        self._encoder = AutoModel.from_pretrained(_CHECKPOINT).get_encoder().eval()

    def fit(self, waves: Sequence[np.ndarray], labels: np.ndarray, sr: int) -> Self:
        """It trains in synthetic noise and in babble of the examples, never in the test noises."""
        rng = np.random.default_rng(0)
        sounds = [make_noise(kind, words=waves) for kind in ("white", "pink", "car", "babble")]
        copies = [
            trial(wave, sounds[rng.integers(len(sounds))], snr_db, rng).wave
            for wave in waves
            for snr_db in _TRAINING_SNRS_DB
        ]
        regression = LogisticRegression(C=_INVERSE_PENALTY, max_iter=_MOST_ITERATIONS)
        self._head = make_pipeline(StandardScaler(), regression)
        rows = [self._summarise(copy, sr) for copy in copies]
        self._head.fit(rows, np.repeat(labels, len(_TRAINING_SNRS_DB)))
        self.classes_ = self._head.classes_
        return self

    def predict_proba(self, waves: Sequence[np.ndarray], sr: int) -> np.ndarray:
        return self._head.predict_proba([self._summarise(wave, sr) for wave in waves])

    def _summarise(self, wave: np.ndarray, sr: int) -> np.ndarray:
        """The mean and the extremes of each hidden unit over time."""
        wave = soxr.resample(wave * _PEAK / abs(wave).max(), sr, _WHISPER_RATE)
        n_samples = (len(wave) // _TOKEN_SAMPLES + 1) * _TOKEN_SAMPLES
        batch = self._front_end(wave, sampling_rate=_WHISPER_RATE, max_length=n_samples)
        with torch.inference_mode():
            hidden = self._encode(torch.as_tensor(batch["input_features"]))[0].numpy()
        return np.hstack([pool(hidden, axis=0) for pool in (np.mean, np.min, np.max)])

    def _encode(self, hidden: torch.Tensor) -> torch.Tensor:
        """The encoder's own `forward` insists on 30 seconds, so its layers are called in turn."""
        for convolution in (self._encoder.conv1, self._encoder.conv2):
            hidden = torch.nn.functional.gelu(convolution(hidden))
        positions = self._encoder.embed_positions(torch.arange(hidden.shape[2]))
        hidden = hidden.transpose(1, 2) + positions
        for layer in self._encoder.layers[:_DEPTH]:
            hidden = layer(hidden, attention_mask=None)
        return self._encoder.layer_norm(hidden)
