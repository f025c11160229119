import pytest
from hypothesis import given
from hypothesis import strategies as st

import treexml
from tests.helpers import SAMPLES, load_text, read_text
from tests.tables import tables

WEATHER = SAMPLES / "weather-numeric.arff"


@given(tables(), st.sampled_from(["c45", "id3"]))
def test_on_its_own_training_rows_a_tree_gets_the_counts_that_it_had(table, algorithm):
    model = treexml.build(table.read(), algorithm=algorithm)
    again = model.recount(table.read())
    assert again.tree.leaf_counts == pytest.approx(model.tree.leaf_counts, abs=1e-6)
    assert not again.changes.relabelled


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": "compact"},
        {"target": "debt ratio"},
        {"j48": "-A"},
        {"cost": {"review": 3}},
    ],
    ids=str,
)
def test_so_the_sample_gives_the_same_file_again(options):
    model = treexml.build(SAMPLES / "loans.arff", max_depth=4, **options)
    again = model.recount(SAMPLES / "loans.arff")
    assert treexml.diff(model, again).same
    assert again.export("rules") == model.export("rules")


def test_a_bare_tree_becomes_the_full_model():
    built = treexml.build(WEATHER)
    full = load_text(built.to_xml(plain=True)).recount(WEATHER)
    assert full.to_xml().splitlines()[3:] == built.to_xml().splitlines()[3:]


HAND_WRITTEN = """<root>
    <Outlook value="Sunny" note="ask Sales">yes</Outlook>
    <Outlook value="rainy"><humidity lt="200">yes</humidity><humidity ge="200">no</humidity></Outlook>
    </root>"""  # noqa: E501


def test_splits_and_notes_stay_and_the_changes_are_reported():
    with pytest.warns(treexml.TreeXMLWarning, match="added a branch for the values of 'outlook'"):
        model = load_text(HAND_WRITTEN).recount(WEATHER)
    assert not treexml.validate(model.to_xml(), data=WEATHER)
    assert b'<outlook value="sunny" note="ask Sales" counts="2 3">no<' in model.to_xml()
    assert model.changes.relabelled == ((1, "outlook = sunny", "yes", "no"),)
    assert model.changes.unreached == ((3, "outlook = rainy and humidity >= 200", "no", "no"),)
    assert model.predict({"outlook": "rainy", "humidity": 300}) == ["no"]


def test_bins_become_labels_where_the_data_holds_them():
    bare = load_text('<root><age value="&lt;=30">a</age><age value="&gt;30">b</age></root>')
    data = read_text("age,c\n" + "<=30,a\n>30,b\n" * 3, "t.csv")
    assert not treexml.validate(bare.to_xml(), data=data)
    assert b'<age value="&gt;30" counts="0 3">b' in bare.recount(data).to_xml()


def test_a_new_class_joins_the_header():
    rows = [{"outlook": "overcast", "humidity": 1, "windy": True, "play": "maybe"}] * 2
    rows.append({"outlook": "sunny", "humidity": 1, "windy": True, "play": "yes"})
    model = treexml.build(WEATHER).recount(rows)
    assert load_text(model.to_xml()).predict(rows) == ["maybe", "maybe", "yes"]
