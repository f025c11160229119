"""Information gain, split information and penalties, which the algorithms build their splitters on.

Every quantity here is in bits times weight. In that form those of a split's branches add up.
"""

import math
from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.data.entropy import BITS_PER_NAT, information, xlogx
from treexml.learn.engine.arrays import EQUAL, clear, copy, last_at_most, total
from treexml.learn.engine.splitter import (
    OpenNode,
    fill_value_histogram,
    follows_direction,
    has_enough_rows,
)
from treexml.learn.engine.table import NO_ZERO, ROW_BITS, ROW_MASK, Table
from treexml.runtime.jit import inner_kernel

NO_GAIN = -1.0  # The gain of a feature that allows no split.
MISSING_BRANCH_PENALTY = 4.0  # The bits that a default branch must gain over sharing the rows.
_SAFE_DIVISOR = 1e-3  # A smaller weight may be mostly rounding error.
_LONG_RUN = 24  # More rows of one value than this are quicker to move as a block.
_N_SUMS = 4


class MultiwayGain(NamedTuple):
    gain: float  # Over the rows whose value is known.
    split_information: float  # With the unknown weight as one more branch.


@inner_kernel
def binary_split_information(weight: float, known: float, left: float) -> float:
    """Return the split information of two branches, with the unknown weight as a third."""
    return xlogx(weight) - xlogx(weight - known) - (xlogx(left) + xlogx(known - left))


@inner_kernel
def multiway_gain(table: Table, node: OpenNode, feature: int, min_leaf: float) -> MultiwayGain:
    """Rate the split of a nominal feature into a branch per value.

    The gain is NO_GAIN unless at least two branches hold a weight of `min_leaf`, and enough rows.
    """
    column = table.features.column[feature]
    if not table.features.is_indexed[feature]:
        first_bin = table.binned.first_bins[column]
        branches = node.histogram[first_bin : first_bin + table.features.n_values[feature]]
    elif node.sorted_index.starts[column] < node.sorted_index.starts[column + 1]:
        branches = node.buffers.histogram[: fill_value_histogram(table, node, feature)]
    else:
        return MultiwayGain(NO_GAIN, 0.0)
    return _gain_of_branches(node, branches, min_leaf)


@inner_kernel
def _gain_of_branches(node: OpenNode, branches: Array, min_leaf: float) -> MultiwayGain:
    """Rate the branches in float64 [n_branches, n_classes]."""
    weight, known = node.weight, node.buffers.left
    n_branches, n_classes = branches.shape
    least, n_large = max(min_leaf - EQUAL, EQUAL), 0
    for branch in range(n_branches):
        if total(branches[branch]) > least and has_enough_rows(node.constraints, branches[branch]):
            n_large += 1
    if n_large < 2:
        return MultiwayGain(NO_GAIN, 0.0)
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
    return MultiwayGain(gain if gain >= EQUAL else 0.0, split)


class Cut(NamedTuple):
    gain: float  # NO_GAIN if no cut is allowed.
    n_cuts: int  # How many cuts were allowed.
    known_weight: float
    left_weight: float
    below: int  # The codes of the node's rows on either side of the cut.
    above: int


@inner_kernel
def known_weight(node: OpenNode, column: int) -> float:
    """Return the weight of the rows whose value of an indexed feature is not missing."""
    entries, starts = node.sorted_index
    weight = node.weight
    for entry in entries[starts[column] : starts[column + 1]]:
        if entry >= 0:
            break
        weight -= node.weights[entry & ROW_MASK]
    return weight


