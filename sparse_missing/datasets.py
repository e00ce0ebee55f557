"""The data that ships with the package, and real speech to download."""

import hashlib
import io
import os
import tarfile
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .runtime.progress import progress_counter
from .runtime.threads import map_threads

if TYPE_CHECKING:
    from .speech.corpus import Corpus

NOISES = ("babble", "train", "car", "pink", "white")
FSDD_URL = (
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/refs/tags/v1.0.10.tar.gz"
)
FSDD_FILE = "fsdd-v1.0.10.tar.gz"
# Of the recordings' names and bytes. GitHub does not promise the archive's own bytes.
FSDD_DIGEST = "0fbe6612aaa20a80ef4371894a46e060038337a518fe3d4728cb7eee7caa013c"
_FSDD_TEST_TAKES = 5  # the first of each word and speaker, as its authors ask
_TIMEOUT_SECONDS = 5  # with no network, say so soon
_CHUNK_BYTES = 2**16  # between looks for an interrupt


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
        waves=_split_waves(sound, index["samples"].to_numpy()),
        labels=index["label"].to_numpy(str),
        speakers=index["speaker"].to_numpy(str),
        takes=index["take"].to_numpy(),
        is_test=(index["split"] == "test").to_numpy(),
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
    elif name == "babble":
        noise = make_noise(name, words=load_synthetic_digits().train.waves)
    else:
        noise = make_noise(name)
    noise.flags.writeable = False
    return noise


def load_fsdd(cache_folder: str | os.PathLike | None = None) -> "Corpus":
    """The Free Spoken Digit Dataset (CC BY-SA 4.0): 3,000 words from six speakers.

    Takes 0 to 4 are its test words. It is read from the folder that `SPARSE_MISSING_DATA` names,
    if that holds the archive or `recordings/`; otherwise it is downloaded once (16 MB).
    """
    from .speech.cache import cached_arrays
    from .speech.corpus import Corpus

    local = _local_fsdd()
    source = local or _download_fsdd(cache_folder)
    key = (FSDD_DIGEST, _file_stamps(source))
    decoded = cached_arrays("fsdd", key, lambda: _decode_fsdd(source, is_download=not local))
    file_names = decoded["files"].tolist()
    labels, speakers, takes = np.array([Path(file).stem.split("_") for file in file_names]).T
    return Corpus(
        "FSDD",
        waves=_split_waves(decoded["samples"].astype(float), decoded["lengths"]),
        labels=np.array(labels.tolist()),
        speakers=speakers,
        takes=takes.astype(int),
        is_test=takes.astype(int) < _FSDD_TEST_TAKES,
        files=file_names,
    )


def digest(recordings: dict[str, bytes]) -> str:
    total = hashlib.sha256()
    for name, content in sorted(recordings.items()):
        total.update(name.encode() + hashlib.sha256(content).digest())
    return total.hexdigest()


def _split_waves(samples: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    return np.split(samples, np.cumsum(lengths)[:-1])


def _local_fsdd() -> Path | None:
    folder = os.environ.get("SPARSE_MISSING_DATA")
    paths = [Path(folder, FSDD_FILE), Path(folder, "recordings")] if folder else []
    return next((path for path in paths if path.exists()), None)


def _file_stamps(source: Path) -> list[tuple[str, int, int]]:
    """What changes when a file does, so that unchanged ones are verified and decoded only once."""
    paths = sorted(source.glob("*.wav")) if source.is_dir() else [source]
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def _decode_fsdd(source: Path, is_download: bool) -> dict[str, np.ndarray]:
    from .speech.audio import read_audio

    recordings = _recordings(source)
    if digest(recordings) != FSDD_DIGEST:
        advice = "Replace it."
        if is_download:
            source.unlink()
            advice = "It was deleted: try again."
        raise ValueError(f"{source} does not hold the 3,000 recordings of FSDD v1.0.10. {advice}")
    names = sorted(recordings)
    waves = map_threads(
        lambda name: read_audio(recordings[name], name=name), names, 1, "Reading FSDD"
    )
    return {
        "files": np.array(names),
        "lengths": np.array([len(wave) for wave in waves]),
        "samples": np.concatenate(waves, dtype=np.float32),  # exact, for 16-bit recordings
    }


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

    folder = Path(cache_folder or pooch.os_cache("sparse_missing"))
    if (folder / FSDD_FILE).exists():
        return folder / FSDD_FILE
    # Unlike retrieve(), a Pooch does not print the hash of an archive that has none.
    store = pooch.Pooch(folder, "", registry={FSDD_FILE: None}, urls={FSDD_FILE: FSDD_URL})
    try:
        return Path(store.fetch(FSDD_FILE, downloader=_download))
    except OSError as error:
        raise ConnectionError(
            f"FSDD could not be downloaded ({type(error).__name__}). Save {FSDD_URL} as "
            f"{FSDD_FILE} in a folder, and set SPARSE_MISSING_DATA to that folder."
        ) from None


def _download(url: str, path: str, store: object) -> None:
    """A downloader for pooch, under the package's own progress bar."""
    import requests

    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        n_bytes = int(response.headers.get("content-length", 0)) or None
        with (
            Path(path).open("wb") as file,
            progress_counter("Downloading FSDD", n_bytes) as advance,
        ):
            for chunk in response.iter_content(_CHUNK_BYTES):
                file.write(chunk)
                advance(len(chunk))
