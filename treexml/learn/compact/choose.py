"""Choosing a split in two, with evidence borrowed from the node's ancestors."""

import math
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.choose import Room, Site
from treexml.learn.compact.bins import Bins, tally_bins
from treexml.learn.compact.halves import Halves, best_halves, line_up
from treexml.learn.criteria import BITS_PER_NAT, information, split_in_two
from treexml.learn.cuts import best_cut, threshold_code
from treexml.learn.nodes import copy, total
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.table import Table
from treexml.learn.tallies import tally_list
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


@kernel
def make_work(bins: Bins, counts: Array, room: Room) -> Work:
    present, n_present, n = np.empty(len(counts), np.int64), 0, len(room.list_tally)
    for k in range(len(counts)):
        present[n_present] = k
        n_present += counts[k] > 0
    return Work(
        present=present[:n_present],
        borrowed=_BORROWED_ROWS / (_BORROWED_ROWS + total(counts)),
        handed_down=np.empty((len(bins.tops), len(counts))),
        evidence=np.empty((n, n_present)),
        sizes=np.empty(n),
        order=np.empty(n, np.int64),
        positions=np.empty(n),
        sides=np.empty((2, n_present)),
    )


@inner_kernel
def choose_halves(
    table: Table, rules: Rules, bins: Bins, site: Site, inherited: Array, room: Room, work: Work
) -> int:
    """The feature, or -1. `inherited` is what the node's parent handed down.

    This leaves a number's cut in `room.ratings`, and a label's groups in `room.route`.
    """
    weight, handed_down = total(site.counts), work.handed_down
    chosen, best = -1, 0.0
    for feature in range(len(table.n_values)):
        own = room.list_tally[: _tally_feature(table, bins, feature, site, room)]
        n_held = _list_held(own, work)
        span = slice(bins.starts[feature], bins.starts[feature + 1])
        if n_held < 2 and (table.n_values[feature] or not n_held):
            continue  # Nor can it part the rows of any node below.
        _blend(own, inherited[span], handed_down[span], work)
        known = total(work.sizes[: len(own)])
        if table.n_values[feature]:
            halves = _best_groups(rules, site.counts, work, n_held, table.xlogx)
        else:
            halves = _best_range(table, rules, bins, feature, site, room, work)
        if halves.gain <= EQUAL * weight:
            continue
        split = split_in_two(weight, known, halves.left_weight, table.xlogx)
        merit = halves.gain / math.sqrt(weight * split)
        if merit > best + EQUAL:
            chosen, best = feature, merit
            if table.n_values[feature]:
                _write_route(room, table.n_values[feature], work.order[:n_held], halves, known)
    if chosen >= 0 and bins.starts[chosen] < bins.starts[chosen + 1]:
        for k in work.present:
            handed_down[bins.starts[chosen], k] = _NONE
    return chosen


@inner_kernel
def _tally_feature(table: Table, bins: Bins, feature: int, site: Site, room: Room) -> int:
    """Fill in the first rows of `room.list_tally` and `room.list_codes`, and give their number."""
    place, n_bins = table.place[feature], int(bins.starts[feature + 1] - bins.starts[feature])
    tally, codes = room.list_tally, room.list_codes
    for index in range(n_bins):
        codes[index] = index
    if not table.is_listed[feature]:
        for index in range(n_bins):
            copy(site.tally[table.slots[place] + index], tally[index])
        return n_bins
    entries = site.lists.entries[site.lists.starts[place] : site.lists.starts[place + 1]]
    if not len(entries) or not (n_bins or table.n_values[feature]):
        return 0
    if not n_bins:
        return tally_list(entries, site.counts, site.sweep, tally, codes)
    tally_bins(table, bins, feature, entries, site.counts, site.sweep, tally[:n_bins])
    return n_bins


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
def _best_groups(rules: Rules, counts: Array, work: Work, n_held: int, logs: Array) -> Halves:
    """The gain is less the bits that it takes to name one of the groupings."""
    order = work.order[:n_held]
    price = n_held - 1 + math.log(1 - 0.5 ** float(n_held - 1)) * BITS_PER_NAT
    if n_held > 2:
        if price > information(counts, logs):
            return Halves(-1.0, 0, 0.0, 0)
        line_up(work.evidence, order, work.sides, work.positions)
    found = best_halves(work.evidence, work.sizes, order, rules.min_leaf - EQUAL, work.sides, logs)
    return Halves(found.gain - price, found.n_left, found.left_weight, found.n_ways)


@inner_kernel
def _best_range(
    table: Table, rules: Rules, bins: Bins, feature: int, site: Site, room: Room, work: Work
) -> Halves:
    """The best cut between bins or, where a bin holds several numbers, between any two."""
    place, tops = table.place[feature], bins.tops[bins.starts[feature] : bins.starts[feature + 1]]
    order, least = room.list_codes[: len(tops)], rules.min_leaf - EQUAL
    found = best_halves(work.evidence, work.sizes, order, least, work.sides, table.xlogx)
    gain = found.gain - math.log(max(1, found.n_ways)) * BITS_PER_NAT
    room.ratings.cut[feature], left_weight = tops[found.n_left - 1], found.left_weight
    if len(tops) <= tops[-1]:
        entries = site.lists.entries[site.lists.starts[place] : site.lists.starts[place + 1]]
        exact = best_cut(
            table.xlogx, rules, entries, table.zero_codes[place], site.counts, site.sweep
        )
        own_gain = (1 - work.borrowed) * exact.gain
        bin_below = bins.of_level[table.level_starts[place] + exact.below]
        if exact.gain > 0 and (own_gain > gain or 0 <= found.n_left - bin_below <= 1):
            room.ratings.cut[feature] = threshold_code(table, place, exact.below, exact.above)
            gain, left_weight = max(gain, own_gain), exact.left_weight
    return Halves(gain, 0, left_weight, 0)


@inner_kernel
def _write_route(room: Room, n_values: int, held: Array, halves: Halves, known: float) -> None:
    """Values that no row holds join the heavier group."""
    for code in range(n_values):
        room.route[code] = halves.left_weight < known / 2 - EQUAL
    for position in range(len(held)):
        room.route[room.list_codes[held[position]]] = position >= halves.n_left
