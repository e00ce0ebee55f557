"""The table explorer, without a browser."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from uploads import uploaded

from sparse_missing import explore, read_table
from sparse_missing.explorers.controls import family

TABS = ["Data", "Gaps", "Compare", "Whole model", "One row", "New rows"]
ODD = ["$x^$", "<b>no</b>", "_hidden"]


def page(explorer):
    """The HTML of the tab on show."""
    explorer.set()
    members = family(explorer.widget.children[-len(TABS) + explorer.controls["tab"].index])
    return "".join(member.value for member in members if type(member).__name__ == "Html")


def clinic(n_rows=60):
    """Size decides the kind; the first row of each five lacks a weight."""
    rng = np.random.default_rng(0)
    is_big = np.arange(n_rows) % 3 == 0
    frame = pd.DataFrame(
        {
            "id": [f"{900 + row:06d}" for row in range(n_rows)],
            "size": (8 * is_big + rng.random(n_rows)).round(2),
            "weight": (is_big + rng.normal(size=n_rows)).round(2),
            "kind": np.where(is_big, "big", "small"),
        }
    )
    frame.loc[::5, "weight"] = np.nan
    return frame


def csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.fixture(scope="module")
def explorer():
    return explore(upload=[uploaded("clinic.csv", csv(clinic()))], tab="One row")


def test_the_row_on_show_is_named_by_its_line_and_its_id(explorer):
    verdict = explorer.set(row=4, hidden=[]).verdict
    line, row_id, kind = re.match(r"Line (\d+) \(id (\d+)\) is (\w+)", verdict).groups()
    in_file = csv(clinic()).decode().splitlines()[int(line) - 1].split(",")
    assert (in_file[0], in_file[-1]) == (row_id, kind)


def test_density_and_hide_agree_and_never_offer_the_target(explorer):
    assert [name for _, name in explorer.controls["hidden"].options] == ["id", "size", "weight"]
    assert explorer.set(hidden=["size"]).controls["density"].value == pytest.approx(2 / 3)
    assert "Collect size next: take it off Hide" in explorer.verdict
    result = explorer.set(density=0).result
    assert explorer.controls["hidden"].value == ("id", "size", "weight")
    assert result.maxent.probabilities["small"].iloc[0] == pytest.approx(2 / 3, abs=0.02)
    assert result.worth_collecting.idxmax() == "size"
    assert result.comparison["rows"].iloc[0] == 60
    assert result.gaps.loc["weight"].tolist() == [0.2, 0.2]


def test_a_real_gap_is_not_offered_for_revealing():
    frame = clinic().drop(columns="id")
    frame.loc[::2, "size"] = np.nan
    explorer = explore(frame, "kind")
    verdicts = [explorer.set(row=row).verdict for row in range(1, 9)]
    assert any("Collect size next: the table lacks it" in verdict for verdict in verdicts)
    assert not any("reveal" in verdict for verdict in verdicts)


def test_new_rows_are_saved_as_text_and_never_over_a_file(explorer, tmp_path):
    new = clinic(6).drop(columns="kind").assign(note="=1+1", prediction="é")
    path = tmp_path / "out.xlsx"
    path.write_text("mine")
    explorer.set(tab="New rows", new_upload=[uploaded("new.csv", csv(new))], save_as=str(path))
    explorer._new_rows_view.save_button.click()
    assert path.read_text() == "mine"
    assert "out-2.xlsx" in explorer.status.notice_line.value
    saved = read_table(tmp_path / "out-2.xlsx", quiet=True)
    assert saved["new prediction"].tolist() == clinic(6)["kind"].tolist()
    for name in ("id", "note", "prediction"):
        assert saved[name].tolist() == new[name].tolist()

    with pytest.raises(ValueError, match=r"lacks the columns \['size'\]"):
        explorer.set(new_rows=new.drop(columns="size"))
    explorer.set(new_rows=None, tab="One row")


def test_the_readers_advice_can_be_followed_in_the_explorer_and_in_code(tmp_path):
    frame = clinic().assign(seen=[f"{1 + row % 12:02d}/03/2024" for row in range(60)])
    frame.loc[0, "size"] = -99
    path = tmp_path / "dates.csv"
    path.write_bytes(csv(frame))
    explorer = explore()
    explorer.controls["path"].value = str(path)
    assert "dayfirst=" in explorer.verdict
    assert explorer.controls["tab"].value == "Data"
    explorer.controls["dayfirst"].box.value = "True"
    explorer.controls["missing"].box.value = "-99, UNK"
    assert explorer.verdict.startswith("60 rows and 5 columns")
    assert set(explorer.frame["seen"].dt.month) == {3}
    assert explorer.frame["size"].isna().sum() == 1
    in_code = explore(path, "kind", dayfirst=True, missing=[-99])
    pd.testing.assert_frame_equal(in_code.frame, explorer.frame)
    assert in_code.controls["dayfirst"].box.value == "True"


def test_groups_stay_out_of_training_and_left_out_columns_out_of_the_model():
    frame = clinic(90).assign(patient=np.arange(90) // 3).drop(columns="id")
    explorer = explore(frame, "kind", tab="Gaps")
    assert "choose it under Groups" in explorer.verdict
    explorer.set(groups="patient", leave_out=["size"], tab="One row")
    assert "Groups" not in explorer.verdict
    result = explorer.result
    assert result.row.columns.tolist() == ["weight"]
    patient = frame.loc[result.row.index[0], "patient"]
    assert patient not in frame.loc[result.sparse.exemplars["exemplar"], "patient"].tolist()
    held_out = {explorer.set(row=row).result.row.index[0] for row in (1, 2, 3)}
    assert frame.loc[list(held_out), "patient"].nunique() == 1


def test_choosing_no_groups_again_leaves_the_list_readable():
    groups = explore(clinic(), groups="id", leave_out="size").controls["groups"]
    groups.index = 0
    assert (groups.value, groups.label) == (None, "none")


def test_reading_the_frame_at_once_leaves_the_screen_up_to_date():
    explorer = explore(tab="Data").set()
    explorer.controls["upload"].value = (uploaded("clinic.csv", csv(clinic())),)
    assert explorer.frame.shape == (60, 4)
    assert "clinic.csv" in explorer.status.verdict_line.value


def test_rows_with_no_target_are_predicted_whatever_the_columns_types():
    frame = clinic().assign(seen=pd.date_range("2024", periods=60), paid=[True, False] * 30)
    frame = frame.astype({"kind": "category"}).set_axis(range(6), axis=1).set_index(0)
    truth = frame[3].head(6).tolist()
    frame.iloc[:6, 2] = None
    explorer = explore(frame, 3, density=0.5)
    assert explorer.verdict.startswith("Row 0009")
    for column in (4, 5):
        assert explorer.set(tab="Whole model", column=column).figure.axes[0].lines
    assert re.findall("<tr><td>(\\w+)", page(explorer.set(tab="New rows"))) == truth


def test_every_tab_shows_users_text_as_typed():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(45, 3)) + np.arange(45)[:, None] % 3, columns=ODD)
    frame = frame.mask(rng.random(frame.shape) < 0.2).assign(**{"$y$": ODD * 15})
    explorer = explore(frame, "$y$", new_rows=frame.head(), hidden=ODD[:1])
    for tab in TABS:
        html = page(explorer.set(tab=tab)) + explorer.status.verdict_line.value
        assert "<b>no" not in html
        assert tab == "Compare" or "&lt;b&gt;no&lt;/b&gt;" in html
        explorer.figure.savefig(io.BytesIO())


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "size"}, "holds measurements"),
        ({"target": "id"}, "a class with two rows"),
        ({"groups": "kind"}, "both the target and the groups"),
        ({"leave_out": ["id", "size", "weight"]}, "No column is left"),
        ({"target": "colour"}, "choose from .*'weight'"),
    ],
)
def test_choices_that_cannot_work_say_why(choices, message):
    with pytest.raises(ValueError, match=message):
        explore(clinic(), **choices).set()


def test_a_column_hidden_in_the_demo_is_not_hidden_in_the_users_table():
    rows = [f"{'mf'[row % 2]},{row % 7},{'ab'[row % 2]}" for row in range(30)]
    upload = uploaded("mine.csv", "\n".join(["sex,dose,arm", *rows]).encode())
    explorer = explore(hidden=["sex"], tab="Data").set(upload=[upload])
    assert explorer.controls["density"].value == 1
    assert explorer.result.row["sex"].notna().all()
