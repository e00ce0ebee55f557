"""Sound from the user: the browser's microphone, an upload or a path."""

from functools import cached_property
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets

from ..speech.audio import RATE, read_audio, read_blocks
from . import controls

_OPENING_BLOCKS = 12  # two minutes, which is plenty of a noise


class Microphone(anywidget.AnyWidget):
    """`value` is the bytes of the last file that it recorded."""

    _esm = files(__package__).joinpath("microphone.js").read_text("utf-8")
    value = traitlets.Any()

    def __init__(self) -> None:
        super().__init__()
        self.on_msg(_receive)


def _receive(microphone: Microphone, _content: Any, buffers: list[Any]) -> None:
    microphone.value = bytes(buffers[0])


class Recording:
    """A file with a name. Each one is new to an explorer, so a mended file is read again."""

    def __init__(self, name: str, source: Any) -> None:
        self.name = name
        self.source = source

    def __str__(self) -> str:
        return self.name

    @cached_property
    def opening(self) -> np.ndarray:
        blocks = islice(read_blocks(self.source, name=self.name), _OPENING_BLOCKS)
        return read_audio(np.concatenate(list(blocks)), RATE, name=self.name, longest=np.inf)


class RecordingPicker:
    """Three ways to give one recording. The state has the latest, as `<prefix>_recording`."""

    def __init__(self, prefix: str, hint: str) -> None:
        self._path = controls.path_box("File", hint, "300px")
        self._upload = controls.upload("Upload a recording")
        self._microphone = Microphone()
        self._latest = controls.held_value()
        self.row = controls.row(self._path, self._upload, self._microphone, self._latest)
        self.named = {
            f"{prefix}_file": self._path,
            f"{prefix}_upload": self._upload,
            f"{prefix}_microphone": self._microphone,
            f"{prefix}_recording": self._latest,
        }

    def follow(self, control: Any) -> None:
        """Take the recording from this control, if it is one of the three."""
        if control is self._path:
            path = typed_path(control.value)
            self._latest.value = Recording(Path(path).name, path) if path else None
        elif control is self._upload and control.value:
            self._latest.value = uploaded(control.value[0])
            self._path.value = ""
        elif control is self._microphone:
            self._latest.value = Recording("The recording", control.value)
            self._path.value = ""


def uploaded(file: dict[str, Any]) -> Recording:
    return Recording(file["name"], bytes(file["content"]))


def typed_path(text: str) -> str:
    """A file manager copies a path with quotes around it."""
    return text.strip().strip("\"'")
