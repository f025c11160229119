"""The whole of learning: lay out, grow, prune, finish."""

import math

import numpy as np

from treexml import jit, limits
from treexml.jit import BUDGET, Meter, kernel
from treexml.learn.finish import finish
from treexml.learn.grow import GROWN, TOO_DEEP, TOO_LARGE, grow
from treexml.learn.nodes import Nodes, copy
from treexml.learn.prune import collapse, prune
from treexml.learn.roles import Training
from treexml.learn.settings import Rules, Settings
from treexml.learn.table import Lists, Table, make_table, sorted_lists
from treexml.tree import Tree


def fit(training: Training, settings: Settings) -> Tree:
    table = make_table(training)
    n_rows = len(table.classes)
    steps = n_rows * (2 + len(table.n_values)) * math.log2(n_rows + 1)
    nodes, outcome = jit.run(
        "Learning", steps, grow_and_prune, table, settings.rules(), sorted_lists(table)
    )
    if outcome in (TOO_DEEP, TOO_LARGE):
        limit = limits.DEPTH if outcome == TOO_DEEP else limits.COUNTS
        raise limit.error(training.data.source, 1)
    return finish(nodes, table, training, settings.recorded())


@kernel
def grow_and_prune(table: Table, rules: Rules, lists: Lists, meter: Meter) -> tuple[Nodes, int]:
    if meter[BUDGET] < math.inf:  # This call may be cut short and made again.
        entries = np.empty(len(lists.entries), np.int64)
        copy(lists.entries, entries)
        lists = Lists(entries, lists.starts)
    rows, weights = _all_rows(table)
    nodes, outcome = grow(table, rules, rows, weights, lists, meter)
    if outcome == GROWN and rules.collapse:
        collapse(nodes)
    if outcome == GROWN and rules.confidence:
        rows, weights = _all_rows(table)
        prune(table, rules, nodes, rows, weights, meter)
    return nodes, outcome


@kernel
def _all_rows(table: Table) -> tuple[np.ndarray, np.ndarray]:
    rows, weights = np.empty(len(table.weights), np.int32), np.empty(len(table.weights))
    for row in range(len(rows)):
        rows[row], weights[row] = row, table.weights[row]
    return rows, weights
