"""XRFF, Weka's tables in XML."""

import re
from collections.abc import Iterator
from itertools import chain

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.notation.patterns import date_parser
from treexml.errors import DataError, quoted
from treexml.formats.arff.header import Header
from treexml.formats.arff.tokens import BLANKS
from treexml.formats.declared import Row, check_names, declared_parts
from treexml.formats.parts import Request
from treexml.formats.source import Source
from treexml.formats.xml_records import xml_chunks
from treexml.runtime import safe_xml
from treexml.runtime.safe_xml import Element, line_of

_GRAMMAR = re.compile(rb"<!DOCTYPE\s+dataset\s*\[[^\]]*\]\s*>")
_REMEDY = "save it from Weka again"


def read(source: Source, request: Request) -> Iterator[Dataset]:
    chunks = xml_chunks(source)
    start = _without_grammar(next(chunks, b""))
    elements = safe_xml.finished(chain([start], chunks), source.name, _REMEDY, _is_wanted)
    element = next(elements, None)
    if element is None or element.tag != "header":
        message = f"this is not XRFF, which has a <header> in a <dataset>; {_REMEDY}"
        raise DataError(message, source.name, 1)
    header = _header(element, source.name)
    rows = (_row(instance, len(header.attributes), source.name) for instance in elements)
    return declared_parts(header, rows, source.name)


def _is_wanted(element: Element, depth: int) -> bool:
    return (element.tag, depth) in (("header", 1), ("instance", 3))


def _without_grammar(start: bytes) -> bytes:
    """Weka puts a DTD in every file. It is cut out unread, unless it has entities to refuse."""
    found = _GRAMMAR.search(start)
    if not found or b"<!ENTITY" in found[0]:
        return start
    return start[: found.start()] + b"\n" * found[0].count(b"\n") + start[found.end() :]


def _header(header: Element, file: str) -> Header:
    elements = header.findall("attributes/attribute")
    attributes = tuple(_attribute(element, file) for element in elements)
    check_names(attributes, file)
    target = next((e.get("name") for e in elements if e.get("class") == "yes"), None)
    return Header(header.getroottree().getroot().get("name", ""), attributes, target)


def _attribute(element: Element, file: str) -> Attribute:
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


def _row(instance: Element, width: int, file: str) -> Row:
    line, weight = line_of(instance), instance.get("weight")
    texts = [None if value.get("missing") == "yes" else _text(value) for value in instance]
    if instance.get("type") != "sparse":
        return Row(line, texts, weight)
    by_position: dict[int, str | None] = {}
    for value, text in zip(instance, texts, strict=True):
        index = value.get("index", "")
        position = int(index) - 1 if re.fullmatch("[0-9]{1,9}", index) else -1
        if not 0 <= position < width or position in by_position:
            message = f"the index {quoted(index)} must be from 1 to {width}, and stand only once"
            raise DataError(message, file, line_of(value))
        by_position[position] = text
    return Row(line, by_position, weight)


def _text(element: Element) -> str:
    """Without its outer spaces, as in Weka."""
    return (element.text or "").strip(BLANKS)
