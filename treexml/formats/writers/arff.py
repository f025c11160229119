"""ARFF. It is spelt here because liac-arff writes the text ``?`` as missing, and braces bare."""

import re
from collections.abc import Iterator
from typing import IO

from treexml.data.attribute import Attribute
from treexml.formats.writers import weka
from treexml.formats.writers.columns import MeasureColumn, OutputColumn
from treexml.formats.writers.lines import PLAIN_NUMBER, Field, encoded, lines
from treexml.formats.writers.rows import Rows
from treexml.formats.writers.values import spelling

_PLAIN_TEXT = r"[\w.:+-]+"
_ESCAPES = {ord(c): f"\\{c}" for c in "\\'"} | {code: f"\\{code:03o}" for code in range(32)}


def write(first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    declarations = (f"@attribute {_text(a.name)} {_type(a)}\n" for a in first.attributes)
    file.write(encoded(f"@relation {_text(first.relation)}\n\n{''.join(declarations)}\n@data\n"))
    for rows in parts:
        columns = enumerate(weka.columns(first, rows))
        fields = [_field("," if i else "", a, cells, rows) for i, (a, cells) in columns]
        fields.append(Field("", MeasureColumn(rows.weights), _weight))
        file.write(lines(fields, "\n", len(rows)))


def _type(attribute: Attribute) -> str:
    if attribute.kind == "nominal":
        return "{" + ",".join(map(_text, attribute.values)) + "}"
    return f'date "{weka.DATE_PATTERN}"' if attribute.kind == "date" else attribute.kind


def _field(before: str, attribute: Attribute, cells: OutputColumn, rows: Rows) -> Field:
    def spell(value: object) -> str:
        text = weka.text(attribute, rows.is_as_typed, value)
        return "?" if text is None else _text(text)

    plain = {"numeric": PLAIN_NUMBER, "string": _PLAIN_TEXT}.get(attribute.kind)
    return Field(before, cells, spell, plain)


def _text(text: str) -> str:
    return text if re.fullmatch(_PLAIN_TEXT, text) else f"'{text.translate(_ESCAPES)}'"


def _weight(weight: float | None) -> str:
    return "" if weight in (None, 1) else f",{{{spelling(weight)}}}"
