"""C4.5 from start to end: grow, collapse, prune."""

from treexml.learn.c45.estimate import confidence_at
from treexml.learn.c45.prune import Pruning, Verdict, collapse, prune
from treexml.learn.c45.splitter import C45Splitter, features_in_mean
from treexml.learn.engine.grow import grow_tree, growth_steps, stopping_rule
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.table import Table, rows_where, sorted_lists
from treexml.learn.settings import C45Options, Settings
from treexml.runtime import jit

_STEPS_PER_ROW = 15  # Pruning sends each row down the tree, and some rows again.


def fit_c45(table: Table, settings: Settings, source: str) -> Nodes:
    nodes, options = grow_c45(table, settings, source), settings.c45
    if options.collapse:
        collapse(nodes)
    if options.prune:
        prune_c45(table, nodes, options, explains=False)
    return nodes


def grow_c45(table: Table, settings: Settings, source: str) -> Nodes:
    options, in_mean = settings.c45, features_in_mean(table)
    splitter = C45Splitter(options.min_leaf, options.binary, options.mdl_correction, in_mean)
    stopping = stopping_rule(table, options.min_leaf, settings.max_depth)
    rows, lists = rows_where(table), sorted_lists(table)
    return grow_tree(table, splitter, stopping, rows, lists, growth_steps(table), source)


def prune_c45(table: Table, nodes: Nodes, options: C45Options, explains: bool) -> list[Verdict]:
    """Prune `nodes` in place. The verdicts are given only if this `explains`."""
    pruning = Pruning(confidence_at(options.confidence), options.subtree_raising, explains)
    steps = _STEPS_PER_ROW * len(table.weights)
    return jit.run("Pruning", steps, prune, table, nodes, rows_where(table), pruning)
