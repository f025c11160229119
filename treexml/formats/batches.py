"""What a reader is asked for, and what it hands over.

A reader yields at least one *part*, a run of rows. A format that declares its attributes, as ARFF
does, yields `Dataset` parts. Any other yields `Table` parts, and leaves the meaning of their cells
to the rules in `columns`, which all tables share.

What the user has said about a file.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict

from treexml.data.attribute import Kind
from treexml.data.dataset import Array, Dataset
from treexml.data.labels import as_names
from treexml.errors import DataError, OptionError, option, quoted

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Reading(TypedDict, total=False):
    """The keyword arguments that every function which takes data accepts.

    Attributes:
        encoding: Of a text file; UTF-8 by default.
        delimiter: One character, "tab" or "space". By default it is found from the file.
        header: False if the first row is data.
        nominal: The columns whose values are labels, whatever they look like.
        numeric: The columns whose values are numbers, to be used as such.
        missing: More texts or numbers that stand for a missing value.
        weight: The column that says how many rows each row counts as.
        sheet: Which sheet of a workbook.
        table: Which table of a SQLite database.
    """

    encoding: str
    delimiter: str | None
    header: bool
    nominal: Sequence[str]
    numeric: Sequence[str]
    missing: Sequence[str]
    weight: str | None
    sheet: str | None
    table: str | None


@dataclass(frozen=True)
class ReadOptions:
    """`Reading`, checked and with its defaults."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool = True
    nominal: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[str] = ()
    weight: str | None = None
    sheet: str | None = None
    table: str | None = None

    def __post_init__(self) -> None:
        if self.delimiter is None:
            return
        delimiter = _DELIMITER_NAMES.get(self.delimiter, self.delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            message = f"the delimiter {quoted(delimiter)} must be one character, tab or space"
            raise OptionError(message)
        object.__setattr__(self, "delimiter", delimiter)

    @property
    def missing_marks(self) -> tuple[str, ...]:
        return tuple(sorted({mark.strip() for mark in as_names(self.missing)}))

    def kinds(self, header: Dataset) -> dict[int, Kind]:
        """The kinds that the user has set, by column."""
        nominal, numeric = header.indexes(self.nominal), header.indexes(self.numeric)
        if self.weight is not None:
            numeric.add(header.index(self.weight))
        if both := nominal & numeric:
            name = quoted(header.attributes[min(both)].name)
            raise OptionError(f"{name} cannot be both nominal and numeric; choose one")
        chosen: dict[Kind, set[int]] = {"nominal": nominal, "numeric": numeric}
        return {index: kind for kind, indexes in chosen.items() for index in indexes}


class Request(NamedTuple):
    options: ReadOptions
    expected: Sequence[str] = ()  # For records, the model's columns. They help to find the header.
    as_typed: bool = False  # Whether the cells will be repeated in the output.


@dataclass(frozen=True)
class Declared:
    """What a table's header says about its columns besides their names, by position."""

    kinds: Mapping[int, Kind] = field(default_factory=dict)
    unfit: Mapping[int, str] = field(default_factory=dict)  # See `Attribute.unfit`.
    target: int | None = None


class LazyColumns(Sequence[Any]):
    """Columns that are made only when they are asked for."""

    def __init__(self, length: int, make: Callable[[int], Any]) -> None:
        self._length, self._make = length, make

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, position: Any) -> Any:
        return self._make(range(self._length)[position])


@dataclass(frozen=True, eq=False)
class Table:
    """Rows whose columns have names, but kinds that are still to be found.

    A column is an Arrow array of any type, or a list of Python values of any types. Text is read
    by its notation, and other values are taken as they are.
    """

    names: tuple[str, ...]
    columns: Sequence[Any]
    lines: Array  # Where each row stands in `source`.
    source: str
    header_line: int = 1
    # Where the names come from. A row has "" for a column without one. Keys may differ from record
    # to record; otherwise all the parts of a source have the same columns.
    named_by: Literal["row", "schema", "keys"] = "schema"
    declared: Declared = Declared()
    has_decimal_commas: bool = False  # Whether some cell, in any column, clearly shows one.

    def __len__(self) -> int:
        return len(self.lines)

    def column_names(self) -> Sequence[str]:
        """The names, with ``column3`` for a third column that has none."""
        if self.named_by == "keys":
            return self.names
        return [name or f"column{place}" for place, name in enumerate(self.names, 1)]

    def twice_named(self, name: str) -> DataError:
        message = f"two columns are named {quoted(name)}; rename one"
        if self.named_by == "row":
            message += f" or, if this row is data, pass {option('header', False)}"
        return DataError(message, self.source, self.header_line, name)


@dataclass(frozen=True, eq=False, repr=False)
class Spelt(Dataset):
    """A declared part that also has its numbers as they were typed, for `Request.as_typed`."""

    typed: Dataset | None = None  # The same rows, with strings in place of the numbers.


Part = Dataset | Table


def column_of(part: Part, position: int) -> Any:
    """A column of either kind of part, for `columns.given`."""
    if isinstance(part, Table):
        return part.columns[position]
    return part.attributes[position], part.columns[position]
