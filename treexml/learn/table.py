"""The training rows, laid out for the kernels.

Every cell becomes an integer code: the index of a nominal value, or the rank of a number among its
column's distinct values. Missing is -1. A feature is then held in one of two ways.

Tallied: a nominal feature with few values. A node keeps its weight per value and class.
Listed: any other. A node keeps its cells in code order, sorted once at the root. Cells that hold
zero (or the first nominal value) are not listed, so sparse data stays sparse.
"""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Column, SparseColumn
from treexml.data.roles import Training
from treexml.runtime import cores
from treexml.runtime.jit import inner_kernel

ROW_BITS = 32  # An entry of a list is code << ROW_BITS | the row's position in its node.
ROW_MASK = 2**ROW_BITS - 1
NO_CODE = -2
MOST_TALLIED_VALUES = 127
_LOG_TABLE_SIZE = 2**16
_ROWS_FOR_THREADS = 20_000


class Table(NamedTuple):
    classes: Array  # By row.
    weights: Array
    n_classes: int
    # By feature:
    n_values: Array  # 0 for a number.
    is_listed: Array
    place: Array  # Its position among the tallied features, or among the listed ones.
    has_missing: Array
    # Tallied features:
    codes: Array  # Rows x features, to tally.
    columns: Array  # Features x rows, to split.
    slots: Array  # Where value 0 stands in a tally. Missing values stand just before it.
    n_slots: int
    # Listed features. Each array holds all of them, end to end, between its `_starts`.
    zero_codes: Array
    cells: Array  # Codes in row order: of every row, or just of `cell_rows` for a sparse column.
    cell_starts: Array
    cell_rows: Array
    cell_row_starts: Array
    levels: Array  # The distinct numbers, ascending.
    level_starts: Array
    n_listed: Array  # By row: how many lists it stands in.
    xlogx: Array  # Room for n log n of small whole numbers.


class Lists(NamedTuple):
    entries: Array
    starts: Array


class Rows(NamedTuple):
    numbers: Array
    weights: Array


def rows_where(table: Table, chosen: Array | bool = True) -> Rows:
    numbers = np.flatnonzero(np.broadcast_to(chosen, len(table.classes)))
    return Rows(numbers.astype(np.int32), table.weights[numbers])


def features_of(training: Training) -> list[int]:
    """The attribute that each feature stands for."""
    attributes = enumerate(training.data.attributes)
    return [i for i, a in attributes if i != training.target and a.is_testable]


class _Listed(NamedTuple):
    zero_code: int
    cells: Array
    rows: Array
    levels: Array


def _listed(attribute: Attribute, column: Column, n_rows: int) -> _Listed:
    is_sparse = isinstance(column, SparseColumn) and len(column.rows) < n_rows
    values = column.values if isinstance(column, SparseColumn) else column
    rows = column.rows if isinstance(column, SparseColumn) and is_sparse else np.empty(0, np.int32)
    if attribute.is_coded:
        return _Listed(0, values.astype(np.int32), rows, np.empty(0))
    missing = np.isnan(values)
    known = np.append(values[~missing], [0.0] * is_sparse)
    levels, ranks = np.unique(known, return_inverse=True)
    cells = np.full(len(values), -1, np.int32)
    cells[~missing] = ranks[: len(ranks) - is_sparse]
    zero = int(np.searchsorted(levels, 0))
    return _Listed(zero if 0 in levels[zero : zero + 1] else NO_CODE, cells, rows, levels)


def _joined(arrays: list[Array], dtype: type[np.generic]) -> tuple[Array, Array]:
    starts = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    return np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype), starts


def _by_row(columns: Array) -> Array:
    """Transpose a few rows at a time, to stay in the processor's cache."""
    codes = np.empty(columns.shape[::-1], np.int8)
    for start in range(0, len(codes), 2**12):
        codes[start : start + 2**12] = columns[:, start : start + 2**12].copy().T
    return codes


