"""What the speech explorers do to a clean word, and what they say of the recogniser's answer."""

from typing import Any, NamedTuple

import numpy as np

from .. import datasets
from ..runtime.notices import collected_warnings
from ..speech.audio import RATE
from ..speech.damage import DAMAGES, add_damage
from ..speech.mixing import Mixture, mix
from . import controls

NO_DAMAGE = "none"
_LOWEST_SNR_DB = -15  # people too stop understanding about here
_HIGHEST_SNR_DB = 40  # a quiet room
_LEAST_OVERLAP = 0.5  # of the span found; with less on the word, it is a span of something else


class Conditions(NamedTuple):
    noise: Any
    """The name of a bundled noise, or a `Recording`."""
    snr_db: float
    damage: str
    severity: int
    """Per cent."""

    @classmethod
    def of(cls, state: Any) -> "Conditions":
        severity = 0 if state.damage == NO_DAMAGE else state.severity
        return cls(state.noise, state.snr_db, state.damage, severity)

    def __str__(self) -> str:
        with_damage = f", with {self.damage} at {self.severity}%" if self.severity else ""
        return f"{self.noise} noise at {self.snr_db:g} dB{with_damage}"

    def apply(self, word: np.ndarray, seed: int) -> "Trial":
        is_bundled = isinstance(self.noise, str)
        noise = datasets.load_noise(self.noise) if is_bundled else self.noise.opening
        mixture = mix(word, noise, self.snr_db, seed=seed)
        if not self.severity:
            return Trial(mixture, None)
        return Trial(mixture, add_damage(mixture.wave, self.damage, self.severity / 100, seed=seed))


class Trial(NamedTuple):
    mixture: Mixture
    damaged: np.ndarray | None

    @property
    def wave(self) -> np.ndarray:
        """What a listener hears."""
        return self.mixture.wave if self.damaged is None else self.damaged


def condition_controls(noise: str) -> dict[str, Any]:
    return {
        "noise": controls.choice("Noise", datasets.NOISES, noise, width="125px"),
        "snr_db": controls.slider("SNR (dB)", 10, _LOWEST_SNR_DB, _HIGHEST_SNR_DB, "225px"),
        "damage": controls.choice("Damage", [NO_DAMAGE, *DAMAGES], width="165px"),
        "severity": controls.slider("Severity (%)", 50, 0, 100, "215px"),
    }


def disable_idle_severity(named: dict[str, Any]) -> None:
    named["severity"].disabled = named["damage"].value == NO_DAMAGE


def listen_quietly(recognizer: Any, waves: list[np.ndarray]) -> np.ndarray:
    """The word in each wave, with no warning of the further words that babble holds."""
    with collected_warnings():
        return recognizer.predict(waves, RATE)


def judge(heard: Any, truth: Any, mixture: Mixture) -> str:
    """One sentence on a `WordExplanation`, from one who knows the word and where it lies."""
    if heard.refused:
        return f"Heard no known word; it was “{truth}”."
    start = mixture.word.start / RATE
    end = mixture.word.stop / RATE
    overlap = min(end, heard.end) - max(start, heard.start)
    found = f"Heard “{heard.prediction}” from {heard.start:.2f} to {heard.end:.2f} s"
    if overlap < _LEAST_OVERLAP * (heard.end - heard.start):
        return f"{found}, but that missed the word: “{truth}” is from {start:.2f} to {end:.2f} s."
    return f"{found}: {outcome(heard.prediction, truth)}."


def outcome(prediction: Any, truth: Any) -> str:
    return "right" if prediction == truth else f"wrong, it was “{truth}”"
