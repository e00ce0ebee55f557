"""Headers, quotes and lines."""

import re

import pytest
from table_files import cells, read, said

from sparse_missing.tables import UnclearError, read_file

BODY = "".join(f"Land {row},{row}.25,{row}.5,{row}.75,{row}\n" for row in range(8))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("land,2019,2020,2021,2022", "land,2019,2020,2021,2022"),
        ("land,1/22/20,1/23/20,1/24/20,1/25/20", "land,1/22/20,1/23/20,1/24/20,1/25/20"),
        (",a,b,c,d", "x1,a,b,c,d"),
        ("a,a,a.1,b,", "a,a.2,a.1,b,x5"),
        ("#,a,b,c,d", "#,a,b,c,d"),
        (",Old,,New,\nland,n,%,n,%", "land,Old n,Old %,New n,New %"),
        ("land,2019,,2020,\n,n,%,n,%", "land,2019 n,2019 %,2020 n,2020 %"),
        (",A,,,\n,Old,,New,\nland,n,m,n,m", "land,A Old n,A Old m,A New n,A New m"),
        ('l,a,b,c,d\nL?,A?,B?,C?,D?\n{"i":1},{"i":2},{"i":3},{"i":4},{"i":5}', "l,a,b,c,d"),
    ],
)
def test_names(header, names):
    frame = read(f"{header}\n{BODY}")
    assert list(frame) == names.split(",")
    assert frame.iloc[:, -1].tolist() == list(range(8))


@pytest.mark.parametrize("first", ["Ann,refused,refused,1,2", "Ann,<0.5,<0.1,NA,?", "Ann,,,,"])
def test_an_odd_first_row_is_data(first):
    assert len(read(f"l,a,b,c,d\n{first}\n{BODY}")) == 9


@pytest.mark.parametrize("above", ["", "# one two\n#\n", "A title\n\n"])
def test_the_hint_for_a_header_of_numbers_works(above):
    text = above + "7,3,5\n" + "1,2,3\n" * 5
    line = int(re.search(r"header=(\d+)", said(read(text)))[1])
    assert list(read(text, header=line)) == ["7", "3", "5"]


def test_a_comment_may_name_the_columns():
    assert list(read("# readings\n# year  ppm\n1990  350.25\n1991  351.5\n")) == ["year", "ppm"]
    assert read("# the readings of a year\n1990  350.25\n1991  351.5\n").shape == (2, 2)


def test_cells_that_begin_with_a_hash_are_data():
    assert cells(read("#ff0000,1\n#00ff00,2\n#0000ff,3\n")["x1"])[0] == "#ff0000"


def test_rs_row_names_have_no_heading():
    frame = read('"a" "b"\n"1" 5.5 "x y"\n"2" 6.5 "z"\n')
    assert frame.to_dict("list") == {"x1": [1, 2], "a": [5.5, 6.5], "b": ["x y", "z"]}


@pytest.mark.parametrize("values", [["Ann Lee", "", "Bob Ray"], ["a b c", "d", "e f"]])
def test_one_column_keeps_its_spaces_and_gaps(values):
    assert cells(read("name\n" + "\n".join(values))["name"]) == [v or None for v in values]


def test_totals_are_skipped_unless_asked_for():
    text = "land,n\nA,1\nB,2\nTotal,3\n"
    assert len(read(text)) == 2
    assert len(read(text, footer=0)) == 3
    assert len(read(text.replace("Total,3", "Total,7"))) == 3


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"say \"hi\", ok"', 'say "hi", ok'),
        ('"say ""hi"""', 'say "hi"'),
        ('5" nail', '5" nail'),
        ('"C:\\dir\\"', "C:\\dir\\"),
        ('"two\nlines"', "two\nlines"),
        ('="007"', "007"),
        ("'90s", "'90s"),
    ],
)
def test_quotes(written, value):
    assert cells(read(f"n,text,m\n1,{written},2\n3,plain,4\n")["text"]) == [value, "plain"]


