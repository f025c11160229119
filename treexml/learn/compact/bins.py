"""The bins in which a node hands its evidence down: a value of a label, or a range of a number."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import clear, copy
from treexml.learn.engine.splitter import OpenNode
from treexml.learn.engine.table import MOST_TALLIED_VALUES, ROW_BITS, ROW_MASK, Table
from treexml.runtime.jit import inner_kernel

_MOST_RANGES = 32


class Bins(NamedTuple):
    starts: Array  # int64 [n_features + 1]: into the bins. A label of many values has none.
    tops: Array  # int64 [n_bins]: the highest code in each.
    of_level: Array  # int8, beside `Listed.levels`: the bin of each number, within its feature.


def make_bins(table: Table) -> Bins:
    features, levels = table.features, table.listed.levels
    tops, of_level = [], np.empty(len(levels.items), np.int8)
    for n_values, column in zip(features.n_values.tolist(), features.column.tolist(), strict=True):
        if n_values:
            tops.append(np.arange(n_values if n_values <= MOST_TALLIED_VALUES else 0))
            continue
        own = of_level[levels.starts[column] : levels.starts[column + 1]]
        tops.append(np.arange(len(own)) if len(own) <= _MOST_RANGES else _quantiles(table, column))
        own[:] = np.searchsorted(tops[-1], np.arange(len(own)))
    starts = np.cumsum([0, *map(len, tops)], dtype=np.int64)
    return Bins(starts, np.concatenate([np.empty(0, np.int64), *tops]), of_level)


def _quantiles(table: Table, column: int) -> Array:
    codes, zero_code = table.listed.codes.at(column), table.listed.zero_codes[column]
    sizes = np.bincount(codes[codes >= 0], minlength=max(0, zero_code + 1))
    sizes[max(0, zero_code)] += len(table.weights) - len(codes)
    ends = np.cumsum(sizes) * _MOST_RANGES
    return np.unique(np.searchsorted(ends, np.arange(1, _MOST_RANGES + 1) * sizes.sum()))


@inner_kernel
def tally_bins(table: Table, bins: Bins, node: OpenNode, feature: int, tally: Array) -> None:
    """Fill in the bins x classes tally of a listed feature."""
    column, is_number = table.features.column[feature], not table.features.n_values[feature]
    of_level = bins.of_level[table.listed.levels.starts[column] :]
    for index in range(len(tally)):
        clear(tally[index])
    # All rows start among the unlisted zeros. With no such value, that bin ends up empty again.
    zeros = tally[of_level[max(0, table.listed.zero_codes[column])] if is_number else 0]
    copy(node.statistics, zeros)
    entries, starts = node.lists
    for entry in entries[starts[column] : starts[column + 1]]:
        code, position = entry >> ROW_BITS, entry & ROW_MASK
        k, weight = node.targets[position], node.weights[position]
        zeros[k] -= weight
        if code >= 0:
            tally[of_level[code] if is_number else code, k] += weight