@inner_kernel
def best_cut(table: Table, node: OpenNode, feature: int, min_side: float) -> Cut:
    """Find the cut of a number with the best gain, and the lowest such cut on a tie.

    A cut must leave a weight of `min_side` on each side. One pass over the sorted index moves the
    rows from the right side to the left one by one. A long run of one value moves all at once, and
    so do the zeros, which have no entries.

    It overwrites `node.buffers`, but for the codes.

    Logarithms are slow, so they are taken only where the gain could be a new best. Moving weight w
    of one class raises the gain by at most w log r, where r is that class's share of the left side
    over its share of the right, after the move; and log r <= r - 1. `ceiling` adds those bounds up.
    """
    column, direction = table.features.column[feature], node.constraints.directions[feature]
    weights, classes, zero_code = node.weights, node.targets, table.indexed.zero_codes[column]
    left, right = node.buffers.left, node.buffers.right
    entries = node.sorted_index.items[
        node.sorted_index.starts[column] : node.sorted_index.starts[column + 1]
    ]
    if len(entries) == len(weights):
        zero_code = NO_ZERO
    clear(left)
    copy(node.statistics, right)
    i = 0
    while i < len(entries) and entries[i] < 0:
        right[classes[entries[i] & ROW_MASK]] -= weights[entries[i] & ROW_MASK]
        i += 1
    # The rows with a missing value are now out, and all the others are on the right.
    before, known, least = information(right), total(right), max(min_side - EQUAL, EQUAL)

    best, best_weight, below, above = NO_GAIN, 0.0, 0, 0
    to_beat, ceiling, moved, previous, n_cuts = NO_GAIN, math.inf, 0.0, -1, 0
    while i < len(entries) or zero_code != NO_ZERO:
        code = entries[i] >> ROW_BITS if i < len(entries) else zero_code
        at_zeros = 0 <= zero_code <= code
        if at_zeros:
            code = zero_code
        if moved > least and known - moved > least:
            n_cuts += code != previous  # An `if` on this alone would be hard to predict.
            if (
                ceiling > to_beat
                and code != previous
                and follows_direction(direction, left, right)
                and has_enough_rows(node.constraints, left)
                and has_enough_rows(node.constraints, right)
            ):
                gain = ceiling = before - information(left) - information(right)
                if gain > to_beat:
                    best, best_weight, below, above = max(gain, 0.0), moved, previous, code
                    to_beat = gain + EQUAL * node.weight
        previous = code
        if at_zeros:
            _move_block(node, entries[i:], True)
            ceiling, moved, zero_code = math.inf, total(left), NO_ZERO
            continue
        if i + _LONG_RUN < len(entries) and entries[i + _LONG_RUN] >> ROW_BITS == code:
            end = i + 1 + last_at_most(entries[i:], code << ROW_BITS | ROW_MASK)
            _move_block(node, entries[i:end], False)
            ceiling, moved, i = math.inf, total(left), end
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
def _move_block(node: OpenNode, entries: Array, is_complement: bool) -> None:
    """Move the rows of `entries` from the right side to the left, or else all the other rows there.

    Adding to a sum has to wait for the addition before. So the rows take turns among several sums,
    which is twice as fast.
    """
    left, right, sums, _ = node.buffers
    for turn in range(_N_SUMS):
        clear(sums[turn])
    for i in range(len(entries)):
        position = entries[i] & ROW_MASK
        sums[i % _N_SUMS, node.targets[position]] += node.weights[position]
    for k in range(len(left)):
        count = total(sums[:_N_SUMS, k])
        left[k] += right[k] - count if is_complement else count
        right[k] = count if is_complement else right[k] - count


@inner_kernel
def cut_penalty(n_cuts: int) -> float:
    """Return the bits that it takes to name one of `n_cuts` cuts, which C4.5 takes off the gain."""
    return math.log(n_cuts) * BITS_PER_NAT


@inner_kernel
def grouping_penalty(n_values: int, is_ordered: bool) -> float:
    """Return the bits that it takes to name one grouping of two or more values into two groups.

    Ordered values have n - 1 groupings, and unordered ones 2^(n - 1) - 1.
    """
    if is_ordered:
        return math.log(n_values - 1) * BITS_PER_NAT
    return n_values - 1 + math.log(1 - 0.5 ** float(n_values - 1)) * BITS_PER_NAT
