"""Deciding a column's notation, once for the whole file."""

from collections.abc import Iterable
from typing import NamedTuple

from treexml.data.notation import Measure, Notation
from treexml.errors import DataError, quoted

_WORDS: dict[Notation | None, str] = {
    "decimal-point": "a decimal point",
    "decimal-comma": "a decimal comma",
    "day-first": "its day first",
    "month-first": "its month first",
}
_DOUBTS: dict[Measure, str] = {
    "number": "could hold a decimal mark or a thousands separator; write numbers with one kind of"
    " decimal mark and no separators",
    "date": "does not show which part is the day and which the month; write it like 2024-01-31",
}


class Clue(NamedTuple):
    """A cell whose value depends on the notation."""

    shows: Notation | None  # None if the cell is unclear.
    has_comma: bool
    text: str
    line: int


def presumed(measure: Measure, saved: Notation | None, has_comma: bool) -> Notation | None:
    """For unclear cells alone: the model's `saved` notation, or else ``1.500`` is a decimal."""
    if saved is None and measure == "number" and not has_comma:
        return "decimal-point"
    return saved


class Evidence:
    """What the cells of one column have shown so far. Its size does not grow with their number."""

    def __init__(self, measure: Measure, name: str, source: str) -> None:
        self._measure, self._name, self._source = measure, name, source
        self._clear: Clue | None = None
        self._unclear: Clue | None = None
        self._has_commas = False

    def add(self, clues: Iterable[Clue]) -> None:
        """Take in more cells, in the file's order. Clear ones that disagree are an error."""
        for clue in clues:
            if clue.shows is None:
                if self._unclear is None or (clue.has_comma and not self._unclear.has_comma):
                    self._unclear = clue
            elif self._clear is None:
                self._clear = clue
            elif clue.shows != self._clear.shows:
                raise self._error(
                    clue,
                    f"has {_WORDS[clue.shows]}, but {quoted(self._clear.text)} on line"
                    f" {self._clear.line} has {_WORDS[self._clear.shows]}; write them alike",
                )
            self._has_commas |= clue.has_comma

    @property
    def is_open(self) -> bool:
        """Whether a later cell could still change the value of an earlier one."""
        return self._unclear is not None and self._clear is None

    def notation(self, saved: Notation | None, file_has_decimal_commas: bool) -> Notation | None:
        """The notation to read the column in, or None where it does not matter.

        Clear cells decide. Without any, what is `presumed` does, unless it contradicts decimal
        commas in the file's other columns.
        """
        if self._clear:
            return self._clear.shows
        is_number = self._measure == "number"
        nearby: Notation | None = "decimal-comma" if is_number and file_has_decimal_commas else None
        if self._unclear is None:
            return nearby
        candidates = {presumed(self._measure, saved, self._unclear.has_comma), nearby} - {None}
        if len(candidates) != 1:
            raise self._error(self._unclear, _DOUBTS[self._measure])
        return candidates.pop()

    def worth_saving(self, notation: Notation | None) -> Notation | None:
        """What a model should keep. Plain decimals say nothing of what a comma would mean."""
        return None if notation == "decimal-point" and not self._has_commas else notation

    def _error(self, clue: Clue, problem: str) -> DataError:
        message = f"{quoted(clue.text)} in {quoted(self._name)} {problem}"
        return DataError(message, self._source, clue.line, self._name)
