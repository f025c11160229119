"""Matching the names and labels that people type to those that are known.

Which texts stand for a missing value.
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
    EXACT_BELOW,
    ISO_DATE,
    NO_NUMBER,
    READERS,
    Measure,
    format_date,
    looks_like_figure,
    parse_number,
    read_date,
)
from treexml.errors import DataError, listing, quoted, suggestion

BLANK = frozenset({"", "?"})
# In a column of labels. Among numbers, dates and times, `canonical.NO_NUMBER` takes their place.
NO_LABEL = BLANK | {"NA", "N/A", "n/a", "#N/A"}

_DECIMAL = re.compile(DECIMAL)
_TWO_LETTER_CODE = re.compile("[A-Z]{2}")


class Marks:
    """What the user has named as missing: each trimmed text exactly, and any equal number.

    An ISO date stands for that date too. `texts` has its usual spellings, for the exports.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        trimmed = {text.strip() for text in texts}
        self._dates = sorted({date for text in trimmed for date in _iso_date(text)})
        self.texts = frozenset(trimmed.union(*map(_spellings, self._dates)))
        self.numbers = sorted({float(text) for text in self.texts if _DECIMAL.fullmatch(text)})

    def __contains__(self, text: str) -> bool:
        if text in self.texts:
            return True
        return bool(self.numbers and _DECIMAL.fullmatch(text)) and float(text) in self.numbers

    def figures(self, measure: Measure) -> list[float]:
        """The stored values that are missing in a column of this measure."""
        return {"number": self.numbers, "date": self._dates}.get(measure, [])

    def removed_from(self, values: NDArray[np.float64], measure: Measure) -> NDArray[np.float64]:
        marked = self.figures(measure)
        return np.where(np.isin(values, marked), np.nan, values) if marked else values


def _iso_date(text: str) -> list[float]:
    return list(read_date(text).values()) if re.fullmatch(ISO_DATE, text) else []


def _spellings(date: float) -> set[str]:
    spaced = format_date(date).removesuffix("Z").replace("T", " ")
    return {format_date(date), spaced, spaced.removesuffix(" 00:00:00")}


def missing_among(cells: Collection[str]) -> frozenset[str]:
    """What is missing in a table's column of labels. Beside ``ZA`` and ``BW``, NA is Namibia."""
    labels = [cell for cell in cells if cell not in NO_LABEL]
    are_codes = bool(labels) and all(map(_TWO_LETTER_CODE.fullmatch, labels))
    return NO_LABEL - {"NA"} if are_codes else NO_LABEL


BOOLEAN_PAIRS = (("false", "true"), ("0", "1"), ("no", "yes"), ("n", "y"), ("f", "t"))
BOOLEAN_NUMBERS = {"false": 0.0, "true": 1.0}  # What a numeric attribute takes, in any case.


