"""How the XSLT, PMML and source code exports read the text of a value.

Each reads one plain notation. Any other text is missing if it is a word, but an error if it has a
digit: it may be a figure that `predict` would read, so to call it missing would be a guess.
"""

from enum import StrEnum

from treexml.data.attribute import Attribute
from treexml.data.labels import BOOLEAN_NUMBERS
from treexml.data.notation import READERS
from treexml.export.spellings import missing_labels, missing_texts


class Kind(StrEnum):
    LABEL = "label"  # Any other text is an unseen label, with or without a digit.
    FIGURE_LABEL = "figure-label"  # Those with digits are figures, so 2,5 may be one of them.
    NUMBER = "number"
    DECIMAL_COMMA = "decimal-comma"  # A number, but not the text 1.200, which may be 1200.
    DURATION = "duration"  # Seconds, or a time such as 13:45 or 13:45:30.
    CLOCK = "clock"  # The same, but not the text 1345, which may be 13:45.
    DATE = "date"  # ISO 8601.


def kind_of(attribute: Attribute) -> Kind:
    if attribute.is_coded:
        figures = [label for label in attribute.values if any(map(str.isdecimal, label))]
        return Kind.FIGURE_LABEL if figures and all(map(_is_figure, figures)) else Kind.LABEL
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
    """The user's marks, in lower case, but for the `missing_labels`, whose case matters."""
    exact = {text.lower() for text in missing_labels(attribute)}
    return [text for text in missing_texts(attribute) if text not in exact]


def named_numbers(attribute: Attribute) -> dict[str, float]:
    """The words, in lower case, that stand for a number: true, false and the labels of bins."""
    booleans = BOOLEAN_NUMBERS if attribute.measure == "number" else {}
    return booleans | {label.strip().lower(): number for label, number in attribute.bins}
