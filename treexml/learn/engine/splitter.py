"""The contract between the engine and an algorithm, and the histograms that splitters read.

The engine shows a `Splitter` an `OpenNode`. The splitter records each feature's best split in
`Candidates`, and returns its `Choice` among them.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, Ragged, clear, copy, last_at_most
from treexml.learn.engine.table import MOST_BINNED_VALUES, ROW_BITS, ROW_MASK, Table
from treexml.runtime.jit import inner_kernel, kernel
from treexml.tree import NO_BRANCH
from treexml.tree.routing import Rows

NO_FEATURE = -1

# The status of a candidate, from worst to best.
NO_SPLIT = 0  # The feature offers no split here.
NO_NET_GAIN = 1  # Its best split gains no more than its penalty.
BELOW_MEAN_GAIN = 2  # C4.5 passes over it, whatever its gain ratio.
ELIGIBLE = 3

_BLOCK = 64  # This many rows stay in the processor's nearest cache between two loops.


class Buffers(NamedTuple):
    """Scratch space for a splitter, so that it need not allocate for each feature."""

    left: Array  # float64 [n_statistics]
    right: Array  # float64 [n_statistics]
    histogram: Array  # float64 [most values of a feature, n_statistics]
    codes: Array  # int64 [most values of a feature]: the value of each bin of `histogram`.


class Constraints(NamedTuple):
    """What the user asks of every split, whatever the algorithm."""

    min_rows: float  # The true weight that a branch needs, or 0.
    rows_per_weight: Array  # float64 [n_classes]: undoes the class weights of costs.
    # int64 [n_features]: 1 if the target's mean, or the rate of the second of two classes, must
    # rise with the feature; -1 if it must fall; or else 0.
    directions: Array


class OpenNode(NamedTuple):
    """What a splitter knows about the node to split."""

    weight: float
    statistics: Array  # float64 [n_statistics]
    histogram: Array  # float64 [n_bins, n_statistics]: of all binned features.
    sorted_index: Ragged  # int64: the entries of each indexed feature, missing values first.
    weights: Array  # float64 [n rows here]: by the position that an entry gives.
    targets: Array  # [n rows here]: the class or number, by the same position.
    priors: Array  # float64 [any, n_statistics]: from the parent's `Choice`. Empty at the root.
    parent_feature: int  # The feature that the parent tests, or NO_FEATURE.
    buffers: Buffers
    constraints: Constraints


class Candidates(NamedTuple):
    """The best split of each feature at one node. Where the status is NO_SPLIT, the rest is stale.

    Gains and penalties are per unit of the node's weight. They are in bits or, for a numeric
    target, in the variance of the standardised target.
    """

    status: Array  # int64 [n_features]
    gain: Array  # float64 [n_features]: after the penalty has been subtracted.
    penalty: Array  # float64 [n_features]: for having had many splits to choose from.
    score: Array  # float64 [n_features]: what the splitter maximises.
    cut: Array  # int64 [n_features, 2]: for a number, the codes below and above the cut.
    missing_branch: Array  # int64 [n_features]: the default branch, or NO_BRANCH to share rows.
    routes: Ragged  # int8, by feature: each value's branch. Empty unless values are grouped.


class Choice(NamedTuple):
    feature: int  # That of the winning candidate. NO_FEATURE leaves the node a leaf.
    priors: Array  # float64 [any, n_statistics]: whatever the splitter passes on to the children.


class Splitter(Protocol):
    """A named tuple of an algorithm's settings. The engine is compiled once for each class."""

    @property
    def binary(self) -> bool:
        """Whether a nominal feature is split into two groups, rather than a branch per value."""

    def choose_split(self, table: Table, node: OpenNode, candidates: Candidates) -> Choice:
        """Record the candidates, which arrive as NO_SPLIT, and choose among them.

        This is a kernel, and may be running in several threads at once.
        """


def make_candidates(table: Table, splitter: Splitter) -> Candidates:
    n_features = len(table.features.n_values)
    route_starts = np.zeros(n_features + 1, np.int64)
    if splitter.binary:
        route_starts[1:] = table.features.n_values.cumsum()
    return Candidates(
        status=np.zeros(n_features, np.int64),
        gain=np.zeros(n_features),
        penalty=np.zeros(n_features),
        score=np.zeros(n_features),
        cut=np.zeros((n_features, 2), np.int64),
        missing_branch=np.full(n_features, NO_BRANCH, np.int64),
        routes=Ragged(np.zeros(route_starts[-1], np.int8), route_starts),
    )


@inner_kernel
def record(candidates: Candidates, feature: int, gain: float, penalty: float, score: float) -> None:
    """Mark a feature's candidate as eligible, and store its gain, penalty and score."""
    candidates.status[feature] = ELIGIBLE
    candidates.gain[feature] = gain
    candidates.penalty[feature] = penalty
    candidates.score[feature] = score