class Matcher:
    """Finds a name or label: exactly, or else loosely where that leaves one candidate."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = tuple(texts)
        self._exact = {text: index for index, text in enumerate(self.texts)}

    @cached_property
    def loose(self) -> dict[str | float, int | None]:
        """The text that each `loose_key` finds, or None where several share the key."""
        found: dict[str | float, int | None] = {}
        for index, text in enumerate(self.texts):
            key = loose_key(text)
            found[key] = None if key in found else index
        return found

    def find(self, text: str) -> int | None:
        exact = self._exact.get(text)
        return self.loose.get(loose_key(text)) if exact is None else exact

    def column(self, name: str, source: str | None, line: int | None) -> int:
        """As `find`, for the name of a column that must be there."""
        if (index := self.find(name)) is not None:
            return index
        rivals = [text for text in self.texts if loose_key(text) == loose_key(name)]
        if rivals:
            message = f"{quoted(name)} could be any of {listing(rivals)}; spell it exactly"
        else:
            message = f"there is no column {quoted(name)} (columns: {listing(self.texts)})"
            message += suggestion(name, self.texts)
        raise DataError(message, source, line, name)

    def columns(
        self, names: Iterable[str] | None, source: str | None, line: int | None
    ) -> list[int]:
        """As `column`, for several. A name with commas that matches none is a list of names."""
        found = []
        for name in as_names(names):
            pieces = name.split(",") if self.find(name) is None else [name]
            found += [self.column(piece, source, line) for piece in pieces]
        return found


class LabelMatcher:
    """Finds the code of a cell among the values of a nominal attribute.

    The first of these rules that applies gives the code:

    1. the cell is a value, as it stands or trimmed;
    2. it is one of `NO_LABEL` or of the attribute's missing marks;
    3. it has the `loose_key` of just one value;
    4. it is among the values' `boolean_synonyms`;
    5. it is the same number, date or time as just one value, in another notation.
    """

    def __init__(self, attribute: Attribute) -> None:
        self._values = attribute.values
        self._marks = Marks(attribute.missing_marks)
        self._figures: dict[Measure, dict[float, int | None]] = {}
        # Format 1 kept the single quotes that Weka's CSV files put around a label.
        unquoted = {v[1:-1]: code for code, v in enumerate(self._values) if is_in_quotes(v)}
        self.exact = unquoted | {value: code for code, value in enumerate(self._values)}

    def find(self, text: str) -> int | None:
        """A code or MISSING, or None if the cell is unseen."""
        trimmed = text.strip()
        if (code := self.exact.get(text)) is not None:
            return code
        if trimmed in NO_LABEL or trimmed in self._marks:
            return self.exact.get(trimmed, MISSING)
        key = loose_key(text)
        if key in self._loose:
            return self._loose[key]
        if trimmed.lower() in NO_NUMBER and self._are_numbers:
            return MISSING
        return self._same_figure(trimmed) if looks_like_figure(trimmed) else None

    @cached_property
    def _loose(self) -> dict[str | float, int | None]:
        synonyms = {loose_key(word): code for word, code in boolean_synonyms(self._values).items()}
        return {**synonyms, **Matcher(self._values).loose}

    @cached_property
    def _are_numbers(self) -> bool:
        return all(isinstance(loose_key(value), float) for value in self._values)

    def _same_figure(self, text: str) -> int | None:
        for measure, read in READERS.items():
            if len(readings := read(text)) == 1:
                if measure not in self._figures:
                    self._figures[measure] = _codes_by_figure(self._values, measure)
                (figure,) = readings.values()
                return self._figures[measure].get(figure)
        return None


def _codes_by_figure(values: Sequence[str], measure: Measure) -> dict[float, int | None]:
    """The value that each figure finds, or None where several share it."""
    all_readings = [READERS[measure](value.strip()) for value in values]
    shown = {notation for readings in all_readings if len(readings) == 1 for notation in readings}
    found: dict[float, int | None] = {}
    for code, readings in enumerate(all_readings):
        figures = [figure for notation, figure in readings.items() if notation in shown]
        if len(figures) == 1 and abs(figure := figures[0]) < EXACT_BELOW:
            found[figure] = None if figure in found else code
    return found


def boolean_synonyms(values: Sequence[str]) -> dict[str, int]:
    """The code of every word of `BOOLEAN_PAIRS`, if the values hold just one such pair.

    A lone ``F`` beside ``M`` is no boolean, so there the result is empty.
    """
    keys = [loose_key(value) for value in values]
    pairs = [(loose_key(false), loose_key(true)) for false, true in BOOLEAN_PAIRS]
    words = {key for pair in pairs for key in pair}
    codes = [code for code, key in enumerate(keys) if key in words]
    for false, true in pairs:
        if len(codes) == 2 and false in keys and true in keys:
            found = keys.index(false), keys.index(true)
            return {w: code for pair in BOOLEAN_PAIRS for w, code in zip(pair, found, strict=True)}
    return {}


def as_names(names: Iterable[str] | None) -> list[str]:
    """A lone name stands for a list of one, not for its letters."""
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int | float) else list(map(str, names))


def is_in_quotes(text: str) -> bool:
    return len(text) > 2 and text[0] == text[-1] == "'"


def loose_key(text: str) -> str | float:
    """What is left of a text without its case, outer spaces, Unicode form or number style."""
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    try:
        number = parse_number(folded)
    except ValueError:
        return folded
    # Long codes that differ must not meet in one float.
    return number if abs(number) < EXACT_BELOW else folded


def natural_key(label: str) -> tuple[float, list[tuple[int, str]], str]:
    """Sorts numbers by value and before words, and ``item 2`` before ``Item 10``."""
    key = loose_key(label)
    if isinstance(key, float):
        return key, [], label
    # Words and runs of digits alternate. The longer run is the larger number.
    pieces = re.split("0*([0-9]+)", key)
    return math.inf, [(len(p) if i % 2 else 0, p) for i, p in enumerate(pieces)], label


def first_repeat(names: Iterable[str]) -> str | None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None
