"""From the grower's arrays to the finished `Tree`."""

import sys
from collections.abc import Mapping

import numpy as np

from treexml.data.roles import Training
from treexml.learn.nodes import FEATURE, Nodes
from treexml.learn.table import Table, features_of
from treexml.tree import ROOT, About, SubsetSplit, ThresholdSplit, Tree, TreeBuilder, most_probable


def finish(nodes: Nodes, table: Table, training: Training, settings: Mapping[str, str]) -> Tree:
    data, attributes = training.data, features_of(training)
    builder = TreeBuilder(data.attributes, training.target, source=data.source)
    waiting = [(0, ROOT)]
    while waiting:
        node, place = waiting.pop()
        feature, cut, first_child, n_children = nodes.links[node].tolist()
        if not n_children:
            builder.leaf(place, counts=nodes.counts[node])
            continue
        children = list(range(first_child, first_child + n_children))
        split: SubsetSplit | ThresholdSplit
        if not table.n_values[feature]:
            level = table.levels[table.level_starts[table.place[feature]] + cut]
            threshold = max(float(level), -sys.float_info.max) + 0.0
            split = ThresholdSplit(attributes[feature], threshold)
        elif cut:
            groups = _groups(nodes, node, table.n_values[feature])
            split = SubsetSplit(attributes[feature], tuple(group for group, _ in groups))
            children = [child for _, child in groups]
        else:
            split = SubsetSplit(attributes[feature], tuple((v,) for v in range(n_children)))
        waiting += zip(children, builder.split(place, split), strict=True)
    return builder.build(About(data.relation, settings))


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
