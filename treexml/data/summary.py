"""A short account of a column's training values, against which later records can be compared."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.runtime import cores

N_QUANTILES = 5
_WEIGHT_DIGITS = 10
_ROWS_FOR_THREADS = 100_000
_FEW_VALUES = 8  # Up to here, counting each value in turn is quicker than `bincount`.


class Summary(NamedTuple):
    """The training weight in each bin of a column.

    A nominal attribute has a bin per value. A number or date has one per quantile, which holds
    the values up to it and above the quantile before.
    """

    frequencies: tuple[float, ...]
    missing: float
    quantiles: tuple[float, ...] = ()  # Of the finite values, from the least to the greatest.


def rounded_weight(weight: float) -> float:
    """As a model file holds it, so that the order in which rows were added up does not show."""
    return float(f"{weight:.{_WEIGHT_DIGITS}g}")


def summarise_all(data: Dataset, indexes: Iterable[int]) -> dict[int, Summary]:
    """The summaries of some columns. One of numbers that has no finite value gets none."""
    weights = None if data.weights.min() == data.weights.max() == 1 else data.weights
    summaries = cores.mapped(
        lambda index: (index, _summarise(data, index, weights)),
        indexes,
        in_threads=len(data) >= _ROWS_FOR_THREADS,
    )
    return {index: summary for index, summary in summaries if summary}


def _summarise(data: Dataset, index: int, weights: Array | None) -> Summary | None:
    attribute, cells = data.attributes[index], data.array(index)
    if attribute.is_coded:
        return _counted(cells, len(attribute.values), weights)
    usable = np.isfinite(cells) & (data.weights > 0)
    if not usable.any():
        return None
    quantiles = _quantiles(cells[usable], None if weights is None else weights[usable])
    summary = _counted(bins_of(cells, quantiles), len(quantiles), weights)
    return summary._replace(quantiles=quantiles)


def bins_of(numbers: Array, quantiles: tuple[float, ...]) -> Array:
    """The bin of each number, or -1 if it is missing. The outer bins are open-ended."""
    bins = np.zeros(len(numbers), np.int8)
    for quantile in quantiles[:-1]:
        bins += numbers > quantile
    bins[np.isnan(numbers)] = -1
    return bins


def _quantiles(numbers: Array, weights: Array | None) -> tuple[float, ...]:
    """The least value, and then the top of each of four parts of the others.

    Each part takes an equal share of the weight that is left, so that a value which most rows
    hold, such as 0, leaves the remaining parts to tell of the other values.
    """
    if weights is None:
        ascending, cumulative = np.sort(numbers), np.arange(1, len(numbers) + 1)
    else:
        order = np.lexsort((weights, numbers))
        ascending, cumulative = numbers[order], np.cumsum(weights[order])
    quantiles = [float(ascending[0])]
    for n_parts_left in range(N_QUANTILES - 1, 1, -1):
        taken = cumulative[np.searchsorted(ascending, quantiles[-1], "right") - 1]
        top = np.searchsorted(cumulative, taken + (cumulative[-1] - taken) / n_parts_left)
        quantiles.append(float(ascending[min(top, len(ascending) - 1)]))
    return *quantiles, float(ascending[-1])


def _counted(bins: Array, n_bins: int, weights: Array | None) -> Summary:
    if weights is None and n_bins <= _FEW_VALUES:
        totals = [float(np.count_nonzero(bins == code)) for code in range(-1, n_bins)]
    else:
        totals = np.bincount(bins.astype(np.intp) + 1, weights, n_bins + 1).tolist()
    missing, *frequencies = map(rounded_weight, totals)
    return Summary(tuple(frequencies), missing)
