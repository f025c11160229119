"""Trees without a header: ours from ``--plain``, and those that the Java ID3 tutorials write."""

import re
from collections import defaultdict

from treexml import limits
from treexml.data.attribute import Attribute, Kind
from treexml.data.notation.canonical import DECIMAL, format_number
from treexml.document.header import Header
from treexml.document.names import (
    HEADER,
    ROOT,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
    unescape,
)
from treexml.document.parse import Element, line_of
from treexml.document.paths import TESTS, step
from treexml.document.report import Report, own_text

THRESHOLD_IN_VALUE = re.compile(rf" *(<=|>) *({DECIMAL}) *")


def normalise(root: Element, report: Report) -> tuple[Element, dict[Element, str]]:
    """Rewrite a tree in our bare form. Give its top, and each element's XPath step as it was."""
    top, prefix = root, f"/{root.tag}"
    while len(top) == 1 and _is_wrapper(top[0]) and not own_text(top):
        top = top[0]
        prefix += f"/{top.tag}"
    if not len(top) and not re.search("root|tree|decision", prefix, re.IGNORECASE):
        report.add(root, f"<{root.tag}> holds no branches, so this is not a decision tree")
    steps = {element: step(element) for element in top.iterdescendants()} | {top: prefix}
    top.tag = ROOT
    for key in set(top.keys()) - {"counts"}:
        del top.attrib[key]
    by_tag = defaultdict(list)
    for element in top.iterdescendants():
        if "attribute" in element.attrib and "value" not in element.attrib:
            element.set("value", element.attrib.pop("attribute", ""))
        by_tag[element.tag].append(element)
    for elements in by_tag.values():
        _move_thresholds(elements)
    for element in top.iter():
        _respell(element, element is top)
    return top, steps


def _is_wrapper(element: Element) -> bool:
    tests = [element.get(key) for key in (*TESTS, "attribute")]
    return all(test in (None, "null") for test in tests)


def _move_thresholds(elements: list[Element]) -> None:
    """``value="<=70"`` becomes ``le="70"``, if every branch of the attribute is like that."""
    matches = [THRESHOLD_IN_VALUE.fullmatch(element.get("value", "")) for element in elements]
    if not all(matches):
        return
    for element, match in zip(elements, matches, strict=True):
        if match and (key := "le" if match[1] == "<=" else "gt") not in element.attrib:
            del element.attrib["value"]
            element.set(key, format_number(float(match[2])))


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


def infer_header(top: Element, report: Report) -> Header:
    """The attributes, values and classes that a normalised tree mentions, in that order."""
    first_uses: dict[str, tuple[Kind, int]] = {}
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    classes: dict[str, None] = {}
    for element in top.iter():
        if not len(element) and (label := own_text(element)):
            classes[unescape(label)] = None
        texts = [element.get("value"), *element.get("in", "").split()]
        threshold = element.get("le", element.get("gt"))
        if element is top:
            continue
        name = unescape(element.tag)
        values[name].update((unescape(text), None) for text in texts if text is not None)
        if values[name] or threshold is None:
            first_uses.setdefault(name, ("nominal", line_of(element)))
        else:
            is_date = re.match("[0-9]{4}-", threshold)
            first_uses.setdefault(name, ("date" if is_date else "numeric", line_of(element)))
    limits.ATTRIBUTES.check(len(first_uses), report.file, line_of(top))
    limits.CLASSES.check(len(classes), report.file, line_of(top))
    attributes = [
        Attribute(name, kind, tuple(values[name]) if kind == "nominal" else (), line=line)
        for name, (kind, line) in first_uses.items()
    ]
    target = "class"
    while target in {name.casefold() for name in first_uses}:
        target += "_"
    attributes.append(Attribute(target, "nominal", tuple(classes)))
    return Header(tuple(attributes), len(attributes) - 1 if classes else None)
