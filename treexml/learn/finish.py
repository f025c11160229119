"""From the grower's arrays to the finished `Tree`."""

import math
import sys

import numpy as np

from treexml.data.roles import Training
from treexml.learn.c45.fit import laplace_answers
from treexml.learn.engine.layout import features_of
from treexml.learn.engine.nodes import NO_ROUTE, Nodes
from treexml.learn.engine.table import Table
from treexml.learn.engine.targets import SUM, WEIGHT, NumberTarget, squared_error
from treexml.learn.settings import Settings
from treexml.tree import ROOT, About, SubsetSplit, ThresholdSplit, Tree, TreeBuilder, most_probable


def finish(nodes: Nodes, table: Table, training: Training, settings: Settings) -> Tree:
    data, attributes, target = training.data, features_of(training), table.target
    builder = TreeBuilder(data.attributes, training.target, source=data.source)
    answers = laplace_answers(nodes) if settings.c45.laplace else None
    waiting = [(0, ROOT)]
    while waiting:
        node, place = waiting.pop()
        feature, statistics = nodes.feature[node], nodes.statistics[node]
        children = (nodes.first_child[node] + np.arange(nodes.n_children[node])).tolist()
        if not children and isinstance(target, NumberTarget):
            weight = statistics[WEIGHT]
            mean = target.centre + target.scale * statistics[SUM] / weight
            deviation = target.scale * math.sqrt(max(squared_error(statistics), 0) / weight)
            builder.leaf(place, counts=[weight], answer=[mean], deviation=deviation)
            continue
        if not children:
            builder.leaf(
                place, counts=statistics, answer=None if answers is None else answers[node]
            )
            continue
        split: SubsetSplit | ThresholdSplit
        n_values = table.features.n_values[feature]
        if not n_values:
            level = table.listed.levels.at(table.features.column[feature])[nodes.threshold[node]]
            threshold = max(float(level), -sys.float_info.max) + 0.0  # -inf has no decimal.
            split = ThresholdSplit(attributes[feature], threshold)
        elif nodes.route_start[node] == NO_ROUTE:
            split = SubsetSplit(attributes[feature], tuple((v,) for v in range(n_values)))
        elif settings.algorithm == "compact" and not isinstance(target, NumberTarget):
            groups = _groups(nodes, node, n_values)
            split = SubsetSplit(attributes[feature], tuple(group for group, _ in groups))
            children = [child for _, child in groups]
        else:
            route = nodes.routes[nodes.route_start[node] :][:n_values]
            sides = (tuple(np.flatnonzero(route == side).tolist()) for side in (0, 1))
            split = SubsetSplit(attributes[feature], tuple(sides))
        waiting += zip(children, builder.split(place, split), strict=True)
    return builder.build(About(data.relation, settings.recorded()))


def _groups(nodes: Nodes, top: int, n_values: int) -> list[tuple[tuple[int, ...], int]]:
    """One split in place of a run of splits in two on a nominal feature: each group, and its node.

    Leaves with one label become one leaf, unless no other branch would be left.
    """
    found, waiting = [], [(np.arange(n_values), top)]
    while waiting:
        values, node = waiting.pop()
        first_child, n_children = int(nodes.first_child[node]), nodes.n_children[node]
        if n_children and nodes.feature[node] == nodes.feature[top]:
            sides = nodes.routes[nodes.route_start[node] + values]
            waiting += [(values[sides == side], first_child + side) for side in (0, 1)]
        else:
            label = None if n_children else int(most_probable(nodes.statistics[node : node + 1])[0])
            found.append((values.tolist(), node, ~node if label is None else label))
    merged: dict[int, tuple[list[int], int]] = {}
    may_merge = len({key for _, _, key in found}) > 1
    for members, node, key in found:
        group, keeper = merged.setdefault(key if may_merge else node, ([], node))
        group += members
        if keeper != node:
            nodes.statistics[keeper] += nodes.statistics[node]
    return sorted((tuple(sorted(group)), node) for group, node in merged.values())
