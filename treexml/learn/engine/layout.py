"""Laying a data set out as a `Table`, and sorting its listed features."""

from itertools import compress

import numpy as np

from treexml import limits
from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.data.roles import Training
from treexml.learn.engine.arrays import Ragged, ragged
from treexml.learn.engine.coding import ROWS_FOR_THREADS, CodedColumn, coded_columns
from treexml.learn.engine.table import (
    MOST_TALLIED_VALUES,
    NO_ZERO,
    ROW_BITS,
    ROW_MASK,
    Features,
    Listed,
    Table,
    Tallied,
)
from treexml.learn.engine.targets import ClassTarget, Target, standardised
from treexml.runtime import cores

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
