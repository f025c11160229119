"""Exporting to PMML and importing again keeps every answer."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treexml
from tests.export.cases import CASES
from tests.helpers import SAMPLES
from tests.importers.helpers import imported, refusal
from treexml.data.attribute import Attribute
from treexml.tree import (
    ROOT,
    About,
    KnownSplit,
    MissingRule,
    SubsetSplit,
    ThresholdSplit,
    TreeBuilder,
)

QUICK_CASES = (
    "amounts",
    "bare_format_3",
    "costs",
    "dates",
    "default_branches",
    "fixed_leaves",
    "known_splits",
    "numeric_target",
    "rare_classes",
    "stated_probabilities_and_notes",
    "stops_at_missing",
)
INPUTS = (Attribute("x", "numeric"), Attribute("k", "nominal", ("p", "q", "r")))
RECORDS = [{"x": x, "k": k} for x in (None, -1, 0, 0.1, 1, 3) for k in (None, "new", "p", "q", "r")]


def assert_same_answers(model, records, **options):
    again = imported(model.export("pmml", **options).encode())
    assert again.predict(records) == pytest.approx(model.predict(records))
    if model.classes:
        assert again.predict_proba(records) == pytest.approx(model.predict_proba(records))
    return again


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in QUICK_CASES else pytest.mark.slow) for name in CASES],
)
def test_each_case_comes_back_whole(name):
    case = CASES[name]()
    again = assert_same_answers(case.model, case.records)
    assert again.export("rules") == case.model.export("rules")
    for field in ("notes", "fixed", "leaf_means", "leaf_deviations"):
        assert getattr(again.tree, field) == getattr(case.model.tree, field)


def test_units_monotone_columns_and_the_wording_of_groups_come_back():
    inputs = [Attribute("x", "numeric", unit="m&m/s"), INPUTS[1]]
    builder = TreeBuilder([*inputs, Attribute("y", "nominal", ("a", "b"))], 2)
    low, high = builder.split(ROOT, ThresholdSplit(0, 1))
    some, others = builder.split(high, SubsetSplit(1, ((0,), (1, 2)), absent=frozenset({2})))
    for leaf, counts in ((low, [3, 0]), (some, [1, 2]), (others, [0, 2])):
        builder.leaf(leaf, counts=counts)
    tree = builder.build(About(monotone={0: "up"}, positive=1))
    again = imported(treexml.Model(tree).export("pmml").encode()).tree
    assert (again.attributes, again.splits) == (tree.attributes, tree.splits)
    assert (again.about.monotone, again.about.positive) == ({0: "up"}, 1)


def random_model(rng):
    is_number, has_counts = rng.random() < 0.3, rng.random() < 0.8
    target = Attribute("y", "numeric") if is_number else Attribute("y", "nominal", ("a", "b"))
    costs = np.array([[0.0, 1], [rng.randint(2, 9), 0]]) if rng.random() < 0.3 else None
    builder = TreeBuilder([*INPUTS, target], 2, costs=costs, missing=rng.choice(list(MissingRule)))
    leaves = [ROOT]
    for _ in range(rng.randrange(8)):
        default = rng.choice([None, None, 0, 1])
        split = rng.choice(
            [
                KnownSplit(rng.randrange(2)),
                ThresholdSplit(0, rng.choice([0, 0.1, 1]), rng.random() < 0.5, default),
                SubsetSplit(1, rng.choice([((0,), (1,), (2,)), ((1,), (0, 2))]), default),
            ]
        )
        leaves += builder.split(leaves.pop(rng.randrange(len(leaves))), split)
    for leaf in leaves:
        counts = [rng.randint(leaf == leaves[0], 2) for _ in range(1 if is_number else 2)]
        p = rng.random()
        is_stated = is_number or not has_counts or rng.random() < 0.3
        answer = ([p] if is_number else [p, 1 - p]) if is_stated else None
        builder.leaf(leaf, counts=counts if has_counts else None, answer=answer)
        if rng.random() < 0.2:
            builder.leaf(leaf, label=None if is_number else rng.randrange(2), fixed=True)
    return treexml.Model(builder.build())


@pytest.mark.slow
@given(st.integers(), st.booleans())
def test_any_tree_keeps_its_answers(seed, tree_only):
    assert_same_answers(random_model(random.Random(seed)), RECORDS, tree_only=tree_only)


def test_an_export_that_was_edited_is_refused_or_read_by_the_standard():
    pmml = treexml.build(SAMPLES / "weather-numeric.arff").export("pmml", tree_only=True)
    edited = pmml.replace('"lessOrEqual" value="75"', '"lessOrEqual" value="90"')
    assert "not as treexml wrote them" in refusal(edited.encode())
    foreign = imported(edited.replace('name="treexml"', 'name="me"').encode())
    assert foreign.predict({"outlook": "sunny", "humidity": 85, "windy": "TRUE"}) == ["yes"]
