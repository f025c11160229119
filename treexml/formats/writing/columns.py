"""What a writer is given: batches of columns, and the functions that format their values.

A column stays in the form that it was read in, and is turned into Python values or text only one
slice at a time. A value is a str, a number, a datetime or a similar object, or None if missing.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any, NamedTuple, Protocol, Self

import numpy as np

from treexml.data.attribute import MISSING, Attribute, Kind
from treexml.data.dataset import Array, Column, dense_slice, encode, to_dense
from treexml.data.labels import TextMatcher
from treexml.data.notation import (
    EXACT_INTEGER_LIMIT,
    SECONDS_PER_DAY,
    format_date,
    format_number,
    parse_date,
    parse_number,
    to_datetime,
    to_milliseconds,
)
from treexml.errors import DataError, option, quoted
from treexml.formats.cells import from_numpy

# Which input columns to write: "all", "none", a list of names, or names joined by commas.
Keep = str | Sequence[str]

CELLS_PER_SLICE = 2**21
FLOAT_DIGITS = 15  # A float gives back any decimal with up to this many digits.


@dataclass(frozen=True, eq=False)
class OutputBatch:
    """One batch of a table to write.

    An attribute gives a column's name and kind, and the domain of a nominal one. The cells of a
    numeric column may be text, as it stood in the input.
    """

    attributes: tuple[Attribute, ...]
    columns: tuple[OutputColumn, ...]
    weights: Array
    lines: Array  # The line of each row in `source`.
    source: str
    relation: str
    target: str | None = None  # The class column, if one is declared.
    is_verbatim: bool = False  # Whether ``?`` and the empty text still stand for a missing value.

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
        """Yield the rows in slices that are small enough to format in memory."""
        length = CELLS_PER_SLICE // len(self.columns) + 1
        return (self.slice(start, start + length) for start in range(0, len(self), length))

    def align_with(self, first: OutputBatch) -> Self:
        """Order the columns as in the first batch. One that is absent here is all missing."""
        by_name = {
            a.name: (a, cells) for a, cells in zip(self.attributes, self.columns, strict=True)
        }
        absent = CodedOutput([], np.full(len(self), MISSING, np.int8))
        found = [by_name.pop(a.name, (a, absent)) for a in first.attributes]
        if by_name and len(self):
            added = next(iter(by_name))
            raise self.error(
                f"the rows from here on add the column {quoted(added)}; give it from the"
                f" start, or choose other columns with {option('keep')}",
                row=0,
            )
        attributes, columns = zip(*found, strict=True)
        return replace(self, attributes=attributes, columns=columns)

    def mark_empty_rows(self) -> Self:
        """Put ``?`` first in each row that has no value, since readers skip a blank line."""
        is_empty = np.ones(len(self), bool)
        for cells in reversed(self.columns):
            is_empty &= cells.blank_mask()
            if not is_empty.any():
                return self
        first = self.columns[0].to_coded()
        codes = np.where(is_empty, len(first.values), first.codes.astype(np.intp))
        marked = CodedOutput([*first.values, "?"], codes)
        attributes = (replace(self.attributes[0], kind="string"), *self.attributes[1:])
        return replace(self, attributes=attributes, columns=(marked, *self.columns[1:]))

    def error(self, message: str, row: int) -> DataError:
        return DataError(message, self.source, int(self.lines[row]))


def select_columns(attributes: Sequence[Attribute], keep: Keep, source: str) -> Sequence[int]:
    """Return the positions of the columns that `keep` names, in its order."""
    if keep == "all":
        return range(len(attributes))
    if keep == "none":
        return ()
    names = TextMatcher(attribute.name for attribute in attributes)
    if isinstance(keep, str):
        keep = keep.split(",") if names.find(keep) is None else [keep]
    line = attributes[0].line if attributes else 1
    return list(dict.fromkeys(names.column(name, source, line) for name in keep))


# A writer takes the first batch, for the header; then all the rows, in slices; then the file. A
# format that declares its columns writes every slice by the first batch's attributes.
Writer = Callable[[OutputBatch, Iterator[OutputBatch], IO[bytes]], None]


class OutputColumn(Protocol):
    """A column to write: a `CodedOutput`, a `MeasureOutput` or an `arrow.ArrowOutput`."""

    def slice(self, start: int, stop: int) -> OutputColumn:
        """Return some of the rows. The other methods may be called only on such a slice."""

    def to_coded(self) -> CodedOutput:
        """Return the cells as distinct Python values, so that each is formatted only once."""

    def blank_mask(self) -> Array:
        """Return which cells are missing or empty."""


@dataclass(frozen=True, eq=False)
class CodedOutput:
    """A column as Python values, and for each row an index into them, or MISSING."""

    values: Sequence[Any]
    codes: Any  # An array or, until it is sliced, a SparseColumn.

    def slice(self, start: int, stop: int) -> CodedOutput:
        codes = dense_slice(self.codes, start, stop)
        if len(self.values) <= len(codes):
            return CodedOutput(self.values, codes)
        used, codes = np.unique(codes, return_inverse=True)
        return CodedOutput([None if c == MISSING else self.values[c] for c in used.tolist()], codes)

    def to_coded(self) -> CodedOutput:
        return self

    def blank_mask(self) -> Array:
        is_blank = [v is None or (isinstance(v, str) and not v) for v in self.values]
        found: Array = np.array([*is_blank, True])[self.codes]
        return found


@dataclass(frozen=True, eq=False)
class MeasureOutput:
    """Numbers or dates as a `Dataset` stores them."""

    stored: Any  # An array or, until it is sliced, a SparseColumn or a lazy array.
    kind: Kind = "numeric"
    are_days: bool = False  # Whether dates are written without a time.

    def slice(self, start: int, stop: int) -> MeasureOutput:
        return replace(self, stored=dense_slice(self.stored, start, stop))

    def to_coded(self) -> CodedOutput:
        numbers, codes = np.unique(self.stored, return_inverse=True)
        return CodedOutput(list(map(self.value, numbers.tolist())), codes)

    def value(self, stored: float) -> object:
        if math.isnan(stored):
            return None
        if self.kind == "numeric":
            return stored
        return to_datetime(stored).date() if self.are_days else to_datetime(stored)

    def blank_mask(self) -> Array:
        found: Array = np.isnan(self.stored)
        return found


def stored_column(attribute: Attribute, column: Column) -> OutputColumn:
    """Wrap one column of a `Dataset`."""
    if attribute.is_coded:
        return CodedOutput(attribute.values, column)
    return MeasureOutput(column, attribute.kind)


def measure_column(attribute: Attribute, column: Column) -> MeasureOutput:
    """Wrap numbers or dates. Dates that are all at midnight will be written without a time."""
    is_date = attribute.kind == "date"
    are_days = is_date and not np.nansum(to_dense(column) % (1000 * SECONDS_PER_DAY))
    return MeasureOutput(column, attribute.kind, are_days)


def column_from_list(values: list[Any]) -> tuple[Kind, OutputColumn]:
    """Wrap Python values, with their kind: a string unless all are numbers or all dates."""
    types = set(map(type, values)) - {type(None)}
    if types == {str}:
        attribute, codes = encode(Attribute("", "string"), values)
        return "string", CodedOutput(attribute.values, codes)
    if not types <= {int, float}:
        values = list(map(_python_value, values))
        types = set(map(type, values)) - {type(None)}
    are_exact = int not in types or all(
        abs(v) < EXACT_INTEGER_LIMIT for v in values if type(v) is int
    )
    if types and types <= {int, float} and are_exact:
        return "numeric", MeasureOutput(np.array(values, float))
    are_dates = types and all(issubclass(value_type, date) for value_type in types)
    return "date" if are_dates else "string", CodedOutput(values, np.arange(len(values)))


def _python_value(value: Any) -> object:
    """Convert NumPy's and pandas' scalars to Python's, and any missing value to None."""
    if isinstance(value, np.generic):
        value = from_numpy(value)
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    is_missing = type(value).__name__ in ("NAType", "NaTType")
    return None if is_missing or (isinstance(value, float) and math.isnan(value)) else value


