"""One part of the records, matched to a model."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset, dense
from treexml.data.labels import Matcher
from treexml.errors import DataError
from treexml.formats.columns.cells import Origin
from treexml.formats.parts import Spelt, Table, column_of
from treexml.formats.records.converter import Converter
from treexml.formats.records.scan import Scanned
from treexml.formats.records.unseen import Unseen


class Records:
    """`data` has the model's attributes, of which only the tested ones have values.

    `attributes`, `echo` and `value_of` give the input's own columns. There are none unless the
    reader was asked to keep them.
    """

    def __init__(
        self, data: Dataset, unseen: Sequence[Unseen], scanned: Scanned, known: Matcher
    ) -> None:
        self.data, self.weights, self.lines = data, data.weights, data.lines
        self.has_notes = bool(unseen)
        self._unseen, self._known, self._converted = unseen, known, set(scanned.figures)
        self._given, self._names = scanned.given, scanned.names

    def notes(self) -> list[str]:
        """For each row, what was unseen in it."""
        notes = [""] * len(self.data)
        for unseen in self._unseen:
            problem = cache(unseen.problem)
            for row, text in unseen.cells():
                note = f"{problem(text)}, so it counts as missing"
                notes[row] = f"{notes[row]}; {note}" if notes[row] else note
        return notes

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        """As the input declares them. A table declares nothing, so its columns are strings."""
        if isinstance(self._given, Table):
            return tuple(Attribute(name, "string") for name in self._names)
        return () if self._given is None else self._given.attributes

    def echo(self, position: int) -> Any:
        """A column as it was given: an Arrow array, a list, or an attribute with its column."""
        part = self._given.typed if isinstance(self._given, Spelt) else self._given
        assert part is not None
        return column_of(part, position)

    def value_of(self, position: int) -> tuple[Attribute, Array] | None:
        """A column as the model's number or date of that name, with NaN where a cell is not one.

        The result is None if the model has no such attribute, or the notation is in doubt.
        """
        index = self._known.find(self._names[position])
        if index is None or self._given is None or self.data.attributes[index].is_coded:
            return None
        attribute = self.data.attributes[index]
        if index in self._converted and self._names[position] == attribute.name:
            return attribute, self.data.array(index)
        origin = Origin(attribute.name, self.data.source, self.lines)
        try:
            figures, _ = Converter(attribute).convert(column_of(self._given, position), origin)
        except DataError:
            return None
        shown = {clue.shows for clue in figures.clues if clue.shows}
        if len(shown) != 1 and figures.clues:
            return None
        return attribute, dense(figures.under(shown.pop() if shown else None))
