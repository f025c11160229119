"""Dealing a node's sorted lists out to its branches, which keeps them sorted."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.partition import Parts
from treexml.learn.table import ROW_BITS, ROW_MASK, Lists
from treexml.runtime.jit import inner_kernel, kernel


class Hands(NamedTuple):
    """Where entries go. The largest branch takes over its parent's memory; others get copies."""

    moves: Array  # By position: branch << ROW_BITS | position there, or see `_plan_moves`.
    largest: int
    copies: Array
    # By branch. One that gets no copy writes to the spare entry at 0, and never moves on.
    ends: Array
    steps: Array


@kernel
def deal_lists(
    lists: Lists, n_listed: Array, branches: Array, parts: Parts, wanted: Array, largest: int
) -> tuple[Array, Array]:
    """The array of copies, and the `starts` of each `wanted` branch's lists, in order."""
    n_branches, n_lists = len(wanted), len(lists.starts) - 1
    moves = np.empty(len(branches) if n_lists else 0, np.int64)
    _plan_moves(branches, np.zeros(n_branches, np.int64), moves)
    ends, steps = np.zeros(n_branches, np.int64), np.zeros(n_branches, np.int64)
    size, n_wanted = 1, 0
    for branch in range(n_branches):
        n_wanted += wanted[branch]
        if n_lists and wanted[branch] and branch != largest:
            ends[branch], steps[branch] = size, 1
            for i in range(parts.starts[branch], parts.starts[branch + 1]):
                size += n_listed[parts.rows[i]]
    hands = Hands(moves, largest, np.empty(size, np.int64), ends, steps)
    starts, kept = np.zeros((n_wanted, n_lists + 1), np.int64), lists.starts[0]
    for place in range(n_lists + 1 if n_wanted else 0):
        position = 0
        for branch in range(n_branches):
            if wanted[branch]:
                starts[position, place] = kept if branch == largest else ends[branch]
                position += 1
        if place < n_lists:
            kept = _deal(lists, place, parts, hands, kept)
    return hands.copies, starts


@inner_kernel
def _plan_moves(branches: Array, sizes: Array, moves: Array) -> None:
    """A row whose value is missing gets its position from the end of a branch: -1 for the last."""
    n_missing = 0
    for i in range(len(moves)):
        if branches[i] >= 0:
            moves[i] = np.int64(branches[i]) << ROW_BITS | sizes[branches[i]]
            sizes[branches[i]] += 1
    for i in range(len(moves) - 1, -1, -1):
        if branches[i] < 0:
            n_missing += 1
            moves[i] = -n_missing


@inner_kernel
def _deal(lists: Lists, place: int, parts: Parts, hands: Hands, kept: int) -> int:
    """Deal out one list. Which branch comes next cannot be foreseen, so this avoids asking."""
    moves, largest, copies, ends, steps = hands
    entries = lists.entries
    for i in range(lists.starts[place], lists.starts[place + 1]):
        code, move = entries[i] & ~ROW_MASK, moves[entries[i] & ROW_MASK]
        if move >= 0:
            branch = move >> ROW_BITS
            entries[kept] = copies[ends[branch]] = code | (move & ROW_MASK)
            kept += branch == largest
            ends[branch] += steps[branch]
            continue
        for other in range(len(ends)):
            if parts.shares[other]:
                entry = code | (parts.starts[other + 1] - parts.starts[other] + move)
                copies[ends[other]] = entry
                ends[other] += steps[other]
                if other == largest:
                    entries[kept], kept = entry, kept + 1
    return kept
