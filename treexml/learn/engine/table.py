"""The training rows, as the kernels read them. `layout.py` makes the table.

Every cell is an integer *code*: the index of a nominal value, or the rank of a number among its
column's distinct values. A missing value is negative. A feature is held in one of two ways.

Tallied: a nominal feature with few values. A node keeps its statistics per value.
Listed: any other. A node keeps its cells in code order, sorted once at the root. Cells that hold
zero (or the first nominal value) are not listed, so sparse data stays sparse.

Laying a data set out as a `Table`, and sorting its listed features.

Turning the cells of listed features into codes.
"""

from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING
from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.data.roles import Training
from treexml.learn.engine.arrays import Ragged, last_at_most, ragged
from treexml.learn.engine.targets import ClassTarget, Target, standardised
from treexml.runtime import cores
from treexml.runtime.jit import inner_kernel

NO_ZERO = -2  # The zero code of a column that holds no zero.
MOST_TALLIED_VALUES = 127  # Their codes fit in a byte.

# An *entry* of a sorted list is `code << ROW_BITS | the row's position in its node`.
ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1


class Features(NamedTuple):
    n_values: Array  # int64 [n_features]: 0 for a number.
    is_ordered: Array  # bool [n_features]: whether its nominal values run from least to most.
    has_missing: Array  # bool [n_features]
    is_listed: Array  # bool [n_features]
    column: Array  # int64 [n_features]: its position among the tallied features, or the listed.


class Tallied(NamedTuple):
    """A node's *tally* has a *slot* of statistics for each value of each of these features."""

    by_row: Array  # int8 [n_rows, n_tallied]: the codes, to tally.
    by_column: Array  # int8 [n_tallied, n_rows]: the same, to split.
    slots: Array  # int64 [n_tallied]: the slot of value 0. Missing values have the one before.
    n_slots: int


class Listed(NamedTuple):
    codes: Ragged  # int32: of every row or, in a sparse column, of `sparse_rows`.
    sparse_rows: Ragged  # int32, ascending: empty for a dense column.
    levels: Ragged  # float64, ascending: the number that each code stands for.
    zero_codes: Array  # int64 [n_listed]: the code that is not listed, or NO_ZERO.
    n_entries: Array  # int32 [n_rows]: in how many lists each row stands.


class Table(NamedTuple):
    target: Target
    weights: Array  # float64 [n_rows]
    features: Features
    tallied: Tallied
    listed: Listed


class Rows(NamedTuple):
    """Some of a table's rows. One that a missing value has sent several ways weighs less."""

    indices: Array  # int32 [n]
    weights: Array  # float64 [n]


def rows_where(table: Table, chosen: Array | bool = True) -> Rows:
    indices = np.flatnonzero(np.broadcast_to(chosen, len(table.weights)))
    return Rows(indices.astype(np.int32), table.weights[indices])


@inner_kernel
def add_rows(target: Target, rows: Rows, statistics: Array, index: int) -> None:
    """Count `rows` into `statistics[index]`."""
    indices, weights = rows
    for i in range(len(indices)):
        target.add_row(statistics, index, target.values[indices[i]], weights[i])


@inner_kernel
def read_codes(table: Table, feature: int, indices: Array, codes: Array) -> None:
    """Fill `codes` with what a feature holds in the rows at `indices`."""
    column, listed = table.features.column[feature], table.listed
    if not table.features.is_listed[feature]:
        tallied = table.tallied.by_column[column]
        for i in range(len(indices)):
            codes[i] = tallied[indices[i]]
        return
    stored = listed.codes.items[listed.codes.starts[column] : listed.codes.starts[column + 1]]
    if len(stored) == len(table.weights):
        for i in range(len(indices)):
            codes[i] = stored[indices[i]]
        return
    all_rows, starts = listed.sparse_rows
    stored_rows = all_rows[starts[column] : starts[column + 1]]
    for i in range(len(indices)):
        found = last_at_most(stored_rows, indices[i])
        is_stored = found >= 0 and stored_rows[found] == indices[i]
        codes[i] = stored[found] if is_stored else listed.zero_codes[column]


ROWS_FOR_THREADS = 20_000  # A shorter column is sorted before a thread has started.
_NO_ROWS, _NO_LEVELS = np.empty(0, np.int32), np.empty(0)


class CodedColumn(NamedTuple):
    """One feature's part of `Listed`."""

    codes: Array
    sparse_rows: Array
    levels: Array
    zero_code: int
    has_missing: bool


class _Numbers(NamedTuple):
    attribute: int
    values: Array  # Those of a sparse column end with one zero, which stands for all the others.
    sparse_rows: Array
    n_stored: int


