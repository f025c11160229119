"""The kernel that grows a subtree, depth first, from a stack of nodes that wait to be split.

Growing a whole tree: in one call of the kernel if it is small, and else as subtrees in threads.

A subtree is grown by the same sums in either case, so only the numbering of the nodes can differ.
"""

import math
from contextlib import closing
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, Ragged, copy
from treexml.learn.engine.nodes import NO_ROUTE, Nodes, make_nodes, resized
from treexml.learn.engine.partition import (
    divide_lists,
    find_branches,
    largest_branch,
    partition,
    rows_of,
)
from treexml.learn.engine.splitter import (
    NO_FEATURE,
    OpenNode,
    Splitter,
    make_buffers,
    subtract,
    tally_rows,
)
from treexml.learn.engine.table import Rows, Table, add_rows
from treexml.learn.engine.targets import Target
from treexml.runtime import jit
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


# A node is worth a call of its own if it has this part of the rows, and this many cells.
_LEAST_SHARE = 1 / 64
LEAST_CELLS = 400_000
_TALLYINGS = 2  # A row is tallied at the root, and then only where it takes a smaller branch.
_SPLITS_PER_ROW = 1 / 32  # Each split reads a whole tally. This is typical of everyday tables.


def growth_steps(table: Table) -> float:
    """About how many steps, as `jit` counts them, it takes to grow one tree on all rows."""
    n_rows = len(table.weights)
    n_entries, depth = int(table.listed.n_entries.sum()), math.log2(n_rows + 1)
    tallying = _TALLYINGS * table.tallied.by_row.size
    rating = _SPLITS_PER_ROW * n_rows * table.tallied.n_slots * table.target.n_statistics
    return (n_rows + n_entries) * depth + tallying + rating


def grow_tree(
    table: Table,
    splitter: Splitter,
    stopping: Stopping,
    rows: Rows,
    lists: Ragged,
    steps: float,
    source: str,
) -> Nodes:
    """Grow a tree on `rows`. This reorders them, and uses their sorted `lists` up.

    `steps` is the work of all the trees that the caller is going to grow with such a splitter.
    `source` is the file that a refusal names.
    """
    nothing = np.zeros((0, table.target.n_statistics))
    root = Task(0, 0, rows, lists, nothing, nothing, takes_tally=False)
    many_rows = _many_rows(table, len(rows.indices))
    jobs = [(table, splitter, stopping, root, many_rows)]
    places = {id(root): 0}  # The number that each job's root has in the whole tree.
    subtrees: list[tuple[int, Nodes]] = []
    n_nodes, weight, finished_weight = 1, float(rows.weights.sum()), 0.0

    results = jit.run_many("Growing", steps, grow, jobs, lambda: finished_weight / weight)
    with closing(results):
        for (*_, task, _), (nodes, left, status) in results:
            if status in (TOO_DEEP, TOO_LARGE):
                raise (limits.DEPTH if status == TOO_DEEP else limits.COUNTS).error(source, 1)
            subtrees.append((places.pop(id(task)), nodes))
            finished_weight += table.target.weight_of(nodes.statistics[0])
            for waiting in left:
                subtree_root = waiting._replace(node=0)
                places[id(subtree_root)] = n_nodes - 1 + waiting.node
                jobs.append((table, splitter, stopping, subtree_root, many_rows))
                finished_weight -= table.target.weight_of(nodes.statistics[waiting.node])
            n_nodes += len(nodes.feature) - 1
            limits.COUNTS.check(n_nodes * table.target.n_statistics, source, 1)
    return _joined(subtrees, n_nodes)


def _many_rows(table: Table, n_rows: int) -> int:
    # A task that waits holds its tally, which should not outweigh its rows.
    n_cells = max(LEAST_CELLS, table.tallied.n_slots * table.target.n_statistics)
    return max(int(_LEAST_SHARE * n_rows), n_cells // max(1, len(table.features.n_values)))


def _joined(subtrees: list[tuple[int, Nodes]], n_nodes: int) -> Nodes:
    """Each subtree's root takes its place, and its other nodes follow those of the one before."""
    _, top = subtrees[0]
    if len(subtrees) == 1:
        return top
    whole = make_nodes(n_nodes, top.statistics.shape[1], 0)
    n_placed, n_routed = 1, 0
    for root_place, nodes in subtrees:
        places = np.arange(len(nodes.feature)) + n_placed - 1
        places[0] = root_place
        nodes.route_start[nodes.route_start != NO_ROUTE] += n_routed
        whole.feature[places] = nodes.feature
        whole.threshold[places] = nodes.threshold
        whole.route_start[places] = nodes.route_start
        whole.missing_branch[places] = nodes.missing_branch
        whole.first_child[places] = np.where(nodes.n_children, places[nodes.first_child], 0)
        whole.n_children[places] = nodes.n_children
        whole.statistics[places] = nodes.statistics
        n_placed += len(places) - 1
        n_routed += len(nodes.routes)
    return whole._replace(routes=np.concatenate([nodes.routes for _, nodes in subtrees]))
