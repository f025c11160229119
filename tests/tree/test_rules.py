"""The wording of groups and of known splits."""

from dataclasses import replace

import treexml
from tests.helpers import load_text
from treexml.tree import rules
from treexml.tree.routing import mark_absent_members


def leaf_rules(tree):
    return [rules.format_rule(tree, leaf) for leaf in tree.leaves]


def test_a_group_names_the_members_that_occur_there_also_after_a_save():
    bare = load_text(
        '<root><x le="0"><u in="a b c d e">y</u><u value="f">n</u></x><x gt="0">n</x></root>'
    )
    rows = [{"x": 0, "u": u, "k": "n" if u == "f" else "y"} for u in "dbf"]
    rows += [{"x": 1, "u": u, "k": "n"} for u in "ace"]
    model = treexml.load(bare.recount(rows * 3).to_xml())
    assert leaf_rules(model.tree)[0] == "x <= 0 and u in {b, d or any other}"
    assert rules.format_edge(model.tree, 2) == "b, d or any other"
    records = [{"x": 0, "u": u} for u in "abcdef"]
    assert model.predict(records) == bare.predict(records)


def test_ordered_labels_keep_their_names():
    tree = load_text('<root><u in="a b c">y</u><u value="d">n</u></root>').tree
    data = treexml.read([{"u": u, "k": "y"} for u in "abcd"]).take([0, 3])
    assert leaf_rules(mark_absent_members(tree, data))[0] == "u in {a or any other}"
    attributes = replace(tree.attributes[0], ordered=True), tree.attributes[1]
    ordered = mark_absent_members(replace(tree, attributes=attributes), data)
    assert leaf_rules(ordered)[0] == "u in {a, b, c}"


def test_a_rule_says_any_other_only_if_every_test_on_its_path_does():
    inner = '<u value="a">y</u><u in="b  c d e">n</u>'
    tree = load_text(f'<root><u in="a b c">{inner}</u><u in="d  e">y</u></root>').tree
    assert leaf_rules(tree) == ["u = a", "u in {b, c}", "u in {d or any other}"]


def test_known_merges_with_the_other_tests_of_its_attribute():
    inner = '<x le="1" missing="true">a</x><x gt="1">b</x>'
    tree = load_text(f'<root><x known="true">{inner}</x><x known="false">a</x></root>').tree
    assert leaf_rules(tree) == ["x <= 1", "x > 1", "x is missing"]
    assert [rules.format_edge(tree, node) for node in tree.children[0]] == ["known", "missing"]


def test_a_known_split_is_dead_only_where_no_missing_value_arrives():
    inner = '<x known="true">a</x><x known="false">b</x>'
    for default, dead in (("", []), (' missing="true"', [3])):
        tree = load_text(f'<root><x le="1">{inner}</x><x gt="1"{default}>a</x></root>').tree
        assert rules.dead_branches(tree) == dead
