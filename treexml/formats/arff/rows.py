"""The general reader of rows: dense or sparse, in any dialect, and the source of every error.

From rows of texts to the columns of declared attributes.

From the text of one cell to the value that its column stores.

What the formats share that declare their attributes, as ARFF does.
"""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Column, Dataset, SparseColumn
from treexml.data.date_patterns import date_parser
from treexml.data.notation import parse_number
from treexml.errors import DataError, counted, listing, quoted, suggestion
from treexml.formats.arff import tokens
from treexml.formats.arff.header import Header
from treexml.formats.arff.tokens import RowDecoder, SyntaxFault, is_safe_row
from treexml.formats.source import CELLS_PER_PART, Block, Text

Converter = Callable[[str | None], float]


class Domain(dict[str | None, int]):
    """The code of each value. A string attribute's domain grows as values turn up."""

    def __init__(self, attribute: Attribute) -> None:
        super().__init__({None: MISSING} | {v: code for code, v in enumerate(attribute.values)})
        self._attribute = attribute

    def __missing__(self, value: str) -> int:
        if self._attribute.kind == "string":
            return self.setdefault(value, len(self) - 1)
        declared = self._attribute.values
        advice = suggestion(value, declared) or "; correct it, or declare it"
        if " " in value and set(value.split()) <= set(declared):
            advice = "; put it in quotes in the header"
        raise SyntaxFault(
            f"{quoted(value)} is not a value of {quoted(self._attribute.name)}"
            f" (declared: {listing(declared)}){advice}"
        )

    def texts(self) -> tuple[str, ...]:
        return tuple(value for value in self if value is not None)


def measure_converter(attribute: Attribute) -> Converter:
    """The converter of a numeric or date attribute."""
    parse = date_parser(attribute.date_format) if attribute.kind == "date" else parse_number

    def convert(text: str | None) -> float:
        try:
            return parse(text or "")
        except ValueError as error:
            raise SyntaxFault(
                f"{quoted(text or '')} in {quoted(attribute.name)} {error}; correct it, or write ?"
            ) from None

    return convert


class Converters(list[Converter]):
    """One converter per attribute, with the string values that they have met."""

    def __init__(self, attributes: tuple[Attribute, ...]) -> None:
        self._attributes = attributes
        self._domains = {i: Domain(a) for i, a in enumerate(attributes) if a.is_coded}
        super().__init__(
            self._domains[i].__getitem__ if a.is_coded else measure_converter(a)
            for i, a in enumerate(attributes)
        )

    def attribute(self, index: int) -> Attribute:
        """The attribute, with its values so far if it is a string."""
        attribute = self._attributes[index]
        if attribute.kind != "string":
            return attribute
        return Attribute(
            attribute.name, "string", self._domains[index].texts(), line=attribute.line
        )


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


def read_rows(
    block: Block, attributes: tuple[Attribute, ...], decoder: RowDecoder, text: Text
) -> Dataset:
    builder = RowBuilder(attributes)
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        row = tokens.without_comment(line)
        if not row.strip(tokens.BLANKS + ","):
            continue
        text.check_decoded(row, number)
        try:
            row, weight = tokens.split_weight(row)
            builder.add(number, _texts(row, len(attributes), decoder), weight)
        except SyntaxFault as fault:
            raise DataError(str(fault), text.name, number) from None
    return builder.finish()


def _texts(row: str, width: int, decoder: RowDecoder) -> Texts:
    if row.startswith("{"):
        return decoder.sparse(tokens.sparse_values(row, width))
    if is_safe_row(row, width):
        return decoder.safe_row(row)
    return decoder.dense(tokens.dense_values(row, width))


class Row(NamedTuple):
    line: int
    texts: Texts
    weight: str | None = None


def declared_parts(header: Header, rows: Iterable[Row], source: str) -> Iterator[Dataset]:
    """The rows, in one part or more."""
    remaining = iter(rows)
    has_ended = False
    while not has_ended:
        builder, n_cells = RowBuilder(header.attributes), 0
        for row in remaining:
            try:
                builder.add(*row)
            except SyntaxFault as fault:
                raise DataError(str(fault), source, row.line) from None
            n_cells += len(row.texts) + 1
            if n_cells >= CELLS_PER_PART:
                break
        else:
            has_ended = True
        yield replace(
            builder.finish(), source=source, relation=header.relation, declared_target=header.target
        )


def check_names(attributes: Sequence[Attribute], source: str) -> None:
    """Refuse declarations that are none, too many, or named alike."""
    if not attributes:
        raise DataError("no attribute is declared; export the file again", source, 1)
    limits.ATTRIBUTES.check(len(attributes), source, attributes[-1].line)
    seen = set()
    for attribute in attributes:
        if attribute.name in seen:
            message = f"{quoted(attribute.name)} is declared twice; rename one"
            raise DataError(message, source, attribute.line)
        seen.add(attribute.name)
