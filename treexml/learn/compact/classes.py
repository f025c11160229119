"""The compact learner's splitter for classes.

Every split is binary, and pays a penalty for the number of splits it was chosen from. A small node
has too few rows to choose well. So each node passes priors, P(bin given class) for each feature,
to its children, which blend the counts that these predict with their own.
"""

import math
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.entropy import information
from treexml.learn.engine.arrays import EQUAL, clear, copy, sort_by, total
from treexml.learn.engine.information import (
    MISSING_BRANCH_PENALTY,
    NO_GAIN,
    best_cut,
    binary_split_information,
    cut_penalty,
    grouping_penalty,
)
from treexml.learn.engine.splitter import (
    NO_FEATURE,
    Candidates,
    Choice,
    OpenNode,
    fill_value_histogram,
    follows_direction,
    record,
    true_weight,
    write_route,
)
from treexml.learn.engine.table import MOST_BINNED_VALUES, ROW_BITS, ROW_MASK, Table
from treexml.runtime.jit import inner_kernel, kernel
from treexml.tree import NO_BRANCH

_MOST_RANGES = 32  # The priors of a number have at most this many bins.
_PRIOR_WEIGHT = 100.0  # In the blended counts, the priors weigh as much as this many rows.
_INHERITED_WEIGHT = 3.0  # In the priors that a node passes on, they weigh this much per class.

# The score is the gain over a power of the split information. The power is this in the smallest
# nodes, where peeling off a pure part is safest. It falls to 0 in the largest, where even splits
# keep the tree small.
_SPLIT_POWER = 0.7


class PriorBins(NamedTuple):
    """The bins of the priors: one per value of a nominal feature, or per range of a number."""

    # A nominal feature with more than MOST_BINNED_VALUES values gets no bins.
    starts: Array  # int64 [n_features + 1]: each feature's first bin.
    tops: Array  # int64 [n_bins]: the highest code in each bin.
    of_level: Array  # int8, like `IndexedFeatures.levels`: each level's bin within its feature.


def make_prior_bins(table: Table) -> PriorBins:
    features, levels = table.features, table.indexed.levels
    tops, of_level = [], np.empty(len(levels.items), np.int8)
    for n_values, column in zip(features.n_values.tolist(), features.column.tolist(), strict=True):
        if n_values:
            tops.append(np.arange(n_values if n_values <= MOST_BINNED_VALUES else 0))
            continue
        level_bins = of_level[levels.starts[column] : levels.starts[column + 1]]
        tops.append(
            np.arange(len(level_bins))
            if len(level_bins) <= _MOST_RANGES
            else _quantiles(table, column)
        )
        level_bins[:] = np.searchsorted(tops[-1], np.arange(len(level_bins)))
    starts = np.cumsum([0, *map(len, tops)], dtype=np.int64)
    return PriorBins(starts, np.concatenate([np.empty(0, np.int64), *tops]), of_level)


def _quantiles(table: Table, column: int) -> Array:
    """Return the highest code in each of a number's ranges, which hold about equally many rows."""
    codes, zero_code = table.indexed.codes.at(column), table.indexed.zero_codes[column]
    sizes = np.bincount(codes[codes >= 0], minlength=max(0, zero_code + 1))
    sizes[max(0, zero_code)] += len(table.weights) - len(codes)
    ends = np.cumsum(sizes) * _MOST_RANGES
    return np.unique(np.searchsorted(ends, np.arange(1, _MOST_RANGES + 1) * sizes.sum()))