@pytest.mark.parametrize("last", ['Cy"', "Cy", '"Cy'])
def test_stray_quotes_lose_no_row(last):
    text = f'n,name,m\n1,"Ann,2\n3,Bob,4\n5,{last},6\n7,Di,8\n'
    with pytest.raises(UnclearError, match="line 2") as caught:
        read(text)
    frame = read(text, **{caught.value.option: caught.value.choices[0]})
    assert cells(frame["name"]) == ['"Ann', "Bob", last, "Di"]


def test_a_blank_cell_between_spaces_is_not_guessed():
    with pytest.raises(UnclearError, match="line 3"):
        read("a  b  c\n1  2  3\n4     6\n7  8  9\n")


def test_each_row_knows_its_line():
    found = read_file(b'# note\n\na,b,c\n1,"x\ny",2\n\n3,z\n4,w,5\n')
    assert found.lines.tolist() == [4, 7, 8]
    assert cells(found.frame["c"]) == [2, None, 5]
    assert "empty rows in line [6]" in said(found.frame)
    assert "line [7] end early" in said(found.frame)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1254", ["Şanlıurfa", "Diyarbakır", "Muğla", "İstanbul", "Eskişehir", "Ağrı"]),  # noqa: RUF001
        ("cp1255", ["ירושלים", "תל אביב", "חיפה", "באר שבע", "נתניה", "אשדוד"]),
        ("cp1256", ["القاهرة", "الرياض", "بغداد", "دمشق", "بيروت", "الجزائر"]),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk", "Poznań", "Wrocław", "Częstochowa"]),
    ],
)
def test_code_pages(encoding, words):
    text = "town,n\n" + "".join(f"{word},{row}\n" for row, word in enumerate(words))
    assert cells(read(text.encode(encoding))["town"]) == words


def test_the_hints_for_two_tables_reach_each():
    text = "a,b,c\n1,2,3\n4,5,6\n\nd,e\nx,1\ny,2\n"
    with pytest.raises(UnclearError, match="header=4 for that one, or header=0 and footer=3"):
        read(text)
    assert read(text, header=4).to_dict("list") == {"d": ["x", "y"], "e": [1, 2]}
    assert read(text, header=0, footer=3)["c"].tolist() == [3, 6]


def test_one_column_of_decimal_commas_is_not_split_unasked():
    with pytest.raises(UnclearError, match="sep=';'"):
        read("dose\n1,5\n2\n3,25\n")
    assert read("dose\n1,5\n2\n3,25\n", sep=";")["dose"].tolist() == [1.5, 2, 3.25]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("blood pressure\n120\n130\n", ["blood pressure"]),
        ("full name\nAnn Lee\nBob Ray\n", ["full name"]),
        ("land,2019\nA,1.5\nB,2.5\n", ["land", "2019"]),
        (",a\nx,1.5\ny,2.5\n", ["x1", "a"]),
        (",a,b\nid,,\nx,1.5,2\ny,2.5,3\n", ["id", "a", "b"]),
        ("name,score\n,-\nAnn,1.5\nBob,2\n", ["name", "score"]),
        ("n,height\n1,5'11\"\n2,6'0\"\n", ["n", "height"]),
    ],
)
def test_small_tables(text, names):
    frame = read(text)
    assert (list(frame), len(frame)) == (names, 2)


def test_very_long_lines_lose_nothing():
    assert len(read("a,b\n" + "1,x\n" * 300 + "2," + "y" * 3_000_000)["b"][300]) == 3_000_000
    with pytest.raises(ValueError, match="row 3 has 20,001 cells"):
        read("a,b,c\n1,2,3\n" + "," * 20_000 + "x\n4,5,6\n")


def test_descriptions_are_known_by_categories_too():
    frame = read("q1,q2,q3\nAge,Sex,Smoker\n" + "30,m,yes\n41,f,no\n" * 4)
    assert frame["q1"].tolist() == [30, 41] * 4
