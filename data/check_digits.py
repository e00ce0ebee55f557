"""How many of the synthetic digits whisper-tiny understands. Needs torch and transformers.

Each take's ten digits are played in a random order, so that counting cannot help.
"""

import csv
import re
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import soundfile
import soxr
from transformers import WhisperForConditionalGeneration, WhisperProcessor

HERE = Path(__file__).parent
MODEL = "openai/whisper-tiny"
MODEL_RATE = 16_000  # Hz
NAMES = "zero one|won two|too|to three four|for five six seven eight|ate nine"


def main() -> None:
    processor = WhisperProcessor.from_pretrained(MODEL)
    model = WhisperForConditionalGeneration.from_pretrained(MODEL)
    index = list(csv.DictReader((HERE / "digits.csv").read_text().splitlines()))
    audio, rate = soundfile.read(HERE / "digits.flac")
    waves = np.split(audio, np.cumsum([int(row["samples"]) for row in index]))
    rng = np.random.default_rng(0)
    understood = defaultdict(list)
    for first in range(0, len(index), 10):
        order = first + rng.permutation(10)
        speech = np.concatenate([np.pad(waves[i], rate // 8) for i in order])
        heard = processor(
            soxr.resample(speech, rate, MODEL_RATE), sampling_rate=MODEL_RATE, return_tensors="pt"
        )
        tokens = model.generate(heard.input_features, language="en", max_new_tokens=40)
        text = processor.batch_decode(tokens, skip_special_tokens=True)[0].lower()
        for digit, name in enumerate(NAMES.split()):
            text = re.sub(rf"\b({name})\b", str(digit), text)
        said = "".join(index[i]["label"] for i in order)
        blocks = SequenceMatcher(None, said, re.sub(r"\D", "", text)).get_matching_blocks()
        understood[index[first]["speaker"]].append(sum(block.size for block in blocks) / 10)
    for speaker, shares in understood.items():
        print(f"{speaker:24} {np.mean(shares):.0%}")
    print(f"{'all':24} {np.mean(list(understood.values())):.1%}")


if __name__ == "__main__":
    main()
