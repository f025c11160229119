"""The tree while it is grown and pruned: flat arrays, whose splits test codes.

This also sends rows down such a tree, by the rule of `tree.routing`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import copy
from treexml.learn.engine.table import Table, growth_steps, read_codes
from treexml.learn.engine.targets import add_rows
from treexml.runtime import jit
from treexml.runtime.jit import BUDGET, CANCELLED, STEPS, Meter, inner_kernel, kernel
from treexml.tree import NO_BRANCH
from treexml.tree.routing import Rows, branch_rows, partition

NO_ROUTE = -1


class Nodes(NamedTuple):
    """A tree as arrays by node. The root is node 0. Siblings are adjacent, and follow their parent.

    To prune a node, set its `n_children` to 0. Only its `statistics` then have a meaning, and its
    descendants stay in the arrays, unreachable.
    """

    feature: Array  # int64 [n_nodes]
    threshold: Array  # int64 [n_nodes]: for a number, the highest code that takes branch 0.
    route_start: Array  # int64 [n_nodes]: for grouped values, an index into `routes`; or NO_ROUTE.
    missing_branch: Array  # int64 [n_nodes]: the default branch, or NO_BRANCH to share rows.
    first_child: Array  # int64 [n_nodes]
    n_children: Array  # int64 [n_nodes]
    statistics: Array  # float64 [n_nodes, n_statistics]
    routes: Array  # int8: from a node's `route_start` on, the branch of each nominal value.


@kernel
def make_nodes(n_nodes: int, n_statistics: int, n_routed: int) -> Nodes:
    """Return `n_nodes` empty leaves, with room for `n_routed` items of routes."""
    return Nodes(
        feature=np.zeros(n_nodes, np.int64),
        threshold=np.zeros(n_nodes, np.int64),
        route_start=np.full(n_nodes, NO_ROUTE, np.int64),
        missing_branch=np.full(n_nodes, NO_BRANCH, np.int64),
        first_child=np.zeros(n_nodes, np.int64),
        n_children=np.zeros(n_nodes, np.int64),
        statistics=np.zeros((n_nodes, n_statistics)),
        routes=np.zeros(n_routed, np.int8),
    )


@inner_kernel
def copy_split(source: Nodes, node: int, destination: Nodes, place: int) -> None:
    """Give node `place` of `destination` the split and the children of `node` in `source`."""
    destination.feature[place] = source.feature[node]
    destination.threshold[place] = source.threshold[node]
    destination.route_start[place] = source.route_start[node]
    destination.missing_branch[place] = source.missing_branch[node]
    destination.first_child[place] = source.first_child[node]
    destination.n_children[place] = source.n_children[node]


@kernel
def resize_nodes(nodes: Nodes, n_nodes: int, n_routed: int) -> Nodes:
    """Return a copy that is truncated, or padded with empty leaves."""
    new = make_nodes(n_nodes, nodes.statistics.shape[1], n_routed)
    for node in range(min(n_nodes, len(nodes.feature))):
        copy_split(nodes, node, new, node)
        copy(nodes.statistics[node], new.statistics[node])
    copy(nodes.routes[:n_routed], new.routes)
    return new


class Generation(NamedTuple):
    """The nodes at one depth below the root."""

    nodes: Array  # int64 [n]
    parents: Array  # int64 [n]: the parent of each.


def generations(nodes: Nodes) -> Iterator[Generation]:
    """Yield the reachable nodes depth by depth, starting with the root's children."""
    children = np.zeros(1, np.int64)
    while (sizes := nodes.n_children[children]).any():
        parents = children.repeat(sizes)
        branches = np.arange(len(parents)) - (sizes.cumsum() - sizes).repeat(sizes)
        children = nodes.first_child[parents] + branches
        yield Generation(children, parents)


