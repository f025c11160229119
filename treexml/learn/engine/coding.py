"""Turning the cells of listed features into codes."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import MISSING
from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.learn.engine.table import NO_ZERO
from treexml.runtime import cores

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
