"""Turning each column of a table into an attribute and its stored values.

A column's type or the user's options may give its kind. Otherwise `inference` finds it, and
`ambiguity` the notation. What is neither a number, a date nor a time is read as labels.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from treexml.data.attribute import MISSING, Attribute, Kind, LabelType
from treexml.data.dataset import Array, as_nominal, to_dense
from treexml.data.labels import BOOLEAN_NUMBERS, MissingMarks, infer_missing_texts, natural_key
from treexml.data.notation import PERCENT
from treexml.data.roles import mostly_distinct
from treexml.errors import listing, quoted, warn
from treexml.formats.ambiguity import NotationContext, NotationInference
from treexml.formats.batches import CellFault, FaultList, Remedy, spell_remedies
from treexml.formats.cells import Cells, Measures, Origin, ParsedColumn, TypedCell
from treexml.formats.inference import Measured, TypeInference, apply_template
from treexml.formats.parsing import PLACEHOLDER, collect_readings, load_column, parse_numbers_fast


@dataclass
class ColumnReader:
    """Gives each column of one table its attribute and its stored values."""

    source: str
    lines: Array
    marks: MissingMarks
    context: NotationContext
    faults: FaultList

    def __post_init__(self) -> None:
        self._placeholders: dict[str, list[str]] = {}  # By the name of their column.
        self._with_misfits: list[tuple[TypeInference, Measured]] = []

    def read(
        self, column: Any, untyped: Attribute, kind: Kind | None, is_chosen: bool, can_skip: bool
    ) -> tuple[Attribute, Array]:
        """Read a column as `kind` or, if that is None, as its type and its cells suggest.

        `untyped` has the column's name, line and missing marks. `is_chosen` says that the kind is
        the user's choice, and `can_skip` that the user could ignore the column. The faults of its
        cells wait for `finish`, and then the result has no use.
        """
        origin = Origin(untyped.name, self.source, self.lines)
        last_resort = Remedy("ignore" if can_skip else "nominal", untyped.name)
        wants_labels = kind in ("nominal", "string")
        if not wants_labels and (parsed := parse_numbers_fast(column, origin, self.marks)):
            from treexml.formats.arrow_columns import may_be_codes

            if not may_be_codes(column):
                return self._decide_notation(parsed, replace(untyped, kind="numeric"), last_resort)
        found = load_column(column)
        if isinstance(found, Measures):
            attribute = apply_template(found.attribute, untyped)
            values = self.marks.mask(to_dense(found.values), attribute.measure)
            return as_nominal(attribute, values) if wants_labels else (attribute, values)
        if not wants_labels and (kind or not found.is_categorical):
            inference = TypeInference(found, untyped, origin, self.marks, last_resort)
            date_order = self.context.stated_for("date")
            try:
                if measured := inference.as_numbers() if kind else inference.infer(date_order):
                    return self._read_measures(inference, measured, last_resort)
            except CellFault as fault:
                self.faults.add(fault)
        return _encode_labels(found, untyped, kind, self.marks, is_chosen)

    def finish(self, attributes: Iterable[Attribute]) -> None:
        """After the last column, raise all the faults, or warn of what was taken for missing."""
        if self._with_misfits:
            labels = {label for attribute in attributes for label in attribute.values}
            for inference, measured in self._with_misfits:
                self.faults.add(inference.misfit_fault(measured, labels))
        self.faults.check()
        if self._placeholders:
            texts = dict.fromkeys(text for found in self._placeholders.values() for text in found)
            warn(f"read {listing(map(quoted, texts))} as missing in {listing(self._placeholders)}")

    def _read_measures(
        self, inference: TypeInference, measured: Measured, last_resort: Remedy
    ) -> tuple[Attribute, Array]:
        attribute = measured.attribute
        if measured.misfits.any():
            self._with_misfits.append((inference, measured))
        if placeholders := inference.texts(measured.skipped):
            self._placeholders[attribute.name] = placeholders
            # The model saves the usual ones. In records, any other word is missing too.
            marks = {*attribute.missing_marks, *filter(PLACEHOLDER.fullmatch, placeholders)}
            attribute = replace(attribute, missing_marks=tuple(sorted(marks)))
        parsed = collect_readings(inference.cells, measured.readings, inference.origin)
        if attribute.measure == "time":
            return attribute, parsed.in_notation(None)
        return self._decide_notation(parsed, attribute, last_resort)

    def _decide_notation(
        self, parsed: ParsedColumn, attribute: Attribute, last_resort: Remedy
    ) -> tuple[Attribute, Array]:
        inference = NotationInference(attribute.measure, attribute.name, self.source, self.context)
        notation = None
        try:
            inference.add(parsed.clues)
            seem_grouped = inference.is_undecided and _seem_grouped(parsed, attribute)
            notation = inference.notation(None, seem_grouped)
        except CellFault as fault:
            if not fault.remedies:
                message = f"{fault.message}, or pass {spell_remedies([last_resort])}"
                fault = CellFault(message, fault.file, fault.line, fault.column, [last_resort])
            self.faults.add(fault)
        attribute = replace(attribute, notation=inference.notation_to_save(notation))
        return attribute, self.marks.mask(parsed.in_notation(notation), attribute.measure)


def _seem_grouped(parsed: ParsedColumn, attribute: Attribute) -> bool:
    """Whether the marks of ambiguous numbers look like thousands separators.

    They do with a unit other than %, and where the numbers without a mark reach three digits
    but never four, as ``904`` does beside ``1.977``.
    """
    is_bare = parsed.in_notation("decimal-point") == parsed.in_notation("decimal-comma")
    largest = abs(parsed.in_notation(None)[is_bare]).max(initial=0)
    return largest < 1000 and (largest >= 100 or attribute.unit not in (None, PERCENT))


def _encode_labels(
    cells: Cells, attribute: Attribute, kind: Kind | None, marks: MissingMarks, is_chosen: bool
) -> tuple[Attribute, Array]:
    """Read cells as labels.

    Without a `kind`, the column is nominal if its labels repeat, and otherwise a string.
    """
    in_use = zip(cells.texts, cells.counts.tolist(), strict=True)
    texts = [text for text, count in in_use if (count or cells.is_ordered) and text not in marks]
    missing = infer_missing_texts(texts, is_chosen)
    keys = {text: _label_key(text) for text in texts if text not in missing}
    spellings: dict[str, str] = {}
    for text, key in keys.items():  # The choice must not depend on the order of the rows.
        spellings[key] = min(text, spellings.get(key, text))

    if kind is None:
        n_rows = sum(cells.counts[[text in keys for text in cells.texts]].tolist())
        is_free_text = not cells.is_categorical and mostly_distinct(len(spellings), n_rows)
        kind = "string" if is_free_text else "nominal"
    labels = list(spellings.values())
    if kind == "nominal" and not cells.is_ordered:
        labels.sort(key=natural_key)
    attribute = replace(
        attribute,
        kind=kind,
        values=tuple(labels),
        ordered=cells.is_ordered,
        label_type=_label_type(cells, labels),
    )
    places = {label: code for code, label in enumerate(labels)}
    codes = [places[spellings[keys[text]]] if text in keys else MISSING for text in cells.texts]
    return attribute, cells.per_row(codes, MISSING, attribute.dtype)


def _label_key(text: str) -> str:
    """Return a key that ignores Unicode form, and the case of true and false."""
    lower = text.lower()
    return lower if lower in BOOLEAN_NUMBERS else unicodedata.normalize("NFC", text)


def _label_type(cells: Cells, labels: list[str]) -> LabelType | None:
    """Return the type that the labels had in the input, so that output can restore it."""
    if not labels:
        return None
    if all(label.lower() in BOOLEAN_NUMBERS for label in labels):
        return "boolean"
    are_typed = all(isinstance(cell, TypedCell) for cell in cells.distinct)
    are_digits = all(label.removeprefix("-").isdecimal() for label in labels)
    return "integer" if are_typed and are_digits else None
