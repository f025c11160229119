"""C4.5 from start to end: grow, collapse, prune."""

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.c45.estimate import confidence_at
from treexml.learn.c45.options import C45Options
from treexml.learn.c45.prune import collapse, prune
from treexml.learn.c45.splitter import C45Splitter, features_in_mean
from treexml.learn.engine.grow import stopping_rule
from treexml.learn.engine.layout import sorted_lists
from treexml.learn.engine.nodes import Nodes, generations
from treexml.learn.engine.table import Table, rows_where
from treexml.learn.engine.threads import grow_tree, growth_steps
from treexml.learn.settings import Settings
from treexml.runtime import jit

_STEPS_PER_ROW = 60  # Pruning sends each row down a dozen levels, a few times over.


def fit_c45(table: Table, settings: Settings, source: str) -> Nodes:
    options = settings.c45
    stopping = stopping_rule(table, options.min_leaf, settings.max_depth)
    splitter, steps = c45_splitter(table, options), growth_steps(table)
    nodes = grow_tree(
        table, splitter, stopping, rows_where(table), sorted_lists(table), steps, source
    )
    if options.collapse:
        collapse(nodes)
    if options.prune:
        confidence, rows = confidence_at(options.confidence), rows_where(table)
        steps = _STEPS_PER_ROW * len(table.weights)
        jit.run("Pruning", steps, prune, table, nodes, rows, confidence, options.subtree_raising)
    return nodes


def c45_splitter(table: Table, options: C45Options) -> C45Splitter:
    in_mean = features_in_mean(table)
    return C45Splitter(options.min_leaf, options.binary, options.mdl_correction, in_mean)


def laplace_answers(nodes: Nodes) -> Array:
    """float64 [n_nodes, n_classes]: each node's class shares, with one row added to each class.

    A leaf that no row reached has its parent's.
    """
    counts = nodes.statistics + 1
    answers: Array = counts / counts.sum(axis=1, keepdims=True)
    is_empty = nodes.statistics.sum(axis=1) == 0
    for children, parents in generations(nodes):
        answers[children[is_empty[children]]] = answers[parents[is_empty[children]]]
    return answers
