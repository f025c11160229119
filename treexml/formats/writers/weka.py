"""Values as Weka reads them, for ARFF and XRFF. None stands for a missing value."""

import math
from collections.abc import Callable
from typing import Any

from treexml.data.attribute import Attribute
from treexml.data.notation.canonical import parse_date, to_datetime
from treexml.formats.writers.cells import Unwritable, number_of, text_of
from treexml.formats.writers.rows import Rows

DATE_PATTERN = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"


def spelling(attribute: Attribute, rows: Rows) -> Callable[[Any], str | None]:
    """The function from a column's values to their texts."""
    if attribute.kind == "numeric":
        return _number
    if attribute.kind == "date":
        return _date
    return _typed_text if attribute.kind == "string" and rows.is_as_typed else _text


def _text(value: str | None) -> str | None:
    return value


def _typed_text(value: object) -> str | None:
    return None if value in (None, "", "?") else text_of(value)


def _number(value: object) -> str | None:
    """A number keeps the digits that it was typed with. Java has one spelling of infinity."""
    number = number_of(value)
    if math.isnan(number):
        return None
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    return text_of(value).strip()


def _date(value: object) -> str | None:
    if value is None:
        return None
    try:
        return to_datetime(parse_date(text_of(value))).isoformat(timespec="milliseconds")
    except ValueError:
        raise Unwritable(text_of(value), "is outside the years 1 to 9999") from None