class _Blend(NamedTuple):
    """A node's working arrays. Those from `counts` on are overwritten for each feature.

    "Values" are a feature's bins or, for a nominal feature that has none, its values.
    """

    present: Array  # int64 [n_present]: the classes that the node holds.
    prior_share: float  # The fraction of `counts` that comes from the priors.
    inherited_weight: float  # What the priors weigh, per class, in `child_priors`.
    child_priors: Array  # float64 [n_bins, n_classes]: P(bin given class), for the children.
    counts: Array  # float64 [most values, n_present]: the node's counts, blended with the priors.
    missing: Array  # float64 [n_present]: the counts of the rows whose value is missing.
    sizes: Array  # float64 [most values]: the weight of the node's rows.
    true_sizes: Array  # float64 [most values]: the same without costs, if there is a `min_rows`.
    order: Array  # int64 [most values]: the values that some row holds.
    positions: Array  # float64 [most values]: the keys by which `order` is sorted.
    sides: Array  # float64 [2, n_present]: scratch space.


class _Limits(NamedTuple):
    """Which cuts of one feature are allowed at one node, and what their penalties weigh."""

    min_leaf: float
    repetition: float
    min_rows: float  # This and `direction` are as in `Constraints`.
    node_rows: float  # The node's true weight.
    direction: int


class _BinarySplit(NamedTuple):
    gain: float  # In bits times weight, after the penalty. NO_GAIN if there is no split.
    penalty: float
    n_left: int  # How many of the values take branch 0.
    left_weight: float  # Of the rows whose value is known.
    missing_branch: int
    n_cuts: int  # How many of the allowed cuts divide the node's rows differently.


class CompactSplitter(NamedTuple):
    min_leaf: float
    repetition: float  # This many rows count as one, against the penalties and the priors.
    bins: PriorBins
    binary: bool = True

    @kernel
    def choose_split(self, table: Table, node: OpenNode, candidates: Candidates) -> Choice:
        blend = _make_blend(self, node)
        return Choice(_rate_features(self, table, node, blend, candidates), blend.child_priors)


@kernel
def _make_blend(splitter: CompactSplitter, node: OpenNode) -> _Blend:
    n_classes, most_values = len(node.statistics), len(node.buffers.codes)
    present, n_present = np.empty(n_classes, np.int64), 0
    for k in range(n_classes):
        if node.statistics[k] > 0:
            present[n_present] = k
            n_present += 1
    return _Blend(
        present=present[:n_present],
        prior_share=_PRIOR_WEIGHT / (_PRIOR_WEIGHT + node.weight / splitter.repetition),
        inherited_weight=_INHERITED_WEIGHT * splitter.repetition,
        child_priors=np.empty((len(splitter.bins.tops), n_classes)),
        counts=np.empty((most_values, n_present)),
        missing=np.empty(n_present),
        sizes=np.empty(most_values),
        true_sizes=np.zeros(most_values),
        order=np.empty(most_values, np.int64),
        positions=np.empty(most_values),
        sides=np.empty((2, n_present)),
    )


@inner_kernel
def _rate_features(
    splitter: CompactSplitter, table: Table, node: OpenNode, blend: _Blend, candidates: Candidates
) -> int:
    """Record the candidates, and return the first feature with the highest score."""
    bins, features = splitter.bins, table.features
    routes, route_starts = candidates.routes
    chosen, best, constraints = NO_FEATURE, 0.0, node.constraints
    min_rows, node_rows = constraints.min_rows, true_weight(constraints, node.statistics)
    for feature in range(len(features.n_values)):
        n_values, is_ordered = features.n_values[feature], features.is_ordered[feature]
        histogram = node.buffers.histogram[: _fill_histogram(table, bins, node, feature)]
        n_held = _list_held_values(node, histogram, blend)
        if n_held == 0 or (n_held == 1 and n_values):
            continue  # It cannot split any node below either, so it needs no priors.
        _blend_counts(node, feature, histogram, bins, blend)
        direction = constraints.directions[feature]
        limits = _Limits(splitter.min_leaf, splitter.repetition, min_rows, node_rows, direction)
        if n_values:
            split = _best_grouping(limits, node, blend, n_held, is_ordered)
            if features.asks_known[feature]:
                split = _penalise(split, limits.repetition * MISSING_BRANCH_PENALTY)
        else:
            split, below, above = _best_number_cut(bins, limits, table, node, feature, blend)
            candidates.cut[feature, 0], candidates.cut[feature, 1] = below, above
        if split.gain <= EQUAL * node.weight:
            continue
        known = total(blend.sizes[: len(histogram)])
        score = _score(split, node.weight, known, blend.prior_share)
        record(candidates, feature, split.gain / node.weight, split.penalty / node.weight, score)
        candidates.missing_branch[feature] = split.missing_branch
        if n_values:
            other = int(split.left_weight < known / 2 - EQUAL)  # Unheld values join the heavier.
            route = routes[route_starts[feature] : route_starts[feature + 1]]
            write_route(
                route, node.buffers.codes, blend.order[:n_held], split.n_left, other, is_ordered
            )
        if score > best + EQUAL:
            chosen, best = feature, score
    return chosen


