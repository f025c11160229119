"""Learning from start to end: grow, prune, cut to a size, and finish."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.notation import format_number
from treexml.data.roles import Training
from treexml.learn.c45 import collapse, prune
from treexml.learn.draft import BestSubtrees, Draft, join_runs
from treexml.learn.engine.nodes import Nodes, count_rows
from treexml.learn.finish import finish
from treexml.learn.grower import Grower
from treexml.learn.losses import ClassLoss, Tuning
from treexml.learn.settings import Settings
from treexml.runtime import jit, jobs
from treexml.tree import Tree
from treexml.tree.routing import select_rows

# Folds run in threads only for tables of this many cells. A smaller table is not worth a thread,
# and a larger one keeps the cores busy with one tree.
_CELLS_FOR_PARALLEL_FOLDS = range(10_000, 2_000_000)
_SHRINKAGE_DIGITS = 3
# When a tree of c45 or id3 is cut to a size, the log loss breaks ties between equal errors. One nat
# in every row counts as this many errors.
_TIE_BREAKER = 0.01


def fit(training: Training, settings: Settings) -> Tree:
    """Learn a tree."""
    return fit_sizes(training, settings, [settings.max_leaves])[0]


def fit_sizes(training: Training, settings: Settings, sizes: Sequence[int | None]) -> list[Tree]:
    """Return the tree that `fit` gives for each of `sizes` as `max_leaves`, growing only once."""
    grower = Grower(training, settings)
    nodes, tuning = _grow_and_prune(grower)
    training, settings, target = grower.training, grower.settings, grower.table.target
    draft, costs = grower.draft(nodes), None if grower.costs is None else grower.costs.matrix
    del grower  # This frees the table and its sorted index.
    drafts = _cut_to_sizes(draft, sizes, training.data.attributes, settings, tuning)

    # The leaves are shrunk by the rounded value in the header, so that a recount can do the same.
    shrinkage = float(f"{tuning.shrinkage:.{_SHRINKAGE_DIGITS}g}")
    tuned = {"shrinkage": format_number(shrinkage)} if shrinkage else {}
    trees = []
    for size in sizes:
        header = replace(settings, max_leaves=size).for_header() | tuned
        trees.append(finish(drafts[size], training, target, header, costs))
    return trees


def _grow_and_prune(grower: Grower) -> tuple[Nodes, Tuning]:
    """Return the pruned nodes with their true counts, and a tuning whose loss takes such counts."""
    if grower.settings.algorithm == "compact":
        from treexml.learn.compact.pruning import fit_compact

        nodes, tuning = fit_compact(grower)
    else:
        nodes, tuning = _fit_quinlan(grower)
    if (costs := grower.costs) is None:
        return nodes, tuning
    # Costs have steered the learner as class weights, so the nodes hold weighted counts.
    counts = count_rows(grower.table, nodes, select_rows(grower.training.data.weights))

    def loss(true_counts: Array) -> Array:
        return tuning.loss(true_counts * costs.class_weights)

    return nodes._replace(statistics=counts), tuning._replace(loss=loss)


def _fit_quinlan(grower: Grower) -> tuple[Nodes, Tuning]:
    """Learn with c45 or id3. Neither has a leaf penalty or shrinks its answers."""
    table, settings = grower.table, grower.settings
    nodes = grower.grow(grower.root, is_last=True)
    if settings.algorithm == "c45" and settings.c45.collapse:
        collapse(nodes)
    if settings.algorithm == "c45" and settings.c45.prune:
        prune(table, nodes, settings.c45)
    loss = ClassLoss(
        per_error=1.0,
        per_nat=_TIE_BREAKER / table.weights.sum(),
        per_squared_error=0.0,
        regrets=None if grower.costs is None else grower.costs.regrets,
    )
    return nodes, Tuning(loss, penalty=0.0, shrinkage=0.0)


def _cut_to_sizes(
    draft: Draft,
    sizes: Sequence[int | None],
    attributes: tuple[Attribute, ...],
    settings: Settings,
    tuning: Tuning,
) -> dict[int | None, Draft]:
    """Return the best subtree for each of `sizes`, where None stands for no limit."""
    loss, penalty, _ = tuning
    full = join_runs(draft, attributes, loss, penalty) if settings.algorithm == "compact" else draft
    drafts = dict.fromkeys(sizes, full)
    n_leaves = 1 + sum(len(inner.children) - 1 for inner in full.inner_nodes.values())
    if smaller := [size for size in drafts if size and size < n_leaves]:
        subtrees = BestSubtrees(draft, loss, int(max(smaller)))
        for size in smaller:
            drafts[size] = subtrees.at_most(int(size))
            if not settings.c45.binary:
                drafts[size] = join_runs(drafts[size], attributes, loss, penalty)
    return drafts


def fit_folds(training: Training, settings: Settings, fold_of: Array) -> Iterator[Tree]:
    """Yield, for each fold in turn, the tree that `fit` gives on the rows of the other folds."""
    n_folds = int(fold_of.max()) + 1
    n_cells = len(training.data) * len(training.data.attributes)
    at_once = jobs.core_count() if n_cells in _CELLS_FOR_PARALLEL_FOLDS else 1

    def fit_without(fold: int) -> Tree:
        with jit.repeated(n_folds):
            return fit(training.take(np.flatnonzero(fold_of != fold)), settings)

    for first in range(0, n_folds, at_once):
        folds = range(first, min(first + at_once, n_folds))
        yield from jobs.map_in_order(fit_without, folds, in_threads=at_once > 1)
