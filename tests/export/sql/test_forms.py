"""Rules and the walk: how they read, and that both give the model's answers and leaves."""

import itertools
import random
import re
import sqlite3

import numpy as np
import pytest

import treexml
from tests.export.cases import CASES, Case
from tests.export.test_contract import assert_agrees
from tests.helpers import SAMPLES, load_text
from treexml.data.attribute import Attribute
from treexml.export.sql.dialects import DIALECTS
from treexml.tree import (
    ROOT,
    About,
    KnownSplit,
    MissingRule,
    SubsetSplit,
    ThresholdSplit,
    TreeBuilder,
)

SMALL = [
    *("dates", "strict_thresholds", "ties_empty_leaves_and_groups", "bare_with_gaps", "costs"),
    *("stops_at_missing", "stated_probabilities_and_notes", "numeric_target", "prices_that_stop"),
    *("known_splits", "bare_format_3", "fixed_leaves", "fixed_leaves_with_costs_and_stops"),
]


def assert_agrees_with_leaves(database, case):
    rows = database.score(case, leaf=True)
    assert_agrees(case, [row[:-1] for row in rows])
    assert [row[-1] for row in rows] == [found.leaf for found in case.model.explain(case.records)]


@pytest.mark.parametrize("name", SMALL)
def test_answers_and_leaves(database, form, name):
    assert_agrees_with_leaves(database, CASES[name]())


def _random_split(chance, with_gaps):
    default = chance.choice([None, None, 0, 1])
    if chance.random() < 0.25:
        return KnownSplit(chance.randrange(2))
    if chance.random() < 0.5:
        return ThresholdSplit(1, chance.choice([1.0, 2.0, 3.0]), chance.random() < 0.5, default)
    first, *others = chance.sample(range(4), 4)
    return SubsetSplit(0, ((first,), tuple(others[:1] if with_gaps else others)), default)


def _random_case(chance):
    """Known splits, defaults, stops, gaps, ties, costs, and fixed, empty and impossible leaves."""
    kind = chance.choice(["bare", "number", "costs", "ties"])
    target = Attribute("y", "numeric") if kind == "number" else Attribute("y", "nominal", (*"abc",))
    builder = TreeBuilder(
        [Attribute("u", "nominal", (*"pqrs",)), Attribute("x", "numeric"), target],
        target=2,
        costs=np.array([[0, 1, 1], [3, 0, 1], [0, 2, 0.0]]) if kind == "costs" else None,
        missing=MissingRule.SPREAD if kind == "bare" else chance.choice(list(MissingRule)),
    )
    leaves = [ROOT]
    for _ in range(chance.randrange(1, 7)):
        node = leaves.pop(chance.randrange(len(leaves)))
        leaves += builder.split(node, _random_split(chance, with_gaps=kind == "bare"))
    for node in leaves:
        counts = [chance.choice([0, 0, 1, 2]) for _ in range(3)]
        counts[0] += node == leaves[0]  # Some row must have trained the tree.
        label = chance.choice([k for k, count in enumerate(counts) if count == max(counts)])
        if kind == "number":
            builder.leaf(node, counts=counts[:1], answer=[chance.choice([-1.5, 0, 7])])
        elif kind != "bare" and chance.random() < 0.25:
            builder.leaf(node, counts=counts, label=chance.randrange(3), fixed=True)
        elif kind == "bare":
            builder.leaf(node, label=label)
        else:
            builder.leaf(
                node, counts=counts, label=label if kind == "ties" and any(counts) else None
            )
    model = treexml.Model(builder.build(About(bare=kind == "bare")))
    cells = itertools.product([*"pqrsz", None], [0.0, 1.0, 2.0, 2.5, 3.0, 4.0, None])
    return Case(model, [{"u": u, "x": x} for u, x in cells])


@pytest.mark.parametrize("n_trees", [15, pytest.param(150, marks=pytest.mark.slow)])
def test_random_trees(sqlite, form, n_trees):
    chance = random.Random(5)
    for _ in range(n_trees):
        assert_agrees_with_leaves(sqlite, _random_case(chance))


def _one_split(target, leaves):
    declared = '<attribute name="x" type="numeric"/>' + target
    header = f'<treexml-model version="2" target="y">{declared}</treexml-model>'
    model = load_text(f'<root>{header}<x le="1" {leaves[0]}</x><x gt="1" {leaves[1]}</x></root>')
    return Case(model, [{"x": x} for x in (0.0, 2.0, None)])


