"""C4.5's choice of split: the highest gain ratio among the features of at least mean gain."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.entropy import information
from treexml.learn.engine.arrays import EQUAL, clear, total
from treexml.learn.engine.information import (
    NO_GAIN,
    best_cut,
    cut_price,
    known_weight,
    rate_values,
    split_in_two,
    threshold_code,
)
from treexml.learn.engine.nodes import EVERY_BRANCH
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, SplitInfo, tally_values
from treexml.learn.engine.table import Table
from treexml.runtime.jit import inner_kernel, kernel

# These are C4.5's own constants.
_MANY_VALUES = 0.3  # With this many values per training row, a feature's gain is inflated.
MEAN_LEEWAY = 0.001  # How far below the mean a gain may be.
_SIDE_FRACTION, _SIDE_CAP = 0.1, 25.0  # Each side of a cut needs this of the mean class weight.


class Candidates(NamedTuple):
    """Each feature's best split, in bits per unit of the node's weight."""

    gain: Array  # float64 [n_features]: less the price of a cut. NO_GAIN for no candidate.
    split_information: Array  # float64 [n_features]
    code: Array  # int64 [n_features]: the threshold, or the value that has a branch to itself.


class C45Splitter(NamedTuple):
    min_leaf: float
    binary: bool  # Whether a nominal feature is split into one value and all the others.
    prices_cuts: bool  # Whether a number pays for having many cuts to choose from.
    in_mean: Array  # bool [n_features]: see `features_in_mean`.

    @kernel
    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        n_features = len(self.in_mean)
        found = Candidates(
            np.zeros(n_features), np.zeros(n_features), np.zeros(n_features, np.int64)
        )
        _rate_features(self, table, node, found)
        mean = mean_gain(found.gain, self.in_mean)
        feature = highest_ratio(found.gain, found.split_information, mean)
        if feature == NO_FEATURE:
            return SplitInfo(feature, 0, np.empty(0, np.int8), node.evidence, EVERY_BRANCH)
        route = np.empty(table.features.n_values[feature] if self.binary else 0, np.int8)
        for code in range(len(route)):
            route[code] = 0 if code == found.code[feature] else 1
        return SplitInfo(feature, found.code[feature], route, node.evidence, EVERY_BRANCH)


def features_in_mean(table: Table) -> Array:
    """Which features' gains make up the mean: not those of many values, unless all are such."""
    n_values, n_rows = table.features.n_values, max(len(table.weights), table.weights.sum())
    has_few: Array = (n_values == 0) | (n_values < _MANY_VALUES * n_rows - EQUAL)
    return has_few if has_few.any() else ~has_few


@inner_kernel
def min_side(min_leaf: float, known: float, n_classes: int) -> float:
    """The weight that a cut must leave on each side."""
    return max(min_leaf, min(_SIDE_FRACTION * known / n_classes, _SIDE_CAP))


@inner_kernel
def _rate_features(splitter: C45Splitter, table: Table, node: OpenNode, found: Candidates) -> None:
    for feature in range(len(found.gain)):
        column = table.features.column[feature]
        gain, split, code = NO_GAIN, 0.0, 0
        if table.features.n_values[feature] == 0:
            if node.lists.starts[column] < node.lists.starts[column + 1]:
                gain, split, code = _rate_number(splitter, table, node, feature)
        elif splitter.binary:
            gain, split, code = _rate_single_values(table, node, feature, splitter.min_leaf)
        else:
            gain, split = rate_values(table, node, feature, splitter.min_leaf)
        found.gain[feature] = gain / node.weight if gain >= 0 else NO_GAIN
        found.split_information[feature] = split / node.weight
        found.code[feature] = code


@inner_kernel
def _rate_number(
    splitter: C45Splitter, table: Table, node: OpenNode, feature: int
) -> tuple[float, float, int]:
    column = table.features.column[feature]
    least = min_side(splitter.min_leaf, known_weight(node, column), len(node.statistics))
    cut = best_cut(node, column, table.listed.zero_codes[column], least)
    gain = cut.gain
    if splitter.prices_cuts and cut.n_cuts:
        gain -= cut_price(cut.n_cuts)
    if gain <= EQUAL * node.weight:
        return NO_GAIN, 0.0, 0
    split = split_in_two(node.weight, cut.known_weight, cut.left_weight)
    return gain, split, threshold_code(table, feature, cut.below, cut.above)


@inner_kernel
def _rate_single_values(
    table: Table, node: OpenNode, feature: int, min_leaf: float
) -> tuple[float, float, int]:
    """Of the splits into one value and all the others, the first with the highest gain ratio."""
    known_counts, others, tally, codes = node.buffers
    n_values = tally_values(table, node, feature)
    clear(known_counts)
    for i in range(n_values):
        for k in range(len(known_counts)):
            known_counts[k] += tally[i, k]
    before, known = information(known_counts), total(known_counts)
    best, best_ratio = (NO_GAIN, 0.0, 0), -1.0
    for i in range(n_values):
        size = total(tally[i])
        if min(size, known - size) <= max(min_leaf - EQUAL, EQUAL):
            continue
        for k in range(len(others)):
            others[k] = known_counts[k] - tally[i, k]
        gain = max(before - information(tally[i]) - information(others), 0.0)
        split = split_in_two(node.weight, known, size)
        if gain / split > best_ratio + EQUAL:
            best, best_ratio = (gain, split, codes[i]), gain / split
    return best


@inner_kernel
def mean_gain(gains: Array, in_mean: Array) -> float:
    """The mean over the candidates that count, or infinity if there are none."""
    gain_sum, n_gains = 0.0, 0
    for feature in range(len(gains)):
        if in_mean[feature] and gains[feature] >= 0:
            gain_sum += gains[feature]
            n_gains += 1
    return gain_sum / n_gains if n_gains else np.inf


@inner_kernel
def highest_ratio(gains: Array, split_information: Array, mean: float) -> int:
    """The first feature with the highest gain ratio, of those that reach the mean gain."""
    chosen, best = NO_FEATURE, 0.0
    for feature in range(len(gains)):
        gain, split = gains[feature], split_information[feature]
        if gain >= mean - MEAN_LEEWAY and split > 0 and gain / split > best + EQUAL:
            chosen, best = feature, gain / split
    return chosen
