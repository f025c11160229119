"""The bins in which a node hands its evidence down: a value of a label, or a range of a number."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.cuts import Sweep
from treexml.learn.nodes import copy
from treexml.learn.table import MOST_TALLIED_VALUES, ROW_BITS, ROW_MASK, Table
from treexml.runtime.jit import inner_kernel

_MOST_RANGES = 32


class Bins(NamedTuple):
    starts: Array  # By feature, into a bins x classes table. A label of many values has no bins.
    tops: Array  # By bin: its highest code.
    of_level: Array  # Beside `Table.levels`: the bin of each number, within its feature.


def make_bins(table: Table) -> Bins:
    tops, of_level = [], np.empty(len(table.levels), np.int8)
    for n_values, place in zip(table.n_values.tolist(), table.place.tolist(), strict=True):
        if n_values:
            tops.append(np.arange(n_values if n_values <= MOST_TALLIED_VALUES else 0))
            continue
        own = of_level[table.level_starts[place] : table.level_starts[place + 1]]
        tops.append(np.arange(len(own)) if len(own) <= _MOST_RANGES else _quantiles(table, place))
        own[:] = np.searchsorted(tops[-1], np.arange(len(own)))
    starts = np.cumsum([0, *map(len, tops)], dtype=np.int64)
    return Bins(starts, np.concatenate([np.empty(0, np.int64), *tops]), of_level)


def _quantiles(table: Table, place: int) -> Array:
    cells = table.cells[table.cell_starts[place] : table.cell_starts[place + 1]]
    sizes = np.bincount(cells[cells >= 0], minlength=max(0, table.zero_codes[place] + 1))
    sizes[max(0, table.zero_codes[place])] += len(table.classes) - len(cells)
    ends = np.cumsum(sizes) * _MOST_RANGES
    return np.unique(np.searchsorted(ends, np.arange(1, _MOST_RANGES + 1) * sizes.sum()))


@inner_kernel
def tally_bins(
    table: Table,
    bins: Bins,
    feature: int,
    entries: Array,
    counts: Array,
    sweep: Sweep,
    tally: Array,
) -> None:
    """Fill in the bins x classes tally of a listed feature."""
    place, is_number = table.place[feature], not table.n_values[feature]
    of_level = bins.of_level[table.level_starts[place] :]
    for index in range(len(tally)):
        for k in range(len(counts)):
            tally[index, k] = 0
    # All rows start among the unlisted zeros. With no such value, that bin ends up empty again.
    zeros = tally[of_level[max(0, table.zero_codes[place])] if is_number else 0]
    copy(counts, zeros)
    for entry in entries:
        code, row = entry >> ROW_BITS, entry & ROW_MASK
        zeros[sweep.classes[row]] -= sweep.weights[row]
        if code >= 0:
            tally[of_level[code] if is_number else code, sweep.classes[row]] += sweep.weights[row]
