"""Growing a tree from any node.

The `grow` kernel splits nodes depth first, from a stack of tasks. It hands large nodes back, and
`grow_tree` runs each of those as another call, in threads. A node gets the same sums in either
case, so threads change only the numbering of the nodes.
"""

from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, Ragged, clear, copy
from treexml.learn.engine.nodes import NO_ROUTE, Nodes, find_branches, make_nodes, resize_nodes
from treexml.learn.engine.splitter import (
    NO_FEATURE,
    Candidates,
    Choice,
    Constraints,
    OpenNode,
    Splitter,
    add_to_histogram,
    make_buffers,
    make_candidates,
    subtract,
    threshold_code,
)
from treexml.learn.engine.table import ROW_BITS, ROW_MASK, Table
from treexml.learn.engine.targets import Target, add_rows
from treexml.runtime import jit
from treexml.runtime.jit import BUDGET, CANCELLED, STEPS, Meter, inner_kernel, kernel
from treexml.tree import ROOT
from treexml.tree.routing import Partition, Rows, branch_rows, partition

LEAST_CELLS = 400_000  # A node gets a call of its own if it has this many cells,
_LEAST_SHARE = 1 / 64  # and this fraction of the rows.

_WITHIN_LIMITS, _TOO_DEEP, _TOO_LARGE = range(3)
_MOST_DEPTH, _MOST_COUNTS = limits.DEPTH.maximum, limits.COUNTS.maximum


class Stopping(NamedTuple):
    """The limits past which even an impure node stays a leaf."""

    min_weight: float
    max_depth: int
    constraints: Constraints  # A node also stays a leaf if no split meets these.


def stopping_rule(
    table: Table, min_leaf: float, max_depth: int | None, constraints: Constraints
) -> Stopping:
    """Return the rule that a node needs the weight of two leaves, and at least that of one row.

    Without the second condition, the fractions of rows that missing values leave could be split
    without end.
    """
    one_row = min(1.0, float(table.weights.mean()))
    past_limit = _MOST_DEPTH + 1
    depth = past_limit if max_depth is None else min(int(max_depth), past_limit)
    one_leaf = max(min_leaf, constraints.min_rows / float(constraints.rows_per_weight.max()))
    return Stopping(max(2.0 * one_leaf, one_row), depth, constraints)


class Task(NamedTuple):
    """A node that waits to be split.

    The largest of some siblings is split last. By then the others have subtracted their histograms
    from their parent's, so the remainder is the largest sibling's, and need not be counted.
    """

    node: int
    depth: int
    rows: Rows
    sorted_index: Ragged
    priors: Array  # As in `OpenNode`.
    parent_feature: int
    parent_histogram: Array  # float64 [n_bins, n_statistics]. Empty if no sibling will inherit it.
    inherits_histogram: bool


class _Schedule(NamedTuple):
    """How much of a tree one call of `grow` takes on."""

    many_rows: int  # A node with this many rows is handed back.
    # Stop once the first node has its candidates. A kernel of its own would be a second compile.
    only_rates: bool


def rate_node(
    table: Table, splitter: Splitter, stopping: Stopping, task: Task
) -> tuple[Candidates, Choice]:
    """Return a node's candidates and the choice among them, whatever `stopping` says."""
    candidates, schedule = make_candidates(table, splitter), _Schedule(0, only_rates=True)
    arguments = table, splitter, stopping, schedule, task, candidates
    steps = len(task.sorted_index.items) + len(task.rows.indices) * len(table.binned.first_bins)
    *_, choice = jit.run("Rating splits", steps, grow, *arguments)
    return candidates, choice


