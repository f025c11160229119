"""Deciding what a column of text holds: numbers, dates, labels or free text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.data.attribute import Attribute, Kind
from treexml.data.dataset import Array, encode, mostly_distinct, recode
from treexml.data.notation.canonical import DECIMAL, INFINITY, ISO_DATE, NO_NUMBER, parse_date
from treexml.errors import DataError, quoted
from treexml.formats.buffers import stored
from treexml.formats.table import columns, notation

COMMA_DECIMAL = r"[+-]?[0-9]*,[0-9]+(?:[eE][+-]?[0-9]+)?"
_NUMBER = f"{DECIMAL}|{INFINITY}"
_ANY_NUMBER = f"{_NUMBER}|{COMMA_DECIMAL}"
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}%s[0-9]{3}"
_NO_NUMBER = "(?i:" + "|".join(map(re.escape, sorted(NO_NUMBER))) + ")"
# An amount such as $1,200 or 12 kg.
_DIGITS = r"[-−(]?[$€£¥]? ?\p{Nd}[\p{Nd}.,'\x{a0}\x{202f} ]*[-)]?"
_UNIT = r"[%€$℃]|\p{Zs}[^\p{Nd}\p{Zs}]{1,7}|[kcm]?[gml]|°[CF]?"
_UNCLEAR_DATE = "does not show which part is the day, month or year; write it like 2024-01-31"
_IDENTIFIER_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|key)|no\.?|nr|#|index|row|column1|unnamed: 0|编号|序号)|.*[a-z]I[dD]"
)


class TextColumn:
    """The distinct cells of a column, and how many rows hold each."""

    otherwise = "or pass --nominal or --ignore with the column's name"  # Than to correct a cell.

    def __init__(self, attribute: Attribute, array: Any, file: str, lines: Array) -> None:
        self.attribute, self._file, self._lines = attribute, file, lines
        coded = pc.dictionary_encode(array, null_encoding="encode")
        self._cells, self._codes = coded.dictionary, stored(coded.indices, np.int32)
        self._typed = self._cells
        self._rows = np.bincount(self._codes, minlength=len(self._cells))
        self._known = self._not(_NO_NUMBER)

    def _are(self, pattern: str, matching: bool = True) -> Array:
        matches = pc.match_substring_regex(self._cells, f"^(?:{pattern})$")
        found: Array = columns.numbers(matches) == matching
        return found

    def _not(self, pattern: str) -> Array:
        """A null cell is in neither this nor `_are`."""
        return self._are(pattern, matching=False)

    def _error(self, cells: Array, problem: str) -> DataError:
        """An error at the first row that holds one of `cells`."""
        row = int(np.argmax(cells[self._codes]))
        cell, name = self._typed[self._codes[row]].as_py(), self.attribute.name
        message = f"{quoted(cell)} in {quoted(name)} {problem}"
        return DataError(message, self._file, int(self._lines[row]), name)

    def has_decimal_commas(self) -> bool:
        commas = self._are(r"[+-]?[0-9.]*,[0-9]+(?:[eE][+-]?[0-9]+)?")
        return bool(commas.any()) and not (self._known & ~commas & self._not(_NUMBER)).any()

    def read(self, kind: Kind | None, decimal_comma: bool) -> tuple[Attribute, Array]:
        """The column as `kind` or, without one, as what its cells suggest."""
        if kind in ("nominal", "string"):
            return self._labels(kind)
        if kind != "date":
            plain = self._respelt(notation.NUMBER_LIKE, _ANY_NUMBER, notation.plain_numbers)
            numbers = plain._are(_ANY_NUMBER)
            if kind or (plain._prevail(numbers) and not self._are_codes()):
                return plain._numbers(numbers, decimal_comma)
        iso = self._respelt(notation.DATE_LIKE, ISO_DATE, notation.iso_dates)
        if kind or iso._prevail(iso._are(ISO_DATE)):
            return iso._dates()
        self._refuse_other_measures()
        attribute, codes = self._labels("nominal")
        if mostly_distinct(len(attribute.values), int((codes >= 0).sum())):
            attribute = replace(attribute, kind="string")
        return attribute, codes

    def _respelt(self, like: str, fit: str, respell: Callable[[Sequence[str]], list[str]]) -> Self:
        """The column with the cells that are `like` a pattern respelt, unless all those `fit`."""
        chosen = self._are(like)
        if not chosen.any() or not (chosen & self._not(fit)).any():
            return self
        cells, other = np.array(self._cells.to_pylist(), object), copy(self)
        cells[chosen] = respell(cells[chosen].tolist())
        other._cells = pa.array(cells.tolist(), self._cells.type)
        return other

    def _prevail(self, fitting: Array) -> bool:
        """Whether the cells that do not fit are slips, rather than labels such as ``5more``."""
        misfits = self._known & ~fitting
        n_fitting, n_misfits = self._rows[fitting].sum(), self._rows[misfits].sum()
        if not n_misfits:
            return bool(n_fitting) or not self._not(r"\??").any()
        are_grades = fitting.sum() <= 10 and self._rows[misfits].min() >= 5  # As 1, 2, 3 and U.
        if n_fitting <= n_misfits or are_grades:
            return False
        few_words = fitting.sum() > max(10, 10 * misfits.sum())
        return bool(n_misfits == 1 or n_misfits <= 0.05 * n_fitting or few_words)

    def _are_codes(self) -> bool:
        """Whether all cells are digits of one length, some with leading zeros, as 007 and 120."""
        padded = self._are("0[0-9]+")
        if not padded.any():
            return False
        length = len(self._cells[int(padded.argmax())].as_py())
        return length < 1000 and not (self._known & self._not(f"[0-9]{{{length}}}")).any()

    def _numbers(self, fitting: Array, decimal_comma: bool) -> tuple[Attribute, Array]:
        if (misfits := self._known & ~fitting).any():
            problem = f"is not a number; correct it, {self.otherwise}"
            raise self._error(misfits, problem)
        self._check_marks(decimal_comma)
        values = np.full(len(self._cells), np.nan)
        chosen = pc.filter(self._cells, pc.match_substring_regex(self._cells, "[0-9]|(?i:inf)"))
        values[fitting] = columns.numbers(pc.replace_substring(chosen, ",", ".").cast(pa.float64()))
        if np.isinf(values).any() and (overflows := np.isinf(values) & self._not(INFINITY)).any():
            raise self._error(overflows, "is too large for a 64-bit number; correct it")
        return replace(self.attribute, kind="numeric"), values[self._codes]

    def _check_marks(self, decimal_comma: bool) -> None:
        """Refuse a comma or point that could mark either thousands or decimals."""
        commas = self._are(COMMA_DECIMAL)
        if not (decimal_comma or commas.any()):
            return
        points = self._are(r".*\..*")
        doubtful = points & self._are(_THOUSANDS % r"\.") if decimal_comma else commas
        if commas.any() and points.any():
            doubtful = min(commas, points, key=lambda cells: int(self._rows[cells].sum()))
        elif (doubtful != (points | commas)).any() or (
            not decimal_comma and (commas & self._not(_THOUSANDS % ",")).any()
        ):
            return
        if doubtful.any():
            raise self._error(
                doubtful,
                "could hold a decimal mark or a thousands separator; write numbers with one kind"
                " of decimal mark and no separators",
            )

    def _dates(self) -> tuple[Attribute, Array]:
        if (unclear := self._are(notation.DATE_LIKE) & self._not(ISO_DATE)).any():
            raise self._error(unclear, f"{_UNCLEAR_DATE}, {self.otherwise}")
        values = np.full(len(self._cells), np.nan)
        for index, cell in enumerate(self._cells.to_pylist()):
            try:
                values[index] = parse_date(cell or "")
            except ValueError as error:
                faulty = np.arange(len(values)) == index
                raise self._error(faulty, f"{error}; correct it, {self.otherwise}") from None
        return replace(self.attribute, kind="date"), values[self._codes]

    def _refuse_other_measures(self) -> None:
        """Amounts and dates in another notation would otherwise pass for labels."""
        n_distinct = self._known.sum()
        if n_distinct <= 20 and 2 * n_distinct <= self._rows[self._known].sum():
            return
        if n_distinct > 1 and self._prevail(dates := self._are(notation.DATE_LIKE)):
            raise self._error(dates, f"{_UNCLEAR_DATE}, {self.otherwise}")
        decorated = self._known & self._not(_NUMBER)
        if n_distinct <= 2 or not decorated.any():
            return
        # Any text passes for a unit if the cells share it.
        shared = re.search(r"[^\W\d]{0,12}$", self._cells[int(decorated.argmax())].as_py()[-12:])
        amounts = self._are(f"{_DIGITS}(?:{_UNIT}|{shared[0] if shared else ''})?")
        if self._prevail(amounts) and (amounts & decorated).sum() > (decorated.sum() - 1) / 2:
            problem = f"is not a plain number; remove its unit or separators, {self.otherwise}"
            raise self._error(amounts & decorated, problem)

    def _labels(self, kind: Kind) -> tuple[Attribute, Array]:
        spellings: dict[str, str] = {}

        def label(cell: str | None) -> str | None:
            if cell is None or cell in ("", "?"):
                return None
            if cell.lower() in ("true", "false"):
                return spellings.setdefault(cell.lower(), cell)
            return spellings.setdefault(unicodedata.normalize("NFC", cell), cell)

        labels = map(label, self._cells.to_pylist())
        attribute, codes = encode(replace(self.attribute, kind=kind), labels)
        return attribute, recode(attribute, codes.tolist(), self._codes)


def read_measures(
    attribute: Attribute, cells: Sequence[str], file: str, lines: Array, decimal_comma: bool
) -> Array:
    """Cells of records, for a model's numeric or date attribute."""
    column = TextColumn(attribute, pa.array(cells, pa.string()), file, lines)
    column.otherwise = "or write ? for a missing value"
    return column.read(attribute.kind, decimal_comma)[1]


def is_numbered_identifier(attribute: Attribute, numbers: Array) -> bool:
    """Whether a numeric column is named like an identifier and holds whole numbers, each once."""
    if attribute.kind != "numeric" or not _IDENTIFIER_NAME.fullmatch(attribute.name):
        return False
    whole = (numbers == np.floor(numbers)).all()
    return bool(whole) and len(np.unique(numbers)) == len(numbers) > 2
