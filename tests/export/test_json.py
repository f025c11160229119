"""The tree as JSON, read as docs/exports.md tells another program to read it."""

import json
import operator
from datetime import UTC, datetime

import numpy as np
import pytest

import treexml
from tests import needs
from tests.export.models import EVERYTHING, HOSTILE, LOANS, POLICY, RENTS, TICK_BOX, hostile
from tests.helpers import SAMPLES, succeed
from treexml.data.attribute import Attribute
from treexml.tree import ROOT, ThresholdSplit, TreeBuilder

OPERATORS = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge}


def passes(test, record):
    cell, value = record.get(test["attribute"]), test["value"]
    if test["operator"] == "known":
        return (cell is not None) == value
    if cell is None or test["operator"] == "in":
        return cell is not None and cell in value
    if isinstance(cell, datetime):
        cell, value = cell.replace(tzinfo=UTC), datetime.fromisoformat(value)
    return OPERATORS[test["operator"]](cell, value)


def walk(document, record, key):
    """Blend `key` over the nodes at which a record ends."""
    waiting, blend = [(document["root"], 1)], 0
    for node, weight in waiting:
        branches = node.get("branches", [])
        taken = [(branch, weight) for branch in branches if passes(branch["test"], record)]
        taken = taken or [(b, weight * b["share"]) for b in branches if b["share"]]
        waiting += taken
        if not taken:
            blend += weight * np.array(node[key])
    return blend


def loan_records():
    data = treexml.read(SAMPLES / "loans.arff")
    names = [attribute.name for attribute in data.attributes]
    rows = zip(*map(data.column, names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows][:300]


@pytest.mark.parametrize(
    ("model", "records"),
    [
        (LOANS, loan_records()),
        (EVERYTHING, [{"x": x, "u": u} for x in (None, 4, 5) for u in (None, "p", "r")]),
        (TICK_BOX, [{"pet": pet} for pet in ("Dog", "Cat", None)]),
    ],
    ids=["spread", "defaults and stops", "known"],
)
def test_walking_it_gives_the_models_probabilities(model, records):
    document = json.loads(model.export("json"))
    found = [walk(document, record, "probabilities") for record in records]
    np.testing.assert_allclose(found, model.predict_proba(records), atol=1e-12)


def test_a_shared_record_is_decided_by_the_votes():
    document = json.loads(POLICY.export("json"))
    assert walk(document, {}, "votes") == pytest.approx([0.55, 0.45])
    assert document["root"]["branches"][0] == {
        "text": "income <= $1500",
        "test": {"attribute": "income", "operator": "<=", "value": 1500},
        "share": 0.4,
        "leaf": 1,
        "answer": "bad",
        "fixed": True,
        "rows": 40,
        "counts": [30, 10],
        "probabilities": [0.75, 0.25],
        "votes": [0, 1],
    }


def test_a_number_has_its_unit_mean_and_deviation():
    document = json.loads(RENTS.export("json"))
    assert document["target"] == {"name": "rent", "type": "numeric", "unit": "€"}
    leaf = document["root"]["branches"][0]
    assert (leaf["answer"], leaf["mean"], leaf["sd"]) == (620, 600, 100)
    assert walk(document, {}, "answer") == RENTS.predict({"area": None})[0] == 715


def test_fractional_rows_add_up_without_rounding_noise():
    root = json.loads(LOANS.export("json"))["root"]
    assert root["rows"] == sum(root["counts"]) == len(treexml.read(SAMPLES / "loans.arff"))


def test_text_stays_text_and_one_leaf_is_a_tree():
    assert json.loads(hostile().export("json"))["root"]["branches"][0]["note"] == HOSTILE
    model = treexml.build(SAMPLES / "weather.arff", max_depth=0)
    assert json.loads(model.export("json"))["root"]["leaf"] == 1


@pytest.mark.slow
def test_a_tree_of_the_greatest_depth_is_written_whole():
    builder, node = TreeBuilder([Attribute("x", "numeric"), Attribute("y", "numeric")], 1), ROOT
    for level in range(2000):
        low, node = builder.split(node, ThresholdSplit(0, level))
        builder.leaf(low, answer=[level])
    builder.leaf(node, answer=[2000])
    script = """let node = JSON.parse(require("fs").readFileSync(0)).root;
        while (node.branches) node = node.branches[1];
        console.log(node.leaf)"""
    text = treexml.Model(builder.build()).export("json")
    assert succeed(needs.program("node"), "-e", script, input=text).strip() == "2001"
