"""`Dataset`, the columnar table that every reader produces and every learner takes.

The functions after it convert single columns, and concatenate the batches that a file was read in.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from treexml.data.attribute import MISSING, Attribute
from treexml.data.labels import TextMatcher, natural_key
from treexml.data.notation import SECONDS, parse_number, to_datetime
from treexml.errors import DataError, quoted

Array = NDArray[Any]
Cell = str | float | datetime | None


@dataclass(frozen=True, eq=False)
class SparseColumn:
    """A column of mostly zeros. It stores only `values`, at the ascending indexes `rows`."""

    rows: Array
    values: Array
    length: int

    def dense(self, start: int = 0, stop: int | None = None) -> Array:
        """Expand a range of rows into an ordinary array."""
        stop = self.length if stop is None else min(stop, self.length)
        first, last = np.searchsorted(self.rows, (start, stop))
        array = np.zeros(stop - start, self.values.dtype)
        array[self.rows[first:last] - start] = self.values[first:last]
        return array

    @classmethod
    def of(cls, column: "Column") -> "SparseColumn":
        if isinstance(column, SparseColumn):
            return column
        rows = np.flatnonzero(column)
        return cls(rows, column[rows], len(column))


Column = Array | SparseColumn


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Rows of data, stored by column."""

    attributes: tuple[Attribute, ...]
    columns: tuple[Column, ...]
    weights: Array
    lines: Array  # The line number of each row in `source`.
    source: str = "<data>"
    relation: str = ""
    declared_target: str | None = None  # The target's name, if the file states one.
    is_inferred: bool = False  # Whether the kinds were found from the cells, and not declared.

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"<Dataset {self.source}: {len(self):,} rows, {len(self.attributes):,} attributes>"

    def __iter__(self) -> Iterator[dict[str, Cell]]:
        """Yield each row as a dict. ``pandas.DataFrame(data)`` takes the rows in this way."""
        names = [attribute.name for attribute in self.attributes]
        rows = zip(*map(self.column, names), strict=True)
        return (dict(zip(names, row, strict=True)) for row in rows)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Give the columns to Polars, PyArrow or ``pandas.DataFrame.from_arrow``.

        Labels become categories, and dates are in UTC. The rows' weights are not among them.
        """
        import pyarrow as pa

        arrays = {}
        for index, attribute in enumerate(self.attributes):
            stored = self.array(index)
            if attribute.is_coded:
                codes = pa.array(stored.astype(np.int32), mask=stored < 0)
                labels = pa.array(attribute.values, pa.string())
                array = pa.DictionaryArray.from_arrays(codes, labels, ordered=attribute.ordered)
                array = array if attribute.kind == "nominal" else array.dictionary_decode()
            elif attribute.kind == "date":
                array = pa.array(self.column(attribute.name), pa.timestamp("us", "UTC"))
            else:
                array = pa.array(stored, mask=np.isnan(stored))
            arrays[attribute.name] = array
        return pa.table(arrays).__arrow_c_stream__(requested_schema)

    @cached_property
    def _names(self) -> TextMatcher:
        return TextMatcher(attribute.name for attribute in self.attributes)

    def find(self, name: str) -> int | None:
        """Return the index of the one attribute that `name` matches, or else None."""
        return self._names.find(name)

    def index(self, name: str) -> int:
        """Like `find`, but raise DataError if no single attribute matches."""
        return self._names.column(name, self.source, self.header_line)

    def indexes(self, names: Iterable[str]) -> set[int]:
        """Like `index`, for several names. A name that matches no column is split at commas."""
        return set(self._names.columns(names, self.source, self.header_line))

    @property
    def header_line(self) -> int:
        return self.attributes[0].line if self.attributes else 1

    def array(self, index: int, start: int = 0, stop: int | None = None) -> Array:
        """Return the stored values of one column, over a range of rows."""
        return dense_slice(self.columns[index], start, stop)

    def known(self, index: int) -> Array:
        """Return a mask of the rows whose value in one column is not missing."""
        array = self.array(index)
        mask: Array = array != MISSING if self.attributes[index].is_coded else ~np.isnan(array)
        return mask

    def known_values(self, index: int) -> Array:
        """Return the stored values of one column, without the missing ones."""
        values: Array = self.array(index)[self.known(index)]
        return values

    def column(self, name: str) -> list[Cell]:
        """Return one column as str, float or datetime values, with None for missing ones."""
        index = self.index(name)
        attribute, stored = self.attributes[index], self.array(index).tolist()
        if attribute.is_coded:
            values = (*attribute.values, None, None)  # For UNSEEN and MISSING.
            return [values[code] for code in stored]
        convert = to_datetime if attribute.kind == "date" else float
        return [None if math.isnan(number) else convert(number) for number in stored]

    def take(self, rows: Sequence[int] | Array) -> Self:
        """Return a Dataset of the given rows, with the same domains."""
        chosen = np.asarray(rows) if len(rows) else np.empty(0, np.intp)
        columns = tuple(
            SparseColumn.of(c.dense()[chosen]) if isinstance(c, SparseColumn) else c[chosen]
            for c in self.columns
        )
        return replace(
            self, columns=columns, weights=self.weights[chosen], lines=self.lines[chosen]
        )

    def with_columns(self, changes: dict[int, tuple[Attribute, Column]]) -> Self:
        """Return a copy in which the columns at the given indexes are replaced."""
        attributes, columns = list(self.attributes), list(self.columns)
        for index, change in changes.items():
            attributes[index], columns[index] = change
        return replace(self, attributes=tuple(attributes), columns=tuple(columns))

    def as_nominal(self, index: int) -> tuple[Attribute, Array]:
        return as_nominal(self.attributes[index], self.array(index))

    def as_numeric(self, index: int) -> tuple[Attribute, Column]:
        """Convert a nominal or string column to numbers. Raise DataError if a value is not one."""
        coded, column = self.attributes[index], self.columns[index]
        numbers = []
        for code, value in enumerate(coded.values):
            try:
                numbers.append(parse_number(value))
            except ValueError as error:
                rows = np.flatnonzero(self.array(index) == code)
                message = f"{quoted(value)} in {quoted(coded.name)} {error}; correct it, or write ?"
                raise self.error(message, index, int(rows[0]) if len(rows) else None) from None
        numeric = replace(coded, kind="numeric", values=(), ordered=False, label_type=None)
        # The column can stay sparse only if code 0 becomes the number 0.
        if isinstance(column, SparseColumn) and numbers[:1] == [0]:
            return numeric, replace(column, values=recode(numeric, numbers, column.values))
        return numeric, recode(numeric, numbers, self.array(index))

    def error(self, message: str, index: int, row: int | None = None) -> DataError:
        """Make an error that points at one cell or, without `row`, at the column's declaration."""
        attribute = self.attributes[index]
        line = attribute.line if row is None else int(self.lines[row])
        return DataError(message, self.source, line, attribute.name)


