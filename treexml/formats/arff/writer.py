"""ARFF. It is spelt here because liac-arff writes the text ``?`` as missing, and braces bare.

Values as Weka reads them, for ARFF and XRFF.
"""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from treexml.data.attribute import Attribute
from treexml.data.notation import to_datetime
from treexml.formats.writing.columns import (
    MeasureColumn,
    OutputColumn,
    Rows,
    date_of,
    label_codes,
    number_of,
    spelling,
)
from treexml.formats.writing.lines import PLAIN_NUMBER, Field, Plain, encoded, write_lines

DATE_PATTERN = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"


def weka_columns(first: Rows, rows: Rows) -> Iterator[tuple[Attribute, OutputColumn]]:
    """Each column of `rows`, under its declaration."""
    for attribute, cells in zip(first.attributes, rows.columns, strict=True):
        if attribute.kind == "nominal":
            label_codes(attribute, cells.distinct().values)  # Refuses one that is not declared.
        yield attribute, cells


def value_text(attribute: Attribute, is_as_typed: bool, value: object) -> str | None:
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


_PLAIN_TEXT = Plain(r"[\w.:+-]+")
_PLAIN_AS_TYPED = Plain(rf"{_PLAIN_TEXT.pattern}|\?", empty_is_missing=True)
_ESCAPES = {ord(c): f"\\{c}" for c in "\\'"} | {code: f"\\{code:03o}" for code in range(32)}


def write(first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    declarations = (f"@attribute {_text(a.name)} {_type(a)}\n" for a in first.attributes)
    file.write(encoded(f"@relation {_text(first.relation)}\n\n{''.join(declarations)}\n@data\n"))
    write_lines(file, parts, partial(_fields, first), "\n")


def _fields(first: Rows, rows: Rows) -> list[Field]:
    strings = _PLAIN_AS_TYPED if rows.is_as_typed else _PLAIN_TEXT
    plain = {"numeric": PLAIN_NUMBER, "string": strings}
    fields = [
        Field("," if i else "", cells, partial(_cell, a, rows.is_as_typed), plain.get(a.kind))
        for i, (a, cells) in enumerate(weka_columns(first, rows))
    ]
    return [*fields, Field("", MeasureColumn(rows.weights), _weight)]


def _type(attribute: Attribute) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(_text, attribute.values)) + "}"
    return f'date "{DATE_PATTERN}"' if attribute.kind == "date" else attribute.kind


def _cell(attribute: Attribute, is_as_typed: bool, value: object) -> str:
    text = value_text(attribute, is_as_typed, value)
    return "?" if text is None else _text(text)


def _text(text: str) -> str:
    return text if re.fullmatch(_PLAIN_TEXT.pattern, text) else f"'{text.translate(_ESCAPES)}'"


def _weight(weight: float | None) -> str:
    return "" if weight in (None, 1) else f",{{{spelling(weight)}}}"