def test_prices_keep_their_cents(database, form):
    leaves = 'counts="1">1000000000.01', 'counts="2">1000000000.02'
    low, high, blended = database.score(_one_split('<attribute name="y" type="numeric"/>', leaves))
    assert (low, high) == ([1000000000.01], [1000000000.02])
    assert blended[0] == pytest.approx(1000000000.0166666667, rel=0, abs=2.5e-7)


def test_more_classes_than_a_function_takes_arguments(sqlite, form):
    values = "".join(f"<value>c{k}</value>" for k in range(300))
    leaves = f'counts="{"1 " * 299}2">c299', f'counts="{"1 " * 298}9 1">c298'
    case = _one_split(f'<attribute name="y" type="nominal">{values}</attribute>', leaves)
    assert_agrees(case, sqlite.score(case))


def test_each_leaf_has_a_commented_rule_above_the_arithmetic():
    query = treexml.build(SAMPLES / "weather-numeric.arff").export("sql")
    lines = [line.strip() for line in query.splitlines()]
    first = lines.index("-- Leaf 1: probability 1, right for 2 of 2 training rows")
    assert lines[first + 1] == """WHEN "outlook" = 'sunny' AND "humidity" <= 75 THEN 'yes'"""
    assert re.findall(r"-- Leaf (\d+)", query) == list("12345")
    assert first < 20
    assert query.index("-- Leaf 5") < query.index("coalesce(")


def test_a_rule_has_ranges_merged_and_dates_as_dates():
    query = CASES["dates"]().model.export("sql", dialect="duckdb")
    lower, upper = "TIMESTAMP '1969-12-31 23:59:59'", "TIMESTAMP '2024-02-29 00:00:00'"
    assert f'WHEN "day" > {lower} AND "day" <= {upper}' in " ".join(query.split())


def test_notes_stay_comments(database, form):
    note = "*/ /* ${env:HOME} &#10;&#13;'; DROP TABLE records; -- \\"
    model = load_text(f"""<root><treexml-model version="2" target="y */ z" note="first {note}">
        <attribute name="x" type="numeric"/>
        <attribute name="y */ z" type="nominal"><value>a</value><value>b</value></attribute>
        </treexml-model><x le="1" note="second {note}">a</x><x gt="1">b</x></root>""")
    case = Case(model, [{"x": 0.0}, {"x": 2.0}])
    assert_agrees(case, database.score(case))
    query = model.export("sql", dialect=database.dialect)
    assert "-- Note: first" in query
    assert "-- Note on x <= 1: second" in query


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_writes_each_form_with_balanced_brackets(dialect, form):
    query = CASES["strict_thresholds"]().model.export("sql", dialect=dialect, table="days")
    code = re.sub(r"--.*|'[^']*'", "", query)
    assert code.count("(") == code.count(")")
    assert re.search(r"""["`]days["`] AS record""", code)
    assert ("treexml_walked AS (" in code) == (form == "walk")


@pytest.mark.slow
def test_a_complete_row_costs_one_path_of_a_large_tree():
    def instructions(n_rows):
        database, ticks = sqlite3.connect(":memory:"), []
        record = case.records[0]
        database.execute(f"CREATE TABLE records ({', '.join(record)})")
        marks = ", ".join(f":{name}" for name in record)
        database.executemany(f"INSERT INTO records VALUES ({marks})", [record] * n_rows)
        database.set_progress_handler(lambda: ticks.append(1), 10)
        database.execute(query).fetchall()
        return 10 * len(ticks)

    case = CASES["large"]()
    query = case.model.export("sql")
    per_row = (instructions(101) - instructions(1)) / 100
    assert per_row < 200 * case.model.depth < 2 * len(case.model.tree)


@pytest.mark.slow
@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ["large", "deep"])
def test_the_text_grows_linearly(name, dialect):
    model = CASES[name]().model
    assert len(model.export("sql", dialect=dialect)) < 150 * len(model.tree)


@pytest.mark.slow
def test_a_walk_that_mariadb_cuts_short_gives_no_answer(mysql):
    case = CASES["deep"]()
    mysql.run("SET max_recursive_iterations = 600")
    labels = [row[0] for row in mysql.score(case)]
    mysql.run("SET max_recursive_iterations = DEFAULT")
    assert labels == [*case.model.predict(case.records[:3]), None, None, None]
