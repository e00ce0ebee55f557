"""From labelled clips to everything that the recogniser keeps."""

from typing import NamedTuple

import numpy as np

from ...estimators.sparse.classifier import SparseClassifier
from ...runtime.notices import collected_warnings
from ...runtime.progress import progress
from ...runtime.threads import one_blas_thread
from ..features import log_mel
from .copies import Copier
from .examples import Example, align_recordings
from .frames import STEP
from .inputs import LabelledClips
from .model import WordModel, learn_model
from .refusal import learn_threshold

_SEED = 0  # the same examples always give the same model


class Vocabulary(NamedTuple):
    classes: np.ndarray
    model: WordModel
    threshold: float
    coder: SparseClassifier


def learn_vocabulary(clips: LabelledClips, n_jobs: int | None) -> Vocabulary:
    classes, words = np.unique(clips.labels, return_inverse=True)
    rng = np.random.default_rng(_SEED)
    with one_blas_thread():
        examples = _align_examples(clips, words)
        copier = Copier([example.power for example in examples], rng)
        model = learn_model(examples, copier, rng, n_jobs)
        threshold = learn_threshold(model, examples, copier, n_jobs)
    return Vocabulary(classes, model, threshold, _learn_coder(clips, examples, n_jobs))


def _align_examples(clips: LabelledClips, words: np.ndarray) -> list[Example]:
    """In the order of the clips."""
    examples: dict[int, Example] = {}
    for word in progress(range(words.max() + 1), "Aligning"):
        members = np.flatnonzero(words == word)
        aligned = align_recordings([clips.recordings[member] for member in members], word)
        examples.update(zip(members, aligned, strict=True))
    return [examples[place] for place in range(len(words))]


def _learn_coder(
    clips: LabelledClips, examples: list[Example], n_jobs: int | None
) -> SparseClassifier:
    """The paper's classifier, whose x restores the word in `explain`."""
    rows = []
    for wave, example in zip(progress(clips.waves, "Making exemplars"), examples, strict=True):
        stop = (example.first_frame + example.n_frames) * STEP
        rows.append(log_mel(wave[max(example.first_frame * STEP, 0) : stop]).ravel())
    with collected_warnings():  # its advice is for tables
        return SparseClassifier(rule="paper", n_jobs=n_jobs).fit(np.array(rows), clips.labels)
