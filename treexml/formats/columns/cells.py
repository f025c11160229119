"""A column as it was given: `Measures` if its type says what it holds, and otherwise `Cells`."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, as_nominal, dense
from treexml.data.notation import (
    EXACT_BELOW,
    format_date,
    format_number,
    format_time,
    to_milliseconds,
)
from treexml.errors import DataError, quoted

NativeKind = Literal["number", "date", "clock", "duration", "boolean"]

# The attribute, as yet without a name, for a column of each native kind.
TEMPLATES: dict[NativeKind, Attribute] = {
    "number": Attribute("", "numeric"),
    "date": Attribute("", "date"),
    "clock": Attribute("", "numeric", notation="clock"),
    "duration": Attribute("", "numeric", unit="seconds"),
}


class Unreadable(Exception):
    """A column of something that no tree can test. The text says of what."""


class Native(NamedTuple):
    """A cell that was not given as text, so that no notation applies to it."""

    text: str
    kind: NativeKind
    value: float


Cell = str | Native


class Origin(NamedTuple):
    """Where a column stands."""

    name: str
    source: str
    lines: Array

    def error(self, row: int, text: str, problem: str) -> DataError:
        message = f"{quoted(text)} in {quoted(self.name)} {problem}"
        return DataError(message, self.source, int(self.lines[row]), self.name)


@dataclass(frozen=True, eq=False)
class Cells:
    """The distinct cells of a column, so that each is looked at once."""

    distinct: Sequence[Cell]
    codes: Array  # For each row, an index into `distinct`, or MISSING.
    is_categorical: bool = False  # Whether its type says that these are labels.
    is_ordered: bool = False

    @cached_property
    def texts(self) -> list[str]:
        return [text_of(cell).strip() for cell in self.distinct]

    @cached_property
    def counts(self) -> Array:
        """How many rows hold each cell. A category may have none."""
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.distinct) + 1)[1:]

    def spread(self, values: Sequence[Any], missing: Any, dtype: Any = None) -> Array:
        """For each row, the one of `values` that belongs to its cell."""
        return np.array([*values, missing], dtype).take(self.codes)

    def first(self, chosen: Sequence[bool]) -> tuple[int, str]:
        """The first row that holds one of some cells, and its text."""
        row = int(self.spread(chosen, False).argmax())
        return row, self.texts[self.codes[row]]


class Measures(NamedTuple):
    """A column whose type is one of numbers, dates or times."""

    attribute: Attribute
    values: Column

    def cells(self) -> Cells:
        numbers = dense(self.values)
        labels, codes = as_nominal(self.attribute, numbers)
        values = np.unique(numbers[~np.isnan(numbers)]).tolist()
        kinds = (kind for kind, like in TEMPLATES.items() if like.measure == self.attribute.measure)
        kind = next(kinds)
        return Cells(
            [Native(t, kind, v) for t, v in zip(labels.values, values, strict=True)], codes
        )


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def from_values(values: Sequence[Any]) -> Cells | Measures:
    """A list of Python values as a column."""
    types = set(map(type, values))
    if types <= {float, int, type(None)} and not any(map(_is_long_integer, values)):
        return Measures(TEMPLATES["number"], np.array(values, np.float64))
    cells = values if types == {str} else list(map(as_cell, values))
    distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
    places = {None: MISSING} | {cell: code for code, cell in enumerate(distinct)}
    return Cells(distinct, np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)))


def _is_long_integer(value: object) -> bool:
    return isinstance(value, int) and abs(value) >= EXACT_BELOW


def as_cell(value: Any) -> Cell | None:
    """A Python, NumPy or pandas value as a cell, or None if it is missing."""
    if isinstance(value, np.generic):
        value = from_numpy(value)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return Native(str(value), "boolean", float(value))
    if isinstance(value, (int, float, Decimal, Real)):
        return _number(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date | time | timedelta):
        return _moment_or_time(value)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise Unreadable("binary values") from None
    if isinstance(value, Sequence | Set | Mapping | np.ndarray):
        raise Unreadable(f"{type(value).__name__} values")
    return str(value)


def from_numpy(value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(str(value))  # By way of text, a 32-bit 0.1 stays 0.1.
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]")
    return value.item()


def _number(value: Any) -> Native | None:
    try:
        number = float(value)
    except (OverflowError, ValueError):
        raise Unreadable("numbers that do not fit 64 bits") from None
    if number != number:
        return None
    is_long = EXACT_BELOW <= abs(number) < np.inf and isinstance(value, Integral | Decimal)
    return Native(str(int(value)) if is_long else format_number(number), "number", number)


def _moment_or_time(value: date | time | timedelta) -> Native:
    if isinstance(value, timedelta):
        seconds = value / timedelta(seconds=1)
        return Native(format_time(seconds), "duration", seconds)
    if isinstance(value, time):
        since_midnight = datetime.combine(date.min, value, tzinfo=None) - datetime.min
        return Native(format_time(seconds := since_midnight.total_seconds()), "clock", seconds)
    # Put together again, a pandas Timestamp is a datetime, without nanoseconds.
    moment = datetime.combine(value, value.timetz() if isinstance(value, datetime) else time())
    try:
        milliseconds = to_milliseconds(moment)
    except ValueError:
        raise Unreadable("dates outside the years 1 to 9999") from None
    return Native(format_date(milliseconds), "date", milliseconds)
