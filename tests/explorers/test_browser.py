"""What only a browser shows. Set SPARSE_MISSING_SCREENSHOTS to a folder to keep pictures."""

import pytest

from sparse_missing import read_table

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect


def test_recovery_follows_drags_and_typed_values_and_hints_when_reopened(open_notebook):
    notebook = open_notebook("02_why_sparse_recovery_works")
    hint = notebook.cell.locator(".sm-hint")
    expect(hint).to_have_count(1)
    expect(hint).to_be_hidden()
    expect(notebook.picture).to_be_in_viewport(ratio=0.9)
    notebook.screenshot("02")

    notebook.type("Mask density", "50")
    notebook.expect_status("5 atoms from 30 of 60 cells")
    notebook.type("Mask density", "80%")
    notebook.expect_status("Recovered: 5 atoms from 48 of 60 cells")
    before = notebook.drawn()
    notebook.drag("Atoms", 1)
    notebook.expect_status("Not recovered: 29 atoms")
    assert notebook.drawn() != before
    assert notebook.picture.count() == 1
    notebook.expect_no_traceback()

    notebook.save_and_reload()
    expect(hint).to_be_visible()
    expect(notebook.picture).to_be_visible()
    notebook.wait_for_kernel()
    notebook.run_first_cell()  # as the hint says
    notebook.type("Mask density", "20")
    notebook.expect_status("5 atoms from 12 of 60 cells")
    expect(hint).to_be_hidden()


def test_a_table_goes_from_a_failing_upload_to_saved_predictions(open_notebook, tmp_path):
    notebook = open_notebook("06_your_own_table")
    notebook.expect_status("Palmer penguins.*MaxEnt says")
    notebook.screenshot("06")
    notebook.drag("Mask density", 0)
    notebook.expect_status(r"MaxEnt says Adelie \(44%\)")

    # Its dates could be read either way, and it is past the 10 MB that a websocket usually takes.
    rows = [f"{1 + 8 * (row % 2)},{row};0{1 + row % 9}/03/2024;" for row in range(30)]
    lines = [row + kind for row, kind in zip(rows, ["$a$", "<b>"] * 15, strict=True)]
    padding = [" " * 100_000] * 110
    (tmp_path / "mine.csv").write_text("\n".join(["size;seen;kind", *lines, *padding]))
    notebook.upload("Upload a table", tmp_path / "mine.csv")
    notebook.expect_error("mine.csv.*dayfirst=")
    notebook.tab("One row")
    notebook.drag("Held-out row", 1)
    notebook.expect_error("mine.csv.*dayfirst=")
    expect(notebook.status).to_contain_text("Palmer penguins")

    notebook.tab("Data")
    notebook.type("dayfirst=", "True")
    notebook.expect_status("mine.csv.*30 rows and 3 columns")
    notebook.tab("One row")
    notebook.expect_status(r"Line \d+ is (\$a\$|<b>)\.")
    assert notebook.options("Hide") == ["size", "seen"]
    notebook.choose("Hide", ["size"])
    notebook.expect_status("Collect size next")
    expect(notebook.control("Mask density").locator("input")).to_have_value("50%")

    notebook.tab("New rows")
    notebook.type("or new rows' path", "later.csv")
    notebook.expect_error("later.csv")
    (notebook.folder / "later.csv").write_text("size;seen\n9,5;02/03/2024\n1,5;03/03/2024\n")
    notebook.control("or new rows' path").locator("input").press("Enter")
    notebook.expect_status("Predicted 2 rows of later.csv")
    notebook.click("Save")
    notebook.expect_status("Saved 2 rows")
    saved = read_table(notebook.folder / "predictions.xlsx", quiet=True)
    assert saved["prediction"].tolist() == ["<b>", "$a$"]

    (tmp_path / "mine.csv").write_text("\n".join(["size;seen;kind", *lines[:20]]))
    notebook.upload("Upload a table", tmp_path / "mine.csv")
    notebook.expect_status("20 rows and 3 columns")
    notebook.expect_no_traceback()
