"""Noticing that a model's counts no longer fit its tests, as after a threshold was edited.

Only the training rows can show that. They are recognised by the header's training summary, which
no edit of the tree changes.
"""

from collections.abc import Iterator

import numpy as np

from treexml.analyse.completion import read_for_recount
from treexml.data.dataset import Array, Dataset
from treexml.data.summary import count_in_bins
from treexml.errors import DataError, counted, phrased
from treexml.formats.batches import ReadOptions
from treexml.tree import ROOT, Tree, rules
from treexml.tree.routing import select_rows, walk

_TOLERANCE = 1e-8  # As a share of the total weight. A file stores ten digits.


def find_stale_counts(tree: Tree, data: Dataset, target: str | None) -> Iterator[tuple[int, str]]:
    """Yield a branch of each topmost split that the training rows divide otherwise, and a message.

    Nothing is yielded unless `data` is the training rows.
    """
    if (training := _as_training_rows(tree, data, target)) is None:
        return
    weights = np.zeros(len(tree))
    for node, rows in walk(tree, training, select_rows(training.weights)):
        weights[node] = rows.weights.sum()
    is_stale = _differ(weights, tree.weights, tree)
    explained: set[int] = set()  # The nodes at or below a split that has been reported.
    for node, parent in enumerate(tree.parents):
        if parent in explained:
            explained.add(node)
        elif is_stale[node]:
            explained |= {parent, node}
            yield (
                node,
                f"the counts give {counted(round(tree.weights[node], 3), 'row')} to the branch"
                f" {rules.format_branch(tree, node)}, but {round(weights[node], 3):,.10g} of these"
                f" training rows take it; refresh the counts with"
                f" {phrased('Model.recount', 'treexml recount')}",
            )


def _as_training_rows(tree: Tree, data: Dataset, target: str | None) -> Dataset | None:
    """Return the rows over the tree's attributes, or None if it did not learn from them."""
    summaries = {i: tree.about.summaries[i] for i in tree.tested if i in tree.about.summaries}
    column = data.find(target or tree.attributes[tree.target].name)
    if not summaries or not tree.has_counts or column is None:
        return None
    data = data.take(np.flatnonzero(data.known(column)))
    if _differ(data.weights.sum(), tree.weights[ROOT], tree):
        return None
    try:
        _, rows = read_for_recount(tree, data, target, ReadOptions())
    except DataError:
        return None
    for index, summary in summaries.items():
        found = count_in_bins(rows, index, summary.quantiles)
        if _differ(np.array(found.frequencies), np.array(summary.frequencies), tree).any():
            return None
    return rows


def _differ(first: Array, second: Array, tree: Tree) -> Array:
    differs: Array = np.abs(first - second) > _TOLERANCE * tree.weights[ROOT]
    return differs
