"""The whole of learning: lay out, grow, prune, finish."""

import math

from treexml.data.roles import Training
from treexml.learn.choose import features_in_mean
from treexml.learn.compact.fit import fit_compact
from treexml.learn.finish import finish
from treexml.learn.prune import collapse, prune
from treexml.learn.settings import Settings
from treexml.learn.subtrees import Grower, grow_tree
from treexml.learn.table import make_table, rows_where, sorted_lists
from treexml.runtime import jit
from treexml.tree import Tree


def fit(training: Training, settings: Settings) -> Tree:
    settings = settings.for_target(training.data.attributes[training.target])
    table, rules, source = make_table(training), settings.rules(), training.data.source
    n_rows = len(table.classes)
    steps = n_rows * (2 + len(table.n_values)) * math.log2(n_rows + 1)
    if settings.algorithm == "compact":
        nodes = fit_compact(table, rules, settings.prune, steps, source)
    else:
        grower = Grower(table, rules, features_in_mean(table), None)
        nodes = grow_tree(grower, rows_where(table), sorted_lists(table), steps, source)
    if rules.by_ratio:
        jit.run("Pruning", steps, collapse, nodes, 0.0)
    if rules.confidence:
        jit.run("Pruning", steps, prune, table, rules, nodes, rows_where(table))
    return finish(nodes, table, training, settings.recorded())
