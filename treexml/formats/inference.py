"""Type inference: deciding whether a column holds numbers, dates, times or labels.

This is for training data that declares no attributes. A column of numbers with a few typos is
refused, because taking it for labels would silently give a useless tree.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute, Kind, LabelType
from treexml.data.dataset import Array, as_nominal, to_dense
from treexml.data.labels import BOOLEAN_NUMBERS, MissingMarks, infer_missing_texts, natural_key
from treexml.data.notation import (
    DURATION_PATTERN,
    EXACT_INTEGER_LIMIT,
    FIRST_TWO_DIGIT_YEAR,
    SECONDS,
    UNREADABLE_MESSAGES,
    Readings,
    first_two_digit_year,
    format_number,
    is_currency,
    looks_like_date,
    looks_like_scalar,
    read_number,
    split_unit,
    to_datetime,
)
from treexml.data.roles import mostly_distinct
from treexml.errors import listing, option, quoted, warn
from treexml.formats.ambiguity import NotationContext, NotationInference
from treexml.formats.batches import CellFault, FaultList, Remedy, spell_remedies
from treexml.formats.cells import TEMPLATES, Cells, Measures, Origin, ParsedColumn, TypedCell
from treexml.formats.parsing import (
    NO_VALUE,
    PLACEHOLDER,
    SPREADSHEET_ERROR,
    cell_reader,
    collect_readings,
    is_missing,
    is_word,
    load_column,
    parse_numbers_fast,
    unreadable_message,
)

_MOST_GRADES = 10  # Up to this many distinct numbers may be grades or codes, as 1, 2, 3 and U are.
_FEWEST_ROWS_OF_A_GRADE = 5
# Other cells among numbers are typos if they fill at most this share as many rows as those do,
_TYPO_SHARE = 0.05
# or if there are more than this many distinct numbers for each of them.
_VALUES_PER_TYPO = 10
_MOST_UNREADABLE_LABELS = 20  # Up to this many texts such as "3-Mär-24" are labels, if they repeat.
_MOST_MIXED_UNITS = 3  # With more, the cells are texts that start with a number, like addresses.
_MOST_MARKS_ADVISED = 5
_EDGE_YEARS = 5  # How near both ends of a century its dates must come to seem wrapped around.

# A whole number that its first character marks as a code: a postcode or a telephone number.
_NUMERIC_CODE = re.compile(r"0[0-9]{3,}|\+[0-9 ]{9,}")
_LETTERED_CODE = re.compile("[A-Za-z]{1,2}[0-9]+|[0-9]+[A-Fa-f]")  # As C536379 or 136A.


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
        self._with_misfits: list[tuple[_TypeInference, _Measured]] = []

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
            attribute = _apply_template(found.attribute, untyped)
            values = self.marks.mask(to_dense(found.values), attribute.measure)
            return as_nominal(attribute, values) if wants_labels else (attribute, values)
        if not wants_labels and (kind or not found.is_categorical):
            inference = _TypeInference(found, untyped, origin, self.marks, last_resort)
            try:
                if measured := inference.as_numbers() if kind else inference.infer():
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
        self, inference: "_TypeInference", measured: "_Measured", last_resort: Remedy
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
        attribute, values = self._decide_notation(parsed, attribute, last_resort)
        if attribute.kind == "date" and not np.isnan(values).all():
            inference.check_century(values)
        return attribute, values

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

    They do in money, and where the numbers without a mark reach three digits but never four, as
    ``904`` does beside ``1.977``.
    """
    is_bare = parsed.in_notation("decimal-point") == parsed.in_notation("decimal-comma")
    largest = abs(parsed.in_notation(None)[is_bare]).max(initial=0)
    return largest < 1000 and (largest >= 100 or is_currency(attribute.unit))


def _apply_template(template: Attribute, untyped: Attribute) -> Attribute:
    return replace(untyped, kind=template.kind, notation=template.notation, unit=template.unit)


class _Measured(NamedTuple):
    """A column read as numbers, dates or times. The other fields go by distinct cell."""

    attribute: Attribute
    readings: list[Readings]
    fitting: Array
    skipped: Array  # The cells that stand for no value, though nobody has said so.
    misfits: Array


