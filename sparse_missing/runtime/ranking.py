"""The best few of many items, inside a kernel."""

import numpy as np

from .compiling import helper


@helper
def insert_ranked(
    item: int, score: float, count: int, items: np.ndarray, scores: np.ndarray
) -> int:
    """Keep the first `count` items sorted, best first, and return the new count.

    A full list loses its last. The earlier of two equal items stays ahead.
    """
    place = min(count, len(items) - 1)
    count = place + 1
    while place > 0 and scores[place - 1] < score:
        items[place] = items[place - 1]
        scores[place] = scores[place - 1]
        place -= 1
    items[place] = item
    scores[place] = score
    return count
