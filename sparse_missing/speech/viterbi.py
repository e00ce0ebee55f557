"""The best paths through left-to-right states."""

import numpy as np


def best_states(costs: np.ndarray, lengths: np.ndarray, longest_jump: int) -> np.ndarray:
    """Viterbi paths, for costs (n_words, n_frames, n_states) and each word's number of frames.

    A path starts before its first frame in state 0, and ends in the last state that it can reach.
    """
    n_words, n_frames, n_states = costs.shape
    padded = np.full((n_words, longest_jump + n_states), np.inf)  # no path comes from the padding
    totals = padded[:, longest_jump:]
    totals[:, 0] = 0
    origins = [padded[:, longest_jump - jump :][:, :n_states] for jump in range(longest_jump + 1)]
    jumps = np.zeros(costs.shape, np.intp)
    for frame in range(n_frames):
        options = np.array(origins)
        has_frame = frame < lengths
        jumps[has_frame, frame] = options.argmin(axis=0)[has_frame]
        totals[has_frame] = (options.min(axis=0) + costs[:, frame])[has_frame]

    state = np.isfinite(totals).sum(axis=1) - 1
    paths = np.empty((n_words, n_frames), np.intp)
    for frame in reversed(range(n_frames)):
        paths[:, frame] = state
        state = state - jumps[np.arange(n_words), frame, state]
    return paths
