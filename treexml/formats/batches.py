"""The interface of every reader: the options that it is given, and the batches that it yields.

A reader yields at least one batch of rows. A format that declares its attributes, as ARFF does,
yields `Dataset` batches. Any other format yields a `RawBatch`, whose cells are parsed later by
rules that all formats share. A fault in one row does not stop a reader: it goes into the request's
`FaultList`, so that one run reports them all.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple, Self, TypedDict

from treexml.data.attribute import Kind
from treexml.data.dataset import Array, Dataset
from treexml.data.labels import as_names
from treexml.data.notation import RIVAL_NOTATIONS
from treexml.errors import (
    DataError,
    OptionError,
    TreeXMLError,
    first_lines,
    listing,
    option,
    phrased,
    printable,
    quoted,
)

_MOST_FAULTS = 10  # How many are listed.
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class ReadKeywords(TypedDict, total=False):
    """The keyword arguments that every function which takes data accepts.

    Attributes:
        encoding: Of a text file; UTF-8 by default.
        delimiter: One character, "tab" or "space". By default it is found from the file.
        header: False if the first row is data.
        header_rows: The line of the header, such as 3, or its lines, such as "1-2".
        notation: How to read ambiguous cells: "day-first" or "month-first", "decimal-comma" or
            "decimal-point", or a list with one of each pair.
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
    header_rows: str | int | None
    notation: Sequence[str]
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
    header_rows: str | int | None = None
    notation: Sequence[str] = ()
    nominal: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[str] = ()
    weight: str | None = None
    sheet: str | None = None
    table: str | None = None

    def __post_init__(self) -> None:
        if self.header_lines and not self.header:
            both = f"{option('header_rows')} and {option('header', False)}"
            raise OptionError(f"{both} contradict each other; leave one out")
        object.__setattr__(self, "notation", _check_notations(as_names(self.notation)))
        if self.delimiter is None:
            return
        delimiter = _DELIMITER_NAMES.get(self.delimiter, self.delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            message = f"the delimiter {quoted(delimiter)} must be one character, tab or space"
            raise OptionError(message)
        object.__setattr__(self, "delimiter", delimiter)

    @property
    def header_lines(self) -> range:
        """The lines that the user has named as the header. It is empty if there are none."""
        if self.header_rows is None:
            return range(0)
        text = str(self.header_rows)
        match = re.fullmatch(r"([1-9][0-9]{0,8})(?:-([0-9]{1,9}))?", text.replace(" ", ""))
        lines = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not lines:
            raise OptionError(
                f"{option('header_rows', text)} must be a line like 3, or lines like 1-2"
            )
        return lines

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


def _check_notations(names: Sequence[str]) -> tuple[str, ...]:
    if unknown := [
        name for name in names if not any(name in pair for pair in RIVAL_NOTATIONS.values())
    ]:
        choices = listing(name for pair in RIVAL_NOTATIONS.values() for name in pair)
        raise OptionError(f"{quoted(unknown[0])} is not a notation; choose {choices}")
    for first, second in RIVAL_NOTATIONS.values():
        if first in names and second in names:
            raise OptionError(f"the notation cannot be both {first} and {second}; choose one")
    return tuple(names)


class Remedy(NamedTuple):
    """A value for an option that may be repeated, such as `missing`."""

    option: str
    value: str


class CellFault(DataError):
    """A fault in the cells of one column, with the options that would get past it."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: str | None = None,
        remedies: Iterable[Remedy] = (),
    ) -> None:
        super().__init__(message, file, line, column)
        self.remedies = tuple(remedies)


def spell_remedies(remedies: Iterable[Remedy]) -> str:
    """Spell options as one piece of a command line, or of a call in Python."""
    values: dict[str, list[str]] = {}
    for name, value in dict.fromkeys(remedies):
        values.setdefault(name, []).append(value)
    return phrased(
        ", ".join(option(name, texts if texts[1:] else texts[0]) for name, texts in values.items()),
        " ".join(option(name, text) for name, texts in values.items() for text in texts),
    )


class DataFaults(DataError):
    """Several faults of one table. `faults` holds an error for each."""

    def __init__(self, faults: Sequence[DataError]) -> None:
        first = faults[0]
        super().__init__(first.message, first.file, first.line, first.column)
        self.faults = list(faults)
        self.args = (self.faults,)

    @property
    def advised_options(self) -> str:
        """The options that get past the faults which any can, spelled for the reader."""
        remedies = list(chain.from_iterable(map(_remedies_of, self.faults)))
        for rivals in RIVAL_NOTATIONS.values():  # Only one of each pair can be given.
            given = [r for r in remedies if r.option == "notation" and r.value in rivals]
            remedies = [r for r in remedies if r not in given or r == given[0]]
        return spell_remedies(remedies)

    def __str__(self) -> str:
        lines = first_lines(self.faults, _MOST_FAULTS)
        if options := self.advised_options:
            others = "" if all(map(_remedies_of, self.faults)) else "correct the others, and "
            lines.append(printable(f"To get past these, {others}add: {options}"))
        return "\n".join(lines)


def _remedies_of(fault: DataError) -> Sequence[Remedy]:
    return fault.remedies if isinstance(fault, CellFault) else ()


class FaultList:
    """Collects the faults of one table. As a context manager, it raises them at its end."""

    def __init__(self, skips_rows: bool = True) -> None:
        self._skips_rows = skips_rows
        self._faults: list[DataError] = []

    def add(self, fault: DataError) -> None:
        self._faults.append(fault)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Add the `DataError` that ends a block, if one does, and go on after the block."""
        try:
            yield
        except DataError as fault:
            self.add(fault)

    def add_row(self, fault: DataError) -> None:
        """Add the fault of a row that is then skipped. Give up reading if there are many."""
        if not self._skips_rows:
            raise fault from None
        self.add(fault)
        if len(self._faults) >= _MOST_FAULTS:
            self.check()

    def check(self) -> None:
        """Raise the faults so far, if there are any, in the order of their lines."""
        faults, self._faults = sorted(self._faults, key=lambda fault: fault.line or 0), []
        if faults:
            raise (DataFaults(faults) if faults[1:] else faults[0]) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, DataError) and self._faults:
            self.add(error)
        if error is None or isinstance(error, TreeXMLError):
            self.check()


