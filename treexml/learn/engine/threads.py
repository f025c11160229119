"""Growing a whole tree: in one call of the kernel if it is small, and else as subtrees in threads.

A subtree is grown by the same sums in either case, so only the numbering of the nodes can differ.
"""

import math
from contextlib import closing

import numpy as np

from treexml import limits
from treexml.learn.engine.arrays import Ragged
from treexml.learn.engine.grow import TOO_DEEP, TOO_LARGE, Stopping, Task, grow
from treexml.learn.engine.nodes import NO_ROUTE, Nodes, make_nodes
from treexml.learn.engine.splitter import Splitter
from treexml.learn.engine.table import Rows, Table
from treexml.runtime import jit

# A node is worth a call of its own if it has this part of the rows, and this many cells.
_LEAST_SHARE = 1 / 64
_LEAST_CELLS = 400_000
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
    n_cells = max(_LEAST_CELLS, table.tallied.n_slots * table.target.n_statistics)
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
