"""Choosing a split in two for classes, with evidence borrowed from the node's ancestors."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.entropy import information
from treexml.learn.compact.bins import Bins, tally_bins
from treexml.learn.compact.evidence import (
    NOTHING_TO_BORROW,
    Evidence,
    blend,
    list_held,
    make_evidence,
)
from treexml.learn.compact.groups import grouping_price, write_route
from treexml.learn.compact.halves import (
    Halves,
    best_halves,
    known_against_missing,
    line_up,
    no_halves,
)
from treexml.learn.engine.arrays import EQUAL, total
from treexml.learn.engine.information import best_cut, cut_price, split_in_two, threshold_code
from treexml.learn.engine.nodes import EVERY_BRANCH
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, SplitInfo, tally_values
from treexml.learn.engine.table import Table
from treexml.runtime.jit import inner_kernel, kernel

# A gain is divided by a power of the split information: this one in the smallest nodes, where
# peeling off a pure part is safest, and 0 in the largest, where even splits keep the tree small.
_SPLIT_POWER = 0.7


class CompactSplitter(NamedTuple):
    min_leaf: float
    bins: Bins

    @kernel
    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        evidence = make_evidence(self.bins, node)
        route = np.empty(len(node.buffers.codes), np.int8)
        feature, threshold, missing_branch = _choose(self, table, node, evidence, route)
        n_values = 0 if feature == NO_FEATURE else table.features.n_values[feature]
        return SplitInfo(feature, threshold, route[:n_values], evidence.handed_down, missing_branch)


@inner_kernel
def _choose(
    splitter: CompactSplitter, table: Table, node: OpenNode, evidence: Evidence, route: Array
) -> tuple[int, int, int]:
    """The feature, a number's threshold, and the missing branch. For a label this fills `route`."""
    bins, features = splitter.bins, table.features
    chosen, threshold, missing_branch, best = NO_FEATURE, 0, EVERY_BRANCH, 0.0
    for feature in range(len(features.n_values)):
        n_values, is_ordered = features.n_values[feature], features.is_ordered[feature]
        tally = node.buffers.tally[: _tally_feature(table, bins, node, feature)]
        n_held = list_held(tally, evidence)
        if n_held == 0 or (n_held == 1 and n_values and not features.has_missing[feature]):
            continue  # Nor can it part the rows of any node below.
        blend(node, tally, bins.starts[feature], bins.starts[feature + 1], evidence)
        known, code = total(evidence.sizes[: len(tally)]), 0
        if n_values:
            halves = _best_groups(splitter.min_leaf, node, evidence, n_held, n_values, is_ordered)
        else:
            halves, code = _best_range(splitter, table, node, feature, evidence)
        if halves.gain <= EQUAL * node.weight:
            continue
        merit = _merit(halves, node.weight, known, evidence.borrowed)
        if merit > best + EQUAL:
            chosen, threshold, missing_branch, best = feature, code, halves.missing_branch, merit
            if n_values:
                # Values that no row holds join the heavier group, or are the only ones in theirs.
                other = int(halves.left_weight < known / 2 - EQUAL or halves.n_left == n_held)
                held, codes = evidence.order[:n_held], node.buffers.codes
                write_route(route[:n_values], codes, held, halves.n_left, other, is_ordered)
    if chosen != NO_FEATURE and bins.starts[chosen] < bins.starts[chosen + 1]:
        for k in evidence.present:
            evidence.handed_down[bins.starts[chosen], k] = NOTHING_TO_BORROW
    return chosen, threshold, missing_branch


@inner_kernel
def _merit(halves: Halves, weight: float, known: float, borrowed: float) -> float:
    placed = known if halves.missing_branch == EVERY_BRANCH else weight
    left = halves.left_weight + (weight - known if halves.missing_branch == 0 else 0.0)
    split_information = max(split_in_two(weight, placed, left) / weight, EQUAL)
    return float(halves.gain / weight / split_information ** (_SPLIT_POWER * borrowed))


@inner_kernel
def _tally_feature(table: Table, bins: Bins, node: OpenNode, feature: int) -> int:
    """As `tally_values`, but by bin for a feature that has bins."""
    column, n_bins = table.features.column[feature], bins.starts[feature + 1] - bins.starts[feature]
    is_listed = table.features.is_listed[feature]
    if is_listed and node.lists.starts[column] == node.lists.starts[column + 1]:
        return 0
    if not (is_listed and n_bins):
        return tally_values(table, node, feature) if table.features.n_values[feature] else 0
    for index in range(n_bins):
        node.buffers.codes[index] = index
    tally_bins(table, bins, node, feature, node.buffers.tally[:n_bins])
    return int(n_bins)


@inner_kernel
def _best_groups(
    min_leaf: float,
    node: OpenNode,
    evidence: Evidence,
    n_held: int,
    n_values: int,
    is_ordered: bool,
) -> Halves:
    """The gain is less the bits that it takes to name the grouping."""
    best = no_halves()
    if n_held < n_values and not is_ordered:  # A branch must name some value.
        best = known_against_missing(evidence, node, n_held, min_leaf)
    if n_held < 2:
        return best
    price, order = grouping_price(n_held, is_ordered), evidence.order[:n_held]
    if n_held > 2 and price > information(node.statistics):
        return best
    if n_held > 2 and not is_ordered:
        line_up(evidence, order)
    gain, n_left, left_weight, missing_branch, n_ways = best_halves(evidence, order, min_leaf)
    if gain - price > best.gain:
        return Halves(gain - price, n_left, left_weight, missing_branch, n_ways)
    return best


@inner_kernel
def _best_range(
    splitter: CompactSplitter, table: Table, node: OpenNode, feature: int, evidence: Evidence
) -> tuple[Halves, int]:
    """The best cut between bins or, where a bin holds several numbers, between any two."""
    min_leaf, bins = splitter
    column = table.features.column[feature]
    tops = bins.tops[bins.starts[feature] : bins.starts[feature + 1]]
    found = best_halves(evidence, node.buffers.codes[: len(tops)], min_leaf)
    gain, missing_branch = found.gain - cut_price(found.n_ways), found.missing_branch
    threshold, left_weight = tops[found.n_left - 1], found.left_weight
    if len(tops) <= tops[-1]:
        exact = best_cut(node, column, table.listed.zero_codes[column], min_leaf)
        exact_gain = exact.gain - cut_price(max(1, exact.n_cuts))
        own_gain = (1 - evidence.borrowed) * exact_gain
        bin_below = bins.of_level[table.listed.levels.starts[column] + exact.below]
        is_near = 0 <= found.n_left - bin_below <= 1
        if exact_gain > EQUAL * node.weight and (own_gain > gain or is_near):
            threshold = threshold_code(table, feature, exact.below, exact.above)
            gain, left_weight = max(gain, own_gain), exact.left_weight
            if not is_near:
                missing_branch = EVERY_BRANCH
    return Halves(gain, 0, left_weight, missing_branch, found.n_ways), threshold
