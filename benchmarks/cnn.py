"""The recogniser's peer: a small CNN trained on words in synthetic noise. Needs torch."""

from dataclasses import replace
from typing import Any, Self

import librosa
import numpy as np
import torch
from conditions import trials, trim
from scipy import signal
from torch import nn

from sparse_missing.speech import RATE, Corpus

_FILTERS = librosa.filters.mel(sr=RATE, n_fft=256, n_mels=32, fmin=64)
_FRAMES, _EPOCHS, _BATCH = 150, 12, 64


def _picture(wave: np.ndarray) -> np.ndarray:
    power = _FILTERS @ abs(librosa.stft(wave, n_fft=256, win_length=200, hop_length=80)) ** 2
    logs = np.log(power + power.max() / 1e6, dtype=np.float32)
    frames = np.arange(_FRAMES) + max(logs.shape[1] - _FRAMES, 0) // 2
    return (logs - logs.mean(axis=1, keepdims=True)).take(frames, axis=1, mode="wrap")


def _noises(corpus: Corpus, rng: np.random.Generator) -> list[np.ndarray]:
    """Three colours of noise, and babble of 6 and of 20 talkers."""
    words = [word / word.std() for word in map(trim, corpus.waves)]
    picks = rng.integers(len(words), size=(26, 300))
    talkers = np.array([np.resize(np.hstack([words[i] for i in row]), 60 * RATE) for row in picks])
    white = rng.standard_normal(60 * RATE)
    hisses = [signal.lfilter([1], [1, -pole], white) for pole in (0, 0.8, 0.98)]
    return [*hisses, talkers[:6].sum(axis=0), talkers[6:].sum(axis=0)]


class CNN:
    def fit(self, corpus: Corpus) -> Self:
        rng = np.random.default_rng(0)
        torch.manual_seed(0)
        self.classes_, labels = np.unique(corpus.labels, return_inverse=True)
        rows, noises, pictures = (
            np.arange(len(corpus)).repeat(max(6, 16_000 // len(corpus))),
            _noises(corpus, rng),
            [],
        )
        for seed, row in enumerate(rows):
            alone = replace(corpus, waves=[corpus.waves[row]])
            pictures.append(
                _picture(
                    next(trials(alone, noises[rng.integers(5)], rng.uniform(-7, 25), seed)).wave
                )
            )
        layers: list[nn.Module] = []
        for inputs, outputs, stride in [(32, 48, 1), (48, 64, 2), (64, 64, 2), (64, 96, 2)]:
            layers += [
                nn.Conv1d(inputs, outputs, 9, stride, 4, bias=False),
                nn.BatchNorm1d(outputs),
                nn.ReLU(),
            ]
        head = (
            nn.AdaptiveMaxPool1d(1),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(96, len(self.classes_)),
        )
        self._net = nn.Sequential(*layers, *head)
        self._train(torch.from_numpy(np.array(pictures)), torch.from_numpy(labels[rows]), rng)
        return self

    def _train(
        self, pictures: torch.Tensor, labels: torch.Tensor, rng: np.random.Generator
    ) -> None:
        batches = [
            batch for _ in range(_EPOCHS) for batch in torch.randperm(len(labels)).split(_BATCH)
        ]
        optimiser = torch.optim.AdamW(self._net.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, len(batches))
        loss = nn.CrossEntropyLoss(label_smoothing=0.05)
        for batch, shift in zip(batches, rng.integers(-8, 9, len(batches)).tolist(), strict=True):
            optimiser.zero_grad()
            loss(self._net(pictures[batch].roll(shift, 2)), labels[batch]).backward()
            optimiser.step()
            schedule.step()
        self._net.eval()

    def predict(self, waves: list[np.ndarray], sr: Any = RATE) -> np.ndarray:
        with torch.no_grad():
            scores = self._net(torch.from_numpy(np.array([_picture(wave) for wave in waves])))
        return self.classes_[scores.argmax(1).numpy()]
