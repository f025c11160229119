"""Sending a node's rows down its branches."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, copy, total
from treexml.learn.engine.nodes import NO_ROUTE, Nodes
from treexml.learn.engine.table import Rows, Table, read_codes
from treexml.runtime.jit import inner_kernel, kernel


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
