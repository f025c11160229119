"""Reading records to classify, batch by batch, so that memory does not grow with their number.

`RecordReader` makes one pass over a source. Each batch is converted as soon as it is read (see
`matching`), but may then have to wait: for a later cell that decides the notation of its ambiguous
ones, or for a key that only later records have. So the answers never depend on where a file is cut
into batches.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, cached_property, partial
from typing import IO, TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from treexml.data.attribute import UNSEEN, Attribute
from treexml.data.dataset import Array, Column, Dataset, missing_column, to_dense
from treexml.data.labels import TextMatcher
from treexml.data.roles import check_weights, weight_scale
from treexml.errors import DataError, OptionError, TreeXMLError, listing, quoted
from treexml.formats.batches import (
    Batch,
    FaultList,
    RawBatch,
    ReadOptions,
    ReadRequest,
    VerbatimDataset,
    column_of,
)
from treexml.formats.cells import Origin, ParsedColumn
from treexml.formats.records.matching import (
    ColumnMatcher,
    TrueClasses,
    Unseen,
    UnseenCounter,
    ValueConverter,
    unseen_error,
)
from treexml.formats.registry import RecordSource, read_batches

if TYPE_CHECKING:
    from treexml.formats.ambiguity import NotationInference

_WEIGHT = -1  # Wanted columns are keyed by attribute index. This is the key of the weight column.

_T = TypeVar("_T")


class RecordReader:
    """Reads records for one model. Only the columns that its tree tests are converted."""

    def __init__(
        self,
        attributes: Sequence[Attribute],
        target: int,
        tested: Sequence[int],
        bare: bool,
        tested_for_presence: Collection[int] = (),
    ) -> None:
        """In the columns `tested_for_presence`, by known splits, an unseen label is UNSEEN."""
        self._attributes, self._target, self._bare = tuple(attributes), target, bare
        self._converters = {
            index: ValueConverter(attributes[index], keeps_unseen=index in tested_for_presence)
            for index in tested
        }

    def read_batches(
        self,
        source: RecordSource,
        options: ReadOptions,
        *,
        strict: bool = False,
        echo: bool = False,
    ) -> Iterator[Records]:
        """Yield the records in at least one batch.

        An unseen value counts as missing, with one warning at the end, or is an error if `strict`.
        With `echo`, each batch also keeps the columns of the input.
        """
        scan = _Scan(self._wanted_columns(options), options)
        return self._read(source, options, scan, strict=strict, echo=echo)

    def read_labelled(
        self, source: RecordSource, options: ReadOptions, column: str | None
    ) -> Iterator[Records]:
        """Yield records with their true targets, from `column` or the column of the target's name.

        Classes that the model lacks are added to the target attribute as they turn up.
        """
        target = self._attributes[self._target]
        name = target.name if column is None and not self._bare else column
        true_class = _WantedColumn(
            ValueConverter(target, options.missing_marks), lambda c: c.require(name)
        )
        scan = _Scan({**self._wanted_columns(options), self._target: true_class}, options)
        classes = TrueClasses(target) if target.is_coded else None
        yield from self._read(source, options, scan, classes=classes)
        if classes:
            classes.check(scan.name_of(self._target), scan.source, scan.header_line)

    def convert_record(
        self, record: Mapping[str, Any], *, strict: bool = False
    ) -> dict[int, float]:
        """Return the stored value of each tested attribute of one record, by attribute index.

        For speed, no batch is made unless the record needs a warning, an error or loose matching.
        """
        values = {}
        for index, converter in self._converters.items():
            name = converter.attribute.name
            if name not in record or (value := converter.convert_value(record[name])) is None:
                (records,) = self.read_batches([record], ReadOptions(), strict=strict)
                return {index: records.data.array(index)[0].item() for index in self._converters}
            values[index] = value
        return values

    def convert_cell(self, index: int, text: str) -> float:
        """Convert one attribute's text to its stored value. Raise `DataError` if it has none."""
        converter = self._converters.get(index)
        if converter and converter.keeps_unseen and converter.convert_value(text) is None:
            return UNSEEN
        reader = RecordReader(self._attributes, self._target, [index], self._bare)
        return reader.convert_record({self._attributes[index].name: text}, strict=True)[index]

    @cached_property
    def _names(self) -> TextMatcher:
        return TextMatcher(attribute.name for attribute in self._attributes)

    def _wanted_columns(self, options: ReadOptions) -> dict[int, _WantedColumn]:
        wanted, marks = {}, options.missing_marks
        for index, converter in self._converters.items():
            locate = partial(ColumnMatcher.find, name=converter.attribute.name)
            if marks:
                converter = ValueConverter(converter.attribute, marks, converter.keeps_unseen)
            wanted[index] = _WantedColumn(converter, locate)
        if options.weight is not None:
            converter = ValueConverter(Attribute(options.weight, "numeric"))
            wanted[_WEIGHT] = _WantedColumn(
                converter, lambda columns: columns.require(options.weight)
            )
        return wanted

    def _read(
        self,
        source: RecordSource,
        options: ReadOptions,
        scan: _Scan,
        *,
        strict: bool = False,
        echo: bool = False,
        classes: TrueClasses | None = None,
    ) -> Iterator[Records]:
        if self._bare and not options.header:
            raise OptionError("a bare model gives no column order; add a header row to the records")
        names = self._names.texts
        batches = read_batches(source, ReadRequest(options, scan.faults, names, echo), "Predicting")
        match = partial(
            ColumnMatcher, expected=names, target=self._target, has_header=options.header
        )
        all_scanned = scan.run(batches, match, keep=echo)
        counter = UnseenCounter()
        for scanned in all_scanned if options.weight is None else _apply_weights(all_scanned, scan):
            data = self._to_dataset(scan, scanned, classes)
            if classes:  # Unseen targets have become classes in `data`.
                scanned.unseen.pop(self._target, None)
            unseen = list(scanned.unseen.values())
            if strict and unseen:
                raise unseen_error(unseen, data.source, data.lines)
            for found in unseen:
                counter.add(found, data.lines)
            yield Records(data, unseen, scanned, self._names)
        counter.warn()

    def _to_dataset(
        self, scan: _Scan, scanned: _ScannedBatch, classes: TrueClasses | None
    ) -> Dataset:
        attributes, n_rows = list(self._attributes), len(scanned.lines)
        # Two blank columns serve for all, so that thousands of untested ones cost nothing.
        no_codes = missing_column(Attribute("", "string"), n_rows)
        no_numbers = missing_column(Attribute("", "numeric"), n_rows)
        columns: list[Column] = [no_codes if a.is_coded else no_numbers for a in attributes]
        for index in scanned.parsed.keys() - {_WEIGHT}:
            columns[index] = scan.stored_column(scanned, index)
        if classes:
            codes, unseen = to_dense(columns[self._target]), scanned.unseen.get(self._target)
            found = classes.encode(codes, unseen, scan.source, scanned.lines)
            attributes[self._target], columns[self._target] = found
        return Dataset(
            tuple(attributes), tuple(columns), scanned.weights, scanned.lines, scan.source
        )


