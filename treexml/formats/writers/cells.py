"""The cells of one column to write, and the text of a cell's value.

A value is a Python object such as a str, a number or a datetime, or None if it is missing. PyArrow
is imported only when a method needs it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal, Protocol

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, SparseColumn
from treexml.data.notation.canonical import (
    format_date,
    format_number,
    parse_number,
    to_datetime,
    to_milliseconds,
)
from treexml.errors import quoted

_CONVERSIONS: dict[str, Callable[[float], object]] = {
    "number": float,
    "moment": to_datetime,
    "day": lambda milliseconds: to_datetime(milliseconds).date(),
}


class Unwritable(Exception):
    """Something that the format at hand cannot hold. The caller knows the file and the format."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{quoted(text)} {problem}")


class Cells(Protocol):
    """A column, however it is held."""

    def slice(self, start: int, stop: int) -> "Cells":
        """Some of the rows. The other methods are for such a slice."""

    def distinct(self) -> "Coded":
        """The same cells as Python values, so that each value needs spelling only once."""

    def blank(self) -> Array:
        """Which cells are missing or empty."""

    def to_arrow(self) -> Any | None:
        """The cells as an Arrow array, if they are of one type."""


@dataclass(frozen=True, eq=False)
class Coded:
    """Each row's index into `values`, or MISSING."""

    values: Sequence[Any]
    codes: Any  # An array or, until it is sliced, a SparseColumn.

    def slice(self, start: int, stop: int) -> "Coded":
        codes = _dense(self.codes, start, stop)
        if len(self.values) <= len(codes):
            return Coded(self.values, codes)
        used, codes = np.unique(codes, return_inverse=True)
        return Coded([None if c == MISSING else self.values[c] for c in used.tolist()], codes)

    def distinct(self) -> "Coded":
        return self

    def blank(self) -> Array:
        found: Array = np.array([*(value in (None, "") for value in self.values), True])[self.codes]
        return found

    def to_arrow(self) -> Any | None:
        from treexml.formats.writers import arrow

        if not all(value is None or isinstance(value, str) for value in self.values):
            return None
        return arrow.spread([*self.values, None], self.codes)


@dataclass(frozen=True, eq=False)
class Measures:
    """Numbers or dates as a `Dataset` stores them."""

    stored: Any  # An array or, until it is sliced, a SparseColumn.
    meaning: Literal["number", "moment", "day"] = "number"

    def slice(self, start: int, stop: int) -> "Measures":
        return Measures(_dense(self.stored, start, stop), self.meaning)

    def distinct(self) -> Coded:
        numbers, codes = np.unique(self.stored, return_inverse=True)
        convert = _CONVERSIONS[self.meaning]
        return Coded([None if math.isnan(n) else convert(n) for n in numbers.tolist()], codes)

    def blank(self) -> Array:
        found: Array = np.isnan(self.stored)
        return found

    def to_arrow(self) -> Any | None:
        from treexml.formats.writers import arrow

        return arrow.numbers(self.stored) if self.meaning == "number" else None


def stored_cells(attribute: Attribute, column: Column) -> Cells:
    """One column of a `Dataset`."""
    if attribute.is_coded:
        return Coded(attribute.values, column)
    return Measures(column, "moment" if attribute.kind == "date" else "number")


def _dense(column: Column, start: int, stop: int) -> Array:
    return column.dense(start, stop) if isinstance(column, SparseColumn) else column[start:stop]


def text_of(value: object) -> str:
    """How a value is written where a format has no type for it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, datetime):
        return format_date(to_milliseconds(value))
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

        return json.dumps(value, ensure_ascii=False, default=text_of)
    return str(value)


def number_of(value: Any) -> float:
    """A value of a numeric column, or NaN if it is missing."""
    return math.nan if value is None else parse_number(text_of(value))
