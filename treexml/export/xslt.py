"""An XSLT 1.0 stylesheet that classifies records: templates/classify.xsl, with the tree as data.

Templates made from the branches would pass Java's limit on the XPath operators in a stylesheet.
"""

import math
from decimal import ROUND_FLOOR, Context, Decimal

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.document.names import escape_name, escape_value, fits_xml
from treexml.document.parse import Element
from treexml.export import template
from treexml.export.spellings import loose_spellings
from treexml.tree import TIE, Tree

_NAMESPACE = "urn:treexml:xslt"
_KEY_DIGITS = 30
_EXACT = Context(prec=2000)


def render(tree: Tree) -> str:
    model = etree.Element(f"{{{_NAMESPACE}}}model", nsmap={"t": _NAMESPACE})
    model.set("tie", f"{TIE:f}")
    classes = etree.SubElement(model, "classes")
    for k, name in enumerate(tree.classes):
        _add_text(classes, "class", f"={name}", at=str(15 * k + 1))
    for index in tree.tested:
        _declare(model, index, tree.attributes[index])
    for node, children in enumerate(tree.children):
        element = etree.SubElement(model, "node", id=str(node))
        if not children:
            element.set("p", " ".join(f"{p:.12f}" for p in tree.answers[node]))
        for child in children:
            condition = tree.old_conditions[child]
            attribute = tree.attributes[condition.attribute]
            element.set("attribute", str(condition.attribute))
            branch = etree.SubElement(element, "branch", to=str(child))
            branch.set("share", f"{tree.shares[child]:.15f}")
            if condition.operator == "in":
                branch.set("test", f" {' '.join(map(str, condition.values))} ")
            else:
                branch.set("test", f" {condition.operator} ")
                element.set("limit", _limit(attribute, condition.threshold))
    etree.indent(model, level=1)
    return template.fill("classify.xsl", model=etree.tostring(model, encoding="unicode"))


def _add_text(parent: Element, tag: str, text: str, **fields: str) -> None:
    """Java would take braces in an XML attribute for an expression, so users' text is content."""
    etree.SubElement(parent, tag, fields).text = text if fits_xml(text) else escape_value(text)


def _declare(model: Element, index: int, attribute: Attribute) -> None:
    tag = escape_name(attribute.name)
    element = etree.SubElement(model, "attribute", id=str(index), kind=attribute.kind, tag=tag)
    # XPath 1.0 has no lower-case function, so it is given the letters that matter.
    letters = {c for text in (tag, attribute.name, *attribute.values) for c in text.lower()}
    cased = "".join(sorted(c for c in letters if len(c.upper()) == 1 and c.upper() != c))
    element.attrib.update({"lower": cased, "upper": cased.upper()})
    _add_text(element, "name", f"={attribute.name}")
    for code, value in enumerate(attribute.values):
        _add_text(element, "value", f"={value}", code=str(code))
    loose = loose_spellings(attribute)
    for word, code in loose.words.items():
        _add_text(element, "word", word.lower(), code=str(code))
    for number, code in loose.numbers.items():
        etree.SubElement(element, "number", key=_key(Decimal(repr(number))), code=str(code))


def _limit(attribute: Attribute, threshold: float) -> str:
    """The key of the highest value that goes to the ``le`` branch."""
    if attribute.kind == "date":
        microseconds = round(Decimal(threshold) * 1000)
        return "{} {} 0".format(*divmod(microseconds, 10**6))
    # A decimal is read as the threshold up to halfway to the next double; a tie goes to the even.
    gap = min(math.nextafter(threshold, math.inf) - threshold, math.ulp(threshold))
    halfway = _EXACT.add(Decimal(threshold), _EXACT.divide(Decimal(gap), 2))
    context = Context(prec=_KEY_DIGITS, rounding=ROUND_FLOOR)
    highest = context.plus(halfway)
    return _key(highest if float(highest) <= threshold else context.next_minus(highest))


def _key(number: Decimal) -> str:
    """Three whole numbers that sort as the decimal does, and that any processor reads exactly."""
    if not number:
        return "0 0 0"
    digits = "".join(map(str, number.as_tuple().digits)).ljust(_KEY_DIGITS, "0")
    parts = (str(1001 + number.adjusted()), digits[:15], digits[15:])
    return " ".join("-" * (number < 0) + part for part in parts)
