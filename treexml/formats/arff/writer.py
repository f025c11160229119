"""Writing ARFF. XRFF shares the way that values are formatted for Weka.

liac-arff is not used for this, because it writes the text ``?`` as a missing value and leaves
braces unquoted.
"""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from treexml.data.attribute import Attribute
from treexml.data.notation import to_datetime
from treexml.formats.writing import to_utf8, write_lines
from treexml.formats.writing.columns import (
    SAFE_NUMBER,
    LineField,
    MeasureOutput,
    OutputBatch,
    OutputColumn,
    SafeText,
    date_of,
    format_value,
    label_codes,
    number_of,
)

DATE_PATTERN = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"


def weka_columns(first: OutputBatch, rows: OutputBatch) -> Iterator[tuple[Attribute, OutputColumn]]:
    """Pair each column of `rows` with its attribute as the first batch declared it."""
    for attribute, cells in zip(first.attributes, rows.columns, strict=True):
        if attribute.kind == "nominal":
            label_codes(attribute, cells.to_coded().values)  # Refuses one that is not declared.
        yield attribute, cells


def value_text(attribute: Attribute, is_verbatim: bool, value: object) -> str | None:
    """Return the text of a value before any quoting, or None if it is missing."""
    if attribute.kind == "numeric":
        return _format_number(value)
    if attribute.kind == "date":
        return _format_date(date_of(value))
    if value is None:
        return None
    text = format_value(value)
    return None if is_verbatim and attribute.kind == "string" and text in ("", "?") else text


def _format_number(value: object) -> str | None:
    """Keep the digits that a number was written with, but spell infinity as Java does."""
    number = number_of(value)
    if math.isnan(number):
        return None
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    return format_value(value).strip()


def _format_date(milliseconds: float) -> str | None:
    if math.isnan(milliseconds):
        return None
    return to_datetime(milliseconds).isoformat(timespec="milliseconds")


_SAFE_TEXT = SafeText(r"[\w.:+-]+")
_SAFE_VERBATIM_TEXT = SafeText(rf"{_SAFE_TEXT.pattern}|\?", empty_is_missing=True)
_ESCAPES = {ord(c): f"\\{c}" for c in "\\'"} | {code: f"\\{code:03o}" for code in range(32)}


def write(first: OutputBatch, batches: Iterator[OutputBatch], file: IO[bytes]) -> None:
    declarations = (f"@attribute {_quote(a.name)} {_format_type(a)}\n" for a in first.attributes)
    file.write(to_utf8(f"@relation {_quote(first.relation)}\n\n{''.join(declarations)}\n@data\n"))
    write_lines(file, batches, partial(_fields, first), "\n")


def _fields(first: OutputBatch, rows: OutputBatch) -> list[LineField]:
    strings = _SAFE_VERBATIM_TEXT if rows.is_verbatim else _SAFE_TEXT
    safe = {"numeric": SAFE_NUMBER, "string": strings}
    fields = [
        LineField(
            "," if i else "", cells, partial(_format_cell, a, rows.is_verbatim), safe.get(a.kind)
        )
        for i, (a, cells) in enumerate(weka_columns(first, rows))
    ]
    return [*fields, LineField("", MeasureOutput(rows.weights), _format_weight)]


def _format_type(attribute: Attribute) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(_quote, attribute.values)) + "}"
    return f'date "{DATE_PATTERN}"' if attribute.kind == "date" else attribute.kind


def _format_cell(attribute: Attribute, is_verbatim: bool, value: object) -> str:
    text = value_text(attribute, is_verbatim, value)
    return "?" if text is None else _quote(text)


def _quote(text: str) -> str:
    return text if re.fullmatch(_SAFE_TEXT.pattern, text) else f"'{text.translate(_ESCAPES)}'"


def _format_weight(weight: float | None) -> str:
    return "" if weight in (None, 1) else f",{{{format_value(weight)}}}"
