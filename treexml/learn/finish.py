"""From the grower's arrays to the finished `Tree`."""

import sys
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.learn.nodes import FEATURE, N_CHILDREN, Nodes
from treexml.learn.table import Table, features_of
from treexml.tree import Tree, most_probable
from treexml.tree.old import Condition, old_tree

Branch = tuple[int, Condition]  # A node of the grower's, and the test that leads to it.


def finish(nodes: Nodes, table: Table, training: Training, settings: Mapping[str, str]) -> Tree:
    attributes = features_of(training)

    @cache
    def tests(feature: int, cut: int) -> list[Condition]:
        attribute, n_values = attributes[feature], table.n_values[feature]
        if n_values:
            return [Condition(attribute, "in", (value,)) for value in range(n_values)]
        level = table.levels[table.level_starts[table.place[feature]] + cut]
        threshold = max(float(level), -sys.float_info.max) + 0.0  # Minus infinity has no decimal.
        return [Condition(attribute, operator, (), threshold) for operator in ("le", "gt")]

    def branches(node: int) -> Iterable[Branch]:
        feature, cut, first_child, _ = nodes.links[node].tolist()
        if not (cut and table.n_values[feature]):
            return enumerate(tests(feature, cut), first_child)
        groups = _groups(nodes, node, table.n_values[feature])
        return ((child, Condition(attributes[feature], "in", group)) for group, child in groups)

    order: list[int] = []
    parents: list[int] = []
    conditions: dict[int, Condition] = {}
    waiting: list[tuple[int, int, Condition | None]] = [(0, -1, None)]
    is_inner = nodes.links[:, N_CHILDREN].astype(bool).tolist()
    while waiting:
        node, parent, condition = waiting.pop()
        number = len(order)
        order.append(node)
        parents.append(parent)
        if condition:
            conditions[number] = condition
        if is_inner[node]:
            waiting += [(child, number, test) for child, test in branches(node)][::-1]
    data = training.data
    limits.NODES.check(len(order), data.source, 1)
    counts = nodes.counts[order]
    counts[parents[1:]] = 0
    return old_tree(
        data.attributes,
        training.target,
        tuple(parents),
        conditions,
        _rounded(counts),
        relation=data.relation,
        settings=settings,
    )


def _groups(nodes: Nodes, top: int, n_values: int) -> list[tuple[tuple[int, ...], int]]:
    """One split in place of a run of splits in two on a nominal feature: each group, and its node.

    Leaves with one label become one leaf, unless no other branch would be left.
    """
    found, waiting = [], [(np.arange(n_values), top)]
    while waiting:
        values, node = waiting.pop()
        feature, cut, first_child, n_children = nodes.links[node].tolist()
        if n_children and feature == nodes.links[top, FEATURE]:
            sides = nodes.routes[cut + values]
            waiting += [(values[sides == side], first_child + side) for side in (0, 1)]
        else:
            label = None if n_children else int(most_probable(nodes.counts[node : node + 1])[0])
            found.append((values.tolist(), node, ~node if label is None else label))
    merged: dict[int, tuple[list[int], int]] = {}
    may_merge = len({key for _, _, key in found}) > 1
    for members, node, key in found:
        group, keeper = merged.setdefault(key if may_merge else node, ([], node))
        group += members
        if keeper != node:
            nodes.counts[keeper] += nodes.counts[node]
    return sorted((tuple(sorted(group)), node) for group, node in merged.values())


def _rounded(counts: Array) -> Array:
    """To 10 significant digits, so that the tree in memory is the tree in the file."""
    inexact = (counts != np.floor(counts)) | (counts >= 1e10)
    counts[inexact] = [float(f"{count:.10g}") for count in counts[inexact].tolist()]
    return counts
