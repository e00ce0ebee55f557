import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlwt
from table_files import read

from sparse_missing import read_table
from sparse_missing.tables.gap_words import GAPS_AMONG_NUMBERS

CLEAN = pd.DataFrame(
    {
        "town": ["Zürich", "Besançon", "Málaga", None, "Zürich", "Málaga"],
        "weight": [61.5, 1072.25, np.nan, 80.0, 55.75, 90.5],
        "visits": [1, 2, 3, 4, 5, 6],
        "pain": ["None", "mild", "None", "bad", "mild", "bad"],
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
ARFF = """% note
@relation r
@attribute town string
@attribute weight real
@attribute 'visits' integer
@attribute pain {None, mild, bad}
@data
"""


def saved(write, **options):
    write(file := io.BytesIO(), index=False, **options)
    return file.getvalue()


def old_excel():
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), cell in np.ndenumerate([list(CLEAN), *CLEAN.to_numpy(object)]):
        if not pd.isna(cell):
            sheet.write(row, column, cell)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("visits/table.csv", CSV)
        archive.writestr("__MACOSX/visits/._table.csv", "junk")
    return file.getvalue()


HEADER, BODY = CSV.split("\n", 1)
FORMS = {
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped(),
    "json": CLEAN.to_json(orient="records", indent=2),
    "json lines": CLEAN.to_json(orient="records", lines=True),
    "comments": '# by us, for you, and "them\n#\n# a,b,c,d\n' + CSV,
    "long comments": "# a line of prose\n" * 300 + CSV,
    "comment inside": CSV.replace("\nMálaga", "\n# moved, in May\nMálaga", 1),
    "preamble": "Exported,2024-01-05\nBy,Ann\n\n" + CSV,
    "padded preamble": "Exported,2024-01-05,,\nBy,Ann,,\n,,,\n" + CSV,
    "title with commas": "Weights, visits, pain, towns, and more\n" + CSV,
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "units": f"{HEADER}\n,kg,,\n{BODY}",
    "questions": f"{HEADER}\nWhere?,How heavy?,How often?,How bad?\n{BODY}",
    "groups": "Place,Body,,\n" + CSV,
    "header again": CSV.replace("\nMálaga", f"\n{HEADER}\nMálaga", 1),
    "empty rows": CSV.replace("\nMálaga", "\n,,,\n \nMálaga") + ",,,\n",
    "trailing commas": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "one line of commas": CSV + "," * 20_000 + "\n",
    "spaces before quotes": CSV.replace(",mild", ', "mild"'),
    "aligned": CLEAN.fillna({"town": "?"}).to_string(index=False, na_rep="?"),
    "old mac": CSV.replace("\n", "\r"),
    "csv": CSV,
    "tsv": CLEAN.to_csv(index=False, sep="\t"),
    "question marks": CLEAN.to_csv(index=False, na_rep="?"),
    "title": "Survey of patients\n\n" + CSV,
    "footnote": CSV + "\nSource: the clinic\n",
    "totals": CSV + "Total,1360,21,\n",
    "full-width digits": CSV.replace("61.5", "\uff16\uff11.\uff15"),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "thousands": CSV.replace("1072.25", '"1,072.25"'),
    "spaces": CSV.replace(",", ", "),
    "bom and crlf": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "cp1252": CSV.encode("cp1252"),
    "utf-16": CSV.encode("utf-16"),
    "NA among numbers": CSV.replace("Málaga,,", "Málaga,NA,"),
    "n/a among numbers": CSV.replace("Málaga,,", "Málaga,n/a,"),
    "xlsx": saved(CLEAN.to_excel),
    "xlsx below a gap": saved(CLEAN.to_excel, startrow=3, startcol=1),
    "xls": old_excel(),
    "parquet": saved(CLEAN.to_parquet),
    "arff": ARFF + CLEAN.to_csv(index=False, header=False, na_rep="?"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_frame(form):
    def plain(frame):
        return frame.astype(object).where(frame.notna(), None)

    pd.testing.assert_frame_equal(plain(read(FORMS[form])), plain(CLEAN))


def test_no_header_is_noticed_and_can_be_overridden():
    bare = CSV.partition("\n")[2]
    assert list(read(bare)) == ["x1", "x2", "x3", "x4"]
    assert read(bare).shape == CLEAN.shape
    assert next(iter(read(bare, header=0))) == "Zürich"
    assert len(read(CSV, header=None)) == 7


def test_na_among_text_is_a_category_and_the_reader_says_so(capsys):
    text = "region,sales\nNA,1\nEU,-999\nNA,3\n?,4\n"
    assert read_table(io.StringIO(text))["region"].tolist()[:3] == ["NA", "EU", "NA"]
    said = capsys.readouterr().out
    assert "Header: line 1" in said
    assert "'?'" in said
    assert "['NA'] is a category" in said
    assert read(text, missing=["NA", -999]).isna().sum().tolist() == [3, 1]
    assert read(text, not_missing=["?"])["region"][3] == "?"
    assert read(text, categorical=["sales"])["sales"].dtype == "category"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("day,n\n01/02/2024,1\n03/04/2024,2\n", "dayfirst"),
        ("a\tb\n1,234\tx\n5,678\ty\n", "decimal"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells"),
        ("a,b\n1,\0\n", "not text"),
        (b"PK\x03\x04 cut off", "Cannot read"),
    ],
)
def test_an_unclear_file_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize("filler", [0, 30_000])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Gaë Lérî-Liçfâsâ", "utf-8"),
        ("£5 €6", "utf-8"),
        ("東京", "utf-8"),
        ("Müller Größe", "cp1252"),
    ],
)
def test_a_few_accents_anywhere_in_a_file(text, encoding, filler):
    content = ("name,age\n" + "Ann,34\n" * filler + f"{text},3\n").encode(encoding)
    assert read(content)["name"].iloc[-1] == text


