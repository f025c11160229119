"""The general reader of rows: dense or sparse, in any dialect, and the source of every error."""

import math
from array import array

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, Dataset, SparseColumn
from treexml.data.notation.canonical import parse_number
from treexml.errors import DataError, quoted
from treexml.formats.arff import tokens
from treexml.formats.arff.cells import Converters
from treexml.formats.arff.decoder import RowDecoder, is_safe_row
from treexml.formats.arff.tokens import SyntaxFault
from treexml.formats.source import Block, Text


class _Cells:
    """The converted values of a block. Dense and sparse rows may alternate."""

    def __init__(self) -> None:
        self.dense_rows, self.dense = array("q"), array("d")
        self.rows, self.columns, self.values = array("q"), array("q"), array("d")

    def to_columns(
        self, declared: tuple[Attribute, ...], attributes: tuple[Attribute, ...], n_rows: int
    ) -> tuple[Column, ...]:
        dense = np.asarray(self.dense).reshape(-1, len(attributes))
        if len(dense) == n_rows:
            return tuple(dense[:, i].astype(a.dtype) for i, a in enumerate(attributes))
        rows, columns = (
            np.concatenate([self.rows, np.repeat(self.dense_rows, len(attributes))]),
            np.concatenate([self.columns, np.tile(np.arange(len(attributes)), len(dense))]),
        )
        order = np.lexsort((rows, columns))
        rows, values = rows[order], np.concatenate([self.values, self.dense])[order]
        bounds = np.searchsorted(columns[order], np.arange(len(attributes) + 1)).tolist()
        found: list[Column] = []
        for index, attribute in enumerate(attributes):
            span = slice(bounds[index], bounds[index + 1])
            if attribute.is_coded and not declared[index].values:
                # An omitted cell stands for the first declared value, and here there is none.
                column = np.full(n_rows, attribute.missing, attribute.dtype)
                column[rows[span]] = values[span]
                found.append(column)
            else:
                found.append(SparseColumn(rows[span], values[span].astype(attribute.dtype), n_rows))
        return tuple(found)


def read_rows(
    block: Block, attributes: tuple[Attribute, ...], decoder: RowDecoder, text: Text
) -> Dataset:
    converters, cells, width = Converters(attributes), _Cells(), len(attributes)
    weights, lines = array("d"), array("q")
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        row = tokens.without_comment(line)
        if not row.strip(tokens.BLANKS + ","):
            continue
        text.check_decoded(row, number)
        try:
            row, weight = tokens.split_weight(row)
            if row.startswith("{"):
                given = decoder.sparse(tokens.sparse_values(row, width))
                cells.values.extend([converters[i](value) for i, value in given.items()])
                cells.columns.extend(given)
                cells.rows.extend([len(lines)] * len(given))
            else:
                texts = (
                    decoder.safe_row(row)
                    if is_safe_row(row, width)
                    else decoder.dense(tokens.dense_values(row, width))
                )
                cells.dense.extend([f(value) for f, value in zip(converters, texts, strict=True)])
                cells.dense_rows.append(len(lines))
            weights.append(1.0 if weight is None else _weight(weight))
        except SyntaxFault as fault:
            raise DataError(str(fault), text.name, number) from None
        lines.append(number)
    found = tuple(map(converters.attribute, range(width)))
    columns = cells.to_columns(attributes, found, len(lines))
    return Dataset(found, columns, np.array(weights), np.array(lines))


def _weight(text: str) -> float:
    try:
        if 0 <= (weight := parse_number(text)) < math.inf:
            return weight
    except ValueError:
        pass
    raise SyntaxFault(f"the row weight {quoted(text)} must be a number, 0 or more")
