"""Synthesise digits.flac and digits.csv: ten digits, four takes each, from 36 synthetic voices.

Needs Debian's espeak-ng, flite, festival and festvox-kdlpc16k, and PyPI's piper-tts and
huggingface_hub. Piper draws its own random numbers, so its words differ a little on each run.
"""

import csv
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

HERE = Path(__file__).parent
RATE = 8000  # Hz
N_TAKES = 4
VOICE_SPEEDS = (0.95, 1.05)  # playing faster shortens the vocal tract
TAKE_SPEEDS = (0.96, 1.04)
STRETCHES = (0.8, 1.25)  # of the engine's own duration
PITCHES = (25, 75)  # on eSpeak's scale of 0 to 99
SMOOTHING_SAMPLES = 80  # 10 ms
SILENCE = 1e-4  # of the peak power
PEAK_STEPS = 2000  # of the 2,047 that 12 bits have
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
ACCENTS = ["en-us", "en-gb", "en-gb-x-rp", "en-us-nyc", "en-us", "en-gb-x-gbclan"]
VOICES = {
    "train": {
        "flite": "kal16 awb slt",
        "piper": "en_US-ljspeech-medium en_US-john-medium",
        "espeak": "m1 m2 m3 m4 m6 m7 f1 f2 f3 f5 klatt klatt2 klatt3 Andy Annie aunty belinda "
        "david edward max Michael steph",
    },
    "test": {
        "flite": "rms",
        "festival": "ked_diphone",
        "piper": "en_GB-cori-high",
        "espeak": "m5 f4 linda paul robert benjamin",
    },
}


@cache
def piper_voice(name: str) -> PiperVoice:
    locale, speaker, quality = name.split("-")
    stem = f"en/{locale}/{speaker}/{quality}/{name}.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json"))
    )


def speak(engine: str, voice: str, word: str, stretch: float, pitch: int) -> tuple[np.ndarray, int]:
    if engine == "piper":
        config = SynthesisConfig(length_scale=1.15 * stretch, noise_scale=0.4, noise_w_scale=0.4)
        chunk = next(iter(piper_voice(voice).synthesize(word.title() + ".", config)))
        return chunk.audio_float_array, chunk.sample_rate
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        setting = f"(Parameter.set 'Duration_Stretch {stretch})"
        command = {
            "espeak": [
                "espeak-ng",
                "-v",
                voice,
                "-s",
                f"{165 / stretch:.0f}",
                "-p",
                f"{pitch}",
                "-w",
            ],
            "flite": ["flite", "-voice", voice, "--setf", f"duration_stretch={stretch}", "-o"],
            "festival": ["text2wave", "-eval", f"(voice_{voice})", "-eval", setting, "-o"],
        }[engine]
        subprocess.run([*command, file.name], input=word + ".\n", text=True, check=True)
        return soundfile.read(file.name)


def finish(wave: np.ndarray, rate: float) -> np.ndarray:
    """Resample, cut the silence, and round to 12 bits, which keeps the FLAC file small."""
    wave = soxr.resample(wave, rate, RATE)
    power = np.convolve(wave**2, np.ones(SMOOTHING_SAMPLES), "same")
    first, last = np.flatnonzero(power > SILENCE * power.max())[[0, -1]]
    twelve_bits = np.round(PEAK_STEPS * wave[first:last] / np.abs(wave).max())
    return twelve_bits.astype(np.int16) << 4


def voices() -> Iterator[tuple[str, str, str]]:
    """The split, engine and name of each."""
    for split, engines in VOICES.items():
        for engine, names in engines.items():
            for name in names.split():
                yield split, engine, name


def main() -> None:
    rng = np.random.default_rng(0)
    accents = cycle(ACCENTS)
    waves = []
    index = [("label", "speaker", "take", "split", "samples")]
    for split, engine, name in voices():
        voice = f"{next(accents)}+{name}" if engine == "espeak" else name
        short_name = name.split("-")[1] if engine == "piper" else name
        speaker = f"{engine}-{short_name}".replace("_", "-")
        speed = rng.uniform(*VOICE_SPEEDS)
        for take, digit in np.ndindex(N_TAKES, len(WORDS)):
            stretch = rng.uniform(*STRETCHES)
            pitch = rng.integers(*PITCHES)
            wave, rate = speak(engine, voice, WORDS[digit], stretch, pitch)
            waves.append(finish(wave, rate * speed * rng.uniform(*TAKE_SPEEDS)))
            index.append((digit, speaker, take, split, len(waves[-1])))
    soundfile.write(HERE / "digits.flac", np.concatenate(waves), RATE)
    with (HERE / "digits.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(index)


if __name__ == "__main__":
    main()
