"""Rows of delimited text that have fewer or more cells than the table has columns.

Many programs leave out the empty cells at the end of a row. But a short row may also be cut off, or
lack a cell in its middle. So it is filled up only if the file shows that habit: several such rows
stand among the full ones, with numbers and text in the same columns, and the gap is clearly at the
end.
"""

from collections.abc import Sequence
from functools import cached_property

from treexml.data.notation import MISSING_SCALAR_TEXTS, looks_like_scalar
from treexml.errors import DataError, counted, option, quoted, warn
from treexml.formats.parsing import PLACEHOLDER

_FEWEST_ROWS_OF_A_HABIT = 3


class RowLengths:
    """Judges the rows that do not have `width` cells, by a sample of the table's first rows."""

    def __init__(
        self, width: int, sample: Sequence[Sequence[str]], delimiter: str, source: str
    ) -> None:
        self.width, self._sample, self._delimiter, self._source = width, sample, delimiter, source
        self._has_warned = False

    def fill_up(self, cells: list[str], line: int) -> list[str]:
        """Give a short row the empty cells that it leaves out, if that is why it is short."""
        if not (self._omits_cells and self._fits(cells)):
            return cells
        if not self._has_warned:
            warn(f"filled up the short rows of {self._source} with empty cells, from line {line}")
            self._has_warned = True
        return cells + [""] * (self.width - len(cells))

    def fault(self, row: str, length: int, line: int) -> DataError:
        """Make the error for a row that has `length` cells."""
        if length < self.width:
            advice = "give every column a cell, even an empty one"
        else:
            advice = f"put values that hold {quoted(self._delimiter)} in double quotes"
            if 2 * sum(any(cells[self.width :]) for cells in self._sample) > len(self._sample):
                advice = f"add a name for each column to the header, {advice}"
        message = (
            f"this row ({quoted(row)}) has {counted(length, 'value')}, but the table has"
            f" {counted(self.width, 'column')}; {advice}, or set {option('delimiter')}"
        )
        return DataError(message, self._source, line)

    @cached_property
    def _omits_cells(self) -> bool:
        """Whether the file has the habit. Short rows below all full ones may be another table."""
        full = [place for place, cells in enumerate(self._sample) if len(cells) >= self.width]
        if not full or self._delimiter == " ":  # Between spaces, any empty cell is left out.
            return False
        short = [cells for cells in self._sample[: full[-1]] if 1 < len(cells) < self.width]
        if len(short) < _FEWEST_ROWS_OF_A_HABIT or not all(map(self._fits, short)):
            return False
        writes_inner_gaps = any(cells[-1] and not all(cells) for cells in self._sample)
        last_column = self._contents[self.width - 1] | {"nothing"}
        return writes_inner_gaps or any(_content(cells[-1]) not in last_column for cells in short)

    @cached_property
    def _contents(self) -> list[set[str]]:
        """What each column holds in the full rows."""
        full = [cells for cells in self._sample if len(cells) >= self.width]
        return [set(map(_content, column)) - {"nothing"} for column in zip(*full, strict=False)]

    def _fits(self, cells: Sequence[str]) -> bool:
        """Whether each cell is like some in its column. A lone cell may be a heading or a note."""
        pairs = zip(map(_content, cells), self._contents, strict=False)
        return len(cells) > 1 and all(
            own in usual or own == "nothing" or not usual for own, usual in pairs
        )


def _content(cell: str) -> str:
    if cell.lower() in MISSING_SCALAR_TEXTS or PLACEHOLDER.fullmatch(cell):
        return "nothing"
    return "scalar" if looks_like_scalar(cell) else "text"
