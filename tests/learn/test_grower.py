"""A node's candidates, and growth from any node, agree with growth from the root."""

import numpy as np
import pytest

import treexml
from tests.helpers import SAMPLES
from treexml.learn.engine.splitter import ELIGIBLE, NO_SPLIT
from treexml.learn.grower import Grower, GrowingNode
from treexml.learn.settings import Settings
from treexml.tree import ROOT
from treexml.tree.routing import divide_by_split, select_rows

LOANS = treexml.read(SAMPLES / "loans.arff").take(range(80))
LEARNERS = [
    (None, {"algorithm": "id3"}),
    (None, {"algorithm": "c45"}),
    (None, {"j48": "-B"}),
    (None, {"algorithm": "compact"}),
    (None, {"algorithm": "compact", "cost": "balanced"}),
    ("debt ratio", {}),
]


@pytest.fixture(params=LEARNERS, ids=str)
def grower(request):
    target, options = request.param
    return Grower(treexml.prepare(LOANS, target), Settings(max_depth=3, **options))


def subtree(draft, top):
    """The splits and the statistics of `top` and of all the nodes below it."""
    nodes, splits = [top], []
    for node in nodes:
        split, children = draft.inner_nodes.get(node, (None, ()))
        splits.append(split)
        nodes += children
    return splits, draft.statistics[nodes]


def children(grower, node, split):
    column = grower.training.data.array(split.attribute)
    return [GrowingNode(rows, node.depth + 1) for rows in divide_by_split(node.rows, split, column)]


def test_the_best_candidate_is_the_split_that_growth_makes(grower):
    nodes = [grower.root]
    for node in nodes:
        best, *others = candidates = grower.candidates(node)
        assert sorted(c.attribute for c in candidates) == sorted(set(grower.attributes))
        if grown := grower.draft(grower.grow(node)).inner_nodes.get(ROOT):
            assert (best.split, best.is_chosen) == (grown.split, True)
            scores = [candidate.score for candidate in others if candidate.status == ELIGIBLE]
            assert scores == sorted(scores, reverse=True)
            assert all(score <= best.score + 1e-5 for score in scores)
            nodes += children(grower, node, grown.split)
    assert len(nodes) > 5


# Compact's classifier is left out, because its nodes also learn from those above them.
@pytest.mark.parametrize("grower", [*LEARNERS[:3], LEARNERS[-1]], ids=str, indirect=True)
def test_growing_from_a_child_of_the_root_gives_that_childs_subtree(grower):
    whole = grower.draft(grower.grow(grower.root, is_last=True))
    split, numbers = whole.inner_nodes[ROOT]
    for number, child in zip(numbers, children(grower, grower.root, split), strict=True):
        splits, statistics = subtree(grower.draft(grower.grow(child)), ROOT)
        wanted_splits, wanted_statistics = subtree(whole, number)
        assert splits == wanted_splits
        np.testing.assert_allclose(statistics, wanted_statistics)


def test_a_node_without_rows_has_no_splits_and_stays_a_leaf(grower):
    empty = GrowingNode(select_rows(grower.table.weights, False))
    assert {(c.status, c.split) for c in grower.candidates(empty)} == {(NO_SPLIT, None)}
    assert not grower.draft(grower.grow(empty)).inner_nodes


def test_the_candidates_have_quinlans_gains():
    grower = Grower(treexml.prepare(SAMPLES / "weather.arff"), Settings("id3"))
    gains = [(c.attribute, round(c.gain, 3)) for c in grower.candidates(grower.root)]
    assert gains == [(0, 0.247), (2, 0.152), (3, 0.048), (1, 0.029)]
