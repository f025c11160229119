"""The table that predictions make."""

import io
import json
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import PurePosixPath

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import treexml
from tests.helpers import SAMPLES, named, succeed
from tests.tables import Table
from treexml.formats import writing

WEATHER = treexml.build(SAMPLES / "weather-numeric.arff")
SUNNY = {"outlook": "sunny", "humidity": 70, "windy": "TRUE"}


def written(records, model=WEATHER, **options):
    file = io.BytesIO()
    treexml.write(model.predict_batches(records), file, **options)
    return file.getvalue()


def objects(records, **options):
    return list(map(json.loads, written(records, format="jsonl", **options).splitlines()))


def test_the_answers_follow_the_input_in_a_fixed_order():
    (row,) = objects(SUNNY, proba=True, explain=True, reason=True)
    assert list(row) == [*SUNNY, "predicted", "p_yes", "p_no", "path", "leaf", "reason", "note"]


def test_probabilities_stay_with_their_records_from_slice_to_slice(monkeypatch):
    monkeypatch.setattr("treexml.formats.writing.columns.CELLS_PER_SLICE", 10)
    records = [SUNNY | {"humidity": humidity} for humidity in (70, None, 90, 90, None, 70, None)]
    found = [[row["p_yes"], row["p_no"]] for row in objects(records, proba=True)]
    assert np.allclose(found, WEATHER.predict_proba(records))


def test_a_record_that_ends_at_several_leaves_has_no_leaf_number():
    rows = objects([SUNNY, SUNNY | {"humidity": None}], reason=True)
    assert [row["leaf"] for row in rows] == [1, None]


@pytest.mark.parametrize(
    ("keep", "wanted"),
    [
        ("none", []),
        ("Windy,outlook,windy", ["windy", "outlook"]),
        ("a,b", ["a,b"]),
        (["a,b", "windy"], ["a,b", "windy"]),
    ],
)
def test_keep_chooses_and_orders_the_input_columns(keep, wanted):
    assert list(objects(SUNNY | {"a,b": 1}, keep=keep)[0]) == [*wanted, "predicted", "note"]


def test_an_input_column_named_like_an_answer_gets_the_first_free_prefix():
    (row,) = objects(SUNNY | {"note": "a", "input_note": "b", "leaf": "c"})
    assert (row["input_input_note"], row["input_note"], row["leaf"]) == ("a", "b", "c")


def test_a_numeric_target_is_a_number_and_has_no_probabilities():
    table = Table({"x": ["a", "b"], "y": None}, [["a", 1.5], ["b", 9.0]] * 20)
    model = treexml.build(table.read(), task="regression")
    assert objects({"x": "a"}, model=model)[0]["predicted"] == model.predict([{"x": "a"}])[0]
    with pytest.raises(treexml.OptionError, match=r"'y' is a number.*proba=True"):
        written({"x": "a"}, model, proba=True)


@pytest.mark.parametrize("labels", [[0, 1], [False, True]])
@pytest.mark.parametrize(
    ("format", "read"), [("parquet", pd.read_parquet), ("xlsx", pd.read_excel)]
)
def test_an_integer_or_boolean_class_keeps_its_type(labels, format, read):
    frame = pd.DataFrame({"x": ["a", "b"] * 3, "c": labels * 3})
    back = read(io.BytesIO(written(frame, treexml.build(frame), format=format)))
    assert (back.predicted.tolist(), back.predicted.dtype) == (labels * 3, frame.c.dtype)


@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
def test_durations_and_times_of_day_mean_the_same_in_our_own_output(format):
    for values in ([timedelta(minutes=1), timedelta(hours=30)], [time(9, 30), time(17, 45)]):
        frame = pa.table({"t": values * 3, "c": ["p", "q"] * 3})
        model = treexml.build(frame)
        output = named(written(frame, model, format=format), f"o.{format}")
        assert model.predict(output, strict=True) == ["p", "q"] * 3


@pytest.mark.parametrize("arrow_from", [0, 10**6])
def test_in_arff_an_empty_cell_and_a_question_mark_are_missing(monkeypatch, arrow_from):
    monkeypatch.setattr(writing, "ARROW_PAYS_FROM", arrow_from)
    content = written([SUNNY | {"x": x} for x in ("a", "", "?", None)], format="arff", keep="x")
    assert [row[0] for row in arff.loads(content.decode())["data"]] == ["a", None, None, None]


