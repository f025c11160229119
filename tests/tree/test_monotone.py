"""The rule for monotone trees, against trying every record on small random trees."""

import random
from itertools import pairwise, product

import numpy as np
import pytest

from treexml.data.attribute import MISSING, UNSEEN, Attribute
from treexml.predict.walk import walk
from treexml.tree import (
    ROOT,
    About,
    KnownSplit,
    MissingRule,
    SubsetSplit,
    ThresholdSplit,
    TreeBuilder,
)
from treexml.tree.monotone import LeafOrder, broken_pair

ATTRIBUTES = (
    Attribute("x", "numeric"),
    Attribute("grade", "nominal", ("low", "middle", "high"), ordered=True),
    Attribute("z", "numeric"),
    Attribute("class", "nominal", ("no", "yes")),
)
VALUES = [[0.0, 1.0, 2.0, 3.0], [0, 1, 2], [0.0, 1.0, 2.0, 3.0]]
UNPLACED = [[np.nan], [MISSING, UNSEEN], [np.nan]]


def random_split(chance):
    index, default = chance.randrange(3), chance.choice([None, 0, 1])
    if chance.random() < 0.15:
        return KnownSplit(index)
    if index != 1:
        return ThresholdSplit(index, chance.randrange(3) + 0.5, default=default)
    a, b, c = chance.sample(range(3), 3)
    return SubsetSplit(1, chance.choice([((a,), (b, c)), ((a,), (b,), (c,))]), default)


def random_tree(seed):
    chance = random.Random(seed)
    builder, leaves = TreeBuilder(ATTRIBUTES, 3, missing=chance.choice(list(MissingRule))), [ROOT]
    for _ in range(chance.randrange(2, 6)):
        leaves += builder.split(leaves.pop(chance.randrange(len(leaves))), random_split(chance))
    for leaf in leaves:
        builder.leaf(leaf, counts=[chance.randrange(1, 4), chance.randrange(1, 4)])
        if chance.random() < 0.15:
            builder.leaf(leaf, label=chance.randrange(2), fixed=True)
    monotone = {chance.randrange(2): chance.choice(["up", "down"])}
    return builder.build(About(monotone=monotone, positive=1), verbatim=True)


def moves(tree):
    """The walks of every two records a step apart in the monotone column, the lesser first."""
    ((index, direction),) = tree.about.monotone.items()
    others = [[0] if i == index else VALUES[i] + UNPLACED[i] for i in range(3)]
    for record in product(*others):
        walks = [walk(tree, dict(enumerate(record)) | {index: value}) for value in VALUES[index]]
        yield from pairwise(walks if direction == "up" else walks[::-1])


def parting_attribute(tree, first, second):
    common = {ROOT, *tree.path(first)} & {ROOT, *tree.path(second)}
    return None if max(common) in (first, second) else tree.splits[max(common)].attribute


def test_the_pairs_are_those_that_some_record_moves_between():
    for tree in map(random_tree, range(100)):
        wanted = {
            (a, b)
            for lesser, greater in moves(tree)
            for (a, _), (b, _) in product(lesser.ends, greater.ends)
            if parting_attribute(tree, a, b) in tree.about.monotone
        }
        assert {(a, b) for batch in LeafOrder(tree).pairs() for a, b, _ in batch.T} == wanted


@pytest.mark.parametrize("seeds", [range(150), pytest.param(range(3000), marks=pytest.mark.slow)])
def test_a_tree_without_a_broken_pair_never_moves_the_wrong_way(seeds):
    n_sound = 0
    for tree in map(random_tree, seeds):
        if broken_pair(tree):
            continue
        n_sound += 1
        for lesser, greater in moves(tree):
            assert lesser.blend(tree)[1] <= greater.blend(tree)[1] + 1e-9
            assert lesser.decision(tree) <= greater.decision(tree)
    assert 0.2 < n_sound / len(seeds) < 0.8
