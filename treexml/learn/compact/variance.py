"""Choosing the split in two that removes the most squared error from a numeric target."""

import math
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.compact.groups import MISSING_BRANCH_PRICE, grouping_price, write_route
from treexml.learn.engine.arrays import EQUAL, sort_by
from treexml.learn.engine.information import NO_GAIN, cut_price, threshold_code
from treexml.learn.engine.nodes import EVERY_BRANCH
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, SplitInfo, tally_values
from treexml.learn.engine.table import NO_ZERO, ROW_BITS, ROW_MASK, Table
from treexml.learn.engine.targets import SUM, WEIGHT, squared_error
from treexml.runtime.jit import inner_kernel, kernel


class Parting(NamedTuple):
    """The rows whose value is known, in two parts."""

    gain: float  # The squared error removed, or NO_GAIN.
    price: float  # The bits that it takes to name this one of the ways to part them.
    known_weight: float
    known_sum: float
    left_weight: float
    left_offset: float  # The weighted sum of the left rows' offsets from the known rows' mean.
    # For a number, the codes on either side of the cut. For a label, how many of the values that
    # some row holds take branch 0, and how many there are.
    below: int
    above: int


class VarianceSplitter(NamedTuple):
    min_leaf: float

    @kernel
    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        most_values = len(node.buffers.codes)
        order, means = np.empty(most_values, np.int64), np.empty(most_values)
        route = np.empty(most_values, np.int8)
        feature, threshold, missing_branch = _choose(
            table, node, self.min_leaf, order, means, route
        )
        n_values = 0 if feature == NO_FEATURE else table.features.n_values[feature]
        return SplitInfo(feature, threshold, route[:n_values], node.evidence, missing_branch)


@inner_kernel
def _choose(
    table: Table, node: OpenNode, min_leaf: float, order: Array, means: Array, route: Array
) -> tuple[int, int, int]:
    """The feature, a number's threshold, and the missing branch. For a label this fills `route`.

    Each gain pays its price, so that a column does not win by its many ways to part the rows.
    """
    features, least = table.features, max(min_leaf - EQUAL, EQUAL)
    error = squared_error(node.statistics)
    tie, per_bit = EQUAL * error, error / node.weight  # A bit is worth about the variance.
    chosen, below, above, missing_branch, to_beat = NO_FEATURE, 0, 0, EVERY_BRANCH, -math.inf
    for feature in range(len(features.n_values)):
        column, n_values = features.column[feature], features.n_values[feature]
        if n_values:
            found = best_grouping(table, node, feature, least, order, means)
        elif node.lists.starts[column] < node.lists.starts[column + 1]:
            found = best_variance_cut(node, column, table.listed.zero_codes[column], least, tie)
        else:
            continue
        if found.gain <= tie:
            continue
        gain, branch = _with_missing(node, found, MISSING_BRANCH_PRICE * per_bit)
        merit = gain - per_bit * found.price
        if merit > to_beat:
            chosen, missing_branch, to_beat = feature, branch, merit + tie
            below, above = found.below, found.above
            if n_values:
                heavier = int(found.left_weight < found.known_weight / 2 - EQUAL)
                codes, is_ordered = node.buffers.codes, features.is_ordered[feature]
                write_route(route[:n_values], codes, order[:above], below, heavier, is_ordered)
    if chosen == NO_FEATURE or features.n_values[chosen]:
        return chosen, 0, missing_branch
    return chosen, threshold_code(table, chosen, below, above), missing_branch


@inner_kernel
def _with_missing(node: OpenNode, parting: Parting, price: float) -> tuple[float, int]:
    """The gain, and the branch that missing values take if one gains more than `price` by them."""
    best, best_branch = parting.gain, EVERY_BRANCH
    missing_weight = node.weight - parting.known_weight
    if missing_weight < 1 - EQUAL:
        return best, best_branch
    left_weight, mean = parting.left_weight, node.statistics[SUM] / node.weight
    left_sum = parting.left_offset + left_weight * parting.known_sum / parting.known_weight
    for branch in (1, 0):
        if branch == 0:
            left_weight += missing_weight
            left_sum += node.statistics[SUM] - parting.known_sum
        gain = _removed(left_sum - left_weight * mean, left_weight, node.weight) - price
        if gain > best + EQUAL * price:
            best, best_branch = gain, branch
    return best, best_branch


