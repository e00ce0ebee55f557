"""What becomes of the user's data when an explorer's cell is run again."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from sounds import spoken
from uploads import uploaded

from sparse_missing import explore, speech
from sparse_missing.explorers import RecordingsExplorer


@pytest.fixture
def run_cell():
    """Runs code as one and the same cell, and returns the explorer that it shows."""
    shell = InteractiveShell.instance(user_ns={"explore": explore, "Words": RecordingsExplorer})
    shell.parent_header = {"metadata": {"cellId": "first"}}

    def run_cell(code):
        shell.run_cell(f"shown = {code}\nshown", store_history=True).raise_error()
        return shell.user_ns["shown"]

    yield run_cell
    InteractiveShell.clear_instance()


def test_an_uploaded_table_stays_with_its_options_until_the_code_changes(run_cell):
    rows = [f"{'ab'[row % 2]},{row % 7 or -99},{'xyz'[row % 3]}" for row in range(30)]
    upload = uploaded("mine.csv", "\n".join(["arm,dose,site", *rows]).encode())
    run_cell("explore(tab='Data')").set(upload=[upload]).set(missing=[-99], target="arm")
    for _ in range(2):
        again = run_cell("explore(tab='Data')")
        assert again.frame["dose"].isna().sum() == 5
        assert set(again.study.y) == {"a", "b"}
        assert again.controls["missing"].value == [-99]
        assert "Kept mine.csv" in again.status.notice_line.value
    assert "species" in run_cell("explore(tab='Gaps')").frame


def test_uploaded_words_stay(run_cell):
    takes = {f"{word}_ann_1.wav": spoken(pitch) for pitch, word in enumerate(["go", "up"])}
    uploads = [uploaded(name, speech.wav_bytes(wave)) for name, wave in takes.items()]
    uploads += [{**upload, "name": upload["name"].replace("1", "2")} for upload in uploads]
    run_cell("Words(tab='Words')").set(upload=uploads)
    assert run_cell("Words(tab='Words')").verdict.startswith("2 words")
