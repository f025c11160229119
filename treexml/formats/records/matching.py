"""Matching records to a model: their columns to its attributes, and their cells to its values.

`ColumnMatcher` finds the columns by name, and a `ValueConverter` converts one of them. A cell that
the model does not know is *unseen*, and counts as missing. In the target column of test records, it
becomes a new class instead (see `TrueClasses`).
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, UNSEEN, Attribute
from treexml.data.dataset import Array, Column, to_dense
from treexml.data.labels import (
    BOOLEAN_NUMBERS,
    LabelMatcher,
    MissingMarks,
    TextMatcher,
    first_duplicate,
    is_in_quotes,
    loose_key,
)
from treexml.data.notation import (
    DECIMAL,
    Notation,
    Readings,
    read_number,
)
from treexml.data.roles import index_at
from treexml.errors import DataError, counted, listing, option, quoted, suggestion, warn
from treexml.formats.batches import Batch, RawBatch
from treexml.formats.cells import (
    Cell,
    Cells,
    Measures,
    Origin,
    ParsedColumn,
    UnreadableColumn,
    as_cell,
    text_of,
)
from treexml.formats.parsing import (
    NO_VALUE,
    cell_reader,
    collect_readings,
    is_missing,
    is_word,
    load_column,
    parse_numbers_fast,
    unreadable_message,
)

# The names that `predict` gives to the columns of its output.
_ANSWER, _ECHO_PREFIX = "predicted", "input_"

_MOST_COLUMNS_NAMED = 5


class ColumnMatcher:
    """Finds the model's attributes among the columns of a batch."""

    def __init__(
        self, batch: Batch, expected: Sequence[str], target: int, has_header: bool
    ) -> None:
        self._expected, self._known = expected, set(expected)
        self._named_by = batch.named_by if isinstance(batch, RawBatch) else "schema"
        self._source, self._line = batch.source, batch.header_line
        if not isinstance(batch, RawBatch):
            self.names: Sequence[str] = [attribute.name for attribute in batch.attributes]
        elif (
            batch.named_by == "position"
            or (batch.named_by == "row" and not has_header)
            or (batch.named_by == "numbers" and self._known.isdisjoint(batch.names))
        ):
            self.names = self._names_by_position(len(batch.names), target)
        else:
            self.names = batch.column_names()
        self._positions = {name: position for position, name in enumerate(self.names)}

    def find(self, name: str) -> list[int]:
        """Return the position of the column with this name, or else with a loose match of it.

        The list is empty if there is none. Records that carry their own keys may each spell a name
        differently. For those, the list has all the spellings, the exact one first.
        """
        echoed = _ECHO_PREFIX + name
        if {_ANSWER, name, echoed} <= self._positions.keys() and echoed not in self._known:
            return [self._positions[echoed]]
        exact = [self._positions[name]] if name in self._positions else []
        if self._named_by == "keys":
            return exact + self._find_loosely(name)
        if exact:
            return exact
        loose = self._find_loosely(name)
        return loose if len(loose) == 1 else []

    def require(self, name: str | None) -> list[int]:
        """Find a column that the user names, perhaps by position, or raise. None means the last."""
        if not self.names:
            raise DataError("there are no records to compare with; add some", self._source, 1)
        if name is None:
            return [len(self.names) - 1]
        if found := self.find(name := str(name)):
            return found
        names = TextMatcher(self.names)
        place = None if name in self._known else index_at(name, len(self.names))
        if place is None or names.find(name) is not None:
            place = names.column(name, self._source, self._line)
        return [place]

    def repeated_name(self, among: Collection[int]) -> str | None:
        """Return a name that one of the columns `among` shares with any other column."""
        if len(self._positions) == len(self.names):
            return None
        names = {self.names[position] for position in among}
        return first_duplicate(name for name in self.names if name in names)

    def absent_error(self, names: Sequence[str]) -> DataError:
        spare = [name for name in self.names if name not in self._known]
        advice = suggestion(names[0], spare) or "; add what is absent, with ? where unknown"
        if rivals := [name for name in spare if loose_key(name) == loose_key(names[0])]:
            advice = f"; spell the one that you mean exactly ({listing(rivals)})"
        elif self._named_by == "row" and not any(map(self.find, self._expected)):
            advice = f"; if the file has no header row, pass {option('header', False)}"
        message = (
            f"the tree tests {listing(map(quoted, names))}, but the input has no such column"
            f" (it has: {listing(self.names)}){advice}"
        )
        return DataError(message, self._source, self._line, names[0])

    def _find_loosely(self, name: str) -> list[int]:
        """Return the columns that match a name loosely.

        A column that has the exact name of one attribute never matches another, and a column that
        would match two attributes matches neither.
        """
        if not self._spare_columns:
            return []
        key = _name_key(name)
        n_others = self._unmatched_keys[key] - (name in self._known and name not in self._positions)
        return [] if n_others else self._spare_columns.get(key, [])

    @cached_property
    def _spare_columns(self) -> dict[str | float, list[int]]:
        """The positions of the columns that have no attribute's exact name, by loose key."""
        found = defaultdict(list)
        for position, name in enumerate(self.names):
            if name not in self._known:
                found[_name_key(name)].append(position)
        return found

    @cached_property
    def _unmatched_keys(self) -> Counter[str | float]:
        """How many attributes without a column of their exact name have each loose key."""
        return Counter(_name_key(name) for name in self._expected if name not in self._positions)

    def _names_by_position(self, width: int, target: int) -> Sequence[str]:
        names = self._expected
        if width == len(names):
            return names
        if width == len(names) - 1:
            return [*names[:target], *names[target + 1 :]]
        raise DataError(
            f"this row has {counted(width, 'value')}, but without a header it needs the model's"
            f" {counted(len(names), 'column')} in order, with or without the target"
            f" ({listing(names)})",
            self._source,
            self._line,
        )


