"""Restoring what Weka rounded or left out, by sending the training rows down the printed tree."""

import math
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.tree import ROOT, Number, Split, ThresholdSplit, Tree
from treexml.tree.routing import Rows, select_rows, walk

_J48_PLACES, REPTREE_PLACES = 6, 2  # The fewest decimal places that each learner prints.
_NEIGHBOURS = 8  # How many values on each side of a cut may have been its neighbours in training.


class Restored(NamedTuple):
    splits: dict[int, Split]
    counts: dict[int, Array]  # By leaf: the weight of each class, or the one weight.
    moments: dict[int, tuple[float, float]]  # By leaf: a numeric target's mean and deviation.


def restore(printed: Tree, data: Dataset) -> Restored:
    """Return the exact thresholds and the leaves' counts. `data` has the tree's attributes."""
    labelled = select_rows(data.weights, data.known(printed.target))
    targets = data.array(printed.target)
    numeric = {s.attribute for s in printed.splits.values() if isinstance(s, ThresholdSplit)}
    columns = {index: data.array(index) for index in numeric}
    distinct = {index: np.unique(column[labelled.indices]) for index, column in columns.items()}
    # A node that no row reaches keeps its printed split, or gets zero counts.
    no_counts = {leaf: np.zeros(printed.outcome.n_outputs) for leaf in printed.leaves}
    restored = Restored(dict(printed.splits), no_counts, {})

    def restore_split(node: int, rows: Rows) -> Split:
        split = printed.splits[node]
        if isinstance(split, ThresholdSplit):
            values = columns[split.attribute][rows.indices]
            is_known, low_share = ~np.isnan(values), printed.shares[printed.children[node][0]]
            restored.splits[node] = _restore_threshold(
                split,
                values[is_known],
                rows.weights[is_known],
                low_share,
                distinct[split.attribute],
            )
        return restored.splits[node]

    for node, rows in walk(printed, data, labelled, restore_split):
        if node not in printed.splits:
            _count_leaf(restored, printed, node, targets[rows.indices], rows.weights)
    return restored


def _count_leaf(restored: Restored, tree: Tree, leaf: int, targets: Array, weights: Array) -> None:
    if not isinstance(tree.outcome, Number):
        restored.counts[leaf] = np.bincount(targets, weights, len(tree.classes))
        return
    restored.counts[leaf] = np.array([weights.sum()])
    if weights.any():
        mean = float(np.average(targets, weights=weights))
        restored.moments[leaf] = mean, math.sqrt(np.average((targets - mean) ** 2, weights=weights))


def rounding_margin(number: float, places: int) -> float:
    """Return how far a number that was printed with at least `places` may be from the true one."""
    shown = -int(Decimal(repr(float(number))).as_tuple().exponent)
    return float(0.5 * 10.0 ** -max(places, shown) + 2 * math.ulp(number))


def _restore_threshold(
    split: ThresholdSplit, values: Array, weights: Array, low_share: float, column: Array
) -> ThresholdSplit:
    """Return the split with the threshold that Weka rounded to the printed one.

    `values` and `weights` are the node's known rows, and `column` the attribute's distinct values
    in all rows. Of the cuts that the rounding allows, the true one gives the low branch its printed
    share of the weight. J48 puts the threshold on a value of the column, and REPTree between two.
    """
    printed = split.threshold
    margin = rounding_margin(printed, REPTREE_PLACES if split.strict else _J48_PLACES)
    lowest, highest = printed - margin, printed + margin
    distinct, positions = np.unique(values, return_inverse=True)
    # Cut i lies between distinct[i] and distinct[i + 1].
    cuts = np.flatnonzero((distinct[:-1] <= highest) & (distinct[1:] > lowest))
    if not len(cuts):
        return split
    low_weights = np.cumsum(np.bincount(positions, weights))
    cut = int(cuts[np.argmin(np.abs(low_weights[cuts] - low_share * low_weights[-1]))])
    below, above = distinct[cut], distinct[cut + 1]

    # Take the first of these candidates that rounds to the printed threshold and makes the cut.
    lows, highs = distinct[: cut + 1][::-1][:_NEIGHBOURS], distinct[cut + 1 :][:_NEIGHBOURS]
    halfways = ((lows[:, None] + highs) / 2).ravel().tolist()
    on_value = [] if split.strict else column[column <= halfways[0]][-1:].tolist()
    in_window = (max(below, lowest) + min(above, highest)) / 2
    for threshold in (*on_value, *halfways, printed, in_window):
        exact = replace(split, threshold=float(threshold))
        if lowest <= threshold <= highest and below <= exact.highest_low < above:
            return exact
    return split


def misplaced_weight(printed: Tree, counts: Mapping[int, Array]) -> float:
    """Return the fraction of the printed leaves' weight that the rows put somewhere else."""
    gaps = (abs(counts[leaf].sum() - printed.weights[leaf]) for leaf in printed.leaves)
    return float(sum(gaps) / max(printed.weights[ROOT], 1))
