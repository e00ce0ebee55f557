"""Finding a word in noise: estimate the noise, add it to every code, and align the exemplars."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..features import N_BANDS
from .codebooks import Codebook
from .frames import BAND_DISTANCE, LAG, SAME_FRAME, SIZE, SMOOTH, loudness, pair, peak_level
from .matching import align, gaussian_distances, match

_LOG_FLOOR = -9.0
_EDGE, _CONTEXT = 9, 35  # frames: taken for noise at each end, and kept around the word
_GAINS = (-0.7, 0.7)  # tried around the word's estimated log level
# In nats: for a frame of the word in an edge, a clip with no margin, and swelling noise.
_EDGE_PENALTY, _NO_MARGIN_DOUBT, _TREND_DOUBT = 3.0, 60.0, 15.0
_FREEDOM = 15.0  # of Student's t
_REPEATED_SHARE, _STEADY_RISE = 0.5, 0.65
_NOISE_PRIOR_FRAMES, _LAG_CORRELATION = 80.0, 0.3
# Variance beyond what was seen: of the noise's level and colour, of every cell, and of cells
# where speech and noise are equally loud and so interfere.
_NOISE_LEVEL, _NOISE_COLOUR, _CELL, _INTERFERENCE = 0.07, 0.1, 0.05, 0.1


class Noise(NamedTuple):
    """A Gaussian over paired log-mel frames."""

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def from_frames(cls, logs: np.ndarray, chosen: np.ndarray) -> "Noise":
        """A few frames cannot give a covariance, so it is shrunk to that of neighbouring bands."""
        mean = logs[:, chosen].mean(axis=1)
        misses = np.where(chosen, logs - mean[:, None], 0)
        variances = ndimage.gaussian_filter1d((misses**2).sum(axis=1), 1) / max(chosen.sum() - 1, 1)
        paired = pair(np.pad(misses, ((0, 0), (0, LAG))), np.zeros(N_BANDS))
        usual = _NOISE_PRIOR_FRAMES * _usual_covariance(variances + 0.02)
        covariance = (paired @ paired.T + usual) / (chosen.sum() + _NOISE_PRIOR_FRAMES)
        return cls(np.tile(mean, 2), covariance + _NOISE_LEVEL + _NOISE_COLOUR * SMOOTH)

    @classmethod
    def beneath(cls, logs: np.ndarray) -> "Noise":
        """For a clip with no margin: each band's quietest frames are all that is known."""
        mean = np.quantile(logs, 0.1, axis=1)
        return cls(np.tile(mean, 2), _usual_covariance(np.full(N_BANDS, 0.3)) + 0.1 + 0.2 * SMOOTH)


def _usual_covariance(variances: np.ndarray) -> np.ndarray:
    spreads = np.tile(np.sqrt(variances), 2)
    correlation = (0.15 + 0.85 * np.exp(-BAND_DISTANCE / 1.2)) * np.where(
        SAME_FRAME, 1, _LAG_CORRELATION
    )
    return correlation * np.outer(spreads, spreads)