@inner_kernel
def _score(split: _BinarySplit, weight: float, known: float, prior_share: float) -> float:
    """Return the gain per unit of weight, over a power of the split information."""
    placed = known if split.missing_branch == NO_BRANCH else weight
    left = split.left_weight + (weight - known if split.missing_branch == 0 else 0.0)
    split_information = max(binary_split_information(weight, placed, left) / weight, EQUAL)
    return float(split.gain / weight / split_information ** (_SPLIT_POWER * prior_share))


@inner_kernel
def _fill_histogram(table: Table, bins: PriorBins, node: OpenNode, feature: int) -> int:
    """Do as `fill_value_histogram`, but by the bins of the priors where the feature has those."""
    column, n_bins = table.features.column[feature], bins.starts[feature + 1] - bins.starts[feature]
    is_indexed = table.features.is_indexed[feature]
    if is_indexed and node.sorted_index.starts[column] == node.sorted_index.starts[column + 1]:
        return 0
    if not (is_indexed and n_bins):
        return fill_value_histogram(table, node, feature) if table.features.n_values[feature] else 0
    for index in range(n_bins):
        node.buffers.codes[index] = index
    _fill_bin_histogram(table, bins, node, feature, node.buffers.histogram[:n_bins])
    return int(n_bins)


@inner_kernel
def _fill_bin_histogram(
    table: Table, bins: PriorBins, node: OpenNode, feature: int, histogram: Array
) -> None:
    """Fill float64 [n_bins, n_classes] with the counts of an indexed feature."""
    column, is_number = table.features.column[feature], not table.features.n_values[feature]
    of_level = bins.of_level[table.indexed.levels.starts[column] :]
    for index in range(len(histogram)):
        clear(histogram[index])
    # All rows start in the bin of the zeros, which have no entries. Each entry moves its row out.
    zeros = histogram[of_level[max(0, table.indexed.zero_codes[column])] if is_number else 0]
    copy(node.statistics, zeros)
    entries, starts = node.sorted_index
    for entry in entries[starts[column] : starts[column + 1]]:
        code, position = entry >> ROW_BITS, entry & ROW_MASK
        k, weight = node.targets[position], node.weights[position]
        zeros[k] -= weight
        if code >= 0:
            histogram[of_level[code] if is_number else code, k] += weight


@inner_kernel
def _list_held_values(node: OpenNode, histogram: Array, blend: _Blend) -> int:
    """Fill in the sizes and the order of `blend`, and return how many values some row holds."""
    n_held = 0
    for value in range(len(histogram)):
        size = 0.0
        for k in blend.present:
            size += histogram[value, k]
        blend.sizes[value] = size
        if node.constraints.min_rows:
            blend.true_sizes[value] = true_weight(node.constraints, histogram[value])
        if size > EQUAL:
            blend.order[n_held] = value
            n_held += 1
    return n_held