@inner_kernel
def true_weight(constraints: Constraints, counts: Array) -> float:
    """Return the weight that class counts would have without costs."""
    weight = 0.0
    for k in range(len(counts)):
        weight += counts[k] * constraints.rows_per_weight[k]
    return weight


@inner_kernel
def has_enough_rows(constraints: Constraints, counts: Array) -> bool:
    least = constraints.min_rows
    return least == 0 or true_weight(constraints, counts) > least - EQUAL


@inner_kernel
def follows_direction(direction: int, low: Array, high: Array) -> bool:
    """Whether the rate of the last class moves as it must, from the counts `low` to `high`."""
    return direction == 0 or direction * (high[-1] * low[0] - low[-1] * high[0]) > 0


@inner_kernel
def write_route(
    route: Array, codes: Array, held: Array, n_left: int, other_branch: int, is_ordered: bool
) -> None:
    """Fill `route` with the branch of each value of a nominal feature that is split in two.

    `held` lists the values that some row holds, as indices into `codes`. The first `n_left` take
    branch 0, and the rest branch 1. Any other value takes `other_branch` or, if the values are
    ordered, the branch of the nearest held value.
    """
    if is_ordered:
        last_left = (codes[held[n_left - 1]] + codes[held[n_left]]) // 2
        for code in range(len(route)):
            route[code] = code > last_left
        return
    for code in range(len(route)):
        route[code] = other_branch
    for position in range(len(held)):
        route[codes[held[position]]] = position >= n_left


@kernel
def make_buffers(table: Table) -> Buffers:
    most_values, n_statistics = MOST_BINNED_VALUES, table.target.n_statistics
    for n_values in table.features.n_values:
        most_values = max(most_values, n_values)
    return Buffers(
        left=np.zeros(n_statistics),
        right=np.zeros(n_statistics),
        histogram=np.zeros((most_values, n_statistics)),
        codes=np.zeros(most_values, np.int64),
    )


@inner_kernel
def add_to_histogram(table: Table, rows: Rows, sign: float, histogram: Array) -> None:
    """Count rows into a histogram or, with a `sign` of -1, out of it.

    The rows lie far apart in memory. So a first loop counts only the first and last feature of a
    block of rows. It is short enough for the processor to fetch many rows at once, which makes the
    whole function twice as fast.
    """
    target, codes, first_bins = table.target, table.binned.by_row, table.binned.first_bins
    indices, weights = rows
    last = len(first_bins) - 1
    if last < 0:
        return
    for start in range(0, len(indices), _BLOCK):
        end = min(start + _BLOCK, len(indices))
        for i in range(start, end):
            row, value, weight = indices[i], target.values[indices[i]], sign * weights[i]
            target.add_row(histogram, first_bins[0] + codes[row, 0], value, weight)
            if last > 0:
                target.add_row(histogram, first_bins[last] + codes[row, last], value, weight)
        for i in range(start, end):
            row, value, weight = indices[i], target.values[indices[i]], sign * weights[i]
            for column in range(1, last):
                target.add_row(histogram, first_bins[column] + codes[row, column], value, weight)


@inner_kernel
def subtract(histogram: Array, other: Array) -> None:
    for bin in range(len(histogram)):
        for k in range(histogram.shape[1]):
            histogram[bin, k] -= other[bin, k]


@inner_kernel
def fill_value_histogram(table: Table, node: OpenNode, feature: int) -> int:
    """Put a nominal feature's statistics per value in `node.buffers`, and return how many.

    `buffers.histogram` gets the statistics and `buffers.codes` the values, in declared order.
    Values that no row holds may be left out.
    """
    column = table.features.column[feature]
    histogram, codes = node.buffers.histogram, node.buffers.codes
    if not table.features.is_indexed[feature]:
        n_values = table.features.n_values[feature]
        for code in range(n_values):
            codes[code] = code
            copy(node.histogram[table.binned.first_bins[column] + code], histogram[code])
        return int(n_values)

    # The first value has no entries, so it starts with all rows and loses those that have one.
    copy(node.statistics, histogram[0])
    last = codes[0] = 0
    entries, starts = node.sorted_index
    for entry in entries[starts[column] : starts[column + 1]]:
        code, position = entry >> ROW_BITS, entry & ROW_MASK
        table.target.add_row(histogram, 0, node.targets[position], -node.weights[position])
        if code > codes[last]:
            last += 1
            codes[last] = code
            clear(histogram[last])
        if code > 0:
            table.target.add_row(histogram, last, node.targets[position], node.weights[position])
    return last + 1


@inner_kernel
def threshold_code(table: Table, feature: int, below: int, above: int) -> int:
    """Return the threshold for a cut between two codes, as C4.5 places it.

    It is the code of the largest value in the whole column that does not exceed the cut's midpoint.
    """
    all_levels, starts = table.indexed.levels
    levels = all_levels[starts[table.features.column[feature]] :]
    low, high = levels[below] / 2, levels[above] / 2  # Their sum might overflow.
    if math.isinf(low) or math.isinf(high):
        return below
    return below + max(0, last_at_most(levels[below:above], low + high))
