"""The data that ships with the package, and real speech to download."""

import hashlib
import io
import os
import tarfile
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from .speech.corpus import Corpus

NOISES = ("babble", "train", "car", "pink", "white")
FSDD_URL = (
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/refs/tags/v1.0.10.tar.gz"
)
FSDD_FILE = "fsdd-v1.0.10.tar.gz"
# Of the recordings' names and bytes. GitHub does not promise the archive's own bytes.
FSDD_DIGEST = "0fbe6612aaa20a80ef4371894a46e060038337a518fe3d4728cb7eee7caa013c"
_TIMEOUT_SECONDS = 5


def _bundled(name: str) -> io.BytesIO:
    return io.BytesIO((files("sparse_missing.data") / name).read_bytes())


def load_mushroom() -> pd.DataFrame:
    """UCI Mushroom in UCI's row order: `class`, then the 22 attributes."""
    return pd.read_csv(
        _bundled("mushroom.csv"), dtype="category", keep_default_na=False, na_values=""
    )


def load_penguins() -> pd.DataFrame:
    """Palmer penguins: 344 birds of three `species`, with a few gaps."""
    return pd.read_csv(_bundled("penguins.csv"))


@cache
def load_synthetic_digits() -> "Corpus":
    """1,440 synthetic spoken digits. Training never hears the nine test voices."""
    from .speech.audio import read_audio
    from .speech.corpus import Corpus

    index = pd.read_csv(_bundled("digits.csv"))
    sound = read_audio(_bundled("digits.flac").getvalue(), longest=np.inf)
    sound.flags.writeable = False
    return Corpus(
        "synthetic digits",
        np.split(sound, index["samples"].cumsum().to_numpy()[:-1]),
        index["label"].to_numpy(str),
        index["speaker"].to_numpy(str),
        index["take"].to_numpy(),
        (index["split"] == "test").to_numpy(),
    )


@cache
def load_noise(name: str) -> np.ndarray:
    """One of `NOISES`, at 8 kHz. "train" is a recording; the others are synthetic."""
    from .speech.audio import read_audio
    from .speech.mixing import make_noise

    if name not in NOISES:
        raise ValueError(f"name must be one of {NOISES}, not {name!r}.")
    if name == "train":
        noise = read_audio(_bundled("train_noise.flac").getvalue(), longest=np.inf)
    else:
        noise = make_noise(
            name, words=load_synthetic_digits().train.waves if name == "babble" else ()
        )
    noise.flags.writeable = False
    return noise


def load_fsdd(cache_folder: str | os.PathLike | None = None) -> "Corpus":
    """The Free Spoken Digit Dataset (CC BY-SA 4.0): 3,000 words from six speakers.

    Takes 0 to 4 are its test words. It is read from the folder that `SPARSE_MISSING_DATA` names,
    if that holds the archive or `recordings/`; otherwise it is downloaded once (16 MB).
    """
    from .speech.corpus import read_clips

    folder = os.environ.get("SPARSE_MISSING_DATA")
    local = [Path(folder) / name for name in (FSDD_FILE, "recordings")] if folder else []
    source = next((path for path in local if path.exists()), None) or _download_fsdd(cache_folder)
    recordings = _recordings(source)
    if digest(recordings) != FSDD_DIGEST:
        if source not in local:
            source.unlink()
        raise ValueError(
            f"{source} does not hold the 3,000 recordings of FSDD v1.0.10. "
            + ("Replace it." if source in local else "It was deleted: try again.")
        )
    corpus = read_clips(sorted(recordings.items()), "FSDD")
    return replace(corpus, is_test=corpus.takes < 5)


def digest(recordings: dict[str, bytes]) -> str:
    total = hashlib.sha256()
    for name, content in sorted(recordings.items()):
        total.update(name.encode() + hashlib.sha256(content).digest())
    return total.hexdigest()


def _recordings(source: Path) -> dict[str, bytes]:
    if source.is_dir():
        return {path.name: path.read_bytes() for path in source.glob("*.wav")}
    found = {}
    try:
        with tarfile.open(source) as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                if path.match("recordings/*.wav") and (file := archive.extractfile(member)):
                    found[path.name] = file.read()
    except (tarfile.TarError, EOFError, OSError):
        return {}
    return found


def _download_fsdd(cache_folder: str | os.PathLike | None) -> Path:
    import pooch

    from .runtime.progress import progress_counter

    folder = Path(cache_folder or pooch.os_cache("sparse_missing"))
    if (folder / FSDD_FILE).exists():
        return folder / FSDD_FILE
    try:
        with progress_counter("Downloading FSDD") as advance:
            bar = SimpleNamespace(update=advance, reset=lambda: None, close=lambda: None)
            fetch = pooch.HTTPDownloader(progressbar=bar, timeout=_TIMEOUT_SECONDS)
            # Unlike retrieve(), a Pooch does not print the hash of an archive that has none.
            return Path(
                pooch.Pooch(folder, "", {FSDD_FILE: None}, {FSDD_FILE: FSDD_URL}).fetch(
                    FSDD_FILE, downloader=fetch
                )
            )
    except OSError as error:
        raise ConnectionError(
            f"FSDD could not be downloaded ({type(error).__name__}). Save {FSDD_URL} as "
            f"{FSDD_FILE} in a folder, and set SPARSE_MISSING_DATA to that folder."
        ) from None
