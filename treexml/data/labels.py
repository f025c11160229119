"""Matching the names and labels that people type to the known ones.

People vary case, spacing and number style, so a text that has no exact match is compared by its
`loose_key`. This module also says which texts stand for a missing value.
"""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from treexml.data.attribute import MISSING, Attribute
from treexml.data.notation import (
    DECIMAL,
    EXACT_INTEGER_LIMIT,
    ISO_DATE,
    MISSING_SCALAR_TEXTS,
    SCALAR_READERS,
    Measure,
    format_date,
    looks_like_scalar,
    parse_number,
    read_date,
)
from treexml.errors import DataError, listing, quoted, suggestion

_BLANK = frozenset({"", "?"})
# What stands for a missing label. `notation` has the list for numbers, dates and times.
MISSING_LABEL_TEXTS = _BLANK | {"NA", "N/A", "n/a", "#N/A"}
_BOOLEAN_PAIRS = (("false", "true"), ("0", "1"), ("no", "yes"), ("n", "y"), ("f", "t"))
BOOLEAN_NUMBERS = {"false": 0.0, "true": 1.0}  # How a numeric attribute reads these words.

_DECIMAL = re.compile(DECIMAL)
_ABBREVIATION = re.compile("(?!(?:YES|TRUE|FALSE|MALE|HIGH|LOW)$)[A-Z]{2,5}")


# Names and labels.


def loose_key(text: str) -> str | float:
    """Normalise a text, so that case, outer spaces, Unicode form and number style do not matter."""
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    folded = folded.replace("i\u0307", "i")  # Turkish İ folds to i with a second dot.
    try:
        number = parse_number(folded)
    except ValueError:
        return folded
    # Very long codes stay text, because two different ones could round to the same float.
    return number if abs(number) < EXACT_INTEGER_LIMIT else folded


def natural_key(label: str) -> tuple[float, list[tuple[int, str]], str]:
    """A sort key that puts numbers first, by value, and ``item 2`` before ``Item 10``."""
    key = loose_key(label)
    if isinstance(key, float):
        return key, [], label
    # Words and runs of digits alternate. The longer run is the larger number.
    pieces = re.split("0*([0-9]+)", key)
    return math.inf, [(len(p) if i % 2 else 0, p) for i, p in enumerate(pieces)], label


class TextMatcher:
    """Finds a text in a list: exactly, or else by its `loose_key` if that is unique."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = tuple(texts)
        self._exact = {text: index for index, text in enumerate(self.texts)}

    @cached_property
    def loose(self) -> dict[str | float, int | None]:
        """The index of the text with each `loose_key`, or None where several share the key."""
        found: dict[str | float, int | None] = {}
        for index, text in enumerate(self.texts):
            key = loose_key(text)
            found[key] = None if key in found else index
        return found

    def find(self, text: str) -> int | None:
        exact = self._exact.get(text)
        return self.loose.get(loose_key(text)) if exact is None else exact

    def column(self, name: str, source: str | None, line: int | None) -> int:
        """Like `find`, for the name of a column that must exist. Raise DataError if it does not."""
        if (index := self.find(name)) is not None:
            return index
        candidates = [text for text in self.texts if loose_key(text) == loose_key(name)]
        if candidates:
            message = f"{quoted(name)} could be any of {listing(candidates)}; spell it exactly"
        else:
            message = f"there is no column {quoted(name)} (columns: {listing(self.texts)})"
            message += suggestion(name, self.texts)
        raise DataError(message, source, line, name)

    def columns(
        self, names: Iterable[str] | None, source: str | None, line: int | None
    ) -> list[int]:
        """Like `column`, for several names. A name that matches no column is split at commas."""
        found = []
        for name in as_names(names):
            pieces = name.split(",") if self.find(name) is None else [name]
            found += [self.column(piece, source, line) for piece in pieces]
        return found


def as_names(names: Iterable[str] | None) -> list[str]:
    """Convert an option's value to a list of names. A single name becomes a list of one."""
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int | float) else list(map(str, names))


def first_duplicate(names: Iterable[str]) -> str | None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


class LabelMatcher:
    """Finds the code of a cell among the values of a nominal attribute.

    The first of these rules that applies gives the code:

    1. the cell is a value, as it stands or trimmed;
    2. it stands for a missing label, or is one of the attribute's missing marks;
    3. it has the `loose_key` of just one value;
    4. it is among the values' `boolean_synonyms`;
    5. it is the same number, date or time as just one value, in another notation.
    """

    def __init__(self, attribute: Attribute) -> None:
        self._values = attribute.values
        self._marks = MissingMarks(attribute.missing_marks)
        self._scalar_codes: dict[Measure, dict[float, int | None]] = {}
        # Format 1 kept the single quotes that Weka's CSV files put around a label.
        unquoted = {v[1:-1]: code for code, v in enumerate(self._values) if is_in_quotes(v)}
        self.exact = unquoted | {value: code for code, value in enumerate(self._values)}

    def find(self, text: str) -> int | None:
        """Return the cell's code, MISSING, or None if it is a label that the attribute lacks."""
        trimmed = text.strip()
        if (code := self.exact.get(text)) is not None:
            return code
        if trimmed in MISSING_LABEL_TEXTS or trimmed in self._marks:
            return self.exact.get(trimmed, MISSING)
        key = loose_key(text)
        if key in self._loose:
            return self._loose[key]
        if trimmed.lower() in MISSING_SCALAR_TEXTS and self._are_numbers:
            return MISSING
        return self._find_scalar(trimmed) if looks_like_scalar(trimmed) else None

    @cached_property
    def _loose(self) -> dict[str | float, int | None]:
        synonyms = {loose_key(word): code for word, code in boolean_synonyms(self._values).items()}
        unquoted = TextMatcher(v[1:-1] if is_in_quotes(v) else v for v in self._values)
        return {**synonyms, **unquoted.loose, **TextMatcher(self._values).loose}

    @cached_property
    def _are_numbers(self) -> bool:
        return all(isinstance(loose_key(value), float) for value in self._values)

    def _find_scalar(self, text: str) -> int | None:
        """Find the value that is the same number, date or time as `text`."""
        for measure, read in SCALAR_READERS.items():
            if len(readings := read(text)) == 1:
                if measure not in self._scalar_codes:
                    self._scalar_codes[measure] = _codes_by_scalar(self._values, measure)
                (scalar,) = readings.values()
                return self._scalar_codes[measure].get(scalar)
        return None


