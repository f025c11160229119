"""The two kinds of target, classes and numbers, and the statistics that sum up rows of each.

Statistics are additive: those of a node are the sum of those of its children.
"""

import math
import sys
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.learn.engine.arrays import EQUAL, total
from treexml.runtime.jit import inner_kernel
from treexml.tree.routing import Rows

WEIGHT, SUM, SUM_OF_SQUARES = range(3)  # The statistics of a number.
_ROUNDING = 1e-12  # A squared error below this fraction of the sum of squares is rounding error.
_NARROW_RANGE = 1e-3  # Differences below this fraction of the numbers lose digits that matter.


class ClassTarget(NamedTuple):
    """The statistics are the weight of each class, also called the counts."""

    values: Array  # int16 [n_rows]: the class.
    n_statistics: int

    @inner_kernel
    def add_row(self, statistics: Array, index: int, value: int, weight: float) -> None:
        """Count one row into `statistics[index]`."""
        statistics[index, value] += weight

    @inner_kernel
    def weight_of(self, statistics: Array) -> float:
        return total(statistics)

    @inner_kernel
    def is_impure(self, statistics: Array) -> bool:
        return errors(statistics) >= EQUAL


class NumberTarget(NamedTuple):
    """The statistics are WEIGHT, SUM and SUM_OF_SQUARES of the `values`."""

    values: Array  # float64 [n_rows]: the true number is centre + scale x value.
    centre: float
    scale: float
    n_statistics: int = 3

    @inner_kernel
    def add_row(self, statistics: Array, index: int, value: float, weight: float) -> None:
        statistics[index, WEIGHT] += weight
        statistics[index, SUM] += weight * value
        statistics[index, SUM_OF_SQUARES] += weight * value * value

    @inner_kernel
    def weight_of(self, statistics: Array) -> float:
        return float(statistics[WEIGHT])

    @inner_kernel
    def is_impure(self, statistics: Array) -> bool:
        return bool(squared_error(statistics) > _ROUNDING * statistics[SUM_OF_SQUARES])


Target = ClassTarget | NumberTarget


def target_to_learn(data: Dataset, index: int) -> Target:
    """Return the target for a column. No wild number pulls harder than the usual ones can."""
    if n_classes := len(data.attributes[index].values):
        return make_target(data.array(index), data.weights, n_classes)
    from treexml.data.outliers import limit_wild_values

    return make_target(limit_wild_values(data, index), data.weights, 0)


def make_target(values: Array, weights: Array, n_classes: int) -> Target:
    """Return the target for a column of classes or, if `n_classes` is 0, of numbers."""
    if n_classes:
        fits = n_classes <= np.iinfo(np.int16).max  # Always so in learning, but not in a recount.
        return ClassTarget(values.astype(np.int16) if fits else values, n_classes)
    return _standardise(values, weights)


@inner_kernel
def add_rows(target: Target, rows: Rows, statistics: Array, index: int) -> None:
    """Count `rows` into `statistics[index]`."""
    indices, weights = rows
    for i in range(len(indices)):
        target.add_row(statistics, index, target.values[indices[i]], weights[i])


def _standardise(numbers: Array, weights: Array) -> NumberTarget:
    """Return a target that holds `numbers` scaled to a variance of 1.

    That way no sum depends on their unit or offset. They are centred on the median, because a mean
    that outliers had pulled away would cost all the other numbers their precision.
    """
    middle = len(numbers) // 2
    centre = float(np.partition(numbers, middle)[middle])
    offsets = _remove_noise(numbers - centre, float(np.abs(numbers).max()))
    widest = float(np.abs(offsets).max()) or 1.0
    offsets /= widest  # Their squares might overflow otherwise.
    mean = np.average(offsets, weights=weights)
    deviation = float(np.sqrt(np.average((offsets - mean) ** 2, weights=weights))) or 1.0
    return NumberTarget(offsets / deviation, centre, widest * deviation)


def _remove_noise(offsets: Array, magnitude: float) -> Array:
    """Round off the binary representation error in small differences between large numbers.

    Prices near 1e9 that differ by cents then give the same offsets as the cents alone would.
    """
    decimals = sys.float_info.dig - 1 - math.floor(math.log10(magnitude or 1))
    is_narrow = np.abs(offsets).max() < _NARROW_RANGE * magnitude
    if not is_narrow or abs(decimals) > sys.float_info.max_10_exp:
        return offsets
    rounded = offsets.round(decimals)
    return rounded if len(np.unique(rounded)) == len(np.unique(offsets)) else offsets


@inner_kernel
def errors(counts: Array) -> float:
    """Return the weight of the rows outside the largest class."""
    weight = largest = 0.0
    for count in counts:
        weight += count
        largest = max(largest, count)
    return weight - largest


@inner_kernel
def squared_error(statistics: Array) -> float:
    """Return the weighted sum of squared differences from the mean."""
    if statistics[WEIGHT] <= 0:
        return 0.0
    mean = statistics[SUM] / statistics[WEIGHT]
    return float(statistics[SUM_OF_SQUARES] - mean * statistics[SUM])
