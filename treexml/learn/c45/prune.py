"""C4.5's collapsing, and its pruning by estimated errors with subtree raising."""

import math
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.c45.estimate import Confidence, estimated_errors
from treexml.learn.engine.arrays import EQUAL, clear, copy, total
from treexml.learn.engine.nodes import Nodes, copy_split, generations
from treexml.learn.engine.partition import Visit, find_branches, visit_children
from treexml.learn.engine.table import Rows, Table, add_rows
from treexml.runtime.jit import BUDGET, CANCELLED, STEPS, Meter, entry_kernel, inner_kernel, kernel

# These are C4.5's own constants.
_LEAST_SAVING = 0.001  # The training errors that a subtree must save, not to be collapsed.
_LEEWAY = 0.1 + EQUAL  # The simpler tree wins unless it makes this many more estimated errors.

KEPT, MADE_LEAF, RAISED = range(3)


class Pruning(NamedTuple):
    confidence: Confidence
    raises: bool  # Whether a node's heaviest branch may take its place.
    explains: bool  # Whether the verdicts are wanted.


class Verdict(NamedTuple):
    """What became of one node, and the estimated errors that decided it."""

    node: int
    action: int  # KEPT, MADE_LEAF or RAISED.
    as_subtree: float
    as_leaf: float
    as_branch: float  # Infinite if the heaviest branch was not tried, or soon did worse.


class _Subtrees(NamedTuple):
    """What is known of each subtree that has been pruned."""

    errors: Array  # float64 [n_nodes]: estimated.
    shares_rows: Array  # int64 [n_nodes]: 1 if it tests a feature that has missing values.


def training_errors(nodes: Nodes) -> tuple[Array, Array]:
    """By node: the errors that it would make as a leaf, and those that its subtree makes."""
    as_leaf = nodes.statistics.sum(axis=1) - nodes.statistics.max(axis=1)
    as_grown = np.where(nodes.n_children, 0, as_leaf)
    for children, parents in reversed(list(generations(nodes))):
        np.add.at(as_grown, parents, as_grown[children])
    return as_leaf, as_grown


def collapse(nodes: Nodes) -> None:
    """Make a leaf of each subtree that makes no fewer training errors than a leaf would."""
    as_leaf, as_grown = training_errors(nodes)
    nodes.n_children[as_grown >= as_leaf - _LEAST_SAVING] = 0


@entry_kernel(compile_seconds=3, is_sequel=True)
def prune(table: Table, nodes: Nodes, every: Rows, pruning: Pruning, meter: Meter) -> list[Verdict]:
    """Prune from the bottom up.

    Each node is visited twice: to count its rows and hand them down, and then to be judged.
    """
    confidence, raises, explains = pruning
    verdicts = [Verdict(0, KEPT, 0.0, 0.0, 0.0)]
    verdicts.pop()  # Numba has taken the list's type from it.
    n_nodes, by_known_weight = len(nodes.feature), np.zeros(0)
    subtrees = _Subtrees(np.zeros(n_nodes), np.zeros(n_nodes, np.int64))
    is_counted = np.zeros(n_nodes, np.int8)
    visits = [Visit(0, every)]
    while visits and meter[BUDGET] != CANCELLED:
        visit = visits.pop()
        node, rows = visit
        meter[STEPS] += len(rows.indices)
        if not is_counted[node]:
            clear(nodes.statistics[node])
            add_rows(table.target, rows, nodes.statistics, node)
            subtrees.errors[node] = estimated_errors(nodes.statistics[node], confidence)
            if nodes.n_children[node]:
                is_counted[node] = 1
                visits.append(visit)
                visit_children(table, nodes, visit, by_known_weight, visits)
            continue

        is_counted[node] = 0  # If a subtree is raised, all of it is counted again.
        as_leaf = subtrees.errors[node]
        _sum_up(table, nodes, subtrees, node)
        as_subtree, as_branch, heaviest = subtrees.errors[node], math.inf, _heaviest(nodes, node)
        if raises and nodes.n_children[heaviest]:
            as_branch = _errors_if_raised(
                table, nodes, subtrees, visit, heaviest, confidence, meter
            )
        action = KEPT
        if as_leaf < min(as_subtree, as_branch) + _LEEWAY:
            action, subtrees.errors[node] = MADE_LEAF, as_leaf
            nodes.n_children[node] = subtrees.shares_rows[node] = 0
        elif as_branch < as_subtree + _LEEWAY:
            action = RAISED
            copy_split(nodes, heaviest, nodes, node)
            visits.append(visit)
        if explains:
            verdicts.append(
                Verdict(node, action, float(as_subtree), float(as_leaf), float(as_branch))
            )
    return verdicts


@inner_kernel
def _sum_up(table: Table, nodes: Nodes, subtrees: _Subtrees, node: int) -> None:
    """Fill in what is known of a subtree from its branches."""
    subtrees.errors[node] = 0
    subtrees.shares_rows[node] = table.features.has_missing[nodes.feature[node]]
    for child in range(nodes.first_child[node], nodes.first_child[node] + nodes.n_children[node]):
        subtrees.errors[node] += subtrees.errors[child]
        subtrees.shares_rows[node] |= subtrees.shares_rows[child]


@inner_kernel
def _heaviest(nodes: Nodes, node: int) -> int:
    """The last of the children with the most weight."""
    heaviest, most = 0, 0.0
    for child in range(nodes.first_child[node], nodes.first_child[node] + nodes.n_children[node]):
        weight = total(nodes.statistics[child])
        if weight > most - EQUAL:
            heaviest, most = child, weight
    return heaviest


@kernel
def _errors_if_raised(
    table: Table,
    nodes: Nodes,
    subtrees: _Subtrees,
    parent: Visit,
    child: int,
    confidence: Confidence,
    meter: Meter,
) -> float:
    """The estimated errors of a child's subtree, given all the rows of its parent.

    The sum only grows, so this gives infinity once it is clear that the parent's subtree is better.
    Where no row is shared between branches, the child's own rows would land where they did before.
    Then only its siblings' rows are sent down, which keeps long thin trees quick to prune.
    """
    rows, found, adds_only = parent.rows, 0.0, not subtrees.shares_rows[parent.node]
    if adds_only:
        branches = find_branches(table, nodes, parent.node, rows)
        rows = _outside(rows, branches, child - nodes.first_child[parent.node])
        found = subtrees.errors[child]
    counts, by_known_weight = np.zeros((1, table.target.n_statistics)), np.zeros(0)
    visits = [Visit(child, rows)]
    while visits:
        if found >= subtrees.errors[parent.node] + _LEEWAY or meter[BUDGET] == CANCELLED:
            return math.inf
        visit = visits.pop()
        node, rows = visit
        meter[STEPS] += len(rows.indices)
        if not len(rows.indices):
            continue
        if nodes.n_children[node]:
            visit_children(table, nodes, visit, by_known_weight, visits)
            continue
        clear(counts[0])
        if adds_only:
            copy(nodes.statistics[node], counts[0])
            found -= subtrees.errors[node]
        add_rows(table.target, rows, counts, 0)
        found += estimated_errors(counts[0], confidence)
    return found


@kernel
def _outside(rows: Rows, branches: Array, branch: int) -> Rows:
    """The rows that do not take `branch`."""
    indices, weights, n = np.empty(len(branches), np.int32), np.empty(len(branches)), 0
    for i in range(len(branches)):
        if branches[i] != branch:
            indices[n], weights[n] = rows.indices[i], rows.weights[i]
            n += 1
    return Rows(indices[:n], weights[:n])
