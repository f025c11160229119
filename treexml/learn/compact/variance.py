"""Choosing the split in two that removes the most squared error from a numeric target."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, sort_by
from treexml.learn.engine.cuts import Cut, threshold_code
from treexml.learn.engine.information import NO_GAIN
from treexml.learn.engine.nodes import EVERY_BRANCH
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, SplitInfo
from treexml.learn.engine.table import NO_ZERO, ROW_BITS, ROW_MASK, Table
from treexml.learn.engine.tallies import tally_values
from treexml.learn.engine.targets import SUM, WEIGHT, squared_error
from treexml.runtime.jit import inner_kernel, kernel


class Grouping(NamedTuple):
    gain: float  # The squared error removed, or NO_GAIN.
    n_held: int  # How many values some row holds.
    n_left: int  # How many of those, in their order, take branch 0.
    heavier: int  # The branch with more weight.


class VarianceSplitter(NamedTuple):
    min_leaf: float

    @kernel
    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        most_values = len(node.buffers.codes)
        order, means = np.empty(most_values, np.int64), np.empty(most_values)
        route = np.empty(most_values, np.int8)
        feature, threshold = _choose(table, node, self.min_leaf, order, means, route)
        n_values = 0 if feature == NO_FEATURE else table.features.n_values[feature]
        return SplitInfo(feature, threshold, route[:n_values], node.evidence, EVERY_BRANCH)


@inner_kernel
def _choose(
    table: Table, node: OpenNode, min_leaf: float, order: Array, means: Array, route: Array
) -> tuple[int, int]:
    """The first best feature and, for a number, its threshold. For a label this fills `route`."""
    features, least = table.features, max(min_leaf - EQUAL, EQUAL)
    tie = EQUAL * squared_error(node.statistics)
    chosen, below, above, to_beat = NO_FEATURE, 0, 0, tie
    for feature in range(len(features.n_values)):
        column, n_values = features.column[feature], features.n_values[feature]
        if n_values:
            grouping = best_grouping(table, node, feature, least, order, means)
            if grouping.gain > to_beat:
                chosen, to_beat = feature, grouping.gain + tie
                is_ordered = features.is_ordered[feature]
                _write_route(route[:n_values], node.buffers.codes, order, grouping, is_ordered)
        elif node.lists.starts[column] < node.lists.starts[column + 1]:
            cut = best_variance_cut(node, column, table.listed.zero_codes[column], least, tie)
            if cut.gain > to_beat:
                chosen, below, above, to_beat = feature, cut.below, cut.above, cut.gain + tie
    if chosen == NO_FEATURE or features.n_values[chosen]:
        return chosen, 0
    return chosen, threshold_code(table, chosen, below, above)


@inner_kernel
def best_variance_cut(node: OpenNode, column: int, zero_code: int, least: float, tie: float) -> Cut:
    """The lowest cut that removes the most squared error from the rows whose value is known.

    If the left side's offsets from the mean add up to s, a cut removes s x s x known weight /
    (left weight x right weight).
    """
    weights, targets = node.weights, node.targets
    entries = node.lists.items[node.lists.starts[column] : node.lists.starts[column + 1]]
    known, known_sum, i = node.weight, node.statistics[SUM], 0
    while i < len(entries) and entries[i] < 0:
        position = entries[i] & ROW_MASK
        known -= weights[position]
        known_sum -= weights[position] * targets[position]
        i += 1
    if known <= 2 * least:
        return Cut(NO_GAIN, 0, known, 0.0, 0, 0)
    mean = known_sum / known

    # The unlisted zeros are whatever the listed rows are not.
    zero_weight, zero_offset = known, 0.0
    if len(entries) == len(weights):
        zero_code = NO_ZERO
    else:
        for entry in entries[i:]:
            zero_weight -= weights[entry & ROW_MASK]
            zero_offset -= weights[entry & ROW_MASK] * (targets[entry & ROW_MASK] - mean)

    best, best_weight, below, above, to_beat, n_cuts = NO_GAIN, 0.0, 0, 0, NO_GAIN, 0
    moved, offset, previous = 0.0, 0.0, -1
    while i < len(entries) or zero_code != NO_ZERO:
        code = entries[i] >> ROW_BITS if i < len(entries) else zero_code
        at_zeros = 0 <= zero_code <= code
        if at_zeros:
            code = zero_code
        if code != previous and moved > least and known - moved > least:
            n_cuts += 1
            if offset * offset * known > to_beat * moved * (known - moved):  # Spares a division.
                best = offset * offset * known / (moved * (known - moved))
                best_weight, below, above, to_beat = moved, previous, code, best + tie
        previous = code
        if at_zeros:
            moved, offset, zero_code = moved + zero_weight, offset + zero_offset, NO_ZERO
        else:
            position = entries[i] & ROW_MASK
            moved += weights[position]
            offset += weights[position] * (targets[position] - mean)
            i += 1
    return Cut(best, n_cuts, known, best_weight, below, above)


@inner_kernel
def best_grouping(
    table: Table, node: OpenNode, feature: int, least: float, order: Array, means: Array
) -> Grouping:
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
    if not table.features.is_ordered[feature]:
        sort_by(order[:n_held], means)
    best, tie = Grouping(NO_GAIN, n_held, 0, 0), EQUAL * squared_error(node.statistics)
    moved = offset = 0.0
    for position in range(n_held - 1):
        i = order[position]
        moved += tally[i, WEIGHT]
        offset += tally[i, SUM] - tally[i, WEIGHT] * known_sum / known
        if moved > least and known - moved > least:
            gain = offset * offset * known / (moved * (known - moved))
            if best.n_left == 0 or gain > best.gain + tie:
                best = Grouping(gain, n_held, position + 1, int(moved < known / 2 - EQUAL))
    return best


@inner_kernel
def _write_route(
    route: Array, codes: Array, order: Array, grouping: Grouping, is_ordered: bool
) -> None:
    """Values that no row holds go by their position if that counts, and else with the heavier."""
    if is_ordered:
        last_left = (codes[order[grouping.n_left - 1]] + codes[order[grouping.n_left]]) // 2
        for code in range(len(route)):
            route[code] = code > last_left
        return
    for code in range(len(route)):
        route[code] = grouping.heavier
    for position in range(grouping.n_held):
        route[codes[order[position]]] = position >= grouping.n_left
