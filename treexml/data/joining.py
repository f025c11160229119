"""Joining the parts of one file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Cell, Column, Dataset, SparseColumn, encode


def concatenate(parts: Sequence[Dataset]) -> Dataset:
    """The parts share their domains, but for those of string columns."""
    if len(parts) == 1:
        return parts[0]
    joined = {i: _join_column(parts, i) for i in range(len(parts[0].attributes))}
    return replace(
        parts[0].with_columns(joined),
        weights=np.concatenate([part.weights for part in parts]),
        lines=np.concatenate([part.lines for part in parts]),
    )


def _join_column(parts: Sequence[Dataset], index: int) -> tuple[Attribute, Column]:
    attribute = parts[0].attributes[index]
    if attribute.kind == "string":
        return encode(attribute, (_text(c) for part in parts for c in part.column(attribute.name)))
    if not any(isinstance(part.columns[index], SparseColumn) for part in parts):
        return attribute, np.concatenate([part.array(index) for part in parts])
    rows, values, length = [], [], 0
    for part in parts:
        sparse = SparseColumn.of(part.columns[index])
        rows.append(sparse.rows + length)
        values.append(sparse.values)
        length += sparse.length
    return attribute, SparseColumn(np.concatenate(rows), np.concatenate(values), length)


def _text(cell: Cell) -> str | None:
    return cell if isinstance(cell, str) else None
