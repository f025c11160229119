"""Reading and checking a model's header.

The header's ``<attribute>`` elements, read and written.

Finding a file's names, values and labels in a header.

The format's versions. Each adds to the one before, so one loader reads them all.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, cast, get_args

from lxml import etree

from treexml import limits
from treexml.data.attribute import Attribute, Kind, LabelType, Notation, Unit
from treexml.data.dataset import Array
from treexml.data.labels import Matcher
from treexml.data.summary import N_QUANTILES, Summary
from treexml.document import spelling
from treexml.document.names import (
    HEADER,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
    unescape,
)
from treexml.document.parse import Element, Report, line_of
from treexml.document.spelling import WEIGHT, read_weights
from treexml.errors import counted, listing, quoted, suggestion
from treexml.tree import FORMAT_VERSION, About, Missing
from treexml.tree.outcomes import default_costs, with_fitting_type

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
    for key, (member, _) in _CHOICES.items():
        if choice := getattr(attribute, member):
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
    for key, (member, choices) in _CHOICES.items():
        if (text := element.get(key)) in choices:
            attribute = replace(attribute, **{member: choices[str(text)]})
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


_OWN_KEYS = ("version", "relation", "target", "missing", "note")  # Any other is a setting.
_SETTING_FORMS = {
    "min-leaf": (WEIGHT, "a number"),
    "max-depth": ("[0-9]{1,18}", "a whole number"),
    "confidence": (WEIGHT, "a number"),
    "shrinkage": (WEIGHT, "a number"),
    "prune": ("true|false|0|1", "true or false"),
}


@dataclass(frozen=True, eq=False)
class Header:
    attributes: tuple[Attribute, ...]
    target: int | None  # None if the header is too broken to say.
    costs: Array | None = None
    missing: Missing = Missing.SPREAD
    about: About = field(default_factory=About)

    @property
    def predicts_number(self) -> bool:
        return self.target is not None and self.attributes[self.target].kind == "numeric"


def read_header(header: Element, version: int, report: Report) -> Header:
    report.only_children(header, "attribute", "cost")
    attributes, summaries = _attributes(header, report)
    target = _target(header, attributes, report)
    about = About(
        relation=unescape(header.get("relation", "")),
        settings=_settings(header, report),
        note=unescape(header.get("note", "")),
        summaries=summaries,
        version=version,
    )
    costs = None if target is None else _costs(header, attributes[target], report)
    return Header(attributes, target, costs, _missing(header, report), about)


def _attributes(
    header: Element, report: Report
) -> tuple[tuple[Attribute, ...], dict[int, Summary]]:
    elements = header.findall("attribute")
    limits.ATTRIBUTES.check(len(elements), report.file, line_of(header))
    attributes: dict[str, Attribute] = {}
    summaries = {}
    for element in elements:
        if not (attribute := read_declaration(element, report)):
            continue
        if first := attributes.get(attribute.name):
            name = quoted(attribute.name)
            report.add(element, f"{name} is also declared on line {first.line}; keep one")
            continue
        if summary := read_summary(element, attribute, report):
            summaries[len(attributes)] = summary
        attributes[attribute.name] = attribute
    return tuple(attributes.values()), summaries


def _settings(header: Element, report: Report) -> dict[str, str]:
    keys = [key for key in map(str, header.keys()) if not key.startswith("{")]
    report.stray_attributes(header, keys)
    settings = {key: header.get(key, "") for key in keys if key not in _OWN_KEYS}
    for key, (pattern, form) in _SETTING_FORMS.items():
        if key in settings and not re.fullmatch(pattern, settings[key]):
            report.add(header, f"the setting {key} must be {form}, not {quoted(settings[key])}")
    return {key: unescape(text) for key, text in settings.items()}


def _missing(header: Element, report: Report) -> Missing:
    text = header.get("missing", Missing.SPREAD)
    if text in list(Missing):
        return Missing(text)
    report.add(header, f"missing={quoted(text)} in the header must be {' or '.join(Missing)}")
    return Missing.SPREAD


def _target(header: Element, attributes: tuple[Attribute, ...], report: Report) -> int | None:
    if (spelt := header.get("target")) is None:
        report.add(header, 'the header does not name the target attribute; add target="..."')
        return None
    name, names = unescape(spelt), [attribute.name for attribute in attributes]
    if name not in names:
        advice = suggestion(name, names) or f" (declared: {listing(names)})"
        report.add(header, f"the target {quoted(name)} is not a declared attribute{advice}")
        return None
    target = attributes[names.index(name)]
    if not target.values and target.kind != "numeric":
        message = f"the target {quoted(name)} must be numeric, or nominal and list the classes"
        report.add(target.line, message)
        return None
    limits.CLASSES.check(len(target.values), report.file, target.line)
    return names.index(name)


def _costs(header: Element, target: Attribute, report: Report) -> Array | None:
    if not (elements := header.findall("cost")):
        return None
    if not target.values:
        report.add(elements[0], f"{quoted(target.name)} is a number, and costs need classes")
        return None
    costs = default_costs(len(target.values))
    codes: dict[str | None, int] = {escape_value(v): code for code, v in enumerate(target.values)}
    lines: dict[tuple[int, int], int] = {}
    for element in elements:
        report.stray_attributes(element, ["actual", "predicted"])
        actual, predicted = codes.get(element.get("actual")), codes.get(element.get("predicted"))
        amount = None if len(element) else read_weights((element.text or "").strip(), 1)
        if actual is None or predicted is None:
            classes = listing(target.values)
            report.add(element, f"a cost's actual= and predicted= must be classes ({classes})")
        elif amount is None:
            report.add(element, "a cost must be one plain number, 0 or more")
        elif (actual, predicted) in lines:
            first = lines[actual, predicted]
            report.add(element, f"this cost is also given on line {first}; keep one")
        else:
            costs[actual, predicted], lines[actual, predicted] = amount[0], line_of(element)
    return costs


_ESCAPES = {"value": escape_value, "in": escape_member, "label": escape_label}

Finder = Callable[[str], int | None]


class Domains:
    """With `of_data`, the header is a data set's, and texts match as a record's would."""

    def __init__(self, header: Header, report: Report, of_data: bool = False) -> None:
        self.header, self.report, self.of_data = header, report, of_data
        self.names = [attribute.name for attribute in header.attributes]
        self.find_attribute = self._finder(self.names, escape_name)
        self._value_finder = cache(self._make_value_finder)

    def _finder(self, texts: Sequence[str], escape: Callable[[str], str]) -> Finder:
        if not self.of_data:
            return {escape(text): index for index, text in enumerate(texts)}.get
        matcher = Matcher(texts)
        return lambda spelt: matcher.find(unescape(spelt))

    def _make_value_finder(self, index: int, place: str) -> Finder:
        return self._finder(self.header.attributes[index].values, _ESCAPES[place])

    def code(self, element: Element, index: int, place: str, spelt: str) -> int | None:
        """The code of a value that stands in `place`: "value", "in" or "label". None is a fault."""
        if (code := self._value_finder(index, place)(spelt)) is not None:
            return code
        attribute, value = self.header.attributes[index], quoted(unescape(spelt))
        problem = f"{value} is not a value"
        if place == "label":
            problem = f"the label {value} is not a class"
        known = f"{'in the data' if self.of_data else 'declared'}: {listing(attribute.values)}"
        otherwise = "correct it" if attribute.values else "list its values in the header"
        advice = self.report.nearest(spelt, map(_ESCAPES[place], attribute.values), otherwise)
        self.report.add(element, f"{problem} of {quoted(attribute.name)} ({known}){advice}")
        return None


_FORMAT_1_KEYS = {
    HEADER: {"version", "relation", "target"}
    | {"algorithm", "min-leaf", "max-depth", "confidence", "prune"},
    "attribute": {"name", "type"},
}
_FORMAT_2_BRANCH_KEYS = ("lt", "ge", "missing", "p", "sd", "note")
_ADVICE = 'needs format 2; write version="2" in the header'


def read_version(header: Element, report: Report) -> int | None:
    """The file's version, or None if it is too new to be read."""
    version = header.get("version", "")
    if version in map(str, range(1, FORMAT_VERSION + 1)):
        return int(version)
    if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", version) and float(version) > FORMAT_VERSION:
        report.add(
            header,
            f"this model is in format version {version}, and this treexml reads up to version"
            f" {FORMAT_VERSION}; upgrade treexml",
        )
        return None
    report.add(header, f'the header must give the format version; write version="{FORMAT_VERSION}"')
    return FORMAT_VERSION


def check_format_1(root: Element, element: Element, header: Header, report: Report) -> None:
    """A file that calls itself format 1 may use nothing that format 2 added."""
    for part in (element, *element.iterchildren("attribute")):
        for key in map(str, part.keys()):
            if key not in _FORMAT_1_KEYS[part.tag] and not key.startswith("{"):
                report.add(part, f"{key}= {_ADVICE}")
    for cost in element.iterchildren("cost"):
        report.add(cost, f"a cost {_ADVICE}")
    if header.predicts_number:
        report.add(element, f"a numeric target {_ADVICE}")
    has_newer_key = " or ".join(f"@{key}" for key in _FORMAT_2_BRANCH_KEYS)
    for branch in cast(list[Element], root.xpath(f"descendant-or-self::*[{has_newer_key}]")):
        key = next(key for key in _FORMAT_2_BRANCH_KEYS if key in branch.attrib)
        report.add(branch, f"{key}= {_ADVICE}")
