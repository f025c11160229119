"""Type inference: deciding whether a column holds numbers, dates, times or labels.

This is for training data that declares no attributes. A column of numbers with a few typos is
refused, because taking it for labels would silently give a useless tree.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.labels import MissingMarks
from treexml.data.notation import (
    DURATION_PATTERN,
    EXACT_INTEGER_LIMIT,
    RIVAL_NOTATIONS,
    SECONDS,
    UNREADABLE_MESSAGES,
    YEAR_FIRST_OR_LAST,
    Notation,
    Readings,
    format_number,
    is_currency,
    looks_like_date,
    looks_like_scalar,
    read_number,
    split_unit,
)
from treexml.data.roles import mostly_distinct
from treexml.errors import listing, option, quoted
from treexml.formats.batches import CellFault, Remedy, spell_remedies
from treexml.formats.cells import TEMPLATES, Cells, Origin, TypedCell
from treexml.formats.parsing import (
    NO_VALUE,
    PLACEHOLDER,
    SPREADSHEET_ERROR,
    cell_reader,
    is_missing,
    is_word,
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

# A whole number that its first character marks as a code: a postcode or a telephone number.
_NUMERIC_CODE = re.compile(r"0[0-9]{2,}|\+[0-9 ]{9,}")
# A code among whole numbers: C536379, 136A, an ISBN's last X, or a long US postcode.
_OTHER_CODE = re.compile("[A-Za-z]{1,2}[0-9]+|[0-9]+[A-Fa-fX]|[0-9]{5}-[0-9]{4}")
_NUMBERED_NAME = re.compile(r"[0-9]+(?:[^\W\d_]|st|nd|rd|th)")  # As 4G or 2nd, but not 8GB.


def apply_template(template: Attribute, untyped: Attribute) -> Attribute:
    """Give a column the template's kind, and its way of writing values."""
    fields = ("kind", "notation", "unit", "is_past")
    return replace(untyped, **{field: getattr(template, field) for field in fields})


class Measured(NamedTuple):
    """A column read as numbers, dates or times. The other fields go by distinct cell."""

    attribute: Attribute
    readings: list[Readings]
    fitting: Array
    skipped: Array  # The cells that stand for no value, though nobody has said so.
    misfits: Array


