"""What a spreadsheet makes of our CSV, TSV and xlsx."""

import csv
import io
import re
from datetime import datetime
from unittest.mock import patch

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treexml
from tests.helpers import SAMPLES, read_text
from treexml.formats import workbooks, writing
from treexml.formats.delimited import dialect

MODEL = treexml.build(read_text("x,c\n" + "a,p\nb,q\n" * 3, "t.csv"))
risky = st.text("=+-@,;\t\r\n\"' a1", max_size=8)


def scored(cells, format):
    """The output for records that hold `cells` in a column which the model does not know."""
    file = io.BytesIO()
    records = pa.table({"cell": cells, "x": ["a"] * len(cells)})
    treexml.write(MODEL.predict_batches(records), file, format=format, keep="cell")
    return file.getvalue()


def sheet_of(content):
    return openpyxl.load_workbook(io.BytesIO(content)).active


@pytest.mark.usefixtures("either_joiner")
@pytest.mark.parametrize("format", ["csv", "tsv"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text", ["=f()", "a;=f()", "a\t@f()", "a,+f()", "a\n-f()", 'a; "=f()', "\t=f()"]
)
def test_no_formula_appears_wherever_a_spreadsheet_splits(format, separator, text):
    content = io.StringIO(scored(["plain", text], format).decode(), newline="")
    cells = [cell for row in csv.reader(content, delimiter=separator) for cell in row]
    assert any("f()" in cell for cell in cells)
    assert not [cell for cell in cells if re.match(r'[\s"]*[=+@-]', cell)]


@pytest.mark.usefixtures("either_joiner")
@pytest.mark.parametrize(
    "text", ["-2.5", "+7", "-", "-1,234.5", "-1e-3", "-inf", "a=b", "a;-5", "x,-y"]
)
def test_numbers_and_harmless_text_are_left_alone(text):
    assert list(csv.reader(io.StringIO(scored([text], "csv").decode())))[1][0] == text


@given(risky, st.sampled_from(",\t"))
def test_a_guard_can_be_found_and_taken_off(text, delimiter):
    guarded = dialect.add_guard(text, delimiter)
    assert dialect.remove_guard(guarded, delimiter) == text
    assert guarded == text or re.search(dialect.GUARDED, guarded)


@pytest.mark.slow
@given(st.lists(st.text("-?.1a", max_size=3), min_size=1, max_size=3))
def test_numbers_are_guarded_alike_in_large_and_small_tables(cells):
    with patch.object(writing, "ARROW_PAYS_FROM", 0):
        by_arrow = scored(cells, "csv")
    assert by_arrow == scored(cells, "csv")


def test_text_stays_text_in_a_workbook():
    texts = ["=1+1", "{=A1}", "007", "1e5", "http://example.org", "2024-01-31", "<r>&</r>", " a "]
    _, *cells = sheet_of(scored(texts, "xlsx"))["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in texts
    ]


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (0.1 + 0.2, 0.1 + 0.2),
        (True, True),
        (datetime(2024, 1, 31, 9, 30), datetime(2024, 1, 31, 9, 30)),
        (datetime(1850, 1, 1), "1850-01-01T00:00:00Z"),
        (1234567890123456, "1234567890123456"),
        (float("inf"), "inf"),
    ],
)
def test_a_value_has_its_own_type_where_excel_holds_it_exactly(value, wanted):
    assert sheet_of(scored([value], "xlsx"))["A2"].value == wanted


def test_a_csv_files_numbers_become_numbers_where_the_model_knows_them(tmp_path):
    model = treexml.build(SAMPLES / "weather-numeric.arff")
    (tmp_path / "t.csv").write_text(
        "id;outlook;humidity;windy\n007;sunny;70,5;TRUE\n8;sunny;damp;TRUE\n"
    )
    treexml.write(model.predict_batches(tmp_path / "t.csv"), tmp_path / "o.xlsx")
    rows = list(sheet_of((tmp_path / "o.xlsx").read_bytes()).values)
    assert [row[:3] for row in rows[1:]] == [("007", "sunny", 70.5), ("8", "sunny", "damp")]


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_ROWS", ":3: a sheet holds 3 rows"), ("MOST_COLUMNS", "'note' is past the 3 columns")],
)
def test_a_table_that_a_sheet_cannot_hold_is_refused(monkeypatch, tmp_path, limit, message):
    monkeypatch.setattr(workbooks, limit, 3)
    with pytest.raises(treexml.DataError, match=message):
        treexml.write(MODEL.predict_batches([{"x": "a", "y": 1}] * 3), tmp_path / "o.xlsx")
    assert not list(tmp_path.iterdir())


def test_text_that_a_cell_cannot_hold_is_refused_and_not_cut():
    with pytest.raises(treexml.DataError, match="longer than 32,767 characters"):
        scored(["a" * 32_768], "xlsx")
