"""The training rows, as the kernels read them. `layout.py` makes the table.

Every cell is an integer *code*: the index of a nominal value, or the rank of a number among its
column's distinct values. A missing value is negative. A feature is held in one of two ways.

Tallied: a nominal feature with few values. A node keeps its statistics per value.
Listed: any other. A node keeps its cells in code order, sorted once at the root. Cells that hold
zero (or the first nominal value) are not listed, so sparse data stays sparse.
"""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import Ragged, last_at_most
from treexml.learn.engine.targets import Target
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