def _name_key(name: str) -> str | float:
    """Return a loose key without the quotes of Weka's CSV names, which format 1 models kept."""
    return loose_key(name[1:-1] if is_in_quotes(name) else name)


class ValueConverter:
    """Converts cells to the values that one attribute of a model stores."""

    def __init__(
        self, attribute: Attribute, more_marks: Sequence[str] = (), keeps_unseen: bool = False
    ) -> None:
        """`more_marks` are missing marks given for these records. They override even a label.

        With `keeps_unseen`, a label that the attribute lacks is stored as UNSEEN, not as missing.
        """
        self.attribute, self._measure = attribute, attribute.measure
        self.keeps_unseen = keeps_unseen and attribute.is_coded
        self._more_marks = MissingMarks(more_marks)
        self._marks = MissingMarks((*attribute.missing_marks, *more_marks))
        self._missing_values = (
            [] if attribute.is_coded else self._marks.stored_values(self._measure)
        )
        self._labels = LabelMatcher(attribute) if attribute.is_coded else None
        self._read_measure = cell_reader(attribute)
        self._bins = TextMatcher(label for label, _ in attribute.bins)
        self._is_number = not attribute.is_coded and self._measure == "number"

    def convert_value(self, value: object) -> float | None:
        """Return one Python value as it is stored, or None if it needs a warning or an error."""
        if self._labels and type(value) is str:
            return self._labels.find(value)
        number = value if self._is_number and type(value) is float else self._convert_cell(value)
        return np.nan if number in self._missing_values else number

    def convert(self, column: Any, origin: Origin) -> tuple[ParsedColumn, Unseen | None]:
        """Convert one column of a batch. Call `finish` on it once its notation is decided."""
        if self._is_stored_alike(column):
            return ParsedColumn({None: column[1]}), None
        may_be_fast = self._is_number and not self.attribute.bins
        if may_be_fast and (parsed := parse_numbers_fast(column, origin, self._marks)):
            return parsed, None
        try:
            found = load_column(column)
        except UnreadableColumn as contents:
            message = (
                f"{quoted(origin.name)} holds {contents}, which a tree cannot test; convert them"
            )
            raise DataError(message, origin.source, int(origin.lines[0]), origin.name) from None
        if isinstance(found, Measures) and self._takes(found.attribute):
            return ParsedColumn({None: found.values}), None
        return self._from_cells(found if isinstance(found, Cells) else found.cells(), origin)

    def finish(self, column: Column) -> Column:
        """Replace the numbers and dates that the user has marked as missing with NaN."""
        return self._marks.mask(to_dense(column), self._measure) if self._missing_values else column

    def _convert_cell(self, value: object) -> float | None:
        try:
            cell = as_cell(value)
        except UnreadableColumn:
            return None
        if cell is None:
            return self.attribute.missing
        readings = self._read(cell)
        if len(readings) == 1:
            return next(iter(readings.values()))
        # Alone, 1.500 is one and a half, unless the model has saved another notation.
        usual: Notation | None = None if "," in text_of(cell) else "decimal-point"
        return readings.get(self.attribute.notation or usual)

    def _is_stored_alike(self, column: Any) -> bool:
        """Whether a column already has the model's labels and codes."""
        if not isinstance(column, tuple) or not self._labels or self._more_marks.texts:
            return False
        return bool(column[0].is_coded and column[0].values == self.attribute.values)

    def _takes(self, typed: Attribute) -> bool:
        """Whether a column of this type needs no conversion. For a time, a number means seconds."""
        are_seconds = typed.measure == "number" and self._measure == "time"
        if self._labels or (
            typed.measure == "number" and typed.unit not in (None, self.attribute.unit)
        ):
            return False
        return typed.measure == self._measure or are_seconds

    def _from_cells(self, cells: Cells, origin: Origin) -> tuple[ParsedColumn, Unseen | None]:
        attribute, missing = self.attribute, self.attribute.missing
        counts = cells.counts.tolist()
        readings: list[Readings] = [
            self._read(cell) if count else {None: missing}
            for cell, count in zip(cells.distinct, counts, strict=True)
        ]
        stored = [found or {None: UNSEEN} for found in readings] if self.keeps_unseen else readings
        parsed = collect_readings(cells, stored, origin, missing, attribute.dtype)
        # A bare tree that asks only whether a value is there knows no labels, so none is news.
        if all(readings) or (self.keeps_unseen and not attribute.values):
            return parsed, None
        if not self._labels:
            # A word can count as missing. A cell such as "<60" or "60 lb" says something about the
            # value, and ignoring it would give a wrong answer.
            pairs = zip(readings, cells.texts, strict=True)
            faulty = [not found and not is_word(text) for found, text in pairs]
            if any(faulty):
                fault = unreadable_message(attribute)
                problem = f"{fault}; correct it, or write ? for a missing value"
                raise origin.error(*cells.first_row(faulty), problem)
        rows = np.flatnonzero(cells.per_row([not found for found in readings], False))
        return parsed, Unseen(attribute, rows, cells.codes[rows], cells.texts, self.keeps_unseen)

    def _read(self, cell: Cell) -> Readings:
        """Return a cell's readings as stored values. An unseen cell has none."""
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
        return self._read_measure(cell) or self._read_substitute(cell, text)

    def _read_substitute(self, cell: Cell, text: str) -> Readings:
        """Read true and false as 1 and 0, a huge number as infinity, and seconds as a time."""
        if self._is_number and text.lower() in BOOLEAN_NUMBERS:
            return {None: BOOLEAN_NUMBERS[text.lower()]}
        if self._is_number and isinstance(cell, str) and re.fullmatch(DECIMAL, text):
            return {None: float(text)}  # 1e999 overflows, but is rightly above every threshold.
        if self._measure != "time":
            return {}
        if not isinstance(cell, str):
            return {None: cell.value} if cell.kind == "number" else {}
        # As a time of day, the text 9 would hardly mean nine seconds past midnight.
        seconds = {} if self.attribute.notation == "clock" else read_number(text)
        return {None: next(iter(seconds.values()))} if seconds and "," not in text else {}


