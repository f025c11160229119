"""ARFF. It is spelt here because liac-arff writes the text ``?`` as missing, and braces bare."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from treexml.data.attribute import Attribute
from treexml.formats.writers import weka
from treexml.formats.writers.columns import MeasureColumn
from treexml.formats.writers.lines import PLAIN_NUMBER, Field, Plain, encoded, write_lines
from treexml.formats.writers.rows import Rows
from treexml.formats.writers.values import spelling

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
        for i, (a, cells) in enumerate(weka.columns(first, rows))
    ]
    return [*fields, Field("", MeasureColumn(rows.weights), _weight)]


def _type(attribute: Attribute) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(_text, attribute.values)) + "}"
    return f'date "{weka.DATE_PATTERN}"' if attribute.kind == "date" else attribute.kind


def _cell(attribute: Attribute, is_as_typed: bool, value: object) -> str:
    text = weka.text(attribute, is_as_typed, value)
    return "?" if text is None else _text(text)


def _text(text: str) -> str:
    return text if re.fullmatch(_PLAIN_TEXT.pattern, text) else f"'{text.translate(_ESCAPES)}'"


def _weight(weight: float | None) -> str:
    return "" if weight in (None, 1) else f",{{{spelling(weight)}}}"
