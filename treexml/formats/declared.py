"""Building data sets from formats that declare their attributes: ARFF, XRFF and C4.5.

Each of those readers finds the `Declarations`, and splits its rows into texts. The code here parses
the texts by the declared kinds, and collects them into dense or sparse columns.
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
from treexml.data.notation import parse_number
from treexml.errors import DataError, counted, listing, quoted, suggestion
from treexml.formats.batches import FaultList, VerbatimDataset
from treexml.formats.source import CELLS_PER_BATCH


class SyntaxFault(Exception):
    """A fault in the current line. The caller, which knows the file and line, reports it."""


# Takes the text of a cell, or None if it is missing, and returns the value to store.
_CellParser = Callable[[str | None], float]


# One text per attribute or, for a sparse row, the texts by position. None is a missing value.
RowTexts = Sequence[str | None] | dict[int, str | None]


class Declarations(NamedTuple):
    """What the header of a file declares."""

    relation: str
    attributes: tuple[Attribute, ...]
    target: str | None  # The class column, if the file names one.


class DeclaredRow(NamedTuple):
    line: int
    texts: RowTexts
    weight: str | None = None


def batch_declared_rows(
    header: Declarations, rows: Iterable[DeclaredRow], source: str, faults: FaultList
) -> Iterator[Dataset]:
    """Convert rows, and yield them in at least one batch."""
    remaining = iter(rows)
    has_ended = False
    while not has_ended:
        builder, n_cells = RowBuilder(header.attributes), 0
        for row in remaining:
            try:
                builder.add(*row)
            except SyntaxFault as fault:
                faults.add_row(DataError(str(fault), source, row.line))
            n_cells += len(row.texts) + 1
            if n_cells >= CELLS_PER_BATCH:
                break
        else:
            has_ended = True
        yield replace(
            builder.finish(), source=source, relation=header.relation, declared_target=header.target
        )


def check_names(attributes: Sequence[Attribute], source: str) -> None:
    """Refuse a header that has no attributes, too many, or two with the same name."""
    if not attributes:
        raise DataError("no attribute is declared; export the file again", source, 1)
    limits.ATTRIBUTES.check(len(attributes), source, attributes[-1].line)
    seen = set()
    for attribute in attributes:
        if attribute.name in seen:
            message = f"{quoted(attribute.name)} is declared twice; rename one"
            raise DataError(message, source, attribute.line)
        seen.add(attribute.name)


class RowBuilder:
    """Collects rows one by one into a `Dataset`. Dense and sparse rows may alternate."""

    def __init__(self, attributes: tuple[Attribute, ...], verbatim: bool = False) -> None:
        """With `verbatim`, numbers are stored as strings first, so that their text is kept."""
        self._as_text = [i for i, a in enumerate(attributes) if verbatim and a.kind == "numeric"]
        self._declared, self._parsers = attributes, CellParsers(attributes, self._as_text)
        # The numbers of the dense rows, and their values row after row.
        self._dense_rows, self._dense = array("q"), array("d")
        # The row, column and value of each cell of the sparse rows.
        self._rows, self._columns, self._values = array("q"), array("q"), array("d")
        self._weights, self._lines = array("d"), array("q")

    def add(self, line: int, texts: RowTexts, weight: str | None) -> None:
        """Add a row. Raise `SyntaxFault`, and add nothing, if it does not fit the attributes."""
        parsers, row = self._parsers, len(self._lines)
        row_weight = 1.0 if weight is None else _parse_weight(weight)
        if isinstance(texts, dict):
            self._values.extend([parsers[index](text) for index, text in texts.items()])
            self._columns.extend(texts)
            self._rows.extend([row] * len(texts))
        elif len(texts) == len(parsers):
            self._dense.extend([f(text) for f, text in zip(parsers, texts, strict=True)])
            self._dense_rows.append(row)
        else:
            raise SyntaxFault(
                f"this row has {counted(len(texts), 'value')}, but"
                f" {counted(len(parsers), 'attribute is', 'attributes are')} declared; give"
                " each attribute one value"
            )
        self._weights.append(row_weight)
        self._lines.append(line)

    def finish(self) -> Dataset:
        attributes = tuple(map(self._parsers.attribute, range(len(self._declared))))
        columns = self._build_columns(attributes)
        data = Dataset(attributes, columns, np.array(self._weights), np.array(self._lines))
        if not self._as_text:
            return data
        texts = {attributes[i].name: (attributes[i], columns[i]) for i in self._as_text}
        data = data.with_columns({index: data.as_numeric(index) for index in self._as_text})
        return VerbatimDataset(data.attributes, data.columns, data.weights, data.lines, texts=texts)

    def _build_columns(self, attributes: tuple[Attribute, ...]) -> tuple[Column, ...]:
        """Return dense columns if every row was dense, and otherwise sparse ones."""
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
            if self._declared[index].is_coded and not self._declared[index].values:
                # An omitted cell stands for the first declared value, and here there is none.
                column = np.full(n_rows, attribute.missing, attribute.dtype)
                column[rows[span]] = values[span]
                found.append(column)
            else:
                found.append(SparseColumn(rows[span], values[span].astype(attribute.dtype), n_rows))
        return tuple(found)


def _parse_weight(text: str) -> float:
    try:
        if 0 <= (weight := parse_number(text)) < math.inf:
            return weight
    except ValueError:
        pass
    raise SyntaxFault(f"the row weight {quoted(text)} must be a number, 0 or more")


class _Domain(dict[str | None, int]):
    """Maps each value of an attribute to its code. All but a nominal one gain new values."""

    def __init__(self, attribute: Attribute) -> None:
        super().__init__({None: MISSING} | {v: code for code, v in enumerate(attribute.values)})
        self._attribute = attribute

    def __missing__(self, value: str) -> int:
        if self._attribute.kind == "numeric":
            _measure_parser(self._attribute)(value)
        if self._attribute.kind != "nominal":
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


def _measure_parser(attribute: Attribute) -> _CellParser:
    """Make the parser of a numeric or date attribute."""
    parse: Callable[[str], float] = parse_number
    if attribute.kind == "date":
        from treexml.data.date_patterns import date_parser

        parse = date_parser(attribute.date_format, attribute.first_two_digit_year)

    def convert(text: str | None) -> float:
        try:
            return parse(text or "")
        except ValueError as error:
            raise SyntaxFault(
                f"{quoted(text or '')} in {quoted(attribute.name)} {error}; correct it, or write ?"
            ) from None

    return convert


class CellParsers(list[_CellParser]):
    """One parser for each attribute. Those of string attributes remember the values they meet."""

    def __init__(self, attributes: tuple[Attribute, ...], as_text: Iterable[int] = ()) -> None:
        """The numeric attributes `as_text` become strings, whose values must be numbers."""
        self._attributes = attributes
        self._domains = {i: _Domain(a) for i, a in enumerate(attributes) if a.is_coded}
        # A cell that a sparse row omits has the first value, so that must be "0".
        self._domains |= {i: _Domain(replace(attributes[i], values=("0",))) for i in as_text}
        super().__init__(
            self._domains[i].__getitem__ if i in self._domains else _measure_parser(a)
            for i, a in enumerate(attributes)
        )

    def attribute(self, index: int) -> Attribute:
        """Return an attribute. A string attribute has the values that were met so far."""
        attribute = self._attributes[index]
        if attribute.kind == "nominal" or index not in self._domains:
            return attribute
        return Attribute(
            attribute.name, "string", self._domains[index].texts(), line=attribute.line
        )
