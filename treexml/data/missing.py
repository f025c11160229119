"""Which texts stand for a missing value."""

import re
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from treexml.data.notation import Measure
from treexml.data.notation.canonical import DECIMAL, ISO_DATE, format_date
from treexml.data.notation.dates import read_date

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
