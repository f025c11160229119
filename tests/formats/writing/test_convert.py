"""`convert` loses no digit, sign or unit, and nothing is written over what is read."""

import io
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treexml
from tests.helpers import cli, named

LONG = "0.12345678901234567890123"


def converted(source, format):
    file = io.BytesIO()
    treexml.convert(source, file, format=format)
    return file.getvalue().decode()


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("format", ["csv", "arff", "xrff", "jsonl"])
def test_codes_and_long_decimals_keep_their_characters(format):
    text = f"zip,phone,x\n01234,+4915112345678,{LONG}\n02345,+15551234567,NA\n"
    found = converted(named(text, "t.csv"), format)
    assert all(cell in found for cell in ("01234", "+4915112345678", LONG))


def test_postcodes_are_labels_to_weka_but_hours_are_numbers():
    found = converted(named("zip,hour\n01234,07\n02345,12\n", "t.csv"), "arff")
    assert "@attribute zip {01234,02345}\n@attribute hour numeric" in found
    asked = cli("convert", "-", "--numeric", "zip", "--format", "arff", input="zip,c\n01234,a\n")
    assert "@attribute zip numeric" in asked.stdout


@pytest.mark.parametrize(
    "source",
    [
        named(f"x;c\n{LONG.replace('.', ',')};a\n;b\n", "t.csv"),
        named(f"@attribute x real\n@attribute c {{a,b}}\n@data\n{LONG},a\n?,b\n", "t.arff"),
        pa.table({"x": [Decimal(LONG), None], "c": ["a", "b"]}),
    ],
    ids=["decimal comma", "arff", "decimal type"],
)
def test_long_decimals_are_kept_from_any_source(source):
    assert converted(source, "csv") == f"x,c\n{LONG},a\n,b\n"


@pytest.mark.usefixtures("either_reader")
@pytest.mark.filterwarnings("ignore:.* holds no units")
@pytest.mark.parametrize(
    ("cell", "other", "as_text", "bare"),
    [
        (f"{LONG} km", "2 km", f"{LONG} km", LONG),
        (f"{LONG}%", "2%", f"{LONG}%", f"0.00{LONG[2:]}"),
        (f'"€1.000,{LONG[2:]}"', "2", f"€100{LONG}", f"100{LONG}"),
        (LONG, "-Inf", LONG, LONG),
    ],
)
def test_long_decimals_are_kept_with_a_unit_or_beside_inf(tmp_path, cell, other, as_text, bare):
    text = f"x,c\n{cell},a\n{other},b\nNA,c\n"
    assert converted(named(text, "t.csv"), "csv").startswith(f"x,c\n{as_text},a\n")
    numbers = treexml.read(named(text, "t.csv")).column("x")
    for name in ("t.csv", "t.arff", "t.xrff", "t.jsonl", "t.parquet", "t.xlsx"):
        treexml.convert(named(text, "t.csv"), tmp_path / name)
        assert treexml.read(tmp_path / name).column("x") == numbers
    assert f"\n{bare},a\n" in (tmp_path / "t.arff").read_text()
    assert Decimal(pq.read_table(tmp_path / "t.parquet")["x"][0].as_py()) == Decimal(bare)


@pytest.mark.parametrize(("format", "spelling"), [("arff", "-Infinity,"), ("jsonl", '"-inf"')])
def test_infinity_beside_a_long_decimal_is_spelled_as_the_format_needs(format, spelling):
    assert spelling in converted(named(f"x,c\n{LONG},a\n-Inf,b\n", "t.csv"), format)


@pytest.mark.parametrize("unit", ["", "€"])
def test_a_typed_number_keeps_its_point_beside_long_decimal_commas(unit):
    rows = [{"x": unit + LONG.replace(".", ",")}, {"x": 1.5}]
    assert converted(rows, "csv") == f"x\n{unit}{LONG}\n{unit}1.5\n"


def test_a_unit_is_kept_in_text_and_told_of_elsewhere():
    text = "rate,c\n9.48%,a\n"
    assert converted(named(text, "t.csv"), "csv") == text
    with pytest.warns(treexml.TreeXMLWarning, match=r"arff holds no units.* rate \(%\)"):
        assert converted(named(text, "t.csv"), "arff").endswith("0.0948,a\n")


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "g.names").write_text("a, b.\nx: continuous.\n")
    (tmp_path / "g.data").write_text("1, a.\n2, b.\n")
    (tmp_path / "parts").mkdir()
    pq.write_table(pa.table({"x": [1, 2], "c": ["a", "b"]}), tmp_path / "parts" / "0.parquet")

    def contents():
        return {file: file.read_bytes() for file in tmp_path.rglob("*.*")}

    before = contents()
    yield tmp_path
    assert contents() == before


@pytest.mark.parametrize(
    ("source", "output"),
    [("g.names", "g.data"), ("parts", "parts/0.parquet"), ("parts", "parts/new.csv")],
)
def test_nothing_that_is_read_is_written(inputs, source, output):
    assert "an input" in cli("convert", source, "-o", output, status=1, cwd=inputs).stderr
    source, output = inputs / source, inputs / output
    model = treexml.build(source)
    for write in (
        lambda: model.save(output),
        lambda: treexml.convert(source, output),
        lambda: treexml.write(treexml.read(source), output),
        lambda: treexml.write(model.predict_batches(source), output),
    ):
        with pytest.raises(treexml.TreeXMLError, match="an input"):
            write()


def test_a_model_does_not_replace_the_other_file_of_a_pair(inputs):
    assert "an input" in cli("build", "g.names", "-o", "g.data", status=1, cwd=inputs).stderr


def test_a_model_spares_its_table_but_may_replace_itself(tmp_path):
    table, file = tmp_path / "t.csv", tmp_path / "m.xml"
    table.write_text("x,c\n1,a\n2,b\n")
    with table.open("rb") as opened:
        model = treexml.build(treexml.read(opened))
    with pytest.raises(treexml.TreeXMLError, match="an input"):
        model.save(table)
    model.save(file)
    with pytest.raises(treexml.TreeXMLError):
        treexml.read(file)
    treexml.load(file).save(file)
    treexml.convert([{"y": 3}], table)
    assert table.read_text() == "y\n3\n"


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(
    ("cell", "stored"),
    [
        (LONG, Decimal(LONG)),
        ("-12345678901234567.89", Decimal("-12345678901234567.89")),
        (f"{LONG}e-90", f"{LONG}e-90"),
        ("45.576467387682506", 45.576467387682506),
        ("5.099999999999999645e+00", 5.1),
    ],
)
def test_a_typed_format_has_floats_only_if_they_lose_no_digit(tmp_path, cell, stored):
    for name in ("t.parquet", "t.xlsx"):
        treexml.convert(named(f"x,c\n{cell},a\n2.5,b\nNA,c\n", "t.csv"), tmp_path / name)
    first, second, third = pq.read_table(tmp_path / "t.parquet")["x"].to_pylist()
    assert (first, type(first), float(second), third) == (stored, type(stored), 2.5, None)
    written = pd.read_excel(tmp_path / "t.xlsx", dtype=object, engine="calamine")["x"][0]
    assert written == (stored if isinstance(stored, float) else cell)
