import csv
import io
import json

import arff
import pytest
from lxml import etree

import treexml
from tests.helpers import SAMPLES, cli, read_text


def rows_of(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def test_the_input_comes_back_as_typed_with_the_answers_after_it(weather):
    records = "windy,id,Humidity,outlook\nTrue,007,70.0,sunny\nfalse,008,1e2,sunny\n"
    assert cli("predict", weather, "-", "--proba", input=records).stdout == (
        "windy,id,Humidity,outlook,predicted,p_yes,p_no,note\n"
        "True,007,70.0,sunny,yes,1,0,\n"
        "false,008,1e2,sunny,no,0,1,\n"
    )


def test_an_explanation_selects_the_leaf_in_the_file(weather):
    rows = rows_of(cli("predict", weather, SAMPLES / "weather-numeric.arff", "--explain"))
    assert len(rows) == 14
    for row in rows:
        assert [leaf.text for leaf in etree.parse(weather).xpath(row["path"])] == [row["play"]]


def test_one_record_from_options(weather):
    options = ["--record=outlook=rainy", "--record=windy=TRUE", "--record=humidity=?"]
    assert cli("predict", weather, *options, "--keep", "windy").stdout.endswith("\nTRUE,no,\n")


@pytest.mark.parametrize("row", ["rainy,1,2,TRUE", "rainy,1,2,TRUE,yes"])
def test_without_a_header_columns_are_in_the_models_order(weather, row):
    (found,) = rows_of(cli("predict", weather, "-", "--no-header", input=row))
    assert (found["windy"], found["predicted"]) == ("TRUE", "no")


def test_an_unseen_value_gets_a_note_and_one_summary_or_is_an_error(weather):
    records = "outlook,humidity,windy\nsunny,70,TRUE\nfoggy,70,TRUE\nfoggy,90,TRUE\n"
    done = cli("predict", weather, "-", input=records)
    assert ["'foggy'" in row["note"] for row in rows_of(done)] == [False, True, True]
    assert done.stderr == (
        "Warning: 2 unseen values counted as missing: 2 in outlook, such as 'foggy' on line 3\n"
    )
    refused = cli("predict", weather, "-", "--strict", input=records, status=1)
    assert refused.stderr.startswith("<stdin>:3: 'foggy' is not a value of 'outlook'")


def test_formulas_are_neutralised_but_numbers_and_signs_are_not(weather):
    cells = ["=1+1", "@SUM(A1)", "+a", "-2+3", "-2.5", "+7", "+", "-", "a=b"]
    records = "x,outlook,humidity,windy\n" + "".join(f"{c},overcast,1,TRUE\n" for c in cells)
    echoed = [row["x"] for row in rows_of(cli("predict", weather, "-", input=records))]
    assert echoed == [f"'{cell}" for cell in cells[:4]] + cells[4:]


AWKWARD = 'x,outlook,humidity,windy\n"it\'s, {a} 天\\",overcast,1,TRUE\n'


def test_json_lines(weather):
    done = cli("predict", weather, "-", "--format=jsonl", "--proba", "--keep=x", input=AWKWARD)
    wanted = {"x": "it's, {a} 天\\", "predicted": "yes", "p_yes": 1, "p_no": 0, "note": ""}
    assert json.loads(done.stdout) == wanted


def test_arff_output_follows_the_extension_and_reads_back(weather, tmp_path):
    cli("predict", weather, "-", "--keep=x", "--proba", "-o", tmp_path / "o.arff", input=AWKWARD)
    (row,) = arff.loads((tmp_path / "o.arff").read_text(encoding="utf-8"))["data"]
    assert row[:4] == ["it's, {a} 天\\", "yes", 1.0, 0.0]


def test_an_input_column_named_like_an_answer_is_kept(weather):
    records = "note,outlook,humidity,windy\nmine,overcast,1,TRUE\n"
    assert rows_of(cli("predict", weather, "-", input=records))[0]["input_note"] == "mine"


@pytest.mark.slow
def test_a_long_file_streams_with_its_line_numbers(weather):
    records = "outlook,humidity,windy\n" + "sunny,70,TRUE\n" * 400_000 + "hail,70,TRUE\n"
    done = cli("predict", weather, "-", "--keep=none", input=records)
    assert done.stdout.count("\nyes,") == 400_001
    assert "'hail' on line 400002" in done.stderr


def test_output_is_utf8_under_any_locale(tmp_path):
    treexml.build(read_text("天气,玩\n" + "晴,是\n雨,否\n" * 3, "t.csv")).save(tmp_path / "m.xml")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = cli("predict", tmp_path / "m.xml", "--record", "天气=雨", env=ascii_only)
    assert done.stdout == "天气,predicted,note\n雨,否,\n"
