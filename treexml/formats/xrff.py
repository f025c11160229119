"""Reading and writing XRFF, which is Weka's ARFF in XML."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.date_patterns import date_parser
from treexml.errors import DataError, quoted
from treexml.formats.arff import writer
from treexml.formats.arff.tokens import BLANKS
from treexml.formats.batches import ReadRequest
from treexml.formats.declared import Declarations, DeclaredRow, batch_declared_rows, check_names
from treexml.formats.source import Source
from treexml.formats.writing import to_utf8, write_lines
from treexml.formats.writing.columns import (
    LineField,
    MeasureOutput,
    OutputBatch,
    Unwritable,
    format_value,
)
from treexml.formats.xml_records import xml_chunks
from treexml.runtime import safe_xml
from treexml.runtime.safe_xml import Element, line_of

_DTD = re.compile(rb"<!DOCTYPE\s+dataset\s*\[[^\]]*\]\s*>")
_REMEDY = "save it from Weka again"


def read(source: Source, request: ReadRequest) -> Iterator[Dataset]:
    chunks = xml_chunks(source)
    start = _remove_dtd(next(chunks, b""))
    elements = safe_xml.iter_elements(chain([start], chunks), source.name, _REMEDY, _is_wanted)
    element = next(elements, None)
    if element is None or element.tag != "header":
        message = f"this is not XRFF, which has a <header> in a <dataset>; {_REMEDY}"
        raise DataError(message, source.name, 1)
    header = _read_header(element, source.name)
    rows = (_read_row(instance, len(header.attributes), source.name) for instance in elements)
    return batch_declared_rows(header, rows, source.name, request.faults)


def _is_wanted(element: Element, depth: int) -> bool:
    return (element.tag, depth) in (("header", 1), ("instance", 3))


def _remove_dtd(start: bytes) -> bytes:
    """Cut out, unread, the DTD that Weka puts in every file, but keep the line numbers.

    A DTD that declares entities is left in, so that the parser refuses it.
    """
    found = _DTD.search(start)
    if not found or b"<!ENTITY" in found[0]:
        return start
    return start[: found.start()] + b"\n" * found[0].count(b"\n") + start[found.end() :]


def _read_header(header: Element, file: str) -> Declarations:
    elements = header.findall("attributes/attribute")
    attributes = tuple(_read_attribute(element, file) for element in elements)
    check_names(attributes, file)
    target = next((e.get("name") for e in elements if e.get("class") == "yes"), None)
    return Declarations(header.getroottree().getroot().get("name", ""), attributes, target)


def _read_attribute(element: Element, file: str) -> Attribute:
    name, kind, line = element.get("name", ""), element.get("type", ""), line_of(element)
    if kind == "nominal":
        labels = dict.fromkeys(map(_text, element.iterfind("labels/label")))
        return Attribute(name, "nominal", tuple(labels), line=line)
    if kind in ("numeric", "string"):
        return Attribute(name, "numeric" if kind == "numeric" else "string", line=line)
    if kind != "date":
        raise DataError(
            f"{quoted(name)} has the type {quoted(kind)}, and a tree needs one value per cell;"
            " make it numeric, nominal, string or date",
            file,
            line,
        )
    pattern = element.get("format", "")
    try:
        date_parser(pattern)
    except ValueError as error:
        raise DataError(f"the date pattern {quoted(pattern)} {error}", file, line) from None
    return Attribute(name, "date", date_format=pattern, line=line)


def _read_row(instance: Element, width: int, file: str) -> DeclaredRow:
    line, weight = line_of(instance), instance.get("weight")
    texts = [None if value.get("missing") == "yes" else _text(value) for value in instance]
    if instance.get("type") != "sparse":
        return DeclaredRow(line, texts, weight)
    by_position: dict[int, str | None] = {}
    for value, text in zip(instance, texts, strict=True):
        index = value.get("index", "")
        position = int(index) - 1 if re.fullmatch("[0-9]{1,9}", index) else -1
        if not 0 <= position < width or position in by_position:
            message = f"the index {quoted(index)} must be from 1 to {width}, and stand only once"
            raise DataError(message, file, line_of(value))
        by_position[position] = text
    return DeclaredRow(line, by_position, weight)


def _text(element: Element) -> str:
    """Return an element's text without its outer spaces, as Weka does."""
    return (element.text or "").strip(BLANKS)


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


def write(first: OutputBatch, batches: Iterator[OutputBatch], file: IO[bytes]) -> None:
    file.write(to_utf8(_header_xml(first)))
    write_lines(file, batches, partial(_fields, first), "</instance>\n")
    file.write(b"    </instances>\n  </body>\n</dataset>\n")


def _fields(first: OutputBatch, rows: OutputBatch) -> list[LineField]:
    values = (
        LineField("", cells, partial(_value_xml, attribute, rows.is_verbatim))
        for attribute, cells in writer.weka_columns(first, rows)
    )
    return [LineField("      ", MeasureOutput(rows.weights), _instance_tag), *values]


def _header_xml(first: OutputBatch) -> str:
    attributes = "".join(_attribute_xml(a, a.name == first.target) for a in first.attributes)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f"{_DOCTYPE}"
        f'<dataset name="{_escape(first.relation)}">\n'
        f"  <header>\n    <attributes>\n{attributes}    </attributes>\n  </header>\n"
        "  <body>\n    <instances>\n"
    )


def _attribute_xml(attribute: Attribute, is_target: bool) -> str:
    tag = f'      <attribute name="{_escape(attribute.name)}" type="{attribute.kind}"'
    if is_target:
        tag += ' class="yes"'
    if attribute.kind == "date":
        tag += f' format="{writer.DATE_PATTERN}"'
    if attribute.kind != "nominal":
        return f"{tag}/>\n"
    if len({value.strip(BLANKS) for value in attribute.values}) < len(attribute.values):
        raise Unwritable(attribute.name, "has values that differ only in their outer spaces")
    labels = "".join(f"<label>{_escape(value)}</label>" for value in attribute.values)
    return f"{tag}><labels>{labels}</labels></attribute>\n"


def _instance_tag(weight: float | None) -> str:
    return "<instance>" if weight in (None, 1) else f'<instance weight="{format_value(weight)}">'


def _value_xml(attribute: Attribute, is_verbatim: bool, value: object) -> str:
    text = writer.value_text(attribute, is_verbatim, value)
    return '<value missing="yes"/>' if text is None else f"<value>{_escape(text)}</value>"


def _escape(text: str) -> str:
    if _NOT_IN_XML.search(text):
        raise Unwritable(text, "holds a control character")
    return text.translate(_ESCAPES)
