"""The compact learner's splitter for a numeric target: the split that removes most squared error.

As for classes, every split is binary and pays a penalty in bits, so that a feature does not win
merely by offering many splits. A bit is worth about the node's variance.
"""

import math
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, sort_by
from treexml.learn.engine.information import (
    MISSING_BRANCH_PENALTY,
    NO_GAIN,
    cut_penalty,
    grouping_penalty,
)
from treexml.learn.engine.splitter import (
    NO_FEATURE,
    Candidates,
    Choice,
    OpenNode,
    fill_value_histogram,
    record,
    write_route,
)
from treexml.learn.engine.table import NO_ZERO, ROW_BITS, ROW_MASK, Table
from treexml.learn.engine.targets import SUM, WEIGHT, squared_error
from treexml.runtime.jit import inner_kernel, kernel
from treexml.tree import NO_BRANCH


class _VarianceSplit(NamedTuple):
    """A binary split of the rows whose value is known."""

    gain: float  # The squared error removed, or NO_GAIN.
    penalty: float  # The bits that it takes to name this split among the feature's others.
    known_weight: float
    known_sum: float
    left_weight: float
    left_offset: float  # The weighted sum of the left rows' offsets from the known rows' mean.
    # For a number, the codes on either side of the cut. For a nominal feature, how many of the
    # values that some row holds take branch 0, and how many such values there are.
    below: int
    above: int


class VarianceSplitter(NamedTuple):
    min_leaf: float
    repetition: float  # This many rows count as one.
    binary: bool = True

    @kernel
    def choose_split(self, table: Table, node: OpenNode, candidates: Candidates) -> Choice:
        most_values = len(node.buffers.codes)
        order, means = np.empty(most_values, np.int64), np.empty(most_values)
        return Choice(_rate_features(self, table, node, order, means, candidates), node.priors)


@inner_kernel
def _rate_features(
    splitter: VarianceSplitter,
    table: Table,
    node: OpenNode,
    order: Array,
    means: Array,
    candidates: Candidates,
) -> int:
    """Record the candidates, and return the first feature with the highest penalised gain.

    That gain may be negative: it is for pruning to decide whether a split is worth its leaves.
    `order` and `means` are scratch space for `_best_grouping`.
    """
    features = table.features
    least = max(max(splitter.min_leaf, node.constraints.min_rows) - EQUAL, EQUAL)
    routes, route_starts = candidates.routes
    error = squared_error(node.statistics)
    tie, per_bit = EQUAL * error, splitter.repetition * error / node.weight
    chosen, to_beat = NO_FEATURE, -math.inf
    for feature in range(len(features.n_values)):
        column, n_values = features.column[feature], features.n_values[feature]
        if n_values:
            split = _best_grouping(table, node, feature, least, order, means)
        elif node.sorted_index.starts[column] < node.sorted_index.starts[column + 1]:
            split = _best_cut(table, node, feature, least, tie)
        else:
            continue
        if split.gain <= tie:
            continue
        gain, branch = _place_missing(node, split, MISSING_BRANCH_PENALTY * per_bit)
        bits = split.penalty + (MISSING_BRANCH_PENALTY if features.asks_known[feature] else 0.0)
        gain -= per_bit * bits
        bits += 0.0 if branch == NO_BRANCH else MISSING_BRANCH_PENALTY
        score = gain / node.weight
        record(candidates, feature, score, per_bit * bits / node.weight, score)
        candidates.missing_branch[feature] = branch
        if n_values:
            heavier = int(split.left_weight < split.known_weight / 2 - EQUAL)
            route = routes[route_starts[feature] : route_starts[feature + 1]]
            held, is_ordered = order[: split.above], features.is_ordered[feature]
            write_route(route, node.buffers.codes, held, split.below, heavier, is_ordered)
        else:
            candidates.cut[feature, 0], candidates.cut[feature, 1] = split.below, split.above
        if gain > to_beat:
            chosen, to_beat = feature, gain + tie
    return chosen


