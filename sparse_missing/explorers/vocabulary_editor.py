"""The part of the recordings explorer that gathers, shows and saves the words."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from ..speech.audio import read_example
from ..speech.corpus import Corpus
from . import controls, markup
from .base import Explorer, State
from .layout import Tab
from .microphone import Microphone, Recording, typed_path, uploaded
from .outputs import Html
from .recordings_view import words_table
from .vocabulary import (
    UNLABELLED_ADVICE,
    Collection,
    CollectionSource,
    Part,
    count,
    folder_part,
    keep_take,
)

_MOST_SKIPS_LISTED = 50


class VocabularyEditor(Explorer):
    """An explorer whose data is a `Vocabulary`. The tab "Words" follows the first of `tabs`."""

    source: CollectionSource

    def __init__(
        self,
        source: Corpus | str | os.PathLike | None,
        named: dict[str, Any],
        tabs: Sequence[Tab],
        **values: Any,
    ) -> None:
        sources = {
            "layout": controls.text_box("Layout", "as the names suggest", "250px"),
            "folder": controls.path_box("Folder", "or a zip; put ; between several", "420px"),
            "upload": controls.upload("Upload clips or zips", multiple=True),
        }
        takes = {
            "word": controls.text_box("Word", "to add takes of", "190px"),
            "microphone": Microphone(),
            "takes_upload": controls.upload("Upload takes", multiple=True),
        }
        saving = {
            "save_as": controls.text_box("Save as", width="190px", value="words.zip"),
            "overwrite": controls.tick("Replace", False),
        }
        undo = controls.button("Undo")
        save = controls.button("Save")
        self._words = Html()
        above = controls.row(sources["folder"], sources["upload"], sources["layout"])
        editing = controls.row(*takes.values(), undo, *saving.values(), save)
        words_tab = Tab("Words", self._show_words, [editing, self._words])

        collection = Collection()
        if isinstance(source, Corpus):
            collection = Collection(folders=(Part(source.name, lambda layout: source),))
        elif source is not None:
            values["folder"] = os.fspath(source)
        super().__init__(
            sources | takes | saving | named,
            [above],
            [tabs[0], words_tab, *tabs[1:]],
            CollectionSource(collection, None),
            **values,
        )
        self.on_click(undo, VocabularyEditor._undo)
        self.on_click(save, VocabularyEditor._save)

    def _moved(self, name: str) -> None:
        value = self.controls[name].value
        if name == "layout":
            self._open(self.source.collection, self.source.earlier)
        elif name == "folder":
            self._add(replace(self.source.history[-1], typed=value, folders=_folder_parts(value)))
        elif name == "upload" and value:
            self._add_uploads([uploaded(file) for file in value])
        elif name in ("microphone", "takes_upload") and value:
            self._add_takes(name, value)

    def _take_over(self, earlier: Self, source: CollectionSource) -> None:
        self.controls["layout"].value = earlier.controls["layout"].value
        self._open(source.collection, source.earlier)
        self._outdate()

    def _add(self, collection: Collection) -> None:
        self._open(collection, self.source.history)

    def _open(self, collection: Collection, earlier: Sequence[Collection]) -> None:
        layout = typed_path(self.controls["layout"].value.removeprefix("layout="))
        self.controls["folder"].value = collection.typed
        self.load(CollectionSource(collection, layout or None, earlier))

    def _add_uploads(self, files: list[Recording]) -> None:
        latest = self.source.history[-1]
        self._add(latest.with_uploads(files))
        changed = [
            file for file in files if latest.uploads.get(file.name, file.source) != file.source
        ]
        if changed:
            replaced = count(len(changed), "upload")
            self.status.notify(f"Replaced {replaced} of the same name. {UNLABELLED_ADVICE}")

    def _add_takes(self, name: str, value: Any) -> None:
        """A bad take is no change of state, so its error is a notice, which stays."""
        word = self.controls["word"].value.strip()
        try:
            if not word:
                raise ValueError("Type the word first, and then record or upload its takes.")
            if name == "microphone":
                path, wave = keep_take(word, value)
                waves = {path: wave}
                notice = f"Added a take of “{word}”, and kept a copy as {path}."
            else:
                files = map(uploaded, value)
                waves = {file.name: read_example(file.source, name=file.name) for file in files}
                notice = f"Added {count(len(waves), 'take')} of “{word}”."
        except (ValueError, OSError) as error:
            self.status.notify(f"Nothing was added. {error}", is_error=True)
            return
        self._add(self.source.history[-1].with_takes(word, waves))
        self.status.notify(notice)

    def _undo(self) -> str:
        if not self.source.earlier:
            return "There is nothing to undo."
        *earlier, previous = self.source.earlier
        self._open(previous, earlier)
        return "Took out what was last added."

    def _save(self) -> str:
        if self.error or self.work.running:
            raise ValueError("Nothing was saved: the words on show are out of date.")
        path = Path(typed_path(self.controls["save_as"].value) or "words.zip").expanduser()
        if path.suffix.lower() != ".zip":
            path = path.with_name(f"{path.name}.zip")
        corpus = self.source.read().corpus
        try:
            corpus.save(path, overwrite=self.controls["overwrite"].value)
        except FileExistsError:
            raise ValueError(f"{path} exists. Give another name, or tick Replace.") from None
        self.controls["overwrite"].value = False
        clips = count(len(corpus), "clip")
        return f"Saved {clips} as {path.resolve()}. To load them, type that under Folder."

    def _show_words(self, state: State) -> str:
        corpus = state.data.corpus
        notes = [*corpus.notes, *corpus.skipped[:_MOST_SKIPS_LISTED]]
        table = self.work.keep("words", None, lambda: words_table(corpus))
        self._words.show(table, markup.notes(notes))
        found = [
            count(len(set(corpus.labels)), "word"),
            count(len(set(corpus.speakers)), "speaker"),
            count(len(corpus), "clip"),
        ]
        skipped = f" Skipped {count(len(corpus.skipped), 'file')}." if corpus.skipped else ""
        return f"{', '.join(found)}.{skipped}"


def _folder_parts(text: str) -> tuple[Part, ...]:
    is_one_path = os.path.exists(typed_path(text))  # noqa: PTH110  (Path raises on long names)
    paths = map(typed_path, [text] if is_one_path else text.split(";"))
    return tuple(folder_part(Path(path).name or path, path) for path in paths if path)
