"""A long recording, with the words that were found in it."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from ..plots import images
from ..plots.style import INK, KEEP_LIMITS, TEXT_POINTS, bars, class_colors, label, name_ticks
from ..plots.text import as_typed, shorten_apart
from ..speech.audio import RATE, duration, read_blocks, wav_bytes
from ..speech.corpus import Corpus
from ..speech.features import N_BANDS, band_level, compress, find_word, mel_power
from . import controls, markup
from .canvas import Canvas
from .microphone import Recording
from .outputs import Html, Picture

WINDOW_SECONDS = 10
_LONGEST_HOURS = 3  # the wave stays in memory, at 115 MB an hour
_PANELS = {"whole": (60, 22, 586, 30), "window": (60, 160, 586, 96)}
_LONGEST_NAME = 14  # letters above a word; the table has them all
_NAME_SECONDS = 2  # about the width of so long a name
_NAME_HEIGHTS = (1.03, 1.21, 1.39)  # of the panel: neighbours take turns, so as not to collide
_NARROWEST_MARK = 1 / 500  # of the recording: about a pixel
_N_DEMO_WORDS = 16
_DEMO_PAUSE_SECONDS = (0.3, 0.9)
_DEMO_HISS = 0.03  # of the words' level, about 30 dB below them
_TABLE_PIXELS = 290


@dataclass(frozen=True, eq=False)
class Transcript:
    words: pd.DataFrame
    wave: np.ndarray
    vocabulary: np.ndarray

    @property
    def seconds(self) -> float:
        return len(self.wave) / RATE

    @property
    def last_window(self) -> int:
        return max(ceil(self.seconds - WINDOW_SECONDS), 0)

    def colors(self, words: pd.Series) -> np.ndarray:
        places = pd.Index(self.vocabulary).get_indexer(words)
        return class_colors(len(self.vocabulary))[places]


def transcribe(recognizer: Any, recording: Recording) -> Transcript:
    longest = _LONGEST_HOURS * 3600
    if (duration(recording.source, name=recording.name) or 0) > longest:
        raise ValueError(
            f"{recording} is too long to draw: the limit is {_LONGEST_HOURS} hours. "
            "WordRecognizer.transcribe takes longer ones."
        )
    blocks = read_blocks(recording.source, name=recording.name, longest=longest)
    wave = np.concatenate([block.astype(np.float32) for block in blocks])
    return Transcript(recognizer.transcribe(wave, RATE), wave, recognizer.classes_)


def string_together(corpus: Corpus) -> Recording:
    """A long recording to show until the user gives one."""
    rng = np.random.default_rng(0)
    parts = []
    for wave in corpus.subset(rng.permutation(len(corpus))[:_N_DEMO_WORDS]).waves:
        word = wave[find_word(wave)]
        pause = np.zeros(round(rng.uniform(*_DEMO_PAUSE_SECONDS) * RATE))
        parts += [pause, word / band_level(word)]
    speech = np.concatenate([*parts, parts[0]])
    name = f"{len(parts) // 2} test clips strung together"
    return Recording(name, wav_bytes(speech + rng.normal(0, _DEMO_HISS, len(speech))))


class TimelineView:
    """The whole recording as a strip, ten seconds of it in detail, and every word in a table."""

    def __init__(self) -> None:
        self._picture = Picture(Canvas(660, 302, _PANELS))
        self._table = Html(width="250px")
        self._players = controls.Players("These seconds")
        row = controls.row(self._picture, self._table, align="flex-start")
        self.widget = controls.column(row, self._players.widget)

    def show(self, transcript: Transcript, start: float, table: markup.Markup) -> None:
        window = transcript.wave[round(start * RATE) :][: WINDOW_SECONDS * RATE].astype(float)
        _draw_whole(self._picture.canvas.live("whole"), transcript, start)
        _draw_window(self._picture.canvas.live("window"), transcript, start, window)
        self._table.show(table)
        self._players.load(wav_bytes(window))


def _draw_whole(ax: Any, transcript: Transcript, start: float) -> None:
    words = transcript.words
    middles = ((words["start"] + words["end"]) / 2).to_numpy(float)
    usual_seconds = (words["end"] - words["start"]).median() if len(words) else 0
    width = max(usual_seconds, _NARROWEST_MARK * transcript.seconds)
    bars(ax, middles, np.ones(len(words)), transcript.colors(words["word"]), width)
    end = min(start + WINDOW_SECONDS, transcript.seconds)
    frame = [start, start, end, end, start], [0, 1, 1, 0, 0]
    ax.plot(*frame, color=INK, lw=2, clip_on=False, **KEEP_LIMITS)
    ax.set(xlim=(0, transcript.seconds), ylim=(0, 1))
    name_ticks(ax.yaxis, [], [])
    label(ax, "time (s)", title="The whole recording: a mark for each word")


def _draw_window(ax: Any, transcript: Transcript, start: float, window: np.ndarray) -> None:
    """Times count from `start`, so that the axes hold still while the window moves."""
    features = compress(mel_power(window / (band_level(window) or 1)))
    images.spectrogram(ax, features, seconds=len(window) / RATE)
    words = transcript.words
    middles = (words["start"] + words["end"]) / 2 - start
    shown = words[middles.between(0, WINDOW_SECONDS)]
    vocabulary = transcript.vocabulary
    names = dict(zip(vocabulary, shorten_apart(vocabulary, _LONGEST_NAME), strict=True))
    look = {"va": "bottom", "fontsize": TEXT_POINTS, "color": INK}
    for word in shown.itertuples():
        images.outline(ax, word.start - start, word.end - start)
        height = N_BANDS * _NAME_HEIGHTS[word.Index % len(_NAME_HEIGHTS)]
        middle = middles[word.Index]
        side = "right" if middle > WINDOW_SECONDS - _NAME_SECONDS / 2 else "center"
        ax.text(middle, height, names[word.word], ha=side, **look, **as_typed(word.word))
    ax.set_xlim(0, WINDOW_SECONDS)
    label(ax, "time within the black frame (s)")


def transcript_table(transcript: Transcript) -> markup.Markup:
    words = transcript.words
    if words.empty:
        return markup.text("No known word.")
    colors = transcript.colors(words["word"])
    names = [markup.tag("bdi", word) for word in words["word"]]
    columns = {
        "seconds": words["start"].map("{:.1f}".format).tolist(),
        "word": list(map(markup.swatch, colors, names)),
        "chance": words["probability"].map("{:.0%}".format).tolist(),
    }
    return markup.table(pd.DataFrame(columns, dtype=object), index=False, height=_TABLE_PIXELS)
