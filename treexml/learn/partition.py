"""Sending a node's rows down its branches."""

from typing import NamedTuple

import numpy as np

from treexml.dataset import Array
from treexml.jit import inner_kernel, kernel
from treexml.learn.nodes import CUT, FEATURE, N_CHILDREN, Nodes, copy, total
from treexml.learn.settings import EQUAL
from treexml.learn.table import ROW_MASK, Lists, Table, read_codes


class Parts(NamedTuple):
    """The rows of all branches, end to end."""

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
    _scatter(branches, rows, weights, parts, np.empty(n_branches, np.int64))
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
def _scatter(branches: Array, rows: Array, weights: Array, parts: Parts, ends: Array) -> None:
    copy(parts.starts[:-1], ends)
    for i in range(len(rows)):
        branch = branches[i]
        if branch >= 0:
            end = ends[branch]
            parts.rows[end], parts.weights[end], ends[branch] = rows[i], weights[i], end + 1
            continue
        for other in range(len(ends)):
            if parts.shares[other]:
                end = ends[other]
                parts.rows[end], parts.weights[end] = rows[i], weights[i] * parts.shares[other]
                ends[other] = end + 1


@inner_kernel
def largest_part(parts: Parts) -> int:
    largest, most = 0, -1
    for branch in range(len(parts.shares)):
        size = parts.starts[branch + 1] - parts.starts[branch]
        if size > most:
            largest, most = branch, size
    return largest


@kernel
def partition_lists(
    table: Table, lists: Lists, branch_of: Array, parts: Parts, wanted: Array, largest: int
) -> list[Lists]:
    """The lists of each `wanted` branch, in order. The largest takes over its parent's memory."""
    n_branches, n_lists = len(wanted), len(lists.starts) - 1
    # A branch that gets no copy writes to the spare entry at 0, and never moves on from there.
    ends, steps, size = np.zeros(n_branches, np.int64), np.zeros(n_branches, np.int64), 1
    for branch in range(n_branches if n_lists else 0):
        if wanted[branch] and branch != largest:
            ends[branch], steps[branch] = size, 1
            for i in range(parts.starts[branch], parts.starts[branch + 1]):
                size += table.n_listed[parts.rows[i]]
    copies = np.empty(size, np.int64)
    found = [lists]
    found.pop()
    for branch in range(n_branches):
        if wanted[branch]:
            entries = lists.entries if branch == largest else copies
            found.append(Lists(entries, np.empty(n_lists + 1, np.int64)))
    kept = lists.starts[0]
    for place in range(n_lists + 1):
        position = 0
        for branch in range(n_branches):
            if wanted[branch]:
                found[position].starts[place] = kept if branch == largest else ends[branch]
                position += 1
        if place < n_lists:
            kept = _deal(
                lists, place, branch_of, largest, kept, (copies, ends, steps, parts.shares)
            )
    return found


@inner_kernel
def _deal(
    lists: Lists, place: int, branch_of: Array, largest: int, kept: int, to: tuple[Array, ...]
) -> int:
    """Deal out one list. Which branch comes next cannot be foreseen, so this avoids asking."""
    copies, ends, steps, shares = to
    entries = lists.entries
    for i in range(lists.starts[place], lists.starts[place + 1]):
        entry = entries[i]
        branch = branch_of[entry & ROW_MASK]
        entries[kept] = entry
        if branch >= 0:
            kept += branch == largest
            copies[ends[branch]] = entry
            ends[branch] += steps[branch]
            continue
        kept += shares[largest] > 0
        for other in range(len(ends)):
            if shares[other]:
                copies[ends[other]] = entry
                ends[other] += steps[other]
    return kept
