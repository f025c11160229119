"""Sending weighted rows down a tree, for learning, `gains`, `recount` and importing alike.

The rule is C4.5's. A row whose value is known takes its branch with all of its weight. A row whose
value is missing takes the default branch if there is one. Otherwise it goes down every branch, with
the share of its weight that `share_missing` gives.

`walk` applies the rule to a finished tree. It moves the rows with NumPy, so it never waits for a
compile. Kernels cannot call NumPy's sorts cheaply, so they move the rows with `partition`, which
gives the same rows and weights in the same order. They differ only at a node whose known weight is
negligible but not zero: `partition` then shares equally, as Weka does.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.runtime.jit import inner_kernel, kernel
from treexml.tree import NO_BRANCH, ROOT, Split, SubsetSplit, Tree

_NEGLIGIBLE = 1e-6  # Weka takes a smaller share or weight for zero.


class Rows(NamedTuple):
    """The rows at a node. A row that was shared among branches has only part of its weight."""

    indices: Array  # [n]: positions in the data set. Kernels need int32.
    weights: Array  # float64 [n]


def select_rows(weights: Array, mask: Array | bool = True) -> Rows:
    """Return the rows for which `mask` is true, with their full `weights`."""
    indices = np.flatnonzero(np.broadcast_to(mask, len(weights)))
    return Rows(indices.astype(np.int32), weights[indices].astype(np.float64, copy=False))


@inner_kernel
def share_missing(known_weights: Array, least_known: float, shares: Array) -> None:
    """Fill `shares` with the part of a row with a missing value that each branch gets.

    The shares follow the branches' known weights, or are equal if those add up to no more than
    `least_known`. A negligible share becomes 0, and the row skips that branch.
    """
    known = 0.0
    for weight in known_weights:
        known += weight
    for branch in range(len(shares)):
        share = known_weights[branch] / known if known > least_known else 1 / len(shares)
        shares[branch] = share if share > _NEGLIGIBLE else 0.0


def divide(rows: Rows, branches: Array, n_branches: int) -> list[Rows]:
    """Return the rows of each branch, with the shared rows last.

    `branches` has the branch of each row, or NO_BRANCH for a row that is to be shared.
    """
    # NumPy sorts integers of one or two bytes in linear time.
    order = branches.astype(np.min_scalar_type(-n_branches)).argsort(kind="stable")
    ends = np.bincount(branches - NO_BRANCH, minlength=n_branches + 1).cumsum().tolist()
    missing, *by_branch = (order[start:end] for start, end in pairwise([0, *ends]))
    shares = np.zeros(n_branches)
    if len(missing):
        known_weights = np.bincount(branches - NO_BRANCH, rows.weights, n_branches + 1)[1:]
        share_missing(known_weights, 0.0, shares)
    children = []
    for known, share in zip(by_branch, shares.tolist(), strict=True):
        positions = np.concatenate([known, missing]) if share else known
        weights = rows.weights[positions]
        if share:
            weights[len(known) :] *= share
        children.append(Rows(rows.indices[positions], weights))
    return children


def divide_by_split(rows: Rows, split: Split, column: Array) -> list[Rows]:
    """Return the rows of each branch of `split`. `column` is its attribute, in all rows."""
    branches = split.branches(column[rows.indices])
    if split.default is not None:
        branches[branches == NO_BRANCH] = split.default
    return divide(rows, branches, split.n_branches)


def walk(
    tree: Tree,
    data: Dataset,
    rows: Rows,
    split_at: Callable[[int, Rows], Split] | None = None,
    to_divide: Container[int] | None = None,
) -> Iterator[tuple[int, Rows]]:
    """Yield each node that some of `rows` reach, with its rows. Parents come before children.

    `data` must have the tree's attributes. `split_at` is called with each inner node and its rows,
    and returns the split to use in place of the tree's, such as one with a corrected threshold.
    `to_divide` has the inner nodes below which to go on, by default all.
    """
    columns = {index: data.array(index) for index in tree.tested}
    # NumPy would convert narrower indices each time that it used them.
    waiting = [(ROOT, Rows(rows.indices.astype(np.intp), rows.weights))]
    while waiting:
        node, rows = waiting.pop()
        if not len(rows.indices):
            continue
        yield node, rows
        if node in (tree.splits if to_divide is None else to_divide):
            split = split_at(node, rows) if split_at else tree.splits[node]
            children = divide_by_split(rows, split, columns[split.attribute])
            waiting += zip(tree.children[node], children, strict=True)


def node_statistics(tree: Tree, data: Dataset, targets: Array) -> Array:
    """Return float64 [n_nodes, n_statistics], which sums up the rows of `data` at each node.

    `targets` has each row's class or number. The statistics are the weight of each class or, for a
    number, the weight, the weighted sum and the weighted sum of squares.
    """
    n_classes = len(data.attributes[tree.target].values)
    statistics = np.zeros((len(tree), n_classes or 3))
    for node, (indices, weights) in walk(tree, data, select_rows(data.weights)):
        values = targets[indices]
        if n_classes:
            statistics[node] = np.bincount(values, weights, n_classes)
        else:
            statistics[node] = weights.sum(), weights @ values, weights @ values**2
    return statistics


def mark_absent_members(tree: Tree, data: Dataset) -> Tree:
    """Return the tree, with the group members that no row of `data` holds at their split marked.

    Rules and pictures call those "any other". Ordered labels keep their names, which show a range.
    """
    grouped = {
        node: split
        for node, split in tree.splits.items()
        if isinstance(split, SubsetSplit)
        and len(split.routes) > split.n_branches
        and not tree.attributes[split.attribute].ordered
    }
    if not grouped:
        return tree
    columns = {index: data.array(index) for index in {s.attribute for s in grouped.values()}}
    above_grouped = set()
    for node in reversed(range(len(tree))):  # Children come before their parents.
        if node in grouped or node in above_grouped:
            above_grouped.add(tree.parents[node])
    marked, weighted = {}, select_rows(data.weights, data.weights > 0)
    for node, rows in walk(tree, data, weighted, to_divide=above_grouped):
        if split := grouped.get(node):
            codes = columns[split.attribute][rows.indices]
            occurring = np.flatnonzero(np.bincount(codes[codes >= 0]))
            marked[node] = split.with_occurring(set(occurring.tolist()))
    unreached = {node: grouped[node].with_occurring(set()) for node in grouped.keys() - marked}
    return replace(tree, splits={**tree.splits, **marked, **unreached})


class Partition(NamedTuple):
    """The rows of all of a node's branches, in the form that kernels use."""

    rows: Rows  # Branch after branch. In each, the shared rows come last.
    starts: Array  # int64 [n_branches + 1]: where each branch begins in `rows`.
    shares: Array  # float64 [n_branches]: from `share_missing`.


