"""Dividing a node's sorted lists among its branches, in a way that keeps them sorted."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import Ragged
from treexml.learn.engine.partition import Partition, largest_branch
from treexml.learn.engine.table import ROW_BITS, ROW_MASK
from treexml.runtime.jit import inner_kernel, kernel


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
