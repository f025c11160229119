"""From the cells of records to the values that one attribute of a model stores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, dense
from treexml.data.labels import BOOLEAN_NUMBERS, LabelMatcher, Matcher
from treexml.data.missing import Marks
from treexml.data.notation import Readings
from treexml.data.notation.evidence import presumed
from treexml.data.notation.figures import MISFITS, looks_like_figure
from treexml.data.notation.numbers import read_number
from treexml.errors import DataError, quoted
from treexml.formats.columns.cells import (
    Cell,
    Cells,
    Measures,
    Origin,
    Unreadable,
    as_cell,
    text_of,
)
from treexml.formats.columns.figures import NO_VALUE, Figures, figures_of, is_missing, read_cell
from treexml.formats.columns.given import given, plain_numbers
from treexml.formats.records.unseen import Unseen


class Converter:
    def __init__(self, attribute: Attribute, more_marks: Sequence[str] = ()) -> None:
        """`more_marks` were named for these records. They win even over a label."""
        self.attribute, self._measure = attribute, attribute.measure
        self._more_marks = Marks(more_marks)
        self._marks = Marks((*attribute.missing_marks, *more_marks))
        self._marked = [] if attribute.is_coded else self._marks.figures(self._measure)
        self._labels = LabelMatcher(attribute) if attribute.is_coded else None
        self._bins = Matcher(label for label, _ in attribute.bins)
        self._is_number = not attribute.is_coded and self._measure == "number"

    def one(self, value: object) -> float | None:
        """The stored value of one Python value, or None if there is more to say about it."""
        if self._labels and type(value) is str:
            return self._labels.find(value)
        number = value if self._is_number and type(value) is float else self._one_cell(value)
        return np.nan if number in self._marked else number

    def convert(self, column: Any, origin: Origin) -> tuple[Figures, Unseen | None]:
        """A column of a part. `finish` makes the stored column from its figures."""
        if self._is_stored_alike(column):
            return Figures({None: column[1]}), None
        takes_plain = self._is_number and not self.attribute.bins
        if takes_plain and (figures := plain_numbers(column, origin, self._marks)):
            return figures, None
        try:
            found = given(column)
        except Unreadable as held:
            message = f"{quoted(origin.name)} holds {held}, which a tree cannot test; convert them"
            raise DataError(message, origin.source, int(origin.lines[0]), origin.name) from None
        if isinstance(found, Measures) and self._takes(found.attribute):
            return Figures({None: found.values}), None
        return self._from_cells(found if isinstance(found, Cells) else found.cells(), origin)

    def finish(self, column: Column) -> Column:
        return self._marks.removed_from(dense(column), self._measure) if self._marked else column

    def _one_cell(self, value: object) -> float | None:
        try:
            cell = as_cell(value)
        except Unreadable:
            return None
        if cell is None:
            return self.attribute.missing
        readings = self._read(cell)
        if len(readings) == 1:
            return next(iter(readings.values()))
        return readings.get(presumed(self._measure, self.attribute.notation, "," in text_of(cell)))

    def _is_stored_alike(self, column: Any) -> bool:
        if not isinstance(column, tuple) or not self._labels or self._more_marks.texts:
            return False
        return bool(column[0].is_coded and column[0].values == self.attribute.values)

    def _takes(self, typed: Attribute) -> bool:
        """Whether a column of this type needs no conversion. For a time, a number is seconds."""
        are_seconds = typed.measure == "number" and self._measure == "time"
        return not self._labels and (typed.measure == self._measure or are_seconds)

    def _from_cells(self, cells: Cells, origin: Origin) -> tuple[Figures, Unseen | None]:
        attribute, missing = self.attribute, self.attribute.missing
        counts = cells.counts.tolist()
        readings: list[Readings] = [
            self._read(cell) if count else {None: missing}
            for cell, count in zip(cells.distinct, counts, strict=True)
        ]
        figures = figures_of(cells, readings, origin, missing, attribute.dtype)
        if all(readings):
            return figures, None
        if not self._labels:
            # A word is an unknown value. A figure that cannot be read is a known one, misread.
            pairs = zip(readings, cells.texts, strict=True)
            faulty = [not found and looks_like_figure(text) for found, text in pairs]
            if any(faulty):
                problem = f"{MISFITS[self._measure]}; correct it, or write ? for a missing value"
                raise origin.error(*cells.first(faulty), problem)
        rows = np.flatnonzero(cells.spread([not found for found in readings], False))
        return figures, Unseen(attribute, rows, cells.codes[rows], cells.texts)

    def _read(self, cell: Cell) -> Readings:
        """A cell's readings as stored values. An unseen cell has none."""
        text = text_of(cell)
        if self._labels:
            if text.strip() in self._more_marks:
                return {None: self.attribute.missing}
            code = self._labels.find(text)
            return {} if code is None else {None: code}
        text = text.strip()
        if is_missing(text, self._marks):
            return NO_VALUE
        if self._bins.texts and isinstance(cell, str) and (at := self._bins.find(text)) is not None:
            return {None: self.attribute.bins[at][1]}
        return read_cell(cell, self._measure) or self._stand_in(cell, text)

    def _stand_in(self, cell: Cell, text: str) -> Readings:
        """True and false stand for 1 and 0, and a number of seconds for a time."""
        if self._is_number and text.lower() in BOOLEAN_NUMBERS:
            return {None: BOOLEAN_NUMBERS[text.lower()]}
        if self._measure != "time":
            return {}
        if not isinstance(cell, str):
            return read_cell(cell, "number")
        # As a time of day, the text 9 would hardly mean nine seconds past midnight.
        seconds = {} if self.attribute.notation == "clock" else read_number(text)
        return {None: next(iter(seconds.values()))} if seconds and "," not in text else {}
