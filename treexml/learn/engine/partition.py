"""Sending a node's rows down its branches.

Sending rows down a tree that has been grown.

Dividing a node's sorted lists among its branches, in a way that keeps them sorted.
"""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, Ragged, copy, total
from treexml.learn.engine.nodes import NO_ROUTE, Nodes
from treexml.learn.engine.table import ROW_BITS, ROW_MASK, Rows, Table, add_rows, read_codes
from treexml.runtime import jit
from treexml.runtime.jit import BUDGET, CANCELLED, STEPS, Meter, entry_kernel, inner_kernel, kernel


class Partition(NamedTuple):
    rows: Rows  # Of all branches, end to end. In each, those whose value is missing come last.
    starts: Array  # int64 [n_branches + 1]
    shares: Array  # float64 [n_branches]: of a row whose value is missing; 0 if it skips one.


@kernel
def find_branches(table: Table, nodes: Nodes, node: int, rows: Rows) -> Array:
    """int32 [n rows]: the branch that each takes at a node, or EVERY_BRANCH, which is negative."""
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


@kernel
def partition(rows: Rows, branches: Array, n_branches: int, given_weights: Array) -> Partition:
    """A row whose value is missing is shared as the known weight is, or as any `given_weights` are.

    Where no value is missing, the rows are reordered in place, so deep trees take no memory.
    """
    starts, shares, n_missing = np.zeros(n_branches + 1, np.int64), np.zeros(n_branches), 0
    weights = np.zeros(n_branches)
    for i, branch in enumerate(branches):
        if branch >= 0:
            starts[branch + 1] += 1
            weights[branch] += rows.weights[i]
        else:
            n_missing += 1
    copy(given_weights, weights)
    known = total(weights)
    for branch in range(n_branches):
        share = weights[branch] / known if known > EQUAL else 1 / n_branches
        starts[branch + 1] += starts[branch]
        if share > EQUAL:
            shares[branch] = share
            starts[branch + 1] += n_missing
    parts = Partition(Rows(np.empty(starts[-1], np.int32), np.empty(starts[-1])), starts, shares)
    _scatter(rows, branches, parts, np.empty(n_branches, np.int64), n_missing)
    if n_missing:
        return parts
    copy(parts.rows.indices, rows.indices)
    copy(parts.rows.weights, rows.weights)
    return Partition(rows, starts, shares)


@inner_kernel
def _scatter(rows: Rows, branches: Array, parts: Partition, ends: Array, n_missing: int) -> None:
    indices, weights = parts.rows
    copy(parts.starts[:-1], ends)
    for i in range(len(branches)):
        if branches[i] >= 0:
            end = ends[branches[i]]
            indices[end], weights[end] = rows.indices[i], rows.weights[i]
            ends[branches[i]] = end + 1
            continue
        for branch in range(len(ends)):
            if parts.shares[branch]:
                end = parts.starts[branch + 1] - n_missing
                indices[end], weights[end] = rows.indices[i], rows.weights[i] * parts.shares[branch]
        n_missing -= 1


@kernel
def rows_of(parts: Partition, branch: int) -> Rows:
    start, end = parts.starts[branch], parts.starts[branch + 1]
    return Rows(parts.rows.indices[start:end], parts.rows.weights[start:end])


@inner_kernel
def largest_branch(parts: Partition) -> int:
    """The first of those with the most rows."""
    largest, most = 0, -1
    for branch in range(len(parts.shares)):
        size = parts.starts[branch + 1] - parts.starts[branch]
        if size > most:
            largest, most = branch, size
    return largest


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


class Destinations(NamedTuple):
    """Where entries go. The largest branch takes over its parent's memory; others get copies."""

    moves: Array  # int64 [n rows here]: see `_plan_moves`.
    largest: int
    copies: Array  # int64. Item 0 is a spare, for the branches that get no copy to write to.
    ends: Array  # int64 [n_branches]: where in `copies` the branch's next entry goes.
    strides: Array  # int64 [n_branches]: 1, or 0 for a branch that gets no copy.


@kernel
def divide_lists(
    lists: Ragged, n_entries: Array, branches: Array, parts: Partition, wanted: Array
) -> list[Ragged]:
    """The lists of each of the `wanted` branches. This uses `lists` up."""
    n_lists, n_branches, largest = len(lists.starts) - 1, len(parts.shares), largest_branch(parts)
    ends, strides = np.zeros(n_branches, np.int64), np.zeros(n_branches, np.int64)
    moves, n_copies = np.empty(len(branches), np.int64), 1
    if n_lists:
        _plan_moves(branches, np.zeros(n_branches, np.int64), moves)
        for branch in wanted:
            if branch != largest:
                ends[branch], strides[branch] = n_copies, 1
                for i in range(parts.starts[branch], parts.starts[branch + 1]):
                    n_copies += n_entries[parts.rows.indices[i]]
    to = Destinations(moves, largest, np.empty(n_copies, np.int64), ends, strides)

    starts, kept_end = np.zeros((len(wanted), n_lists + 1), np.int64), lists.starts[0]
    for column in range(n_lists + 1):
        for i, branch in enumerate(wanted):
            starts[i, column] = kept_end if branch == largest else ends[branch]
        if column < n_lists and len(wanted):
            kept_end = _divide_list(lists, column, parts, to, kept_end)
    return [
        Ragged(lists.items if wanted[i] == largest else to.copies, starts[i])
        for i in range(len(wanted))
    ]


@inner_kernel
def _plan_moves(branches: Array, sizes: Array, moves: Array) -> None:
    """A row's move is `branch << ROW_BITS | its position there`.

    A row whose value is missing has the same position from the end of every branch, and its move
    is that: -1 for the last.
    """
    for i in range(len(moves)):
        if branches[i] >= 0:
            moves[i] = np.int64(branches[i]) << ROW_BITS | sizes[branches[i]]
            sizes[branches[i]] += 1
    n_missing = 0
    for i in range(len(moves) - 1, -1, -1):
        if branches[i] < 0:
            n_missing += 1
            moves[i] = -n_missing


@inner_kernel
def _divide_list(
    lists: Ragged, column: int, parts: Partition, to: Destinations, kept_end: int
) -> int:
    """Divide one list, and give the new end of what the largest branch keeps in place.

    The processor cannot foresee which branch comes next, so an `if` on it would be slow. Instead
    each entry is written to both places, and only the end of the right one moves on.
    """
    moves, largest, copies, ends, strides = to
    entries = lists.items
    for i in range(lists.starts[column], lists.starts[column + 1]):
        code, move = entries[i] & ~ROW_MASK, moves[entries[i] & ROW_MASK]
        if move >= 0:
            branch = move >> ROW_BITS
            entries[kept_end] = copies[ends[branch]] = code | (move & ROW_MASK)
            kept_end += branch == largest
            ends[branch] += strides[branch]
            continue
        for branch in range(len(ends)):
            if parts.shares[branch]:
                entry = code | (parts.starts[branch + 1] - parts.starts[branch] + move)
                copies[ends[branch]] = entry
                ends[branch] += strides[branch]
                if branch == largest:
                    entries[kept_end] = entry
                    kept_end += 1
    return kept_end
