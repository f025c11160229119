"""Sending training rows down a finished tree, to see what each node holds."""

from collections.abc import Iterator

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.learn.engine.targets import (
    SUM,
    SUM_OF_SQUARES,
    WEIGHT,
    ClassTarget,
    Target,
    standardised,
)
from treexml.tree import NO_BRANCH, ROOT, Tree

_NEGLIGIBLE_SHARE = 1e-6  # As in the learners, a row with a missing value skips such a branch.


def _rows_by_node(tree: Tree, data: Dataset) -> Iterator[tuple[int, Array, Array]]:
    """Each node that some row reaches, with those rows and their weights there.

    `data` has the tree's attributes. Unless there is a default branch, a row whose value is missing
    is shared as the known weight is, and equally if none is known.
    """
    columns = {index: data.array(index) for index in tree.tested}
    waiting = [(ROOT, np.arange(len(data)), data.weights)]
    while waiting:
        node, rows, weights = waiting.pop()
        if not len(rows):
            continue
        yield node, rows, weights
        if (split := tree.splits.get(node)) is None:
            continue
        children, branches = tree.children[node], split.branches(columns[split.attribute][rows])
        if split.default is not None:
            branches[branches == NO_BRANCH] = split.default
        order = np.argsort(branches, kind="stable")
        unplaced, *placed = np.split(order, np.searchsorted(branches[order], range(len(children))))
        known = np.array([weights[own].sum() for own in placed])
        shares = known / known.sum() if known.any() else np.full(len(known), 1 / len(known))
        for child, own, share in zip(children, placed, shares.tolist(), strict=True):
            shared = unplaced if share > _NEGLIGIBLE_SHARE else unplaced[:0]
            own_weights = np.concatenate([weights[own], share * weights[shared]])
            waiting.append((child, rows[np.concatenate([own, shared])], own_weights))


def node_statistics(tree: Tree, data: Dataset) -> tuple[Target, Array]:
    """The target as the learners hold it, and nodes x its statistics. Every row has a target."""
    values, n_classes = data.array(tree.target), len(data.attributes[tree.target].values)
    target = ClassTarget(values, n_classes) if n_classes else standardised(values, data.weights)
    statistics = np.zeros((len(tree), target.n_statistics))
    for node, rows, weights in _rows_by_node(tree, data):
        own = target.values[rows]
        if n_classes:
            statistics[node] = np.bincount(own, weights, n_classes)
        else:
            statistics[node, [WEIGHT, SUM, SUM_OF_SQUARES]] = [
                weights.sum(),
                weights @ own,
                weights @ own**2,
            ]
    return target, statistics