TYPED = {
    "id": pa.array([2**60 + 1, None]),
    "single": pa.array([0.1, np.nan], pa.float32()),
    "tiny": [1e-7, None],
    "price": [Decimal("1.50"), None],
    "flag": [True, None],
    "day": [date(2024, 1, 31), None],
    "at": pa.array([datetime(2024, 1, 31, 9, tzinfo=UTC), None], pa.timestamp("ns", "Asia/Tokyo")),
    "tags": [["a", "b"], None],
    "kind": pa.array(["k", None]).dictionary_encode(),
}


@pytest.fixture
def frame():
    return pa.table(TYPED | {name: [value] * 2 for name, value in SUNNY.items()})


@pytest.mark.parametrize("arrow_from", [0, 10**6])
def test_a_frames_values_are_written_exactly(frame, monkeypatch, arrow_from):
    monkeypatch.setattr(writing, "ARROW_PAYS_FROM", arrow_from)
    assert written(frame, keep=list(TYPED)).decode().splitlines()[1:] == [
        "1152921504606846977,0.1,0.0000001,1.50,True,2024-01-31,2024-01-31T09:00:00Z,"
        '"[""a"", ""b""]",k,yes,',
        ",,,,,,,,,yes,",
    ]
    assert [list(row.values())[:-2] for row in objects(frame, keep=list(TYPED))] == [
        [2**60 + 1, 0.1, 1e-7, 1.5, True, "2024-01-31", "2024-01-31T09:00:00Z", ["a", "b"], "k"],
        [None] * len(TYPED),
    ]


def test_parquet_keeps_a_frames_types(frame):
    back = pyarrow.parquet.read_table(io.BytesIO(written(frame, format="parquet")))
    exact = [name for name in TYPED if name != "single"]  # NaN differs from itself.
    assert back.select(exact).to_pylist() == frame.select(exact).to_pylist()
    assert back.schema.field("single").type == pa.float32()


@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
def test_any_python_object_stays_one_cell(format):
    records = [SUNNY | {"x": x} for x in (pd.Interval(1, 2), {(1, 2): 3}, PurePosixPath("=a"))]
    back = treexml.read(named(written(records, format=format), f"o.{format}"))
    assert back.column("x") == ["(1, 2]", "{(1, 2): 3}", "=a"]


def test_json_records_come_back_with_their_own_types():
    records = [SUNNY | {"x": x} for x in (1, "007", True, None, {"a": [1.5]}, 2**70)]
    source = named("\n".join(map(json.dumps, records)), "t.jsonl")
    assert [row["x"] for row in objects(source)] == [record["x"] for record in records]


@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
def test_no_records_give_just_the_header(format):
    content = written(named("outlook,humidity,windy\n", "t.csv"), format=format)
    if format == "jsonl":
        assert content == b""
    else:
        data = treexml.read(named(content, f"o.{format}"))
        assert (len(data), data.attributes[3].name) == (0, "predicted")


@pytest.mark.slow
@pytest.mark.parametrize(("n_rows", "unwanted"), [(0, "pyarrow"), (60_000, "pandas")])
def test_a_job_imports_only_what_it_needs(tmp_path, n_rows, unwanted):
    WEATHER.save(tmp_path / "m.xml")
    (tmp_path / "t.csv").write_text("outlook,humidity,windy\n" + "sunny,70,TRUE\n" * n_rows)
    source = tmp_path / "t.csv" if n_rows else SAMPLES / "weather-numeric.arff"
    script = (
        "import sys, treexml; model, source, output = sys.argv[1:];"
        " treexml.write(treexml.load(model).predict_batches(source), output); print(*sys.modules)"
    )
    imported = succeed(sys.executable, "-c", script, tmp_path / "m.xml", source, tmp_path / "o.csv")
    assert unwanted not in imported.split()


@pytest.mark.parametrize("format", ["csv", "arff", "jsonl", "parquet"])
def test_both_arff_readers_repeat_numbers_alike(format, monkeypatch):
    text = "@attribute x real\n@attribute c {a,b}\n@data\n" + "1.50,a\n ?, ?\n 2e1 ,b\n" * 3
    model = treexml.build(named(text, "t.arff"))
    general = written(named(text, "t.arff"), model, format=format)
    monkeypatch.setattr("treexml.formats.arff.ARROW_PAYS_FROM", 0)
    assert written(named(text, "t.arff"), model, format=format) == general
    assert format == "parquet" or b"1.50" in general
