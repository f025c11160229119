"""The whole of learning: lay out, grow, prune, finish."""

import math

import numpy as np

from treexml import jit, limits
from treexml.dataset import Array
from treexml.jit import Meter, kernel
from treexml.learn.compact.fit import fit_compact
from treexml.learn.finish import finish
from treexml.learn.grow import GROWN, TOO_DEEP, TOO_LARGE, grow, rows_and_weights
from treexml.learn.nodes import Nodes
from treexml.learn.prune import collapse, prune
from treexml.learn.roles import Training
from treexml.learn.settings import Rules, Settings
from treexml.learn.table import Lists, Table, make_table, sorted_lists
from treexml.tree import Tree


def fit(training: Training, settings: Settings) -> Tree:
    table = make_table(training)
    n_rows = len(table.classes)
    steps = n_rows * (2 + len(table.n_values)) * math.log2(n_rows + 1)
    rules, lists = settings.rules(), sorted_lists(table)
    if settings.algorithm == "compact":
        nodes, outcome = fit_compact(table, rules, lists, settings.prune, steps)
    else:
        rows = np.arange(n_rows)
        nodes, outcome = jit.run("Learning", steps, grow_and_prune, table, rules, rows, lists)
    if outcome in (TOO_DEEP, TOO_LARGE):
        limit = limits.DEPTH if outcome == TOO_DEEP else limits.COUNTS
        raise limit.error(training.data.source, 1)
    return finish(nodes, table, training, settings.recorded())


@kernel
def grow_and_prune(
    table: Table, rules: Rules, every_row: Array, lists: Lists, meter: Meter
) -> tuple[Nodes, int]:
    nodes, outcome = grow(table, rules, None, every_row, lists, meter)
    if outcome == GROWN and rules.by_ratio:
        collapse(nodes, 0.0)
    if outcome == GROWN and rules.confidence:
        rows, weights = rows_and_weights(table, every_row)
        prune(table, rules, nodes, rows, weights, meter)
    return nodes, outcome
