"""The interface of every reader: the options that it is given, and the batches that it yields.

A reader yields at least one batch of rows. A format that declares its attributes, as ARFF does,
yields `Dataset` batches. Any other format yields a `RawBatch`, whose cells are parsed later by
rules that all formats share.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict

from treexml.data.attribute import Kind
from treexml.data.dataset import Array, Dataset
from treexml.data.labels import as_names
from treexml.errors import DataError, OptionError, option, quoted

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class ReadKeywords(TypedDict, total=False):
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
    """The options of `ReadKeywords`, checked and with their defaults filled in."""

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
        """Return the kinds that the user has set, by column index."""
        nominal, numeric = header.indexes(self.nominal), header.indexes(self.numeric)
        if self.weight is not None:
            numeric.add(header.index(self.weight))
        if both := nominal & numeric:
            name = quoted(header.attributes[min(both)].name)
            raise OptionError(f"{name} cannot be both nominal and numeric; choose one")
        chosen: dict[Kind, set[int]] = {"nominal": nominal, "numeric": numeric}
        return {index: kind for kind, indexes in chosen.items() for index in indexes}


class ReadRequest(NamedTuple):
    """What a reader is asked to do."""

    options: ReadOptions
    # The model's column names, when reading records to classify. They help to find the header.
    expected: Sequence[str] = ()
    verbatim: bool = False  # Whether to keep the text of numbers, to repeat it in the output.


@dataclass(frozen=True)
class ColumnHints:
    """What a table's header says about its columns besides their names, by position."""

    kinds: Mapping[int, Kind] = field(default_factory=dict)
    # Why a tree should not test a column. See `Attribute.exclusion_reason`.
    exclusion_reasons: Mapping[int, str] = field(default_factory=dict)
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
class RawBatch:
    """Rows whose columns have names but no kinds yet.

    A column is an Arrow array of any type, or a list of Python values of any types. Text will be
    parsed according to its notation, and other values are taken as they are.
    """

    names: tuple[str, ...]
    columns: Sequence[Any]
    lines: Array  # The line of each row in `source`.
    source: str
    header_line: int = 1
    # Where the names come from. A header row gives "" for a column without a name. Keys may differ
    # from batch to batch; otherwise all the batches of a source have the same columns.
    named_by: Literal["row", "schema", "keys"] = "schema"
    declared: ColumnHints = ColumnHints()
    has_decimal_commas: bool = False  # Whether any cell so far clearly has a decimal comma.

    def __len__(self) -> int:
        return len(self.lines)

    def column_names(self) -> Sequence[str]:
        """Return the names, with a default such as ``column3`` for a column that has none."""
        if self.named_by == "keys":
            return self.names
        return [name or f"column{place}" for place, name in enumerate(self.names, 1)]

    def duplicate_name_error(self, name: str) -> DataError:
        message = f"two columns are named {quoted(name)}; rename one"
        if self.named_by == "row":
            message += f" or, if this row is data, pass {option('header', False)}"
        return DataError(message, self.source, self.header_line, name)


@dataclass(frozen=True, eq=False, repr=False)
class VerbatimDataset(Dataset):
    """A batch that also has its numbers as they were written, for `ReadRequest.verbatim`."""

    texts: Dataset | None = None  # The same rows, with strings in place of the numbers.


Batch = Dataset | RawBatch


def column_of(batch: Batch, position: int) -> Any:
    """Return one column of a batch, in a form that `parsing.load_column` takes."""
    if isinstance(batch, RawBatch):
        return batch.columns[position]
    return batch.attributes[position], batch.columns[position]


def is_one_record(data: Any) -> bool:
    """Whether this is a mapping, or a row of a pandas frame: a series that is indexed by names."""
    if getattr(data, "ndim", None) == 1 and hasattr(data, "iloc"):
        return bool(data.index.inferred_type == "string")
    return isinstance(data, Mapping)
