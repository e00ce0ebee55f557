"""A notebook in JupyterLab, driven as a user would drive it."""

import os
import re
from pathlib import Path

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

PATIENCE_MS = 90_000  # the first run on a machine compiles the solver


class Notebook:
    """The page, and the explorer in its first code cell."""

    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.cell = page.locator(".jp-CodeCell").first
        self.status = self.cell.locator(".sm-status")
        self.picture = self.cell.locator("img:visible")
        page.set_default_timeout(PATIENCE_MS)

    def wait_for_kernel(self):
        self.page.get_by_text("| Idle").wait_for()

    def run_first_cell(self):
        self.cell.locator(".jp-InputPrompt").click()
        self.page.keyboard.press("Control+Enter")
        self.status.wait_for()
        self._wait_for_cell(self.cell)

    def _menu(self, title, command):
        self.page.get_by_role("menuitem", name=title, exact=True).click()
        self.page.locator(f".lm-Menu-item[data-command='{command}']").click()

    def save_and_reload(self):
        def is_saved(answer):
            return "/api/contents/" in answer.url and answer.request.method == "PUT"

        with self.page.expect_response(is_saved):
            self._menu("File", "docmanager:save")
        self.page.reload()
        self.cell.locator(".jp-OutputArea-child").first.wait_for()

    def _wait_for_cell(self, cell):
        prompt = cell.locator(".jp-InputPrompt")
        expect(prompt).to_have_text(re.compile(r"\[\d+\]:"), timeout=PATIENCE_MS)

    def control(self, label):
        """The visible control whose label starts with this text."""
        caption = self.page.locator(".widget-label", has_text=re.compile(f"^{re.escape(label)}"))
        controls = self.cell.locator(":is(.sm-scale, .widget-inline-hbox):visible", has=caption)
        return controls.first

    def drag(self, label, share):
        slider = self.control(label)
        slider.locator(".noUi-handle").hover()
        track = slider.locator(".noUi-base").bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=6)
        self.page.mouse.up()

    def type(self, label, text):
        box = self.control(label).locator("input")
        box.fill(str(text))
        box.press("Enter")

    def choose(self, label, option):
        """One option, or a list of them."""
        self.control(label).locator("select").select_option(label=option)

    def options(self, label):
        texts = self.control(label).locator("option").all_inner_texts()
        return [text.replace("\xa0", " ").replace("\u200b", "") for text in texts]

    def click(self, label):
        self.cell.locator("button:visible", has_text=label).first.click()

    def tab(self, title):
        self.cell.locator(".sm-tabs button", has_text=title).click()

    def upload(self, label, paths):
        with self.page.expect_file_chooser() as chooser:
            self.click(label)
        chooser.value.set_files(paths)

    def drawn(self):
        """A fingerprint of the picture on show."""
        fetch = "async image => new Uint8Array(await (await fetch(image.src)).arrayBuffer()).join()"
        return hash(self.picture.first.evaluate(fetch))

    def expect_status(self, pattern):
        """The verdict matches, and is neither out of date nor followed by more work."""
        expect(self.status).to_contain_text(re.compile(pattern), timeout=PATIENCE_MS)
        self.expect_settled()
        expect(self.status).to_contain_text(re.compile(pattern))

    def expect_settled(self):
        unsettled = self.cell.locator(".sm-explorer.sm-stale, .sm-waiting progress")
        expect(unsettled).to_have_count(0, timeout=PATIENCE_MS)

    def expect_error(self, pattern):
        """The error shows, over results that look out of date."""
        error = self.status.locator(".sm-error").first
        expect(error).to_contain_text(re.compile(pattern), timeout=PATIENCE_MS)
        expect(self.cell.locator(".sm-explorer.sm-stale")).to_have_count(1)

    def expect_no_traceback(self):
        errors = self.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        assert not errors.count(), errors.all_inner_texts()

    def screenshot(self, name):
        """Kept only if SPARSE_MISSING_SCREENSHOTS names a folder."""
        if folder := os.environ.get("SPARSE_MISSING_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))
