"""What only a browser shows. Set SPARSE_MISSING_SCREENSHOTS to a folder to keep pictures."""


def test_recovery_follows_drags_and_typed_values_and_hints_when_reopened(open_notebook):
    notebook = open_notebook("02_why_sparse_recovery_works")
    hint = notebook.cell.locator(".sm-hint")
    assert hint.count() == 1
    assert not hint.is_visible()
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
