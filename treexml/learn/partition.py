"""Sending a node's rows down its branches."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.nodes import CUT, FEATURE, N_CHILDREN, Nodes, copy, total
from treexml.learn.settings import EQUAL
from treexml.learn.table import Table, read_codes
from treexml.runtime.jit import inner_kernel, kernel


class Parts(NamedTuple):
    """The rows of all branches, end to end. In each, those whose value is missing come last."""

    rows: Array
    weights: Array
    starts: Array
    shares: Array  # Of a row whose value is missing; 0 for a branch that it skips.


@kernel
def find_branches(table: Table, nodes: Nodes, node: int, rows: Array) -> Array:
    """The branch of each row at a node, or -1 where its value is missing."""
    branches, feature, cut = (
        np.empty(len(rows), np.int32),
        nodes.links[node, FEATURE],
        nodes.links[node, CUT],
    )
    read_codes(table, feature, rows, branches)
    if not table.n_values[feature]:
        for i in range(len(rows)):
            branches[i] = min(branches[i], 0) + (branches[i] > cut)
    elif cut:
        for i in range(len(rows)):
            branches[i] = nodes.routes[cut + branches[i]] if branches[i] >= 0 else -1
    return branches


@kernel
def partition(link: Array, branches: Array, rows: Array, weights: Array) -> Parts:
    """Where no value is missing, the rows are reordered in place, so deep trees take no memory."""
    n_branches = link[N_CHILDREN]
    starts, shares = np.zeros(n_branches + 1, np.int64), np.zeros(n_branches)
    n_missing = _measure(branches, weights, starts, shares)
    parts = Parts(np.empty(starts[-1], np.int32), np.empty(starts[-1]), starts, shares)
    _scatter(branches, rows, weights, parts, np.empty(n_branches, np.int64), n_missing)
    if n_missing:
        return parts
    copy(parts.rows, rows)
    copy(parts.weights, weights)
    return Parts(rows, weights, starts, shares)


@inner_kernel
def _measure(branches: Array, weights: Array, starts: Array, shares: Array) -> int:
    n_missing = 0
    for i in range(len(branches)):
        if branches[i] < 0:
            n_missing += 1
        else:
            starts[branches[i] + 1] += 1
            shares[branches[i]] += weights[i]
    known = total(shares)
    for branch in range(len(shares)):
        share = shares[branch] / known if known > EQUAL else 1 / len(shares)
        shares[branch] = share if share > EQUAL else 0
        starts[branch + 1] += starts[branch] + (n_missing if share > EQUAL else 0)
    return n_missing


@inner_kernel
def _scatter(
    branches: Array, rows: Array, weights: Array, parts: Parts, ends: Array, n_missing: int
) -> None:
    copy(parts.starts[:-1], ends)
    for i in range(len(rows)):
        branch = branches[i]
        if branch >= 0:
            end = ends[branch]
            parts.rows[end], parts.weights[end], ends[branch] = rows[i], weights[i], end + 1
            continue
        for other in range(len(ends)):
            if parts.shares[other]:
                end = parts.starts[other + 1] - n_missing
                parts.rows[end], parts.weights[end] = rows[i], weights[i] * parts.shares[other]
        n_missing -= 1


@inner_kernel
def largest_part(parts: Parts) -> int:
    largest, most = 0, -1
    for branch in range(len(parts.shares)):
        size = parts.starts[branch + 1] - parts.starts[branch]
        if size > most:
            largest, most = branch, size
    return largest