class TypeInference:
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

    def infer(self, date_order: Notation | None) -> Measured | None:
        """Return what the column holds, or None for labels. An empty column holds numbers.

        `date_order` is the notation of dates, if the user has stated it.
        """
        if not self._filled.any():
            return self._read(TEMPLATES["number"])
        numeric = self._values & self._mask(_starts_like_scalar)
        if self._count_rows(numeric) <= self._count_rows(self._values & ~numeric):
            return None
        numbers = self._read(TEMPLATES["number"])
        if self._are_marked_as_codes(numbers):
            return None
        is_money = numbers.misfits.any() and is_currency(self._main_unit)
        if not is_money and self._misfits_are_typos(numbers.fitting):
            return None if self._are_codes(numbers) else self._with_padding(numbers)
        if all(map(_is_span_of_years, self.texts(self._values))):
            return None
        dates = self._read(replace(TEMPLATES["date"], notation=date_order))
        if dates.fitting.any() and self._misfits_are_typos(dates.fitting | self._date_shapes):
            return self._in_likelier_century(dates)
        if self._are_named_by_number():
            return None
        amounts, times = self._read_amounts(), self._read(self._time_template())
        # "5 m" beside a typo is metres, but beside "2 h" it is minutes.
        best = self._best_fit(amounts, times) if amounts else times
        # Beside a few amounts such as "2 stops", a word such as "non-stop" is one more label.
        are_few = best is amounts and best.fitting.sum() <= _MOST_GRADES and best.misfits.any()
        if not are_few and self._misfits_are_typos(best.fitting):
            return best
        return self._refuse_unreadable(self._best_fit(amounts or numbers, numbers))

    def as_numbers(self) -> Measured:
        """Read numbers, as the user has asked. If there are any, words count as missing."""
        measured = self._read(replace(TEMPLATES["number"], unit=self._main_unit))
        if measured.misfits.any():
            times = self._read(self._time_template())
            if not times.misfits.any():
                return times
        words = measured.misfits & self._mask(is_word) & measured.fitting.any()
        skipped, misfits = measured.skipped | words, measured.misfits & ~words
        return measured._replace(skipped=skipped, misfits=misfits)

    def misfit_fault(self, measured: Measured, labels: set[str]) -> CellFault:
        """Make the fault for the cells that do not fit, with the mildest option that gets past."""
        texts, name = self.texts(measured.misfits), self._untyped.name
        problem = unreadable_message(measured.attribute)
        if texts[1:]:
            first = self.cells.first_row(measured.misfits.tolist())[1]
            problem += f", nor {'are' if texts[2:] else 'is'} "
            problem += listing(quoted(text) for text in texts if text != first)
        # A missing mark applies to every column, so a number or another's label would not do.
        unmarkable = labels.union(filter(read_number, texts))

        def can_mark(marks: Sequence[str]) -> bool:
            return len(marks) <= _MOST_MARKS_ADVISED and unmarkable.isdisjoint(marks)

        is_number = measured.attribute.measure == "number" and measured.fitting.any()
        not_words = [text for text in texts if not (read_number(text) or is_word(text))]
        if can_mark(texts):
            remedies = [Remedy("missing", text) for text in texts]
            outcome = "if no value is meant"
        elif is_number and can_mark(not_words):
            remedies = [Remedy("numeric", name), *(Remedy("missing", text) for text in not_words)]
            outcome = "to take bare numbers as they are, and other text as missing"
        else:
            return self._fault(measured.misfits, f"{problem}; correct the cells")
        advice = f"correct it, or pass {spell_remedies(remedies)} {outcome}"
        return self._fault(measured.misfits, f"{problem}; {advice}", remedies)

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

    def _read(self, template: Attribute) -> Measured:
        attribute = apply_template(template, self._untyped)
        read, pairs = cell_reader(attribute), zip(self.cells.distinct, self._values, strict=True)
        readings = [read(cell) if is_value else NO_VALUE for cell, is_value in pairs]
        fitting = self._values & np.array(list(map(bool, readings)), bool)
        skipped = self._filled & ~self._values
        return Measured(attribute, readings, fitting, skipped, self._values & ~fitting)

    def _best_fit(self, *candidates: Measured) -> Measured:
        """Return the first of the candidates that most rows fit."""
        return max(candidates, key=lambda found: self._count_rows(found.fitting))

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

    def _in_likelier_century(self, dates: Measured) -> Measured:
        """Move two-digit years from the future to the past, if that brings the dates together."""
        moments = _fitting_values(dates)
        if moments.max() <= 1000 * time.time():
            return dates
        past = self._read(replace(dates.attribute, is_past=True))
        return past if np.ptp(_fitting_values(past)) < np.ptp(moments) else dates

    # Units.

    @cached_property
    def _units(self) -> list[str | None]:
        """The unit of each distinct cell that is a number with one. ``2. Married`` is a label."""
        pairs = map(split_unit, self.cells.texts)
        return [unit if unit and n[-1] != "." and read_number(n) else None for n, unit in pairs]

    @cached_property
    def _rows_by_unit(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        rows = (self.cells.counts * self._values).tolist()
        for unit, count in zip(self._units, rows, strict=True):
            if unit and count:
                counts[unit] += count
        return counts

    @cached_property
    def _main_unit(self) -> str | None:
        """The commonest unit, in its plural if it has one."""
        counts = self._rows_by_unit
        unit = max(sorted(counts), key=counts.__getitem__, default=None)
        return f"{unit}s" if f"{unit}s" in counts else unit

    def _read_amounts(self) -> Measured | None:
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
        """Whether the cells are names: a few that repeat, like ``4G``, or seats like ``34B``."""
        texts = self.texts(self._values)
        are_few = len(texts) <= _MOST_GRADES and 2 * len(texts) <= self._count_rows(self._values)
        are_seats = len(self._rows_by_unit) > 1 and all(map(str.isupper, texts))
        return (are_few or are_seats) and all(map(_NUMBERED_NAME.fullmatch, texts))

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

    def _with_padding(self, numbers: Measured) -> Measured:
        return numbers._replace(attribute=replace(numbers.attribute, padding=self._padding))

    def _are_codes(self, numbers: Measured) -> bool:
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

    def _are_marked_as_codes(self, numbers: Measured) -> bool:
        """Whether all are whole and some start with 0 or +, or several others are codes."""
        texts = self.texts(numbers.fitting)
        are_whole = all(text.removeprefix("+").replace(" ", "").isdecimal() for text in texts)
        if not (texts and are_whole) or self._padding:
            return False
        have_codes = all(map(_OTHER_CODE.fullmatch, self.texts(numbers.misfits)))
        is_repeated = self._count_rows(numbers.misfits) > 1
        return (have_codes and is_repeated) or any(map(_NUMERIC_CODE.fullmatch, texts))

    def _refuse_unreadable(self, numbers: Measured) -> Measured | None:
        """Keep unreadable dates, and numbers with bounds or mixed units, from passing for labels.

        The first raise `CellFault`. For the second the result is `numbers`, with its misfits.
        """
        n_distinct, n_rows = int(self._values.sum()), self._count_rows(self._values)
        if n_distinct == 1 or (n_distinct <= _MOST_UNREADABLE_LABELS and 2 * n_distinct <= n_rows):
            return None
        if self._misfits_are_typos(self._date_shapes):
            problem = f"{UNREADABLE_MESSAGES['date']}; write it so"
            if all(map(YEAR_FIRST_OR_LAST.fullmatch, self.texts(self._date_shapes))):
                day, month = (option("notation", order) for order in RIVAL_NOTATIONS["date"])
                problem += f" or, if its year is last, pass {day} or {month}"
            raise self._fault(self._date_shapes, problem)
        amounts = self._values & self._mask(_holds_number)
        has_few_units = len(self._rows_by_unit) <= _MOST_MIXED_UNITS
        are_mixed = has_few_units and n_distinct > 2 and self._misfits_are_typos(amounts)
        return numbers if are_mixed and numbers.fitting.sum() > 1 else None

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


def _fitting_values(measured: Measured) -> Array:
    chosen = compress(measured.readings, measured.fitting)
    return np.array([value for readings in chosen for value in readings.values()])


def _starts_like_scalar(text: str) -> bool:
    return looks_like_scalar(text) or split_unit(text)[1] is not None


def _holds_number(text: str) -> bool:
    """Whether a cell is a number, perhaps with a unit, in brackets, or as a bound like ``<0.5``."""
    return bool(read_number(split_unit(text.strip("()<>≤≥ "))[0]))


def _is_span_of_years(text: str) -> bool:
    """Whether a cell may be a season or a school year, as ``2011-12`` may, and not a month."""
    years = re.fullmatch("([0-9]{4})-([0-9]{2})", text)
    return years is not None and (int(years[1]) + 1) % 100 == int(years[2])


def _loses_digits(text: str) -> bool:
    """Whether a whole number would not read back from a float as it is written."""
    digits = text.lstrip("+-0")
    if not digits.isdecimal() or (number := float(digits)) < EXACT_INTEGER_LIMIT:
        return False
    return digits not in (format_number(number), f"{number:.0f}")
