"""Reading and checking a model's header."""

import re
from collections.abc import Mapping
from typing import NamedTuple, cast, get_args

from treexml import limits
from treexml.data.attribute import Attribute, Kind
from treexml.document.names import unescape
from treexml.document.parse import Element, line_of
from treexml.document.report import Report, own_text
from treexml.errors import listing, quoted, suggestion

WEIGHT = r"[0-9]+(?:\.[0-9]+)?"
_SETTINGS = {
    "algorithm": ("(?s).*", "a name"),
    "min-leaf": (WEIGHT, "a number"),
    "max-depth": ("[0-9]{1,18}", "a whole number"),
    "confidence": (WEIGHT, "a number"),
    "prune": ("true|false|0|1", "true or false"),
}


class Header(NamedTuple):
    attributes: tuple[Attribute, ...]
    target: int | None  # None if the header is too broken to say.
    relation: str = ""
    settings: Mapping[str, str] = {}


def is_later_format(header: Element, report: Report) -> bool:
    version = header.get("version")
    if version and re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", version) and float(version) > 1:
        message = f"this model is in format version {version}, and this treexml reads version 1"
        report.add(header, f"{message}; upgrade treexml")
        return True
    if version != "1":
        report.add(header, 'the header must give the format version; write version="1"')
    return False


def read_header(header: Element, report: Report) -> Header:
    limits.ATTRIBUTES.check(len(header), report.file, line_of(header))
    report.stray_attributes(header, ["version", "relation", "target", *_SETTINGS])
    attributes: dict[str, Attribute] = {}
    for element in _children(header, "attribute", report):
        if attribute := _attribute(element, report):
            if first := attributes.get(attribute.name):
                name = quoted(attribute.name)
                report.add(element, f"{name} is also declared on line {first.line}; keep one")
            attributes.setdefault(attribute.name, attribute)
    settings = {}
    for key, (pattern, kind) in _SETTINGS.items():
        if (text := header.get(key)) is not None:
            settings[key] = unescape(text)
            if not re.fullmatch(pattern, text):
                report.add(header, f"the setting {key} must be {kind}, not {quoted(text)}")
    target = _target(header, attributes, report)
    return Header(
        tuple(attributes.values()), target, unescape(header.get("relation", "")), settings
    )


def _children(parent: Element, tag: str, report: Report) -> list[Element]:
    if text := own_text(parent):
        report.add(parent, f"the text {quoted(text)} stands outside any <{tag}>; delete it")
    for child in parent:
        if child.tag != tag:
            report.add(child, f"<{parent.tag}> holds only <{tag}> elements, not <{child.tag}>")
    return [child for child in parent if child.tag == tag]


def _attribute(element: Element, report: Report) -> Attribute | None:
    report.stray_attributes(element, ["name", "type"])
    if (name := element.get("name")) is None:
        report.add(element, 'this attribute has no name; add name="..."')
        return None
    name, kind = unescape(name), element.get("type", "")
    values: dict[str, None] = {}
    for child in _children(element, "value", report):
        report.stray_attributes(child, [])
        value = unescape((child.text or "").strip())
        if len(child):
            report.add(child, f"a value of {quoted(name)} holds elements; leave only its text")
        elif value in values:
            report.add(child, f"{quoted(name)} declares {quoted(value)} twice; keep one")
        values[value] = None
    if kind not in get_args(Kind):
        kinds = listing(get_args(Kind))
        report.add(element, f"{quoted(name)} has the type {quoted(kind)}; use one of {kinds}")
        kind = "nominal" if values else "numeric"
    elif values and kind != "nominal":
        report.add(element, f"{quoted(name)} is {kind}, so it cannot list values; make it nominal")
        kind = "nominal"
    return Attribute(name, cast(Kind, kind), tuple(values), line=line_of(element))


def _target(header: Element, attributes: dict[str, Attribute], report: Report) -> int | None:
    if (name := header.get("target")) is None:
        report.add(header, 'the header does not name the class attribute; add target="..."')
    elif (target := attributes.get(name := unescape(name))) is None:
        advice = suggestion(name, attributes) or f" (declared: {listing(attributes)})"
        report.add(header, f"the target {quoted(name)} is not a declared attribute{advice}")
    elif not target.values:
        report.add(target.line, f"the target {quoted(name)} must be nominal and list the classes")
    else:
        limits.CLASSES.check(len(target.values), report.file, target.line)
        return list(attributes).index(name)
    return None
