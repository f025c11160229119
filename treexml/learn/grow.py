"""Growing a tree, depth first, from a stack of nodes that wait to be split."""

from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.dataset import Array
from treexml.jit import BUDGET, DONE, STEPS, Meter, inner_kernel, kernel
from treexml.learn.choose import Site, choose_feature, make_room
from treexml.learn.compact.bins import Bins
from treexml.learn.compact.choose import choose_halves, make_work
from treexml.learn.criteria import fill_logs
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
from treexml.learn.partition import find_branches, largest_part, partition, partition_lists
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.table import Lists, Rows, Table
from treexml.learn.tallies import add_rows, subtract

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


def check_outcome(outcome: int, source: str) -> None:
    if outcome in (TOO_DEEP, TOO_LARGE):
        raise (limits.DEPTH if outcome == TOO_DEEP else limits.COUNTS).error(source, 1)


@kernel
def grow(
    table: Table,
    rules: Rules,
    in_mean: Array | None,
    bins: Bins | None,
    rows: Rows,
    lists: Lists,
    meter: Meter,
) -> tuple[Nodes, int]:
    """The nodes, and how the growth ended. This reorders `rows`, and uses `lists` up.

    Give `in_mean` to choose splits as ID3 and C4.5 do, or `bins` to choose as the compact learner
    does. Numba does not compile what belongs to the one that is None.
    """
    fill_logs(table.xlogx)
    room, branch_of = make_room(table), np.zeros(len(table.classes), np.int32)
    nodes = Nodes(np.zeros((1, 4), np.int64), np.zeros((1, table.n_classes)), np.zeros(1, np.int8))
    nothing = np.zeros((0, table.n_classes))
    tasks = [Task(0, 0, rows.numbers, rows.weights, lists, nothing, False, nothing)]
    add_classes(table.classes, rows.numbers, rows.weights, nodes.counts[0])
    n_nodes, n_routed, outcome = 1, 1, GROWN
    waiting = root_weight = total(nodes.counts[0])
    while tasks and outcome == GROWN and _may_split(rules, nodes.counts[0], 0):
        task = tasks.pop()
        site = Site(len(task.rows), nodes.counts[task.node], _tally(table, task), task.lists)
        waiting -= total(site.counts)
        for i in range(len(task.rows) if len(table.zero_codes) else 0):
            room.sweep.weight_of[task.rows[i]] = task.weights[i]
        feature, frequencies = -1, task.frequencies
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
            if task.depth == _MOST_DEPTH or (n_nodes + n_children) * table.n_classes > _MOST_COUNTS:
                outcome = TOO_DEEP if task.depth == _MOST_DEPTH else TOO_LARGE
                break
            nodes = with_room(nodes, n_nodes + n_children)
            link = nodes.links[task.node]
            link[FEATURE], link[CUT] = feature, cut
            link[FIRST_CHILD], link[N_CHILDREN] = n_nodes, n_children
            n_nodes += n_children
            waiting += _split(
                table, rules, task, nodes, (site.tally, frequencies), branch_of, tasks
            )
        meter[STEPS] += site.n_rows * (2 + len(table.n_values)) + site.tally.size + frequencies.size
        meter[DONE] = 1 - waiting / root_weight
        if meter[STEPS] > meter[BUDGET]:
            outcome = STOPPED
    return Nodes(nodes.links[:n_nodes], nodes.counts[:n_nodes], nodes.routes), outcome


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
    branch_of: Array,
    tasks: list[Task],
) -> float:
    """Count the node's children, and add a task for each that may split. Give their weight."""
    (tally, frequencies), link, depth = legacy, nodes.links[task.node], task.depth + 1
    branches = find_branches(table, nodes, task.node, task.rows)
    for i in range(len(branches) if len(table.zero_codes) else 0):
        branch_of[task.rows[i]] = branches[i]
    parts = partition(link, branches, task.rows, task.weights)
    wanted, largest = np.zeros(link[N_CHILDREN], np.int64), largest_part(parts)
    for branch in range(len(wanted)):
        span = slice(parts.starts[branch], parts.starts[branch + 1])
        counts = nodes.counts[link[FIRST_CHILD] + branch]
        add_classes(table.classes, parts.rows[span], parts.weights[span], counts)
        wanted[branch] = _may_split(rules, counts, depth)
    family_tally = tally[: len(tally) * wanted[largest]]
    lists = partition_lists(table, task.lists, branch_of, parts, wanted, largest)
    bottom, waiting = len(tasks), 0.0
    for branch in range(len(wanted) - 1, -1, -1):
        child = link[FIRST_CHILD] + branch
        span = slice(parts.starts[branch], parts.starts[branch + 1])
        rows, weights = parts.rows[span], parts.weights[span]
        if wanted[branch]:
            is_heir = branch == largest
            tasks.append(
                Task(child, depth, rows, weights, lists.pop(), family_tally, is_heir, frequencies)
            )
            waiting += total(nodes.counts[child])
            if is_heir:
                tasks[bottom], tasks[-1] = tasks[-1], tasks[bottom]
        elif len(family_tally):
            add_rows(table, rows, weights, -1.0, family_tally)
    return waiting