class ReadRequest(NamedTuple):
    """What a reader is asked to do."""

    options: ReadOptions
    faults: FaultList = FaultList(skips_rows=False)  # By default the first bad row raises.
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
    # from batch to batch; otherwise all the batches of a source have the same columns. An array's
    # columns have only their positions, from 0. A frame's may have numbers in place of names.
    named_by: Literal["row", "schema", "keys", "position", "numbers"] = "schema"
    declared: ColumnHints = ColumnHints()
    # For delimited text, these may show the notation. `sample` has the cells of the first rows.
    delimiter: str | None = None
    sample: frozenset[str] = frozenset()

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

    # By name, the columns of numbers as text, in a form that `parsing.load_column` takes.
    texts: Mapping[str, Any] = field(default_factory=dict)


Batch = Dataset | RawBatch


def column_of(batch: Batch, position: int) -> Any:
    """Return one column of a batch, in a form that `parsing.load_column` takes."""
    if isinstance(batch, RawBatch):
        return batch.columns[position]
    return batch.attributes[position], batch.columns[position]


def join_pieces(pieces: Sequence[Any]) -> Any:
    """Join the pieces of one column, each of which is a list or an Arrow array."""
    if len(pieces) == 1:
        return pieces[0]
    if any(isinstance(piece, list) for piece in pieces):
        lists = (piece if isinstance(piece, list) else piece.to_pylist() for piece in pieces)
        return [value for values in lists for value in values]

    import pyarrow as pa

    return pa.concat_arrays(pieces)


def is_one_record(data: Any) -> bool:
    """Whether this is a mapping, or a row of a pandas frame: a series that is indexed by names."""
    if getattr(data, "ndim", None) == 1 and hasattr(data, "iloc"):
        return bool(data.index.inferred_type == "string")
    return isinstance(data, Mapping)
