"""Reading and checking a model's header, the ``<treexml-model>`` element.

The header declares the attributes, the target, any costs and the learner's settings. Each version
of the format adds to the one before, so one loader reads them all.

Every reader here logs its faults and carries on with a best guess, so that later checks can run.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

from lxml import etree

from treexml import limits
from treexml.data.attribute import Attribute, Kind, LabelType, Notation
from treexml.data.dataset import Array
from treexml.data.notation import SECONDS
from treexml.data.summary import N_QUANTILES, ColumnSummary
from treexml.document.parse import Element, FaultLog, line_of
from treexml.document.syntax import (
    FLAGS,
    HEADER_TAG,
    LATEST_VERSION,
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
from treexml.tree import About, Direction, MissingRule
from treexml.tree.outcomes import default_costs, drop_invalid_label_type

_HEADER_KEYS = ("version", "relation", "target", "missing", "note")  # Any other is a setting.
_MONOTONE_SINCE = 3  # In earlier formats, positive= is a setting like any other.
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
    attributes, summaries, monotone = _read_attributes(header, log)
    target = _read_target(header, attributes, log)
    about = About(
        relation=unescape(header.get("relation", "")),
        settings=_read_settings(header, version, log),
        note=unescape(header.get("note", "")),
        summaries=summaries,
        version=version,
        monotone=monotone,
    )
    if target is not None and version >= _MONOTONE_SINCE:
        about = replace(about, positive=_read_positive(header, attributes[target], log))
        _check_monotone_target(header, attributes, target, about, log)
    costs = None if target is None else _read_costs(header, attributes[target], log)
    return Header(attributes, target, costs, _read_missing_rule(header, log), about)


def _read_attributes(
    header: Element, log: FaultLog
) -> tuple[tuple[Attribute, ...], dict[int, ColumnSummary], dict[int, Direction]]:
    """Return the declared attributes and, by index, their summaries and monotone directions."""
    elements = header.findall("attribute")
    limits.ATTRIBUTES.check(len(elements), log.file, line_of(header))
    attributes: dict[str, Attribute] = {}
    summaries, monotone = {}, {}
    for element in elements:
        if not (attribute := _read_declaration(element, log)):
            continue
        if first := attributes.get(attribute.name):
            name = quoted(attribute.name)
            log.add(element, f"{name} is also declared on line {first.line}; keep one")
            continue
        if summary := _read_summary(element, attribute, log):
            summaries[len(attributes)] = summary
        if direction := _read_direction(element, attribute, log):
            monotone[len(attributes)] = direction
        attributes[attribute.name] = attribute
    return tuple(attributes.values()), summaries, monotone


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


def _read_positive(header: Element, target: Attribute, log: FaultLog) -> int | None:
    if (escaped := header.get("positive")) is None:
        return None
    if (label := unescape(escaped)) in target.values:
        return target.values.index(label)
    advice = f"use one of {listing(target.values)}" if target.values else "delete it"
    log.add(header, f"positive={quoted(label)} is not a class of {quoted(target.name)}; {advice}")
    return None


def _check_monotone_target(
    header: Element, attributes: tuple[Attribute, ...], target: int, about: About, log: FaultLog
) -> None:
    """Check that the header says what its monotone attributes move: a number, or a class's rate."""
    if not about.monotone:
        return
    classes, line = attributes[target].values, attributes[min(about.monotone)].line
    if target in about.monotone:
        log.add(attributes[target].line, "the target cannot be monotone; delete monotone=")
    elif len(classes) > 2:
        log.add(line, f"monotone= needs two classes or a number, not {len(classes)}; delete it")
    elif classes and header.get("positive") is None:
        message = 'monotone= speaks of one class; name it here with positive="..."'
        log.add(header, f"{message} ({listing(classes)})")


def _read_settings(header: Element, version: int, log: FaultLog) -> dict[str, str]:
    keys = [key for key in map(str, header.keys()) if not key.startswith("{")]
    log.check_xml_attributes(header, keys)
    settings = {key: header.get(key, "") for key in keys if key not in _HEADER_KEYS}
    if version >= _MONOTONE_SINCE:
        settings.pop("positive", None)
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
    "past": ("is_past", FLAGS),
    "ordered": ("ordered", FLAGS),
    "labels": ("label_type", {kind: kind for kind in get_args(LabelType)}),
}
_SUMMARY_KEYS = ("quantiles", "frequencies", "unknown")
_DECLARATION_KEYS = ("name", "type", *_CHOICES, "unit", "monotone", "missing-marks", *_SUMMARY_KEYS)