@inner_kernel
def _place_missing(node: OpenNode, split: _VarianceSplit, penalty: float) -> tuple[float, int]:
    """Return a split's gain and default branch. It gets one only if that gains over `penalty`."""
    best, best_branch = split.gain, NO_BRANCH
    missing_weight = node.weight - split.known_weight
    if missing_weight < 1 - EQUAL:
        return best, best_branch
    left_weight, mean = split.left_weight, node.statistics[SUM] / node.weight
    left_sum = split.left_offset + left_weight * split.known_sum / split.known_weight
    for branch in (1, 0):
        if branch == 0:
            left_weight += missing_weight
            left_sum += node.statistics[SUM] - split.known_sum
        gain = _error_removed(left_sum - left_weight * mean, left_weight, node.weight) - penalty
        if gain > best + EQUAL * penalty:
            best, best_branch = gain, branch
    return best, best_branch


@inner_kernel
def _error_removed(left_offset: float, left_weight: float, weight: float) -> float:
    """Return the squared error that a split removes. `left_offset` is as in `_VarianceSplit`."""
    return left_offset * left_offset * weight / (left_weight * (weight - left_weight))


@inner_kernel
def _best_cut(
    table: Table, node: OpenNode, feature: int, least: float, tie: float
) -> _VarianceSplit:
    """Find the cut of a number that removes the most squared error, and the lowest on a tie."""
    column, direction = table.features.column[feature], node.constraints.directions[feature]
    weights, targets, zero_code = node.weights, node.targets, table.indexed.zero_codes[column]
    entries = node.sorted_index.items[
        node.sorted_index.starts[column] : node.sorted_index.starts[column + 1]
    ]
    known, known_sum, i = node.weight, node.statistics[SUM], 0
    while i < len(entries) and entries[i] < 0:
        position = entries[i] & ROW_MASK
        known -= weights[position]
        known_sum -= weights[position] * targets[position]
        i += 1
    if known <= 2 * least:
        return _VarianceSplit(NO_GAIN, 0.0, known, known_sum, 0.0, 0.0, 0, 0)
    mean = known_sum / known

    # The zeros have no entries, so their sums are what the entries leave of the known rows' sums.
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
            is_better = offset * offset * known > to_beat * moved * (known - moved)  # No division.
            if is_better and direction * offset <= 0:
                best, best_weight, best_offset = _error_removed(offset, moved, known), moved, offset
                below, above, to_beat = previous, code, best + tie
        previous = code
        if at_zeros:
            moved, offset, zero_code = moved + zero_weight, offset + zero_offset, NO_ZERO
        else:
            position = entries[i] & ROW_MASK
            moved += weights[position]
            offset += weights[position] * (targets[position] - mean)
            i += 1
    penalty = cut_penalty(max(1, n_cuts))
    return _VarianceSplit(best, penalty, known, known_sum, best_weight, best_offset, below, above)


@inner_kernel
def _best_grouping(
    table: Table, node: OpenNode, feature: int, least: float, order: Array, means: Array
) -> _VarianceSplit:
    """Find the best cut of a nominal feature's values, sorted by their means unless ordered.

    No other grouping is better (Fisher, 1958). `order` gets the non-empty bins of the histogram in
    `node.buffers`, in that order.
    """
    histogram, n_held, known, known_sum = node.buffers.histogram, 0, 0.0, 0.0
    for i in range(fill_value_histogram(table, node, feature)):
        if histogram[i, WEIGHT] > EQUAL:
            order[n_held], means[i] = i, histogram[i, SUM] / histogram[i, WEIGHT]
            n_held += 1
            known += histogram[i, WEIGHT]
            known_sum += histogram[i, SUM]
    is_ordered, direction = table.features.is_ordered[feature], node.constraints.directions[feature]
    if not is_ordered:
        sort_by(order[:n_held], means)
    best, best_weight, best_offset, n_left = NO_GAIN, 0.0, 0.0, 0
    tie = EQUAL * squared_error(node.statistics)
    moved = offset = 0.0
    for position in range(n_held - 1):
        i = order[position]
        moved += histogram[i, WEIGHT]
        offset += histogram[i, SUM] - histogram[i, WEIGHT] * known_sum / known
        if moved > least and known - moved > least and direction * offset <= 0:
            gain = _error_removed(offset, moved, known)
            if n_left == 0 or gain > best + tie:
                best, best_weight, best_offset, n_left = gain, moved, offset, position + 1
    penalty = grouping_penalty(max(2, n_held), is_ordered)
    return _VarianceSplit(best, penalty, known, known_sum, best_weight, best_offset, n_left, n_held)
