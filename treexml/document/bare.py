"""Loading *bare* trees, which have no header: ours, hand-written ones and the Java ID3 tutorials'.

`normalise` rewrites such a document into our own bare form, and infers a header from its branches.
The rest of the loader then treats it like any other model.

Some programs write a threshold as a value, as in ``value="&lt;18"``. That could also be the name of
a bin, so its text is kept as a label too, in `Attribute.bins`.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from treexml import limits
from treexml.data.attribute import Attribute, Kind
from treexml.data.notation import format_number
from treexml.document.header import Header
from treexml.document.parse import Element, FaultLog, direct_text, line_of
from treexml.document.syntax import (
    HEADER_TAG,
    KEY_BY_SIGN,
    LEAF_KEYS,
    ROOT_TAG,
    SIGN_BY_KEY,
    TEST_KEYS,
    are_thresholds,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
    parse_comparison,
    unescape,
    xpath_step,
)
from treexml.tree import About


class BareTree(NamedTuple):
    top: Element  # The root of the tree, inside any wrappers.
    header: Header
    steps: dict[Element, str]  # Each element's XPath step, as the file has it.


def normalise(root: Element, log: FaultLog) -> BareTree:
    """Rewrite a document, in place, into our bare form, and infer the header that it lacks."""
    top, prefix = root, f"/{root.tag}"
    while len(top) == 1 and _is_wrapper(top[0]) and not direct_text(top):
        top = top[0]
        prefix += f"/{top.tag}"
    if not len(top) and not re.search("root|tree|decision", prefix, re.IGNORECASE):
        log.add(root, f"<{root.tag}> holds no branches, so this is not a decision tree")
    steps = {element: xpath_step(element) for element in top.iterdescendants()} | {top: prefix}
    top.tag = ROOT_TAG
    for key in set(top.keys()) - set(LEAF_KEYS):
        del top.attrib[key]
    by_name = defaultdict(list)
    for element in top.iterdescendants():
        if "attribute" in element.attrib and "value" not in element.attrib:
            element.set("value", element.attrib.pop("attribute", ""))
        by_name[unescape(element.tag)].append(element)
    for element in top.iter():
        _normalise_escapes(element, element is top)
    limits.ATTRIBUTES.check(len(by_name), log.file, line_of(top))
    features = [_infer_attribute(name, elements) for name, elements in by_name.items()]
    return BareTree(top, _infer_header(top, features, log), steps)


def _is_wrapper(element: Element) -> bool:
    """Whether an element has no test, like ``<Tree value="null">``, and so is not a branch."""
    tests = [element.get(key) for key in (*TEST_KEYS, "attribute")]
    return all(test in (None, "null") for test in tests)


def _normalise_escapes(element: Element, is_top: bool) -> None:
    """Escape names and values our way. Other programs write ``max_x`` or ``root`` unescaped."""
    if not is_top and not element.tag.startswith("{") and element.tag != HEADER_TAG:
        element.tag = escape_name(unescape(element.tag))
    if (value := element.get("value")) is not None:
        element.set("value", escape_value(unescape(value)))
    if (members := element.get("in")) is not None:
        element.set("in", re.sub(r"\S+", lambda m: escape_member(unescape(m[0])), members))
    if not len(element) and (label := direct_text(element)):
        element.text = escape_label(unescape(label))


def _infer_attribute(name: str, branches: list[Element]) -> Attribute:
    """Infer an attribute's kind from its first test of a value, and its values from all tests.

    One that is only asked whether it is known is nominal, so that any text counts as a value.
    """
    line = line_of(branches[0])
    if not (branches := [branch for branch in branches if "known" not in branch.attrib]):
        return Attribute(name, "nominal", line=line)
    bins = _convert_thresholds(branches)
    attribute = Attribute(name, _infer_kind(branches[0]), bins=bins, line=line)
    if attribute.kind != "nominal":
        return attribute
    texts = (text for e in branches for text in (e.get("value"), *e.get("in", "").split()))
    values = dict.fromkeys(unescape(text) for text in texts if text is not None)
    return replace(attribute, values=tuple(values))


def _infer_kind(branch: Element) -> Kind:
    thresholds = [branch.get(key, "") for key in SIGN_BY_KEY if key in branch.attrib]
    if not thresholds or "value" in branch.attrib or "in" in branch.attrib:
        return "nominal"
    return "date" if re.match("[0-9]{4}-", thresholds[0]) else "numeric"


def _infer_header(top: Element, features: list[Attribute], log: FaultLog) -> Header:
    labels = (direct_text(element) for element in top.iter() if not len(element))
    classes = tuple(dict.fromkeys(unescape(label) for label in labels if label))
    limits.CLASSES.check(len(classes), log.file, line_of(top))
    if not classes:
        log.add(top, "no branch of this tree has a label; give each leaf a class")
    target, taken = "class", {feature.name.casefold() for feature in features}
    while target in taken:
        target += "_"
    attributes = (*features, Attribute(target, "nominal", classes))
    return Header(attributes, len(features) if classes else None, about=About(bare=True))


# Thresholds that are written as values.


def _convert_thresholds(branches: list[Element]) -> tuple[tuple[str, float], ...]:
    """Rewrite ``value="<=70"`` as ``le="70"`` if the values are thresholds.

    Return the attribute's `bins`.
    """
    by_split = defaultdict(list)
    for branch in branches:
        by_split[branch.getparent()].append(branch.get("value", ""))
    if not are_thresholds(by_split.values()):
        return ()
    bins = {}
    for branch in branches:
        text = branch.get("value", "")
        if (bound := parse_comparison(text)) and KEY_BY_SIGN[bound.sign] not in branch.attrib:
            del branch.attrib["value"]
            branch.set(KEY_BY_SIGN[bound.sign], format_number(bound.threshold))
            bins[text] = bound.innermost
    return tuple(bins.items())
