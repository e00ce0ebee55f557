"""The warping kernels against an enumeration of every path."""

import numpy as np
import pytest

from sparse_missing.speech.recognizer.alignment import WARP_PENALTY, align, best_totals, decode_loop


def paths(sequence, may_skip=True):
    """Each way to say the sequence: the state of each frame, and the number of warps."""
    if not len(sequence):
        yield [], 0
        return
    for rest, warps in paths(sequence[1:]):
        yield [sequence[0], *rest], warps
        yield [sequence[0], sequence[0], *rest], warps + 1
    if may_skip and len(sequence) > 1:
        for rest, warps in paths(sequence[2:]):
            yield [sequence[1], *rest], warps + 1


def placements(evidence, sequence, may_skip_first=True):
    for states, warps in paths(sequence, may_skip_first):
        for start in range(evidence.shape[1] - len(states) + 1):
            total = evidence[states, np.arange(start, start + len(states))].sum()
            yield total - WARP_PENALTY * warps, start, states


@pytest.mark.parametrize("seed", range(20))
def test_the_best_path_is_that_of_an_enumeration(seed):
    rng = np.random.default_rng(seed)
    evidence = rng.normal(0, 4, (6, rng.integers(4, 20)))
    sequences = [rng.permutation(6)[:length] for length in (5, 1, 3)]
    expected = [max(placements(evidence, sequence)) for sequence in sequences]
    totals = best_totals(evidence, np.concatenate(sequences), np.array([0, 5, 6, 9]))
    np.testing.assert_allclose(totals, [total for total, _, _ in expected], atol=1e-4)
    path = align(evidence, sequences[0])
    assert (path.start, path.states.tolist()) == expected[0][1:]


def test_a_word_too_long_for_the_clip_is_squeezed_into_it():
    path = align(np.ones((10, 2)), np.arange(10))
    assert (path.start, path.states.tolist()) == (0, [0, 5])


@pytest.mark.parametrize("seed", range(20))
def test_the_loop_finds_the_best_words_that_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    evidence = rng.normal(0, 4, (7, 30))
    sequences = [np.arange(4), np.arange(4, 7)]
    penalty = 3
    best_until = [(0.0, [])]
    words = [word for sequence in sequences for word in placements(evidence, sequence, False)]
    for stop in range(1, 31):
        endings = [
            (best_until[start][0] + total - penalty, [*best_until[start][1], slice(start, stop)])
            for total, start, states in words
            if start + len(states) == stop
        ]
        best_until.append(max([best_until[-1], *endings], key=lambda ending: ending[0]))
    assert decode_loop(evidence, sequences, penalty) == best_until[-1][1]