def _apply_weights(all_scanned: Iterator[_ScannedBatch], scan: _Scan) -> Iterator[_ScannedBatch]:
    """Apply the weight column. Its scale depends on its mean, so all batches must wait."""
    total, n_rows = 0.0, 0
    with closing(_SpillQueue[_ScannedBatch]()) as waiting:
        for scanned in all_scanned:
            numbers = to_dense(scan.stored_column(scanned, _WEIGHT))
            weights = check_weights(numbers, scan.name_of(_WEIGHT), scan.source, scanned.lines)
            total, n_rows = total + weights.sum(), n_rows + len(weights)
            waiting.add(scanned._replace(weights=scanned.weights * weights))
        for scanned in waiting.drain():
            yield scanned._replace(weights=scanned.weights / weight_scale(total, n_rows))


class Records:
    """One batch of records, matched to a model.

    `data` has the model's attributes, of which only the tested ones have values. `attributes`,
    `input_column` and `input_as_measure` give the columns of the input, if the reader was asked to
    keep them.
    """

    def __init__(
        self, data: Dataset, unseen: Sequence[Unseen], scanned: _ScannedBatch, known: TextMatcher
    ) -> None:
        self.data, self.weights, self.lines = data, data.weights, data.lines
        self.has_notes = bool(unseen)
        self._unseen, self._model_names, self._converted = unseen, known, set(scanned.parsed)
        self._input, self._names = scanned.input, scanned.names

    def notes(self) -> list[str]:
        """Return a note for each row that names its unseen values, or is empty."""
        notes = [""] * len(self.data)
        for unseen in self._unseen:
            note_for = cache(unseen.note)
            for row, text in unseen.cells():
                note = note_for(text)
                notes[row] = f"{notes[row]}; {note}" if notes[row] else note
        return notes

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        """The input's attributes. If it declares none, all its columns are strings."""
        if isinstance(self._input, RawBatch):
            return tuple(Attribute(name, "string") for name in self._names)
        return () if self._input is None else self._input.attributes

    def input_column(self, position: int) -> Any:
        """Return a column as read: an Arrow array, a list, or an attribute with its column."""
        assert self._input is not None
        texts = self._input.texts if isinstance(self._input, VerbatimDataset) else {}
        return texts.get(self._names[position], column_of(self._input, position))

    def input_as_measure(self, position: int) -> tuple[Attribute, Array] | None:
        """Parse an input column as the model's number or date of the same name.

        A cell that is not one becomes NaN. The result is None if the model has no such attribute,
        or the notation is ambiguous.
        """
        index = self._model_names.find(self._names[position])
        if index is None or self._input is None or self.data.attributes[index].is_coded:
            return None
        attribute = self.data.attributes[index]
        if index in self._converted and self._names[position] == attribute.name:
            return attribute, self.data.array(index)
        origin = Origin(attribute.name, self.data.source, self.lines)
        try:
            parsed, _ = ValueConverter(attribute).convert(column_of(self._input, position), origin)
        except DataError:
            return None
        shown = {clue.notation for clue in parsed.clues if clue.notation}
        if len(shown) != 1 and parsed.clues:
            return None
        return attribute, to_dense(parsed.in_notation(shown.pop() if shown else None))


