"""The best cut of a numeric feature, in one pass over its sorted list."""

import math
from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.learn.criteria import BITS_PER_NAT, information, split_in_two
from treexml.learn.nodes import copy, total
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.table import ROW_BITS, ROW_MASK, Table, last_at_most
from treexml.runtime.jit import inner_kernel


class Sweep(NamedTuple):
    """The node's rows by position, and room to work in."""

    weights: Array
    classes: Array
    left: Array  # By class.
    right: Array


class Cut(NamedTuple):
    gain: float  # -1 if there is no cut.
    split_information: float
    left_weight: float
    below: int  # The codes on either side.
    above: int


@inner_kernel
def best_cut(
    logs: Array,
    rules: Rules,
    entries: Array,
    zero_code: int,
    counts: Array,
    sweep: Sweep,
) -> Cut:
    """The lowest cut with the best gain, at a node with these class `counts`."""
    left, right = sweep.left, sweep.right
    weight, n_rows = total(counts), len(sweep.weights)
    copy(counts, right)
    n_missing = 0
    while n_missing < len(entries) and entries[n_missing] < 0:
        row = entries[n_missing] & ROW_MASK
        right[sweep.classes[row]] -= sweep.weights[row]
        n_missing += 1
    for k in range(len(left)):
        left[k] = 0
    known = total(right)
    least = rules.min_leaf
    if rules.by_ratio:
        least = max(least, min(0.1 * known / len(counts), 25.0))
        if n_rows - n_missing < 2 * least - EQUAL:
            return Cut(-1.0, 0.0, 0.0, 0, 0)

    has_zeros = len(entries) < n_rows
    floor = EQUAL * weight if rules.prices_cuts else -1.0
    gain, n_cuts, weight_below, below, above = _sweep(
        logs, entries[n_missing:], zero_code if has_zeros else -1, sweep, (least, floor, weight)
    )
    if below < 0:
        return Cut(-1.0, 0.0, 0.0, 0, 0)
    if rules.prices_cuts:
        gain -= math.log(n_cuts) * BITS_PER_NAT  # The price of choosing among the cuts.
        if gain <= EQUAL * weight:
            return Cut(-1.0, 0.0, 0.0, 0, 0)
    split = split_in_two(weight, known, weight_below, logs)
    return Cut(max(gain, 0.0), split, weight_below, below, above)


@inner_kernel
def _sweep(
    logs: Array, entries: Array, zero_code: int, sweep: Sweep, bounds: tuple[float, float, float]
) -> tuple[float, int, float, int, int]:
    """Move the rows from right to left. Give the best gain, the number of admissible cuts, and the
    best one's left weight and neighbouring codes.

    Logarithms are taken only where the gain could be a new best. Moving weight w of one class
    raises the gain by at most w log r, where r is that class's share of the left side over its
    share of the right, after the move; and log r <= r - 1. `ceiling` adds those bounds up.
    """
    least, to_beat, weight = bounds
    least = max(least - EQUAL, EQUAL)
    weights, classes, left, right = sweep
    before, known = information(right, logs), total(right)
    best, n_cuts, best_weight, below, above = 0.0, 0, 0.0, -1, -1
    ceiling, moved, previous, i = math.inf, 0.0, -1, 0
    while i < len(entries) or zero_code >= 0:
        code = entries[i] >> ROW_BITS if i < len(entries) else zero_code
        at_zeros = 0 <= zero_code <= code
        if at_zeros:
            code = zero_code
        if code != previous and moved > least and known - moved > least:
            n_cuts += 1
            if ceiling > to_beat:
                ceiling = before - information(left, logs) - information(right, logs)
                if ceiling > to_beat:
                    best, best_weight, below, above = ceiling, moved, previous, code
                    to_beat = best + EQUAL * weight
        previous = code
        if at_zeros:
            _move_zeros(entries[i:], sweep)
            ceiling, moved, zero_code = math.inf, total(left), -1
            continue
        row = entries[i] & ROW_MASK
        k, w = classes[row], weights[row]
        on_left, on_right = left[k] + w, right[k] - w
        left[k], right[k] = on_left, on_right
        moved += w
        if on_right > 1e-3 and moved > 1e-3:
            ceiling += BITS_PER_NAT * w * (on_left * (known - moved) / (on_right * moved) - 1)
        else:
            ceiling = math.inf
        i += 1
    return best, n_cuts, best_weight, below, above


@inner_kernel
def _move_zeros(later: Array, sweep: Sweep) -> None:
    """Move the rows that are not listed: all that is on the right, less the `later` entries."""
    weights, classes, left, right = sweep
    for k in range(len(left)):
        left[k] += right[k]
        right[k] = 0
    for entry in later:
        right[classes[entry & ROW_MASK]] += weights[entry & ROW_MASK]
    for k in range(len(left)):
        left[k] -= right[k]


@inner_kernel
def threshold_code(table: Table, place: int, below: int, above: int) -> int:
    """The code of the largest value in the whole column that does not exceed the midpoint."""
    levels = table.levels[table.level_starts[place] : table.level_starts[place + 1]]
    low, high = levels[below] / 2, levels[above] / 2
    if math.isinf(low) or math.isinf(high):
        return below
    return below + max(0, last_at_most(levels[below:above], low + high))
