"""The cells of one column to write. PyArrow is imported only when a method needs it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Protocol

import numpy as np

from treexml.data.attribute import MISSING, Attribute, Kind
from treexml.data.dataset import Array, Column, SparseColumn, dense, encode
from treexml.data.notation.canonical import to_datetime
from treexml.data.notation.numbers import EXACT_BELOW
from treexml.data.notation.times import SECONDS_PER_DAY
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
        from treexml.formats.writers import arrow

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
        from treexml.formats.writers import arrow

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
