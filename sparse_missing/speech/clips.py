"""One labelled recording."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

UNKNOWN_SPEAKER = "unknown"
_TEST_EVERY = 4  # clips of a word


class Clip(NamedTuple):
    file: str
    wave: np.ndarray
    label: Any
    speaker: Any = UNKNOWN_SPEAKER
    take: int = 0
    is_test: bool = False


def hold_out(clips: Iterable[Clip]) -> list[Clip]:
    """Every fourth clip of each word becomes a test clip, from its second: one always trains."""
    seen: Counter = Counter()
    marked = []
    for clip in clips:
        marked.append(clip._replace(is_test=seen[clip.label] % _TEST_EVERY == 1))
        seen[clip.label] += 1
    return marked
