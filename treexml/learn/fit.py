"""The whole of learning: lay out, grow and prune, cut to a size, finish."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from treexml.data.dataset import Array
from treexml.data.notation import format_number
from treexml.data.roles import Training
from treexml.learn.c45.fit import fit_c45
from treexml.learn.compact.fit import STEPS_PER_COUNTED_ROW, fit_compact
from treexml.learn.compact.tuning import Tuning
from treexml.learn.costs import Costs, costs_for
from treexml.learn.draft import draft_of
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.partition import node_statistics
from treexml.learn.engine.table import Table, features_of, make_table, rows_where
from treexml.learn.finish import finish
from treexml.learn.id3 import fit_id3
from treexml.learn.losses import ClassLoss
from treexml.learn.runs import joined
from treexml.learn.settings import Settings
from treexml.learn.size import BestSubtrees
from treexml.runtime import cores, jit
from treexml.tree import Tree

# A smaller table is not worth a thread. A larger one keeps the cores busy with one tree.
_CELLS_FOR_PARALLEL_FOLDS = range(10_000, 2_000_000)
_SHRINKAGE_DIGITS = 3
_TIE_BREAKER = 0.01  # The errors that a nat of log loss in every row is worth to c45 and id3.


def fit(training: Training, settings: Settings) -> Tree:
    return fit_sizes(training, settings, [settings.max_leaves])[0]


def fit_sizes(training: Training, settings: Settings, sizes: Sequence[int | None]) -> list[Tree]:
    """From one growth, the tree that `fit` gives with each of `sizes` as its `max_leaves`."""
    if not training.data.weights.all():
        training = training.take(np.flatnonzero(training.data.weights))
    attributes = training.data.attributes
    settings = settings.for_target(attributes[training.target])
    costs, table = costs_for(training, settings), make_table(training)
    nodes, (loss, price, shrinkage) = _pruned(table, settings, costs, training.data.source)
    draft = draft_of(nodes, table, features_of(training))
    whole = joined(draft, attributes, loss, price) if settings.algorithm == "compact" else draft
    drafts = dict.fromkeys(sizes, whole)
    n_leaves = 1 + sum(len(fork.children) - 1 for fork in whole.forks.values())
    if limits := [size for size in drafts if size and size < n_leaves]:
        subtrees = BestSubtrees(draft, loss, int(max(limits)))
        for limit in limits:
            drafts[limit] = subtrees.at_most(int(limit))
            if not settings.c45.binary:
                drafts[limit] = joined(drafts[limit], attributes, loss, price)
    matrix = None if costs is None else costs.matrix
    # The leaves are shrunk as the header says, so that a recount can do the same.
    shrinkage = float(f"{shrinkage:.{_SHRINKAGE_DIGITS}g}")
    chosen = {"shrinkage": format_number(shrinkage)} if shrinkage else {}
    trees = []
    for size in sizes:
        recorded = replace(settings, max_leaves=size).recorded() | chosen
        trees.append(finish(drafts[size], training, table.target, recorded, matrix))
    return trees


def _pruned(
    table: Table, settings: Settings, costs: Costs | None, source: str
) -> tuple[Nodes, Tuning]:
    """Costs steer the learner as class weights. Then the nodes get their true counts back."""
    if costs is None:
        return _learnt(table, settings, None, source)
    weights = table.weights * costs.class_weights[table.target.values]
    nodes, tuning = _learnt(table._replace(weights=weights), settings, costs, source)
    counts = node_statistics(table, nodes, rows_where(table), STEPS_PER_COUNTED_ROW * len(weights))

    def loss(true_counts: Array) -> Array:
        return tuning.loss(true_counts * costs.class_weights)

    return nodes._replace(statistics=counts), tuning._replace(loss=loss)


def _learnt(
    table: Table, settings: Settings, costs: Costs | None, source: str
) -> tuple[Nodes, Tuning]:
    if settings.algorithm == "compact":
        return fit_compact(table, settings, costs, source)
    learner = fit_c45 if settings.algorithm == "c45" else fit_id3
    loss = ClassLoss(
        per_error=1.0,
        per_nat=_TIE_BREAKER / table.weights.sum(),
        per_squared_error=0.0,
        regrets=None if costs is None else costs.regrets,
    )
    return learner(table, settings, source), Tuning(loss, price=0.0, shrinkage=0.0)


def fit_folds(training: Training, settings: Settings, fold_of: Array) -> Iterator[Tree]:
    """For each fold in turn, the tree that `fit` gives on the rows of the others."""
    n_folds = int(fold_of.max()) + 1
    n_cells = len(training.data) * len(training.data.attributes)
    at_once = cores.count() if n_cells in _CELLS_FOR_PARALLEL_FOLDS else 1

    def fit_without(fold: int) -> Tree:
        with jit.repeated(n_folds):
            return fit(training.take(np.flatnonzero(fold_of != fold)), settings)

    for first in range(0, n_folds, at_once):
        folds = range(first, min(first + at_once, n_folds))
        yield from cores.mapped(fit_without, folds, in_threads=at_once > 1)