@inner_kernel
def _blend_counts(
    node: OpenNode, feature: int, histogram: Array, bins: PriorBins, blend: _Blend
) -> None:
    """Fill in `blend.counts`, `blend.missing` and the feature's bins of `blend.child_priors`."""
    first_bin, end_bin = bins.starts[feature], bins.starts[feature + 1]
    priors, child_priors = node.priors[first_bin:end_bin], blend.child_priors[first_bin:end_bin]
    # The parent's split has changed the distribution of its own feature, so that prior is void.
    has_priors = len(priors) > 0 and feature != node.parent_feature
    for column, k in enumerate(blend.present):
        known = 0.0
        for value in range(len(histogram)):
            known += histogram[value, k]
        blend.missing[column] = max(node.statistics[k] - known, 0.0)
        for value in range(len(histogram)):
            count = histogram[value, k]
            if has_priors:
                prior = priors[value, k]
            else:
                prior = (count + EQUAL / len(histogram)) / (known + EQUAL)
            blend.counts[value, column] = count + blend.prior_share * (prior * known - count)
            if len(child_priors):
                smoothed_count = count + blend.inherited_weight * prior
                child_priors[value, k] = smoothed_count / (known + blend.inherited_weight)


@inner_kernel
def _best_grouping(
    limits: _Limits, node: OpenNode, blend: _Blend, n_held: int, is_ordered: bool
) -> _BinarySplit:
    """Find the best two groups of a nominal feature's values. This sorts `blend.order`."""
    penalty, order = limits.repetition * grouping_penalty(n_held, is_ordered), blend.order[:n_held]
    if n_held > 2 and penalty > information(node.statistics):
        return _no_split()  # No grouping could gain that much.
    if n_held > 2 and not is_ordered:
        _sort_by_class_shares(blend, order)
    return _penalise(_best_binary_split(blend, order, limits), penalty)


@inner_kernel
def _best_number_cut(
    bins: PriorBins, limits: _Limits, table: Table, node: OpenNode, feature: int, blend: _Blend
) -> tuple[_BinarySplit, int, int]:
    """Find the best cut of a number, and return it with the codes below and above it.

    The blended counts give the best cut between bins. If bins hold several numbers, the node's own
    rows give the best exact cut too. That one is taken if it is next to the first, or gains more.
    """
    column = table.features.column[feature]
    tops = bins.tops[bins.starts[feature] : bins.starts[feature + 1]]
    split = _best_binary_split(blend, node.buffers.codes[: len(tops)], limits)
    gain, penalty, n_left, left_weight, missing_branch, n_cuts = _penalise(
        split, limits.repetition * cut_penalty(split.n_cuts)
    )
    below = above = tops[n_left - 1]  # With equal codes, the threshold is that very code.
    if len(tops) <= tops[-1]:  # Some bin holds several numbers.
        exact = best_cut(table, node, feature, limits.min_leaf)
        exact_penalty = limits.repetition * cut_penalty(max(1, exact.n_cuts))
        exact_gain, own_share = exact.gain - exact_penalty, 1 - blend.prior_share
        bin_below = bins.of_level[table.indexed.levels.starts[column] + exact.below]
        is_near, is_better = 0 <= n_left - bin_below <= 1, own_share * exact_gain > gain
        if exact_gain > EQUAL * node.weight and (is_better or is_near):
            below, above, left_weight = exact.below, exact.above, exact.left_weight
            if is_better:
                gain, penalty = own_share * exact_gain, own_share * exact_penalty
            if not is_near:
                missing_branch = NO_BRANCH
    return _BinarySplit(gain, penalty, n_left, left_weight, missing_branch, n_cuts), below, above


@inner_kernel
def _penalise(split: _BinarySplit, added: float) -> _BinarySplit:
    gain, penalty, n_left, left_weight, missing_branch, n_cuts = split
    return _BinarySplit(gain - added, penalty + added, n_left, left_weight, missing_branch, n_cuts)


@inner_kernel
def _no_split() -> _BinarySplit:
    return _BinarySplit(NO_GAIN, 0.0, 0, 0.0, NO_BRANCH, 1)


