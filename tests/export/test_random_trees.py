"""Trees that mix all that format 3 can hold, in the engines that start quickly."""

import itertools
import random

import numpy as np
import pytest

import treexml
from tests.export.cases import Case
from tests.export.engines import code, mark_slow, pmml, xslt
from tests.export.test_contract import assert_agrees
from treexml.data.attribute import Attribute
from treexml.tree import (
    ROOT,
    Classes,
    KnownSplit,
    MissingRule,
    SubsetSplit,
    ThresholdSplit,
    TreeBuilder,
)

INPUTS = [
    Attribute("u", "nominal", tuple("pqr")),
    Attribute("x", "numeric"),
    Attribute("y", "numeric"),
]
RECORDS = [
    dict(zip("uxy", row, strict=True))
    for row in itertools.product([*"pqrz", None], [0.0, 1.0, None], [1.0, 2.0, None])
]
# A numeric target's offset and step.
SCALES = [(0, 1), (1e9, 0.01), (0, 1e-20), (-1e15, 1e12), (-5, 3.3)]


def random_split(chance):
    default = chance.choice([None, None, 0, 1])
    if chance.random() < 0.25:
        return KnownSplit(chance.randrange(3))
    if chance.random() < 0.4:
        return SubsetSplit(0, chance.choice([((0,), (1,), (2,)), ((0, 2), (1,))]), default)
    return ThresholdSplit(
        chance.choice([1, 2]), chance.randrange(3), chance.random() < 0.5, default
    )


def random_class_leaf(chance, outcome):
    counts = np.array([chance.randrange(3) for _ in range(3)])
    if chance.random() < 0.2:
        return {"counts": counts, "label": chance.randrange(3), "fixed": True}
    if not counts.any():
        return {"counts": counts}
    stated = chance.choice([None, None, (0.4, 0.4, 0.2), (0, 0.5, 0.5)])
    (allowed,) = outcome.allowed(np.array([stated or counts / counts.sum()]))
    return {"counts": counts, "answer": stated, "label": chance.choice(np.flatnonzero(allowed))}


def random_model(seed):
    chance, is_number = random.Random(seed), seed % 3 == 0
    costs = None
    if seed % 3 == 1:
        costs = np.array(
            [[chance.choice([1, 2, 50]) * (a != p) for p in "abc"] for a in "abc"], float
        )
    target = Attribute("t", "numeric") if is_number else Attribute("t", "nominal", tuple("abc"))
    builder = TreeBuilder(
        [*INPUTS, target], 3, costs=costs, missing=chance.choice(list(MissingRule))
    )
    leaves = [ROOT]
    for _ in range(8):
        leaves += builder.split(leaves.pop(chance.randrange(len(leaves))), random_split(chance))
    offset, step = SCALES[seed % len(SCALES)]
    for leaf in leaves:
        if is_number:
            number = offset + step * chance.randrange(100)
            builder.leaf(
                leaf, counts=[chance.randrange(5)], answer=[number], fixed=chance.random() < 0.2
            )
        else:
            builder.leaf(leaf, **random_class_leaf(chance, Classes(target.values, costs)))
    return treexml.Model(builder.build())


@pytest.mark.parametrize(
    "engine", mark_slow([code.python, code.node, xslt.libxslt, xslt.xsltproc, *pmml.ALONE])
)
def test_engine_agrees_with_the_model(engine):
    for seed in range(15):
        case = Case(random_model(seed), RECORDS)
        assert_agrees(case, engine(case))
