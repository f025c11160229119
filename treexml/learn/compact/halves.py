"""The best way to part a feature's values in two, from values x classes tables."""

import math
from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.data.entropy import information
from treexml.learn.engine.arrays import EQUAL, sort_by, total
from treexml.runtime.jit import inner_kernel


class Halves(NamedTuple):
    gain: float
    n_left: int  # 0 if there is no way.
    left_weight: float
    n_ways: int  # That part the node's own rows differently.


@inner_kernel
def best_halves(evidence: Array, sizes: Array, order: Array, least: float, sides: Array) -> Halves:
    """The best cut of the values in `order`, with `least` of the weight in `sizes` on each side."""
    left, right, known = sides[0], sides[1], 0.0
    for k in range(len(left)):
        left[k] = right[k] = 0
    for value in order:
        known += sizes[value]
        for k in range(len(left)):
            right[k] += evidence[value, k]
    before, best, moved, n_ways = information(right), Halves(-1.0, 0, 0.0, 0), 0.0, 0
    for position in range(len(order) - 1):
        value = order[position]
        moved += sizes[value]
        for k in range(len(left)):
            left[k] += evidence[value, k]
            right[k] -= evidence[value, k]
        if moved > least and known - moved > least:
            n_ways += sizes[value] > EQUAL
            gain = before - information(left) - information(right)
            if gain > best.gain + EQUAL * known:
                best = Halves(gain, position + 1, moved, 0)
    return Halves(best.gain, best.n_left, best.left_weight, n_ways)


@inner_kernel
def line_up(evidence: Array, values: Array, sides: Array, positions: Array) -> None:
    """Sort `values` by their class shares, along the axis from the mean to the one that stands out.

    With two classes, the best of all groupings is a cut of this order.
    """
    mean, axis = sides[0], sides[1]
    for k in range(len(mean)):
        mean[k] = axis[k] = 0
        for value in values:
            mean[k] += evidence[value, k]
    weight, most, length = total(mean), 0.0, 1.0
    for value in values:
        size, square = total(evidence[value]), 0.0
        for k in range(len(mean)):
            offset = evidence[value, k] / size - mean[k] / weight
            square += offset * offset
        if size * square > most + EQUAL:
            most, length = size * square, math.sqrt(square)
            for k in range(len(mean)):
                axis[k] = evidence[value, k] / size - mean[k] / weight
    for value in values:
        position = 0.0
        for k in range(len(mean)):
            position += evidence[value, k] * axis[k]
        # Rounding keeps values with equal shares in their declared order.
        positions[value] = math.floor(position / total(evidence[value]) / length / EQUAL + 0.5)
    sort_by(values, positions)
