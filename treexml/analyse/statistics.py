"""Sending training rows down a finished tree, to see what each node holds."""

from collections.abc import Iterator

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.tree import NO_BRANCH, ROOT, Tree

_NEGLIGIBLE_SHARE = 1e-6  # As in the learners, a row with a missing value skips such a branch.


def rows_by_node(tree: Tree, data: Dataset) -> Iterator[tuple[int, Array, Array]]:
    """Each node that some row reaches, with those rows and their weights there.

    `data` has the tree's attributes. Unless there is a default branch, a row whose value is missing
    is shared as the known weight is, and equally if none is known.
    """
    columns = {index: data.array(index) for index in tree.tested}
    rows = np.flatnonzero(data.known(tree.target) & (data.weights > 0))
    waiting = [(ROOT, rows, data.weights[rows])]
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


def node_counts(tree: Tree, data: Dataset) -> Array:
    """Nodes x classes: the weight that reaches each node."""
    classes, n_classes = data.array(tree.target), len(data.attributes[tree.target].values)
    counts = np.zeros((len(tree), n_classes))
    for node, rows, weights in rows_by_node(tree, data):
        counts[node] = np.bincount(classes[rows], weights, n_classes)
    return counts


def node_moments(tree: Tree, data: Dataset) -> tuple[Array, Array, Array]:
    """By node: the weight that reaches it, and a numeric target's mean and standard deviation."""
    numbers = data.array(tree.target)
    totals, means, deviations = np.zeros((3, len(tree)))
    for node, rows, weights in rows_by_node(tree, data):
        offsets = numbers[rows] - numbers[rows[0]]  # So that a large offset costs no precision.
        mean_offset = np.average(offsets, weights=weights)
        totals[node], means[node] = weights.sum(), numbers[rows[0]] + mean_offset
        deviations[node] = np.sqrt(np.average((offsets - mean_offset) ** 2, weights=weights))
    return totals, means, deviations
