"""The cells of one column to write. PyArrow is imported only when a method needs it.

The values of cells to write: Python objects such as a str, a number or a datetime, or None.

What a writer is given: rows whose columns are still held as they were read.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any, Protocol, Self

import numpy as np

from treexml.data.attribute import MISSING, Attribute, Kind
from treexml.data.dataset import Array, Column, SparseColumn, dense, encode
from treexml.data.labels import Matcher
from treexml.data.notation import (
    EXACT_BELOW,
    SECONDS_PER_DAY,
    format_date,
    format_number,
    parse_date,
    parse_number,
    to_datetime,
    to_milliseconds,
)
from treexml.errors import DataError, option, quoted
from treexml.formats.columns.cells import from_numpy


class OutputColumn(Protocol):
    """A column, however it is held."""

    def slice(self, start: int, stop: int) -> "OutputColumn":
        """Some of the rows. The other methods are for such a slice."""

    def distinct(self) -> "CodedColumn":
        """The same cells as Python values, so that each value needs spelling only once."""

    def blank(self) -> Array:
        """Which cells are missing or empty."""

    def to_arrow(self) -> Any | None:
        """The cells as an Arrow array, if they are of one type."""


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """Each row's index into `values`, or MISSING."""

    values: Sequence[Any]
    codes: Any  # An array or, until it is sliced, a SparseColumn.

    def slice(self, start: int, stop: int) -> "CodedColumn":
        codes = _dense(self.codes, start, stop)
        if len(self.values) <= len(codes):
            return CodedColumn(self.values, codes)
        used, codes = np.unique(codes, return_inverse=True)
        return CodedColumn([None if c == MISSING else self.values[c] for c in used.tolist()], codes)

    def distinct(self) -> "CodedColumn":
        return self

    def blank(self) -> Array:
        is_blank = [v is None or (isinstance(v, str) and not v) for v in self.values]
        found: Array = np.array([*is_blank, True])[self.codes]
        return found

    def to_arrow(self) -> Any | None:
        from treexml.formats.writing import arrow

        if not all(value is None or isinstance(value, str) for value in self.values):
            return None
        return arrow.spread([*self.values, None], self.codes)


@dataclass(frozen=True, eq=False)
class MeasureColumn:
    """Numbers or dates as a `Dataset` stores them."""

    stored: Any  # An array or, until it is sliced, a SparseColumn or a lazy array.
    kind: Kind = "numeric"
    are_days: bool = False  # Whether dates are written without a time.

    def slice(self, start: int, stop: int) -> "MeasureColumn":
        return replace(self, stored=_dense(self.stored, start, stop))

    def distinct(self) -> CodedColumn:
        numbers, codes = np.unique(self.stored, return_inverse=True)
        return CodedColumn(list(map(self.value, numbers.tolist())), codes)

    def value(self, stored: float) -> object:
        if math.isnan(stored):
            return None
        if self.kind == "numeric":
            return stored
        return to_datetime(stored).date() if self.are_days else to_datetime(stored)

    def blank(self) -> Array:
        found: Array = np.isnan(self.stored)
        return found

    def to_arrow(self) -> Any | None:
        from treexml.formats.writing import arrow

        return arrow.numbers(self.stored) if self.kind == "numeric" else None


def stored_column(attribute: Attribute, column: Column) -> OutputColumn:
    """One column of a `Dataset`."""
    if attribute.is_coded:
        return CodedColumn(attribute.values, column)
    return MeasureColumn(column, attribute.kind)


def measure_column(attribute: Attribute, column: Column) -> MeasureColumn:
    """Numbers or dates. Dates that are all at midnight are written without a time."""
    is_date = attribute.kind == "date"
    are_days = is_date and not np.nansum(dense(column) % (1000 * SECONDS_PER_DAY))
    return MeasureColumn(column, attribute.kind, are_days)


def listed_column(values: list[Any]) -> tuple[Kind, OutputColumn]:
    """A column of Python values, and its kind if they are all numbers or all dates."""
    types = set(map(type, values)) - {type(None)}
    if types == {str}:
        attribute, codes = encode(Attribute("", "string"), values)
        return "string", CodedColumn(attribute.values, codes)
    if not types <= {int, float}:
        values = list(map(_plain_value, values))
        types = set(map(type, values)) - {type(None)}
    are_exact = int not in types or all(abs(v) < EXACT_BELOW for v in values if type(v) is int)
    if types and types <= {int, float} and are_exact:
        return "numeric", MeasureColumn(np.array(values, float))
    are_dates = types and all(issubclass(held, date) for held in types)
    return "date" if are_dates else "string", CodedColumn(values, np.arange(len(values)))


def _plain_value(value: Any) -> object:
    """NumPy's and pandas' scalars as Python's."""
    if isinstance(value, np.generic):
        value = from_numpy(value)
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    is_missing = type(value).__name__ in ("NAType", "NaTType")
    return None if is_missing or (isinstance(value, float) and math.isnan(value)) else value


def _dense(column: Column, start: int, stop: int) -> Array:
    return column.dense(start, stop) if isinstance(column, SparseColumn) else column[start:stop]


