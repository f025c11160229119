"""How the XSLT, PMML and source code exports read the text of a value.

Each reads one plain notation. Any other text is missing if it is a word, but an error if it has a
digit: it may be a figure that `predict` would read, so to call it missing would be a guess.
"""

from enum import StrEnum

from treexml.data.attribute import Attribute
from treexml.data.labels import BOOLEAN_NUMBERS
from treexml.data.notation.figures import READERS
from treexml.export.spellings import missing_labels, missing_texts


class Kind(StrEnum):
    LABEL = "label"  # Any other text is an unseen label, with or without a digit.
    FIGURE_LABEL = "figure-label"  # All are numbers, dates or times, so 2,5 may be one of them.
    NUMBER = "number"
    DECIMAL_COMMA = "decimal-comma"  # A number, but not the text 1.200, which may be 1200.
    DURATION = "duration"  # Seconds, or a time such as 13:45 or 13:45:30.
    CLOCK = "clock"  # The same, but not the text 1345, which may be 13:45.
    DATE = "date"  # ISO 8601.


def kind_of(attribute: Attribute) -> Kind:
    if attribute.is_coded:
        return Kind.FIGURE_LABEL if all(map(_is_figure, attribute.values)) else Kind.LABEL
    if attribute.kind == "date":
        return Kind.DATE
    if attribute.notation == "decimal-comma":
        return Kind.DECIMAL_COMMA
    if attribute.notation == "clock":
        return Kind.CLOCK
    return Kind.DURATION if attribute.unit == "seconds" else Kind.NUMBER


def _is_figure(label: str) -> bool:
    return any(read(label.strip()) for read in READERS.values())


def missing_words(attribute: Attribute) -> list[str]:
    """The texts, in lower case, that are missing unless they are a label as it stands."""
    shadowed = missing_labels(attribute) if attribute.is_coded else []
    return sorted({*missing_texts(attribute), *(text.lower() for text in shadowed)})


def named_numbers(attribute: Attribute) -> dict[str, float]:
    """The words, in lower case, that stand for a number: true, false and the labels of bins."""
    if attribute.kind != "numeric":
        return {}
    return BOOLEAN_NUMBERS | {label.strip().lower(): number for label, number in attribute.bins}