def _codes_by_scalar(values: Sequence[str], measure: Measure) -> dict[float, int | None]:
    """Map each number, date or time among `values` to its code, or to None if several share it.

    An ambiguous value is read in the notation that the unambiguous ones use.
    """
    all_readings = [SCALAR_READERS[measure](value.strip()) for value in values]
    notations = {
        notation for readings in all_readings if len(readings) == 1 for notation in readings
    }
    found: dict[float, int | None] = {}
    for code, readings in enumerate(all_readings):
        scalars = [scalar for notation, scalar in readings.items() if notation in notations]
        if len(scalars) == 1 and abs(scalar := scalars[0]) < EXACT_INTEGER_LIMIT:
            found[scalar] = None if scalar in found else code
    return found


def boolean_synonyms(values: Sequence[str]) -> dict[str, int]:
    """Map every word for true and false to a code, if the values hold exactly one such pair.

    Otherwise the result is empty. For example, ``F`` beside ``M`` is not a boolean.
    """
    keys = [loose_key(value) for value in values]
    pairs = [(loose_key(false), loose_key(true)) for false, true in _BOOLEAN_PAIRS]
    words = {key for pair in pairs for key in pair}
    codes = [code for code, key in enumerate(keys) if key in words]
    for false, true in pairs:
        if len(codes) == 2 and false in keys and true in keys:
            found = keys.index(false), keys.index(true)
            return {w: code for pair in _BOOLEAN_PAIRS for w, code in zip(pair, found, strict=True)}
    return {}


def is_in_quotes(text: str) -> bool:
    return len(text) > 2 and text[0] == text[-1] == "'"


# Missing values.


class MissingMarks:
    """The texts that the user has declared to mean "missing", such as ``-999``.

    A cell matches if it equals a trimmed mark, or is the same number. A mark that is an ISO date
    also matches that date. `texts` includes the date's usual spellings, which the exports need.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        trimmed = {text.strip() for text in texts}
        self._dates = sorted({date for text in trimmed for date in _parse_iso_date(text)})
        self.texts = frozenset(trimmed.union(*map(_date_spellings, self._dates)))
        self.words = frozenset(map(str.lower, self.texts))  # Among numbers, case does not matter.
        self.numbers = sorted({float(text) for text in self.texts if _DECIMAL.fullmatch(text)})

    def __contains__(self, text: str) -> bool:
        if text in self.texts:
            return True
        return bool(self.numbers and _DECIMAL.fullmatch(text)) and float(text) in self.numbers

    def stored_values(self, measure: Measure) -> list[float]:
        """Return the stored values that count as missing in a column of this measure."""
        return {"number": self.numbers, "date": self._dates}.get(measure, [])

    def mask(self, values: NDArray[np.float64], measure: Measure) -> NDArray[np.float64]:
        """Return `values` with NaN in place of every marked value."""
        marked = self.stored_values(measure)
        return np.where(np.isin(values, marked), np.nan, values) if marked else values


def _parse_iso_date(text: str) -> list[float]:
    """Return the date in a list of one, or an empty list if the text is not an ISO date."""
    return list(read_date(text).values()) if re.fullmatch(ISO_DATE, text) else []


def _date_spellings(date: float) -> set[str]:
    spaced = format_date(date).removesuffix("Z").replace("T", " ")
    return {format_date(date), spaced, spaced.removesuffix(" 00:00:00")}


def infer_missing_texts(cells: Collection[str], are_labels: bool) -> frozenset[str]:
    """Return the texts that mean "missing" in a column with these distinct cells.

    ``NA`` is not one of them if most others are abbreviations: beside ``ZA`` it is Namibia, and
    beside ``EMEA`` North America. Nor is it if the user says that they `are_labels`, unless the
    others are all numbers.
    """
    labels = [cell for cell in cells if cell not in MISSING_LABEL_TEXTS]
    are_codes = 2 * sum(bool(_ABBREVIATION.fullmatch(label)) for label in labels) > len(labels)
    is_kept = are_codes or (are_labels and not (labels and all(map(_DECIMAL.fullmatch, labels))))
    return MISSING_LABEL_TEXTS - {"NA"} if is_kept else MISSING_LABEL_TEXTS
