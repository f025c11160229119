"""Reading records to classify, part by part, so that memory does not grow with their number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, recode
from treexml.errors import OptionError, warn
from treexml.formats.inputs import RecordSource
from treexml.formats.matching import Matched, _translate, match
from treexml.formats.old import Records as Given
from treexml.formats.old import read_records as read_records
from treexml.formats.options import ReadOptions
from treexml.formats.truth import Truth


class Records:
    """One part of the records."""

    def __init__(self, given: Given, matched: Matched) -> None:
        self._given, self._matched = given, matched
        self.data = matched.data
        self.attributes = given.data.attributes
        self.weights, self.lines = self.data.weights, self.data.lines
        self.has_notes = bool(matched.unseen)

    def notes(self) -> list[str]:
        return self._matched.notes()

    def echo(self, position: int) -> Any | tuple[Attribute, Column]:
        """An input column as it was given: an Arrow array, or an attribute with its column."""
        return self._given.typed.attributes[position], self._given.typed.columns[position]


class RecordReader:
    def __init__(
        self, attributes: Sequence[Attribute], target: int, tested: Sequence[int], bare: bool
    ) -> None:
        self._attributes, self._target, self._tested, self._bare = attributes, target, tested, bare

    def parts(
        self,
        source: RecordSource,
        options: ReadOptions,
        *,
        strict: bool = False,
        echo: bool = False,
    ) -> Iterator[Records]:
        if self._bare and not options.header:
            raise OptionError("a bare model gives no column order; add a header row to the records")
        example = None
        for given in read_records(source, self._attributes, self._target, options, echo):
            matched = match(given, self._attributes, self._target, self._tested)
            if strict:
                matched.refuse_unseen()
            for unseen in matched.unseen:
                example = example or unseen.problem(next(unseen.cells())[1])
            yield Records(given, matched)
        if example:
            warn(f"unseen values counted as missing: {example}")

    def labelled(
        self, source: RecordSource, options: ReadOptions, column: str | None
    ) -> Iterator[Records]:
        target = self._attributes[self._target]
        name = target.name if column is None and not self._bare else column
        truth = Truth(target.values, name)
        for records in self.parts(source, options):
            given = records._given.data
            actual: Array
            if target.kind == "nominal":
                has_class = truth.add(given)
                target = replace(target, values=tuple(truth.classes))
                actual = recode(target, (), has_class * 0 + MISSING)
                actual[has_class] = truth._codes[-1]
            else:
                actual = _translate(given, given.index(name or ""), target, True, False)[0]
            records.data = records.data.with_columns({self._target: (target, actual)})
            yield records

    def one(self, record: Mapping[str, Any], *, strict: bool = False) -> dict[int, float]:
        (records,) = self.parts(record, ReadOptions(), strict=strict)
        return {index: records.data.array(index)[0].item() for index in self._tested}

    def cell(self, index: int, text: str) -> float:
        reader = RecordReader(self._attributes, self._target, [index], self._bare)
        return reader.one({self._attributes[index].name: text}, strict=True)[index]
