"""From the grower's arrays to the finished `Tree`."""

import sys
from collections.abc import Mapping
from functools import cache

import numpy as np

from treexml import limits
from treexml.dataset import Array
from treexml.learn.nodes import Nodes
from treexml.learn.roles import Training
from treexml.learn.table import Table, features_of
from treexml.tree import Condition, Tree


def finish(nodes: Nodes, table: Table, training: Training, settings: Mapping[str, str]) -> Tree:
    attributes = features_of(training)

    @cache
    def branches(feature: int, cut: int) -> list[Condition]:
        attribute, n_values = attributes[feature], table.n_values[feature]
        if n_values:
            return [Condition(attribute, "in", (value,)) for value in range(n_values)]
        level = table.levels[table.level_starts[table.place[feature]] + cut]
        threshold = max(float(level), -sys.float_info.max) + 0.0  # Minus infinity has no decimal.
        return [
            Condition(attribute, "le", (), threshold),
            Condition(attribute, "gt", (), threshold),
        ]

    order: list[int] = []
    parents: list[int] = []
    conditions: dict[int, Condition] = {}
    waiting: list[tuple[int, int, Condition | None]] = [(0, -1, None)]
    is_inner = nodes.links[:, -1].astype(bool).tolist()
    while waiting:
        node, parent, condition = waiting.pop()
        number = len(order)
        order.append(node)
        parents.append(parent)
        if condition:
            conditions[number] = condition
        if is_inner[node]:
            feature, cut, first_child, n_children = nodes.links[node].tolist()
            tests = branches(feature, cut)
            waiting += [(first_child + b, number, tests[b]) for b in reversed(range(n_children))]
    data = training.data
    limits.NODES.check(len(order), data.source, 1)
    counts = nodes.counts[order]
    counts[parents[1:]] = 0
    return Tree(
        data.attributes,
        training.target,
        tuple(parents),
        conditions,
        _rounded(counts),
        relation=data.relation,
        settings=settings,
    )


def _rounded(counts: Array) -> Array:
    """To 10 significant digits, so that the tree in memory is the tree in the file."""
    inexact = (counts != np.floor(counts)) | (counts >= 1e10)
    counts[inexact] = [float(f"{count:.10g}") for count in counts[inexact].tolist()]
    return counts
