"""What a writer is given: rows whose columns are still held as they were read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO, Self

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array
from treexml.data.labels import Matcher
from treexml.errors import DataError, option, quoted
from treexml.formats.writers.columns import CodedColumn, OutputColumn

Keep = str | Sequence[str]

_CELLS_PER_SLICE = 2**21


@dataclass(frozen=True, eq=False)
class Rows:
    """One part of a table.

    An attribute gives a column's name and kind, and the domain of a nominal one. The cells of a
    numeric column may be text, as it was typed.
    """

    attributes: tuple[Attribute, ...]
    columns: tuple[OutputColumn, ...]
    weights: Array
    lines: Array  # Where each row stands in `source`.
    source: str
    relation: str
    target: str | None = None  # The class column, if one is declared.
    is_as_typed: bool = False  # Whether ``?`` and the empty text are still there for "missing".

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
        """The same rows, few enough at a time to be spelt out in memory."""
        length = _CELLS_PER_SLICE // len(self.columns) + 1
        return (self.slice(start, start + length) for start in range(0, len(self), length))

    def aligned_with(self, first: "Rows") -> Self:
        """With the columns of the first part, in their order. One that is absent is missing."""
        own = {a.name: (a, cells) for a, cells in zip(self.attributes, self.columns, strict=True)}
        absent = CodedColumn([], np.full(len(self), MISSING, np.int8))
        found = [own.pop(a.name, (a, absent)) for a in first.attributes]
        if own and len(self):
            raise self.error(
                f"the rows from here on add the column {quoted(next(iter(own)))}; give it from the"
                f" start, or choose other columns with {option('keep')}",
                row=0,
            )
        attributes, columns = zip(*found, strict=True)
        return replace(self, attributes=attributes, columns=columns)

    def with_empty_rows_marked(self) -> Self:
        """With ``?`` first in each row that has no value, since a blank line is no record."""
        is_empty = np.ones(len(self), bool)
        for cells in reversed(self.columns):
            is_empty &= cells.blank()
            if not is_empty.any():
                return self
        first = self.columns[0].distinct()
        codes = np.where(is_empty, len(first.values), first.codes.astype(np.intp))
        marked = CodedColumn([*first.values, "?"], codes)
        attributes = (replace(self.attributes[0], kind="string"), *self.attributes[1:])
        return replace(self, attributes=attributes, columns=(marked, *self.columns[1:]))

    def error(self, message: str, row: int) -> DataError:
        return DataError(message, self.source, int(self.lines[row]))


def kept_columns(attributes: Sequence[Attribute], keep: Keep, source: str) -> Sequence[int]:
    """The positions of the columns that `keep` names, in its order."""
    if keep == "all":
        return range(len(attributes))
    if keep == "none":
        return ()
    names = Matcher(attribute.name for attribute in attributes)
    if isinstance(keep, str):
        keep = keep.split(",") if names.find(keep) is None else [keep]
    line = attributes[0].line if attributes else 1
    return list(dict.fromkeys(names.column(name, source, line) for name in keep))


# Takes the first part, for the header; then all the rows, in slices; then the file. A format that
# declares its columns writes every slice by the first part's attributes.
Writer = Callable[[Rows, Iterator[Rows], IO[bytes]], None]
