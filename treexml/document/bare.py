"""Trees without a header: our bare form, hand-written ones, and the Java ID3 tutorials'."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from treexml import limits
from treexml.data.attribute import Attribute, Kind
from treexml.data.notation import format_number
from treexml.document.header import Header
from treexml.document.names import (
    HEADER,
    ROOT,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
    step,
    unescape,
)
from treexml.document.parse import Element, Report, line_of, own_text
from treexml.document.spelling import KEYS, LEAF_KEYS, SIGNS, TESTS, are_thresholds, bound_in
from treexml.tree import About


class Normalised(NamedTuple):
    top: Element
    header: Header
    steps: dict[Element, str]  # Each element's XPath step, as the file has it.


def normalise(root: Element, report: Report) -> Normalised:
    """Rewrite a tree in our bare form, and work out the header that it lacks."""
    top, prefix = root, f"/{root.tag}"
    while len(top) == 1 and _is_wrapper(top[0]) and not own_text(top):
        top = top[0]
        prefix += f"/{top.tag}"
    if not len(top) and not re.search("root|tree|decision", prefix, re.IGNORECASE):
        report.add(root, f"<{root.tag}> holds no branches, so this is not a decision tree")
    steps = {element: step(element) for element in top.iterdescendants()} | {top: prefix}
    top.tag = ROOT
    for key in set(top.keys()) - set(LEAF_KEYS):
        del top.attrib[key]
    by_name = defaultdict(list)
    for element in top.iterdescendants():
        if "attribute" in element.attrib and "value" not in element.attrib:
            element.set("value", element.attrib.pop("attribute", ""))
        by_name[unescape(element.tag)].append(element)
    for element in top.iter():
        _respell(element, element is top)
    limits.ATTRIBUTES.check(len(by_name), report.file, line_of(top))
    features = [_attribute(name, elements) for name, elements in by_name.items()]
    return Normalised(top, _header(top, features, report), steps)


def _is_wrapper(element: Element) -> bool:
    tests = [element.get(key) for key in (*TESTS, "attribute")]
    return all(test in (None, "null") for test in tests)


def _respell(element: Element, is_top: bool) -> None:
    """Other programs know nothing of our escapes, and may write ``max_x`` or ``root`` as it is."""
    if not is_top and not element.tag.startswith("{") and element.tag != HEADER:
        element.tag = escape_name(unescape(element.tag))
    if (value := element.get("value")) is not None:
        element.set("value", escape_value(unescape(value)))
    if (members := element.get("in")) is not None:
        element.set("in", " ".join(escape_member(unescape(m)) for m in members.split()))
    if not len(element) and (label := own_text(element)):
        element.text = escape_label(unescape(label))


def _attribute(name: str, branches: list[Element]) -> Attribute:
    """Its first branch gives an attribute's kind, and all of them its values."""
    bins = _move_thresholds(branches)
    attribute = Attribute(name, _kind(branches[0]), bins=bins, line=line_of(branches[0]))
    if attribute.kind != "nominal":
        return attribute
    texts = (text for e in branches for text in (e.get("value"), *e.get("in", "").split()))
    values = dict.fromkeys(unescape(text) for text in texts if text is not None)
    return replace(attribute, values=tuple(values))


def _kind(branch: Element) -> Kind:
    thresholds = [branch.get(key, "") for key in SIGNS if key in branch.attrib]
    if not thresholds or "value" in branch.attrib or "in" in branch.attrib:
        return "nominal"
    return "date" if re.match("[0-9]{4}-", thresholds[0]) else "numeric"


def _move_thresholds(branches: list[Element]) -> tuple[tuple[str, float], ...]:
    """Where they are thresholds, ``value="<=70"`` becomes ``le="70"``. Give `Attribute.bins`."""
    by_split = defaultdict(list)
    for branch in branches:
        by_split[branch.getparent()].append(branch.get("value", ""))
    if not are_thresholds(by_split.values()):
        return ()
    bins = {}
    for branch in branches:
        text = branch.get("value", "")
        if (bound := bound_in(text)) and KEYS[bound.sign] not in branch.attrib:
            del branch.attrib["value"]
            branch.set(KEYS[bound.sign], format_number(bound.threshold))
            bins[text] = bound.innermost
    return tuple(bins.items())


def _header(top: Element, features: list[Attribute], report: Report) -> Header:
    labels = (own_text(element) for element in top.iter() if not len(element))
    classes = tuple(dict.fromkeys(unescape(label) for label in labels if label))
    limits.CLASSES.check(len(classes), report.file, line_of(top))
    if not classes:
        report.add(top, "no branch of this tree has a label; give each leaf a class")
    target, taken = "class", {feature.name.casefold() for feature in features}
    while target in taken:
        target += "_"
    attributes = (*features, Attribute(target, "nominal", classes))
    return Header(attributes, len(features) if classes else None, about=About(bare=True))
