"""What a reader is asked for, and what it hands over.

A reader yields at least one *part*, a run of rows. A format that declares its attributes, as ARFF
does, yields `Dataset` parts. Any other yields `Table` parts, and leaves the meaning of their cells
to the rules that all tables share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from treexml.data.dataset import Array, Dataset
from treexml.formats.options import ReadOptions


class Request(NamedTuple):
    options: ReadOptions
    expected: Sequence[str] = ()  # For records, the model's columns. They help to find the header.
    as_typed: bool = False  # Whether the cells will be repeated in the output.


@dataclass(frozen=True, eq=False)
class Table:
    """Rows whose columns have names, but no declared kinds.

    A column is an Arrow array of any type, or a list of Python values of any types. Text is read
    by its notation, and other values are taken as they are. A later part may have other columns.
    """

    names: tuple[str, ...]  # "" for a column that has none.
    columns: Sequence[Any]
    lines: Array  # Where each row stands in `source`.
    source: str
    header_line: int = 1
    has_semicolons: bool = False  # Such files tend to have decimal commas.

    def __len__(self) -> int:
        return len(self.lines)


Part = Dataset | Table
