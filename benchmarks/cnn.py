"""The recogniser's peer: a small CNN trained on words in synthetic noise. Needs torch."""

from typing import Any, Self

import librosa
import numpy as np
import torch
from conditions import trial, trim
from scipy import signal
from torch import nn

from sparse_missing.speech import RATE, Corpus

_FILTERS = librosa.filters.mel(sr=RATE, n_fft=256, n_mels=32, fmin=64)
_FRAMES = 150  # 1.5 s, a word with its margins
_FLOOR = 1e-6  # of the loudest cell
_NOISE_SAMPLES = 60 * RATE
_BABBLE_TALKERS = (6, 20)
_WORDS_PER_TALKER = 300  # enough to fill the noise
_HISS_POLES = (0, 0.8, 0.98)  # from white to rumbling
_SNR_RANGE_DB = (-7, 25)
_LEAST_COPIES = 6  # of each word
_LEAST_PICTURES = 16_000  # so that a small corpus gets as many steps
_CONVOLUTIONS = [(32, 48, 1), (48, 64, 2), (64, 64, 2), (64, 96, 2)]  # inputs, outputs, stride
_KERNEL_FRAMES = 9
_DROPOUT = 0.2
_EPOCHS = 12
_BATCH = 64
_PEAK_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.05
_LABEL_SMOOTHING = 0.05
_LARGEST_SHIFT = 8  # frames, by which each batch is rolled


def _picture(wave: np.ndarray) -> np.ndarray:
    power = _FILTERS @ abs(librosa.stft(wave, n_fft=256, win_length=200, hop_length=80)) ** 2
    logs = np.log(power + _FLOOR * power.max(), dtype=np.float32)
    frames = np.arange(_FRAMES) + max(logs.shape[1] - _FRAMES, 0) // 2
    return (logs - logs.mean(axis=1, keepdims=True)).take(frames, axis=1, mode="wrap")


def _noises(corpus: Corpus, rng: np.random.Generator) -> list[np.ndarray]:
    """Three colours of noise, and babble of 6 and of 20 talkers."""
    words = [word / word.std() for word in map(trim, corpus.waves)]
    picks = rng.integers(len(words), size=(sum(_BABBLE_TALKERS), _WORDS_PER_TALKER))
    talkers = [np.resize(np.hstack([words[i] for i in row]), _NOISE_SAMPLES) for row in picks]
    babbles = [group.sum(axis=0) for group in np.split(np.array(talkers), _BABBLE_TALKERS[:1])]
    white = rng.standard_normal(_NOISE_SAMPLES)
    return [signal.lfilter([1], [1, -pole], white) for pole in _HISS_POLES] + babbles


def _network(n_words: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs, stride in _CONVOLUTIONS:
        padding = _KERNEL_FRAMES // 2
        layers.append(nn.Conv1d(inputs, outputs, _KERNEL_FRAMES, stride, padding, bias=False))
        layers += [nn.BatchNorm1d(outputs), nn.ReLU()]
    layers += [nn.AdaptiveMaxPool1d(1), nn.Flatten(), nn.Dropout(_DROPOUT)]
    return nn.Sequential(*layers, nn.Linear(outputs, n_words))


class CNN:
    def fit(self, corpus: Corpus) -> Self:
        rng = np.random.default_rng(0)
        torch.manual_seed(0)
        self.classes_, labels = np.unique(corpus.labels, return_inverse=True)
        rows = np.arange(len(corpus)).repeat(max(_LEAST_COPIES, _LEAST_PICTURES // len(corpus)))
        noises = _noises(corpus, rng)
        pictures = []
        for seed, row in enumerate(rows):
            noise = noises[rng.integers(len(noises))]
            snr_db = rng.uniform(*_SNR_RANGE_DB)
            mixture = trial(corpus.waves[row], noise, snr_db, np.random.default_rng(seed))
            pictures.append(_picture(mixture.wave))
        self._net = _network(len(self.classes_))
        self._train(torch.from_numpy(np.array(pictures)), torch.from_numpy(labels[rows]), rng)
        return self

    def _train(
        self, pictures: torch.Tensor, labels: torch.Tensor, rng: np.random.Generator
    ) -> None:
        batches = [
            batch for _ in range(_EPOCHS) for batch in torch.randperm(len(labels)).split(_BATCH)
        ]
        optimiser = torch.optim.AdamW(self._net.parameters(), weight_decay=_WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _PEAK_LEARNING_RATE, len(batches))
        loss = nn.CrossEntropyLoss(label_smoothing=_LABEL_SMOOTHING)
        shifts = rng.integers(-_LARGEST_SHIFT, _LARGEST_SHIFT + 1, len(batches)).tolist()
        for batch, shift in zip(batches, shifts, strict=True):
            optimiser.zero_grad()
            loss(self._net(pictures[batch].roll(shift, 2)), labels[batch]).backward()
            optimiser.step()
            schedule.step()
        self._net.eval()

    def predict(self, waves: list[np.ndarray], sr: Any = RATE) -> np.ndarray:
        with torch.no_grad():
            scores = self._net(torch.from_numpy(np.array([_picture(wave) for wave in waves])))
        return self.classes_[scores.argmax(1).numpy()]
