"""Rating every feature at a node, and choosing one to split on."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.criteria import rate_branches
from treexml.learn.cuts import Sweep, best_cut, threshold_code
from treexml.learn.nodes import total
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.table import MOST_TALLIED_VALUES, Lists, Table
from treexml.learn.tallies import tally_list
from treexml.runtime.jit import inner_kernel, kernel


class Site(NamedTuple):
    """What is known of the node at hand."""

    sweep: Sweep
    counts: Array  # By class.
    tally: Array
    lists: Lists


class Ratings(NamedTuple):
    """By feature, per unit of the node's weight."""

    gain: Array  # Negative if the feature is no candidate.
    split_information: Array
    cut: Array


class Room(NamedTuple):
    """Arrays that every node uses in turn."""

    ratings: Ratings
    list_tally: Array
    list_codes: Array
    route: Array


def features_in_mean(table: Table) -> Array:
    """Which features' gains make up C4.5's mean gain: not those of many values, unless all are."""
    found: Array = (0.3 * len(table.classes) - table.n_values > EQUAL) | (table.n_values == 0)
    return found if found.any() else ~found


@kernel
def make_room(table: Table) -> Room:
    n_features, n_classes = len(table.n_values), table.n_classes
    most_values = MOST_TALLIED_VALUES
    for n_values in table.n_values:
        most_values = max(most_values, n_values)
    ratings = Ratings(np.zeros(n_features), np.zeros(n_features), np.zeros(n_features, np.int64))
    tally, codes = np.zeros((most_values, n_classes)), np.zeros(most_values, np.int64)
    return Room(ratings, tally, codes, np.zeros(most_values, np.int8))


@inner_kernel
def choose_feature(table: Table, rules: Rules, in_mean: Array, site: Site, room: Room) -> int:
    """The feature, or -1. This leaves a number's cut in `room.ratings`."""
    sweep, counts, tally, lists = site
    ratings, weight = room.ratings, total(counts)
    for feature in range(len(table.n_values)):
        place, n_values = table.place[feature], table.n_values[feature]
        if not table.is_listed[feature]:
            branches = tally[table.slots[place] : table.slots[place] + n_values]
            gain, split = rate_branches(branches, weight, rules.min_leaf, sweep.left, table.xlogx)
        elif lists.starts[place] == lists.starts[place + 1]:
            gain, split = -1.0, 0.0
        else:
            entries = lists.entries[lists.starts[place] : lists.starts[place + 1]]
            if n_values:
                n_used = tally_list(entries, counts, sweep, room.list_tally, room.list_codes)
                branches = room.list_tally[:n_used]
                gain, split = rate_branches(
                    branches, weight, rules.min_leaf, sweep.left, table.xlogx
                )
            else:
                zero_code = table.zero_codes[place]
                cut = best_cut(table.xlogx, rules, entries, zero_code, counts, sweep)
                gain, split = cut.gain, cut.split_information
                if gain >= 0:
                    ratings.cut[feature] = threshold_code(table, place, cut.below, cut.above)
        ratings.gain[feature] = gain / weight
        ratings.split_information[feature] = split / weight
    return _highest_ratio(ratings, in_mean) if rules.by_ratio else _highest_gain(ratings)


@inner_kernel
def _highest_gain(ratings: Ratings) -> int:
    """ID3's choice, or -1."""
    chosen, to_beat = -1, 0.0
    for feature in range(len(ratings.gain)):
        if ratings.gain[feature] >= to_beat:
            chosen, to_beat = feature, ratings.gain[feature] + EQUAL
    return chosen


@inner_kernel
def _highest_ratio(ratings: Ratings, in_mean: Array) -> int:
    """C4.5's choice, or -1: the highest gain ratio among the features of at least mean gain."""
    gains, n_gains = 0.0, 0
    for feature in range(len(in_mean)):
        if in_mean[feature] and ratings.gain[feature] >= 0:
            gains += ratings.gain[feature]
            n_gains += 1
    chosen, best = -1, 0.0
    for feature in range(len(in_mean) if n_gains else 0):
        gain, split = ratings.gain[feature], ratings.split_information[feature]
        if gain >= gains / n_gains - 0.001 and split > 0 and gain / split > best + EQUAL:
            chosen, best = feature, gain / split
    return chosen