def to_dense(column: Column) -> Array:
    return column.dense() if isinstance(column, SparseColumn) else column


def dense_slice(column: Column, start: int, stop: int | None) -> Array:
    return column.dense(start, stop) if isinstance(column, SparseColumn) else column[start:stop]


def missing_column(attribute: Attribute, n_rows: int) -> Array:
    """Return a column in which every value is missing. It takes no memory."""
    return np.broadcast_to(np.array(attribute.missing, attribute.dtype), n_rows)


def as_nominal(attribute: Attribute, array: Array) -> tuple[Attribute, Array]:
    """Convert a column to nominal, with its labels in ascending order.

    A column that is nominal already keeps its order.
    """
    if attribute.kind == "nominal":
        return attribute, array
    if attribute.kind == "string":
        labels = tuple(sorted(attribute.values, key=natural_key))
        nominal = replace(attribute, kind="nominal", values=labels)
        new_codes = {label: code for code, label in enumerate(labels)}
        return nominal, recode(nominal, map(new_codes.__getitem__, attribute.values), array)
    distinct = np.unique(array[~np.isnan(array)])
    is_bare = attribute.measure == "number" and not (attribute.padding or attribute.unit)
    # A label that is a duration is its number of seconds.
    write = attribute.format_value if attribute.unit == SECONDS else attribute.display_value
    nominal = Attribute(
        attribute.name,
        "nominal",
        tuple(map(write, distinct.tolist())),
        label_type="integer" if is_bare and are_whole(distinct) else None,
        missing_marks=attribute.missing_marks,
        line=attribute.line,
    )
    codes = np.where(np.isnan(array), MISSING, np.searchsorted(distinct, array))
    return nominal, codes.astype(nominal.dtype)


def are_whole(numbers: Array) -> bool:
    return bool((np.isfinite(numbers) & (numbers == np.floor(numbers))).all())


def encode(attribute: Attribute, cells: Iterable[str | None]) -> tuple[Attribute, Array]:
    """Convert texts to codes. The attribute gets them as values, in order of first appearance."""
    codes: dict[str, int] = {}
    stored = [MISSING if cell is None else codes.setdefault(cell, len(codes)) for cell in cells]
    attribute = replace(attribute, values=tuple(codes))
    return attribute, np.array(stored, attribute.dtype)


def recode(attribute: Attribute, replacements: Iterable[float], codes: Array) -> Array:
    """Map each code to its replacement, stored as `attribute` requires. Missing stays missing."""
    return np.array([*replacements, attribute.missing], attribute.dtype)[codes]


def concatenate(batches: Sequence[Dataset]) -> Dataset:
    """Join the batches of one file. Their domains must be equal, except in string columns."""
    if len(batches) == 1:
        return batches[0]
    joined = {i: _concatenate_column(batches, i) for i in range(len(batches[0].attributes))}
    return replace(
        batches[0].with_columns(joined),
        weights=np.concatenate([batch.weights for batch in batches]),
        lines=np.concatenate([batch.lines for batch in batches]),
    )


def _concatenate_column(batches: Sequence[Dataset], index: int) -> tuple[Attribute, Column]:
    attribute = batches[0].attributes[index]
    if attribute.kind == "string":
        return encode(
            attribute, (_text(c) for batch in batches for c in batch.column(attribute.name))
        )
    if not any(isinstance(batch.columns[index], SparseColumn) for batch in batches):
        return attribute, np.concatenate([batch.array(index) for batch in batches])
    rows, values, length = [], [], 0
    for batch in batches:
        sparse = SparseColumn.of(batch.columns[index])
        rows.append(sparse.rows + length)
        values.append(sparse.values)
        length += sparse.length
    return attribute, SparseColumn(np.concatenate(rows), np.concatenate(values), length)


def _text(cell: Cell) -> str | None:
    return cell if isinstance(cell, str) else None
