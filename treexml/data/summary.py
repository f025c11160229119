"""Histograms of the training columns. A model saves them, to detect drift in later records.

A model is passed on to others, so a bin's edge must not be one person's value, such as the top
salary. Unless many rows share it, it is rounded.
"""

import math
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Dataset
from treexml.runtime import jobs

N_QUANTILES = 5
_MIN_SHARERS = 5  # A value that this many rows hold is nobody's own.
_WEIGHT_DIGITS = 10
# By measure: the units, from the largest, in which a stored value can be round.
_UNITS = {"number": (1,), "time": (3600, 60, 1), "date": (86_400_000, 3_600_000, 60_000, 1000)}
_LARGEST = sys.float_info.max
_DATE_LIMITS = -62_135_596_800_000.0, 253_402_300_799_000.0  # The years 1 to 9999.
_MIN_ROWS_FOR_THREADS = 100_000
_FEW_BINS = 8  # For this many, counting each bin in turn is quicker than `bincount`.


class ColumnSummary(NamedTuple):
    """The training weight in each bin of one column.

    A nominal attribute has one bin per value. A number or date has one bin per quantile, for the
    values that are at most that quantile and above the previous one.
    """

    frequencies: tuple[float, ...]
    missing: float  # The weight of the rows without a value.
    quantiles: tuple[float, ...] = ()  # Ascending. The first and last enclose the finite values.


def summarise_all(data: Dataset, indexes: Iterable[int]) -> dict[int, ColumnSummary]:
    """Summarise the columns at `indexes`. A numeric column without a finite value is left out."""
    weights = None if data.weights.min() == data.weights.max() == 1 else data.weights
    summaries = jobs.map_in_order(
        lambda index: (index, _summarise(data, index, weights)),
        indexes,
        in_threads=len(data) >= _MIN_ROWS_FOR_THREADS,
    )
    return {index: summary for index, summary in summaries if summary}


def _summarise(data: Dataset, index: int, weights: Array | None) -> ColumnSummary | None:
    """Summarise one column. `weights` is None if every row weighs 1."""
    attribute, cells = data.attributes[index], data.array(index)
    if attribute.is_coded:
        return count_in_bins(data, index, ())
    usable = np.isfinite(cells) & (data.weights > 0)
    if not usable.any():
        return None
    numbers = cells[usable]
    exact = _quantiles(numbers, None if weights is None else weights[usable])
    quantiles = (
        quantile if np.count_nonzero(numbers == quantile) >= _MIN_SHARERS else rounded
        for quantile, rounded in zip(exact, _round_quantiles(attribute, exact), strict=True)
    )
    return count_in_bins(data, index, tuple(sorted(quantiles)))


def _quantiles(numbers: Array, weights: Array | None) -> tuple[float, ...]:
    """Return the minimum, followed by the upper edges of four bins for the other values.

    Each bin takes an equal share of the weight that remains. So a value that most rows hold, such
    as 0, uses up only one bin, and the others still describe the rest.
    """
    if weights is None:
        ascending, cumulative = np.sort(numbers), np.arange(1, len(numbers) + 1)
    else:
        order = np.lexsort((weights, numbers))
        ascending, cumulative = numbers[order], np.cumsum(weights[order])
    quantiles = [float(ascending[0])]
    for n_bins_left in range(N_QUANTILES - 1, 1, -1):
        taken = cumulative[np.searchsorted(ascending, quantiles[-1], "right") - 1]
        top = np.searchsorted(cumulative, taken + (cumulative[-1] - taken) / n_bins_left)
        quantiles.append(float(ascending[min(top, len(ascending) - 1)]))
    return *quantiles, float(ascending[-1])


def rounded_range(attribute: Attribute, summary: ColumnSummary) -> tuple[float, float]:
    """Return round numbers that enclose the training values. An older model has the exact ends."""
    quantiles = summary.quantiles
    return (
        _round(attribute, quantiles[0], _half_gap(quantiles[0], quantiles), math.floor),
        _round(attribute, quantiles[-1], _half_gap(quantiles[-1], quantiles), math.ceil),
    )


def _round_quantiles(attribute: Attribute, quantiles: tuple[float, ...]) -> list[float]:
    """Round each quantile by about half the gap to the nearest other one, and the ends outward."""
    rounded = [_round(attribute, q, _half_gap(q, quantiles), round) for q in quantiles]
    for end, outward, to_whole in ((0, -_LARGEST, math.floor), (-1, _LARGEST, math.ceil)):
        # An end moves even if it is round already, as a top salary may well be. Only 0 stays.
        beyond = quantiles[end] and math.nextafter(quantiles[end], outward)
        rounded[end] = _round(attribute, beyond, _half_gap(quantiles[end], quantiles), to_whole)
    return rounded


def _half_gap(value: float, quantiles: tuple[float, ...]) -> float:
    return min((abs(value / 2 - q / 2) for q in quantiles if q != value), default=abs(value))


def _round(
    attribute: Attribute, value: float, by: float, to_whole: Callable[[Decimal], int]
) -> float:
    """Round a value to a multiple of a round step of about `by`, within what its kind can hold."""
    unit = next((unit for unit in _UNITS[attribute.measure] if unit <= by), 1)
    exact = Decimal(repr(value)) / unit
    step = _round_step(Decimal(by) / unit, exact)
    lowest, highest = _DATE_LIMITS if attribute.kind == "date" else (-_LARGEST, _LARGEST)
    return min(max(float(to_whole(exact / step) * step * unit), lowest), highest)


def _round_step(least: Decimal, value: Decimal) -> Decimal:
    """Return the first of 1, 2, 5, 10, 20 and so on, at any scale, that is at least `least`.

    It leaves `value` its first digit, so that records in a far smaller unit stay out of range.
    """
    steps = (Decimal(digit).scaleb(least.adjusted()) for digit in (1, 2, 5, 10))
    return min(next(step for step in steps if step >= least), Decimal(1).scaleb(value.adjusted()))


def assign_bins(numbers: Array, quantiles: tuple[float, ...]) -> Array:
    """Return the bin of each number, or -1 if it is missing. The outer bins are open-ended."""
    bins = np.zeros(len(numbers), np.int8)
    for quantile in quantiles[:-1]:
        bins += numbers > quantile
    bins[np.isnan(numbers)] = -1
    return bins


def count_in_bins(data: Dataset, index: int, quantiles: tuple[float, ...]) -> ColumnSummary:
    """Return a column's summary for the given quantiles. A nominal column has none."""
    bins, n_bins = data.array(index), len(quantiles or data.attributes[index].values)
    bins = assign_bins(bins, quantiles) if quantiles else np.maximum(bins, MISSING)
    if n_bins <= _FEW_BINS and (data.weights == 1).all():
        totals = [float(np.count_nonzero(bins == code)) for code in range(-1, n_bins)]
    else:
        totals = np.bincount(bins.astype(np.intp) + 1, data.weights, n_bins + 1).tolist()
    missing, *frequencies = map(round_weight, totals)
    return ColumnSummary(tuple(frequencies), missing, quantiles)


def round_weight(weight: float) -> float:
    """Round a weight as a model file stores it, so that the order of summation has no effect."""
    return float(f"{weight:.{_WEIGHT_DIGITS}g}")
