from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest

import treexml
from tests.helpers import read_text, rows_of

CLEAN = "size,colour,class\n1.5,red,yes\n2,blue,no\n,red,yes\n3.25,red,no\n"
ROWS = [[1.5, "red", "yes"], [2, "blue", "no"], [None, "red", "yes"], [3.25, "red", "no"]]


def read_csv(content, **options):
    return read_text(content, "data.csv", **options)


def column(*cells, **options):
    data = read_csv("x,class\n" + "".join(f"{cell},c\n" for cell in cells), **options)
    return data.attributes[0].kind, data.column("x")


SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("\n,", "\n?,").replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("3.25", '"3,25"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "title": "Sales report\n\n" + CLEAN,
    "padded title": "Sales report,,\n,,\n" + CLEAN,
    "metadata": "Exported,2024-01-31\nBy,someone\n\n" + CLEAN,
    "empty rows": CLEAN.replace("no\n", "no\n\n,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spaces around cells": CLEAN.replace(",", " , "),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(name):
    data = read_csv(SAVED_AS[name])
    assert [attribute.name for attribute in data.attributes] == ["size", "colour", "class"]
    assert rows_of(data) == ROWS


def test_domains_come_in_order_of_first_appearance():
    assert read_csv(CLEAN).attributes[2].values == ("yes", "no")


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "NA", "n/a", "?", "", "2"], "numeric", [1, None, None, None, None, 2]),
        (["None", "NA", "", "None"], "nominal", ["None", "NA", None, "None"]),
        (["007", "120", "007"], "nominal", ["007", "120", "007"]),
        (["2", "3", "5more"] * 2, "nominal", ["2", "3", "5more"] * 2),
        (["1", "2"] * 99 + ["U"] * 5, "nominal", ["1", "2"] * 99 + ["U"] * 5),
        (["TRUE", "true", "False"], "nominal", ["TRUE", "TRUE", "False"]),
        (["2024-01-31", ""], "date", [datetime(2024, 1, 31, tzinfo=UTC), None]),
        (['"1,234.5"', '"2,000"', "7.25"], "numeric", [1234.5, 2000, 7.25]),
        (['"1.234,5"', "2.000", '"7,25"'], "numeric", [1234.5, 2000, 7.25]),
        (["1\xa0234", "1'000", "−3", "１．５"], "numeric", [1234, 1000, -3, 1.5]),
        (["1.2.3", "1.2.4"] * 2, "nominal", ["1.2.3", "1.2.4"] * 2),
        (list("abcdefgh"), "string", list("abcdefgh")),
    ],
)
def test_a_columns_kind_is_found_from_its_cells(cells, kind, values):
    assert column(*cells) == (kind, values)


@pytest.mark.parametrize(
    "cells",
    [
        *(["2024/2/1", "2024/1/31 14:05"], ["2024年2月1日", "2024.01.31 14:05:00"]),
        *(["01/02/2024", "31/01/2024 14:05"], ["2/1/2024 12:00 AM", "1/31/2024 2:05 PM"]),
        *(["01.02.2024", "2024-01-31T14:05"], ['"Feb 1, 2024"', "31-January-2024 14:05"]),
    ],
)
def test_dates_are_read_where_their_order_is_clear(cells):
    wanted = [datetime(2024, 2, 1, tzinfo=UTC), datetime(2024, 1, 31, 14, 5, tzinfo=UTC)]
    assert column(*cells) == ("date", wanted)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "3o", "4"], ":4: '3o' in 'x' is not a number"),
        (['"1,234"', "5", "7"], ":2: '1,234' .* thousands"),
        (["$1.50", "$2", "$30"], r":2: '\$1.50' .* remove its unit"),
        (["12 kg", "15 kg", "9 kg"], ":2: '12 kg' .* remove its unit"),
        (["12yrs", "15yrs", "9yrs", "none"], ":2: '12yrs' .* remove its unit"),
        (['"1,234.5"', "7", "oops", '"2,000"'], ":4: 'oops' in 'x' is not a number"),
        (['"1,234,567"', '"12,5"', "7"], ":2: '1,234,567' in 'x' is not a number"),
        (["01/02/2024", "03/02/2024"], ":2: .* which part is the day"),
        (["13/02/2024", "02/13/2024"], ":2: .* which part is the day"),
        (["1-Feb-24", "2-Feb-24"], ":2: .* which part is the day"),
        (["2024-01-31", "2024-02-31"], ":3: '2024-02-31' .* not a date"),
        (["1", "2,3", "4"], ":3: .* has 3 values, but the table has 2"),
        (['"two\nlines"', '"open', "b"], ":4: a quote is opened"),
    ],
)
def test_a_doubtful_cell_is_named(cells, message):
    with pytest.raises(treexml.DataError, match=rf"^data\.csv{message}"):
        column(*cells)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + CLEAN, ":6: this row repeats the header"),
        ("name,n,m\na,1,2\na,3,4\nTotal,4,6\n", ":4: .* holds totals"),
        (CLEAN.partition("\n")[2], ":1: .* --no-header"),
        ("a,a\n1,x\n", ":1: two columns are named 'a'"),
        ("天气,活动\n晴,去\n".encode("gbk"), ":1: .*--encoding"),
        ("a,b\nx,y\nx,café\n".encode("latin-1"), ":3: .*--encoding"),
        (CLEAN.encode("utf-16"), ":1: .*--encoding"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(content, message):
    with pytest.raises(treexml.DataError, match=rf"^data\.csv{message}"):
        read_csv(content)


def test_options_override_what_is_found():
    assert column("2", "1", nominal=["x"]) == ("nominal", ["2", "1"])
    assert column("007", "120", numeric=["x"]) == ("numeric", [7, 120])
    assert rows_of(read_csv("a:b\nx,y:z\n", delimiter=":")) == [["x,y", "z"]]
    assert rows_of(read_csv("天气,活动\n晴,去\n".encode("gbk"), encoding="gbk")) == [["晴", "去"]]
    assert rows_of(read_csv(CLEAN.partition("\n")[2], header=False)) == ROWS


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_and_parquet(library, tmp_path):
    columns = {
        "n": [1.5, None],
        "day": [date(2024, 1, 31), None],
        "on": [True, False],
        "t": ["a", None],
    }
    frame = library.DataFrame(columns)
    (frame.to_parquet if library is pd else frame.write_parquet)(tmp_path / "t.parquet")
    wanted = [[1.5, datetime(2024, 1, 31, tzinfo=UTC), "True", "a"], [None, None, "False", None]]
    assert rows_of(treexml.read(frame)) == rows_of(treexml.read(tmp_path / "t.parquet")) == wanted


def test_a_pandas_index_is_not_taken_for_the_target():
    frame = pd.DataFrame({"x": [1, 2, 3], "class": list("aba")}).iloc[[2, 0, 1]]
    assert [a.name for a in treexml.read(frame).attributes] == ["x", "class"]


def test_a_nested_column_is_refused():
    with pytest.raises(treexml.DataError, match=r"'x' holds .*list"):
        treexml.read(pl.DataFrame({"x": [[1], [2]]}))