def test_an_accountants_minus():
    assert read("name,sum\na,(1.5)\nb,2.5-\nc,-$3.5\n")["sum"].tolist() == [-1.5, -2.5, -3.5]


def test_dates_and_booleans():
    frame = read("day,ok\n13/02/2024,TRUE\n01/03/2024,\n02/03/2024,false\n")
    assert frame["day"].dt.month.tolist() == [2, 3, 3]
    assert frame["ok"].dtype == "boolean"


@pytest.mark.parametrize(
    ("name", "shape", "gaps"),
    [
        ("adult-test.csv", (16281, 15), 2203),
        ("agaricus-lepiota.data", (8124, 23), 2480),
        ("car.arff", (1728, 7), 0),
        ("colic.arff", (368, 23), 1927),
        ("crx.data", (690, 16), 67),
        ("horse-colic.data", (300, 28), 1605),
        ("segment.arff", (2310, 20), 0),
        ("soybean.arff", (683, 36), 2337),
        ("tic-tac-toe.arff", (958, 10), 0),
        ("titanic3.xlsx", (1309, 14), 3855),
        ("vote.arff", (435, 17), 392),
    ],
)
def test_public_files_as_people_get_them(reference_data, name, shape, gaps):
    frame = read_table(reference_data / "as_saved" / name)
    assert (frame.shape, frame.isna().sum().sum()) == (shape, gaps)


def test_every_gap_word_is_a_gap_among_numbers():
    cells = [*sorted(GAPS_AMONG_NUMBERS), *map(str, range(100, 400))]
    text = "kind,size\n" + "".join(f"a,{cell}\n" for cell in cells[::-1])
    sizes = read_table(text.encode(), quiet=True)["size"]
    assert sizes.dropna().tolist() == list(range(399, 99, -1))


def test_a_long_file_keeps_its_short_rows_in_place():
    """Past one block it is parsed on threads, which cannot say where such a row is."""
    rows = [f"{row},{row % 7},north" for row in range(100_000)]
    rows[70_000] = "70000,0"
    frame = read_table("\n".join(["n,rest,ward", *rows]).encode(), quiet=True)
    assert frame["n"].tolist() == list(range(100_000))
    assert frame["ward"].isna().to_numpy().nonzero()[0].tolist() == [70_000]