class Unwritable(Exception):
    """A value that the format cannot hold. The caller adds the names of file and format."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{quoted(text)} {problem}")


def format_value(value: object) -> str:
    """Return the text of a value, for a format that has no type for it."""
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
            return json.dumps(value, ensure_ascii=False, default=format_value)
    return str(value)


def milliseconds_of(moment: datetime) -> float:
    try:
        return to_milliseconds(moment)
    except ValueError as error:
        raise Unwritable(moment.isoformat(), str(error)) from None


def number_of(value: Any) -> float:
    """Return a value of a numeric column as a float, or NaN if it is missing."""
    try:
        return math.nan if value is None else parse_number(format_value(value))
    except ValueError:
        raise Unwritable(format_value(value), "stands in a column of numbers") from None


def date_of(value: object) -> float:
    """Return a value of a date column in milliseconds, or NaN if it is missing."""
    try:
        return math.nan if value is None else parse_date(format_value(value))
    except ValueError:
        raise Unwritable(format_value(value), "stands in a column of dates") from None


def label_codes(attribute: Attribute, values: Sequence[object]) -> list[int]:
    """Return the position of each value in a nominal attribute's domain, or MISSING."""
    codes = {label: code for code, label in enumerate(attribute.values)}
    try:
        return [MISSING if value is None else codes[format_value(value)] for value in values]
    except KeyError as error:
        problem = f"is not among the values of {quoted(attribute.name)} in the first part"
        raise Unwritable(error.args[0], problem) from None


class SafeText(NamedTuple):
    """Describes the texts that a format writes without escaping, inside `quote` if it has one.

    A column of such texts goes from Arrow to the file without becoming Python strings.
    """

    pattern: str  # For RE2. It must not match a line feed.
    quote: str = ""
    empty_is_missing: bool = False
    # Two shortcuts for texts that the pattern matches. Each is ten times as fast to test.
    alphabet: bytes = b""  # Any text made of these.
    signs: bytes = b""  # Any run of digits and points, perhaps after one of these.


SAFE_NUMBER = SafeText(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


class LineField(NamedTuple):
    """How a text format writes one column in each line."""

    before: str  # The fixed text in front of each cell.
    cells: OutputColumn
    format_cell: Callable[[Any], str]  # Gives the text of a value, or of None.
    safe: SafeText | None = None

    def format_values(self, coded: CodedOutput) -> list[str]:
        """Return the text for each code of a column. The last is for MISSING."""
        return [*map(self.format_cell, coded.values), self.format_cell(None)]
