"""What format 3 adds, and when a model needs it. test_format.py checks the saved files' answers."""

from dataclasses import replace
from pathlib import Path

import pytest

import treexml
from tests.document.faults import KNOWN, VALID, WINDY
from tests.helpers import SAMPLES, cli, load_text, named
from treexml.tree import ROOT, ThresholdSplit, TreeBuilder

FOLDER = Path(__file__).parent / "format3"
CLASSES, NUMBER, BARE = (
    (FOLDER / f"{name}.xml").read_text("utf-8") for name in ("classes", "number", "bare")
)


def two_leaves(x=None, y=None, **leaf):
    x, y = x or treexml.Attribute("x", "numeric"), y or treexml.Attribute("y", "numeric")
    builder = TreeBuilder([x, y, treexml.Attribute("z", "numeric")], 2)
    for node in builder.split(ROOT, ThresholdSplit(0, 30)):
        builder.leaf(node, counts=[2], answer=[5], **leaf)
    return treexml.Model(builder.build())


@pytest.mark.parametrize(
    ("options", "version"),
    [
        ({}, 2),
        ({"mean": 5}, 2),
        ({"x": treexml.Attribute("x", "numeric", unit="seconds")}, 2),
        ({"y": treexml.Attribute("y", "numeric", unit="km")}, 2),
        ({"x": treexml.Attribute("x", "numeric", unit='"&')}, 3),
        ({"mean": 6}, 3),
        ({"fixed": True}, 3),
    ],
)
def test_a_model_is_format_2_unless_it_needs_more(options, version):
    model = two_leaves(**options)
    loaded = treexml.load(model.to_xml())
    assert (loaded.tree.about.version, loaded.attributes) == (version, model.attributes)


def test_a_model_with_a_header_writes_its_bins_as_thresholds():
    x = treexml.Attribute("x", "numeric", bins=(("<=30", 30.0), (">30", 31.0)))
    assert b'<x le="30"' in two_leaves(x).to_xml()


def test_positive_is_only_a_setting_in_format_2():
    model = load_text(VALID.replace('algorithm="c45"', 'positive="anything"'))
    assert (model.settings, model.tree.about.positive) == ({"positive": "anything"}, None)


def test_the_missing_side_of_a_known_pair_may_come_first():
    model = load_text('<root><x known="false">a</x><x known="true">b</x></root>')
    (answer,) = model.explain({"x": None})
    assert (answer.label, answer.leaf, answer.reason) == ("a", 2, "x is missing")
    assert answer.path == "/root/x[@known='false']"


def test_the_bare_form_keeps_fixed_leaves_and_the_wording_of_groups():
    bare = load_text(load_text(CLASSES).to_xml(plain=True))
    assert len(bare.tree.fixed) == 2
    assert "region in {west or any other}" in bare.export("rules")


@pytest.mark.parametrize("members", ["a   b c", "a  b  c", "  a b c", "a\n    b c"])
def test_other_spacing_in_a_group_means_nothing(members):
    model = load_text(f'<root><u in="{members}">y</u><u value="d">n</u></root>')
    assert "u in {a, b, c}" in model.export("rules")


@pytest.mark.parametrize(
    ("content", "old", "new", "message"),
    [
        (BARE, '<age known="false">no</age>', "", 'no branch for known="false"'),
        (BARE, '<age known="false">', '<age known="maybe">', "must be true or false"),
        (BARE, "</root>", '<pet known="true">no</pet></root>', 'second branch for known="true"'),
        (BARE, 'fixed="true"', 'mean="3"', "needs a header"),
        (NUMBER, 'mean="1150"', 'mean="1e3"', "must be a plain number"),
        (NUMBER, ' ordered="true"', "", 'add ordered="true", or delete monotone='),
        (NUMBER, '"up"', '"rising"', "must be up or down"),
        (NUMBER, 'unit="€"', 'monotone="up"', "the target cannot be monotone"),
        (NUMBER, 'unit="€"', 'unit=""', "must be a sign or word"),
        (NUMBER, "algorithm=", "positive=", "is not a class of 'rent'; delete it"),
        (NUMBER, ">1100<", ">600<", "must not fall as 'size' rises"),
        (CLASSES, 'positive="bad"', 'positive="Bad"', "use one of good, bad"),
        (CLASSES, '"region" type', '"region" unit="km" type', "only numbers have a unit"),
        (CLASSES, '0.1">good', '0.1" fixed="true">bad', "a fixed leaf counts as certain"),
        (CLASSES.replace('0.1">good', '0.1" fixed="true">bad'), '"2 3">bad', '"3 2">good', "fixed"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_each_fault_says_what_to_do(content, old, new, message):
    assert old in content
    faults = treexml.validate(named(content.replace(old, new), "model.xml"))
    assert [message in fault.message for fault in faults] == [True]


def test_the_advice_on_versions_works_at_once():
    content = VALID.replace(WINDY, KNOWN).replace('version="2"', 'version="1" missing="stop"')
    faults = treexml.validate(content.encode())
    assert len(faults) == 3
    assert all('write version="3"' in fault.message for fault in faults)
    assert not treexml.validate(content.replace('version="1" ', 'version="3" ').encode())


def test_a_bare_known_pair_fits_a_column_of_any_kind():
    for name in ("humidity", "outlook"):
        bare = f'<root><{name} known="true">yes</{name}><{name} known="false">no</{name}></root>'
        data = SAMPLES / "weather-numeric.arff"
        assert not treexml.validate(bare.encode(), data=data)
        assert b'known="true" counts="9 5">yes' in load_text(bare).recount(data).to_xml()


def test_means_are_observed_and_answers_are_not():
    tree = load_text(NUMBER).tree
    assert tree.means[0] == pytest.approx((3 * 812.5 - 40 + 6 * 700 + 2 * 1150) / 12)
    assert tree.answers[0, 0] == pytest.approx((3 * 800 + 500 + 6 * 700 + 2 * 1100) / 12)


def test_a_record_that_stops_above_fixed_leaves_follows_them():
    tree = load_text(CLASSES.replace("algorithm=", 'missing="stop" algorithm=')).tree
    record = {"arrears": None, "region": None, "income": 1}
    assert treexml.Model(tree).predict(record) == ["bad"]
    assert treexml.Model(replace(tree, fixed=frozenset())).predict(record) == ["good"]


def test_ask_takes_any_label_as_known_and_says_that_the_answer_is_fixed():
    interview = load_text(CLASSES).interview()
    interview.answer("never seen")
    assert interview.verdict.startswith("status: bad (a fixed answer; probability 40.0%)\n")


def test_the_largest_numbers_can_be_shown(tmp_path):
    huge = "1" + "0" * 308
    path = tmp_path / "model.xml"
    path.write_text(NUMBER.replace(">700<", f">-{huge}<").replace(">1100<", f">{huge}<"), "utf-8")
    assert "-1e+308" in cli("show", path).stdout
    assert sum(treexml.load(path).importance.values()) == pytest.approx(1)
