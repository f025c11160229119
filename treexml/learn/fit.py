"""Learning from start to end: grow, prune, cut to a size, and finish."""

from collections.abc import Sequence
from dataclasses import replace

from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.learn.c45 import quinlan_tuning, simplify
from treexml.learn.draft import Draft, cut_to_sizes
from treexml.learn.engine.nodes import Nodes, count_rows
from treexml.learn.engine.targets import Target
from treexml.learn.finish import finish
from treexml.learn.grower import Grower
from treexml.learn.losses import Tuning
from treexml.learn.settings import Settings
from treexml.tree import Tree
from treexml.tree.routing import select_rows


def fit(training: Training, settings: Settings) -> Tree:
    """Learn a tree."""
    return fit_sizes(training, settings, [settings.max_leaves])[0]


def fit_sizes(training: Training, settings: Settings, sizes: Sequence[int | None]) -> list[Tree]:
    """Return the tree that `fit` gives for each of `sizes` as `max_leaves`, growing only once."""
    if settings.is_steered:
        from treexml.learn.steering.steerer import fit_steered

        return fit_steered(training, settings, sizes)
    grower = Grower(training, settings)
    nodes, tuning = _grow_and_prune(grower)
    training, settings, target = grower.training, grower.settings, grower.table.target
    draft, costs = grower.draft(nodes), None if grower.costs is None else grower.costs.matrix
    del grower  # This frees the table and its sorted index.
    return finish_sizes(draft, sizes, training, target, settings, tuning, costs)


def finish_sizes(
    draft: Draft,
    sizes: Sequence[int | None],
    training: Training,
    target: Target,
    settings: Settings,
    tuning: Tuning,
    costs: Array | None = None,
) -> list[Tree]:
    """Cut a pruned tree to each of `sizes`, and finish it."""
    drafts = cut_to_sizes(draft, sizes, training.data.attributes, settings, tuning)
    headers = [replace(settings, max_leaves=size).for_header(tuning.shrinkage) for size in sizes]
    return [
        finish(sized, training, target, header, costs)
        for sized, header in zip(drafts, headers, strict=True)
    ]


def _grow_and_prune(grower: Grower) -> tuple[Nodes, Tuning]:
    """Return the pruned nodes with their true counts, and a tuning whose loss takes such counts."""
    if grower.settings.algorithm == "compact":
        from treexml.learn.compact.pruning import fit_compact

        nodes, tuning = fit_compact(grower)
    else:
        nodes = grower.grow(grower.root, is_last=True)
        simplify(grower.table, nodes, grower.root.rows, grower.settings)
        tuning = quinlan_tuning(grower.table, grower.costs)
    if grower.costs is None:
        return nodes, tuning
    # Costs have steered the learner as class weights, so the nodes hold weighted counts.
    counts = count_rows(grower.table, nodes, select_rows(grower.training.data.weights))
    return nodes._replace(statistics=counts), grower.costs.for_true_counts(tuning)