def make_table(training: Training) -> Table:
    data, n_rows = training.data, len(training.data)
    features = features_of(training)
    n_values = np.array([len(data.attributes[i].values) for i in features], np.int64)
    is_sparse = np.array([isinstance(data.columns[i], SparseColumn) for i in features], bool)
    is_listed = (n_values == 0) | (n_values > MOST_TALLIED_VALUES) | is_sparse
    tallied = np.empty(((~is_listed).sum(), n_rows), np.int8)
    for column, index in zip(tallied, compress(features, ~is_listed), strict=True):
        column[:] = data.array(index)
    listed = cores.mapped(
        lambda index: _listed(data.attributes[index], data.columns[index], n_rows),
        compress(features, is_listed),
        in_threads=n_rows >= _ROWS_FOR_THREADS and not is_sparse.any(),
    )
    slot_ends = np.cumsum(n_values[~is_listed] + 1)
    n_slots, n_classes = int(slot_ends.max(initial=0)), len(data.attributes[training.target].values)
    limits.COUNTS.check(max(n_slots, n_values.max(initial=0)) * n_classes, data.source, 1)
    has_missing = np.empty(len(features), bool)
    has_missing[~is_listed] = tallied.min(axis=1, initial=0) < 0
    has_missing[is_listed] = [column.cells.min(initial=0) < 0 for column in listed]
    cells, cell_starts = _joined([column.cells for column in listed], np.int32)
    cell_rows, cell_row_starts = _joined([column.rows for column in listed], np.int32)
    levels, level_starts = _joined([column.levels for column in listed], np.float64)
    return Table(
        classes=data.array(training.target).astype(np.int16),
        weights=data.weights.astype(np.float64),
        n_classes=n_classes,
        n_values=n_values,
        is_listed=is_listed,
        place=np.where(is_listed, np.cumsum(is_listed), np.cumsum(~is_listed)) - 1,
        has_missing=has_missing,
        codes=_by_row(tallied),
        columns=tallied,
        slots=slot_ends - n_values[~is_listed],
        n_slots=n_slots,
        zero_codes=np.array([column.zero_code for column in listed], np.int64),
        cells=cells,
        cell_starts=cell_starts,
        cell_rows=cell_rows,
        cell_row_starts=cell_row_starts,
        levels=levels,
        level_starts=level_starts,
        n_listed=np.zeros(n_rows, np.int32),
        xlogx=np.empty(min(n_rows + 1, _LOG_TABLE_SIZE)),
    )


def sorted_lists(table: Table) -> Lists:
    """The root's lists. This also counts `n_listed`."""
    entries = np.empty(len(table.cells), np.int64)  # What goes unused is never touched.
    starts = np.zeros(len(table.zero_codes) + 1, np.int64)
    for place, zero_code in enumerate(table.zero_codes.tolist()):
        codes = table.cells[table.cell_starts[place] : table.cell_starts[place + 1]]
        kept = np.flatnonzero(codes != zero_code)
        is_dense = len(codes) == len(table.classes)
        rows = kept if is_dense else table.cell_rows[table.cell_row_starts[place] + kept]
        table.n_listed[rows] += 1
        starts[place + 1] = starts[place] + len(rows)
        entries[starts[place] : starts[place + 1]] = codes[kept].astype(np.int64) << ROW_BITS | rows
    spans = (entries[start:end] for start, end in pairwise(starts.tolist()))
    cores.mapped(np.ndarray.sort, spans, starts[-1] >= _ROWS_FOR_THREADS * len(starts))
    return Lists(entries[: starts[-1]], starts)


@inner_kernel
def read_codes(table: Table, feature: int, rows: Array, codes: Array) -> None:
    """Put the code of each of `rows` in `codes`."""
    place = table.place[feature]
    if not table.is_listed[feature]:
        column = table.columns[place]
        for i in range(len(rows)):
            codes[i] = column[rows[i]]
        return
    cells = table.cells[table.cell_starts[place] : table.cell_starts[place + 1]]
    if len(cells) == len(table.classes):
        for i in range(len(rows)):
            codes[i] = cells[rows[i]]
        return
    cell_rows = table.cell_rows[table.cell_row_starts[place] : table.cell_row_starts[place + 1]]
    for i in range(len(rows)):
        found = last_at_most(cell_rows, rows[i])
        is_held = found >= 0 and cell_rows[found] == rows[i]
        codes[i] = cells[found] if is_held else table.zero_codes[place]


@inner_kernel
def last_at_most(ascending: Array, value: float) -> int:
    """The position of the last item that does not exceed `value`, or -1."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low - 1
