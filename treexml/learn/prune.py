"""C4.5's collapsing, and its pruning by estimated errors with subtree raising."""

import math
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.nodes import (
    FEATURE,
    FIRST_CHILD,
    N_CHILDREN,
    Nodes,
    add_classes,
    copy,
    errors,
    total,
)
from treexml.learn.partition import find_branches, partition
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.table import Rows, Table
from treexml.runtime.jit import BUDGET, STEPS, Meter, inner_kernel, kernel

_LEEWAY = 0.1 + EQUAL  # The simpler tree wins unless it makes this many more errors.


class Subtrees(NamedTuple):
    """What is known of each pruned subtree."""

    errors: Array  # Estimated.
    shares_rows: Array  # Whether it tests a feature that has missing values.


@kernel
def collapse(nodes: Nodes, price: float, meter: Meter) -> None:
    """Make a leaf of each subtree that does not save `price` training errors per extra leaf."""
    as_grown = np.zeros(len(nodes.links))
    meter[STEPS] += nodes.counts.size
    for node in range(len(as_grown) - 1, -1, -1):
        link, as_leaf = nodes.links[node], errors(nodes.counts[node]) + price
        below = as_grown[link[FIRST_CHILD] : link[FIRST_CHILD] + link[N_CHILDREN]]
        as_grown[node] = total(below) if len(below) else as_leaf
        if as_grown[node] >= as_leaf - 0.001:
            link[N_CHILDREN], as_grown[node] = 0, min(as_grown[node], as_leaf)


@inner_kernel
def estimated_errors(counts: Array, rules: Rules) -> float:
    """The upper confidence limit of a leaf's errors."""
    n, e = total(counts), errors(counts)
    if n < EQUAL:
        return 0.0
    if e >= 1:
        return e + _added_errors(n, e, rules.z)
    at_zero: float = n * (1 - rules.confidence ** (1 / n))
    return e + at_zero + e * (_added_errors(n, 1.0, rules.z) - at_zero)


@inner_kernel
def _added_errors(n: float, e: float, z: float) -> float:
    if e + 0.5 >= n:
        return max(n - e, 0.0)
    rate = (e + 0.5) / n
    spread = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n) - e


@kernel
def prune(table: Table, rules: Rules, nodes: Nodes, every: Rows, meter: Meter) -> None:
    """Each node is visited twice: to count its rows and hand them down, then to be judged."""
    links, counts = nodes.links, nodes.counts
    subtrees = Subtrees(np.zeros(len(links)), np.zeros(len(links), np.int64))
    visits = [(0, every.numbers, every.weights)]  # A second visit has the node's number inverted.
    while visits and meter[STEPS] <= meter[BUDGET]:
        node, rows, weights = visits.pop()
        meter[STEPS] += len(rows)
        if node < 0:
            visit = (~node, rows, weights)
            heaviest = _sum_up(table, nodes, subtrees, ~node)
            as_branch = math.inf
            if links[heaviest, N_CHILDREN]:
                as_branch = _errors_if_raised(table, rules, nodes, subtrees, visit, heaviest, meter)
            if _judge(rules, nodes, subtrees, ~node, as_branch):
                copy(links[heaviest], links[~node])
                visits.append(visit)
            continue
        for k in range(table.n_classes):
            counts[node, k] = 0
        add_classes(table.classes, rows, weights, counts[node])
        if links[node, N_CHILDREN]:
            visits.append((~node, rows, weights))
            hand_down(table, nodes, node, rows, weights, visits)
        else:
            subtrees.errors[node] = estimated_errors(counts[node], rules)


@kernel
def hand_down(
    table: Table,
    nodes: Nodes,
    node: int,
    rows: Array,
    weights: Array,
    visits: list[tuple[int, Array, Array]],
) -> None:
    link = nodes.links[node]
    parts = partition(link, find_branches(table, nodes, node, rows), rows, weights)
    for branch in range(link[N_CHILDREN]):
        span = slice(parts.starts[branch], parts.starts[branch + 1])
        visits.append((link[FIRST_CHILD] + branch, parts.rows[span], parts.weights[span]))


@inner_kernel
def _sum_up(table: Table, nodes: Nodes, subtrees: Subtrees, node: int) -> int:
    """Fill in what is known of a subtree from its branches, and give the heaviest of those."""
    link, heaviest, most = nodes.links[node], 0, 0.0
    subtrees.errors[node], subtrees.shares_rows[node] = 0, table.has_missing[link[FEATURE]]
    for child in range(link[FIRST_CHILD], link[FIRST_CHILD] + link[N_CHILDREN]):
        subtrees.errors[node] += subtrees.errors[child]
        subtrees.shares_rows[node] |= subtrees.shares_rows[child]
        if total(nodes.counts[child]) > most - EQUAL:
            heaviest, most = child, total(nodes.counts[child])
    return heaviest


@inner_kernel
def _judge(rules: Rules, nodes: Nodes, subtrees: Subtrees, node: int, as_branch: float) -> bool:
    """Keep the subtree, make it a leaf, or say that its heaviest branch should take its place."""
    as_leaf, as_tree = estimated_errors(nodes.counts[node], rules), float(subtrees.errors[node])
    if as_leaf < min(as_tree, as_branch) + _LEEWAY:
        nodes.links[node, N_CHILDREN] = subtrees.shares_rows[node] = 0
        subtrees.errors[node] = as_leaf
        return False
    return as_branch < as_tree + _LEEWAY


@kernel
def _errors_if_raised(
    table: Table,
    rules: Rules,
    nodes: Nodes,
    subtrees: Subtrees,
    visit: tuple[int, Array, Array],
    child: int,
    meter: Meter,
) -> float:
    """The estimated errors of a child's subtree, given all the rows of its parent. The sum only
    grows, so this stops when it is clear that the parent's own subtree does better.

    Where no row is shared between branches, the child's own rows would land where they did before.
    Then only its siblings' rows are sent down, which keeps long thin trees quick to prune.
    """
    parent, rows, weights = visit
    adds_only = not subtrees.shares_rows[parent]
    if adds_only:
        branch = child - nodes.links[parent, FIRST_CHILD]
        rows, weights = _outside(find_branches(table, nodes, parent, rows), branch, visit)
    found, counts = subtrees.errors[child] * adds_only, np.zeros(table.n_classes)
    visits = [(child, rows, weights)]
    while visits and found < subtrees.errors[parent] + _LEEWAY:
        node, rows, weights = visits.pop()
        meter[STEPS] += 5 + len(rows)
        if len(rows) and nodes.links[node, N_CHILDREN]:
            hand_down(table, nodes, node, rows, weights, visits)
        elif len(rows):
            for k in range(len(counts)):
                counts[k] = nodes.counts[node, k] * adds_only
            add_classes(table.classes, rows, weights, counts)
            found += estimated_errors(counts, rules) - subtrees.errors[node] * adds_only
    return float(found)


@kernel
def _outside(branches: Array, branch: int, visit: tuple[int, Array, Array]) -> tuple[Array, Array]:
    _, rows, weights = visit
    other_rows, other_weights, n = np.empty(len(rows), np.int32), np.empty(len(rows)), 0
    for i in range(len(rows)):
        other_rows[n], other_weights[n] = rows[i], weights[i]
        n += branches[i] != branch
    return other_rows[:n], other_weights[:n]
