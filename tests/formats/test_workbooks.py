"""Workbooks, as other programs than ours write them."""

import io
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import treexml
from tests.helpers import read_text, rows_of
from treexml import limits

TABLE = [["size", "kind"], [1.5, "a"], [2, "b"]]


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def read(content, **options):
    return read_text(content, "t.xlsx", **options)


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter", "odf"])
def test_cells_keep_their_types(engine):
    frame = pd.DataFrame({"n": [1.234, None], "d": [date(2024, 2, 1)] * 2, "c": ["a", "b"]})
    file = io.BytesIO()
    frame.to_excel(file, engine=engine, index=False)
    day = datetime(2024, 2, 1, tzinfo=UTC)
    assert rows_of(read_text(file.getvalue(), "book")) == [[1.234, day, "a"], [None, day, "b"]]


def test_dates_count_from_1904_where_the_workbook_says_so():
    rows = [["d", "c"], [date(2024, 2, 1), "a"]]
    content = workbook(lambda book: setattr(book, "epoch", CALENDAR_MAC_1904), data=rows)
    assert read(content).column("d") == [datetime(2024, 2, 1, tzinfo=UTC)]


def test_a_title_and_empty_margins_are_passed_over_and_lines_are_row_numbers():
    data = read(workbook(data=[[], [None, "Sizes"], [], *([None, *row] for row in TABLE)]))
    assert [a.name for a in data.attributes] == TABLE[0]
    assert (rows_of(data), data.lines.tolist()) == (TABLE[1:], [5, 6])


def test_an_error_cell_is_treated_as_in_csv():
    def outcome(content, name):
        try:
            return rows_of(read_text(content, name))
        except treexml.DataError as error:
            return error.line, error.message

    for error in ("#DIV/0!", "#N/A"):
        rows = [["x", "c"], *([n % 3 or error, "a"] for n in range(1, 30))]
        as_csv = "".join(f"{x},{c}\n" for x, c in rows)
        assert outcome(workbook(data=rows), "t.xlsx") == outcome(as_csv, "t.csv")


def test_a_cell_that_is_merged_downwards_belongs_to_each_row():
    rows = [[None, "group", "c"], [None, "g", "a"], [None, None, "b"], [None, None, "a"]]
    content = workbook(lambda book: book["data"].merge_cells("B2:B3"), data=rows)
    assert read(content).column("group") == ["g", "g", None]


def test_a_formula_without_a_result_is_refused_only_on_the_sheet_that_is_read():
    content = workbook(raw=TABLE, sums=[*TABLE, ["=A2+A3", "c"]])
    assert rows_of(read(content, sheet="raw")) == TABLE[1:]
    with pytest.raises(treexml.DataError, match=r"t\.xlsx:4: the formula in A4 has never been"):
        read(content, sheet="sums")


@pytest.mark.parametrize("sheet", ["data", "DATA", "2", 2])
def test_a_sheet_is_chosen_by_name_or_position(sheet):
    assert rows_of(read(workbook(cover=[["Hello"]], data=TABLE), sheet=sheet)) == TABLE[1:]


def test_the_first_sheet_is_read_unless_another_is_larger():
    with pytest.warns(treexml.TreeXMLWarning, match=r"read the sheet 'data'.*\(data, notes\)"):
        assert rows_of(read(workbook(empty=[], data=TABLE, notes=[["Hello"]]))) == TABLE[1:]
    with pytest.raises(treexml.DataError, match=r"\(cover, data\); choose with sheet="):
        read(workbook(cover=[["Hello"]], data=TABLE))


def test_a_hidden_sheet_is_not_read_unasked():
    def hide(book):
        book["lists"].sheet_state, book.active = "hidden", 1

    assert rows_of(read(workbook(hide, lists=[["x"] * 9], data=TABLE))) == TABLE[1:]


def archive(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "cannot read this as a workbook"),
        (workbook(data=TABLE)[:-200], {}, "cannot read this as a workbook"),
        (archive(table="a,b\n"), {}, "if it is an archive, unpack it"),
        (workbook(data=[]), {}, "no visible sheet with cells"),
        (workbook(data=TABLE), {"sheet": "date"}, "no sheet 'date' .* did you mean 'data'"),
    ],
    ids=["empty", "cut", "archive", "blank", "misspelt"],
)
def test_a_refusal_names_the_cause(content, options, message):
    with pytest.raises(treexml.DataError, match=rf"t\.xlsx:1: .*{message}"):
        read(content, **options)


def test_a_stray_cell_far_from_the_table_is_refused_before_it_fills_the_memory():
    with pytest.raises(treexml.LimitError, match="'s' reaches to CA1000000"):
        read(workbook(lambda book: book["s"].cell(1_000_000, 79, 1), s=TABLE))


@pytest.mark.parametrize("stated", [50_000, 10])
def test_an_archive_that_unpacks_past_the_limit_is_refused_whatever_it_states(monkeypatch, stated):
    monkeypatch.setattr(
        limits, "DECOMPRESSED_BYTES", limits.DECOMPRESSED_BYTES._replace(maximum=999)
    )
    size, false_size = (number.to_bytes(4, "little") for number in (50_000, stated))
    with pytest.raises(treexml.LimitError, match="999 bytes of decompressed data"):
        read(archive(sheet=" " * 50_000).replace(size, false_size))


def test_a_sheet_cannot_be_chosen_in_another_format():
    with pytest.raises(treexml.OptionError, match="sheet= is for a workbook"):
        read_text("a,b\n1,x\n", "t.csv", sheet="data")


def written_by_xlsxwriter(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        fill(book.add_worksheet())
    return file.getvalue()


def formulas(*results):
    def fill(sheet):
        sheet.write_column("A1", ["n", 0, 1])
        sheet.write("B1", "twice")
        for row, result in enumerate(results, 2):
            sheet.write_formula(f"B{row}", f"=A{row}*2", value=result)

    return written_by_xlsxwriter(fill)


def test_the_zeros_that_xlsxwriter_stores_for_formulas_are_no_results():
    assert read_text(formulas(0, 2), "t.xlsx").column("twice") == [0, 2]
    with pytest.raises(treexml.DataError, match=r"t\.xlsx:2: the formula in B2 has never been"):
        read_text(formulas(0, 0), "t.xlsx")


def test_merged_header_cells_are_joined_with_those_below():
    def fill(sheet):
        sheet.merge_range("A1:B1", "Applicant")
        sheet.merge_range("C1:C2", "Decision")
        sheet.write_row("A2", ["Age", "Job"])
        for row in range(2, 12):
            sheet.write_row(row, 0, [20 + row, "nurse", "grant" if row > 5 else "refuse"])

    data = read_text(written_by_xlsxwriter(fill), "t.xlsx")
    assert [a.name for a in data.attributes] == ["Applicant Age", "Applicant Job", "Decision"]
    assert len(data) == 10
