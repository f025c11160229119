"""Random tables through each writer and its reader."""

import io
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treexml
from tests.formats.helpers import quick_only_for
from tests.helpers import SAMPLES, read_text, rows_of
from tests.tables import TRAPS, tables, texts
from treexml.formats import writing

FORMULAS = ["=1+1", "-a", "@b", "+c d", "a;=1", "a\t-b", "a,@c", "'=x", "'quoted'", "a\n=b"]
# A format that declares nothing cannot tell a label from a number, a missing value or a variant.
labels = st.sampled_from(FORMULAS) | st.from_regex(
    r"""w[a-z天,;|"'\\<&{%]{0,3}( [a-z]|\n[a-z]|\t[a-z]|_x0041_)?""", fullmatch=True
)
in_xml = st.sampled_from([t for t in TRAPS if t == t.strip(" \n\r\t") and t not in "\0\ufffe"])
TEXTS = {"arff": texts, "xrff": in_xml | labels}
LOANS_FILES = ["loans.arff", "loans.csv", "loans.parquet", "loans.jsonl"]


def written(data, format):
    file = io.BytesIO()
    treexml.write(data, file, format=format)
    return file.getvalue()


@pytest.mark.parametrize("format", quick_only_for("arff", treexml.TABLE_FORMATS))
@settings(max_examples=25)
@given(st.data())
def test_a_table_reads_back_as_it_was(format, draw):
    table = draw.draw(tables(TEXTS.get(format, labels)))
    if format not in TEXTS:  # A name that is also a value would make the header look like data.
        table = table._replace(domains={f"{name}:": d for name, d in table.domains.items()})
    data = table.read()
    content = written(data, format)
    back = read_text(content, f"t.{format}")
    assert [a.name for a in back.attributes] == list(table.domains)
    assert rows_of(back) == table.rows
    if format in TEXTS:
        assert [a.values for a in back.attributes] == [a.values for a in data.attributes]


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "arff"])
@settings(max_examples=25)
@given(tables(texts | labels))
def test_large_and_small_tables_are_written_alike(format, table):
    data = read_text(table.sparse())
    with patch.object(writing, "ARROW_PAYS_FROM", 0):
        by_arrow = written(data, format)
    assert by_arrow == written(data, format)


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "arff", "xrff"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_negative_zero_is_written_as_zero_in_large_and_small_tables(format, dtype):
    def outputs(zero):
        frame = pa.table({"x": np.array([zero, -0.5, np.nan] * 2, dtype), "c": list("aba") * 2})
        predictions = treexml.build(frame).predict_batches(frame)
        return written(treexml.read(frame), format), written(predictions, format)

    with patch.object(writing, "ARROW_PAYS_FROM", 0):
        by_arrow = outputs(-0.0)
    assert by_arrow == outputs(-0.0) == outputs(0.0)


@pytest.mark.usefixtures("either_joiner")
@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
def test_awkward_numbers_and_dates_and_an_empty_row_read_back(format):
    data = read_text(
        "@attribute n real\n@attribute d date\n@attribute c {a,b}\n@data\n"
        "0.30000000000000004,2024-02-29T23:59:59.125,a\n-inf,1850-01-01,b\n"
        "?,?,?\n1e-300,9999-12-31,a\n1e22,1900-01-01,b\n"
    )
    assert rows_of(read_text(written(data, format), f"t.{format}")) == rows_of(data)


@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
def test_weights_are_kept_in_the_rows_or_in_a_column(format):
    data = read_text("@attribute weight real\n@attribute c {a,b}\n@data\n7,a,{2.5}\n8,b\n")
    if format in ("arff", "xrff"):
        back = read_text(written(data, format), f"t.{format}")
    else:
        with pytest.warns(treexml.TreeXMLWarning, match="weight='row_weight'"):
            content = written(data, format)
        back = read_text(content, f"t.{format}", weight="row_weight")
    assert (back.weights.tolist(), rows_of(back)) == ([2.5, 1], rows_of(data))


def test_days_times_and_padded_numbers_are_written_as_people_write_them():
    text = "day,at,code,c\n2024-01-31,13:45,007,a\n2024-02-01,09:30,120,b\n"
    assert written(read_text(text, "t.csv"), "csv").decode() == text


@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
@pytest.mark.parametrize("source", quick_only_for("loans.csv", LOANS_FILES))
def test_predict_reads_its_own_output(tmp_path, source, format):
    model = treexml.load(SAMPLES / "loans.xml")
    treexml.convert(SAMPLES / "loans.arff", tmp_path / source)
    output = tmp_path / f"scored.{format}"
    treexml.write(model.predict_batches(tmp_path / source), output, proba=True, reason=True)
    assert (model.predict_proba(output) == model.predict_proba(SAMPLES / "loans.arff")).all()


@pytest.mark.parametrize("format", treexml.TABLE_FORMATS)
def test_own_output_is_read_although_columns_were_renamed_and_formulas_guarded(tmp_path, format):
    data = read_text("note,c\n" + "-low,p\n=high,q\n" * 3, "t.csv")
    model = treexml.build(data)
    treexml.write(model.predict_batches(data), tmp_path / f"o.{format}")
    assert model.predict(tmp_path / f"o.{format}", strict=True) == ["p", "q"] * 3
