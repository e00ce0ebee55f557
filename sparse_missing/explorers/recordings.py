"""A user's own words: teach them, test them in noise, and find them in new recordings."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..runtime.notices import collected_warnings
from ..speech.audio import RATE, read_audio
from ..speech.corpus import Corpus
from ..speech.mixing import Mixture
from ..speech.recognizer.estimator import NO_WORD, WordExplanation, WordRecognizer
from . import controls, markup, timeline
from .base import State
from .conditions import (
    Conditions,
    Trial,
    condition_controls,
    disable_idle_severity,
    judge,
    listen_quietly,
)
from .layout import Tab
from .microphone import Recording, RecordingPicker, uploaded
from .outputs import Html
from .recordings_view import ClipView, mistakes_table, scores_table
from .vocabulary import MOST_TESTS, Vocabulary, count
from .vocabulary_editor import VocabularyEditor

_MOST_WORDS_NAMED = 5  # in a verdict


@dataclass
class RecordingsResult:
    corpus: Corpus
    recognizer: WordRecognizer
    """Fitted without the test clips."""
    truth: Any
    mixture: Mixture
    heard: WordExplanation
    answers: pd.DataFrame
    """The word spoken and the word heard for each test clip."""
    new_clip: WordExplanation | None
    transcript: pd.DataFrame | None
    """Of the long recording, once one is given."""


class _Learnt(NamedTuple):
    recognizer: WordRecognizer
    warnings: list[str]


class _NewClip(NamedTuple):
    wave: np.ndarray
    heard: WordExplanation
    has_several_words: bool


class RecordingsExplorer(VocabularyEditor):
    """`source` is a folder, a zip file or a `Corpus`; the default is the synthetic digits.

    Controls: folder, layout and upload for the words; noise, noise_upload, snr_db, damage, severity
    and clip for the test; new_file for a new clip; long_file and start for a long recording; tab.
    """

    def __init__(self, source: Corpus | str | os.PathLike | None = None, **values: Any) -> None:
        conditions = condition_controls("train")
        noise_upload = controls.upload("Own noise")
        clip = controls.slider("Test clip", 1, 1, MOST_TESTS, "285px")
        start = controls.slider("From (s)", 0, 0, 0, "270px")
        disable_idle_severity(conditions)
        noise, *others = conditions.values()
        condition_row = controls.row(noise, noise_upload, *others)
        self._new = RecordingPicker("new", "a clip of one word")
        self._long = RecordingPicker("long", "a recording of many words")
        self._long.row.children += (start,)
        self._test_view = ClipView(["Clean", "Noisy"], beside=[clip])
        self._new_view = ClipView(["As recorded"])
        self._timeline = timeline.TimelineView()
        self._scores = Html(width="450px")
        self._mistakes = Html(width="455px")
        tables = controls.row(self._scores, self._mistakes, align="flex-start")
        tabs = [
            Tab("Test", self._show_test, [condition_row, self._test_view.widget]),
            Tab("Mistakes", self._show_mistakes, [condition_row, tables]),
            Tab("New clip", self._show_new, [self._new.row, self._new_view.widget]),
            Tab("Long recording", self._show_long, [self._long.row, self._timeline.widget]),
        ]
        named = {"noise_upload": noise_upload, "clip": clip, **conditions}
        named |= self._new.named | self._long.named | {"start": start}
        super().__init__(source, named, tabs, **values)

    def _moved(self, name: str) -> None:
        super()._moved(name)
        control = self.controls[name]
        if name == "noise_upload" and control.value:
            self._add_noise(uploaded(control.value[0]))
        self._new.follow(control)
        self._long.follow(control)
        disable_idle_severity(self.controls)

    def _add_noise(self, noise: Recording) -> None:
        menu = self.controls["noise"]
        controls.set_options(
            menu, [*(old for name, old in menu.options if name != noise.name), noise]
        )
        menu.value = noise

    def _adopt(self, data: Vocabulary) -> None:
        self.controls["clip"].max = len(data.test)

    def _tested(self, state: State) -> _Learnt:
        learn = partial(_learn, state.data.corpus.train)
        return self.work.require("tested", None, "Learning the words", learn)

    def _complete(self, state: State) -> WordRecognizer:
        """For new recordings, there is no need to keep any clip back."""
        learn = partial(_learn, state.data.corpus)
        return self.work.require("complete", None, "Learning from every clip", learn).recognizer

    def _hear_test_clip(self, state: State) -> tuple[Trial, WordExplanation]:
        recognizer = self._tested(state).recognizer
        trial = Conditions.of(state).apply(state.data.test.waves[state.clip - 1], seed=state.clip)
        with collected_warnings():  # of the further words that babble holds
            return trial, recognizer.explain(trial.wave, RATE)

    def _answers(self, state: State) -> pd.DataFrame:
        conditions = Conditions.of(state)
        listen = partial(_listen, self._tested(state).recognizer, state.data.test, conditions)
        return self.work.require("answers", conditions, "Listening to the test clips", listen)

    def _hear_new_clip(self, state: State) -> _NewClip:
        recording = state.new_recording
        explain = partial(_explain, self._complete(state), recording)
        return self.work.require("new clip", recording, f"Listening to {recording}", explain)

    def _transcript(self, recognizer: WordRecognizer, recording: Recording) -> timeline.Transcript:
        transcribe = partial(timeline.transcribe, recognizer, recording)
        return self.work.require("transcript", recording, f"Listening to {recording}", transcribe)

    def _compute(self, state: State) -> RecordingsResult:
        trial, heard = self._hear_test_clip(state)
        transcript = None
        if state.long_recording:
            transcript = self._transcript(self._complete(state), state.long_recording).words
        return RecordingsResult(
            corpus=state.data.corpus,
            recognizer=self._tested(state).recognizer,
            truth=state.data.test.labels[state.clip - 1],
            mixture=trial.mixture,
            heard=heard,
            answers=self._answers(state),
            new_clip=self._hear_new_clip(state).heard if state.new_recording else None,
            transcript=transcript,
        )

    def _show_test(self, state: State) -> str:
        test = state.data.test
        trial, heard = self._hear_test_clip(state)
        self._test_view.show(heard, trial.mixture.speech, trial.wave)
        verdict = judge(heard, test.labels[state.clip - 1], trial.mixture)
        file = f" The clip is {test.files[state.clip - 1]}." if test.files else ""
        return f"{verdict}{file} {self._caveats(state)}"

    def _show_mistakes(self, state: State) -> str:
        answers = self._answers(state)
        self._scores.show(markup.heading("Each word, the worst first"), scores_table(answers))
        advice = markup.quiet(" Move Test clip to one, under Test, to hear it.")
        heading = markup.text(markup.tag("b", "The wrong clips."), advice)
        self._mistakes.show(heading, mistakes_table(answers))
        n_right = (answers["spoken"] == answers["heard"]).sum()
        n_refused = (answers["heard"] == NO_WORD).sum()
        return (
            f"{n_right / len(answers):.0%} right in {Conditions.of(state)}: {n_right} of "
            f"{count(len(answers), 'test clip')}, with {n_refused} refused. {self._caveats(state)}"
        )

    def _caveats(self, state: State) -> str:
        data: Vocabulary = state.data
        train = data.corpus.train
        n_words = len(set(train.labels))
        sentences = [f"Learnt {count(n_words, 'word')} from {count(len(train), 'clip')}."]
        untested = sorted(map(str, set(train.labels) - set(data.test.labels)))
        if not data.is_held_out:
            sentences.append("No clip could be kept back, so it is tested on those same clips.")
        elif untested:
            more = ", …" * (len(untested) > _MOST_WORDS_NAMED)
            sentences.append(f"Not tested: {', '.join(untested[:_MOST_WORDS_NAMED])}{more}.")
        if data.corpus.skipped:
            skipped = count(len(data.corpus.skipped), "file")
            sentences.append(f"Skipped {skipped} (see Words): {data.corpus.skipped[0]}")
        return " ".join([*sentences, *self._tested(state).warnings])

    def _show_new(self, state: State) -> str:
        controls.set_visible(self._new_view.widget, state.new_recording is not None)
        if state.new_recording is None:
            return "Give a clip of one word: type its path, upload it, or record it."
        wave, heard, has_several_words = self._hear_new_clip(state)
        self._new_view.show(heard, wave)
        if has_several_words:
            return f"{state.new_recording} holds several words: give it under Long recording."
        if heard.refused:
            return f"{state.new_recording}: heard no known word."
        span = f"from {heard.start:.2f} to {heard.end:.2f} s"
        return f"{state.new_recording}: heard “{heard.prediction}” {span}."

    def _show_long(self, state: State) -> str:
        if recording := state.long_recording:
            recognizer = self._complete(state)
        else:
            recognizer = self._tested(state).recognizer
            recording = self.work.keep(
                "demo", None, lambda: timeline.string_together(state.data.test)
            )
        transcript = self._transcript(recognizer, recording)
        self.controls["start"].max = transcript.last_window
        table = self.work.keep("table", transcript, lambda: timeline.transcript_table(transcript))
        self._timeline.show(transcript, min(state.start, transcript.last_window), table)
        found = count(len(transcript.words), "known word")
        return f"{recording}: {found} in {transcript.seconds:,.0f} seconds."


def _learn(corpus: Corpus) -> _Learnt:
    with collected_warnings() as found:
        recognizer = WordRecognizer().fit(corpus)
    return _Learnt(recognizer, [str(warning) for warning in found])


def _explain(recognizer: WordRecognizer, recording: Recording) -> _NewClip:
    wave = read_audio(recording.source, name=recording.name)
    with collected_warnings() as found:
        heard = recognizer.explain(wave, RATE)
    return _NewClip(wave, heard, has_several_words=bool(found))


def _listen(recognizer: WordRecognizer, test: Corpus, conditions: Conditions) -> pd.DataFrame:
    numbers = pd.RangeIndex(1, len(test) + 1, name="clip")
    waves = [trial.wave for trial in map(conditions.apply, test.waves, numbers)]
    heard = listen_quietly(recognizer, waves).astype(object)
    heard[heard == recognizer.no_word_] = NO_WORD
    answers = pd.DataFrame({"spoken": test.labels, "heard": heard}, numbers)
    return answers.assign(file=list(test.files)) if test.files else answers
