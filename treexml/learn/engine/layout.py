"""Laying a data set out as a `Table`, and sorting its listed features."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, Dataset, SparseColumn
from treexml.data.roles import Training
from treexml.learn.engine.arrays import Ragged, ragged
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

_ROWS_FOR_THREADS = 20_000  # A shorter column is sorted before a thread has started.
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
    coded = cores.mapped(
        lambda index: _coded(data.attributes[index], data.columns[index], len(data)),
        compress(indices, is_listed),
        in_threads=len(data) >= _ROWS_FOR_THREADS and not is_sparse.any(),
    )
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


class _CodedColumn(NamedTuple):
    codes: Array
    sparse_rows: Array
    levels: Array
    zero_code: int
    has_missing: bool


def _coded(attribute: Attribute, column: Column, n_rows: int) -> _CodedColumn:
    values = column.values if isinstance(column, SparseColumn) else column
    is_sparse = len(values) < n_rows
    rows = column.rows if isinstance(column, SparseColumn) and is_sparse else np.empty(0, np.int32)
    if attribute.is_coded:
        return _CodedColumn(values.astype(np.int32), rows, np.empty(0), 0, MISSING in values)
    is_known = ~np.isnan(values)
    known = values[is_known]
    levels, ranks = np.unique(np.append(known, 0.0) if is_sparse else known, return_inverse=True)
    codes = np.full(len(values), MISSING, np.int32)
    codes[is_known] = ranks[: len(known)]
    zero_code = int(levels.searchsorted(0))
    if zero_code == len(levels) or levels[zero_code] != 0:
        zero_code = NO_ZERO
    return _CodedColumn(codes, rows, levels, zero_code, len(known) < len(values))


def _listed(columns: list[_CodedColumn], n_rows: int) -> Listed:
    n_entries = np.zeros(n_rows, np.int32)
    for column in columns:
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
    listed = table.listed
    n_lists = len(listed.zero_codes)
    lists = Ragged(np.empty(listed.n_entries.sum(), np.int64), np.zeros(n_lists + 1, np.int64))
    for column, zero_code in enumerate(listed.zero_codes.tolist()):
        codes = listed.codes.at(column)
        kept = np.flatnonzero(codes != zero_code)
        rows = kept if len(codes) == len(table.weights) else listed.sparse_rows.at(column)[kept]
        lists.starts[column + 1] = lists.starts[column] + len(rows)
        lists.at(column)[:] = codes[kept].astype(np.int64) << ROW_BITS | rows
    are_long = len(lists.items) >= _ROWS_FOR_THREADS * n_lists
    cores.mapped(np.ndarray.sort, map(lists.at, range(n_lists)), in_threads=are_long)
    return lists


def lists_where(lists: Ragged, chosen: Array) -> Ragged:
    """A copy of all rows' sorted lists, for `rows_where(table, chosen)`."""
    is_kept = chosen[lists.items & ROW_MASK]
    entries = lists.items[is_kept]
    entries -= np.cumsum(~chosen)[entries & ROW_MASK]
    return Ragged(entries, np.append(0, np.cumsum(is_kept))[lists.starts])
