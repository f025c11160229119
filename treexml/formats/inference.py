"""Type inference: deciding whether a column holds numbers, dates, times or labels.

This is for training data that declares no attributes. A column of numbers with a few typos is
refused at the first typo, because taking it for labels would silently give a useless tree.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute, Kind, LabelType
from treexml.data.dataset import Array, as_nominal, to_dense
from treexml.data.labels import BOOLEAN_NUMBERS, MissingMarks, infer_missing_texts, natural_key
from treexml.data.notation import (
    EXACT_INTEGER_LIMIT,
    SCALAR_READERS,
    UNREADABLE_MESSAGES,
    Measure,
    NotationInference,
    Readings,
    format_number,
    looks_like_date,
    looks_like_scalar,
    read_number,
    split_unit,
)
from treexml.data.roles import mostly_distinct
from treexml.errors import DataError, option
from treexml.formats.cells import TEMPLATES, Cells, Measures, Origin, ParsedColumn, TypedCell
from treexml.formats.parsing import (
    NO_VALUE,
    collect_readings,
    is_missing,
    load_column,
    parse_cell,
    parse_numbers_fast,
)

_MOST_GRADES = 10  # Up to this many distinct numbers may be grades or codes, as 1, 2, 3 and U are.
_FEWEST_ROWS_OF_A_GRADE = 5
# Words among numbers are typos if they fill at most this share as many rows as the numbers do,
_TYPO_SHARE = 0.05
# or if there are more than this many distinct numbers for each distinct word.
_VALUES_PER_TYPO = 10
_MOST_LABELS_WITH_UNITS = 20  # Up to this many texts such as "12 kg" are labels, if they repeat.

# Matches #DIV/0!, #NAME?, #WERT!, #NV, ###### and Err:502.
_SPREADSHEET_ERROR = re.compile(r"#\S+[!?]|#N/?[A-Z]|#{3,}|Err:[0-9]{3}")
_TRAILING_LETTERS = re.compile(r"[^\W\d]*$")
_LONGEST_UNIT = 12


class ColumnReader(NamedTuple):
    """Gives each column of one table its attribute and its stored values."""

    source: str
    lines: Array
    marks: MissingMarks
    has_decimal_commas: bool

    def read(self, column: Any, untyped: Attribute, kind: Kind | None) -> tuple[Attribute, Array]:
        """Read a column as `kind` or, if that is None, as its type and its cells suggest.

        `untyped` has the column's name, line and missing marks.
        """
        origin = Origin(untyped.name, self.source, self.lines)
        wants_labels = kind in ("nominal", "string")
        if not wants_labels and (parsed := parse_numbers_fast(column, origin, self.marks)):
            from treexml.formats.arrow_columns import may_be_padded

            if not may_be_padded(column, parsed.in_notation(None)):
                return self._decide_notation(parsed, "number", untyped)
        found = load_column(column)
        if isinstance(found, Measures):
            attribute = _apply_template(found.attribute, untyped)
            values = self.marks.mask(to_dense(found.values), attribute.measure)
            return as_nominal(attribute, values) if wants_labels else (attribute, values)
        if not wants_labels and (kind or not found.is_categorical):
            inference = _TypeInference(found, origin, self.marks)
            measure = "number" if kind else inference.measure()
            if measure:
                parsed = collect_readings(found, inference.readings(measure), origin)
                attribute, values = self._decide_notation(parsed, measure, untyped)
                if measure == "time":
                    return _apply_template(_time_template(found), untyped), values
                return replace(attribute, padding=inference.padding()), values
        return _encode_labels(found, untyped, kind, self.marks)

    def _decide_notation(
        self, parsed: ParsedColumn, measure: Measure, untyped: Attribute
    ) -> tuple[Attribute, Array]:
        inference = NotationInference(measure, untyped.name, self.source)
        inference.add(parsed.clues)
        notation = inference.notation(None, self.has_decimal_commas)
        kind: Kind = "date" if measure == "date" else "numeric"
        attribute = replace(untyped, kind=kind, notation=inference.notation_to_save(notation))
        return attribute, self.marks.mask(parsed.in_notation(notation), measure)


def _apply_template(template: Attribute, untyped: Attribute) -> Attribute:
    return replace(untyped, kind=template.kind, notation=template.notation, unit=template.unit)


def _time_template(cells: Cells) -> Attribute:
    """Take times for durations if any of them counts days, and otherwise for times of day."""
    for cell in cells.distinct:
        is_duration = cell.kind == "duration" if isinstance(cell, TypedCell) else "day" in cell
        if is_duration:
            return TEMPLATES["duration"]
    return TEMPLATES["clock"]


class _TypeInference:
    """Infers the type of one column. Every mask here has an item for each distinct cell."""

    def __init__(self, cells: Cells, origin: Origin, marks: MissingMarks) -> None:
        self._cells, self._origin = cells, origin
        self._filled = ~self._mask(lambda text: is_missing(text, marks)) & (cells.counts > 0)
        self._readings: dict[Measure, list[Readings]] = {}

    def measure(self) -> Measure | None:
        """Return what the column holds, or None for labels. An empty column holds numbers."""
        if not self._filled.any():
            return "number"
        numeric = self._filled & self._mask(looks_like_scalar)
        errors = self._filled & ~numeric & self._mask(_SPREADSHEET_ERROR.fullmatch)
        words = self._filled & ~numeric & ~errors
        if self._count_rows(numeric) <= self._count_rows(words):
            return None
        for measure in SCALAR_READERS:
            fitting = self._fitting(measure)
            if measure == "date" and fitting.any() and (numeric & ~fitting).any():
                fitting |= numeric & self._mask(looks_like_date)
            if self._misfits_are_typos(fitting, self._filled & ~errors):
                return None if measure == "number" and self._are_codes() else measure
        self._refuse_unparsed(self._filled & ~errors)
        return None

    def readings(self, measure: Measure) -> list[Readings]:
        """Return the readings of every distinct cell. Raise `DataError` if one has none."""
        if (misfits := self._filled & ~self._fitting(measure)).any():
            _, text = self._cells.first_row(misfits.tolist())
            problem = (
                f"{UNREADABLE_MESSAGES[measure]}; correct it, or pass {option('missing', text)}"
            )
            raise self._error(misfits, f"{problem} if it stands for no value")
        return self._readings[measure]

    def padding(self) -> int:
        """Return the width to which the numbers are padded with leading zeros, or 0."""
        texts = self._texts(self._filled)
        lengths = set(map(len, texts))
        is_padded = len(lengths) == 1 and any(text[0] == "0" and text != "0" for text in texts)
        return lengths.pop() if is_padded and all(map(str.isdecimal, texts)) else 0

    def _mask(self, test: Callable[[str], object]) -> Array:
        return np.array([bool(test(text)) for text in self._cells.texts], bool)

    def _texts(self, chosen: Array) -> list[str]:
        return [self._cells.texts[index] for index in np.flatnonzero(chosen).tolist()]

    def _count_rows(self, chosen: Array) -> int:
        return int(self._cells.counts[chosen].sum())

    def _fitting(self, measure: Measure) -> Array:
        """Return the mask of the cells that parse as `measure`."""
        if measure not in self._readings:
            pairs = zip(self._cells.distinct, self._filled.tolist(), strict=True)
            self._readings[measure] = [
                parse_cell(c, measure) if on else NO_VALUE for c, on in pairs
            ]
        found: Array = self._filled & np.array(list(map(bool, self._readings[measure])), bool)
        return found

    def _misfits_are_typos(self, fitting: Array, among: Array) -> bool:
        """Whether the cells that do not fit, if any, are typos and not labels such as ``5more``."""
        misfits = among & ~fitting
        n_fitting, n_misfits = self._count_rows(fitting), self._count_rows(misfits)
        if n_fitting <= n_misfits:
            return False
        if n_misfits <= 1:
            return True
        if fitting.sum() <= _MOST_GRADES and (
            self._cells.counts[misfits].min() >= _FEWEST_ROWS_OF_A_GRADE
        ):
            return False
        are_few = fitting.sum() > _VALUES_PER_TYPO * misfits.sum()
        return bool(are_few) or n_misfits <= _TYPO_SHARE * n_fitting

    def _are_codes(self) -> bool:
        """Whether the numbers are really labels.

        They are if they are a few zero-padded ones that repeat, or are too long for a float. Long
        ones that seldom repeat, and stay distinct when rounded, still count as numbers.
        """
        n_distinct, n_rows = int(self._filled.sum()), self._count_rows(self._filled)
        if n_distinct <= _MOST_GRADES and n_distinct < n_rows and self.padding():
            return True
        long = {text for text in self._texts(self._fitting("number")) if _loses_digits(text)}
        if not long:
            return False
        numbers = [text for text in self._texts(self._filled) if text.lstrip("+-").isdecimal()]
        would_merge = len(set(map(float, numbers))) < len(numbers)
        return would_merge or not mostly_distinct(n_distinct, n_rows)

    def _refuse_unparsed(self, filled: Array) -> None:
        """Refuse amounts with units, and dates that cannot be parsed, as they are not labels."""
        n_distinct = int(filled.sum())
        if n_distinct <= _MOST_LABELS_WITH_UNITS and 2 * n_distinct <= self._count_rows(filled):
            return
        dates = filled & self._mask(looks_like_date)
        if n_distinct > 1 and self._misfits_are_typos(dates, filled):
            raise self._error(dates, f"{UNREADABLE_MESSAGES['date']}; write it so")
        with_units = filled & ~self._mask(read_number)
        if n_distinct <= 2 or not with_units.any():
            return
        amounts = filled & self._mask(lambda text: read_number(split_unit(text)[0]))
        if (
            self._misfits_are_typos(amounts, filled)
            and 2 * (amounts & with_units).sum() >= with_units.sum()
        ):
            problem = "is not a plain number; remove its unit or separators"
            raise self._error(amounts & with_units, problem)

    def _error(self, chosen: Array, problem: str) -> DataError:
        name = self._origin.name
        otherwise = (
            f"for labels, pass {option('nominal', name)}; to skip it, {option('ignore', name)}"
        )
        return self._origin.error(
            *self._cells.first_row(chosen.tolist()), f"{problem} ({otherwise})"
        )


def _loses_digits(text: str) -> bool:
    """Whether a whole number would not read back from a float as it is written."""
    digits = text.lstrip("+-0")
    if not digits.isdecimal() or (number := float(digits)) < EXACT_INTEGER_LIMIT:
        return False
    return digits not in (format_number(number), f"{number:.0f}")


def _encode_labels(
    cells: Cells, attribute: Attribute, kind: Kind | None, marks: MissingMarks
) -> tuple[Attribute, Array]:
    """Read cells as labels.

    Without a `kind`, the column is nominal if its labels repeat, and otherwise a string.
    """
    in_use = zip(cells.texts, cells.counts.tolist(), strict=True)
    texts = [text for text, count in in_use if (count or cells.is_ordered) and text not in marks]
    missing = infer_missing_texts(texts)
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
