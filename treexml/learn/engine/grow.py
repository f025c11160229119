"""The kernel that grows a subtree, depth first, from a stack of nodes that wait to be split."""

from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, Ragged, copy
from treexml.learn.engine.lists import divide_lists
from treexml.learn.engine.nodes import Nodes, make_nodes, resized
from treexml.learn.engine.partition import find_branches, largest_branch, partition, rows_of
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, Splitter, make_buffers
from treexml.learn.engine.table import Rows, Table, add_rows
from treexml.learn.engine.tallies import subtract, tally_rows
from treexml.learn.engine.targets import Target
from treexml.runtime.jit import BUDGET, CANCELLED, STEPS, Meter, entry_kernel, inner_kernel, kernel

WITHIN_LIMITS, TOO_DEEP, TOO_LARGE = range(3)
_MOST_DEPTH, _MOST_COUNTS = limits.DEPTH.most, limits.COUNTS.most


class Stopping(NamedTuple):
    """Which impure nodes are not split."""

    min_weight: float
    max_depth: int


def stopping_rule(table: Table, min_leaf: float, max_depth: int | None) -> Stopping:
    """A node needs the weight of two leaves, and that of one row.

    Rows with missing values are shared among branches, and splitting their crumbs would not end.
    """
    one_row = min(1.0, float(table.weights.mean()))
    past_limit = _MOST_DEPTH + 1
    depth = past_limit if max_depth is None else min(int(max_depth), past_limit)
    return Stopping(max(2.0 * min_leaf, one_row), depth)


class Task(NamedTuple):
    """A node that waits to be split.

    The largest of some siblings is split last. By then the others have taken their rows out of
    their parent's tally, so what is left of it is the largest's own, and need not be counted.
    """

    node: int
    depth: int
    rows: Rows
    lists: Ragged
    evidence: Array  # From the parent's `SplitInfo`.
    parent_tally: Array  # float64 [n_slots, n_statistics]; empty if no sibling is to take it.
    takes_tally: bool


@entry_kernel(compile_seconds=9)
def grow(
    table: Table, splitter: Splitter, stopping: Stopping, root: Task, many_rows: int, meter: Meter
) -> tuple[Nodes, list[Task], int]:
    """The nodes, the tasks that are left for other calls, and whether a limit was passed.

    Left are the nodes of `many_rows` or more, and all that wait when the meter's budget is spent.
    """
    target, n_features = table.target, len(table.features.n_values)
    nodes, n_nodes, n_routed = make_nodes(1, target.n_statistics, 0), 1, 0
    add_rows(target, root.rows, nodes.statistics, 0)
    buffers, targets = make_buffers(table), np.empty(len(root.rows.indices), target.values.dtype)
    tasks, left = [root], [root]
    left.pop()  # Numba has taken the list's type from it.
    if not _may_split(target, stopping, nodes.statistics[0], root.depth):
        tasks.pop()

    while tasks and meter[BUDGET] != CANCELLED:
        task = tasks.pop()
        node, depth, rows, lists, evidence, _, _ = task
        tally = _own_tally(table, task)
        if node > 0 and (len(rows.indices) >= many_rows or meter[STEPS] > meter[BUDGET]):
            left.append(Task(node, depth, rows, lists, evidence, tally, True))
            continue
        if len(table.listed.zero_codes):
            for i in range(len(rows.indices)):
                targets[i] = target.values[rows.indices[i]]
        statistics = nodes.statistics[node]
        weight = target.weight_of(statistics)
        split = splitter.choose_split(
            table,
            OpenNode(weight, statistics, tally, lists, rows.weights, targets, evidence, buffers),
        )
        meter[STEPS] += len(rows.indices) * n_features + tally.size + split.evidence.size
        if split.feature == NO_FEATURE:
            continue

        n_values = table.features.n_values[split.feature]
        n_children = n_values if n_values and not len(split.route) else 2
        if depth == _MOST_DEPTH:
            return nodes, left, TOO_DEEP
        if (n_nodes + n_children) * target.n_statistics > _MOST_COUNTS:
            return nodes, left, TOO_LARGE
        nodes = _with_capacity(nodes, n_nodes + n_children, n_routed + len(split.route))
        nodes.feature[node], nodes.threshold[node] = split.feature, split.threshold
        nodes.missing_branch[node] = split.missing_branch
        nodes.first_child[node], nodes.n_children[node] = n_nodes, n_children
        n_nodes += n_children
        if len(split.route):
            nodes.route_start[node] = n_routed
            copy(split.route, nodes.routes[n_routed:])
            n_routed += len(split.route)
        _open_children(table, stopping, nodes, task, tally, split.evidence, tasks)
    return resized(nodes, n_nodes, n_routed), left, WITHIN_LIMITS


@inner_kernel
def _may_split(target: Target, stopping: Stopping, statistics: Array, depth: int) -> bool:
    is_heavy = target.weight_of(statistics) >= stopping.min_weight - EQUAL
    return is_heavy and depth < stopping.max_depth and target.is_impure(statistics)


@kernel
def _own_tally(table: Table, task: Task) -> Array:
    if task.takes_tally:
        return task.parent_tally
    tally = np.zeros((table.tallied.n_slots, table.target.n_statistics))
    tally_rows(table, task.rows, 1.0, tally)
    subtract(task.parent_tally, tally)
    return tally


@kernel
def _with_capacity(nodes: Nodes, n_nodes: int, n_routed: int) -> Nodes:
    if n_nodes <= len(nodes.feature) and n_routed <= len(nodes.routes):
        return nodes
    return resized(nodes, 2 * n_nodes, 2 * n_routed)


@kernel
def _open_children(
    table: Table,
    stopping: Stopping,
    nodes: Nodes,
    parent: Task,
    tally: Array,
    evidence: Array,
    tasks: list[Task],
) -> None:
    """Count the children of a node that has been split, and add a task for each that may split."""
    first_child, n_children = nodes.first_child[parent.node], nodes.n_children[parent.node]
    branches = find_branches(table, nodes, parent.node, parent.rows)
    parts = partition(parent.rows, branches, n_children, np.zeros(0))
    for branch in range(n_children):
        add_rows(table.target, rows_of(parts, branch), nodes.statistics, first_child + branch)

    # The stack gives the last first, so the largest goes on it first.
    largest, depth = largest_branch(parts), parent.depth + 1
    wanted, n_wanted = np.empty(n_children, np.int64), 0
    if _may_split(table.target, stopping, nodes.statistics[first_child + largest], depth):
        wanted[0], n_wanted = largest, 1
    else:
        tally = tally[:0]
    for branch in range(n_children - 1, -1, -1):
        if branch == largest:
            continue
        if _may_split(table.target, stopping, nodes.statistics[first_child + branch], depth):
            wanted[n_wanted] = branch
            n_wanted += 1
        elif len(tally):
            tally_rows(table, rows_of(parts, branch), -1.0, tally)

    lists = divide_lists(parent.lists, table.listed.n_entries, branches, parts, wanted[:n_wanted])
    for i in range(n_wanted):
        child, rows = first_child + wanted[i], rows_of(parts, wanted[i])
        tasks.append(Task(child, depth, rows, lists[i], evidence, tally, wanted[i] == largest))
