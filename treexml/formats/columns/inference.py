"""Giving a table's column its attribute, for training.

Whether the cells of a column are numbers, dates, times or labels.

A column's cells as labels.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute, Kind, LabelType
from treexml.data.dataset import Array, as_nominal, dense
from treexml.data.labels import BOOLEAN_NUMBERS, Marks, missing_among, natural_key
from treexml.data.notation import (
    EXACT_BELOW,
    MISFITS,
    READERS,
    Evidence,
    Measure,
    Readings,
    format_number,
    is_amount,
    looks_like_date,
    looks_like_figure,
    read_number,
)
from treexml.data.roles import mostly_distinct
from treexml.errors import DataError, option
from treexml.formats.columns.cells import TEMPLATES, Cells, Measures, Native, Origin
from treexml.formats.columns.parsing import (
    NO_VALUE,
    Figures,
    figures_of,
    given,
    is_missing,
    plain_numbers,
    read_cell,
)


def as_labels(
    cells: Cells, attribute: Attribute, kind: Kind | None, marks: Marks
) -> tuple[Attribute, Array]:
    """Without a `kind`, the column is nominal if its labels repeat, and otherwise a string."""
    in_use = zip(cells.texts, cells.counts.tolist(), strict=True)
    texts = [text for text, count in in_use if (count or cells.is_ordered) and text not in marks]
    missing = missing_among(texts)
    keys = {text: _key(text) for text in texts if text not in missing}
    spellings: dict[str, str] = {}
    for text, key in keys.items():  # The choice must not depend on the order of the rows.
        spellings[key] = min(text, spellings.get(key, text))

    if kind is None:
        n_rows = sum(cells.counts[[text in keys for text in cells.texts]].tolist())
        is_free = not cells.is_categorical and mostly_distinct(len(spellings), n_rows)
        kind = "string" if is_free else "nominal"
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
    return attribute, cells.spread(codes, MISSING, attribute.dtype)


def _key(text: str) -> str:
    """Texts are one label if they differ only in Unicode form, or in the case of true or false."""
    lower = text.lower()
    return lower if lower in BOOLEAN_NUMBERS else unicodedata.normalize("NFC", text)


def _label_type(cells: Cells, labels: list[str]) -> LabelType | None:
    if not labels:
        return None
    if all(label.lower() in BOOLEAN_NUMBERS for label in labels):
        return "boolean"
    are_native = all(isinstance(cell, Native) for cell in cells.distinct)
    are_digits = all(label.removeprefix("-").isdecimal() for label in labels)
    return "integer" if are_native and are_digits else None


MOST_GRADES = 10  # Up to this many distinct figures may be grades or codes, as 1, 2, 3 and U are.
FEWEST_ROWS_OF_A_GRADE = 5
SLIP_SHARE = 0.05  # Words in no more rows than this, for each row with a figure, are slips.
FIGURES_PER_SLIP = 10  # So are words with more than this many distinct figures to each.
MOST_DECORATED_LABELS = 20  # Up to this many texts such as "12 kg" are labels, if they repeat.

# As #DIV/0!, #NAME?, #WERT!, #NV, ###### and Err:502.
_SPREADSHEET_ERROR = re.compile(r"#\S+[!?]|#N/?[A-Z]|#{3,}|Err:[0-9]{3}")
_TRAILING_LETTERS = re.compile(r"[^\W\d]*$")
_LONGEST_UNIT = 12


class Judge:
    """Looks at the distinct cells of one column. Its masks have an item for each of them."""

    def __init__(self, cells: Cells, origin: Origin, marks: Marks) -> None:
        self._cells, self._origin = cells, origin
        self._filled = ~self._are(lambda text: is_missing(text, marks)) & (cells.counts > 0)
        self._readings: dict[Measure, list[Readings]] = {}

    def measure(self) -> Measure | None:
        """What the column holds, or None for labels. An empty column holds numbers."""
        if not self._filled.any():
            return "number"
        figures = self._filled & self._are(looks_like_figure)
        errors = self._filled & ~figures & self._are(_SPREADSHEET_ERROR.fullmatch)
        words = self._filled & ~figures & ~errors
        if self._rows(figures) <= self._rows(words):
            return None
        for measure in READERS:
            fitting = self._fitting(measure)
            if measure == "date" and fitting.any() and (figures & ~fitting).any():
                fitting |= figures & self._are(looks_like_date)
            if self._prevail(fitting, self._filled & ~errors):
                return None if measure == "number" and self._are_codes() else measure
        self._refuse_decorated(self._filled & ~errors)
        return None

    def readings(self, measure: Measure) -> list[Readings]:
        """The readings of every distinct cell. One that has none is an error."""
        if (misfits := self._filled & ~self._fitting(measure)).any():
            _, text = self._cells.first(misfits.tolist())
            problem = f"{MISFITS[measure]}; correct it, or pass {option('missing', text)}"
            raise self._error(misfits, f"{problem} if it stands for no value")
        return self._readings[measure]

    def padding(self) -> int:
        """The number of digits in every cell, if some start with a zero to reach it; else 0."""
        texts = self._texts(self._filled)
        lengths = set(map(len, texts))
        is_padded = len(lengths) == 1 and any(text[0] == "0" and text != "0" for text in texts)
        return lengths.pop() if is_padded and all(map(str.isdecimal, texts)) else 0

    def _are(self, test: Callable[[str], object]) -> Array:
        return np.array([bool(test(text)) for text in self._cells.texts], bool)

    def _texts(self, chosen: Array) -> list[str]:
        return [self._cells.texts[index] for index in np.flatnonzero(chosen).tolist()]

    def _rows(self, chosen: Array) -> int:
        return int(self._cells.counts[chosen].sum())

    def _fitting(self, measure: Measure) -> Array:
        if measure not in self._readings:
            pairs = zip(self._cells.distinct, self._filled.tolist(), strict=True)
            self._readings[measure] = [read_cell(c, measure) if on else NO_VALUE for c, on in pairs]
        found: Array = self._filled & np.array(list(map(bool, self._readings[measure])), bool)
        return found

    def _prevail(self, fitting: Array, among: Array) -> bool:
        """Whether any cells that do not fit are slips, rather than labels such as ``5more``."""
        misfits = among & ~fitting
        n_fitting, n_misfits = self._rows(fitting), self._rows(misfits)
        if n_fitting <= n_misfits:
            return False
        if n_misfits <= 1:
            return True
        if fitting.sum() <= MOST_GRADES and (
            self._cells.counts[misfits].min() >= FEWEST_ROWS_OF_A_GRADE
        ):
            return False
        are_few = fitting.sum() > FIGURES_PER_SLIP * misfits.sum()
        return bool(are_few) or n_misfits <= SLIP_SHARE * n_fitting

    def _are_codes(self) -> bool:
        """Whether digits are labels: a few padded ones that repeat, or ones too long for a float.

        Long ones that seldom repeat, and stay apart when rounded, are numbers after all.
        """
        n_distinct, n_rows = int(self._filled.sum()), self._rows(self._filled)
        if n_distinct <= MOST_GRADES and n_distinct < n_rows and self.padding():
            return True
        long = {text for text in self._texts(self._fitting("number")) if _loses_digits(text)}
        if not long:
            return False
        numbers = [text for text in self._texts(self._filled) if text.lstrip("+-").isdecimal()]
        would_merge = len(set(map(float, numbers))) < len(numbers)
        return would_merge or not mostly_distinct(n_distinct, n_rows)

    def _refuse_decorated(self, filled: Array) -> None:
        """Amounts with units, and dates that cannot be read, must not pass for labels."""
        n_distinct = int(filled.sum())
        if n_distinct <= MOST_DECORATED_LABELS and 2 * n_distinct <= self._rows(filled):
            return
        if n_distinct > 1 and self._prevail(dates := filled & self._are(looks_like_date), filled):
            raise self._error(dates, f"{MISFITS['date']}; write it so")
        decorated = filled & ~self._are(read_number)
        if n_distinct <= 2 or not decorated.any():
            return
        ending = _TRAILING_LETTERS.search(self._texts(decorated)[0][-_LONGEST_UNIT:])
        unit = ending[0] if ending else ""  # Any letters pass for a unit if the cells share them.
        amounts = filled & self._are(lambda text: is_amount(text, unit))
        if self._prevail(amounts, filled) and 2 * (amounts & decorated).sum() >= decorated.sum():
            problem = "is not a plain number; remove its unit or separators"
            raise self._error(amounts & decorated, problem)

    def _error(self, chosen: Array, problem: str) -> DataError:
        name = self._origin.name
        otherwise = (
            f"for labels, pass {option('nominal', name)}; to skip it, {option('ignore', name)}"
        )
        return self._origin.error(*self._cells.first(chosen.tolist()), f"{problem} ({otherwise})")


def _loses_digits(text: str) -> bool:
    """Whether a whole number would not read back from a float as it is written."""
    digits = text.lstrip("+-0")
    if not digits.isdecimal() or (number := float(digits)) < EXACT_BELOW:
        return False
    return digits not in (format_number(number), f"{number:.0f}")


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
            from treexml.formats.columns.arrow_numbers import may_be_padded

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
