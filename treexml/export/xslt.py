"""The XSLT export: an XSLT 1.0 stylesheet that scores the records of an XML file.

The stylesheet is fixed: templates/classify.xsl walks the tree, and templates/inputs.xsl parses
values. This module writes the tree as data for them, because a template for each branch would
exceed Java's limit on the XPath operators in a stylesheet.

XSLT 1.0 has no arrays, so an answer is a vector of numbers from 0 to 1 in fixed-width text.
Processors round long decimals differently, so numbers are compared by their sort keys.
"""

import math
from decimal import ROUND_FLOOR, Context, Decimal
from string import ascii_lowercase

import numpy as np
from lxml import etree

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.notation import format_number
from treexml.document.parse import Element
from treexml.document.syntax import escape_name, escape_value, fits_xml
from treexml.export import template
from treexml.export.parsing import (
    input_kind,
    loose_spellings,
    missing_labels,
    missing_numbers,
    missing_words,
    named_numbers,
)
from treexml.tree import Classes, Subset, ThresholdSplit, Tree

_NAMESPACE = "urn:treexml:xslt"

_GROUP_DIGITS = 15  # The digits that any processor reads exactly. A sort key has two such groups.
_EXPONENT_BIAS = 1001  # Added to a decimal exponent, so that it is positive for every double.
_EXACT = Context(prec=2000)  # Enough digits for any double in full.
_DIGITS = "".join(filter(str.isdecimal, map(chr, range(0x10000))))  # In all scripts.

_DECIMALS = 15  # The decimal places of each number in an answer vector.
_SLOT_WIDTH = len("0. ") + _DECIMALS  # The characters that such a number takes, with its space.
_DIGITS_OF_SPAN = 12  # The digits that are still right after blending some thousand leaves.
_DIGITS_OF_DOUBLE = 17


def render(tree: Tree) -> str:
    model = etree.Element(f"{{{_NAMESPACE}}}model", nsmap={"t": _NAMESPACE})
    if tree.about.note:
        _add_text(model, "note", tree.about.note)
    vectors = _declare_outcome(model, tree)
    _declare_attributes(model, tree)
    for node in range(len(tree)):
        element = etree.SubElement(
            model, "node", id=str(node), share=format_number(tree.shares[node])
        )
        if node in tree.notes:
            _add_text(element, "note", tree.notes[node])
        if node in tree.splits:
            _describe_split(element, tree, node)
        if node not in tree.splits or tree.stops_at(node):
            element.set("decision", format_number(tree.decisions[node]))
            element.set("vector", " ".join(f"{number:.{_DECIMALS}f}" for number in vectors[node]))
    etree.indent(model, level=1)
    return template.render(
        "classify.xsl",
        model=etree.tostring(model, encoding="unicode"),
        classes=tree.classes,
        inputs=template.read("inputs.xsl").strip(),
    )


def _describe_split(element: Element, tree: Tree, node: int) -> None:
    """Add a node's tested attribute, threshold and branches to its element."""
    split = tree.splits[node]
    element.set("attribute", str(split.attribute))
    if isinstance(split, ThresholdSplit):
        element.set("limit", _threshold_key(tree.attributes[split.attribute], split))
    for child in tree.children[node]:
        condition = tree.conditions[child]
        if isinstance(condition, Subset):
            test = " ".join(map(str, condition.values))
        else:
            test = "low" if condition.upper else "high"
        branch = etree.SubElement(element, "branch", to=str(child), test=f" {test} ")
        if tree.shares[child] > 0:
            branch.set("if-missing", "yes")


def _add_text(parent: Element, tag: str, text: str, **attributes: str) -> None:
    """Add an element that holds a user's text.

    The text must be content, because Java would take braces in an XML attribute for an expression.
    """
    etree.SubElement(parent, tag, attributes).text = text if fits_xml(text) else escape_value(text)


def _declare_outcome(model: Element, tree: Tree) -> Array:
    """Declare what each slot of an answer vector means, and return the vectors (nodes x slots)."""
    if isinstance(tree.outcome, Classes):
        vectors = _declare_classes(model, tree.outcome, tree.answers)
    else:
        vectors = _declare_number(model, tree.answers)
    for slot in range(vectors.shape[1]):
        etree.SubElement(model, "slot", at=_slot_position(slot))
    return vectors


def _declare_classes(model: Element, outcome: Classes, answers: Array) -> Array:
    """Declare the classes. The one with the highest merit wins.

    The merit is the probability or, with costs, the negated expected cost in further slots.
    """
    vectors, tie, first_merit = answers, outcome.tie, 0
    if outcome.costs is not None:
        merits, _, span = _normalise(-(answers @ outcome.costs))
        vectors, tie, first_merit = np.hstack([answers, merits]), tie / span, outcome.n_outputs
    model.set("tie", format_number(tie))
    for k, label in enumerate(outcome.labels):
        _add_text(
            model, "class", f"={label}", p=_slot_position(k), merit=_slot_position(first_merit + k)
        )
    return vectors