def write_declaration(
    attribute: Attribute, summary: ColumnSummary | None, direction: Direction | None
) -> Element:
    """Make the ``<attribute>`` element that `_read_attributes` reads."""
    element = etree.Element("attribute", name=escape_value(attribute.name), type=attribute.kind)
    keys = {
        "notation": attribute.notation,
        "unit": attribute.unit and escape_value(attribute.unit),
        "past": "true" if attribute.is_past else None,
        "ordered": "true" if attribute.ordered else None,
        "labels": attribute.label_type,
        "monotone": direction,
    }
    element.attrib.update({key: text for key, text in keys.items() if text})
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
    unit = _read_unit(element, name, kind, log)
    attribute = Attribute(name, kind, values, unit=unit, missing_marks=marks, line=line_of(element))
    for key, (field_name, choices) in _CHOICES.items():
        if (text := element.get(key)) in choices:
            attribute = replace(attribute, **{field_name: choices[str(text)]})
        elif text is not None:
            log.add(element, f"{key}={quoted(text)} must be one of {listing(choices)}")
    if drop_invalid_label_type(attribute) is not attribute:
        message = f"not every value of {quoted(name)} is {attribute.label_type}; delete labels="
        log.add(element, message)
    return attribute


def _read_unit(element: Element, name: str, kind: Kind, log: FaultLog) -> str | None:
    if (escaped := element.get("unit")) is None:
        return None
    if not (unit := unescape(escaped)) or unit != unit.strip():
        log.add(element, f"unit={quoted(unit)} must be a sign or word, such as $ or km")
    elif kind != "numeric" and unit != SECONDS:  # Format 2 allowed that one anywhere.
        log.add(element, f"{quoted(name)} is {kind}, and only numbers have a unit; delete unit=")
    return unit


def _read_direction(element: Element, attribute: Attribute, log: FaultLog) -> Direction | None:
    if (text := element.get("monotone")) is None:
        return None
    if text not in get_args(Direction):
        log.add(element, f"monotone={quoted(text)} must be up or down")
    elif attribute.is_coded and not attribute.ordered:
        log.add(
            element,
            f"{quoted(attribute.name)} has no order, so it cannot be monotone; list its values from"
            ' least to most and add ordered="true", or delete monotone=',
        )
    else:
        return cast(Direction, text)
    return None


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
# The keys of branches and leaves that each version added.
_BRANCH_KEYS_SINCE = {2: ("lt", "ge", "missing", "p", "sd", "note"), 3: ("known", "fixed", "mean")}


def read_version(header: Element, log: FaultLog) -> int | None:
    """Return the file's format version, or None if it is too new to be read."""
    version = header.get("version", "")
    if version in map(str, range(1, LATEST_VERSION + 1)):
        return int(version)
    if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", version) and float(version) > LATEST_VERSION:
        log.add(
            header,
            f"this model is in format version {version}, and this treexml reads up to version"
            f" {LATEST_VERSION}; upgrade treexml",
        )
        return None
    log.add(header, f'the header must give the format version; write version="{LATEST_VERSION}"')
    return LATEST_VERSION


def check_version(root: Element, element: Element, header: Header, log: FaultLog) -> None:
    """Log everything that was added in a later format than the one that the file claims."""
    additions = list(_additions(root, element, header))
    needed = max((since for _, _, since in additions), default=0)
    for where, what, since in additions:
        log.add(where, f'{what} needs format {since}; write version="{needed}" in the header')


def _additions(
    root: Element, element: Element, header: Header
) -> Iterator[tuple[Element, str, int]]:
    """Yield the place, name and first version of each thing that is newer than its file."""
    version, declarations = header.about.version, element.findall("attribute")
    if version < 2:
        for checked in (element, *declarations):
            for key in map(str, checked.keys()):
                if key not in (*_FORMAT_1_KEYS[checked.tag], "monotone") and key[0] != "{":
                    yield checked, f"{key}=", 2
        for cost in element.iterchildren("cost"):
            yield cost, "a cost", 2
        if header.predicts_number:
            yield element, "a numeric target", 2
    if version < 3:
        for declaration in declarations:
            for key in ("monotone", "past"):
                if key in declaration.attrib:
                    yield declaration, f"{key}=", 3
            if declaration.get("unit", SECONDS) != SECONDS:
                yield declaration, "this unit", 3
    for since, keys in _BRANCH_KEYS_SINCE.items():
        for key in keys if version < since else ():
            for branch in cast(list[Element], root.xpath(f"descendant-or-self::*/@{key}/..")):
                if branch is not element:
                    yield branch, f"{key}=", since
