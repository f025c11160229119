"""The tree while it is grown and pruned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import MISSING
from treexml.data.dataset import Array
from treexml.learn.engine.arrays import copy
from treexml.runtime.jit import inner_kernel, kernel

NO_ROUTE = -1
EVERY_BRANCH = MISSING  # A row whose value is missing is shared among the branches.


class Nodes(NamedTuple):
    """The root is node 0. Siblings are neighbours, and come after their parent.

    To prune a node, set its `n_children` to 0. Its other fields then mean nothing, but for
    `statistics`, and what was below it stays in the arrays, out of reach.
    """

    feature: Array  # int64 [n_nodes]
    threshold: Array  # int64 [n_nodes]: for a number, the highest code that takes branch 0.
    route_start: Array  # int64 [n_nodes]: for groups of values, into `routes`. Else NO_ROUTE.
    missing_branch: Array  # int64 [n_nodes]: the one that missing values take, or EVERY_BRANCH.
    first_child: Array  # int64 [n_nodes]
    n_children: Array  # int64 [n_nodes]
    statistics: Array  # float64 [n_nodes, n_statistics]
    routes: Array  # int8: from a node's `route_start` on, the branch of each nominal value.


@kernel
def make_nodes(n_nodes: int, n_statistics: int, n_routed: int) -> Nodes:
    """Leaves that hold no rows."""
    return Nodes(
        feature=np.zeros(n_nodes, np.int64),
        threshold=np.zeros(n_nodes, np.int64),
        route_start=np.full(n_nodes, NO_ROUTE, np.int64),
        missing_branch=np.full(n_nodes, EVERY_BRANCH, np.int64),
        first_child=np.zeros(n_nodes, np.int64),
        n_children=np.zeros(n_nodes, np.int64),
        statistics=np.zeros((n_nodes, n_statistics)),
        routes=np.zeros(n_routed, np.int8),
    )


@inner_kernel
def copy_split(source: Nodes, node: int, target: Nodes, place: int) -> None:
    """Give the node at `place` the test and the children of `node`."""
    target.feature[place] = source.feature[node]
    target.threshold[place] = source.threshold[node]
    target.route_start[place] = source.route_start[node]
    target.missing_branch[place] = source.missing_branch[node]
    target.first_child[place] = source.first_child[node]
    target.n_children[place] = source.n_children[node]


@kernel
def resized(nodes: Nodes, n_nodes: int, n_routed: int) -> Nodes:
    """A copy, cut short or filled up with leaves."""
    new = make_nodes(n_nodes, nodes.statistics.shape[1], n_routed)
    for node in range(min(n_nodes, len(nodes.feature))):
        copy_split(nodes, node, new, node)
        copy(nodes.statistics[node], new.statistics[node])
    copy(nodes.routes[:n_routed], new.routes)
    return new


def generations(nodes: Nodes) -> Iterator[tuple[Array, Array]]:
    """From the root's children down: the nodes in reach at one depth, and the parent of each."""
    children = np.zeros(1, np.int64)
    while (sizes := nodes.n_children[children]).any():
        parents = children.repeat(sizes)
        branches = np.arange(len(parents)) - (sizes.cumsum() - sizes).repeat(sizes)
        children = nodes.first_child[parents] + branches
        yield children, parents
