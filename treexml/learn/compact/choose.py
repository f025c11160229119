"""Choosing a split in two, with evidence borrowed from the node's ancestors."""

import math
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.entropy import BITS_PER_NAT, information
from treexml.learn.compact.bins import Bins, tally_bins
from treexml.learn.compact.halves import Halves, best_halves, line_up
from treexml.learn.engine.arrays import EQUAL, total
from treexml.learn.engine.cuts import best_cut, cut_price, threshold_code
from treexml.learn.engine.information import split_in_two
from treexml.learn.engine.nodes import EVERY_BRANCH
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, SplitInfo
from treexml.learn.engine.table import Table
from treexml.learn.engine.tallies import tally_values
from treexml.runtime.jit import inner_kernel, kernel

_BORROWED_ROWS = 100.0  # What the ancestors' evidence weighs against a node's own rows,
_INHERITED_ROWS = 3.0  # and against its rows of one class, in what it hands down.
_NONE = -1.0  # In a feature's first cell of a table of frequencies: there is nothing to borrow.


class Work(NamedTuple):
    """Room for one node. `evidence` and `sides` have only the classes that are `present` there."""

    present: Array
    borrowed: float  # The ancestors' part of the evidence.
    handed_down: Array  # Bins x classes: P(bin given class), for the node's children.
    # For one feature at a time, by value:
    evidence: Array  # Values x classes.
    sizes: Array  # The node's own weight.
    order: Array
    positions: Array
    sides: Array


class CompactSplitter(NamedTuple):
    min_leaf: float
    bins: Bins

    @kernel
    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        work, route = _make_work(self.bins, node), np.empty(len(node.buffers.codes), np.int8)
        feature, threshold = _choose(self, table, node, work, route)
        n_values = 0 if feature == NO_FEATURE else table.features.n_values[feature]
        return SplitInfo(feature, threshold, route[:n_values], work.handed_down, EVERY_BRANCH)


@kernel
def _make_work(bins: Bins, node: OpenNode) -> Work:
    counts, n = node.statistics, len(node.buffers.codes)
    present, n_present = np.empty(len(counts), np.int64), 0
    for k in range(len(counts)):
        present[n_present] = k
        n_present += counts[k] > 0
    return Work(
        present=present[:n_present],
        borrowed=_BORROWED_ROWS / (_BORROWED_ROWS + node.weight),
        handed_down=np.empty((len(bins.tops), len(counts))),
        evidence=np.empty((n, n_present)),
        sizes=np.empty(n),
        order=np.empty(n, np.int64),
        positions=np.empty(n),
        sides=np.empty((2, n_present)),
    )


@inner_kernel
def _choose(
    splitter: CompactSplitter, table: Table, node: OpenNode, work: Work, route: Array
) -> tuple[int, int]:
    """The feature and, for a number, its threshold. For a label this fills in `route`."""
    bins, weight, handed_down = splitter.bins, node.weight, work.handed_down
    chosen, threshold, best = NO_FEATURE, 0, 0.0
    for feature in range(len(table.features.n_values)):
        n_values = table.features.n_values[feature]
        own = node.buffers.tally[: _tally_feature(table, bins, node, feature)]
        n_held = _list_held(own, work)
        span = slice(bins.starts[feature], bins.starts[feature + 1])
        if n_held < 2 and (n_values or not n_held):
            continue  # Nor can it part the rows of any node below.
        _blend(own, node.evidence[span], handed_down[span], work)
        known, code = total(work.sizes[: len(own)]), 0
        if n_values:
            halves = _best_groups(splitter.min_leaf, node.statistics, work, n_held)
        else:
            halves, code = _best_range(splitter, table, node, feature, work)
        if halves.gain <= EQUAL * weight:
            continue
        merit = halves.gain / math.sqrt(weight * split_in_two(weight, known, halves.left_weight))
        if merit > best + EQUAL:
            chosen, threshold, best = feature, code, merit
            if n_values:
                held = work.order[:n_held]
                _write_route(route[:n_values], node.buffers.codes, held, halves, known)
    if chosen != NO_FEATURE and bins.starts[chosen] < bins.starts[chosen + 1]:
        for k in work.present:
            handed_down[bins.starts[chosen], k] = _NONE
    return chosen, threshold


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
def _list_held(own: Array, work: Work) -> int:
    """Put the values that some row holds in `work.order`, and give their number."""
    n_held = 0
    for value in range(len(own)):
        size = 0.0
        for k in work.present:
            size += own[value, k]
        work.sizes[value], work.order[n_held] = size, value
        n_held += size > EQUAL
    return n_held


@inner_kernel
def _blend(own: Array, inherited: Array, handed_down: Array, work: Work) -> None:
    for column, k in enumerate(work.present):
        known = 0.0
        for value in range(len(own)):
            known += own[value, k]
        borrows = len(inherited) > 0 and inherited[0, k] != _NONE
        for value in range(len(own)):
            count = own[value, k]
            frequency = (
                inherited[value, k] if borrows else (count + EQUAL / len(own)) / (known + EQUAL)
            )
            work.evidence[value, column] = count + work.borrowed * (frequency * known - count)
            if len(handed_down):
                handed_down[value, k] = (count + _INHERITED_ROWS * frequency) / (
                    known + _INHERITED_ROWS
                )


@inner_kernel
def _best_groups(min_leaf: float, counts: Array, work: Work, n_held: int) -> Halves:
    """The gain is less the bits that it takes to name one of the groupings."""
    order = work.order[:n_held]
    price = n_held - 1 + math.log(1 - 0.5 ** float(n_held - 1)) * BITS_PER_NAT
    if n_held > 2:
        if price > information(counts):
            return Halves(-1.0, 0, 0.0, 0)
        line_up(work.evidence, order, work.sides, work.positions)
    found = best_halves(work.evidence, work.sizes, order, min_leaf - EQUAL, work.sides)
    return Halves(found.gain - price, found.n_left, found.left_weight, found.n_ways)


@inner_kernel
def _best_range(
    splitter: CompactSplitter, table: Table, node: OpenNode, feature: int, work: Work
) -> tuple[Halves, int]:
    """The best cut between bins or, where a bin holds several numbers, between any two."""
    min_leaf, bins = splitter
    column = table.features.column[feature]
    tops = bins.tops[bins.starts[feature] : bins.starts[feature + 1]]
    order = node.buffers.codes[: len(tops)]
    found = best_halves(work.evidence, work.sizes, order, min_leaf - EQUAL, work.sides)
    gain = found.gain - cut_price(max(1, found.n_ways))
    threshold, left_weight = tops[found.n_left - 1], found.left_weight
    if len(tops) <= tops[-1]:
        exact = best_cut(node, column, table.listed.zero_codes[column], min_leaf)
        exact_gain = exact.gain - cut_price(max(1, exact.n_cuts))
        own_gain = (1 - work.borrowed) * exact_gain
        bin_below = bins.of_level[table.listed.levels.starts[column] + exact.below]
        is_near = 0 <= found.n_left - bin_below <= 1
        if exact_gain > EQUAL * node.weight and (own_gain > gain or is_near):
            threshold = threshold_code(table, feature, exact.below, exact.above)
            gain, left_weight = max(gain, own_gain), exact.left_weight
    return Halves(gain, 0, left_weight, 0), threshold


@inner_kernel
def _write_route(route: Array, codes: Array, held: Array, halves: Halves, known: float) -> None:
    """Values that no row holds join the heavier group."""
    for code in range(len(route)):
        route[code] = halves.left_weight < known / 2 - EQUAL
    for position in range(len(held)):
        route[codes[held[position]]] = position >= halves.n_left
