"""Growing a tree, depth first, from a stack of nodes that wait to be split."""

from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.choose import Site, choose_feature, make_room
from treexml.learn.compact.bins import Bins
from treexml.learn.compact.choose import choose_halves, make_work
from treexml.learn.criteria import fill_logs
from treexml.learn.cuts import Sweep
from treexml.learn.deal import deal_lists
from treexml.learn.nodes import (
    CUT,
    FEATURE,
    FIRST_CHILD,
    N_CHILDREN,
    Nodes,
    add_classes,
    errors,
    total,
    with_room,
    with_route,
)
from treexml.learn.partition import find_branches, largest_part, partition
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.table import Lists, Table
from treexml.learn.tallies import add_rows, subtract
from treexml.runtime.jit import BUDGET, STEPS, Meter, inner_kernel, kernel

GROWN, STOPPED, TOO_DEEP, TOO_LARGE = range(4)
_MOST_DEPTH, _MOST_COUNTS = limits.DEPTH.most, limits.COUNTS.most


class Task(NamedTuple):
    """A node to split.

    The largest of some siblings is split last, and inherits its parent's tally: by then, the
    others have taken their rows out of it. If it is to be a leaf, `family_tally` is empty.
    """

    node: int
    depth: int
    rows: Array
    weights: Array
    lists: Lists
    family_tally: Array
    inherits: bool
    frequencies: Array  # What the ancestors hand down to the compact learner.


@kernel
def grow(
    table: Table,
    rules: Rules,
    in_mean: Array | None,
    bins: Bins | None,
    root: Task,
    hand_over_from: int,
    meter: Meter,
) -> tuple[Nodes, int, list[Task]]:
    """The nodes, how the growth ended, and the tasks of `hand_over_from` rows or more, left undone.

    Give `in_mean` to choose splits as ID3 and C4.5 do, or `bins` to choose as the compact learner
    does. Numba does not compile what belongs to the one that is None.
    """
    if not root.depth:
        fill_logs(table.xlogx)
    room, classes = make_room(table), np.empty(len(root.rows), np.int16)
    left, right = np.zeros(table.n_classes), np.zeros(table.n_classes)
    nodes = Nodes(np.zeros((1, 4), np.int64), np.zeros((1, table.n_classes)), np.zeros(1, np.int8))
    add_classes(table.classes, root.rows, root.weights, nodes.counts[0])
    tasks, handed_over = [root], [root]
    handed_over.pop()  # Numba has taken its type.
    n_nodes, n_routed, outcome = 1, 1, GROWN
    if not _may_split(rules, nodes.counts[0], root.depth):
        tasks.pop()
    while tasks and outcome == GROWN:
        task = tasks.pop()
        node, depth, rows, weights, lists, _, _, frequencies = task
        tally = _tally(table, task)
        if node and len(rows) >= hand_over_from:
            handed_over.append(Task(node, depth, rows, weights, lists, tally, True, frequencies))
            continue
        for i in range(len(rows) if len(table.zero_codes) else 0):
            classes[i] = table.classes[rows[i]]
        site = Site(Sweep(weights, classes, left, right), nodes.counts[node], tally, lists)
        feature = -1
        if in_mean is not None:
            feature = choose_feature(table, rules, in_mean, site, room)
        if bins is not None:
            work = make_work(bins, site.counts, room)
            feature = choose_halves(table, rules, bins, site, frequencies, room, work)
            frequencies = work.handed_down
        if feature >= 0:
            cut, n_children = room.ratings.cut[feature], table.n_values[feature] or 2
            if bins is not None and table.n_values[feature]:
                nodes = with_route(nodes, n_routed, room.route[:n_children])
                cut, n_routed, n_children = n_routed, n_routed + n_children, 2
            if depth == _MOST_DEPTH or (n_nodes + n_children) * table.n_classes > _MOST_COUNTS:
                outcome = TOO_DEEP if depth == _MOST_DEPTH else TOO_LARGE
                break
            nodes = with_room(nodes, n_nodes + n_children)
            link = nodes.links[node]
            link[FEATURE], link[CUT] = feature, cut
            link[FIRST_CHILD], link[N_CHILDREN] = n_nodes, n_children
            n_nodes += n_children
            _split(table, rules, task, nodes, (tally, frequencies), tasks)
        meter[STEPS] += len(rows) * (2 + len(table.n_values)) + tally.size + frequencies.size
        if meter[STEPS] > meter[BUDGET]:
            outcome = STOPPED
    return Nodes(nodes.links[:n_nodes], nodes.counts[:n_nodes], nodes.routes), outcome, handed_over


@inner_kernel
def _may_split(rules: Rules, counts: Array, depth: int) -> bool:
    is_large = total(counts) >= 2 * rules.min_leaf - EQUAL
    return is_large and depth < rules.max_depth and errors(counts) >= EQUAL


@kernel
def _tally(table: Table, task: Task) -> Array:
    if task.inherits:
        return task.family_tally
    tally = np.zeros((table.n_slots, table.n_classes))
    add_rows(table, task.rows, task.weights, 1.0, tally)
    subtract(task.family_tally, tally)
    return tally


@kernel
def _split(
    table: Table,
    rules: Rules,
    task: Task,
    nodes: Nodes,
    legacy: tuple[Array, Array],
    tasks: list[Task],
) -> None:
    """Count the node's children, and add a task for each that may split."""
    (tally, frequencies), link, depth = legacy, nodes.links[task.node], task.depth + 1
    branches = find_branches(table, nodes, task.node, task.rows)
    parts = partition(link, branches, task.rows, task.weights)
    wanted, largest = np.zeros(link[N_CHILDREN], np.int64), largest_part(parts)
    for branch in range(len(wanted)):
        span = slice(parts.starts[branch], parts.starts[branch + 1])
        counts = nodes.counts[link[FIRST_CHILD] + branch]
        add_classes(table.classes, parts.rows[span], parts.weights[span], counts)
        wanted[branch] = _may_split(rules, counts, depth)
    family_tally = tally[: len(tally) * wanted[largest]]
    copies, starts = deal_lists(task.lists, table.n_listed, branches, parts, wanted, largest)
    bottom = len(tasks)
    for branch in range(len(wanted) - 1, -1, -1):
        span = slice(parts.starts[branch], parts.starts[branch + 1])
        rows, weights = parts.rows[span], parts.weights[span]
        if wanted[branch]:
            child, is_heir = link[FIRST_CHILD] + branch, branch == largest
            lists = Lists(
                task.lists.entries if is_heir else copies, starts[bottom - len(tasks) - 1]
            )
            tasks.append(
                Task(child, depth, rows, weights, lists, family_tally, is_heir, frequencies)
            )
            if is_heir:
                tasks[bottom], tasks[-1] = tasks[-1], tasks[bottom]
        elif len(family_tally):
            add_rows(table, rows, weights, -1.0, family_tally)
