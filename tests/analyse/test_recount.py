import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treexml
from tests.document.faults import VALID
from tests.helpers import SAMPLES, load_text, read_text
from tests.tables import tables

WEATHER = SAMPLES / "weather-numeric.arff"


@settings(max_examples=30)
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
    loans = treexml.read(SAMPLES / "loans.arff").take(range(120))
    model = treexml.build(loans, max_depth=4, **options)
    again = model.recount(loans)
    assert treexml.diff(model, again).same
    assert again.export("rules") == model.export("rules")


def test_a_bare_tree_becomes_the_full_model():
    built = treexml.build(WEATHER)
    full = load_text(built.to_xml(plain=True)).recount(WEATHER)
    assert full.to_xml().splitlines()[3:] == built.to_xml().splitlines()[3:]


HAND_WRITTEN = """<root>
    <Outlook value="Sunny">yes</Outlook>
    <Outlook value="rainy" note="ask Sales"><humidity lt="200">yes</humidity><humidity ge="200">no</humidity></Outlook>
    </root>"""  # noqa: E501


def test_splits_and_notes_stay_and_the_changes_are_reported():
    with pytest.warns(treexml.TreeXMLWarning, match="added a branch for the values of 'outlook'"):
        model = load_text(HAND_WRITTEN).recount(WEATHER)
    assert not treexml.validate(model.to_xml(), data=WEATHER)
    assert b'<outlook value="sunny" counts="2 3">no<' in model.to_xml()
    assert b'<outlook value="rainy" note="ask Sales">' in model.to_xml()
    assert model.changes.relabelled == ((1, "outlook = sunny", "yes", "no"),)
    assert model.changes.unreached == ((3, "outlook = rainy and humidity >= 200", "no", "no"),)
    assert model.predict({"outlook": "rainy", "humidity": 300}) == ["no"]


def test_bins_become_labels_where_the_data_holds_them():
    bare = load_text('<root><age value="&lt;=30">a</age><age value="&gt;30">b</age></root>')
    data = read_text("age,c\n" + "<=30,a\n>30,b\n" * 3, "t.csv")
    assert not treexml.validate(bare.to_xml(), data=data)
    assert b'<age value="&gt;30" counts="0 3">b' in bare.recount(data).to_xml()


def test_what_only_the_tree_has_is_kept():
    bare = '<root><outlook in="sunny fog">no</outlook><outlook value="hail">maybe</outlook></root>'
    model = load_text(load_text(bare).recount(WEATHER).to_xml())
    assert model.predict([{"outlook": "fog"}, {"outlook": "hail"}]) == ["no", "maybe"]


def test_a_bare_tree_of_numbers_becomes_a_regression_tree_even_on_a_row_number():
    rows = [{"x": x, "k": "p", "y": 1.5 if x <= 4 else 7.25} for x in range(10)]
    bare = load_text('<root><x le="4">1</x><x gt="4">7</x></root>')
    assert not treexml.validate(bare.to_xml(), data=[r | {"y": int(r["y"])} for r in rows])
    assert bare.recount(rows).predict([{"x": 0}, {"x": 9}]) == [1.5, 7.25]


def test_a_tree_in_another_spelling_is_the_same_as_its_recount():
    bare = load_text('<root><Windy value="true">Yes</Windy><Windy value="false">Yes</Windy></root>')
    found = treexml.diff(bare, bare.recount(WEATHER), WEATHER)
    assert (found.same, found.changed_rows) == (True, 0)


def test_a_new_class_joins_the_header():
    rows = [{"outlook": "overcast", "humidity": 1, "windy": True, "play": "maybe"}] * 2
    rows.append({"outlook": "sunny", "humidity": 1, "windy": True, "play": "yes"})
    model = treexml.build(WEATHER).recount(rows)
    assert load_text(model.to_xml()).predict(rows) == ["maybe", "maybe", "yes"]


def test_a_fixed_leaf_keeps_its_answer_and_gets_true_counts():
    policy = '<root><outlook value="overcast" fixed="true">no</outlook><outlook in="sunny rainy">no</outlook></root>'  # noqa: E501
    model = load_text(load_text(policy).recount(WEATHER).to_xml()).recount(WEATHER)
    assert b'<outlook value="overcast" counts="4 0" fixed="true">no<' in model.to_xml()
    assert not model.changes.relabelled


def test_a_fixed_number_stays_beside_the_observed_mean():
    rows = [{"x": x, "y": 1.5 if x <= 4 else 7.25} for x in range(10)]
    model = load_text('<root><x le="4" fixed="true">0</x><x gt="4">7</x></root>').recount(rows)
    assert b'mean="1.5" fixed="true">0<' in model.to_xml()


OVERRIDE = VALID.replace('counts="4 0">yes', 'note="must decline" counts="4 0" p="0 1">no')


@pytest.mark.parametrize("plain", [False, True])
def test_an_override_under_a_note_is_kept_as_fixed(plain):
    old = load_text(load_text(OVERRIDE).to_xml(plain=plain))
    with pytest.warns(treexml.TreeXMLWarning, match=r"at leaf 3 \(no\); it is kept, as fixed"):
        model = old.recount(WEATHER)
    assert b'note="must decline" counts="4 0" fixed="true">no<' in model.to_xml()


def test_a_learnt_answer_under_a_note_changes_with_a_warning():
    old = load_text(
        VALID.replace('"rainy">', '"rainy" note="seen">').replace('"0 2">no', '"2 0">yes')
    )
    with pytest.warns(treexml.TreeXMLWarning, match="under a note has changed at leaf 4"):
        assert old.recount(WEATHER).changes.relabelled[0].after == "no"


MONOTONE = VALID.replace('version="2"', 'version="3" positive="no"').replace(
    '"numeric"', '"numeric" monotone="up"'
)


def sunny(humidity, play):
    return [{"outlook": "sunny", "humidity": humidity, "windy": True, "play": play}]


def test_a_monotone_model_stays_in_order_when_the_rows_are_not():
    model = load_text(MONOTONE).recount(sunny(60, "no") * 3 + sunny(90, "yes") * 5)
    loaded = treexml.load(model.to_xml())
    low, high = loaded.predict_proba(sunny(60, None) + sunny(90, None))[:, 1]
    assert low <= high
    assert loaded.tree.counts[[2, 3]].tolist() == [[0, 3], [5, 0]]


def test_a_monotone_model_takes_no_third_class():
    with pytest.raises(treexml.DataError, match="two classes, but these rows add maybe"):
        load_text(MONOTONE).recount(sunny(60, "no") + sunny(90, "maybe"))


def test_recounted_numbers_add_up_to_the_rows_total():
    loans = treexml.read(SAMPLES / "loans.arff")
    later = loans.take(range(300, 600))
    tree = treexml.build(loans.take(range(300)), "debt ratio").recount(later).tree
    mean = np.mean([value for value in later.column("debt ratio") if value is not None])
    assert (tree.means[0], tree.answers[0, 0]) == pytest.approx((mean, mean), rel=2e-3)