def _declare_number(model: Element, answers: Array) -> Array:
    """Declare a numeric target's scale and output format.

    Only the distance from the lowest answer is blended, which keeps the cents of a price near 1e9.
    """
    vectors, lowest, span = _normalise(answers)
    largest = float(np.abs(answers).max())
    places = min(
        _decimal_places(span, _DIGITS_OF_SPAN), _decimal_places(largest, _DIGITS_OF_DOUBLE)
    )
    pattern = "0." + "#" * max(places, 1)
    fields = {"lowest": format_number(lowest), "span": format_number(span), "pattern": pattern}
    etree.SubElement(model, "scale", fields)
    return vectors


def _normalise(numbers: Array) -> tuple[Array, float, float]:
    """Scale numbers to the range 0 to 1. Return them with their minimum and their span."""
    lowest = float(numbers.min())
    span = float(numbers.max()) - lowest or abs(lowest) or 1.0
    return (numbers - lowest) / span, lowest, span


def _decimal_places(number: float, digits: int) -> int:
    """Return the decimal places that give a number so many significant digits."""
    return digits - 1 - Decimal(number).adjusted()


def _slot_position(slot: int) -> str:
    """Return where a slot starts in a vector's text, counting from 1 as XPath does."""
    return str(_SLOT_WIDTH * slot + 1)


def _declare_attributes(model: Element, tree: Tree) -> None:
    """Declare the attributes. One that the tree does not test gets only a name, and no id."""
    model.set("digits", _DIGITS)
    tested = set(tree.tested)
    for index, attribute in enumerate(tree.attributes):
        element = etree.SubElement(model, "attribute", tag=escape_name(attribute.name))
        _add_text(element, "name", f"={attribute.name}")
        if index in tested:
            element.attrib.update({"id": str(index), "kind": input_kind(attribute).value})
            _declare_spellings(element, attribute)
    # XPath 1.0 has no lower-case function, so it is given the letters that matter.
    letters = set(ascii_lowercase + "".join(map(str, model.itertext())).lower())
    cased = "".join(sorted(c for c in letters if len(c.upper()) == 1 and c.upper() != c))
    model.attrib.update({"lower": cased, "upper": cased.upper()})


def _declare_spellings(element: Element, attribute: Attribute) -> None:
    """Declare the texts and numbers that have a special meaning in a column.

    The meaning is a label's code, a number's sort key, or "" for a missing value.
    """
    words: dict[str, str] = {}
    numbers: dict[float, str] = {}
    if attribute.is_coded:
        for code, value in enumerate(attribute.values):
            _add_text(element, "value", f"={value}", means=str(code))
        for mark in missing_labels(attribute):
            _add_text(element, "mark", mark)
        spellings = loose_spellings(attribute)
        words = {word.lower(): str(code) for word, code in spellings.words.items()}
        numbers = {number: str(code) for number, code in spellings.numbers.items()}
    else:
        words = {word: _sort_key(Decimal(repr(n))) for word, n in named_numbers(attribute).items()}
    words |= dict.fromkeys(missing_words(attribute), "")
    numbers |= dict.fromkeys(missing_numbers(attribute), "")
    for word, meaning in words.items():
        _add_text(element, "word", word, means=meaning)
    for number, meaning in numbers.items():
        etree.SubElement(element, "number", key=_sort_key(Decimal(repr(number))), means=meaning)


def _threshold_key(attribute: Attribute, split: ThresholdSplit) -> str:
    """Return the sort key of the highest value that takes the low branch."""
    if attribute.kind == "date":
        microseconds = round(Decimal(split.threshold) * 1000)
        if split.branch(microseconds / 1000) != 0:
            microseconds -= 1
        return "{} {} 0".format(*divmod(microseconds, 10**6))
    # A decimal rounds to this double up to halfway to the next one. Exactly halfway, it rounds to
    # the even one of the two.
    low = split.highest_low
    gap = min(math.nextafter(low, math.inf) - low, math.ulp(low))
    halfway = _EXACT.add(Decimal(low), _EXACT.divide(Decimal(gap), 2))
    context = Context(prec=2 * _GROUP_DIGITS, rounding=ROUND_FLOOR)
    highest = context.plus(halfway)
    return _sort_key(highest if float(highest) <= low else context.next_minus(highest))


def _sort_key(number: Decimal) -> str:
    """Encode a decimal as three integers that sort as it does and that XPath reads exactly.

    They are the biased exponent, and two groups of significant digits.
    """
    if not number:
        return "0 0 0"
    digits = "".join(map(str, number.as_tuple().digits)).ljust(2 * _GROUP_DIGITS, "0")
    parts = (
        str(_EXPONENT_BIAS + number.adjusted()),
        digits[:_GROUP_DIGITS],
        digits[_GROUP_DIGITS:],
    )
    sign = "-" if number < 0 else ""
    return " ".join(sign + part for part in parts)
