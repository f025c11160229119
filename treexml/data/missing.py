"""Which texts stand for a missing value."""

import re
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from treexml.data.notation.canonical import DECIMAL

BLANK = frozenset({"", "?"})
# In a column of labels. Among numbers, dates and times, `canonical.NO_NUMBER` takes their place.
NO_LABEL = BLANK | {"NA", "N/A", "n/a", "#N/A"}

_DECIMAL = re.compile(DECIMAL)
_TWO_LETTER_CODE = re.compile("[A-Z]{2}")


class Marks:
    """What the user has named as missing: each trimmed text exactly, and any equal number."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = frozenset(text.strip() for text in texts)
        self.numbers = sorted({float(text) for text in self.texts if _DECIMAL.fullmatch(text)})

    def __contains__(self, text: str) -> bool:
        if text in self.texts:
            return True
        return bool(self.numbers and _DECIMAL.fullmatch(text)) and float(text) in self.numbers

    def removed_from(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        if not self.numbers:
            return numbers
        return np.where(np.isin(numbers, self.numbers), np.nan, numbers)


def missing_among(cells: Collection[str]) -> frozenset[str]:
    """What is missing in a table's column of labels. Beside ``ZA`` and ``BW``, NA is Namibia."""
    labels = [cell for cell in cells if cell not in NO_LABEL]
    are_codes = bool(labels) and all(map(_TWO_LETTER_CODE.fullmatch, labels))
    return NO_LABEL - {"NA"} if are_codes else NO_LABEL
