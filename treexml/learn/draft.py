"""A pruned tree on its way to being finished: easy to cut and regroup, and not yet rounded."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.nodes import EVERY_BRANCH, NO_ROUTE, Nodes, generations
from treexml.learn.engine.table import Table
from treexml.tree import ROOT, Split, SubsetSplit, ThresholdSplit


class Fork(NamedTuple):
    split: Split
    children: Sequence[int]


@dataclass(frozen=True)
class Draft:
    """The arrays may also hold nodes that `forks` does not lead to."""

    forks: dict[int, Fork]  # By inner node, each before those below it.
    statistics: Array  # float64 [n_nodes, n_statistics]

    def walk(self) -> Iterator[int]:
        """The tree's nodes, each before its children."""
        waiting = [ROOT]
        while waiting:
            yield (node := waiting.pop())
            if node in self.forks:
                waiting += self.forks[node].children

    def regrouped(self, forks: dict[int, Fork], pools: list[list[int]]) -> "Draft":
        """With other forks, and with one more node for each pool of nodes, numbered in turn."""
        pooled = [self.statistics[nodes].sum(axis=0) for nodes in pools]
        return Draft(forks, np.vstack([self.statistics, *pooled]))


def draft_of(nodes: Nodes, table: Table, attributes: list[int]) -> Draft:
    """`attributes` has the attribute that each feature stands for."""
    n_values = table.features.n_values.tolist()

    @cache
    def by_threshold(feature: int, threshold: float, default: int | None) -> Split:
        return ThresholdSplit(attributes[feature], threshold, False, default)

    @cache
    def by_value(feature: int) -> Split:
        return SubsetSplit(attributes[feature], tuple((v,) for v in range(n_values[feature])))

    @cache
    def by_route(feature: int, route: bytes, default: int | None) -> Split:
        sides = (tuple(v for v, branch in enumerate(route) if branch == side) for side in (0, 1))
        return SubsetSplit(attributes[feature], tuple(sides), default)

    reached = np.concatenate([[ROOT], *(children for children, _ in generations(nodes))])
    forks, inner = {}, reached[nodes.n_children[reached] > 0]
    columns = [
        inner,
        nodes.feature[inner],
        _thresholds(table, nodes.feature[inner], nodes.threshold[inner]),
        nodes.route_start[inner],
        nodes.missing_branch[inner],
        nodes.first_child[inner],
        nodes.n_children[inner],
    ]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for node, feature, threshold, start, missing_branch, first_child, n_children in rows:
        default = None if missing_branch == EVERY_BRANCH else missing_branch
        if not n_values[feature]:
            split = by_threshold(feature, threshold, default)
        elif start == NO_ROUTE:
            split = by_value(feature)
        else:
            split = by_route(
                feature, nodes.routes[start : start + n_values[feature]].tobytes(), default
            )
        forks[node] = Fork(split, range(first_child, first_child + n_children))
    return Draft(forks, nodes.statistics)


def _thresholds(table: Table, features: Array, codes: Array) -> Array:
    """The number that each code stands for, or 0 for a nominal feature."""
    levels, is_number = table.listed.levels, table.features.n_values[features] == 0
    found = np.zeros(len(features))
    starts = levels.starts[table.features.column[features[is_number]]]
    found[is_number] = levels.items[starts + codes[is_number]]
    return np.maximum(found, -sys.float_info.max) + 0.0  # -inf and -0 have no decimal.
