"""Restoring what Weka rounded or left out, by sending the training rows down the printed tree."""

import math
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.tree import ROOT, Number, Split, ThresholdSplit, Tree

J48_PLACES, REPTREE_PLACES = 6, 2  # The decimal places that they print, at least.
_NEIGHBOURS = 8  # How many values on each side of a cut may have been its neighbours in training.


class Rows(NamedTuple):
    indexes: Array
    weights: Array  # Less than a row's own where a missing value has shared it among branches.


class Restored(NamedTuple):
    splits: dict[int, Split]
    counts: dict[int, Array]  # By leaf: the weight of each class, or the one weight.
    moments: dict[int, tuple[float, float]]  # By leaf: a numeric target's mean and deviation.


def restore(printed: Tree, data: Dataset) -> Restored:
    """`data` has the tree's attributes. A row with a missing value is shared as in C4.5."""
    columns = {index: data.array(index) for index in (*printed.tested, printed.target)}
    known = {index: data.known(index) for index in columns}
    labelled = np.flatnonzero(known[printed.target])
    restored = Restored({}, {}, {})
    distinct = {
        index: np.unique(columns[index][labelled][known[index][labelled]])
        for index in printed.tested
    }
    waiting = [(ROOT, Rows(labelled, data.weights[labelled]))]
    while waiting:
        node, rows = waiting.pop()
        if node not in printed.splits:
            _count(restored, printed, node, columns[printed.target][rows.indexes], rows.weights)
            continue
        split = printed.splits[node]
        is_known = known[split.attribute][rows.indexes]
        values, weights = columns[split.attribute][rows.indexes][is_known], rows.weights[is_known]
        if isinstance(split, ThresholdSplit):
            low_share = printed.shares[printed.children[node][0]]
            split = _exact(split, values, weights, low_share, distinct[split.attribute])
        restored.splits[node] = split
        parts = _divided(rows, is_known, _branches(split, values), len(split.conditions))
        waiting += zip(printed.children[node], parts, strict=True)
    return restored


def _branches(split: Split, values: Array) -> Array:
    distinct, positions = np.unique(values, return_inverse=True)
    branches: Array = np.array(list(map(split.branch, distinct.tolist())), np.intp)[positions]
    return branches


def _divided(rows: Rows, is_known: Array, branches: Array, n_branches: int) -> list[Rows]:
    placed, unplaced = np.flatnonzero(is_known), np.flatnonzero(~is_known)
    totals = np.bincount(branches, rows.weights[placed], n_branches)
    shares = totals / totals.sum() if totals.any() else np.full(n_branches, 1 / n_branches)
    ends = np.cumsum(np.bincount(branches, minlength=n_branches))
    by_branch = np.split(placed[np.argsort(branches, kind="stable")], ends[:-1])
    parts = []
    for own, share in zip(by_branch, shares, strict=True):
        shared = unplaced if share else unplaced[:0]
        weights = np.concatenate([rows.weights[own], rows.weights[shared] * share])
        parts.append(Rows(rows.indexes[np.concatenate([own, shared])], weights))
    return parts


def _count(restored: Restored, tree: Tree, leaf: int, targets: Array, weights: Array) -> None:
    if not isinstance(tree.outcome, Number):
        restored.counts[leaf] = np.bincount(targets, weights, len(tree.classes))
        return
    restored.counts[leaf] = np.array([weights.sum()])
    if weights.any():
        mean = float(np.average(targets, weights=weights))
        restored.moments[leaf] = mean, math.sqrt(np.average((targets - mean) ** 2, weights=weights))


def rounding(number: float, places: int) -> float:
    """How far a number that was printed with at least so many places may be from the true one."""
    shown = -int(Decimal(repr(float(number))).as_tuple().exponent)
    return float(0.5 * 10.0 ** -max(places, shown) + 2 * math.ulp(number))


def _exact(
    split: ThresholdSplit, values: Array, weights: Array, low_share: float, column: Array
) -> ThresholdSplit:
    """The threshold that was rounded to the printed one.

    Of the cuts that the rounding allows, the true one gives the low branch its printed share of
    the weight. J48 puts the threshold on a value of the column, and REPTree halfway between two.
    """
    printed = split.threshold
    margin = rounding(printed, REPTREE_PLACES if split.strict else J48_PLACES)
    lowest, highest = printed - margin, printed + margin
    distinct, positions = np.unique(values, return_inverse=True)
    # Cut i lies between distinct[i] and distinct[i + 1].
    cuts = np.flatnonzero((distinct[:-1] <= highest) & (distinct[1:] > lowest))
    if not len(cuts):
        return split
    low_weights = np.cumsum(np.bincount(positions, weights))
    cut = int(cuts[np.argmin(np.abs(low_weights[cuts] - low_share * low_weights[-1]))])
    below, above = distinct[cut], distinct[cut + 1]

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
    """How much of the weight that the leaves print is not where the rows put it, as a fraction."""
    gaps = (abs(counts[leaf].sum() - printed.weights[leaf]) for leaf in printed.leaves)
    return float(sum(gaps) / max(printed.weights[ROOT], 1))
