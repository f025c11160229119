"""Giving a table's column its attribute, for training."""

from dataclasses import replace
from typing import Any, NamedTuple

from treexml.data.attribute import Attribute, Kind
from treexml.data.dataset import Array, as_nominal, dense
from treexml.data.missing import Marks
from treexml.data.notation import Measure
from treexml.data.notation.evidence import Evidence
from treexml.formats.columns.cells import TEMPLATES, Cells, Measures, Native, Origin
from treexml.formats.columns.figures import Figures, figures_of
from treexml.formats.columns.given import given, plain_numbers
from treexml.formats.columns.judging import Judge
from treexml.formats.columns.labels import as_labels


class ColumnReader(NamedTuple):
    """Reads the columns of one table."""

    source: str
    lines: Array
    marks: Marks
    has_decimal_commas: bool

    def read(self, column: Any, named: Attribute, kind: Kind | None) -> tuple[Attribute, Array]:
        """The column as `kind` or, without one, as its type and its cells suggest.

        `named` has the column's name, line and missing marks.
        """
        origin = Origin(named.name, self.source, self.lines)
        wants_labels = kind in ("nominal", "string")
        if not wants_labels and (figures := plain_numbers(column, origin, self.marks)):
            from treexml.formats.columns.plain import may_be_padded

            if not may_be_padded(column, figures.under(None)):
                return self._decided(figures, "number", named)
        found = given(column)
        if isinstance(found, Measures):
            attribute = _like(found.attribute, named)
            values = self.marks.removed_from(dense(found.values), attribute.measure)
            return as_nominal(attribute, values) if wants_labels else (attribute, values)
        if not wants_labels and (kind or not found.is_categorical):
            judge = Judge(found, origin, self.marks)
            if measure := "number" if kind else judge.measure():
                figures = figures_of(found, judge.readings(measure), origin)
                attribute, values = self._decided(figures, measure, named)
                if measure == "time":
                    return _like(_time_template(found), named), values
                return replace(attribute, padding=judge.padding()), values
        return as_labels(found, named, kind, self.marks)

    def _decided(
        self, figures: Figures, measure: Measure, named: Attribute
    ) -> tuple[Attribute, Array]:
        evidence = Evidence(measure, named.name, self.source)
        evidence.add(figures.clues)
        notation = evidence.notation(None, self.has_decimal_commas)
        kind: Kind = "date" if measure == "date" else "numeric"
        attribute = replace(named, kind=kind, notation=evidence.worth_saving(notation))
        return attribute, self.marks.removed_from(figures.under(notation), measure)


def _like(template: Attribute, named: Attribute) -> Attribute:
    return replace(named, kind=template.kind, notation=template.notation, unit=template.unit)


def _time_template(cells: Cells) -> Attribute:
    """Text that counts days is a duration, and any other is what a clock shows."""
    for cell in cells.distinct:
        if cell.kind == "duration" if isinstance(cell, Native) else "day" in cell:
            return TEMPLATES["duration"]
    return TEMPLATES["clock"]
