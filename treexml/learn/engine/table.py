"""The training rows, laid out for the kernels.

A feature is an attribute that the tree may test. Every cell becomes an integer code: the index of
a nominal value, or the rank of a number among its column's distinct values, which are its levels.
A missing value has a negative code. Each feature is stored in one of two ways:

- A binned feature is nominal and has few values. A node keeps a histogram with a bin per value.
- Any other feature is indexed. A node keeps a sorted index of its cells, which is sorted only once,
  at the root. Zeros (or the first nominal value) have no entry, so sparse data stays sparse.

An attribute whose blanks may mean something gets a second feature, whose two values are "known" and
"missing". To the kernels that is a nominal feature like any other.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.data.roles import Training
from treexml.learn.engine.arrays import Ragged, last_at_most, make_ragged
from treexml.learn.engine.targets import Target, target_to_learn
from treexml.runtime import jobs
from treexml.runtime.jit import inner_kernel
from treexml.tree.routing import Rows

NO_ZERO = -2  # The zero code of a column that holds no zero.
MOST_BINNED_VALUES = 127  # Their codes fit in a byte.

# An entry of a sorted index is `code << ROW_BITS | the row's position among its node's rows`.
ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1

ROWS_FOR_THREADS = 20_000  # Sorting a shorter column takes less time than starting a thread.
_ROWS_IN_CACHE = 2**12  # Codes are transposed in blocks that fit the processor's cache.
_ENTRIES_IN_CACHE = 2**17  # Entries are filtered in such blocks too.
_FEW_ROWS = 1 / 4  # Sorting a smaller share of the rows is quicker than filtering them all.
_NO_ROWS, _NO_LEVELS = np.empty(0, np.int32), np.empty(0)

# It is ordered, so that a split of it always has "known" as its first branch.
_KNOWN_OR_MISSING = Attribute("", "nominal", ("known", "missing"), ordered=True)


class Features(NamedTuple):
    n_values: Array  # int64 [n_features]: 0 for a number.
    is_ordered: Array  # bool [n_features]: whether its nominal values run from least to most.
    has_missing: Array  # bool [n_features]
    is_indexed: Array  # bool [n_features]
    column: Array  # int64 [n_features]: its position among the binned or the indexed features.
    asks_known: Array  # bool [n_features]: whether it says only if its attribute has a value.


class BinnedFeatures(NamedTuple):
    """The features that have a histogram bin for each of their values."""

    by_row: Array  # int8 [n_rows, n_binned]: the codes, laid out for filling histograms.
    by_column: Array  # int8 [n_binned, n_rows]: the same codes, laid out for splitting rows.
    first_bins: Array  # int64 [n_binned]: the bin of value 0. Missing values use the one before.
    n_bins: int


class IndexedFeatures(NamedTuple):
    """The features that have a sorted index. Each `Ragged` holds one array per feature."""

    codes: Ragged  # int32: of every row or, in a sparse column, of `sparse_rows`.
    sparse_rows: Ragged  # int32, ascending: empty for a dense column.
    levels: Ragged  # float64, ascending: the number that each code stands for.
    zero_codes: Array  # int64 [n_indexed]: the code that gets no entries, or NO_ZERO.
    n_entries: Array  # int32 [n_rows]: how many entries each row has in the sorted index.


class Table(NamedTuple):
    target: Target
    weights: Array  # float64 [n_rows]
    features: Features
    binned: BinnedFeatures
    indexed: IndexedFeatures


@inner_kernel
def read_codes(table: Table, feature: int, indices: Array, codes: Array) -> None:
    """Fill `codes` with a feature's codes in the rows at `indices`."""
    column, indexed = table.features.column[feature], table.indexed
    if not table.features.is_indexed[feature]:
        binned = table.binned.by_column[column]
        for i in range(len(indices)):
            codes[i] = binned[indices[i]]
        return
    stored = indexed.codes.items[indexed.codes.starts[column] : indexed.codes.starts[column + 1]]
    if len(stored) == len(table.weights):
        for i in range(len(indices)):
            codes[i] = stored[indices[i]]
        return
    all_rows, starts = indexed.sparse_rows
    stored_rows = all_rows[starts[column] : starts[column + 1]]
    for i in range(len(indices)):
        position = last_at_most(stored_rows, indices[i])
        is_stored = position >= 0 and stored_rows[position] == indices[i]
        codes[i] = stored[position] if is_stored else indexed.zero_codes[column]


