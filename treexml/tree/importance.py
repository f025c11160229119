"""How much each attribute contributes to a tree."""

import numpy as np

from treexml.data.dataset import Array
from treexml.data.entropy import weighted_entropy
from treexml.tree.outcomes import Number
from treexml.tree.tree import Tree


def importance(tree: Tree) -> dict[str, float]:
    """Each tested attribute's share of the entropy, or variance, that the splits remove.

    The largest comes first.
    """
    removed = (
        _variance_removed(tree) if isinstance(tree.outcome, Number) else _entropy_removed(tree)
    )
    by_attribute = dict.fromkeys(tree.tested, 0.0)
    for node, split in tree.splits.items():
        by_attribute[split.attribute] += max(float(removed[node]), 0.0)
    total = sum(by_attribute.values()) or 1.0
    ranked = sorted(by_attribute, key=lambda index: -by_attribute[index])
    return {tree.attributes[index].name: by_attribute[index] / total for index in ranked}


def _entropy_removed(tree: Tree) -> Array:
    entropies = weighted_entropy(tree.counts)
    removed: Array = entropies - _sum_over_children(tree, entropies[1:])
    return removed


def _variance_removed(tree: Tree) -> Array:
    """The weighted squares of the steps from a node's number to its children's."""
    numbers = tree.answers[:, 0]
    steps = numbers[1:] - numbers[list(tree.parents[1:])]
    steps /= np.abs(steps).max(initial=0) or 1  # Squares of very large numbers would overflow.
    return _sum_over_children(tree, tree.weights[1:] * steps**2)


def _sum_over_children(tree: Tree, below_root: Array) -> Array:
    return np.bincount(np.array(tree.parents[1:], np.intp), below_root, len(tree))
