"""Finding the words of a long recording: segment it with a loop of all words, then judge each."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import ndimage

from ...runtime.interrupts import check_interrupt
from .adaptation import N_TERMS
from .alignment import decode_loop
from .frames import STEP, Frames, log_floor, loudness, shift, widen
from .likelihood import Likelihood
from .masking import masked_frames
from .model import Hypothesis, WordModel
from .noise import Noise
from .search import EDGE_FRAMES
from .templates import TemplateSet

_WINDOW_FRAMES = 1500  # 30 s are decoded at a time, which bounds the memory
_BLOCK_FRAMES = 50  # 1 s, over which the noise and the level are taken as steady
_NOISE_REACH = 75  # frames on each side, from which a block's or a word's noise is measured
_LEVEL_REACH = 15  # frames on each side, so that a word at a block's edge is seen whole
_QUIET_SHARE = 0.3  # of those frames, which even fluent speech leaves to the noise
_QUIET_SMOOTHING_FRAMES = 5  # so that quiet frames are pauses, not the noise's own troughs
_GAINS = (0.0, -1.5)  # log power; a word may be fainter than the loudest one in its block
_WORD_PENALTY = 40.0  # nats; less would split long words and find words in noise
_MARGIN_FRAMES = 18  # around a word, in which it may still move
_LONGEST_MARGINS = 100  # frames; beside a word, more than this has room for other words


def recognise_clip(model: WordModel, frames: Frames) -> list[Hypothesis]:
    """One hypothesis for a short clip, and one for each likely word of a long one."""
    sounding = frames.sounding()
    frames = frames.crop(sounding)
    is_long = frames.n_frames > _longest_word(model.bank) + _LONGEST_MARGINS
    found = list(_spot(model, frames, 0, frames.n_frames)) if is_long else []
    return [each.moved(sounding.start) for each in found or [model.recognise(frames)]]


def spot_words(model: WordModel, blocks: Iterable[np.ndarray]) -> Iterator[Hypothesis]:
    """A hypothesis for each likely word in consecutive blocks of a wave."""
    overlap = 2 * _longest_word(model.bank) + _NOISE_REACH
    wave = np.empty(0)
    offset = 0  # frames of the recording that came before `wave`
    settled = 0  # frames of `wave` whose words have been given

    for block in blocks:
        wave = np.append(wave, block)
        if len(wave) < (_WINDOW_FRAMES + 2 * overlap) * STEP:
            continue
        stop = len(wave) // STEP - overlap
        resume = stop
        for hypothesis in _spot(model, masked_frames(wave), settled, stop):
            resume = max(stop, hypothesis.path.span.stop)
            yield hypothesis.moved(offset)
        dropped = stop - overlap
        wave = wave[dropped * STEP :]
        offset += dropped
        settled = resume - dropped
    if len(wave):
        frames = masked_frames(wave)
        yield from (each.moved(offset) for each in _spot(model, frames, settled, frames.n_frames))


def _longest_word(bank: TemplateSet) -> int:
    return max(len(template.typical_sequence()) for template in bank.general)


def _spot(model: WordModel, frames: Frames, start: int, stop: int) -> Iterator[Hypothesis]:
    """The words whose middle lies after frame `start`, and which begin before `stop`."""
    spans = _segment(model.bank, frames)
    is_background = frames.is_present.copy()
    for span in spans:
        is_background[span] = False
    previous_stops = [0, *(span.stop for span in spans)]
    next_starts = [*(span.start for span in spans), frames.n_frames][1:]
    for span, earliest, latest in zip(spans, previous_stops, next_starts, strict=False):
        if (span.start + span.stop) / 2 < start or span.start >= stop:
            continue
        check_interrupt()
        near = widen(span, _NOISE_REACH, frames.n_frames)
        is_noise = is_background[near]
        if is_noise.sum() < 2 * EDGE_FRAMES:
            is_noise = _quiet_frames(frames.crop(near))
        clip = slice(
            max(span.start - _MARGIN_FRAMES, earliest), min(span.stop + _MARGIN_FRAMES, latest)
        )
        background = frames.power[:, near][:, is_noise]
        yield model.recognise(frames.crop(clip), background).moved(clip.start)


def _segment(bank: TemplateSet, frames: Frames) -> list[slice]:
    states = np.concatenate([template.states for template in bank.general])
    evidence = np.zeros((len(states), frames.n_frames), np.float32)
    for start in range(0, frames.n_frames, _BLOCK_FRAMES):
        check_interrupt()
        block = slice(start, min(start + _BLOCK_FRAMES, frames.n_frames))
        if frames.is_present[block].any():
            evidence[:, block] = _block_evidence(bank, states, frames, block)
    sequences = [states.searchsorted(each.states[each.typical_sequence()]) for each in bank.general]
    return decode_loop(evidence, sequences, _WORD_PENALTY)


def _block_evidence(
    bank: TemplateSet, states: np.ndarray, frames: Frames, block: slice
) -> np.ndarray:
    around = frames.crop(widen(block, _NOISE_REACH, frames.n_frames))
    near = widen(block, _LEVEL_REACH, frames.n_frames)
    floor = log_floor(around.power)
    noise = Noise.measure(np.log(around.power + floor), _quiet_frames(around))
    logs = np.log(frames.power[:, near] + floor)
    level = noise.speech_level(logs)
    by_gain = []
    for gain in _GAINS:
        likelihood = Likelihood(bank, logs, frames.is_present[near], noise, level + gain)
        by_gain.append(likelihood.evidence(states, np.zeros((1, N_TERMS), np.float32)))
    return np.max(by_gain, axis=0)[:, shift(block, -near.start)]


def _quiet_frames(frames: Frames) -> np.ndarray:
    levels = ndimage.uniform_filter1d(np.log(loudness(frames.power)), _QUIET_SMOOTHING_FRAMES)
    return frames.is_present & (levels <= np.quantile(levels[frames.is_present], _QUIET_SHARE))
