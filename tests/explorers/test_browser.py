"""JupyterLab in Chromium. Set SPARSE_MISSING_SCREENSHOTS to a folder to keep pictures."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
PATIENCE = 60_000


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The address of `sparse-missing lab`, with none of the user's own settings."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-c",
        "from sparse_missing.cli import main; main()",
        "lab",
        str(home / "work"),
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--port-retries=0",
        f"--IdentityProvider.token={token}",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    settings = home / "CONFIG" / "lab" / "user-settings" / "@jupyterlab" / "apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, env=os.environ | folders, stderr=log) as server,
    ):
        try:
            while "is running at" not in (home / "log").read_text():
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/lab/workspaces/{{0}}/tree/{{0}}.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


class Notebook:
    def __init__(self, page, address):
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        page.get_by_text("| Idle").wait_for()
        page.locator(".jp-CodeCell .jp-InputPrompt").first.click()
        page.keyboard.press("Control+Enter")
        self.page, self.cell = page, page.locator(".jp-CodeCell").first
        self.status = self.cell.locator(".tex2jax_ignore")
        self.picture = self.cell.locator("img")
        self.status.wait_for()
        playwright.expect(self.cell.locator(".jp-InputPrompt")).to_have_text(
            "[1]:", timeout=PATIENCE
        )

    def drag(self, label, share):
        slider = self.cell.locator(".widget-slider", has_text=label)
        slider.locator(".noUi-handle").hover()
        track = slider.locator(".noUi-base").bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=6)
        self.page.mouse.up()

    def drawn(self):
        return self.picture.evaluate(
            "async image => new Uint8Array(await (await fetch(image.src)).arrayBuffer()).join()"
        )

    def expect_status(self, pattern):
        playwright.expect(self.status).to_contain_text(re.compile(pattern), timeout=PATIENCE)


@pytest.mark.parametrize(
    ("name", "slider", "share", "verdict"),
    [
        ("01_noisy_digits", "SNR", 10 / 45, "Heard “5” from [12]\\d% .* right"),
        ("02_why_sparse_recovery_works", "Atoms", 1, "Not recovered: 29 atoms"),
        ("04_maximum_entropy", "Hybrid", 1, "C1 4.66%.*hybrid 4.66%"),
        ("05_your_own_recordings", "SNR", 1, "Listening|No test clip is wrong"),
        ("06_your_own_table", "Mask density", 0, "MaxEnt says Adelie \\(44%\\)"),
    ],
)
def test_dragging_a_slider(lab, browser, tmp_path, name, slider, share, verdict):
    with browser.new_page(viewport={"width": 1366, "height": 900}) as page:
        notebook = Notebook(page, lab.format(name))
        said, drawn = notebook.status.inner_text(), notebook.drawn()
        notebook.drag(slider, share)
        notebook.expect_status(verdict)
        assert notebook.status.inner_text() != said
        assert hash(notebook.drawn()) != hash(drawn)
        assert notebook.picture.count() == 1
        if folder := os.environ.get("SPARSE_MISSING_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}.png"))
        if name == "06_your_own_table":
            padding = (" " * 100_000 + "\n") * 110  # past the 10 MB that a websocket usually takes
            (tmp_path / "mine.csv").write_text("size;kind\n" + "1,5;$a$\n9,5;<b>\n" * 15 + padding)
            with page.expect_file_chooser() as chooser:
                notebook.cell.get_by_text("Upload a table").click()
            chooser.value.set_files(tmp_path / "mine.csv")
            notebook.expect_status(r"Row \d+ is (\$a\$|<b>)\..*30 rows, 2 columns")
        assert "Error" not in notebook.cell.locator(".jp-OutputArea").inner_text()
        assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()
