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
from treexml.tree import ROOT, Missing, SubsetSplit, ThresholdSplit, TreeBuilder

INPUTS = (Attribute("x", "numeric"), Attribute("k", "nominal", ("p", "q", "r")))
RECORDS = [{"x": x, "k": k} for x in (None, -1, 0, 0.1, 1, 3) for k in (None, "new", "p", "q", "r")]


def assert_same_answers(model, records, **options):
    again = imported(model.export("pmml", **options).encode())
    assert again.predict(records) == pytest.approx(model.predict(records))
    if model.classes:
        assert again.predict_proba(records) == pytest.approx(model.predict_proba(records))
    return again


@pytest.mark.parametrize("name", CASES)
def test_each_case_comes_back_whole(name):
    case = CASES[name]()
    again = assert_same_answers(case.model, case.records)
    assert again.export("rules") == case.model.export("rules")
    assert again.tree.notes == case.model.tree.notes


def random_model(chance):
    is_number, has_counts = chance.random() < 0.3, chance.random() < 0.8
    target = Attribute("y", "numeric") if is_number else Attribute("y", "nominal", ("a", "b"))
    costs = np.array([[0.0, 1], [chance.randint(2, 9), 0]]) if chance.random() < 0.3 else None
    builder = TreeBuilder([*INPUTS, target], 2, costs=costs, missing=chance.choice(list(Missing)))
    leaves = [ROOT]
    for _ in range(chance.randrange(8)):
        default = chance.choice([None, None, 0, 1])
        split = chance.choice(
            [
                ThresholdSplit(0, chance.choice([0, 0.1, 1]), chance.random() < 0.5, default),
                SubsetSplit(1, chance.choice([((0,), (1,), (2,)), ((1,), (0, 2))]), default),
            ]
        )
        leaves += builder.split(leaves.pop(chance.randrange(len(leaves))), split)
    for leaf in leaves:
        counts = [chance.randint(leaf == leaves[0], 2) for _ in range(1 if is_number else 2)]
        p = chance.random()
        is_stated = is_number or not has_counts or chance.random() < 0.3
        answer = ([p] if is_number else [p, 1 - p]) if is_stated else None
        builder.leaf(leaf, counts=counts if has_counts else None, answer=answer)
    return treexml.Model(builder.build())


@given(st.integers(), st.booleans())
def test_any_tree_keeps_its_answers(seed, tree_only):
    assert_same_answers(random_model(random.Random(seed)), RECORDS, tree_only=tree_only)


def test_an_export_that_was_edited_is_refused_or_read_by_the_standard():
    pmml = treexml.build(SAMPLES / "weather-numeric.arff").export("pmml", tree_only=True)
    edited = pmml.replace('"lessOrEqual" value="75"', '"lessOrEqual" value="90"')
    assert "not as treexml wrote them" in refusal(edited.encode())
    foreign = imported(edited.replace('name="treexml"', 'name="me"').encode())
    assert foreign.predict({"outlook": "sunny", "humidity": 85, "windy": "TRUE"}) == ["yes"]
