import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import treexml
from tests.document.faults import END, OVERCAST, VALID
from tests.export.cases import CASES
from tests.helpers import SAMPLES, named
from tests.tables import tables


def shuffle_siblings(content, seed):
    root, chance = etree.fromstring(content, etree.XMLParser(huge_tree=True)), random.Random(seed)
    for parent in [root, *root.xpath("*[not(self::treexml-model)]/descendant-or-self::*[*]")]:
        branches = [child for child in parent if child.tag != "treexml-model"]
        parent.extend(chance.sample(branches, len(branches)))
    return etree.tostring(root, encoding="utf-8")


@pytest.mark.slow
@given(tables(), st.sampled_from(["c45", "id3", "compact"]), st.booleans(), st.integers(0, 99))
def test_a_tree_is_the_same_as_its_copy_with_siblings_reordered(table, algorithm, plain, seed):
    content = treexml.build(table.read(), algorithm=algorithm).to_xml(plain=plain)
    assert treexml.diff(content, shuffle_siblings(content, seed)).same


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.slow if name in ("large", "deep") else ())
        for name in CASES
        if name != "bare_with_gaps"
    ],
)
def test_reordering_a_hard_cases_siblings_changes_no_answer(name):
    """In a bare tree the order of the leaves declares the classes, and so breaks ties."""
    model, records, _ = CASES[name]()
    found = treexml.diff(model, shuffle_siblings(model.to_xml(), 0), records)
    assert (found.same, found.changed_rows) == (True, 0)


def changes(old, new):
    return [
        tuple(c) for c in treexml.diff(VALID.encode(), VALID.replace(old, new).encode()).changes
    ]


def test_counts_are_no_change():
    assert changes('"4 0"', '"40 7"') == []


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        (
            '"75"',
            '"80"',
            ("threshold", "Where outlook = sunny", "humidity <= 75", "humidity <= 80"),
        ),
        ('"4 0">yes', '"0 4">no', ("answer", "Where outlook = overcast", "yes", "no")),
        (
            '"4 0"',
            '"4 0" p="0.6 0.4"',
            ("answer", "Where outlook = overcast", "yes (yes 1, no 0)", "yes (yes 0.6, no 0.4)"),
        ),
        (
            OVERCAST,
            '<outlook value="overcast"><humidity le="1" counts="1 0">yes</humidity>'
            '<humidity gt="1" counts="0 1">no</humidity></outlook>',
            ("test", "Where outlook = overcast", "yes", "asks whether humidity <= 1 (2 leaves)"),
        ),
        (
            '"rainy">',
            '"rainy" missing="true">',
            (
                "missing",
                "At the root",
                "missing values spread",
                "missing values go with outlook = rainy",
            ),
        ),
        (
            END,
            f'<cost actual="no" predicted="yes">3</cost>{END}',
            ("costs", "The whole tree", "costs: none", "costs: no as yes 3"),
        ),
    ],
)
def test_each_kind_of_change_is_named_with_its_place(old, new, change):
    assert changes(old, new) == [change]


def test_values_that_are_only_grouped_otherwise_are_no_change():
    apart = b'<root><u value="p">a</u><u value="q">a</u><u value="r">b</u></root>'
    assert treexml.diff(apart, b'<root><u in="q p">a</u><u value="r">b</u></root>').same
    (change,) = treexml.diff(apart, b'<root><u value="p">a</u><u in="q r">b</u></root>').changes
    assert change == ("answer", "Where u = q", "a", "b")


def test_with_data_it_counts_the_rows_that_change_even_from_a_stream():
    path = SAMPLES / "loans.arff"
    old, new = treexml.build(path), treexml.build(path, max_depth=2)
    found = treexml.diff(old, new, named(path.read_bytes(), "loans.arff"))
    wanted = sum(a != b for a, b in zip(old.predict(path), new.predict(path), strict=True))
    assert found.changed_rows == sum(flow.rows for flow in found.flows) == wanted > 0
    assert found.flows[0].new_rule in str(found)


@pytest.mark.parametrize(
    ("key", "before", "after"),
    [
        ('missing-marks="99 0"', "missing marks: none", "missing marks: 0, 99"),
        ('unit="seconds"', "unit: none", "unit: seconds"),
        ('notation="decimal-comma"', "notation: not stated", "notation: decimal-comma"),
    ],
)
def test_how_a_tested_column_is_read_is_a_change(key, before, after):
    assert changes('"numeric"', f'"numeric" {key}') == [
        ("header", "The column humidity", before, after)
    ]


def test_how_an_untested_column_is_read_is_none():
    assert changes(END, f'<attribute name="z" type="numeric" missing-marks="0"/>{END}') == []


def test_the_order_of_the_classes_settles_ties_and_so_is_a_change():
    old = re.sub(' counts="[^"]*"', "", VALID)
    new = old.replace("<value>yes</value><value>no</value>", "<value>no</value><value>yes</value>")
    (change,) = treexml.diff(old.encode(), new.encode()).changes
    assert change.new == "a tie goes to the first of no, yes"


def test_fixing_an_answer_and_asking_whether_a_value_is_known_are_changes():
    old = b'<root><x known="true">a</x><x known="false">b</x></root>'
    (change,) = treexml.diff(old, old.replace(b">b", b' fixed="true">b')).changes
    assert change == ("answer", "Where x is missing", "b", "b (fixed)")
    (change,) = treexml.diff(old, b'<root><x value="p">a</x><x value="q">b</x></root>').changes
    assert change.old == "asks whether x is known (2 leaves)"
