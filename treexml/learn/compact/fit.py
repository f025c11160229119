"""Growing a compact tree, and pruning it as hard as cross-validation says."""

import math
from collections.abc import Iterator

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.compact.bins import make_bins
from treexml.learn.compact.choose import CompactSplitter
from treexml.learn.compact.prune import Prunings
from treexml.learn.compact.tuning import Fold, Tuning, cross_validated, first_guess, loss_for
from treexml.learn.compact.variance import VarianceSplitter
from treexml.learn.costs import Costs
from treexml.learn.engine.grow import grow_tree, growth_steps, stopping_rule
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.partition import node_statistics
from treexml.learn.engine.splitter import Splitter
from treexml.learn.engine.table import Table, lists_where, rows_where, sorted_lists
from treexml.learn.engine.targets import NumberTarget
from treexml.learn.folds import dealt
from treexml.learn.losses import Moments
from treexml.learn.settings import Settings
from treexml.tree import ROOT

_FOLDS = 5
_LEAST_ROWS_FOR_FOLDS = 50  # On fewer, their scores are noise.
_ENOUGH_HELD_OUT = 20_000  # Rows; further folds would cost more than they tell.
STEPS_PER_COUNTED_ROW = 20


def compact_splitter(table: Table, settings: Settings) -> Splitter:
    if isinstance(table.target, NumberTarget):
        return VarianceSplitter(settings.leaf_weight)
    return CompactSplitter(settings.leaf_weight, make_bins(table))


def fit_compact(
    table: Table, settings: Settings, costs: Costs | None, source: str
) -> tuple[Nodes, Tuning]:
    """The pruned tree, and how it was pruned. Any `costs` are in the table's weights already."""
    splitter, lists = compact_splitter(table, settings), sorted_lists(table)
    if isinstance(splitter, CompactSplitter):
        limits.COUNTS.check(len(splitter.bins.tops) * table.target.n_statistics, source, 1)
    stopping = stopping_rule(table, settings.leaf_weight, settings.max_depth)
    n_rows, n_folds = len(table.weights), 0
    if settings.prune and n_rows >= _LEAST_ROWS_FOR_FOLDS:
        n_folds = min(_FOLDS, math.ceil(_ENOUGH_HELD_OUT * _FOLDS / n_rows))
    steps = growth_steps(table) * (1 + n_folds)

    def folds() -> Iterator[Fold]:
        fold_of = _folds(table)
        for fold in range(n_folds):
            kept = fold_of != fold
            rows, own_lists = rows_where(table, kept), lists_where(lists, kept)
            nodes = grow_tree(table, splitter, stopping, rows, own_lists, steps, source)
            shares_from = Moments.of(table.target, nodes.statistics).weights
            held_out, counting = rows_where(table, ~kept), STEPS_PER_COUNTED_ROW * n_rows
            yield Fold(nodes, node_statistics(table, nodes, held_out, counting, shares_from))

    # Growing uses its lists up.
    own_lists = lists_where(lists, np.ones(n_rows, bool)) if n_folds else lists
    nodes = grow_tree(table, splitter, stopping, rows_where(table), own_lists, steps, source)
    del own_lists
    if not settings.prune:
        return nodes, Tuning(loss_for(table, nodes, costs), price=0.0, shrinkage=0.0)
    tuning = first_guess(table, nodes, costs, are_counts=not n_folds)
    if n_folds and nodes.n_children[ROOT]:
        tuning = cross_validated(tuning, table, folds())
    return Prunings(nodes, tuning.loss, np.array([tuning.price])).mildest, tuning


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