@inner_kernel
def _removed(left_offset: float, left_weight: float, weight: float) -> float:
    """The squared error that goes, if the left side's offsets from the mean add up to this."""
    return left_offset * left_offset * weight / (left_weight * (weight - left_weight))


@inner_kernel
def best_variance_cut(
    node: OpenNode, column: int, zero_code: int, least: float, tie: float
) -> Parting:
    """The lowest cut that removes the most squared error from the rows whose value is known."""
    weights, targets = node.weights, node.targets
    entries = node.lists.items[node.lists.starts[column] : node.lists.starts[column + 1]]
    known, known_sum, i = node.weight, node.statistics[SUM], 0
    while i < len(entries) and entries[i] < 0:
        position = entries[i] & ROW_MASK
        known -= weights[position]
        known_sum -= weights[position] * targets[position]
        i += 1
    if known <= 2 * least:
        return Parting(NO_GAIN, 0.0, known, known_sum, 0.0, 0.0, 0, 0)
    mean = known_sum / known

    # The unlisted zeros are whatever the listed rows are not.
    zero_weight, zero_offset = known, 0.0
    if len(entries) == len(weights):
        zero_code = NO_ZERO
    else:
        for entry in entries[i:]:
            zero_weight -= weights[entry & ROW_MASK]
            zero_offset -= weights[entry & ROW_MASK] * (targets[entry & ROW_MASK] - mean)

    best, best_weight, best_offset, below, above = NO_GAIN, 0.0, 0.0, 0, 0
    moved, offset, previous, to_beat, n_cuts = 0.0, 0.0, -1, NO_GAIN, 0
    while i < len(entries) or zero_code != NO_ZERO:
        code = entries[i] >> ROW_BITS if i < len(entries) else zero_code
        at_zeros = 0 <= zero_code <= code
        if at_zeros:
            code = zero_code
        if code != previous and moved > least and known - moved > least:
            n_cuts += 1
            if offset * offset * known > to_beat * moved * (known - moved):  # Spares a division.
                best, best_weight, best_offset = _removed(offset, moved, known), moved, offset
                below, above, to_beat = previous, code, best + tie
        previous = code
        if at_zeros:
            moved, offset, zero_code = moved + zero_weight, offset + zero_offset, NO_ZERO
        else:
            position = entries[i] & ROW_MASK
            moved += weights[position]
            offset += weights[position] * (targets[position] - mean)
            i += 1
    price = cut_price(max(1, n_cuts))
    return Parting(best, price, known, known_sum, best_weight, best_offset, below, above)


@inner_kernel
def best_grouping(
    table: Table, node: OpenNode, feature: int, least: float, order: Array, means: Array
) -> Parting:
    """The best cut of a label's values, lined up by their means or, if ordered, as declared.

    No other grouping is better (Fisher, 1958). `order` gets the held rows of `buffers.tally`.
    """
    tally, n_held, known, known_sum = node.buffers.tally, 0, 0.0, 0.0
    for i in range(tally_values(table, node, feature)):
        if tally[i, WEIGHT] > EQUAL:
            order[n_held], means[i] = i, tally[i, SUM] / tally[i, WEIGHT]
            n_held += 1
            known += tally[i, WEIGHT]
            known_sum += tally[i, SUM]
    is_ordered = table.features.is_ordered[feature]
    if not is_ordered:
        sort_by(order[:n_held], means)
    best, best_weight, best_offset, n_left = NO_GAIN, 0.0, 0.0, 0
    tie = EQUAL * squared_error(node.statistics)
    moved = offset = 0.0
    for position in range(n_held - 1):
        i = order[position]
        moved += tally[i, WEIGHT]
        offset += tally[i, SUM] - tally[i, WEIGHT] * known_sum / known
        if moved > least and known - moved > least:
            gain = _removed(offset, moved, known)
            if n_left == 0 or gain > best + tie:
                best, best_weight, best_offset, n_left = gain, moved, offset, position + 1
    price = grouping_price(max(2, n_held), is_ordered)
    return Parting(best, price, known, known_sum, best_weight, best_offset, n_left, n_held)
