"""The pictures and tables of the recordings explorer."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..plots import images
from ..speech.audio import RATE, wav_bytes
from ..speech.corpus import Corpus
from ..speech.features import compress, mel_power
from ..speech.recognizer.estimator import WordExplanation
from . import controls, markup
from .canvas import Canvas
from .outputs import Html, Picture

_PANELS = {"clip": (60, 24, 536, 80), "masked": (60, 172, 260, 84), "restored": (336, 172, 260, 84)}
_AXIS_STEP_SECONDS = 0.5  # so that most clips share their axes, which are slow to draw
_N_LIKELIEST = 6  # words beside a clip
_N_SPEAKERS_NAMED = 6  # beside a word
_TABLE_PIXELS = 260
_CHANCES_PIXELS = 230


class ClipView:
    """What the recogniser made of one clip."""

    def __init__(self, players: Sequence[str], beside: Sequence[Any] = ()) -> None:
        canvas = Canvas(610, 302, _PANELS)
        canvas.axes["restored"].yaxis.set_visible(False)
        self._picture = Picture(canvas)
        self._words = Html()
        self._players = controls.Players(*players, "Restored")
        side = controls.column(*beside, self._words, width="295px")
        row = controls.row(self._picture, side, align="flex-start")
        self.widget = controls.column(row, self._players.widget)

    def show(self, heard: WordExplanation, *waves: np.ndarray) -> None:
        canvas = self._picture.canvas
        seen = heard.observation
        seconds = len(seen.wave) / RATE
        framed = "the nearest thing to a word" if heard.refused else "the word"
        ax = canvas.live("clip")
        features = compress(mel_power(seen.wave / seen.level))
        images.spectrogram(ax, features, seconds=seconds, title=f"The clip, with {framed} framed")
        images.outline(ax, heard.start, heard.end)
        ax.set_xlim(0, np.ceil(seconds / _AXIS_STEP_SECONDS) * _AXIS_STEP_SECONDS)
        masked_title = "Its mask: grey is missing"
        images.spectrogram(canvas.live("masked"), seen.noisy, seen.mask, title=masked_title)
        images.spectrogram(canvas.live("restored"), heard.restored, title="Restored")
        self._words.show(_chances_table(heard))
        self._players.load(*map(wav_bytes, (*waves, heard.restored_audio)))


def _chances_table(heard: WordExplanation) -> markup.Markup:
    if heard.refused:
        nearest = markup.tag("bdi", heard.best_word)
        return markup.join(
            markup.text(markup.tag("b", "No known word.")),
            markup.text("The nearest is “", nearest, "”, but it is too unsure to say so."),
        )
    likeliest = heard.probabilities.nlargest(_N_LIKELIEST)
    rows = [[word, markup.bar(share, f"{share:.0%}")] for word, share in likeliest.items()]
    table = pd.DataFrame(rows, columns=["word", "among the taught"], dtype=object)
    heading = markup.heading(f"{heard.confidence:.0%} sure that it is the first of these")
    return markup.join(heading, markup.table(table, index=False, height=_CHANCES_PIXELS))


def words_table(corpus: Corpus) -> markup.Markup:
    clips = pd.DataFrame(corpus.clips())
    rows = {}
    for word, own in clips.groupby("label"):
        speakers = [str(speaker) for speaker in own["speaker"].unique()]
        more = f", … ({len(speakers)} in all)" if len(speakers) > _N_SPEAKERS_NAMED else ""
        rows[word] = {
            "clips": len(own),
            "kept for testing": own["is_test"].sum() or "none",
            "speakers": ", ".join(speakers[:_N_SPEAKERS_NAMED]) + more,
        }
        if corpus.files:
            rows[word]["first file"] = own["file"].iloc[0]
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="word"))
    return markup.table(table, height=_TABLE_PIXELS)


def scores_table(answers: pd.DataFrame) -> markup.Markup:
    """A row for each word, the worst first."""
    is_right = answers["spoken"] == answers["heard"]
    shares = is_right.groupby(answers["spoken"]).mean().sort_values(kind="stable")
    rows = []
    for word, share in shares.items():
        is_own = answers["spoken"] == word
        mistakes = Counter(answers.loc[is_own & ~is_right, "heard"])
        figure = f"{is_right[is_own].sum()} of {is_own.sum()}"
        rows.append([word, markup.bar(share, figure), _tally(mistakes)])
    table = pd.DataFrame(rows, columns=["word", "right", "heard instead"], dtype=object)
    return markup.table(table, index=False, height=_TABLE_PIXELS)


def _tally(counts: Counter) -> markup.Markup:
    parts: list[Any] = []
    for word, number in counts.most_common():
        parts += [", ", markup.tag("bdi", word), f" ×{number}" if number > 1 else ""]
    return markup.tag("span", *parts[1:], style="unicode-bidi:isolate;direction:ltr")


def mistakes_table(answers: pd.DataFrame) -> markup.Markup:
    wrong = answers[answers["spoken"] != answers["heard"]]
    if wrong.empty:
        return markup.text("No test clip is wrong.")
    return markup.table(wrong.rename_axis("Test clip"), height=_TABLE_PIXELS)
