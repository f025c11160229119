"""From rows of texts to the columns of declared attributes."""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, Dataset, SparseColumn
from treexml.data.notation.canonical import parse_number
from treexml.errors import counted, quoted
from treexml.formats.arff.cells import Converters
from treexml.formats.arff.tokens import SyntaxFault

# One text per attribute or, for a sparse row, the texts by position. None is a missing value.
Texts = Sequence[str | None] | dict[int, str | None]


class RowBuilder:
    """Converts rows one by one. Dense and sparse rows may alternate."""

    def __init__(self, attributes: tuple[Attribute, ...]) -> None:
        self._declared, self._converters = attributes, Converters(attributes)
        self._dense_rows, self._dense = array("q"), array("d")
        self._rows, self._columns, self._values = array("q"), array("q"), array("d")
        self._weights, self._lines = array("d"), array("q")

    def add(self, line: int, texts: Texts, weight: str | None) -> None:
        """Raise SyntaxFault if the row does not fit the attributes."""
        converters, row = self._converters, len(self._lines)
        if isinstance(texts, dict):
            self._values.extend([converters[index](text) for index, text in texts.items()])
            self._columns.extend(texts)
            self._rows.extend([row] * len(texts))
        elif len(texts) == len(converters):
            self._dense.extend([f(text) for f, text in zip(converters, texts, strict=True)])
            self._dense_rows.append(row)
        else:
            raise SyntaxFault(
                f"this row has {counted(len(texts), 'value')}, but"
                f" {counted(len(converters), 'attribute is', 'attributes are')} declared; give"
                " each attribute one value"
            )
        self._weights.append(1.0 if weight is None else _weight(weight))
        self._lines.append(line)

    def finish(self) -> Dataset:
        attributes = tuple(map(self._converters.attribute, range(len(self._declared))))
        columns = self._to_columns(attributes)
        return Dataset(attributes, columns, np.array(self._weights), np.array(self._lines))

    def _to_columns(self, attributes: tuple[Attribute, ...]) -> tuple[Column, ...]:
        n_rows, width = len(self._lines), len(attributes)
        dense = np.asarray(self._dense).reshape(-1, width)
        if len(dense) == n_rows:
            return tuple(dense[:, i].astype(a.dtype) for i, a in enumerate(attributes))
        rows = np.concatenate([self._rows, np.repeat(self._dense_rows, width)])
        columns = np.concatenate([self._columns, np.tile(np.arange(width), len(dense))])
        order = np.lexsort((rows, columns))
        rows, values = rows[order], np.concatenate([self._values, self._dense])[order]
        bounds = np.searchsorted(columns[order], np.arange(width + 1)).tolist()
        found: list[Column] = []
        for index, attribute in enumerate(attributes):
            span = slice(bounds[index], bounds[index + 1])
            if attribute.is_coded and not self._declared[index].values:
                # An omitted cell stands for the first declared value, and here there is none.
                column = np.full(n_rows, attribute.missing, attribute.dtype)
                column[rows[span]] = values[span]
                found.append(column)
            else:
                found.append(SparseColumn(rows[span], values[span].astype(attribute.dtype), n_rows))
        return tuple(found)


def _weight(text: str) -> float:
    try:
        if 0 <= (weight := parse_number(text)) < math.inf:
            return weight
    except ValueError:
        pass
    raise SyntaxFault(f"the row weight {quoted(text)} must be a number, 0 or more")