@inner_kernel
def _best_binary_split(blend: _Blend, order: Array, limits: _Limits) -> _BinarySplit:
    """Find the best cut of the values in `order`, with a default branch if one pays off."""
    has_missing = total(blend.missing) > 1 - EQUAL
    best = _no_split()
    for branch in range(NO_BRANCH, 2 if has_missing else 0):
        split = _sweep(blend, order, limits, branch)
        if split.gain > best.gain + EQUAL:
            best = split
    return best


@inner_kernel
def _sweep(blend: _Blend, order: Array, limits: _Limits, missing_branch: int) -> _BinarySplit:
    """Find the best cut of the values in `order`, when missing values take `missing_branch`."""
    counts, sizes = blend.counts, blend.sizes
    left, right, known = blend.sides[0], blend.sides[1], 0.0
    clear(left)
    clear(right)
    least_left = least_right = max(limits.min_leaf - EQUAL, EQUAL)
    penalty = left_rows = right_rows = 0.0
    if missing_branch != NO_BRANCH:
        copy(blend.missing, right)
        penalty = limits.repetition * MISSING_BRANCH_PENALTY
    for value in order:
        known += sizes[value]
        right_rows += blend.true_sizes[value]
        for k in range(len(left)):
            right[k] += counts[value, k]
    before = information(right) - penalty
    if missing_branch == 0:
        least_left = max(least_left - total(blend.missing), EQUAL)
        left_rows = limits.node_rows - right_rows
        for k in range(len(left)):
            left[k] += blend.missing[k]
            right[k] -= blend.missing[k]
    elif missing_branch == 1:
        least_right = max(least_right - total(blend.missing), EQUAL)
        right_rows = limits.node_rows

    best, n_left, left_weight, moved, n_cuts = NO_GAIN, 0, 0.0, 0.0, 0
    for position in range(len(order) - 1):
        value = order[position]
        moved += sizes[value]
        left_rows += blend.true_sizes[value]
        right_rows -= blend.true_sizes[value]
        for k in range(len(left)):
            left[k] += counts[value, k]
            right[k] -= counts[value, k]
        has_rows = limits.min_rows == 0 or min(left_rows, right_rows) > limits.min_rows - EQUAL
        if moved > least_left and known - moved > least_right and has_rows:
            n_cuts += sizes[value] > EQUAL
            gain = before - information(left) - information(right)
            if gain > best + EQUAL * known and follows_direction(limits.direction, left, right):
                best, n_left, left_weight = gain, position + 1, moved
    return _BinarySplit(best, penalty, n_left, left_weight, missing_branch, max(1, n_cuts))


@inner_kernel
def _sort_by_class_shares(blend: _Blend, values: Array) -> None:
    """Sort `values` by where their class shares lie along one axis.

    The axis runs from the mean shares to those of the value that stands out most. With two classes,
    the best of all groupings is a cut of this order.
    """
    counts, positions = blend.counts, blend.positions
    mean, axis = blend.sides[0], blend.sides[1]
    for k in range(len(mean)):
        mean[k] = axis[k] = 0
        for value in values:
            mean[k] += counts[value, k]
    weight, most, length = total(mean), 0.0, 1.0  # Of the value that stands out most so far.
    for value in values:
        size, square = total(counts[value]), 0.0
        for k in range(len(mean)):
            offset = counts[value, k] / size - mean[k] / weight
            square += offset * offset
        if size * square > most + EQUAL:
            most, length = size * square, math.sqrt(square)
            for k in range(len(mean)):
                axis[k] = counts[value, k] / size - mean[k] / weight
    for value in values:
        position = 0.0
        for k in range(len(mean)):
            position += counts[value, k] * axis[k]
        # Rounding keeps values with equal shares in their declared order.
        positions[value] = math.floor(position / total(counts[value]) / length / EQUAL + 0.5)
    sort_by(values, positions)