@kernel
def find_branches(table: Table, nodes: Nodes, node: int, rows: Rows) -> Array:
    """Return int32 [n rows]: the branch that each row takes at a node, or NO_BRANCH to share it.

    Under a split with a branch per value, the codes are the branches already, and the code of a
    missing value equals NO_BRANCH.
    """
    feature, threshold = nodes.feature[node], nodes.threshold[node]
    branches, if_missing = np.empty(len(rows.indices), np.int32), nodes.missing_branch[node]
    read_codes(table, feature, rows.indices, branches)
    if table.features.n_values[feature] == 0:
        for i in range(len(branches)):
            branches[i] = int(branches[i] > threshold) if branches[i] >= 0 else if_missing
    elif nodes.route_start[node] != NO_ROUTE:
        route = nodes.routes[nodes.route_start[node] :]
        for i in range(len(branches)):
            branches[i] = route[branches[i]] if branches[i] >= 0 else if_missing
    return branches


class Visit(NamedTuple):
    """A node, and the rows that have reached it."""

    node: int
    rows: Rows


@kernel
def visit_children(
    table: Table, nodes: Nodes, visit: Visit, node_weights: Array, visits: list[Visit]
) -> None:
    """Append each child, with its rows, to `visits`. For `node_weights` see `count_rows`."""
    node, rows = visit
    first_child, n_children = nodes.first_child[node], nodes.n_children[node]
    branches = find_branches(table, nodes, node, rows)
    branch_weights = node_weights[first_child : first_child + n_children]
    divided = partition(rows, branches, n_children, branch_weights)
    for branch in range(n_children):
        visits.append(Visit(first_child + branch, branch_rows(divided, branch)))


def count_rows(
    table: Table, nodes: Nodes, rows: Rows, node_weights: Array | None = None, n_trees: int = 1
) -> Array:
    """Return float64 [n_nodes, n_statistics]: the statistics of the `rows` that reach each node.

    Rows with a missing value are shared in proportion to the known weight of `rows`. Held-out rows
    must be shared as in training instead, so for them pass the training weight of each node.
    `n_trees` is how many trees the job grows, as for `Grower.grow`.
    """
    weights = np.empty(0) if node_weights is None else np.array(node_weights, np.float64)
    reorderable = Rows(rows.indices.copy(), rows.weights.copy())
    steps = growth_steps(table) * n_trees
    return jit.run("Counting", steps, _count, table, nodes, reorderable, weights)


@kernel
def _count(table: Table, nodes: Nodes, rows: Rows, node_weights: Array, meter: Meter) -> Array:
    statistics = np.zeros(nodes.statistics.shape)
    visits = [Visit(0, rows)]
    while visits and meter[BUDGET] != CANCELLED:
        visit = visits.pop()
        meter[STEPS] += len(visit.rows.indices)
        add_rows(table.target, visit.rows, statistics, visit.node)
        if nodes.n_children[visit.node] and len(visit.rows.indices):
            visit_children(table, nodes, visit, node_weights, visits)
    return statistics


def add_answers(table: Table, nodes: Nodes, rows: Rows, probabilities: Array) -> int:
    """Add the class shares of the leaves that held-out `rows` reach, and count all the leaves.

    `probabilities` is float64 [n_rows, n_classes]. Each row's weight must be 1.
    """
    weights = nodes.statistics.sum(axis=1)
    steps = growth_steps(table)
    return jit.run("Scoring", steps, _answer, table, nodes, rows, weights, probabilities)


@kernel
def _answer(
    table: Table, nodes: Nodes, rows: Rows, node_weights: Array, probabilities: Array, meter: Meter
) -> int:
    answered_by = np.zeros(len(node_weights), np.int64)  # For a node without rows, its parent.
    visits, n_leaves = [Visit(0, rows)], 0
    while visits and meter[BUDGET] != CANCELLED:
        visit = visits.pop()
        node, (indices, fractions) = visit
        meter[STEPS] += len(indices)
        source = node if node_weights[node] > 0 else answered_by[node]
        for branch in range(nodes.n_children[node]):
            answered_by[nodes.first_child[node] + branch] = source
        if nodes.n_children[node]:
            visit_children(table, nodes, visit, node_weights, visits)
            continue
        n_leaves += 1
        for k in range(probabilities.shape[1] if len(indices) else 0):
            share = nodes.statistics[source, k] / node_weights[source]
            for i in range(len(indices)):
                probabilities[indices[i], k] += fractions[i] * share
    return n_leaves
