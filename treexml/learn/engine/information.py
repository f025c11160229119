"""Information gain and split information, in bits times weight, for every learner of classes.

The cut of a numeric feature with the best information gain, in one pass over its sorted list.
"""

import math
from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.data.entropy import BITS_PER_NAT, information, xlogx
from treexml.learn.engine.arrays import EQUAL, clear, copy, last_at_most, total
from treexml.learn.engine.splitter import OpenNode, tally_values
from treexml.learn.engine.table import NO_ZERO, ROW_BITS, ROW_MASK, Table
from treexml.runtime.jit import inner_kernel

NO_GAIN = -1.0  # The gain of a feature that allows no split.


class Rating(NamedTuple):
    gain: float  # Over the rows whose value is known.
    split_information: float  # With the unknown weight as one more branch.


@inner_kernel
def split_in_two(weight: float, known: float, left: float) -> float:
    """The split information of two branches, with the unknown weight as a third."""
    return xlogx(weight) - xlogx(weight - known) - (xlogx(left) + xlogx(known - left))


@inner_kernel
def rate_values(table: Table, node: OpenNode, feature: int, min_leaf: float) -> Rating:
    """Rate a branch per value of a nominal feature. Two of them must hold `min_leaf`."""
    column = table.features.column[feature]
    if not table.features.is_listed[feature]:
        first_slot = table.tallied.slots[column]
        branches = node.tally[first_slot : first_slot + table.features.n_values[feature]]
    elif node.lists.starts[column] < node.lists.starts[column + 1]:
        branches = node.buffers.tally[: tally_values(table, node, feature)]
    else:
        return Rating(NO_GAIN, 0.0)
    return _rate_branches(branches, node.weight, min_leaf, node.buffers.left)


@inner_kernel
def _rate_branches(branches: Array, weight: float, min_leaf: float, known: Array) -> Rating:
    n_branches, n_classes = branches.shape
    least, n_large = max(min_leaf - EQUAL, EQUAL), 0
    for branch in range(n_branches):
        if total(branches[branch]) > least:
            n_large += 1
    if n_large < 2:
        return Rating(NO_GAIN, 0.0)
    clear(known)
    cell_terms = branch_terms = 0.0
    for branch in range(n_branches):
        size = 0.0
        for k in range(n_classes):
            count = branches[branch, k]
            size += count
            known[k] += count
            cell_terms += xlogx(count)
        branch_terms += xlogx(size)
    gain = information(known) - branch_terms + cell_terms
    split = xlogx(weight) - branch_terms - xlogx(weight - total(known))
    return Rating(gain if gain >= EQUAL else 0.0, split)


_SAFE_DIVISOR = 1e-3  # A smaller weight may be mostly rounding error.


class Cut(NamedTuple):
    gain: float  # In bits times weight, or NO_GAIN.
    n_cuts: int  # How many there were to choose from.
    known_weight: float
    left_weight: float
    below: int  # The codes of the node's rows on either side of the cut.
    above: int


@inner_kernel
def known_weight(node: OpenNode, column: int) -> float:
    """The weight of the rows whose value in a listed feature is not missing."""
    entries, starts = node.lists
    weight = node.weight
    for entry in entries[starts[column] : starts[column + 1]]:
        if entry >= 0:
            break
        weight -= node.weights[entry & ROW_MASK]
    return weight


@inner_kernel
def best_cut(node: OpenNode, column: int, zero_code: int, min_side: float) -> Cut:
    """The lowest cut with the best gain, of those that leave `min_side` on each side.

    The rows move from right to left, one by one, but for the unlisted zeros, which move at once.
    Logarithms are taken only where the gain could be a new best. Moving weight w of one class
    raises the gain by at most w log r, where r is that class's share of the left side over its
    share of the right, after the move; and log r <= r - 1. `ceiling` adds those bounds up.
    """
    weights, classes = node.weights, node.targets
    left, right = node.buffers.left, node.buffers.right
    entries = node.lists.items[node.lists.starts[column] : node.lists.starts[column + 1]]
    if len(entries) == len(weights):
        zero_code = NO_ZERO
    clear(left)
    copy(node.statistics, right)
    i = 0
    while i < len(entries) and entries[i] < 0:
        right[classes[entries[i] & ROW_MASK]] -= weights[entries[i] & ROW_MASK]
        i += 1
    before, known, least = information(right), total(right), max(min_side - EQUAL, EQUAL)

    best, best_weight, below, above = NO_GAIN, 0.0, 0, 0
    to_beat, ceiling, moved, previous, n_cuts = NO_GAIN, math.inf, 0.0, -1, 0
    while i < len(entries) or zero_code != NO_ZERO:
        code = entries[i] >> ROW_BITS if i < len(entries) else zero_code
        at_zeros = 0 <= zero_code <= code
        if at_zeros:
            code = zero_code
        if code != previous and moved > least and known - moved > least:
            n_cuts += 1
            if ceiling > to_beat:
                gain = ceiling = before - information(left) - information(right)
                if gain > to_beat:
                    best, best_weight, below, above = max(gain, 0.0), moved, previous, code
                    to_beat = gain + EQUAL * node.weight
        previous = code
        if at_zeros:
            _move_zeros(entries[i:], weights, classes, left, right)
            ceiling, moved, zero_code = math.inf, total(left), NO_ZERO
            continue
        position = entries[i] & ROW_MASK
        k, weight = classes[position], weights[position]
        on_left, on_right = left[k] + weight, right[k] - weight
        left[k], right[k] = on_left, on_right
        moved += weight
        if on_right > _SAFE_DIVISOR and moved > _SAFE_DIVISOR:
            ratio = on_left * (known - moved) / (on_right * moved)
            ceiling += BITS_PER_NAT * weight * (ratio - 1)
        else:
            ceiling = math.inf
        i += 1
    return Cut(best, n_cuts, known, best_weight, below, above)


@inner_kernel
def _move_zeros(later: Array, weights: Array, classes: Array, left: Array, right: Array) -> None:
    """Move the rows that are not listed: all that is on the right, less the `later` entries."""
    for k in range(len(left)):
        left[k] += right[k]
        right[k] = 0
    for entry in later:
        right[classes[entry & ROW_MASK]] += weights[entry & ROW_MASK]
    for k in range(len(left)):
        left[k] -= right[k]


@inner_kernel
def cut_price(n_cuts: int) -> float:
    """The bits that it takes to name one of a number's cuts, which C4.5 takes off its gain."""
    return math.log(n_cuts) * BITS_PER_NAT


@inner_kernel
def threshold_code(table: Table, feature: int, below: int, above: int) -> int:
    """The code of the largest value in the whole column that does not exceed the midpoint."""
    all_levels, starts = table.listed.levels
    levels = all_levels[starts[table.features.column[feature]] :]
    low, high = levels[below] / 2, levels[above] / 2
    if math.isinf(low) or math.isinf(high):
        return below
    return below + max(0, last_at_most(levels[below:above], low + high))
