"""Values as Weka reads them, for ARFF and XRFF."""

import math
from collections.abc import Iterator

from treexml.data.attribute import Attribute
from treexml.data.notation.canonical import to_datetime
from treexml.formats.writers.columns import OutputColumn
from treexml.formats.writers.rows import Rows
from treexml.formats.writers.values import date_of, label_codes, number_of, spelling

DATE_PATTERN = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"


def columns(first: Rows, rows: Rows) -> Iterator[tuple[Attribute, OutputColumn]]:
    """Each column of `rows`, under its declaration."""
    for attribute, cells in zip(first.attributes, rows.columns, strict=True):
        if attribute.kind == "nominal":
            label_codes(attribute, cells.distinct().values)  # Refuses one that is not declared.
        yield attribute, cells


def text(attribute: Attribute, is_as_typed: bool, value: object) -> str | None:
    """The text of a value before any quoting, or None if it is missing."""
    if attribute.kind == "numeric":
        return _number(value)
    if attribute.kind == "date":
        return _date(date_of(value))
    if value is None:
        return None
    spelt = spelling(value)
    return None if is_as_typed and attribute.kind == "string" and spelt in ("", "?") else spelt


def _number(value: object) -> str | None:
    """A number keeps the digits that it was typed with. Java has one spelling of infinity."""
    number = number_of(value)
    if math.isnan(number):
        return None
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    return spelling(value).strip()


def _date(milliseconds: float) -> str | None:
    if math.isnan(milliseconds):
        return None
    return to_datetime(milliseconds).isoformat(timespec="milliseconds")
