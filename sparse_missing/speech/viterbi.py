"""The best paths through left-to-right states."""

import numpy as np


def best_states(costs: np.ndarray, lengths: np.ndarray, longest_jump: int) -> np.ndarray:
    """Viterbi paths through left-to-right states, for costs (n_words, n_frames, n_states)."""
    n_words, n_frames, n_states = costs.shape
    totals = np.full((n_words, longest_jump + n_states), np.inf)
    totals[:, longest_jump] = 0
    jumps = np.zeros(costs.shape, np.intp)
    for frame in range(n_frames):
        options = np.array(
            [totals[:, longest_jump - jump :][:, :n_states] for jump in range(longest_jump + 1)]
        )
        going = frame < lengths
        jumps[going, frame] = options.argmin(axis=0)[going]
        totals[going, longest_jump:] = (options.min(axis=0) + costs[:, frame])[going]
    state = np.isfinite(totals[:, longest_jump:]).sum(axis=1) - 1
    paths = np.empty((n_words, n_frames), np.intp)
    for frame in reversed(range(n_frames)):
        paths[:, frame] = state
        state = state - jumps[np.arange(n_words), frame, state]
    return paths
