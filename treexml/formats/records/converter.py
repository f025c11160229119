"""From the cells of records to the values that one attribute of a model stores.

Cells that a model does not know. They count as missing.

The classes that test records are known to have.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, dense
from treexml.data.labels import BOOLEAN_NUMBERS, LabelMatcher, Marks, Matcher
from treexml.data.notation import MISFITS, Readings, looks_like_figure, presumed, read_number
from treexml.errors import DataError, counted, listing, option, quoted, suggestion, warn
from treexml.formats.columns.cells import (
    Cell,
    Cells,
    Measures,
    Origin,
    Unreadable,
    as_cell,
    text_of,
)
from treexml.formats.columns.parsing import (
    NO_VALUE,
    Figures,
    figures_of,
    given,
    is_missing,
    plain_numbers,
    read_cell,
)

_MOST_COLUMNS_NAMED = 5


class Unseen(NamedTuple):
    """Those of one column, in one part."""

    attribute: Attribute
    rows: Array
    codes: Array  # For each of those rows, an index into `texts`.
    texts: Sequence[str]

    def cells(self) -> Iterator[tuple[int, str]]:
        return zip(
            self.rows.tolist(), map(self.texts.__getitem__, self.codes.tolist()), strict=True
        )

    def first(self) -> tuple[int, str]:
        return int(self.rows[0]), self.texts[self.codes[0]]

    def problem(self, text: str) -> str:
        name = quoted(self.attribute.name)
        if self.attribute.is_coded:
            return f"{quoted(text)} is not a value of {name}"
        return f"{quoted(text)} in {name} {MISFITS[self.attribute.measure]}"


def refusal(all_unseen: Sequence[Unseen], source: str, lines: Array) -> DataError:
    """An error at the first unseen cell."""
    unseen = min(all_unseen, key=Unseen.first)
    row, text = unseen.first()
    values = unseen.attribute.values
    known = f" (known: {listing(values)})" if values else ""
    advice = suggestion(text, values) or "; correct it, or write ? for a missing value"
    message = unseen.problem(text) + known + advice
    return DataError(message, source, int(lines[row]), unseen.attribute.name)


class Tally:
    """Counts unseen cells over all the parts, so that one warning can tell of them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, unseen: Unseen, lines: Array) -> None:
        row, text = unseen.first()
        self._counts[unseen.attribute.name] += len(unseen.rows)
        self._examples.setdefault(unseen.attribute.name, f"{quoted(text)} on line {lines[row]}")

    def warn(self) -> None:
        if self._counts:
            where = "; ".join(
                f"{count:,} in {name}, such as {self._examples[name]}"
                for name, count in self._counts.most_common(_MOST_COLUMNS_NAMED)
            )
            warn(f"{counted(self._counts.total(), 'unseen value')} counted as missing: {where}")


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


class Classes:
    """The model's classes, followed by any others in the order in which they turn up."""

    def __init__(self, target: Attribute) -> None:
        self._target = target
        self._others: dict[str, int] = {}
        self._first_line: int | None = None  # Of the first other class.
        self._has_known = False

    def column(
        self, codes: Array, unseen: Unseen | None, source: str, lines: Array
    ) -> tuple[Attribute, Array]:
        """A part's target, with codes for its `unseen` cells too."""
        self._has_known |= bool((codes != MISSING).any())
        others = []
        if unseen:
            self._first_line = self._first_line or int(lines[unseen.rows[0]])
            n_known = len(self._target.values)
            others = [
                self._others.setdefault(text, n_known + len(self._others))
                for _, text in unseen.cells()
            ]
            limits.CLASSES.check(n_known + len(self._others), source, self._first_line)
        target = replace(self._target, values=(*self._target.values, *self._others))
        codes = codes.astype(target.dtype)
        if unseen:
            codes[unseen.rows] = np.array(others)
        return target, codes

    def check(self, column: str, source: str, header_line: int) -> None:
        """Once all the parts are in: refuse records that have none of the model's classes."""
        classes = self._target.values
        found = next(iter(self._others), None)
        near = "" if found is None else suggestion(found, classes)
        if not self._has_known:
            message = (
                f"no row has one of the model's classes ({listing(classes)}) in {quoted(column)}"
            )
            if found is not None:
                message += f", which holds {quoted(found)}"
            advice = near or f"; name the class column with {option('target')}"
            raise DataError(message + advice, source, self._first_line or header_line, column)
        if found is not None:
            others = listing(map(quoted, self._others))
            warn(f"{quoted(column)} has classes that the model lacks: {others}{near}")
