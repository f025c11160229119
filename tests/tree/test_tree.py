import math

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import treexml
from tests.helpers import load_text
from treexml.tree import ROOT, SubsetSplit, ThresholdSplit, TreeBuilder, rules
from treexml.tree.rules import all_requirements, dead_branches, requirements

ATTRIBUTES = (
    treexml.Attribute("x", "numeric"),
    treexml.Attribute("email", "nominal", ("a@example.org", "b@example.org")),
    treexml.Attribute("c", "nominal", ("no", "yes")),
)


def test_the_builder_takes_nodes_in_any_order_and_drops_untested_values():
    builder = TreeBuilder(ATTRIBUTES, 2)
    low, high = builder.split(ROOT, ThresholdSplit(0, 5))
    builder.leaf(high, counts=[0, 1 / 3])
    for leaf in builder.split(low, ThresholdSplit(0, 1, strict=True)):
        builder.leaf(leaf, counts=[2, 0])
    tree = builder.build()
    assert (tree.parents, tree.leaves) == ((-1, 0, 1, 1, 0), (2, 3, 4))
    assert tree.leaf_counts[4].tolist() == [0, 0.3333333333]
    assert tree.attributes[1] == treexml.Attribute("email", "nominal")


@pytest.mark.parametrize(
    ("split", "values", "branches"),
    [
        (ThresholdSplit(0, 1), [0, 1, 2, math.nan], [0, 0, 1, None]),
        (ThresholdSplit(0, 1, strict=True), [-math.inf, 1, math.inf], [0, 1, 1]),
        (SubsetSplit(1, ((2, 0), (1,))), [0, 1, 2, 3, -1], [0, 1, 0, None, None]),
    ],
)
def test_a_split_says_which_branch_a_value_takes(split, values, branches):
    assert list(map(split.branch, values)) == branches
    assert split.branches(np.array(values)).tolist() == [-1 if b is None else b for b in branches]


CONTRADICTORY = load_text("""<root>
    <u value="p"><u value="p">a</u><u value="q"><x le="1">a</x><x gt="1">b</x></u></u>
    <u value="q" missing="true"><x ge="2"><x le="2">a</x><x gt="2">b</x></x>
      <x lt="2"><u value="p" missing="true">a</u><u value="q">b</u></x></u></root>""").tree


def test_a_path_is_narrowed_to_what_can_meet_it():
    assert [rules.format_rule(CONTRADICTORY, leaf) for leaf in CONTRADICTORY.leaves] == [
        *("u = p", "no value of u fits and x <= 1", "no value of u fits and x > 1"),
        *("u is missing and x < 2", "u = q and x < 2"),
        *("u = q (or missing) and 2 <= x <= 2", "u = q (or missing) and x > 2"),
    ]
    assert dead_branches(CONTRADICTORY) == [3]
    for node, asked in all_requirements(CONTRADICTORY):
        assert asked == requirements(CONTRADICTORY, node)


def test_the_importance_for_a_number_equals_scikit_learns():
    rows = [(x, y, 8 * (x > 2) + 3 * (y > 0)) for x in range(8) for y in range(4)] * 4
    peer = DecisionTreeRegressor().fit([row[:2] for row in rows], [row[2] for row in rows])
    records = [dict(zip("xyz", row, strict=True)) for row in rows]
    model = treexml.build(records, task="regression", prune=False)
    assert list(model.importance.values()) == pytest.approx(peer.feature_importances_)
