"""Sending rows down a tree that has been grown."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.partition import find_branches, partition, rows_of
from treexml.learn.engine.table import Rows, Table, add_rows
from treexml.runtime import jit
from treexml.runtime.jit import BUDGET, CANCELLED, STEPS, Meter, entry_kernel, kernel


class Visit(NamedTuple):
    node: int
    rows: Rows


def node_statistics(
    table: Table, nodes: Nodes, rows: Rows, steps: float, shares_from: Array | None = None
) -> Array:
    """float64 [n_nodes, n_statistics]: the statistics of those of `rows` that reach each node.

    A row whose value is missing is shared among the branches as the known weight of `rows` is or,
    if given, as the weights by node in `shares_from` are. `steps` is as for `jit.run`.
    """
    node_weights = np.empty(0) if shares_from is None else np.array(shares_from, np.float64)
    own_rows = Rows(rows.indices.copy(), rows.weights.copy())
    return jit.run("Counting", steps, _count, table, nodes, own_rows, node_weights)


@entry_kernel(compile_seconds=2, is_sequel=True)
def _count(table: Table, nodes: Nodes, every: Rows, node_weights: Array, meter: Meter) -> Array:
    statistics = np.zeros(nodes.statistics.shape)
    visits = [Visit(0, every)]
    while visits and meter[BUDGET] != CANCELLED:
        visit = visits.pop()
        meter[STEPS] += len(visit.rows.indices)
        add_rows(table.target, visit.rows, statistics, visit.node)
        if nodes.n_children[visit.node] and len(visit.rows.indices):
            visit_children(table, nodes, visit, node_weights, visits)
    return statistics


@kernel
def visit_children(
    table: Table, nodes: Nodes, visit: Visit, node_weights: Array, visits: list[Visit]
) -> None:
    """Add to `visits` each child with its rows. `node_weights` is empty, or as `shares_from`."""
    node, rows = visit
    first_child, n_children = nodes.first_child[node], nodes.n_children[node]
    branches = find_branches(table, nodes, node, rows)
    given_weights = node_weights[first_child : first_child + n_children]
    parts = partition(rows, branches, n_children, given_weights)
    for branch in range(n_children):
        visits.append(Visit(first_child + branch, rows_of(parts, branch)))
