"""The best way to part a feature's values in two, by the information gained about the class."""

import math
from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.data.entropy import information
from treexml.learn.compact.evidence import Evidence
from treexml.learn.compact.groups import MISSING_BRANCH_PRICE
from treexml.learn.engine.arrays import EQUAL, clear, copy, sort_by, total
from treexml.learn.engine.information import NO_GAIN
from treexml.learn.engine.nodes import EVERY_BRANCH
from treexml.learn.engine.splitter import OpenNode
from treexml.runtime.jit import inner_kernel


class Halves(NamedTuple):
    gain: float  # In bits times weight, or NO_GAIN.
    n_left: int  # How many of the values take branch 0.
    left_weight: float  # Of the rows whose value is known.
    missing_branch: int
    n_ways: int  # The cuts that part the node's own rows differently.


@inner_kernel
def no_halves() -> Halves:
    return Halves(NO_GAIN, 0, 0.0, EVERY_BRANCH, 1)


@inner_kernel
def best_halves(evidence: Evidence, order: Array, min_leaf: float) -> Halves:
    """The best cut of the values in `order`. Missing values get a branch if that pays its price."""
    has_missing = total(evidence.missing) > 1 - EQUAL
    best = no_halves()
    for branch in range(EVERY_BRANCH, 2 if has_missing else 0):
        found = _sweep(evidence, order, min_leaf, branch)
        if found.gain > best.gain + EQUAL:
            best = found
    return best


@inner_kernel
def _sweep(evidence: Evidence, order: Array, min_leaf: float, missing_branch: int) -> Halves:
    counts, sizes = evidence.counts, evidence.sizes
    left, right, known = evidence.sides[0], evidence.sides[1], 0.0
    clear(left)
    clear(right)
    least_left = least_right = max(min_leaf - EQUAL, EQUAL)
    price = 0.0
    if missing_branch != EVERY_BRANCH:
        copy(evidence.missing, right)
        price = MISSING_BRANCH_PRICE
    for value in order:
        known += sizes[value]
        for k in range(len(left)):
            right[k] += counts[value, k]
    before = information(right) - price
    if missing_branch == 0:
        least_left = max(least_left - total(evidence.missing), EQUAL)
        for k in range(len(left)):
            left[k] += evidence.missing[k]
            right[k] -= evidence.missing[k]
    elif missing_branch == 1:
        least_right = max(least_right - total(evidence.missing), EQUAL)

    best, n_left, left_weight, moved, n_ways = NO_GAIN, 0, 0.0, 0.0, 0
    for position in range(len(order) - 1):
        value = order[position]
        moved += sizes[value]
        for k in range(len(left)):
            left[k] += counts[value, k]
            right[k] -= counts[value, k]
        if moved > least_left and known - moved > least_right:
            n_ways += sizes[value] > EQUAL
            gain = before - information(left) - information(right)
            if gain > best + EQUAL * known:
                best, n_left, left_weight = gain, position + 1, moved
    return Halves(best, n_left, left_weight, missing_branch, max(1, n_ways))


@inner_kernel
def known_against_missing(evidence: Evidence, node: OpenNode, n_held: int, least: float) -> Halves:
    """All the values that some row holds take branch 0, and missing ones branch 1."""
    missing, known_counts = evidence.missing, evidence.sides[0]
    for column, k in enumerate(evidence.present):
        known_counts[column] = node.statistics[k] - missing[column]
    if min(total(missing), total(known_counts)) < max(least, 1.0) - EQUAL:
        return no_halves()
    gain = information(node.statistics) - information(known_counts) - information(missing)
    return Halves(gain - MISSING_BRANCH_PRICE, n_held, total(known_counts), 1, 1)


@inner_kernel
def line_up(evidence: Evidence, values: Array) -> None:
    """Sort `values` by their class shares, along the axis from the mean to the one that stands out.

    With two classes, the best of all groupings is a cut of this order.
    """
    counts, positions = evidence.counts, evidence.positions
    mean, axis = evidence.sides[0], evidence.sides[1]
    for k in range(len(mean)):
        mean[k] = axis[k] = 0
        for value in values:
            mean[k] += counts[value, k]
    weight, most, length = total(mean), 0.0, 1.0
    for value in values:
        size, square = total(counts[value]), 0.0
        for k in range(len(mean)):
            offset = counts[value, k] / size - mean[k] / weight
            square += offset * offset
        if size * square > most + EQUAL:
            most, length = size * square, math.sqrt(square)
            for k in range(len(mean)):
                axis[k] = counts[value, k] / size - mean[k] / weight
    for value in values:
        position = 0.0
        for k in range(len(mean)):
            position += counts[value, k] * axis[k]
        # Rounding keeps values with equal shares in their declared order.
        positions[value] = math.floor(position / total(counts[value]) / length / EQUAL + 0.5)
    sort_by(values, positions)
