"""Reading and checking a model's header, the ``<treexml-model>`` element.

The header declares the attributes, the target, any costs and the learner's settings. Each version
of the format adds to the one before, so one loader reads them all.

Every reader here logs its faults and carries on with a best guess, so that later checks can run.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

from lxml import etree

from treexml import limits
from treexml.data.attribute import Attribute, Kind, LabelType, Notation, Unit
from treexml.data.dataset import Array
from treexml.data.summary import N_QUANTILES, ColumnSummary
from treexml.document.parse import Element, FaultLog, line_of
from treexml.document.syntax import (
    HEADER_TAG,
    WEIGHT,
    escape_label,
    escape_member,
    escape_value,
    format_numbers,
    format_scalar,
    parse_scalar,
    parse_weights,
    unescape,
)
from treexml.errors import counted, listing, quoted, suggestion
from treexml.tree import FORMAT_VERSION, About, MissingRule
from treexml.tree.outcomes import default_costs, drop_invalid_label_type

_HEADER_KEYS = ("version", "relation", "target", "missing", "note")  # Any other is a setting.
# For the settings that the XSD constrains: a pattern, and its description for messages.
_SETTING_FORMS = {
    "min-leaf": (WEIGHT, "a number"),
    "max-depth": ("[0-9]{1,18}", "a whole number"),
    "confidence": (WEIGHT, "a number"),
    "shrinkage": (WEIGHT, "a number"),
    "prune": ("true|false|0|1", "true or false"),
}


@dataclass(frozen=True, eq=False)
class Header:
    """What a header states, or what is inferred for a bare tree."""

    attributes: tuple[Attribute, ...]
    target: int | None  # None if the header is too broken to say.
    costs: Array | None = None
    missing: MissingRule = MissingRule.SPREAD
    about: About = field(default_factory=About)

    @property
    def predicts_number(self) -> bool:
        return self.target is not None and self.attributes[self.target].kind == "numeric"


def read_header(header: Element, version: int, log: FaultLog) -> Header:
    log.check_children(header, "attribute", "cost")
    attributes, summaries = _read_attributes(header, log)
    target = _read_target(header, attributes, log)
    about = About(
        relation=unescape(header.get("relation", "")),
        settings=_read_settings(header, log),
        note=unescape(header.get("note", "")),
        summaries=summaries,
        version=version,
    )
    costs = None if target is None else _read_costs(header, attributes[target], log)
    return Header(attributes, target, costs, _read_missing_rule(header, log), about)


def _read_attributes(
    header: Element, log: FaultLog
) -> tuple[tuple[Attribute, ...], dict[int, ColumnSummary]]:
    """Return the declared attributes, and their training summaries by index."""
    elements = header.findall("attribute")
    limits.ATTRIBUTES.check(len(elements), log.file, line_of(header))
    attributes: dict[str, Attribute] = {}
    summaries = {}
    for element in elements:
        if not (attribute := _read_declaration(element, log)):
            continue
        if first := attributes.get(attribute.name):
            name = quoted(attribute.name)
            log.add(element, f"{name} is also declared on line {first.line}; keep one")
            continue
        if summary := _read_summary(element, attribute, log):
            summaries[len(attributes)] = summary
        attributes[attribute.name] = attribute
    return tuple(attributes.values()), summaries


def _read_target(header: Element, attributes: tuple[Attribute, ...], log: FaultLog) -> int | None:
    if (escaped := header.get("target")) is None:
        log.add(header, 'the header does not name the target attribute; add target="..."')
        return None
    name, names = unescape(escaped), [attribute.name for attribute in attributes]
    if name not in names:
        advice = suggestion(name, names) or f" (declared: {listing(names)})"
        log.add(header, f"the target {quoted(name)} is not a declared attribute{advice}")
        return None
    target = attributes[names.index(name)]
    if not target.values and target.kind != "numeric":
        message = f"the target {quoted(name)} must be numeric, or nominal and list the classes"
        log.add(target.line, message)
        return None
    limits.CLASSES.check(len(target.values), log.file, target.line)
    return names.index(name)


def _read_settings(header: Element, log: FaultLog) -> dict[str, str]:
    keys = [key for key in map(str, header.keys()) if not key.startswith("{")]
    log.check_xml_attributes(header, keys)
    settings = {key: header.get(key, "") for key in keys if key not in _HEADER_KEYS}
    for key, (pattern, form) in _SETTING_FORMS.items():
        if key in settings and not re.fullmatch(pattern, settings[key]):
            log.add(header, f"the setting {key} must be {form}, not {quoted(settings[key])}")
    return {key: unescape(text) for key, text in settings.items()}


def _read_missing_rule(header: Element, log: FaultLog) -> MissingRule:
    text = header.get("missing", MissingRule.SPREAD)
    if text in list(MissingRule):
        return MissingRule(text)
    log.add(header, f"missing={quoted(text)} in the header must be {' or '.join(MissingRule)}")
    return MissingRule.SPREAD


def _read_costs(header: Element, target: Attribute, log: FaultLog) -> Array | None:
    """Return the actual x predicted cost matrix, or None if the header has no costs."""
    if not (elements := header.findall("cost")):
        return None
    if not target.values:
        log.add(elements[0], f"{quoted(target.name)} is a number, and costs need classes")
        return None
    costs = default_costs(len(target.values))
    codes: dict[str | None, int] = {escape_value(v): code for code, v in enumerate(target.values)}
    lines: dict[tuple[int, int], int] = {}
    for element in elements:
        log.check_xml_attributes(element, ["actual", "predicted"])
        actual, predicted = codes.get(element.get("actual")), codes.get(element.get("predicted"))
        amount = None if len(element) else parse_weights((element.text or "").strip(), 1)
        if actual is None or predicted is None:
            classes = listing(target.values)
            log.add(element, f"a cost's actual= and predicted= must be classes ({classes})")
        elif amount is None:
            log.add(element, "a cost must be one plain number, 0 or more")
        elif (actual, predicted) in lines:
            first = lines[actual, predicted]
            log.add(element, f"this cost is also given on line {first}; keep one")
        else:
            costs[actual, predicted], lines[actual, predicted] = amount[0], line_of(element)
    return costs


# The <attribute> elements.

# For each key with fixed choices: the field of `Attribute` that it sets, and its value by text.
_CHOICES: dict[str, tuple[str, dict[str, Any]]] = {
    "notation": ("notation", {notation: notation for notation in get_args(Notation)}),
    "unit": ("unit", {unit: unit for unit in get_args(Unit)}),
    "ordered": ("ordered", {"true": True, "false": False}),
    "labels": ("label_type", {kind: kind for kind in get_args(LabelType)}),
}
_SUMMARY_KEYS = ("quantiles", "frequencies", "unknown")
_DECLARATION_KEYS = ("name", "type", *_CHOICES, "missing-marks", *_SUMMARY_KEYS)


def write_declaration(attribute: Attribute, summary: ColumnSummary | None) -> Element:
    """Make the ``<attribute>`` element that `_read_declaration` and `_read_summary` read."""
    element = etree.Element("attribute", name=escape_value(attribute.name), type=attribute.kind)
    for key, (field_name, _) in _CHOICES.items():
        if choice := getattr(attribute, field_name):
            element.set(key, "true" if choice is True else choice)
    if attribute.missing_marks:
        element.set("missing-marks", " ".join(map(escape_member, attribute.missing_marks)))
    if summary:
        if summary.quantiles:
            quantiles = (format_scalar(attribute, q) for q in summary.quantiles)
            element.set("quantiles", " ".join(quantiles))
        element.set("frequencies", format_numbers(summary.frequencies))
        if summary.missing:
            element.set("unknown", format_numbers([summary.missing]))
    for value in attribute.values:
        etree.SubElement(element, "value").text = escape_label(value)
    return element


def _read_declaration(element: Element, log: FaultLog) -> Attribute | None:
    log.check_xml_attributes(element, _DECLARATION_KEYS)
    if (name := element.get("name")) is None:
        log.add(element, 'this attribute has no name; add name="..."')
        return None
    name = unescape(name)
    values = _read_values(element, name, log)
    kind = _read_kind(element, name, bool(values), log)
    marks = tuple(map(unescape, element.get("missing-marks", "").split()))
    attribute = Attribute(name, kind, values, missing_marks=marks, line=line_of(element))
    for key, (field_name, choices) in _CHOICES.items():
        if (text := element.get(key)) in choices:
            attribute = replace(attribute, **{field_name: choices[str(text)]})
        elif text is not None:
            log.add(element, f"{key}={quoted(text)} must be one of {listing(choices)}")
    if drop_invalid_label_type(attribute) is not attribute:
        message = f"not every value of {quoted(name)} is {attribute.label_type}; delete labels="
        log.add(element, message)
    return attribute


def _read_values(element: Element, name: str, log: FaultLog) -> tuple[str, ...]:
    values: dict[str, None] = {}
    for child in log.check_children(element, "value"):
        log.check_xml_attributes(child, [])
        value = unescape((child.text or "").strip())
        if len(child):
            log.add(child, f"a value of {quoted(name)} holds elements; leave only its text")
        elif value in values:
            log.add(child, f"{quoted(name)} declares {quoted(value)} twice; keep one")
        values[value] = None
    return tuple(values)


def _read_kind(element: Element, name: str, has_values: bool, log: FaultLog) -> Kind:
    """Return the declared kind or, if that is invalid, the likeliest one."""
    kind = element.get("type", "")
    if kind not in get_args(Kind):
        kinds = listing(get_args(Kind))
        log.add(element, f"{quoted(name)} has the type {quoted(kind)}; use one of {kinds}")
        return "nominal" if has_values else "numeric"
    if has_values and kind != "nominal":
        log.add(element, f"{quoted(name)} is {kind}, so it cannot list values; make it nominal")
        return "nominal"
    return cast(Kind, kind)


def _read_summary(element: Element, attribute: Attribute, log: FaultLog) -> ColumnSummary | None:
    if not any(key in element.attrib for key in _SUMMARY_KEYS):
        return None
    n_bins = len(attribute.values) if attribute.is_coded else N_QUANTILES
    frequencies = parse_weights(element.get("frequencies", ""), n_bins)
    unknown = parse_weights(element.get("unknown", "0"), 1)
    quantiles = _read_quantiles(element, attribute)
    if quantiles is None:
        problem = "no quantiles" if attribute.is_coded else f"{n_bins} ascending quantiles"
    elif frequencies is None or unknown is None:
        problem = f"{counted(n_bins, 'frequency', 'frequencies')}, each a plain number"
    else:
        return ColumnSummary(tuple(frequencies), unknown[0], quantiles)
    log.add(
        element,
        f"the training summary of {quoted(attribute.name)} must have {problem}; correct it, or"
        " delete quantiles=, frequencies= and unknown=",
    )
    return None


def _read_quantiles(element: Element, attribute: Attribute) -> tuple[float, ...] | None:
    """Return the quantiles, which are empty for a coded attribute, or None if they are invalid."""
    texts = element.get("quantiles", "").split()
    if attribute.is_coded:
        return None if texts else ()
    read = (parse_scalar(attribute, text) for text in texts)
    quantiles = [quantile for quantile in read if quantile is not None]
    is_valid = len(quantiles) == len(texts) == N_QUANTILES and quantiles == sorted(quantiles)
    return tuple(quantiles) if is_valid else None


# Format versions.

_FORMAT_1_KEYS = {
    HEADER_TAG: {"version", "relation", "target"}
    | {"algorithm", "min-leaf", "max-depth", "confidence", "prune"},
    "attribute": {"name", "type"},
}
_FORMAT_2_BRANCH_KEYS = ("lt", "ge", "missing", "p", "sd", "note")
_NEEDS_FORMAT_2 = 'needs format 2; write version="2" in the header'


def read_version(header: Element, log: FaultLog) -> int | None:
    """Return the file's format version, or None if it is too new to be read."""
    version = header.get("version", "")
    if version in map(str, range(1, FORMAT_VERSION + 1)):
        return int(version)
    if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", version) and float(version) > FORMAT_VERSION:
        log.add(
            header,
            f"this model is in format version {version}, and this treexml reads up to version"
            f" {FORMAT_VERSION}; upgrade treexml",
        )
        return None
    log.add(header, f'the header must give the format version; write version="{FORMAT_VERSION}"')
    return FORMAT_VERSION


def check_format_1(root: Element, element: Element, header: Header, log: FaultLog) -> None:
    """Log everything that format 2 added, for a file that claims to be format 1."""
    for checked in (element, *element.iterchildren("attribute")):
        for key in map(str, checked.keys()):
            if key not in _FORMAT_1_KEYS[checked.tag] and not key.startswith("{"):
                log.add(checked, f"{key}= {_NEEDS_FORMAT_2}")
    for cost in element.iterchildren("cost"):
        log.add(cost, f"a cost {_NEEDS_FORMAT_2}")
    if header.predicts_number:
        log.add(element, f"a numeric target {_NEEDS_FORMAT_2}")
    has_newer_key = " or ".join(f"@{key}" for key in _FORMAT_2_BRANCH_KEYS)
    for branch in cast(list[Element], root.xpath(f"descendant-or-self::*[{has_newer_key}]")):
        key = next(key for key in _FORMAT_2_BRANCH_KEYS if key in branch.attrib)
        log.add(branch, f"{key}= {_NEEDS_FORMAT_2}")
