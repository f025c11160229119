"""What the user has said about a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from treexml.data.attribute import Kind
from treexml.data.dataset import Dataset
from treexml.data.labels import as_names
from treexml.errors import OptionError, quoted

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