@dataclass
class Scene:
    """One reading of a clip: its frames, the noise in them and the word's log peak level."""

    logs: np.ndarray
    noise: Noise
    level: float
    penalties: np.ndarray
    """What the word pays for each frame, which is more where the noise was measured."""
    start: int = 0
    trend: np.ndarray | None = None

    @property
    def is_steady(self) -> bool:
        """Whether no patch of 5 bands by 140 ms rises further than steady noise does by chance."""
        power = np.exp(self.logs - np.median(self.logs, axis=1, keepdims=True))
        return bool(np.log(ndimage.uniform_filter(power, (5, 7)).max()) < _STEADY_RISE)

    def adapt(self, means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of log(speech + noise), and the chance that speech is the louder: a soft mask.

        Widening the softplus by the spread of the difference matches its expectation closely.
        """
        noise, spread = self.noise.mean.astype("f"), self.noise.covariance.diagonal().astype("f")
        width = np.sqrt(1 + 0.39 * (variances + spread))
        odds = np.exp(np.clip((means + np.float32(self.level) - noise) / width, -30, 30))
        return noise + width * np.log1p(odds), odds / (1 + odds)

    def evidence(self, book: Codebook) -> tuple[np.ndarray, float]:
        """Each code's log-likelihood ratio to noise alone in each frame, and that of the noise."""
        means, presence = self.adapt(book.means, np.einsum("kii->ki", book.covariances))
        frames, noise = pair(self.logs, self.noise.mean[:N_BANDS]), self.noise
        alone = _log_density(
            frames, noise.mean[None], book.covariances[:1], np.zeros((1, SIZE)), noise.covariance
        )[0]
        heard = _log_density(frames, means, book.covariances, presence, noise.covariance)
        return heard - (alone + self.penalties), float(alone.sum())


def _log_density(
    frames: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    presence: np.ndarray,
    noise: np.ndarray,
) -> np.ndarray:
    """Student's t. Half of the earlier frame's own density is taken off, as it counts twice."""
    extra = _CELL + _INTERFERENCE * presence * (1 - presence)
    squares, volumes = gaussian_distances(frames, means, covariances, presence, noise, extra)
    tails = np.log(1 + squares / np.float32(_FREEDOM))
    both = np.float32(-(_FREEDOM + SIZE) / 2) * tails[1] - volumes[1, :, None] / 2
    return (
        both
        + np.float32(_REPEATED_SHARE * (_FREEDOM + N_BANDS) / 2) * tails[0]
        + _REPEATED_SHARE * volumes[0, :, None] / 2
    )


class Hearing(NamedTuple):
    scene: Scene
    evidence: np.ndarray
    scores: np.ndarray
    """Each exemplar's log-likelihood ratio to noise alone."""
    likelihood: float


def hear(scene: Scene, book: Codebook) -> Hearing:
    evidence, of_noise = scene.evidence(book)
    scores = match(evidence, book.codes, book.ends)
    return Hearing(scene, evidence, scores, of_noise + float(scores.max()))


def settle(power: np.ndarray, book: Codebook) -> Scene:
    """Try a few readings of the clip, then measure the noise around the word that was found."""
    trials = [(hear(scene, book), doubt) for scene, doubt in _first_readings(power)]
    best = max(trials, key=lambda trial: trial[0].likelihood - trial[1])[0]
    first = best.scene
    others = [hear(replace(first, level=first.level + gain), book) for gain in _GAINS]
    best = max([best, *others], key=lambda hearing: hearing.likelihood)
    start, path = align(best.evidence, book.sequence(int(best.scores.argmax())))
    scene, frames = best.scene, np.arange(power.shape[1])
    near = slice(max(start - _CONTEXT, 0), start + len(path) + _CONTEXT)
    outside = ((frames < start - 1) | (frames > start + len(path)) | (scene.penalties > 0))[near]
    logs = scene.logs[:, near]
    noise = Noise.from_frames(logs, outside) if outside.sum() >= _EDGE else scene.noise
    trend = None if scene.trend is None else scene.trend[near]
    return Scene(logs, noise, scene.level, scene.penalties[near], near.start, trend)


def _first_readings(power: np.ndarray) -> list[tuple[Scene, float]]:
    """With margins, with margins of swelling noise, and without; each with its prior's doubt."""
    frames = np.arange(power.shape[1])
    edges = (frames < _EDGE) | (frames >= len(frames) - _EDGE)
    logs = _floored_logs(power)
    readings = [(_scene(logs, Noise.beneath(logs), np.zeros_like(edges)), _NO_MARGIN_DOUBT)]
    if len(frames) >= 2 * _EDGE + 6:
        readings.append((_scene(logs, Noise.from_frames(logs, edges), edges), 0.0))
        trend = _trend(np.log(loudness(np.exp(logs))))
        if np.ptp(trend) > 1:
            logs = _floored_logs(power / np.exp(trend))
            scene = _scene(logs, Noise.from_frames(logs, edges), edges)
            scene.trend = trend
            readings.append((scene, _TREND_DOUBT))
    return readings


def _floored_logs(power: np.ndarray) -> np.ndarray:
    return np.log(power + peak_level(power) * np.exp(_LOG_FLOOR))


def _trend(levels: np.ndarray) -> np.ndarray:
    """The noise's log level over time: through both ends, and medians longer than a word."""
    frames, reach = np.arange(len(levels)), 40
    inner = frames[reach : len(levels) - reach : 10]
    knots = [
        np.median(levels[:_EDGE]),
        *(np.median(levels[at - reach : at + reach]) for at in inner),
    ]
    places = [_EDGE / 2, *inner, len(levels) - _EDGE / 2]
    return np.interp(frames, places, [*knots, np.median(levels[-_EDGE:])])


def _scene(logs: np.ndarray, noise: Noise, edges: np.ndarray) -> Scene:
    power = np.exp(logs)
    background = np.exp(noise.mean + noise.covariance.diagonal() / 2)[:N_BANDS, None]
    speech = np.maximum(power - background, 0.02 * power) * ~edges
    return Scene(logs, noise, float(np.log(peak_level(speech))), _EDGE_PENALTY * edges.astype("f"))
