import csv
import pickle
import xml.dom.minidom
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import treexml
from tests.export.cases import CASES
from tests.helpers import SAMPLES, load_text, read_text
from tests.tables import mark_large_cases, tables, texts
from treexml.document import syntax

SAVED = sorted(Path(__file__).parent.glob("format*/*.xml"))


def test_the_bare_weather_tree_is_the_textbooks():
    model = treexml.build(SAMPLES / "weather.arff", algorithm="id3")
    assert model.to_xml(plain=True).decode().splitlines()[1:] == [
        "<root>",
        '  <outlook value="sunny">',
        '    <humidity value="high">no</humidity>',
        '    <humidity value="normal">yes</humidity>',
        "  </outlook>",
        '  <outlook value="overcast">yes</outlook>',
        '  <outlook value="rainy">',
        '    <windy value="TRUE">no</windy>',
        '    <windy value="FALSE">yes</windy>',
        "  </outlook>",
        "</root>",
    ]


@pytest.mark.slow
@given(tables(), st.sampled_from(["c45", "id3", "compact"]), st.booleans())
def test_save_load_and_save_gives_the_same_bytes(table, algorithm, plain):
    model = treexml.build(table.read(), algorithm=algorithm)
    loaded = load_text(content := model.to_xml(plain=plain))
    assert loaded.to_xml() == content
    if not plain:
        assert loaded.attributes == model.attributes
        assert loaded.tree.splits == model.tree.splits
        assert (loaded.tree.leaf_counts == model.tree.leaf_counts).all()


@pytest.mark.parametrize("name", mark_large_cases(CASES))
def test_a_hand_written_model_is_saved_with_all_that_it_says(name):
    model, records, _ = CASES[name]()
    loaded = load_text(content := model.to_xml())
    assert loaded.to_xml() == content
    about = replace(model.tree.about, version=loaded.tree.about.version)  # A save may raise it.
    assert (loaded.tree.notes, loaded.tree.about) == (model.tree.notes, about)
    assert loaded.predict(records) == model.predict(records)


def test_the_values_of_a_column_that_is_never_tested_stay_out():
    rows = [
        {"email": f"p{i % 12}@example.org", "x": i % 7, "c": "ab"[i % 7 > 3]} for i in range(84)
    ]
    model = treexml.build(rows)
    assert b'<attribute name="email" type="nominal"/>' in model.to_xml()
    assert b"example.org" not in model.to_xml() + treexml.schema(model) + pickle.dumps(model)


@pytest.mark.parametrize(
    ("name", "tag"),
    [
        *(("petal width", "petal_x0020_width"), ("2nd", "_x0032_nd"), ("天气", "天气")),
        *(("root", "_x0072_oot"), ("a_x", "a_x005F_x"), ("℃", "_x2103_"), ("a:b", "a_x003A_b")),
    ],
)
def test_names_are_escaped_the_sql_xml_way(name, tag):
    assert syntax.escape_name(name) == tag


@given(texts)
def test_every_escape_can_be_undone(text):
    escapes = (syntax.escape_name, syntax.escape_value, syntax.escape_label, syntax.escape_member)
    assert [syntax.unescape(escape(text)) for escape in escapes] == [text] * 4


@pytest.mark.slow
def test_expat_and_xpath_take_the_tag_of_any_character():
    codes = [*range(0x3100), *range(0x3100, 0x11000, 7)]
    tags = [syntax.escape_name(chr(code) * 2) for code in codes]
    xml.dom.minidom.parseString("<r>" + "".join(f"<{tag}/>" for tag in tags) + "</r>")
    for tag in tags:
        etree.XPath(f"/r/{tag}")


@pytest.mark.parametrize(
    ("low", "written"), [("1e-7", "0.0000001"), ("1e21", "1" + "0" * 21), ("-0.1", "-0.1")]
)
def test_a_threshold_has_no_exponent(low, written):
    model = treexml.build(read_text("x,c\n" + f"{low},a\n1e30,b\n" * 3, "t.csv"))
    assert f'le="{written}"'.encode() in model.to_xml()


@pytest.mark.parametrize("file", SAVED, ids=lambda file: f"{file.parent.name}/{file.stem}")
@pytest.mark.parametrize("engine", ["xpath", "batch"])
def test_saved_files_keep_their_bytes_and_their_answers(file, engine):
    """Never edit these files: they stand for the models that users have saved."""
    model = treexml.load(file)
    with open(file.with_suffix(".csv"), encoding="utf-8", newline="") as records:
        rows = list(csv.DictReader(records))
    assert model.to_xml() == file.read_bytes()
    if not model.classes:
        wanted = [float(row["predicted"]) for row in rows]
        assert model.predict(rows, engine=engine) == pytest.approx(wanted)
        return
    assert list(map(str, model.predict(rows, engine=engine))) == [row["predicted"] for row in rows]
    wanted = [[float(row[f"p_{name}"]) for name in model.classes] for row in rows]
    np.testing.assert_allclose(model.predict_proba(rows, engine=engine), wanted, atol=1e-9)