def grow_tree(
    table: Table, splitter: Splitter, stopping: Stopping, root: Task, steps: float, source: str
) -> Nodes:
    """Grow the subtree below `root`. This reorders its rows, and overwrites its sorted index.

    `steps` is the work of all the trees that the caller is going to grow with such a splitter.
    `source` is the file that a refusal names.
    """
    schedule = _Schedule(_many_rows(table, len(root.rows.indices)), only_rates=False)

    def make_job(task: Task) -> tuple[Any, ...]:
        return table, splitter, stopping, schedule, task, make_candidates(table, splitter)

    jobs = [make_job(root)]
    places = {id(root): ROOT}  # The number that each job's root has in the whole tree.
    subtrees: list[tuple[int, Nodes]] = []
    n_nodes, weight, finished_weight = 1, float(root.rows.weights.sum()) or 1.0, 0.0

    results = jit.run_many("Growing", steps, grow, jobs, lambda: finished_weight / weight)
    with closing(results):
        for (*_, task, _), (nodes, handed_back, status, _) in results:
            if status != _WITHIN_LIMITS:
                raise (limits.DEPTH if status == _TOO_DEEP else limits.COUNTS).error(source, 1)
            subtrees.append((places.pop(id(task)), nodes))
            finished_weight += table.target.weight_of(nodes.statistics[ROOT])
            for waiting in handed_back:
                subtree_root = waiting._replace(node=ROOT)
                places[id(subtree_root)] = n_nodes - 1 + waiting.node
                jobs.append(make_job(subtree_root))
                finished_weight -= table.target.weight_of(nodes.statistics[waiting.node])
            n_nodes += len(nodes.feature) - 1
            limits.COUNTS.check(n_nodes * table.target.n_statistics, source, 1)
    return _join_subtrees(subtrees, n_nodes)