class CodedColumn(NamedTuple):
    """One feature's arrays, before they are gathered into `IndexedFeatures`."""

    codes: Array
    sparse_rows: Array
    levels: Array
    zero_code: int
    has_missing: bool


class _NumericColumn(NamedTuple):
    attribute: int
    values: Array  # Those of a sparse column end with one zero, which stands for all the others.
    sparse_rows: Array
    n_stored: int


def code_columns(data: Dataset, attributes: list[int]) -> list[CodedColumn]:
    """Turn the cells of some attributes into codes.

    Short numeric columns of equal length are ranked in one NumPy call, which keeps wide tables
    fast.
    """
    coded: dict[int, CodedColumn] = {}
    by_length: dict[int, list[_NumericColumn]] = defaultdict(list)
    for index in attributes:
        column = data.columns[index]
        values = column.values if isinstance(column, SparseColumn) else column
        n_stored, rows = len(values), _NO_ROWS
        if isinstance(column, SparseColumn) and n_stored < column.length:
            values, rows = np.append(values, 0), column.rows
        if data.attributes[index].is_coded:
            codes = values[:n_stored].astype(np.int32)
            coded[index] = CodedColumn(codes, rows, _NO_LEVELS, 0, MISSING in codes)
        else:
            by_length[len(values)].append(_NumericColumn(index, values, rows, n_stored))
    blocks = []
    for length, columns in by_length.items():
        width = max(1, ROWS_FOR_THREADS // length)
        blocks += [columns[start : start + width] for start in range(0, len(columns), width)]
    are_long = min(by_length, default=0) >= ROWS_FOR_THREADS
    for ranked in jobs.map_in_order(_rank_block, blocks, in_threads=are_long):
        coded |= ranked
    return [coded[index] for index in attributes]


def _rank_block(block: list[_NumericColumn]) -> dict[int, CodedColumn]:
    """Rank numeric columns of equal length, and return them by attribute."""
    numbers = np.array([column.values for column in block], np.float64)  # [n_columns, length]
    is_missing = np.isnan(numbers)
    numbers[is_missing] = np.inf  # NumPy sorts several times as fast without NaN.
    n_columns, length = numbers.shape
    order = numbers.argsort(axis=1) + length * np.arange(n_columns)[:, None]  # Flat positions.
    ascending, n_missing = numbers.ravel()[order], np.count_nonzero(is_missing, axis=1)
    is_level = np.arange(length) < length - n_missing[:, None]
    is_level[:, 1:] &= ascending[:, 1:] != ascending[:, :-1]
    # Each level is now marked at its first cell, so counting the marks gives the ranks.
    ranks = is_level.cumsum(axis=1, dtype=np.int32) - 1
    codes = np.empty_like(ranks)
    codes.ravel()[order] = ranks
    codes[is_missing] = MISSING
    zero_codes = np.where(ascending == 0, ranks, NO_ZERO).max(axis=1).tolist()
    has_missing = (n_missing > 0).tolist()
    return {
        attribute: CodedColumn(
            codes[i, :n_stored], rows, ascending[i][is_level[i]], zero_codes[i], has_missing[i]
        )
        for i, (attribute, _, rows, n_stored) in enumerate(block)
    }


def features_of(training: Training) -> list[int]:
    """Return the attribute that each feature stands for, but for those of `known_features`."""
    attributes = enumerate(training.data.attributes)
    return [i for i, a in attributes if i != training.target and a.is_testable]


def known_features(training: Training, is_compact: bool) -> list[int]:
    """Return the attributes of which a tree may ask whether their value is there.

    Compact may ask it of any column with blanks. The other learners may only of a table's tick
    boxes, which hold one value or none, and which no other split could use.
    """
    data = training.data
    if not (is_compact or data.is_inferred):
        return []
    return [
        index
        for index in features_of(training)
        if 0 < _count_blanks(data, index) < len(data)
        and (is_compact or _has_one_value(data, index))
    ]


def _count_blanks(data: Dataset, index: int) -> int:
    column = data.columns[index]
    cells = column.values if isinstance(column, SparseColumn) else column
    is_coded = data.attributes[index].is_coded
    return int(np.count_nonzero(cells == MISSING if is_coded else np.isnan(cells)))


def _has_one_value(data: Dataset, index: int) -> bool:
    if data.attributes[index].is_coded:
        return len(data.attributes[index].values) == 1
    return bool(np.nanmin(data.array(index)) == np.nanmax(data.array(index)))


def make_table(training: Training, known: Sequence[int] = ()) -> Table:
    """Lay out the features of `features_of`, and after them one for each attribute in `known`."""
    data, indices = _with_known_columns(training.data, known), features_of(training)
    indices += range(len(training.data.attributes), len(data.attributes))
    weights, target = data.weights.astype(np.float64), target_to_learn(data, training.target)
    n_values = np.array([len(data.attributes[i].values) for i in indices], np.int64)
    is_sparse = np.array([isinstance(data.columns[i], SparseColumn) for i in indices], bool)
    is_indexed = (n_values == 0) | (n_values > MOST_BINNED_VALUES) | is_sparse
    binned = _lay_out_binned(data, list(compress(indices, ~is_indexed)), n_values[~is_indexed])
    longest_histogram = max(binned.n_bins, n_values.max(initial=0))
    limits.COUNTS.check(longest_histogram * target.n_statistics, data.source, 1)
    coded = code_columns(data, list(compress(indices, is_indexed)))
    has_missing = np.empty(len(indices), bool)
    has_missing[~is_indexed] = binned.by_column.min(axis=1, initial=0) < 0
    has_missing[is_indexed] = [column.has_missing for column in coded]
    features = Features(
        n_values=n_values,
        is_ordered=np.array([data.attributes[i].ordered for i in indices], bool),
        has_missing=has_missing,
        is_indexed=is_indexed,
        column=np.where(is_indexed, np.cumsum(is_indexed), np.cumsum(~is_indexed)) - 1,
        asks_known=np.array(indices, np.int64) >= len(training.data.attributes),
    )
    return Table(target, weights, features, binned, _lay_out_indexed(coded, len(data)))


def _with_known_columns(data: Dataset, known: Sequence[int]) -> Dataset:
    """Append a column for each attribute in `known`. Its codes are a `KnownSplit`'s branches."""
    columns = [(~data.known(index)).view(np.int8) for index in known]
    attributes = data.attributes + (_KNOWN_OR_MISSING,) * len(known)
    return replace(data, attributes=attributes, columns=(*data.columns, *columns))


def _lay_out_binned(data: Dataset, indices: list[int], n_values: Array) -> BinnedFeatures:
    by_column = np.empty((len(indices), len(data)), np.int8)
    for column, index in zip(by_column, indices, strict=True):
        column[:] = data.array(index)
    by_row = np.empty((len(data), len(indices)), np.int8)
    for start in range(0, len(data), _ROWS_IN_CACHE):
        block = slice(start, start + _ROWS_IN_CACHE)
        by_row[block] = by_column[:, block].copy().T
    bin_ends = np.cumsum(n_values + 1)
    return BinnedFeatures(by_row, by_column, bin_ends - n_values, int(bin_ends.max(initial=0)))


def _lay_out_indexed(columns: list[CodedColumn], n_rows: int) -> IndexedFeatures:
    with_zeros = [column for column in columns if column.zero_code != NO_ZERO]
    n_entries = np.full(n_rows, len(columns) - len(with_zeros), np.int32)
    for column in with_zeros:
        stored_rows = slice(None) if len(column.codes) == n_rows else column.sparse_rows
        n_entries[stored_rows] += column.codes != column.zero_code
    return IndexedFeatures(
        codes=make_ragged([column.codes for column in columns], np.int32),
        sparse_rows=make_ragged([column.sparse_rows for column in columns], np.int32),
        levels=make_ragged([column.levels for column in columns], np.float64),
        zero_codes=np.array([column.zero_code for column in columns], np.int64),
        n_entries=n_entries,
    )


def sort_entries(table: Table) -> Ragged:
    """Return the sorted index of all rows: each indexed feature's entries, in ascending order."""
    indexed, all_rows = table.indexed, np.arange(len(table.weights))
    entries, by_feature, starts = np.empty(indexed.n_entries.sum(), np.int64), [], [0]
    for column, zero_code in enumerate(indexed.zero_codes.tolist()):
        codes = indexed.codes.at(column)
        rows = all_rows if len(codes) == len(all_rows) else indexed.sparse_rows.at(column)
        if zero_code != NO_ZERO:
            has_entry = codes != zero_code
            codes, rows = codes[has_entry], rows[has_entry]
        starts.append(starts[-1] + len(rows))
        by_feature.append(entries[starts[-2] : starts[-1]])
        np.bitwise_or(codes.astype(np.int64) << ROW_BITS, rows, out=by_feature[-1])
    are_long = len(entries) >= ROWS_FOR_THREADS * len(by_feature)
    jobs.map_in_order(np.ndarray.sort, by_feature, in_threads=are_long)
    return Ragged(entries, np.array(starts, np.int64))


def select_entries(table: Table, sorted_index: Ragged, rows: Rows) -> Ragged:
    """Return a new sorted index for some rows, from that of all rows."""
    if len(rows.indices) < _FEW_ROWS * len(table.weights) and is_dense(table):
        return _sort_few_entries(table, rows)
    # By row of the table: its position in `rows`, or -1.
    positions = np.full(len(table.weights), -1, np.int32)
    positions[rows.indices] = np.arange(len(rows.indices))
    selected, n_selected = np.empty(table.indexed.n_entries[rows.indices].sum(), np.int64), 0
    starts = np.zeros(len(sorted_index.starts), np.int64)
    for first in range(0, len(sorted_index.items), _ENTRIES_IN_CACHE):
        entries = sorted_index.items[first : first + _ENTRIES_IN_CACHE]
        new_positions = positions[entries & ROW_MASK]
        kept = np.flatnonzero(new_positions >= 0)
        selected[n_selected:][: len(kept)] = entries[kept] & ~ROW_MASK | new_positions[kept]
        n_selected += len(kept)
        starts += np.searchsorted(kept, sorted_index.starts - first)
    return Ragged(selected, starts)


def is_dense(table: Table) -> bool:
    return len(table.indexed.codes.items) == len(table.weights) * len(table.indexed.zero_codes)


def dense_codes(table: Table, indices: Array) -> Array:
    """Return int32 [n_indexed, n indices]: the codes of some rows of a dense table."""
    shape = len(table.indexed.zero_codes), len(table.weights)
    codes: Array = table.indexed.codes.items.reshape(shape).take(indices, axis=1)
    return codes


def _sort_few_entries(table: Table, rows: Rows) -> Ragged:
    """Make the sorted index of some rows of a dense table, without reading the other rows."""
    zero_codes, codes = table.indexed.zero_codes, dense_codes(table, rows.indices)
    entries = np.sort(codes.astype(np.int64) << ROW_BITS | np.arange(len(rows.indices)), axis=1)
    has_entry = entries >> ROW_BITS != zero_codes[:, None]
    return Ragged(entries[has_entry], np.append(0, has_entry.sum(axis=1).cumsum()))


_HISTOGRAMS_PER_ROW = 2  # A row is counted at the root, and then only in the smaller branches.
_SPLITS_PER_ROW = 1 / 32  # Each split reads every bin. This is typical of everyday tables.


def growth_steps(table: Table) -> float:
    """Estimate how many steps, as `jit` counts them, it takes to grow one tree on all rows.

    Pruning and counting use this estimate too, so that a job's kernels are compiled together.
    """
    n_rows = len(table.weights)
    n_entries, depth = int(table.indexed.n_entries.sum()), math.log2(n_rows + 1)
    counting = _HISTOGRAMS_PER_ROW * table.binned.by_row.size
    rating = _SPLITS_PER_ROW * n_rows * table.binned.n_bins * table.target.n_statistics
    return (n_rows + n_entries) * depth + counting + rating
