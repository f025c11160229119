"""Histograms of the training columns. A model saves them, to detect drift in later records."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.runtime import jobs

N_QUANTILES = 5
_WEIGHT_DIGITS = 10
_MIN_ROWS_FOR_THREADS = 100_000
_FEW_BINS = 8  # For this many, counting each bin in turn is quicker than `bincount`.


class ColumnSummary(NamedTuple):
    """The training weight in each bin of one column.

    A nominal attribute has one bin per value. A number or date has one bin per quantile, for the
    values that are at most that quantile and above the previous one.
    """

    frequencies: tuple[float, ...]
    missing: float  # The weight of the rows without a value.
    quantiles: tuple[float, ...] = ()  # Of the finite values, from the least to the greatest.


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
        return _histogram(cells, len(attribute.values), weights)
    usable = np.isfinite(cells) & (data.weights > 0)
    if not usable.any():
        return None
    quantiles = _quantiles(cells[usable], None if weights is None else weights[usable])
    summary = _histogram(assign_bins(cells, quantiles), len(quantiles), weights)
    return summary._replace(quantiles=quantiles)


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


def assign_bins(numbers: Array, quantiles: tuple[float, ...]) -> Array:
    """Return the bin of each number, or -1 if it is missing. The outer bins are open-ended."""
    bins = np.zeros(len(numbers), np.int8)
    for quantile in quantiles[:-1]:
        bins += numbers > quantile
    bins[np.isnan(numbers)] = -1
    return bins


def _histogram(bins: Array, n_bins: int, weights: Array | None) -> ColumnSummary:
    if weights is None and n_bins <= _FEW_BINS:
        totals = [float(np.count_nonzero(bins == code)) for code in range(-1, n_bins)]
    else:
        totals = np.bincount(bins.astype(np.intp) + 1, weights, n_bins + 1).tolist()
    missing, *frequencies = map(round_weight, totals)
    return ColumnSummary(tuple(frequencies), missing)


def round_weight(weight: float) -> float:
    """Round a weight as a model file stores it, so that the order of summation has no effect."""
    return float(f"{weight:.{_WEIGHT_DIGITS}g}")