def _many_rows(table: Table, n_rows: int) -> int:
    """Return how many rows a node needs to be worth a call of its own."""
    # A waiting task holds its histogram, which should not take more memory than its rows.
    n_cells = max(LEAST_CELLS, table.binned.n_bins * table.target.n_statistics)
    return max(int(_LEAST_SHARE * n_rows), n_cells // max(1, len(table.features.n_values)))


def _join_subtrees(subtrees: list[tuple[int, Nodes]], n_nodes: int) -> Nodes:
    """Make one tree of subtrees. Each comes with the number that its root has in that tree.

    The other nodes of a subtree are numbered after those of the subtree before it.
    """
    _, top = subtrees[0]
    if len(subtrees) == 1:
        return top
    tree = make_nodes(n_nodes, top.statistics.shape[1], 0)
    n_placed, n_routed = 1, 0
    for root_place, nodes in subtrees:
        places = np.arange(len(nodes.feature)) + n_placed - 1
        places[0] = root_place
        nodes.route_start[nodes.route_start != NO_ROUTE] += n_routed
        tree.feature[places] = nodes.feature
        tree.threshold[places] = nodes.threshold
        tree.route_start[places] = nodes.route_start
        tree.missing_branch[places] = nodes.missing_branch
        tree.first_child[places] = np.where(nodes.n_children, places[nodes.first_child], 0)
        tree.n_children[places] = nodes.n_children
        tree.statistics[places] = nodes.statistics
        n_placed += len(places) - 1
        n_routed += len(nodes.routes)
    return tree._replace(routes=np.concatenate([nodes.routes for _, nodes in subtrees]))


@kernel
def grow(
    table: Table,
    splitter: Splitter,
    stopping: Stopping,
    schedule: _Schedule,
    root: Task,
    candidates: Candidates,
    meter: Meter,
) -> tuple[Nodes, list[Task], int, Choice]:
    """Return the nodes, the tasks handed back, whether a limit was passed, and the last choice.

    It hands back the nodes with many rows, and all that wait once the meter's budget is spent.
    """
    target, n_features = table.target, len(table.features.n_values)
    nodes, n_nodes, n_routed = make_nodes(1, target.n_statistics, 0), 1, 0
    add_rows(target, root.rows, nodes.statistics, 0)
    buffers, targets = make_buffers(table), np.empty(len(root.rows.indices), target.values.dtype)
    choice, status = Choice(NO_FEATURE, root.priors), _WITHIN_LIMITS
    tasks, handed_back = [root], [root]
    handed_back.pop()  # The item was there only to tell Numba the list's type.
    if not (schedule.only_rates or _may_split(target, stopping, nodes.statistics[0], root.depth)):
        tasks.pop()

    while tasks and meter[BUDGET] != CANCELLED:
        task = tasks.pop()
        node, depth, rows, index, priors, parent_feature, _, _ = task
        histogram = _node_histogram(table, task)
        if node > 0 and (len(rows.indices) >= schedule.many_rows or meter[STEPS] > meter[BUDGET]):
            handed_back.append(
                Task(node, depth, rows, index, priors, parent_feature, histogram, True)
            )
            continue
        if len(table.indexed.zero_codes):  # Only the sorted index looks targets up by position.
            for i in range(len(rows.indices)):
                targets[i] = target.values[rows.indices[i]]
        statistics = nodes.statistics[node]
        weight = target.weight_of(statistics)
        open_node = OpenNode(
            weight,
            statistics,
            histogram,
            index,
            rows.weights,
            targets,
            priors,
            parent_feature,
            buffers,
            stopping.constraints,
        )
        clear(candidates.status)
        choice = splitter.choose_split(table, open_node, candidates)
        meter[STEPS] += len(rows.indices) * n_features + histogram.size + choice.priors.size
        if choice.feature == NO_FEATURE or schedule.only_rates:
            continue

        routes, route_starts = candidates.routes
        route = routes[route_starts[choice.feature] : route_starts[choice.feature + 1]]
        n_values = table.features.n_values[choice.feature]
        n_children = n_values if n_values and not len(route) else 2
        if depth == _MOST_DEPTH or (n_nodes + n_children) * target.n_statistics > _MOST_COUNTS:
            status = _TOO_DEEP if depth == _MOST_DEPTH else _TOO_LARGE
            break
        if n_nodes + n_children > len(nodes.feature) or n_routed + len(route) > len(nodes.routes):
            nodes = resize_nodes(nodes, 2 * (n_nodes + n_children), 2 * (n_routed + len(route)))
        nodes.feature[node], nodes.first_child[node] = choice.feature, n_nodes
        nodes.n_children[node] = n_children
        nodes.missing_branch[node] = candidates.missing_branch[choice.feature]
        if not n_values:
            below, above = candidates.cut[choice.feature, 0], candidates.cut[choice.feature, 1]
            nodes.threshold[node] = threshold_code(table, choice.feature, below, above)
        elif len(route):
            nodes.route_start[node] = n_routed
            copy(route, nodes.routes[n_routed:])
        n_nodes, n_routed = n_nodes + n_children, n_routed + len(route)
        _open_children(table, stopping, nodes, task, histogram, choice, tasks)
    return resize_nodes(nodes, n_nodes, n_routed), handed_back, status, choice


@inner_kernel
def _may_split(target: Target, stopping: Stopping, statistics: Array, depth: int) -> bool:
    is_heavy = target.weight_of(statistics) >= stopping.min_weight - EQUAL
    return is_heavy and depth < stopping.max_depth and target.is_impure(statistics)


@kernel
def _node_histogram(table: Table, task: Task) -> Array:
    """Return a node's histogram. If it has to be counted, also subtract it from the parent's."""
    if task.inherits_histogram:
        return task.parent_histogram
    histogram = np.zeros((table.binned.n_bins, table.target.n_statistics))
    add_to_histogram(table, task.rows, 1.0, histogram)
    subtract(task.parent_histogram, histogram)
    return histogram


@kernel
def _open_children(
    table: Table,
    stopping: Stopping,
    nodes: Nodes,
    parent: Task,
    histogram: Array,
    choice: Choice,
    tasks: list[Task],
) -> None:
    """Count the children of a node that has been split, and add a task for each that may split."""
    first_child, n_children = nodes.first_child[parent.node], nodes.n_children[parent.node]
    branches = find_branches(table, nodes, parent.node, parent.rows)
    divided = partition(parent.rows, branches, n_children, np.zeros(0))
    for branch in range(n_children):
        add_rows(table.target, branch_rows(divided, branch), nodes.statistics, first_child + branch)

    # The largest child must be split last, so it goes on the stack first.
    largest, depth = _largest_branch(divided), parent.depth + 1
    wanted, n_wanted = np.empty(n_children, np.int64), 0
    if _may_split(table.target, stopping, nodes.statistics[first_child + largest], depth):
        wanted[0], n_wanted = largest, 1
    else:
        histogram = histogram[:0]  # No child will inherit it.
    for branch in range(n_children - 1, -1, -1):
        if branch == largest:
            continue
        if _may_split(table.target, stopping, nodes.statistics[first_child + branch], depth):
            wanted[n_wanted] = branch
            n_wanted += 1
        elif len(histogram):
            add_to_histogram(table, branch_rows(divided, branch), -1.0, histogram)

    indexes = _divide_index(
        parent.sorted_index, table.indexed.n_entries, branches, divided, wanted[:n_wanted]
    )
    for i in range(n_wanted):
        child, rows = first_child + wanted[i], branch_rows(divided, wanted[i])
        is_largest = wanted[i] == largest
        tasks.append(
            Task(
                child, depth, rows, indexes[i], choice.priors, choice.feature, histogram, is_largest
            )
        )


@inner_kernel
def _largest_branch(divided: Partition) -> int:
    """Return the branch with the most rows, and the first one on a tie."""
    largest, most = 0, -1
    for branch in range(len(divided.shares)):
        size = divided.starts[branch + 1] - divided.starts[branch]
        if size > most:
            largest, most = branch, size
    return largest


class _Destinations(NamedTuple):
    """Where entries go. The largest branch reuses its parent's memory; the others get copies."""

    moves: Array  # int64 [n rows here]: see `_plan_moves`.
    largest: int
    copies: Array  # int64. Item 0 takes the writes of the branches that need no copy.
    ends: Array  # int64 [n_branches]: where in `copies` the branch's next entry goes.
    strides: Array  # int64 [n_branches]: 1, or 0 for a branch that gets no copy.


@kernel
def _divide_index(
    sorted_index: Ragged, n_entries: Array, branches: Array, divided: Partition, wanted: Array
) -> list[Ragged]:
    """Return the sorted index of each of the `wanted` branches. This overwrites `sorted_index`.

    Entries keep their order, so nothing is sorted again.
    """
    n_columns, n_branches = len(sorted_index.starts) - 1, len(divided.shares)
    largest = _largest_branch(divided)
    ends, strides = np.zeros(n_branches, np.int64), np.zeros(n_branches, np.int64)
    moves, n_copies = np.empty(len(branches), np.int64), 1
    if n_columns:
        _plan_moves(branches, np.zeros(n_branches, np.int64), moves)
        for branch in wanted:
            if branch != largest:
                ends[branch], strides[branch] = n_copies, 1
                for i in range(divided.starts[branch], divided.starts[branch + 1]):
                    n_copies += n_entries[divided.rows.indices[i]]
    to = _Destinations(moves, largest, np.empty(n_copies, np.int64), ends, strides)

    starts, kept_end = np.zeros((len(wanted), n_columns + 1), np.int64), sorted_index.starts[0]
    for column in range(n_columns + 1):
        for i, branch in enumerate(wanted):
            starts[i, column] = kept_end if branch == largest else ends[branch]
        if column < n_columns and len(wanted):
            kept_end = _divide_entries(sorted_index, column, divided, to, kept_end)
    return [
        Ragged(sorted_index.items if wanted[i] == largest else to.copies, starts[i])
        for i in range(len(wanted))
    ]


@inner_kernel
def _plan_moves(branches: Array, sizes: Array, moves: Array) -> None:
    """Fill `moves` with `branch << ROW_BITS | position in that branch` for each row.

    A shared row has the same distance from the end of every branch, so its move is that distance
    as a negative number: -1 for the last row. `sizes` is scratch space, and must start as zeros.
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
def _divide_entries(
    sorted_index: Ragged, column: int, divided: Partition, to: _Destinations, kept_end: int
) -> int:
    """Divide one feature's entries, and return the new end of those that the largest branch keeps.

    The processor cannot predict which branch comes next, so an `if` on it would be slow. Instead
    each entry is written to both places, and only the end of the right one advances.
    """
    moves, largest, copies, ends, strides = to
    entries = sorted_index.items
    for i in range(sorted_index.starts[column], sorted_index.starts[column + 1]):
        code, move = entries[i] & ~ROW_MASK, moves[entries[i] & ROW_MASK]
        if move >= 0:
            branch = move >> ROW_BITS
            entries[kept_end] = copies[ends[branch]] = code | (move & ROW_MASK)
            kept_end += branch == largest
            ends[branch] += strides[branch]
            continue
        for branch in range(len(ends)):
            if divided.shares[branch]:
                entry = code | (divided.starts[branch + 1] - divided.starts[branch] + move)
                copies[ends[branch]] = entry
                ends[branch] += strides[branch]
                if branch == largest:
                    entries[kept_end] = entry
                    kept_end += 1
    return kept_end
