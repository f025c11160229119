"""The header's ``<attribute>`` elements, read and written."""

from dataclasses import replace
from typing import Any, cast, get_args

from lxml import etree

from treexml.data.attribute import Attribute, Kind, LabelType, Notation, Unit
from treexml.data.summary import N_QUANTILES, Summary
from treexml.document import spelling
from treexml.document.names import escape_label, escape_member, escape_value, unescape
from treexml.document.parse import Element, line_of
from treexml.document.report import Report
from treexml.errors import counted, listing, quoted
from treexml.tree.outcomes import with_fitting_type

# By XML attribute: the field of `Attribute` that it sets, and the field's value for each text.
_CHOICES: dict[str, tuple[str, dict[str, Any]]] = {
    "notation": ("notation", {notation: notation for notation in get_args(Notation)}),
    "unit": ("unit", {unit: unit for unit in get_args(Unit)}),
    "ordered": ("ordered", {"true": True, "false": False}),
    "labels": ("label_type", {kind: kind for kind in get_args(LabelType)}),
}
_SUMMARY_KEYS = ("quantiles", "frequencies", "unknown")
_KEYS = ("name", "type", *_CHOICES, "missing-marks", *_SUMMARY_KEYS)


def write_declaration(attribute: Attribute, summary: Summary | None) -> Element:
    element = etree.Element("attribute", name=escape_value(attribute.name), type=attribute.kind)
    for key, (field, _) in _CHOICES.items():
        if choice := getattr(attribute, field):
            element.set(key, "true" if choice is True else choice)
    if attribute.missing_marks:
        element.set("missing-marks", " ".join(map(escape_member, attribute.missing_marks)))
    if summary:
        if summary.quantiles:
            quantiles = (spelling.write_measure(attribute, q) for q in summary.quantiles)
            element.set("quantiles", " ".join(quantiles))
        element.set("frequencies", spelling.write_numbers(summary.frequencies))
        if summary.missing:
            element.set("unknown", spelling.write_numbers([summary.missing]))
    for value in attribute.values:
        etree.SubElement(element, "value").text = escape_label(value)
    return element


def read_declaration(element: Element, report: Report) -> Attribute | None:
    report.stray_attributes(element, _KEYS)
    if (name := element.get("name")) is None:
        report.add(element, 'this attribute has no name; add name="..."')
        return None
    name = unescape(name)
    values = _values(element, name, report)
    kind = _kind(element, name, bool(values), report)
    marks = tuple(map(unescape, element.get("missing-marks", "").split()))
    attribute = Attribute(name, kind, values, missing_marks=marks, line=line_of(element))
    for key, (field, choices) in _CHOICES.items():
        if (text := element.get(key)) in choices:
            attribute = replace(attribute, **{field: choices[str(text)]})
        elif text is not None:
            report.add(element, f"{key}={quoted(text)} must be one of {listing(choices)}")
    if with_fitting_type(attribute) is not attribute:
        message = f"not every value of {quoted(name)} is {attribute.label_type}; delete labels="
        report.add(element, message)
    return attribute


def _values(element: Element, name: str, report: Report) -> tuple[str, ...]:
    values: dict[str, None] = {}
    for child in report.only_children(element, "value"):
        report.stray_attributes(child, [])
        value = unescape((child.text or "").strip())
        if len(child):
            report.add(child, f"a value of {quoted(name)} holds elements; leave only its text")
        elif value in values:
            report.add(child, f"{quoted(name)} declares {quoted(value)} twice; keep one")
        values[value] = None
    return tuple(values)


def _kind(element: Element, name: str, has_values: bool, report: Report) -> Kind:
    """The declared kind or, if that is at fault, the likeliest, so that checking can go on."""
    kind = element.get("type", "")
    if kind not in get_args(Kind):
        kinds = listing(get_args(Kind))
        report.add(element, f"{quoted(name)} has the type {quoted(kind)}; use one of {kinds}")
        return "nominal" if has_values else "numeric"
    if has_values and kind != "nominal":
        report.add(element, f"{quoted(name)} is {kind}, so it cannot list values; make it nominal")
        return "nominal"
    return cast(Kind, kind)


def read_summary(element: Element, attribute: Attribute, report: Report) -> Summary | None:
    if not any(key in element.attrib for key in _SUMMARY_KEYS):
        return None
    n_bins = len(attribute.values) if attribute.is_coded else N_QUANTILES
    frequencies = spelling.read_weights(element.get("frequencies", ""), n_bins)
    unknown = spelling.read_weights(element.get("unknown", "0"), 1)
    quantiles = _quantiles(element, attribute)
    if quantiles is None:
        problem = "no quantiles" if attribute.is_coded else f"{n_bins} ascending quantiles"
    elif frequencies is None or unknown is None:
        problem = f"{counted(n_bins, 'frequency', 'frequencies')}, each a plain number"
    else:
        return Summary(tuple(frequencies), unknown[0], quantiles)
    report.add(
        element,
        f"the training summary of {quoted(attribute.name)} must have {problem}; correct it, or"
        " delete quantiles=, frequencies= and unknown=",
    )
    return None


def _quantiles(element: Element, attribute: Attribute) -> tuple[float, ...] | None:
    texts = element.get("quantiles", "").split()
    if attribute.is_coded:
        return None if texts else ()
    read = (spelling.read_measure(attribute, text) for text in texts)
    quantiles = [quantile for quantile in read if quantile is not None]
    is_sound = len(quantiles) == len(texts) == N_QUANTILES and quantiles == sorted(quantiles)
    return tuple(quantiles) if is_sound else None