@kernel
def partition(rows: Rows, branches: Array, n_branches: int, branch_weights: Array) -> Partition:
    """Do what `divide` does, inside a kernel.

    Unless `branch_weights` is empty, it sets the shares in place of the rows' own known weights.
    If no row is shared, `rows` is reordered in place, so that a deep tree needs no more memory.
    """
    starts, known_weights, n_missing = np.zeros(n_branches + 1, np.int64), np.zeros(n_branches), 0
    for branch in branches:
        if branch >= 0:
            starts[branch + 1] += 1
        else:
            n_missing += 1
    for i in range(len(branches) if n_missing else 0):  # Only shared rows need the known weights.
        if branches[i] >= 0:
            known_weights[branches[i]] += rows.weights[i]
    shares = np.zeros(n_branches)
    share_missing(branch_weights if len(branch_weights) else known_weights, _NEGLIGIBLE, shares)
    for branch in range(n_branches):
        starts[branch + 1] += starts[branch] + (n_missing if shares[branch] else 0)

    moved = Rows(np.empty(starts[-1], np.int32), np.empty(starts[-1]))
    _scatter(rows, branches, Partition(moved, starts, shares), n_missing, np.empty_like(starts))
    if n_missing:
        return Partition(moved, starts, shares)
    for i in range(len(branches)):
        rows.indices[i], rows.weights[i] = moved.indices[i], moved.weights[i]
    return Partition(rows, starts, shares)


@inner_kernel
def _scatter(rows: Rows, branches: Array, divided: Partition, n_missing: int, ends: Array) -> None:
    """Copy each row to its places in `divided`. `ends` is scratch space, one item per branch."""
    (indices, weights), starts, shares = divided
    for branch in range(len(shares)):
        ends[branch] = starts[branch]
    for i in range(len(branches)):
        if branches[i] >= 0:
            end = ends[branches[i]]
            indices[end], weights[end] = rows.indices[i], rows.weights[i]
            ends[branches[i]] = end + 1
            continue
        for branch in range(len(shares)):
            if shares[branch]:
                end = starts[branch + 1] - n_missing
                indices[end], weights[end] = rows.indices[i], rows.weights[i] * shares[branch]
        n_missing -= 1


@kernel
def branch_rows(divided: Partition, branch: int) -> Rows:
    start, end = divided.starts[branch], divided.starts[branch + 1]
    return Rows(divided.rows.indices[start:end], divided.rows.weights[start:end])
