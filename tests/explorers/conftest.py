"""One JupyterLab and one Chromium for the whole run."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import pytest

from sparse_missing import datasets, speech

QUIET_LAB = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port-retries=0",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
SETTINGS = {
    "apputils-extension/notification": '{"fetchNews": "false"}',
    "apputils-extension/themes": '{"adaptive-theme": true}',
    "notebook-extension/tracker": '{"windowingMode": "none"}',
}


class Lab(NamedTuple):
    address: str
    token: str
    folder: os.PathLike


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """`sparse-missing lab`, with none of the user's own settings."""
    home = tmp_path_factory.mktemp("lab")
    for name, text in SETTINGS.items():
        path = home / "CONFIG/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    command = [sys.executable, "-c", "from sparse_missing.cli import main; main()", "lab"]
    command += [home / "work", f"--port={port}", f"--IdentityProvider.token={token}", *QUIET_LAB]
    log_path = home / "log"
    with (
        log_path.open("w") as log,
        subprocess.Popen(command, env=os.environ | folders, stderr=log) as server,
    ):
        try:
            while "is running at" not in log_path.read_text():
                assert server.poll() is None, log_path.read_text()
                time.sleep(0.1)
            yield Lab(f"http://127.0.0.1:{port}", token, home / "work")
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def microphone_file(tmp_path_factory):
    """What Chromium's microphone hears, in a loop: a synthetic "5", between pauses."""
    words = datasets.load_synthetic_digits().test
    word = words.waves[np.flatnonzero(words.labels == "5")[0]]
    path = tmp_path_factory.mktemp("microphone") / "microphone.wav"
    path.write_bytes(speech.wav_bytes(np.pad(word, (4000, 12000))))
    return path


@pytest.fixture(scope="session")
def browser(microphone_file):
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    options = [
        "--disable-quic",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_file}",
    ]
    with playwright.sync_playwright() as driver:
        chrome = driver.chromium.launch(executable_path=chromium, args=options)
        # One context, so that JupyterLab's scripts are fetched and compiled once.
        yield chrome.new_context(viewport={"width": 1366, "height": 768})


@pytest.fixture
def open_notebook(browser, lab):
    """Opens a notebook by its name, and runs its first cell unless `run` is false."""
    from lab import Notebook

    def open_notebook(name, run=True):
        page = browser.new_page()
        workspace = secrets.token_hex(4)
        page.goto(f"{lab.address}/lab/workspaces/{workspace}/tree/{name}.ipynb?token={lab.token}")
        notebook = Notebook(page, lab.folder)
        notebook.wait_for_kernel()
        if run:
            notebook.run_first_cell()
        return notebook

    yield open_notebook
    for page in browser.pages:
        page.close()
    sessions = f"{lab.address}/api/sessions"
    headers = {"Authorization": f"token {lab.token}"}
    for session in browser.request.get(sessions, headers=headers).json():
        browser.request.delete(f"{sessions}/{session['id']}", headers=headers)
