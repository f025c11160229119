"""What passes between the grower and an algorithm's choice of split.

Statistics per nominal value.
"""

from typing import NamedTuple, Protocol

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import Ragged, clear, copy
from treexml.learn.engine.table import MOST_TALLIED_VALUES, ROW_BITS, ROW_MASK, Rows, Table
from treexml.runtime.jit import inner_kernel, kernel

NO_FEATURE = -1


class Buffers(NamedTuple):
    """Memory that a splitter may overwrite, so that it need not allocate for each feature."""

    left: Array  # float64 [n_statistics]
    right: Array  # float64 [n_statistics]
    tally: Array  # float64 [most values of a feature, n_statistics]
    codes: Array  # int64 [most values of a feature]: the value that each row of `tally` is for.


class OpenNode(NamedTuple):
    """What a splitter is told of the node to split."""

    weight: float
    statistics: Array  # float64 [n_statistics]
    tally: Array  # float64 [n_slots, n_statistics]: of the tallied features.
    lists: Ragged  # int64: the sorted entries of each listed feature.
    weights: Array  # float64 [n rows here]: by the position that an entry gives.
    targets: Array  # [n rows here]: the class or number, likewise.
    evidence: Array  # float64 [any, n_statistics]: from the parent's `SplitInfo`; none at the root.
    buffers: Buffers


class SplitInfo(NamedTuple):
    """A number is cut in two. A nominal feature gets two groups, or else a branch per value."""

    feature: int  # NO_FEATURE leaves the node a leaf.
    threshold: int  # For a number: the highest code that takes branch 0.
    route: Array  # int8 [n_values], for two groups: the branch of each value. Otherwise empty.
    evidence: Array  # float64 [any, n_statistics]: whatever the splitter wants the children told.
    missing_branch: int  # EVERY_BRANCH or, in a split in two, the one that missing values take.


class Splitter(Protocol):
    """A named tuple of an algorithm's settings. The grower is compiled once for each class."""

    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        """A kernel. It may be running in several threads at once."""


@kernel
def make_buffers(table: Table) -> Buffers:
    most_values, n_statistics = MOST_TALLIED_VALUES, table.target.n_statistics
    for n_values in table.features.n_values:
        most_values = max(most_values, n_values)
    return Buffers(
        left=np.zeros(n_statistics),
        right=np.zeros(n_statistics),
        tally=np.zeros((most_values, n_statistics)),
        codes=np.zeros(most_values, np.int64),
    )


_BLOCK = 64  # Rows that stay in the processor's nearest cache between two loops.


@inner_kernel
def tally_rows(table: Table, rows: Rows, sign: float, tally: Array) -> None:
    """Count rows into a tally or, with a `sign` of -1, out of it.

    The rows lie far apart in memory. Counting just both ends of some rows first is a loop so short
    that the processor fetches many at once, which makes the whole twice as fast.
    """
    target, codes, slots = table.target, table.tallied.by_row, table.tallied.slots
    indices, weights = rows
    last = len(slots) - 1
    if last < 0:
        return
    for start in range(0, len(indices), _BLOCK):
        end = min(start + _BLOCK, len(indices))
        for i in range(start, end):
            row, value, weight = indices[i], target.values[indices[i]], sign * weights[i]
            target.add_row(tally, slots[0] + codes[row, 0], value, weight)
            if last > 0:
                target.add_row(tally, slots[last] + codes[row, last], value, weight)
        for i in range(start, end):
            row, value, weight = indices[i], target.values[indices[i]], sign * weights[i]
            for column in range(1, last):
                target.add_row(tally, slots[column] + codes[row, column], value, weight)


@inner_kernel
def subtract(tally: Array, part: Array) -> None:
    for slot in range(len(tally)):
        for k in range(tally.shape[1]):
            tally[slot, k] -= part[slot, k]


@inner_kernel
def tally_values(table: Table, node: OpenNode, feature: int) -> int:
    """Fill the first rows of the node's `buffers.tally` and `buffers.codes`, and say how many.

    They are for a nominal feature's values, in declared order. Some that no row holds are left out.
    """
    column, tally, codes = table.features.column[feature], node.buffers.tally, node.buffers.codes
    if not table.features.is_listed[feature]:
        n_values = table.features.n_values[feature]
        for code in range(n_values):
            codes[code] = code
            copy(node.tally[table.tallied.slots[column] + code], tally[code])
        return int(n_values)

    # The first value is never listed: it has whatever rows the list does not.
    copy(node.statistics, tally[0])
    last = codes[0] = 0
    entries, starts = node.lists
    for entry in entries[starts[column] : starts[column + 1]]:
        code, position = entry >> ROW_BITS, entry & ROW_MASK
        table.target.add_row(tally, 0, node.targets[position], -node.weights[position])
        if code > codes[last]:
            last += 1
            codes[last] = code
            clear(tally[last])
        if code > 0:
            table.target.add_row(tally, last, node.targets[position], node.weights[position])
    return last + 1