class Unseen(NamedTuple):
    """The unseen cells of one column in one batch."""

    attribute: Attribute
    rows: Array
    codes: Array  # For each of those rows, an index into `texts`.
    texts: Sequence[str]
    are_kept: bool  # Whether they count as present where the tree asks only that.

    def cells(self) -> Iterator[tuple[int, str]]:
        return zip(
            self.rows.tolist(), map(self.texts.__getitem__, self.codes.tolist()), strict=True
        )

    def first(self) -> tuple[int, str]:
        return int(self.rows[0]), self.texts[self.codes[0]]

    def note(self, text: str) -> str:
        outcome = "it counts only as present" if self.are_kept else "it counts as missing"
        return f"{self.problem(text)}, so {outcome}"

    def problem(self, text: str) -> str:
        name = quoted(self.attribute.name)
        if self.attribute.is_coded:
            return f"{quoted(text)} is not a value of {name}"
        return f"{quoted(text)} in {name} {unreadable_message(self.attribute)}"


def unseen_error(all_unseen: Sequence[Unseen], source: str, lines: Array) -> DataError:
    """Make the error for the first unseen cell of a batch."""
    unseen = min(all_unseen, key=Unseen.first)
    row, text = unseen.first()
    values = unseen.attribute.values
    known = f" (known: {listing(values)})" if values else ""
    advice = suggestion(text, values) or "; correct it, or write ? for a missing value"
    message = unseen.problem(text) + known + advice
    return DataError(message, source, int(lines[row]), unseen.attribute.name)


class UnseenCounter:
    """Counts the unseen cells of all batches, so that one warning can report them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._are_missing = True

    def add(self, unseen: Unseen, lines: Array) -> None:
        row, text = unseen.first()
        self._are_missing &= not unseen.are_kept
        self._counts[unseen.attribute.name] += len(unseen.rows)
        self._examples.setdefault(unseen.attribute.name, f"{quoted(text)} on line {lines[row]}")

    def warn(self) -> None:
        if self._counts:
            where = "; ".join(
                f"{count:,} in {name}, such as {self._examples[name]}"
                for name, count in self._counts.most_common(_MOST_COLUMNS_NAMED)
            )
            outcome = " counted as missing" if self._are_missing else ""
            warn(f"{counted(self._counts.total(), 'unseen value')}{outcome}: {where}")


class TrueClasses:
    """The classes of test records: the model's, and then others in order of appearance."""

    def __init__(self, target: Attribute) -> None:
        self._target = target
        self._others: dict[str, int] = {}
        self._first_line: int | None = None  # The line of the first class that the model lacks.
        self._has_known = False

    def encode(
        self, codes: Array, unseen: Unseen | None, source: str, lines: Array
    ) -> tuple[Attribute, Array]:
        """Return a batch's target attribute and codes, with a new class for each unseen text."""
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
        """After the last batch, warn of new classes, or refuse records that have only those."""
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
