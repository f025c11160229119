"""Growing a compact tree, and pruning it as hard as cross-validation says."""

import math

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.compact.bins import make_bins
from treexml.learn.compact.choose import CompactSplitter
from treexml.learn.compact.variance import VarianceSplitter
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.descend import node_statistics
from treexml.learn.engine.grow import stopping_rule
from treexml.learn.engine.layout import lists_where, sorted_lists
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.table import Table, rows_where
from treexml.learn.engine.targets import NumberTarget
from treexml.learn.engine.threads import grow_tree, growth_steps
from treexml.learn.folds import dealt
from treexml.learn.settings import Settings
from treexml.tree import most_probable

_FOLDS = 5
_ENOUGH_HELD_OUT = 5_000  # Rows; further folds would cost more than they tell.
# What a leaf may cost, in training rows that it must put right. None is a whole number, to tie.
_PRICES = (0.4, 0.9, 1.4, 1.9, 2.9, 4.9, 9.1, 20.1, 45.1, 100.1, 220.1, 500.1)
_SIZE_PENALTY = 0.012  # The error rate that is worth e times fewer leaves.
_SMOOTHING = (0.2, 0.6, 0.2)  # A few folds make a noisy curve, so neighbouring prices vote too.


def fit_compact(table: Table, settings: Settings, source: str) -> Nodes:
    lists, n_rows, min_leaf = sorted_lists(table), len(table.weights), settings.leaf_weight
    stopping, steps = stopping_rule(table, min_leaf, settings.max_depth), growth_steps(table)
    if isinstance(table.target, NumberTarget):
        rows = rows_where(table)
        return grow_tree(table, VarianceSplitter(min_leaf), stopping, rows, lists, steps, source)
    splitter = CompactSplitter(min_leaf, make_bins(table))
    limits.COUNTS.check(len(splitter.bins.tops) * table.target.n_statistics, source, 1)
    steps *= 2 * _FOLDS

    def grown(chosen: Array) -> Nodes:
        rows, own = rows_where(table, chosen), lists_where(lists, chosen)
        return grow_tree(table, splitter, stopping, rows, own, steps, source)

    def scores(held_out: Array) -> list[tuple[float, float]]:
        nodes = grown(~held_out)
        counts = node_statistics(table, nodes, rows_where(table, held_out), 30 * n_rows)
        wrong = counts.sum(axis=1) - counts[range(len(counts)), most_probable(nodes.statistics)]
        return [_collapse(nodes, price, wrong) for price in _PRICES]

    whole = grown(np.ones(n_rows, bool))
    if not settings.prune or len(whole.feature) == 1:
        return whole
    fold_of = _folds(table)
    n_folds = min(_FOLDS, n_rows, math.ceil(_ENOUGH_HELD_OUT * _FOLDS / n_rows))
    wrong, log_leaves = np.mean([scores(fold_of == fold) for fold in range(n_folds)], axis=0).T
    rates = wrong * n_folds / max(table.weights[fold_of < n_folds].sum(), EQUAL)
    costs = np.convolve(np.pad(rates + _SIZE_PENALTY * log_leaves, 1, "edge"), _SMOOTHING, "valid")
    _collapse(whole, _PRICES[np.argmax(costs < costs.min() + EQUAL)], np.zeros(len(whole.feature)))
    return whole


def _folds(table: Table) -> Array:
    """Stratified folds that depend on what the rows hold, and not on their order."""
    listed, is_listed = table.listed, table.features.is_listed
    factors = np.random.RandomState(0).randint(2**62, size=len(is_listed), dtype=np.int64)
    hashes = np.einsum("rf,f->r", table.tallied.by_row, factors[~is_listed])
    for column, factor in enumerate(factors[is_listed]):
        codes, rows = listed.codes.at(column), listed.sparse_rows.at(column)
        offsets = (codes - max(0, listed.zero_codes[column])) * factor
        hashes[slice(None) if len(codes) == len(hashes) else rows] += offsets
    return dealt(np.lexsort((table.weights, hashes, table.target.values)), _FOLDS)


def _collapse(nodes: Nodes, price: float, wrong: Array) -> tuple[float, float]:
    """Make a leaf of each subtree that does not save `price` training errors per extra leaf.

    The result is the sum of `wrong` over the leaves that are left, and the log of their number.
    """
    as_leaf = nodes.statistics.sum(axis=1) - nodes.statistics.max(axis=1) + price
    best = np.column_stack([as_leaf, wrong, np.ones(len(wrong))])
    for node in np.flatnonzero(nodes.n_children)[::-1]:
        below = best[nodes.first_child[node]] + best[nodes.first_child[node] + 1]
        if below[0] >= as_leaf[node] - 0.001:
            nodes.n_children[node] = 0
        else:
            best[node] = below
    return best[0, 1], math.log(best[0, 2])
