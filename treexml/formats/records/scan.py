"""One pass through a source of records.

A part is converted as soon as it is read, but may then have to wait: for a clear cell further on,
which decides the notation of its unclear ones, or for a key that only later records have. So the
answers never depend on where a file is cut into parts.

Parts that must wait until more of the file has been read.

One part of the records, matched to a model.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, cached_property
from typing import IO, Any, Generic, NamedTuple, TypeVar

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Column, Dataset, dense
from treexml.data.labels import Matcher
from treexml.data.notation import Evidence
from treexml.errors import DataError, TreeXMLError, listing, quoted
from treexml.formats.batches import Part, Spelt, Table, column_of
from treexml.formats.columns.cells import Origin
from treexml.formats.columns.parsing import Figures
from treexml.formats.records.converter import Converter, Unseen
from treexml.formats.records.matching import Columns

_T = TypeVar("_T")


class Waiting(Generic[_T]):
    """A queue that keeps its latest item in memory, and all the others in a temporary file."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._n_filed = 0
        self._latest: list[_T] = []

    def add(self, item: _T) -> None:
        if self._latest:
            import pickle
            import tempfile

            try:
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
                pickle.dump(self._latest[0], self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except (OSError, pickle.PicklingError, TypeError, AttributeError) as error:
                message = f"cannot keep records in a temporary file ({error})"
                raise TreeXMLError(f"{message}; set TMPDIR, or pass fewer at a time") from None
            self._n_filed += 1
        self._latest = [item]

    def drain(self) -> Iterator[_T]:
        if self._file:
            import pickle

            self._file.seek(0)
            for _ in range(self._n_filed):
                yield pickle.load(self._file)
            self.close()
        while self._latest:
            yield self._latest.pop()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._n_filed = None, 0


class Wanted(NamedTuple):
    """A column to convert."""

    converter: Converter
    locate: Callable[[Columns], list[int]]


class Scanned(NamedTuple):
    """A part whose wanted columns are converted."""

    figures: dict[int, Figures]
    unseen: dict[int, Unseen]
    weights: Array
    lines: Array
    given: Part | None  # The part itself, if it is to be kept.
    names: Sequence[str]  # Those of its columns.


class Scan:
    """After the first part, `source` and `header_line` describe the source."""

    source: str
    header_line: int
    _columns: Columns

    def __init__(self, wanted: Mapping[int, Wanted]) -> None:
        self._wanted = wanted
        self._evidence: dict[int, Evidence] = {}
        self._positions: dict[int, list[int]] = {}
        self._is_matched = False
        self._absent = set(wanted)
        self._has_decimal_commas = self._has_rows = False

    def run(
        self, parts: Iterable[Part], match: Callable[[Part], Columns], keep: bool
    ) -> Iterator[Scanned]:
        """Each part, once `stored` can give its columns."""
        with closing(Waiting[Scanned]()) as waiting:
            for part in parts:
                self._locate(part, match, keep)
                waiting.add(self._convert(part, keep))
                is_open = any(evidence.is_open for evidence in self._evidence.values())
                if not (is_open or self._absent):
                    yield from waiting.drain()
            if self._has_rows:
                self._refuse_absent()
            yield from waiting.drain()

    def name_of(self, key: int) -> str:
        """What the source calls a wanted column."""
        positions = self._positions[key]
        return self._columns.names[positions[0]] if positions else ""

    def stored(self, scanned: Scanned, key: int) -> Column:
        converter, notation = self._wanted[key].converter, None
        if evidence := self._evidence.get(key):
            notation = evidence.notation(converter.attribute.notation, self._has_decimal_commas)
        return converter.finish(scanned.figures[key].under(notation))

    def _convert(self, part: Part, keep: bool) -> Scanned:
        self._has_rows |= bool(len(part))
        self._has_decimal_commas |= isinstance(part, Table) and part.has_decimal_commas
        names = self._columns.names if keep else ()
        weights = np.ones(len(part)) if isinstance(part, Table) else part.weights
        scanned = Scanned({}, {}, weights, part.lines, part if keep else None, names)
        for key, positions in self._positions.items():
            converter = self._wanted[key].converter
            name = self.name_of(key)
            origin = Origin(name, part.source, part.lines)
            if len(positions) == 1:
                column = column_of(part, positions[0])
            else:
                spellings = {self._columns.names[p]: column_of(part, p) for p in positions}
                column = _merged(spellings, converter.attribute.name, origin)
            figures, unseen = converter.convert(column, origin)
            scanned.figures[key] = figures
            if unseen:
                scanned.unseen[key] = unseen
            if figures.clues:
                first = Evidence(converter.attribute.measure, name, part.source)
                self._evidence.setdefault(key, first).add(figures.clues)
        return scanned

    def _locate(self, part: Part, match: Callable[[Part], Columns], keep: bool) -> None:
        has_keys = isinstance(part, Table) and part.named_by == "keys"
        if self._is_matched and not has_keys:
            return
        self._is_matched = True
        self._columns = columns = match(part)
        self.source, self.header_line = part.source, part.header_line
        self._positions = {key: wanted.locate(columns) for key, wanted in self._wanted.items()}
        self._absent -= {key for key, positions in self._positions.items() if positions}
        if not has_keys:
            self._refuse_absent()
        used = [position for positions in self._positions.values() for position in positions]
        repeated = columns.repeated(range(len(columns.names)) if keep else used)
        if repeated is not None and isinstance(part, Table):
            raise part.twice_named(repeated)

    def _refuse_absent(self) -> None:
        if names := [self._wanted[key].converter.attribute.name for key in sorted(self._absent)]:
            raise self._columns.absent(names)


def _merged(spellings: dict[str, list[Any]], name: str, origin: Origin) -> list[Any]:
    """One column from several spellings of a key. In each record the exact one wins."""
    merged = list(spellings.pop(name, [None] * len(origin.lines)))
    for row, values in enumerate(zip(*spellings.values(), strict=True)):
        given = [value for value in values if value is not None]
        if merged[row] is not None or not given:
            continue
        if len(given) > 1:
            message = f"{quoted(name)} could be any of {listing(spellings)}; spell it exactly"
            raise DataError(message, origin.source, int(origin.lines[row]), name)
        merged[row] = given[0]
    return merged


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
