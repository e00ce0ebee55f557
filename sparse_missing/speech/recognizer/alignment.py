"""Dynamic time warping of state sequences against `evidence`, which is (n_states, n_frames).

Each frame of the clip counts once. A step of a sequence takes one frame, or at a penalty it takes
two or is skipped, so a word may come at half to twice its speed.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.buffers import read_only
from ...runtime.compiling import helper, kernel

WARP_PENALTY = np.float32(2.0)  # nats
IMPOSSIBLE = np.float32(-1e9)
_LEAD = 2  # rows and columns before the first step and frame, since a move looks two back


class Path(NamedTuple):
    start: int
    states: np.ndarray
    """The state of each frame from `start` on."""

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.states))


def best_totals(evidence: np.ndarray, sequences: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Each sequence's best sum of evidence, wherever it starts. `bounds` delimit the sequences.

    A sequence that is too long for the clip gets about `IMPOSSIBLE`.
    """
    return _run(evidence, sequences, bounds)[0]


def align(evidence: np.ndarray, sequence: np.ndarray) -> Path:
    """The best path of one sequence. One too long for the clip is squeezed evenly into it."""
    (best,), totals = _run(evidence, sequence, np.array([0, len(sequence)]))
    n_frames = evidence.shape[1]
    if best < IMPOSSIBLE / 2:
        return Path(0, sequence[np.arange(n_frames) * len(sequence) // n_frames])
    states = np.full(n_frames, -1)
    last = int(totals[-1].argmax()) - _LEAD
    _trace_back(read_only(evidence, np.float32), read_only(sequence, np.intp), totals, last, states)
    return Path(int(np.argmax(states >= 0)), states[states >= 0])


def decode_loop(
    evidence: np.ndarray, sequences: list[np.ndarray], word_penalty: float
) -> list[slice]:
    """The frames of each word on the best path through any of the sequences, in any order.

    Frames between words count zero, and each word costs `word_penalty`.
    """
    n_frames = evidence.shape[1]
    steps = np.concatenate(sequences)
    places = np.concatenate([np.arange(len(sequence)) for sequence in sequences])
    is_last = np.append(places[1:] == 0, True)
    totals = np.full((2, _LEAD + len(steps)), IMPOSSIBLE, float)
    origins = np.zeros(totals.shape, np.intp)
    word_starts = np.full(n_frames, -1)
    by_frame = read_only(evidence[steps].T, np.float32)
    _pass_tokens(by_frame, places, is_last, float(word_penalty), totals, origins, word_starts)
    spans = []
    frame = n_frames - 1
    while frame >= 0:
        if word_starts[frame] >= 0:
            spans.append(slice(int(word_starts[frame]), frame + 1))
            frame = int(word_starts[frame])
        frame -= 1
    return spans[::-1]


def _run(
    evidence: np.ndarray, sequences: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    best = np.empty(len(bounds) - 1, np.float32)
    longest = np.diff(bounds).max()
    totals = np.empty((_LEAD + longest, _LEAD + evidence.shape[1]), np.float32)
    steps = read_only(sequences, np.intp)
    _warp(read_only(evidence, np.float32), steps, read_only(bounds, np.intp), totals, best)
    return best, totals


@helper
def _larger(first: float, second: float) -> float:
    """Unlike `max`, this vectorises."""
    return first if first > second else second


@kernel
def _warp(
    evidence: np.ndarray,
    steps: np.ndarray,
    bounds: np.ndarray,
    totals: np.ndarray,
    best: np.ndarray,
) -> None:
    """totals[2 + step, 2 + frame] is the best sum of a path that ends that step at that frame."""
    width = totals.shape[1]
    for column in range(width):
        totals[0, column] = IMPOSSIBLE
        totals[1, column] = 0
    for sequence in range(len(best)):
        n_steps = bounds[sequence + 1] - bounds[sequence]
        for step in range(n_steps):
            gains = evidence[steps[bounds[sequence] + step]]
            two_back = totals[step]
            one_back = totals[step + 1]
            row = totals[step + 2]
            row[0] = row[1] = IMPOSSIBLE
            row[2] = gains[0] + _larger(one_back[1], two_back[1] - WARP_PENALTY)
            for t in range(width - _LEAD - 1):  # frame t + 1, so that no index can be negative
                warped = _larger(two_back[t + 2], one_back[t + 1] + gains[t]) - WARP_PENALTY
                row[t + 3] = gains[t + 1] + _larger(one_back[t + 2], warped)
        best[sequence] = IMPOSSIBLE
        for column in range(width):
            best[sequence] = _larger(best[sequence], totals[n_steps + 1, column])


@kernel
def _trace_back(
    evidence: np.ndarray, steps: np.ndarray, totals: np.ndarray, frame: int, states: np.ndarray
) -> None:
    step = len(steps) - 1
    while step >= 0:
        state = states[frame] = steps[step]
        direct = totals[step + 1, frame + 1]
        skipped = totals[step, frame + 1] - WARP_PENALTY
        held = IMPOSSIBLE
        if frame > 0:
            held = totals[step + 1, frame] + evidence[state, frame - 1] - WARP_PENALTY
        if held > direct and held > skipped:
            frame -= 1
            states[frame] = state
        elif skipped > direct:
            step -= 1
        step -= 1
        frame -= 1


@kernel
def _pass_tokens(
    gains: np.ndarray,
    places: np.ndarray,
    is_last: np.ndarray,
    word_penalty: float,
    totals: np.ndarray,
    origins: np.ndarray,
    word_starts: np.ndarray,
) -> None:
    """One pass over the frames. Row 0 of `totals` may yet hold its step; row 1 has finished it.

    `origins` holds the frame at which each such path began its word. `word_starts[frame]` is where
    the word that ends at that frame began, or stays −1 if the best path is between words there.
    """
    between_words = 0.0
    for frame in range(len(gains)):
        entry = between_words - word_penalty
        for step in range(len(places) - 1, -1, -1):  # backwards, so earlier steps are still old
            at = step + _LEAD
            total = entry if places[step] == 0 else totals[1, at - 1]
            origin = frame if places[step] == 0 else origins[1, at - 1]
            warped = totals[0, at]
            warped_origin = origins[0, at]
            if places[step] > 1 and totals[1, at - 2] > warped:
                warped = totals[1, at - 2]
                warped_origin = origins[1, at - 2]
            warped -= WARP_PENALTY
            totals[0, at] = gains[frame, step] + total
            origins[0, at] = origin
            totals[1, at] = gains[frame, step] + _larger(total, warped)
            origins[1, at] = origin if total > warped else warped_origin
            if is_last[step] and totals[1, at] > between_words:
                between_words = totals[1, at]
                word_starts[frame] = origins[1, at]