class _TypeInference:
    """Infers the type of one column. Every mask here has an item for each distinct cell."""

    def __init__(
        self,
        cells: Cells,
        untyped: Attribute,
        origin: Origin,
        marks: MissingMarks,
        last_resort: Remedy,
    ) -> None:
        self.cells, self.origin = cells, origin
        self._untyped, self._last_resort = untyped, last_resort
        self._filled = ~self._mask(lambda text: is_missing(text, marks)) & (cells.counts > 0)

    def infer(self) -> _Measured | None:
        """Return what the column holds, or None for labels. An empty column holds numbers."""
        if not self._filled.any():
            return self._read(TEMPLATES["number"])
        numeric = self._values & self._mask(_starts_like_scalar)
        if self._count_rows(numeric) <= self._count_rows(self._values & ~numeric):
            return None
        numbers = self._read(TEMPLATES["number"])
        if self._are_marked_as_codes(numbers):
            return None
        if self._misfits_are_typos(numbers.fitting):
            return None if self._are_codes(numbers) else self._with_padding(numbers)
        dates = self._read(TEMPLATES["date"])
        if dates.fitting.any() and self._misfits_are_typos(dates.fitting | self._date_shapes):
            return dates
        if self._are_named_by_number():
            return None
        amounts, times = self._read_amounts(), self._read(self._time_template())
        # "5 m" beside a typo is metres, but beside "2 h" it is minutes.
        candidates = [amounts, times] if amounts else [times]
        best = max(candidates, key=lambda found: self._count_rows(found.fitting))
        if self._misfits_are_typos(best.fitting):
            return best
        return self._refuse_unreadable(amounts)

    def as_numbers(self) -> _Measured:
        """Read numbers, as the user has asked. If there are any, words count as missing."""
        measured = self._read(replace(TEMPLATES["number"], unit=self._main_unit))
        if (
            measured.misfits.any()
            and not (times := self._read(self._time_template())).misfits.any()
        ):
            return times
        words = measured.misfits & self._mask(is_word) & measured.fitting.any()
        measured = measured._replace(
            skipped=measured.skipped | words, misfits=measured.misfits & ~words
        )
        return self._with_padding(measured)

    def misfit_fault(self, measured: _Measured, labels: set[str]) -> CellFault:
        """Make the fault for the cells that do not fit, with the mildest option that gets past."""
        texts, name = self.texts(measured.misfits), self._untyped.name
        problem = unreadable_message(measured.attribute)
        if texts[1:]:
            first = self.cells.first_row(measured.misfits.tolist())[1]
            problem += f", nor {'are' if texts[2:] else 'is'} "
            problem += listing(quoted(text) for text in texts if text != first)
        are_bare = list(map(bool, map(read_number, texts)))
        is_number = measured.attribute.measure == "number" and measured.fitting.any()
        # A missing mark applies to every column, so a number or another's label would not do.
        if len(texts) <= _MOST_MARKS_ADVISED and not any(are_bare) and labels.isdisjoint(texts):
            remedies, outcome = (
                [Remedy("missing", text) for text in texts],
                "if that means no value",
            )
        elif is_number and all(bare or is_word(t) for bare, t in zip(are_bare, texts, strict=True)):
            remedies = [Remedy("numeric", name)]
            outcome = "to take bare numbers as they are, and words as missing"
        else:
            return self._fault(measured.misfits, f"{problem}; correct the cells")
        advice = f"correct it, or pass {spell_remedies(remedies)} {outcome}"
        return self._fault(measured.misfits, f"{problem}; {advice}", remedies)

    def check_century(self, dates: Array) -> None:
        """Refuse two-digit years that run over the end of their century, and so wrap around."""
        start = first_two_digit_year(self._untyped.name)
        years = [to_datetime(end).year for end in (np.nanmin(dates), np.nanmax(dates))]
        if 0 <= years[0] - start < _EDGE_YEARS and 0 < start + 100 - years[1] <= _EDGE_YEARS:
            latest = self.cells.codes[np.nanargmax(dates)]
            is_future = start == FIRST_TWO_DIGIT_YEAR  # Other centuries end this year.
            if is_future and str(years[1]) not in self.cells.texts[latest]:
                problem = (
                    f"would be in {years[1]}, but others in {years[0]}; write the years in full"
                )
                raise self._fault(np.arange(len(self._filled)) == latest, problem)

    def texts(self, chosen: Array) -> list[str]:
        indexes = np.flatnonzero(chosen).tolist()
        return list(dict.fromkeys(self.cells.texts[index] for index in indexes))

    def _mask(self, test: Callable[[str], object]) -> Array:
        return np.array([bool(test(text)) for text in self.cells.texts], bool)

    def _count_rows(self, chosen: Array) -> int:
        return int(self.cells.counts[chosen].sum())

    @cached_property
    def _values(self) -> Array:
        """The mask of the cells that are neither missing nor placeholders."""
        found: Array = self._filled & ~self._mask(PLACEHOLDER.fullmatch)
        return found

    @cached_property
    def _date_shapes(self) -> Array:
        found: Array = self._values & self._mask(looks_like_date)
        return found

    def _read(self, template: Attribute) -> _Measured:
        attribute = _apply_template(template, self._untyped)
        read, pairs = cell_reader(attribute), zip(self.cells.distinct, self._values, strict=True)
        readings = [read(cell) if is_value else NO_VALUE for cell, is_value in pairs]
        fitting = self._values & np.array(list(map(bool, readings)), bool)
        skipped = self._filled & ~self._values
        return _Measured(attribute, readings, fitting, skipped, self._values & ~fitting)

    def _misfits_are_typos(self, fitting: Array) -> bool:
        """Whether the cells that do not fit, if any, are typos and not labels such as ``5more``."""
        misfits = self._values & ~fitting
        n_fitting, n_misfits = self._count_rows(fitting), self._count_rows(misfits)
        if n_fitting <= n_misfits:
            return False
        if fitting.sum() <= _MOST_GRADES:
            others = self._filled & ~fitting & ~self._mask(SPREADSHEET_ERROR.fullmatch)
            if others.any() and self.cells.counts[others].min() >= _FEWEST_ROWS_OF_A_GRADE:
                return False
        else:  # Among so many numbers, words are no labels, however many there are.
            misfits &= ~self._mask(is_word)
            n_misfits = self._count_rows(misfits)
        are_few = n_misfits <= 1 or fitting.sum() > _VALUES_PER_TYPO * misfits.sum()
        return bool(are_few) or n_misfits <= _TYPO_SHARE * n_fitting

    # Units.

    @cached_property
    def _units(self) -> list[str | None]:
        """The unit of each distinct cell that is a number with one."""
        pairs = map(split_unit, self.cells.texts)
        return [unit if unit and read_number(number) else None for number, unit in pairs]

    @cached_property
    def _rows_by_unit(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for unit, count in zip(
            self._units, (self.cells.counts * self._values).tolist(), strict=True
        ):
            if unit and count:
                counts[unit] += count
        return counts

    @cached_property
    def _main_unit(self) -> str | None:
        """The commonest unit, in its plural if it has one."""
        counts = self._rows_by_unit
        unit = max(sorted(counts), key=counts.__getitem__, default=None)
        return f"{unit}s" if f"{unit}s" in counts else unit

    def _read_amounts(self) -> _Measured | None:
        """Read numbers with the main unit. Only money and zero may go without it."""
        if (unit := self._main_unit) is None:
            return None
        amounts = self._read(replace(TEMPLATES["number"], unit=unit))
        if is_currency(unit) or unit == SECONDS:
            return amounts
        pairs = zip(self._units, amounts.readings, strict=True)
        is_bare = np.array([not own and any(found.values()) for own, found in pairs], bool)
        is_bare &= amounts.fitting
        return amounts._replace(
            fitting=amounts.fitting & ~is_bare, misfits=amounts.misfits | is_bare
        )

    def _are_named_by_number(self) -> bool:
        """Whether the cells are a few repeated labels such as ``4G``, ``2nd`` or ``1990s``."""
        texts = self.texts(self._values)
        are_few = len(texts) <= _MOST_GRADES and 2 * len(texts) <= self._count_rows(self._values)
        return are_few and all(re.fullmatch(r"[0-9]+[^\W\d_]+", text) for text in texts)

    def _time_template(self) -> Attribute:
        """Take times for durations if any of them names its parts, and else for times of day."""
        for cell in self.cells.distinct:
            if isinstance(cell, TypedCell):
                if cell.kind == "duration":
                    return TEMPLATES["duration"]
            elif "day" in cell or DURATION_PATTERN.fullmatch(cell.strip()):
                return TEMPLATES["duration"]
        return TEMPLATES["clock"]

    # Numbers that are codes.

    @cached_property
    def _padding(self) -> int:
        """The width to which the numbers are padded with leading zeros, or 0."""
        texts = self.texts(self._values)
        lengths = set(map(len, texts))
        is_padded = len(lengths) == 1 and any(text[0] == "0" and text != "0" for text in texts)
        return lengths.pop() if is_padded and all(map(str.isdecimal, texts)) else 0

    def _with_padding(self, numbers: _Measured) -> _Measured:
        return numbers._replace(attribute=replace(numbers.attribute, padding=self._padding))

    def _are_codes(self, numbers: _Measured) -> bool:
        """Whether the numbers are really labels.

        They are if they are a few zero-padded ones that repeat, or are too long for a float. Long
        ones that seldom repeat, and stay distinct when rounded, still count as numbers.
        """
        n_distinct, n_rows = int(self._values.sum()), self._count_rows(self._values)
        if n_distinct <= _MOST_GRADES and n_distinct < n_rows and self._padding:
            return True
        if not any(map(_loses_digits, self.texts(numbers.fitting))):
            return False
        whole = [text for text in self.texts(self._values) if text.lstrip("+-").isdecimal()]
        would_merge = len(set(map(float, whole))) < len(whole)
        return would_merge or not mostly_distinct(n_distinct, n_rows)

    def _are_marked_as_codes(self, numbers: _Measured) -> bool:
        """Whether all are whole and some start with 0 or +, or several others have a letter."""
        texts = self.texts(numbers.fitting)
        are_whole = all(text.removeprefix("+").replace(" ", "").isdecimal() for text in texts)
        if not (texts and are_whole) or self._padding:
            return False
        are_lettered = all(map(_LETTERED_CODE.fullmatch, self.texts(numbers.misfits)))
        is_repeated = self._count_rows(numbers.misfits) > 1
        return (are_lettered and is_repeated) or any(map(_NUMERIC_CODE.fullmatch, texts))

    def _refuse_unreadable(self, amounts: _Measured | None) -> _Measured | None:
        """Keep dates that cannot be parsed, and numbers in mixed units, from passing for labels.

        The first raise `CellFault`. For the second the result is `amounts`, with its misfits.
        """
        n_distinct, n_rows = int(self._values.sum()), self._count_rows(self._values)
        if n_distinct == 1 or (n_distinct <= _MOST_UNREADABLE_LABELS and 2 * n_distinct <= n_rows):
            return None
        if self._misfits_are_typos(self._date_shapes):
            raise self._fault(self._date_shapes, f"{UNREADABLE_MESSAGES['date']}; write it so")
        numbers = self._values & self._mask(lambda text: read_number(split_unit(text)[0]))
        are_mixed = len(self._rows_by_unit) <= _MOST_MIXED_UNITS and self._misfits_are_typos(
            numbers
        )
        return amounts if are_mixed and n_distinct > 2 else None

    def _fault(self, chosen: Array, problem: str, remedies: Sequence[Remedy] = ()) -> CellFault:
        """Make a fault at the first of the `chosen` cells."""
        name = self._untyped.name
        otherwise = f"for labels, pass {option('nominal', name)}"
        if self._last_resort.option == "ignore":
            otherwise += f"; to skip it, {option('ignore', name)}"
        error = self.origin.error(
            *self.cells.first_row(chosen.tolist()), f"{problem} ({otherwise})"
        )
        return CellFault(
            error.message, error.file, error.line, name, remedies or [self._last_resort]
        )


def _starts_like_scalar(text: str) -> bool:
    return looks_like_scalar(text) or split_unit(text)[1] is not None


def _loses_digits(text: str) -> bool:
    """Whether a whole number would not read back from a float as it is written."""
    digits = text.lstrip("+-0")
    if not digits.isdecimal() or (number := float(digits)) < EXACT_INTEGER_LIMIT:
        return False
    return digits not in (format_number(number), f"{number:.0f}")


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
