"""Reading and checking a model's header."""

import re
from dataclasses import dataclass, field

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.summary import Summary
from treexml.document.declarations import read_declaration, read_summary
from treexml.document.names import escape_value, unescape
from treexml.document.parse import Element, line_of
from treexml.document.report import Report
from treexml.document.spelling import WEIGHT, read_weights
from treexml.errors import listing, quoted, suggestion
from treexml.tree import About, Missing
from treexml.tree.outcomes import default_costs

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
