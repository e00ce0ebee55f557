"""Damage that is found in the wave itself."""

import numpy as np
import soxr

from sparse_missing import datasets, speech
from sparse_missing.speech import damage
from sparse_missing.speech.recognizer.masking import clipped_share, declip, masked_frames

WORDS = datasets.load_synthetic_digits().waves[:10]
CLIPS = [speech.mix(word, datasets.load_noise("pink"), 15).wave for word in WORDS]


def test_few_frames_of_undamaged_speech_pass_for_knocks():
    assert np.mean(np.hstack([masked_frames(clip).is_present for clip in CLIPS])) > 0.99


def test_a_dropout_and_a_knock_are_missing_where_they_fall():
    clip = CLIPS[0].copy()
    clip[3200:3840] = 0
    knock = np.random.default_rng(0).normal(size=400) * np.exp(-np.arange(400) / 100)
    clip[800:1200] += abs(clip).max() * knock
    missing = set(np.flatnonzero(~masked_frames(clip).is_present))
    assert {6, 21, 22, 23} <= missing <= {*range(4, 9), *range(20, 25)}


def test_declipping_comes_nearer_the_truth_and_keeps_the_other_samples():
    gains_db = []
    for clip in CLIPS:
        truth = 4 * clip / abs(clip).max()
        clipped = truth.clip(-1, 1)
        repaired = declip(clipped)
        is_kept = abs(clipped) < 0.9
        np.testing.assert_allclose(repaired[is_kept], clipped[is_kept], atol=1e-6)
        gains_db.append(10 * np.log10(np.var(clipped - truth) / np.var(repaired - truth)))
    assert np.median(gains_db) > 4


def test_clean_words_with_no_margin_seldom_pass_for_clipped():
    words = datasets.load_synthetic_digits().waves[::7]
    assert np.mean([clipped_share(word) > 0 for word in words]) < 0.15


def test_clipping_is_found_after_resampling():
    clipped = damage.clip_peaks(soxr.resample(CLIPS[0], 8000, 44_100), 18)
    assert clipped_share(soxr.resample(clipped, 44_100, 8000)) > 0.05
