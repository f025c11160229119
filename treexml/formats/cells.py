"""The forms that one column takes between a reader and a `Dataset`.

A column whose type says that it holds numbers, dates or times is `Measures`. Any other is `Cells`,
which is dictionary-encoded so that each distinct cell is parsed once. Parsing gives a
`ParsedColumn`. The functions here make these forms from Python values, and `arrow_columns` makes
them from Arrow arrays.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, as_nominal, to_dense
from treexml.data.notation import (
    EXACT_INTEGER_LIMIT,
    SECONDS,
    Notation,
    format_date,
    format_number,
    format_time,
    to_milliseconds,
)
from treexml.errors import DataError, quoted

_CellType = Literal["number", "date", "clock", "duration", "boolean"]

# The attribute, still without a name, for a column of each cell type.
TEMPLATES: dict[_CellType, Attribute] = {
    "number": Attribute("", "numeric"),
    "date": Attribute("", "date"),
    "clock": Attribute("", "numeric", notation="clock"),
    "duration": Attribute("", "numeric", unit=SECONDS),
}


class UnreadableColumn(Exception):
    """A column holds values that no tree can test. The message says what they are."""


class TypedCell(NamedTuple):
    """A cell that came with a type, not as text, so that no notation applies to it."""

    text: str
    kind: _CellType
    value: float


Cell = str | TypedCell


class Origin(NamedTuple):
    """A column's name, its file and the line of each row, for error messages."""

    name: str
    source: str
    lines: Array

    def error(self, row: int, text: str, problem: str) -> DataError:
        message = f"{quoted(text)} in {quoted(self.name)} {problem}"
        return DataError(message, self.source, int(self.lines[row]), self.name)


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct cells, and a code for each row."""

    distinct: Sequence[Cell]
    codes: Array  # For each row, an index into `distinct`, or MISSING.
    is_categorical: bool = False  # Whether its type says that these are labels.
    is_ordered: bool = False

    @cached_property
    def texts(self) -> list[str]:
        return [text_of(cell).strip() for cell in self.distinct]

    @cached_property
    def counts(self) -> Array:
        """How many rows hold each distinct cell. An unused category has none."""
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.distinct) + 1)[1:]

    def per_row(self, values: Sequence[Any], missing: Any, dtype: Any = None) -> Array:
        """Expand `values`, which has an item for each distinct cell, to an item for each row."""
        return np.array([*values, missing], dtype).take(self.codes)

    def first_row(self, chosen: Sequence[bool]) -> tuple[int, str]:
        """Return the first row that holds one of the `chosen` distinct cells, and its text."""
        row = int(self.per_row(chosen, False).argmax())
        return row, self.texts[self.codes[row]]


class Measures(NamedTuple):
    """A column whose type says that it holds numbers, dates or times."""

    attribute: Attribute
    values: Column

    def cells(self) -> Cells:
        numbers = to_dense(self.values)
        labels, codes = as_nominal(self.attribute, numbers)
        if self.attribute.unit and self.attribute.measure == "number":
            return Cells(labels.values, codes)  # As text, they keep their unit.
        values = np.unique(numbers[~np.isnan(numbers)]).tolist()
        kinds = (kind for kind, like in TEMPLATES.items() if like.measure == self.attribute.measure)
        kind = next(kinds)
        return Cells(
            [TypedCell(t, kind, v) for t, v in zip(labels.values, values, strict=True)], codes
        )


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def cell_text(value: object) -> str:
    """Return the trimmed text of any Python value. A missing one has none."""
    cell = as_cell(value)
    return "" if cell is None else text_of(cell).strip()


def from_values(values: Sequence[Any]) -> Cells | Measures:
    """Make a column from a list of Python values."""
    types = set(map(type, values))
    if types <= {float, int, type(None)} and not any(map(_is_long_integer, values)):
        return Measures(TEMPLATES["number"], np.array(values, np.float64))
    cells = values if types == {str} else list(map(as_cell, values))
    distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
    places = {None: MISSING} | {cell: code for code, cell in enumerate(distinct)}
    return Cells(distinct, np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)))


def _is_long_integer(value: object) -> bool:
    return isinstance(value, int) and abs(value) >= EXACT_INTEGER_LIMIT


def as_cell(value: Any) -> Cell | None:
    """Convert a Python, NumPy or pandas value to a cell, or to None if it is missing."""
    if isinstance(value, np.generic):
        value = from_numpy(value)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return TypedCell(str(value), "boolean", float(value))
    if isinstance(value, (int, float, Decimal, Real)):
        return _number_cell(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date | time | timedelta):
        return _date_or_time_cell(value)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise UnreadableColumn("binary values") from None
    if isinstance(value, Sequence | Set | Mapping | np.ndarray):
        raise UnreadableColumn(f"{type(value).__name__} values")
    return str(value)


def from_numpy(value: Any) -> Any:
    """Convert a NumPy scalar to the Python value that it stands for."""
    if isinstance(value, np.floating):
        return float(str(value))  # By way of text, a 32-bit 0.1 stays 0.1.
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]")
    return value.item()


def _number_cell(value: Any) -> TypedCell | None:
    try:
        number = float(value)
    except (OverflowError, ValueError):
        raise UnreadableColumn("numbers that do not fit 64 bits") from None
    if number != number:
        return None
    is_long = EXACT_INTEGER_LIMIT <= abs(number) < np.inf and isinstance(value, Integral | Decimal)
    return TypedCell(str(int(value)) if is_long else format_number(number), "number", number)


def _date_or_time_cell(value: date | time | timedelta) -> TypedCell:
    if isinstance(value, timedelta):
        seconds = value / timedelta(seconds=1)
        return TypedCell(format_time(seconds), "duration", seconds)
    if isinstance(value, time):
        since_midnight = datetime.combine(date.min, value, tzinfo=None) - datetime.min
        return TypedCell(format_time(seconds := since_midnight.total_seconds()), "clock", seconds)
    # Rebuilding turns a pandas Timestamp into a datetime without nanoseconds.
    moment = datetime.combine(value, value.timetz() if isinstance(value, datetime) else time())
    try:
        milliseconds = to_milliseconds(moment)
    except ValueError:
        raise UnreadableColumn("dates outside the years 1 to 9999") from None
    return TypedCell(format_date(milliseconds), "date", milliseconds)


class NotationClue(NamedTuple):
    """A cell whose value depends on the notation."""

    notation: Notation | None  # The only notation that fits, or None if it is ambiguous.
    has_comma: bool
    text: str
    line: int


class ParsedColumn(NamedTuple):
    """A column's stored values, before its notation is decided.

    A text such as ``1.200`` has different values in different notations. `values` has an array for
    each notation that makes a difference, and under None the array for all others. `clues` are the
    cells that show, or depend on, the notation.
    """

    values: dict[Notation | None, Any]
    clues: Sequence[NotationClue] = ()

    def in_notation(self, notation: Notation | None) -> Array:
        column: Array = self.values.get(notation, self.values[None])
        return column