def coded_columns(data: Dataset, attributes: list[int]) -> list[CodedColumn]:
    """Short columns of one length are ranked together, which is what a wide table needs."""
    found: dict[int, CodedColumn] = {}
    by_length: dict[int, list[_Numbers]] = defaultdict(list)
    for index in attributes:
        column = data.columns[index]
        values = column.values if isinstance(column, SparseColumn) else column
        n_stored, rows = len(values), _NO_ROWS
        if isinstance(column, SparseColumn) and n_stored < column.length:
            values, rows = np.append(values, 0), column.rows
        if data.attributes[index].is_coded:
            codes = values[:n_stored].astype(np.int32)
            found[index] = CodedColumn(codes, rows, _NO_LEVELS, 0, MISSING in codes)
        else:
            by_length[len(values)].append(_Numbers(index, values, rows, n_stored))
    blocks = []
    for length, columns in by_length.items():
        width = max(1, ROWS_FOR_THREADS // length)
        blocks += [columns[start : start + width] for start in range(0, len(columns), width)]
    are_long = min(by_length, default=0) >= ROWS_FOR_THREADS
    for ranked in cores.mapped(_ranked, blocks, in_threads=are_long):
        found |= ranked
    return [found[index] for index in attributes]


def _ranked(block: list[_Numbers]) -> dict[int, CodedColumn]:
    numbers = np.array([column.values for column in block], np.float64)  # [n_columns, length]
    is_missing = np.isnan(numbers)
    numbers[is_missing] = np.inf  # NumPy sorts several times as fast without NaN.
    n_columns, length = numbers.shape
    order = numbers.argsort(axis=1) + length * np.arange(n_columns)[:, None]  # Into all the cells.
    ascending, n_missing = numbers.ravel()[order], np.count_nonzero(is_missing, axis=1)
    is_level = np.arange(length) < length - n_missing[:, None]
    is_level[:, 1:] &= ascending[:, 1:] != ascending[:, :-1]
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


_ROWS_IN_CACHE = 2**12


def features_of(training: Training) -> list[int]:
    """The attribute that each feature stands for."""
    attributes = enumerate(training.data.attributes)
    return [i for i, a in attributes if i != training.target and a.is_testable]


def make_table(training: Training) -> Table:
    data, indices = training.data, features_of(training)
    weights = data.weights.astype(np.float64)
    target = _target(training, weights)
    n_values = np.array([len(data.attributes[i].values) for i in indices], np.int64)
    is_sparse = np.array([isinstance(data.columns[i], SparseColumn) for i in indices], bool)
    is_listed = (n_values == 0) | (n_values > MOST_TALLIED_VALUES) | is_sparse
    tallied = _tallied(data, list(compress(indices, ~is_listed)), n_values[~is_listed])
    longest_tally = max(tallied.n_slots, n_values.max(initial=0))
    limits.COUNTS.check(longest_tally * target.n_statistics, data.source, 1)
    coded = coded_columns(data, list(compress(indices, is_listed)))
    has_missing = np.empty(len(indices), bool)
    has_missing[~is_listed] = tallied.by_column.min(axis=1, initial=0) < 0
    has_missing[is_listed] = [column.has_missing for column in coded]
    features = Features(
        n_values=n_values,
        is_ordered=np.array([data.attributes[i].ordered for i in indices], bool),
        has_missing=has_missing,
        is_listed=is_listed,
        column=np.where(is_listed, np.cumsum(is_listed), np.cumsum(~is_listed)) - 1,
    )
    return Table(target, weights, features, tallied, _listed(coded, len(data)))


def _target(training: Training, weights: Array) -> Target:
    attribute = training.data.attributes[training.target]
    values = training.data.array(training.target)
    if attribute.is_coded:
        return ClassTarget(values.astype(np.int16), len(attribute.values))
    return standardised(values, weights)


def _tallied(data: Dataset, indices: list[int], n_values: Array) -> Tallied:
    by_column = np.empty((len(indices), len(data)), np.int8)
    for column, index in zip(by_column, indices, strict=True):
        column[:] = data.array(index)
    by_row = np.empty((len(data), len(indices)), np.int8)
    for start in range(0, len(data), _ROWS_IN_CACHE):
        block = slice(start, start + _ROWS_IN_CACHE)
        by_row[block] = by_column[:, block].copy().T
    slot_ends = np.cumsum(n_values + 1)
    return Tallied(by_row, by_column, slot_ends - n_values, int(slot_ends.max(initial=0)))


def _listed(columns: list[CodedColumn], n_rows: int) -> Listed:
    with_zeros = [column for column in columns if column.zero_code != NO_ZERO]
    n_entries = np.full(n_rows, len(columns) - len(with_zeros), np.int32)
    for column in with_zeros:
        stored_rows = slice(None) if len(column.codes) == n_rows else column.sparse_rows
        n_entries[stored_rows] += column.codes != column.zero_code
    return Listed(
        codes=ragged([column.codes for column in columns], np.int32),
        sparse_rows=ragged([column.sparse_rows for column in columns], np.int32),
        levels=ragged([column.levels for column in columns], np.float64),
        zero_codes=np.array([column.zero_code for column in columns], np.int64),
        n_entries=n_entries,
    )


def sorted_lists(table: Table) -> Ragged:
    """For each listed feature, the entries of all the table's rows in ascending order."""
    listed, all_rows = table.listed, np.arange(len(table.weights))
    items, lists, starts = np.empty(listed.n_entries.sum(), np.int64), [], [0]
    for column, zero_code in enumerate(listed.zero_codes.tolist()):
        codes = listed.codes.at(column)
        rows = all_rows if len(codes) == len(all_rows) else listed.sparse_rows.at(column)
        if zero_code != NO_ZERO:
            is_listed = codes != zero_code
            codes, rows = codes[is_listed], rows[is_listed]
        starts.append(starts[-1] + len(rows))
        lists.append(items[starts[-2] : starts[-1]])
        np.bitwise_or(codes.astype(np.int64) << ROW_BITS, rows, out=lists[-1])
    cores.mapped(np.ndarray.sort, lists, in_threads=len(items) >= ROWS_FOR_THREADS * len(lists))
    return Ragged(items, np.array(starts, np.int64))


def lists_where(lists: Ragged, chosen: Array) -> Ragged:
    """A copy of all rows' sorted lists, for `rows_where(table, chosen)`."""
    is_kept = chosen[lists.items & ROW_MASK]
    entries = lists.items[is_kept]
    entries -= np.cumsum(~chosen)[entries & ROW_MASK]
    return Ragged(entries, np.append(0, np.cumsum(is_kept))[lists.starts])
