"""Reading records to classify, part by part, so that memory does not grow with their number."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import Any

from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, Dataset, blank, dense
from treexml.data.labels import Matcher
from treexml.data.roles import checked_weights, weight_scale
from treexml.errors import OptionError
from treexml.formats.batches import ReadOptions, Request
from treexml.formats.records.converter import Classes, Converter, Tally, refusal
from treexml.formats.records.matching import Columns
from treexml.formats.records.scan import Records as Records
from treexml.formats.records.scan import Scan, Scanned, Waiting, Wanted
from treexml.formats.registry import RecordSource, read_parts

_WEIGHT = -1  # The key of the weights, among those of the attributes, which are their indexes.


class RecordReader:
    """Reads records for one model. Only the columns that its tree tests are converted."""

    def __init__(
        self, attributes: Sequence[Attribute], target: int, tested: Sequence[int], bare: bool
    ) -> None:
        self._attributes, self._target, self._bare = tuple(attributes), target, bare
        self._converters = {index: Converter(attributes[index]) for index in tested}

    def parts(
        self,
        source: RecordSource,
        options: ReadOptions,
        *,
        strict: bool = False,
        echo: bool = False,
    ) -> Iterator[Records]:
        """At least one part.

        An unseen value counts as missing, with one warning at the end, or is an error if `strict`.
        `echo` keeps the input's own columns.
        """
        return self._read(source, options, Scan(self._wanted(options)), strict=strict, echo=echo)

    def labelled(
        self, source: RecordSource, options: ReadOptions, column: str | None
    ) -> Iterator[Records]:
        """As `parts`, with the target filled in from `column`, or from that of its own name.

        Classes that the model lacks are added to the target attribute as they turn up.
        """
        target = self._attributes[self._target]
        name = target.name if column is None and not self._bare else column
        truth = Wanted(Converter(target, options.missing_marks), lambda c: c.require(name))
        scan = Scan({**self._wanted(options), self._target: truth})
        classes = Classes(target) if target.is_coded else None
        yield from self._read(source, options, scan, classes=classes)
        if classes:
            classes.check(scan.name_of(self._target), scan.source, scan.header_line)

    def one(self, record: Mapping[str, Any], *, strict: bool = False) -> dict[int, float]:
        """The stored value of each tested attribute. If all is well, no table is made."""
        values = {}
        for index, converter in self._converters.items():
            name = converter.attribute.name
            if name not in record or (value := converter.one(record[name])) is None:
                (part,) = self.parts([record], ReadOptions(), strict=strict)
                return {index: part.data.array(index)[0].item() for index in self._converters}
            values[index] = value
        return values

    def cell(self, index: int, text: str) -> float:
        """The stored value of one attribute's text. Raise DataError if it has none."""
        reader = RecordReader(self._attributes, self._target, [index], self._bare)
        return reader.one({self._attributes[index].name: text}, strict=True)[index]

    @cached_property
    def _names(self) -> Matcher:
        return Matcher(attribute.name for attribute in self._attributes)

    def _wanted(self, options: ReadOptions) -> dict[int, Wanted]:
        wanted, marks = {}, options.missing_marks
        for index, converter in self._converters.items():
            locate = partial(Columns.find, name=converter.attribute.name)
            own = Converter(converter.attribute, marks) if marks else converter
            wanted[index] = Wanted(own, locate)
        if options.weight is not None:
            converter = Converter(Attribute(options.weight, "numeric"))
            wanted[_WEIGHT] = Wanted(converter, lambda columns: columns.require(options.weight))
        return wanted

    def _read(
        self,
        source: RecordSource,
        options: ReadOptions,
        scan: Scan,
        *,
        strict: bool = False,
        echo: bool = False,
        classes: Classes | None = None,
    ) -> Iterator[Records]:
        if self._bare and not options.header:
            raise OptionError("a bare model gives no column order; add a header row to the records")
        names = self._names.texts
        parts = read_parts(source, Request(options, names, echo), "Predicting")
        match = partial(Columns, expected=names, target=self._target, has_header=options.header)
        all_scanned = scan.run(parts, match, keep=echo)
        tally = Tally()
        for scanned in all_scanned if options.weight is None else _weighted(all_scanned, scan):
            data = self._dataset(scan, scanned, classes)
            if classes:  # `data` now has them as classes.
                scanned.unseen.pop(self._target, None)
            unseen = list(scanned.unseen.values())
            if strict and unseen:
                raise refusal(unseen, data.source, data.lines)
            for found in unseen:
                tally.add(found, data.lines)
            yield Records(data, unseen, scanned, self._names)
        tally.warn()

    def _dataset(self, scan: Scan, scanned: Scanned, classes: Classes | None) -> Dataset:
        attributes, n_rows = list(self._attributes), len(scanned.lines)
        # Two blank columns serve for all, so that thousands of untested ones cost nothing.
        no_codes = blank(Attribute("", "string"), n_rows)
        no_numbers = blank(Attribute("", "numeric"), n_rows)
        columns: list[Column] = [no_codes if a.is_coded else no_numbers for a in attributes]
        for index in scanned.figures.keys() - {_WEIGHT}:
            columns[index] = scan.stored(scanned, index)
        if classes:
            codes, unseen = dense(columns[self._target]), scanned.unseen.get(self._target)
            found = classes.column(codes, unseen, scan.source, scanned.lines)
            attributes[self._target], columns[self._target] = found
        return Dataset(
            tuple(attributes), tuple(columns), scanned.weights, scanned.lines, scan.source
        )


def _weighted(all_scanned: Iterator[Scanned], scan: Scan) -> Iterator[Scanned]:
    """Whether weights are relative depends on their mean, so every part waits for the last."""
    total, n_rows = 0.0, 0
    with closing(Waiting[Scanned]()) as waiting:
        for scanned in all_scanned:
            numbers = dense(scan.stored(scanned, _WEIGHT))
            weights = checked_weights(numbers, scan.name_of(_WEIGHT), scan.source, scanned.lines)
            total, n_rows = total + weights.sum(), n_rows + len(weights)
            waiting.add(scanned._replace(weights=scanned.weights * weights))
        for scanned in waiting.drain():
            yield scanned._replace(weights=scanned.weights / weight_scale(total, n_rows))