class Unwritable(Exception):
    """Something that the format at hand cannot hold. The caller knows the file and the format."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{quoted(text)} {problem}")


def spelling(value: object) -> str:
    """How a value is written where a format has no type for it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, datetime):
        return format_date(milliseconds_of(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return format_number(value.total_seconds())
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, list | dict):
        import json

        with suppress(TypeError):  # For a key that JSON does not allow.
            return json.dumps(value, ensure_ascii=False, default=spelling)
    return str(value)


def milliseconds_of(moment: datetime) -> float:
    try:
        return to_milliseconds(moment)
    except ValueError as error:
        raise Unwritable(moment.isoformat(), str(error)) from None


def number_of(value: Any) -> float:
    """A value of a numeric column, or NaN if it is missing."""
    try:
        return math.nan if value is None else parse_number(spelling(value))
    except ValueError:
        raise Unwritable(spelling(value), "stands in a column of numbers") from None


def date_of(value: object) -> float:
    """A value of a date column in milliseconds, or NaN if it is missing."""
    try:
        return math.nan if value is None else parse_date(spelling(value))
    except ValueError:
        raise Unwritable(spelling(value), "stands in a column of dates") from None


def label_codes(attribute: Attribute, values: Sequence[object]) -> list[int]:
    """The position of each value in a nominal attribute's domain, or MISSING."""
    codes = {label: code for code, label in enumerate(attribute.values)}
    try:
        return [MISSING if value is None else codes[spelling(value)] for value in values]
    except KeyError as error:
        problem = f"is not among the values of {quoted(attribute.name)} in the first part"
        raise Unwritable(error.args[0], problem) from None


Keep = str | Sequence[str]

_CELLS_PER_SLICE = 2**21


@dataclass(frozen=True, eq=False)
class Rows:
    """One part of a table.

    An attribute gives a column's name and kind, and the domain of a nominal one. The cells of a
    numeric column may be text, as it was typed.
    """

    attributes: tuple[Attribute, ...]
    columns: tuple[OutputColumn, ...]
    weights: Array
    lines: Array  # Where each row stands in `source`.
    source: str
    relation: str
    target: str | None = None  # The class column, if one is declared.
    is_as_typed: bool = False  # Whether ``?`` and the empty text are still there for "missing".

    def __len__(self) -> int:
        return len(self.weights)

    def slice(self, start: int, stop: int) -> Self:
        return replace(
            self,
            columns=tuple(cells.slice(start, stop) for cells in self.columns),
            weights=self.weights[start:stop],
            lines=self.lines[start:stop],
        )

    def slices(self) -> Iterator[Self]:
        """The same rows, few enough at a time to be spelt out in memory."""
        length = _CELLS_PER_SLICE // len(self.columns) + 1
        return (self.slice(start, start + length) for start in range(0, len(self), length))

    def aligned_with(self, first: "Rows") -> Self:
        """With the columns of the first part, in their order. One that is absent is missing."""
        own = {a.name: (a, cells) for a, cells in zip(self.attributes, self.columns, strict=True)}
        absent = CodedColumn([], np.full(len(self), MISSING, np.int8))
        found = [own.pop(a.name, (a, absent)) for a in first.attributes]
        if own and len(self):
            raise self.error(
                f"the rows from here on add the column {quoted(next(iter(own)))}; give it from the"
                f" start, or choose other columns with {option('keep')}",
                row=0,
            )
        attributes, columns = zip(*found, strict=True)
        return replace(self, attributes=attributes, columns=columns)

    def with_empty_rows_marked(self) -> Self:
        """With ``?`` first in each row that has no value, since a blank line is no record."""
        is_empty = np.ones(len(self), bool)
        for cells in reversed(self.columns):
            is_empty &= cells.blank()
            if not is_empty.any():
                return self
        first = self.columns[0].distinct()
        codes = np.where(is_empty, len(first.values), first.codes.astype(np.intp))
        marked = CodedColumn([*first.values, "?"], codes)
        attributes = (replace(self.attributes[0], kind="string"), *self.attributes[1:])
        return replace(self, attributes=attributes, columns=(marked, *self.columns[1:]))

    def error(self, message: str, row: int) -> DataError:
        return DataError(message, self.source, int(self.lines[row]))


def kept_columns(attributes: Sequence[Attribute], keep: Keep, source: str) -> Sequence[int]:
    """The positions of the columns that `keep` names, in its order."""
    if keep == "all":
        return range(len(attributes))
    if keep == "none":
        return ()
    names = Matcher(attribute.name for attribute in attributes)
    if isinstance(keep, str):
        keep = keep.split(",") if names.find(keep) is None else [keep]
    line = attributes[0].line if attributes else 1
    return list(dict.fromkeys(names.column(name, source, line) for name in keep))


# Takes the first part, for the header; then all the rows, in slices; then the file. A format that
# declares its columns writes every slice by the first part's attributes.
Writer = Callable[[Rows, Iterator[Rows], IO[bytes]], None]