class _WantedColumn(NamedTuple):
    """How to find one column in the input, and how to convert it."""

    converter: ValueConverter
    locate: Callable[[ColumnMatcher], list[int]]


class _ScannedBatch(NamedTuple):
    """A batch whose wanted columns are converted, but whose notations may be undecided."""

    parsed: dict[int, ParsedColumn]
    unseen: dict[int, Unseen]
    weights: Array
    lines: Array
    input: Batch | None  # The batch as it was read, if it is to be kept.
    names: Sequence[str]  # The names of the input's columns.


class _Scan:
    """One pass over a source. `source` and `header_line` are set once a batch has been read."""

    source: str
    header_line: int
    _columns: ColumnMatcher

    def __init__(self, wanted: Mapping[int, _WantedColumn], options: ReadOptions) -> None:
        self.faults = FaultList()
        self._wanted, self._stated_notations = wanted, options.notation
        self._notations: dict[int, NotationInference] = {}
        self._positions: dict[int, list[int]] = {}
        self._is_matched = False
        self._absent = set(wanted)
        self._has_rows = False

    def run(
        self, batches: Iterable[Batch], match: Callable[[Batch], ColumnMatcher], keep: bool
    ) -> Iterator[_ScannedBatch]:
        """Yield each batch once all wanted columns are found and their notations are decided."""
        with closing(_SpillQueue[_ScannedBatch]()) as waiting, self.faults:
            for batch in batches:
                self._locate(batch, match, keep)
                waiting.add(self._convert(batch, keep))
                self.faults.check()
                is_undecided = any(inference.is_undecided for inference in self._notations.values())
                if not (is_undecided or self._absent):
                    yield from waiting.drain()
            if self._has_rows:
                self._refuse_absent()
            for key, inference in self._notations.items():
                with self.faults.collecting():
                    inference.notation(self._wanted[key].converter.attribute.notation)
            self.faults.check()
            yield from waiting.drain()

    def name_of(self, key: int) -> str:
        """Return the name that a wanted column has in the source."""
        positions = self._positions[key]
        return self._columns.names[positions[0]] if positions else ""

    def stored_column(self, scanned: _ScannedBatch, key: int) -> Column:
        """Return a wanted column's values, in the notation that the source has shown."""
        converter, notation = self._wanted[key].converter, None
        if inference := self._notations.get(key):
            notation = inference.notation(converter.attribute.notation)
        return converter.finish(scanned.parsed[key].in_notation(notation))

    def _convert(self, batch: Batch, keep: bool) -> _ScannedBatch:
        self._has_rows |= bool(len(batch))
        names = self._columns.names if keep else ()
        weights = np.ones(len(batch)) if isinstance(batch, RawBatch) else batch.weights
        scanned = _ScannedBatch({}, {}, weights, batch.lines, batch if keep else None, names)
        for key in self._positions:
            with self.faults.collecting():
                self._convert_column(batch, key, scanned)
        return scanned

    def _convert_column(self, batch: Batch, key: int, scanned: _ScannedBatch) -> None:
        converter, positions = self._wanted[key].converter, self._positions[key]
        origin = Origin(self.name_of(key), batch.source, batch.lines)
        if len(positions) == 1:
            column = column_of(batch, positions[0])
        else:
            spellings = {self._columns.names[p]: column_of(batch, p) for p in positions}
            column = _merge_spellings(spellings, converter.attribute.name, origin)
        parsed, unseen = converter.convert(column, origin)
        scanned.parsed[key] = parsed
        if unseen:
            scanned.unseen[key] = unseen
        if parsed.clues:
            from treexml.formats.ambiguity import NotationContext, NotationInference

            context = NotationContext(self._stated_notations)
            if isinstance(batch, RawBatch):
                context = context._replace(delimiter=batch.delimiter, sample=batch.sample)
            measure = converter.attribute.measure
            first = NotationInference(measure, origin.name, batch.source, context)
            self._notations.setdefault(key, first).add(parsed.clues)

    def _locate(self, batch: Batch, match: Callable[[Batch], ColumnMatcher], keep: bool) -> None:
        """Find the wanted columns: once, or in every batch if the records have their own keys."""
        has_keys = isinstance(batch, RawBatch) and batch.named_by == "keys"
        if self._is_matched and not has_keys:
            return
        self._is_matched = True
        self._columns = columns = match(batch)
        self.source, self.header_line = batch.source, batch.header_line
        self._positions = {key: wanted.locate(columns) for key, wanted in self._wanted.items()}
        self._absent -= {key for key, positions in self._positions.items() if positions}
        if not has_keys:
            self._refuse_absent()
        used = [position for positions in self._positions.values() for position in positions]
        repeated = columns.repeated_name(range(len(columns.names)) if keep else used)
        if repeated is not None and isinstance(batch, RawBatch):
            raise batch.duplicate_name_error(repeated)

    def _refuse_absent(self) -> None:
        if names := [self._wanted[key].converter.attribute.name for key in sorted(self._absent)]:
            raise self._columns.absent_error(names)


def _merge_spellings(spellings: dict[str, list[Any]], name: str, origin: Origin) -> list[Any]:
    """Merge the columns of several spellings of one key. In each record the exact one wins."""
    merged = list(spellings.pop(name, [None] * len(origin.lines)))
    for row, values in enumerate(zip(*spellings.values(), strict=True)):
        values_present = [value for value in values if value is not None]
        if merged[row] is not None or not values_present:
            continue
        if len(values_present) > 1:
            message = f"{quoted(name)} could be any of {listing(spellings)}; spell it exactly"
            raise DataError(message, origin.source, int(origin.lines[row]), name)
        merged[row] = values_present[0]
    return merged


class _SpillQueue(Generic[_T]):
    """A queue that keeps its latest item in memory, and all the others in a temporary file."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._n_spilled = 0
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
            self._n_spilled += 1
        self._latest = [item]

    def drain(self) -> Iterator[_T]:
        if self._file:
            import pickle

            self._file.seek(0)
            for _ in range(self._n_spilled):
                yield pickle.load(self._file)
            self.close()
        while self._latest:
            yield self._latest.pop()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._n_spilled = None, 0
