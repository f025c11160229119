"""What a tree is to predict, and the *statistics* that sum up a set of rows.

Statistics add: those of a node are the sum of those of its children.
"""

import math
import sys
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, total
from treexml.runtime.jit import inner_kernel

WEIGHT, SUM, SUM_OF_SQUARES = range(3)  # The statistics of a number.
_ROUNDING = 1e-12  # A smaller part of a sum of squares is what rounding has left of nothing.
_DWARFED = 1e-3  # Differences below this part of a number have lost digits that matter.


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


def standardised(numbers: Array, weights: Array) -> NumberTarget:
    """The numbers with a variance of 1, so that no sum depends on their unit or offset.

    They are centred on the median: a mean that outliers had pulled away would cost all the others
    their precision.
    """
    middle = len(numbers) // 2
    centre = float(np.partition(numbers, middle)[middle])
    offsets = _without_noise(numbers - centre, float(np.abs(numbers).max()))
    widest = float(np.abs(offsets).max()) or 1.0
    offsets /= widest  # Their squares might overflow otherwise.
    mean = np.average(offsets, weights=weights)
    deviation = float(np.sqrt(np.average((offsets - mean) ** 2, weights=weights))) or 1.0
    return NumberTarget(offsets / deviation, centre, widest * deviation)


def _without_noise(offsets: Array, magnitude: float) -> Array:
    """Round off what only the binary form of numbers this large has put into their differences.

    Then cents on top of a thousand million are just what they would be on top of nothing.
    """
    decimals = sys.float_info.dig - 1 - math.floor(math.log10(magnitude or 1))
    is_dwarfed = np.abs(offsets).max() < _DWARFED * magnitude
    if not is_dwarfed or abs(decimals) > sys.float_info.max_10_exp:
        return offsets
    rounded = offsets.round(decimals)
    return rounded if len(np.unique(rounded)) == len(np.unique(offsets)) else offsets


@inner_kernel
def errors(counts: Array) -> float:
    """The weight outside the largest class."""
    weight = largest = 0.0
    for count in counts:
        weight += count
        largest = max(largest, count)
    return weight - largest


@inner_kernel
def squared_error(statistics: Array) -> float:
    """The weighted sum of squares about the mean."""
    if statistics[WEIGHT] <= 0:
        return 0.0
    mean = statistics[SUM] / statistics[WEIGHT]
    return float(statistics[SUM_OF_SQUARES] - mean * statistics[SUM])
