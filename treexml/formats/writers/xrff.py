"""XRFF, Weka's tables in XML."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from treexml.data.attribute import Attribute
from treexml.formats.arff.tokens import BLANKS
from treexml.formats.writers import weka
from treexml.formats.writers.columns import MeasureColumn
from treexml.formats.writers.lines import Field, encoded, write_lines
from treexml.formats.writers.rows import Rows
from treexml.formats.writers.values import Unwritable, spelling

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {c: f"&#{ord(c)};" for c in "\t\n\r"}
)
# Weka validates what it loads, and complains of a file that declares no grammar.
_DOCTYPE = """<!DOCTYPE dataset [
  <!ELEMENT dataset ANY> <!ATTLIST dataset name CDATA #IMPLIED>
  <!ELEMENT header ANY> <!ELEMENT attributes ANY> <!ELEMENT labels ANY> <!ELEMENT label ANY>
  <!ELEMENT attribute ANY> <!ATTLIST attribute name CDATA #IMPLIED type CDATA #IMPLIED
    class CDATA #IMPLIED format CDATA #IMPLIED>
  <!ELEMENT body ANY> <!ELEMENT instances ANY>
  <!ELEMENT instance ANY> <!ATTLIST instance weight CDATA #IMPLIED>
  <!ELEMENT value ANY> <!ATTLIST value missing CDATA #IMPLIED>
]>
"""


def write(first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    file.write(encoded(_header(first)))
    write_lines(file, parts, partial(_fields, first), "</instance>\n")
    file.write(b"    </instances>\n  </body>\n</dataset>\n")


def _fields(first: Rows, rows: Rows) -> list[Field]:
    values = (
        Field("", cells, partial(_value, attribute, rows.is_as_typed))
        for attribute, cells in weka.columns(first, rows)
    )
    return [Field("      ", MeasureColumn(rows.weights), _instance), *values]


def _header(first: Rows) -> str:
    attributes = "".join(_attribute(a, a.name == first.target) for a in first.attributes)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f"{_DOCTYPE}"
        f'<dataset name="{_escaped(first.relation)}">\n'
        f"  <header>\n    <attributes>\n{attributes}    </attributes>\n  </header>\n"
        "  <body>\n    <instances>\n"
    )


def _attribute(attribute: Attribute, is_target: bool) -> str:
    tag = f'      <attribute name="{_escaped(attribute.name)}" type="{attribute.kind}"'
    if is_target:
        tag += ' class="yes"'
    if attribute.kind == "date":
        tag += f' format="{weka.DATE_PATTERN}"'
    if attribute.kind != "nominal":
        return f"{tag}/>\n"
    if len({value.strip(BLANKS) for value in attribute.values}) < len(attribute.values):
        raise Unwritable(attribute.name, "has values that differ only in their outer spaces")
    labels = "".join(f"<label>{_escaped(value)}</label>" for value in attribute.values)
    return f"{tag}><labels>{labels}</labels></attribute>\n"


def _instance(weight: float | None) -> str:
    return "<instance>" if weight in (None, 1) else f'<instance weight="{spelling(weight)}">'


def _value(attribute: Attribute, is_as_typed: bool, value: object) -> str:
    text = weka.text(attribute, is_as_typed, value)
    return '<value missing="yes"/>' if text is None else f"<value>{_escaped(text)}</value>"


def _escaped(text: str) -> str:
    if _NOT_IN_XML.search(text):
        raise Unwritable(text, "holds a control character")
    return text.translate(_ESCAPES)
