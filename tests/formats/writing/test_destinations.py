"""Which format a name gets, and what is refused."""

import gzip
import io
import json
import os
import sys

import pandas as pd
import pytest

import treexml
from tests.helpers import SAMPLES, cli, read_text, succeed

WEATHER = SAMPLES / "weather-numeric.arff"
PANDAS_READERS = {
    "o.csv": pd.read_csv,
    "o.CSV.gz": pd.read_csv,
    "o.txt": pd.read_csv,
    "o.out": pd.read_csv,
    "o.2024-01-31": pd.read_csv,
    "o": pd.read_csv,
    "o.tsv": pd.read_table,
    "o.ndjson": lambda path: pd.read_json(path, lines=True),
    "o.parquet": pd.read_parquet,
    "o.xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}


@pytest.mark.parametrize("name", PANDAS_READERS)
def test_a_file_holds_what_its_name_says(tmp_path, name):
    treexml.convert(WEATHER, tmp_path / name)
    frame = PANDAS_READERS[name](tmp_path / name)
    assert frame.shape == (14, 5)
    assert frame.humidity.tolist() == treexml.read(WEATHER).column("humidity")


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("o.json", None, r"\.json files are not written; .*\.jsonl"),
        ("o.xls", None, r"\.xls files are not written; .*\.xlsx"),
        ("o.csv.zip", "csv", "only gzip"),
        ("o.parquet", "csv", "this name says parquet"),
        ("o", "xml", "'xml' is not a format to write"),
    ],
)
def test_a_name_that_would_mislead_is_refused(tmp_path, name, format, message):
    with pytest.raises(treexml.OptionError, match=message):
        treexml.convert(WEATHER, tmp_path / name, format=format)
    assert not os.listdir(tmp_path)


def test_a_format_can_be_chosen_for_a_name_that_says_none(tmp_path):
    treexml.convert(WEATHER, tmp_path / "o.out.gz", format="jsonl")
    first = gzip.decompress((tmp_path / "o.out.gz").read_bytes()).splitlines()[0]
    assert json.loads(first)["outlook"] == "sunny"


@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
def test_an_open_file_is_left_open_and_is_recognised_without_a_name(format):
    file = io.BytesIO()
    treexml.convert(WEATHER, file, format=format)
    file.seek(0)
    assert treexml.read(file).column("play") == treexml.read(WEATHER).column("play")


@pytest.mark.slow
@pytest.mark.parametrize("format", ["parquet", "xlsx"])
def test_a_binary_format_goes_through_a_pipe(format):
    piped = succeed(*(sys.executable, "-m", "treexml"), "convert", WEATHER, "--format", format,
                    encoding=None)  # fmt: skip
    assert len(read_text(piped, "<stdin>")) == 14


def test_convert_does_not_write_over_its_input(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,x\n")
    assert (
        "also an input"
        in cli("convert", tmp_path / "t.csv", "-o", tmp_path / "t.csv", status=1).stderr
    )


def test_a_later_batch_may_not_add_a_column(tmp_path):
    batches = [read_text("a,b\nx,y\n", "1.csv"), read_text("a,c\nx,y\n", "2.csv")]
    with pytest.raises(treexml.DataError, match=r"2\.csv:2: .* add the column 'c'"):
        treexml.write(batches, tmp_path / "o.csv")
    assert not os.listdir(tmp_path)


def test_the_columns_of_a_later_batch_are_matched_by_name():
    file = io.BytesIO()
    treexml.write([read_text(t, "t.csv") for t in ("a,b,c\nx,y,z\n", "c,a\nz,x\n")], file)
    assert file.getvalue() == b"a,b,c\nx,y,z\nx,,z\n"


@pytest.mark.parametrize("format", ["arff", "xrff", "parquet"])
@pytest.mark.parametrize(("row", "message"), [("x,z", "'z' is not among"), ("w,y", None)])
def test_a_later_batch_must_fit_the_declarations_of_the_first(format, row, message):
    header = "@attribute a string\n@attribute b {%s}\n@data\n"
    batches = [read_text(header % "y" + "x,y"), read_text(header % "z,y" + row)]
    file = io.BytesIO()
    if message:
        with pytest.raises(treexml.DataError, match=message):
            treexml.write(batches, file, format=format)
    else:
        treexml.write(batches, file, format=format)
        assert read_text(file.getvalue(), "o").column("b") == ["y", "y"]


def test_a_file_that_is_open_for_text_is_refused():
    with pytest.raises(treexml.OptionError, match="open it with 'wb'"):
        treexml.convert(WEATHER, io.StringIO())


def test_what_is_not_data_is_refused_with_the_function_that_takes_it():
    with pytest.raises(treexml.OptionError, match="use convert"):
        treexml.write(pd.DataFrame({"a": [1]}), io.BytesIO())
    with pytest.raises(treexml.OptionError, match="proba=True is for predictions"):
        treexml.write(treexml.read(WEATHER), io.BytesIO(), proba=True)
