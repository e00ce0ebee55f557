import numpy as np
import pytest
from sounds import tone

from sparse_missing import datasets, speech

WORD = datasets.load_synthetic_digits().waves[7]
MIXTURE = speech.mix(WORD, datasets.load_noise("white"), 40)


def decibels(wave):
    return 10 * np.log10(np.mean(wave**2))


@pytest.mark.parametrize("kind", speech.DAMAGES)
def test_damage_is_seeded_and_grows_with_severity(kind):
    none, mild, harsh = (speech.add_damage(WORD, kind, level, seed=1) for level in (0, 0.2, 1))
    np.testing.assert_array_equal(none, WORD)
    np.testing.assert_array_equal(harsh, speech.add_damage(WORD, kind, 1, seed=1))
    assert 0 < np.var(mild - WORD) < np.var(harsh - WORD)


def test_an_echo_falls_by_60_db_in_its_decay_time():
    response = speech.add_echo(np.append(1.0, np.zeros(8000)), decay_seconds=0.6)
    fall = decibels(response[400:1200]) - decibels(response[2800:3600])
    assert fall == pytest.approx(30, abs=1.5)


def test_a_microphone_loses_the_bands_outside_its_range():
    low, middle, high = (
        decibels(speech.cheap_microphone(tone(hertz), 600, 1500)) for hertz in (100, 1000, 3800)
    )
    assert middle - 15 > max(low, high)


def test_dropouts_and_clipping_lose_what_they_say():
    assert np.mean(speech.drop_packets(np.ones(80_000), 0.3) == 0) == pytest.approx(0.3, abs=0.01)
    assert speech.clip_peaks(np.array([-1, 0.05, 0.5]), 20) == pytest.approx([-0.1, 0.05, 0.1])


def test_a_dropout_is_a_mask_with_no_bound():
    middle = (MIXTURE.word.start + MIXTURE.word.stop) // 2
    damaged = MIXTURE.wave
    damaged[middle - 400 : middle + 400] = 0
    whole = speech.observe(MIXTURE)
    seen = speech.observe(MIXTURE, damaged=damaged)
    assert whole.mask[:, 17].mean() > 0.8
    assert seen.mask[:, 17].mean() < 0.2
    np.testing.assert_array_equal(seen.mask[:, :5], whole.mask[:, :5])
    imputed = seen.impute(whole.noisy)
    assert abs(imputed - whole.noisy)[:, 17].max() < np.log(4)
    gap = slice(middle - 200, middle + 200)
    levels = [speech.mel_power(wave[gap]).sum() for wave in (seen.restore(imputed), MIXTURE.speech)]
    assert 0.2 < levels[0] / levels[1] < 2
