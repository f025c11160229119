"""The best way to part a feature's values in two, from values x classes tables."""

import math
import os
from typing import NamedTuple

import numpy as np

from treexml.dataset import Array
from treexml.jit import inner_kernel, kernel
from treexml.learn.criteria import information
from treexml.learn.settings import EQUAL

_TURNS = int(os.environ.get("TURNS", 4))


class Halves(NamedTuple):
    gain: float
    n_left: int  # 0 if there is no way.
    left_weight: float
    n_ways: int  # That part the node's own rows differently.


@inner_kernel
def best_halves(
    evidence: Array, sizes: Array, order: Array, least: float, sides: Array, logs: Array
) -> Halves:
    """The best cut of the values in `order`, with `least` of the weight in `sizes` on each side."""
    left, right, known = sides[0], sides[1], 0.0
    for k in range(len(left)):
        left[k] = right[k] = 0
    for value in order:
        known += sizes[value]
        for k in range(len(left)):
            right[k] += evidence[value, k]
    before, best, moved, n_ways = information(right, logs), Halves(-1.0, 0, 0.0, 0), 0.0, 0
    for position in range(len(order) - 1):
        value = order[position]
        moved += sizes[value]
        for k in range(len(left)):
            left[k] += evidence[value, k]
            right[k] -= evidence[value, k]
        if moved > least and known - moved > least:
            n_ways += sizes[value] > EQUAL
            gain = before - information(left, logs) - information(right, logs)
            if gain > best.gain + EQUAL * known:
                best = Halves(gain, position + 1, moved, 0)
    return Halves(best.gain, best.n_left, best.left_weight, n_ways)


@kernel
def line_up(evidence: Array, values: Array) -> None:
    """Sort `values` along the main axis on which their class shares differ.

    With two classes, the best of all groupings is a cut of this order.
    """
    n_values, n_classes = len(values), evidence.shape[1]
    offsets, sizes, mean = np.zeros((n_values, n_classes)), np.zeros(n_values), np.zeros(n_classes)
    weight = 0.0
    for i in range(n_values):
        for k in range(n_classes):
            sizes[i] += evidence[values[i], k]
            mean[k] += evidence[values[i], k]
        weight += sizes[i]
    farthest, most = 0, 0.0
    for i in range(n_values):
        spread = 0.0
        for k in range(n_classes):
            offsets[i, k] = evidence[values[i], k] / sizes[i] - mean[k] / weight
            spread += sizes[i] * offsets[i, k] * offsets[i, k]
        if spread > most + EQUAL:
            farthest, most = i, spread
    positions = np.zeros(n_values)
    positions[farthest] = 1
    for _ in range(1 + _TURNS * (n_classes > 2)):
        _turn(offsets, sizes, positions, mean)
    given = values.copy()
    for i, ranked in enumerate(np.argsort(positions, kind="mergesort")):
        values[i] = given[ranked]


@inner_kernel
def _turn(offsets: Array, sizes: Array, positions: Array, axis: Array) -> None:
    """One step of power iteration. Rounding keeps equal values in their declared order."""
    length = 1e-100
    for k in range(len(axis)):
        axis[k] = 0
        for i in range(len(sizes)):
            axis[k] += sizes[i] * positions[i] * offsets[i, k]
        length += abs(axis[k])
    for i in range(len(sizes)):
        position = 0.0
        for k in range(len(axis)):
            position += offsets[i, k] * axis[k] / length
        positions[i] = math.floor(position / EQUAL + 0.5)
