"""Growing a whole tree: in one call if it is small, and else as subtrees in several threads.

A subtree is grown by the same sums in either case, so only the numbering of the nodes can differ.
"""

from contextlib import closing
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.compact.bins import Bins
from treexml.learn.grow import TOO_DEEP, TOO_LARGE, Task, grow
from treexml.learn.nodes import CUT, FEATURE, FIRST_CHILD, N_CHILDREN, Nodes
from treexml.learn.settings import Rules
from treexml.learn.table import Lists, Rows, Table
from treexml.runtime import jit, progress

# A node is worth a call of its own from this part of the rows, and this many cells.
_SHARES, _LEAST_CELLS = 256, 100_000


class Grower(NamedTuple):
    """The first arguments of `grow`."""

    table: Table
    rules: Rules
    in_mean: Array | None
    bins: Bins | None


def grow_tree(grower: Grower, rows: Rows, lists: Lists, steps: float, source: str) -> Nodes:
    """This reorders `rows`, and uses `lists` up."""
    nothing = np.zeros((0, grower.table.n_classes))
    root = Task(0, 0, rows.numbers, rows.weights, lists, nothing, False, nothing)
    if jit.is_long(steps) and len(grower.table.n_values):
        return _grow_in_threads(grower, root, source)
    nodes, outcome, _ = jit.run("Growing", steps, grow, *grower, root, len(root.rows) + 1)
    _check(outcome, source)
    return nodes


def _check(outcome: int, source: str) -> None:
    if outcome in (TOO_DEEP, TOO_LARGE):
        raise (limits.DEPTH if outcome == TOO_DEEP else limits.COUNTS).error(source, 1)


def _grow_in_threads(grower: Grower, root: Task, source: str) -> Nodes:
    table = grower.table
    # A task that waits holds its tally, which should not outweigh its rows.
    n_cells = max(_LEAST_CELLS, table.n_slots * table.n_classes)
    least = max(len(root.rows) // _SHARES, n_cells // len(table.n_values))
    jobs, places, grafts = [(*grower, root, least)], {id(root): 0}, []
    n_nodes, done, weight = 1, 0.0, root.weights.sum()
    with (
        progress.current().task("Growing") as update,
        closing(jit.run_many(grow, jobs, lambda: update(done / weight))) as results,
    ):
        for (*_, task, _), (nodes, outcome, handed_over) in results:
            _check(outcome, source)
            grafts.append((places.pop(id(task)), nodes))
            for later in handed_over:
                subtree = later._replace(node=0)
                places[id(subtree)] = n_nodes - 1 + later.node
                jobs.append((*grower, subtree, least))
            done += nodes.counts[0].sum() - nodes.counts[[t.node for t in handed_over]].sum()
            n_nodes += len(nodes.links) - 1
            limits.COUNTS.check(n_nodes * table.n_classes, source, 1)
    return _joined(table, grafts, n_nodes)


def _joined(table: Table, grafts: list[tuple[int, Nodes]], n_nodes: int) -> Nodes:
    """Each subtree's root takes its place, and its other nodes follow those of the one before."""
    links, counts = np.empty((n_nodes, 4), np.int64), np.empty((n_nodes, table.n_classes))
    first, first_route = 1, 0
    for place, nodes in grafts:
        own, places = nodes.links, np.r_[place, first : first + len(nodes.links) - 1]
        own[own[:, N_CHILDREN] > 0, FIRST_CHILD] += first - 1
        own[(own[:, CUT] > 0) & (table.n_values[own[:, FEATURE]] > 0), CUT] += first_route
        links[places], counts[places] = own, nodes.counts
        first, first_route = first + len(own) - 1, first_route + len(nodes.routes)
    return Nodes(links, counts, np.concatenate([nodes.routes for _, nodes in grafts]))
