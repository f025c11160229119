"""The XSLT export: an XSLT 1.0 stylesheet that scores the records of an XML file.

The stylesheet is fixed: templates/classify.xsl walks the tree, and templates/inputs.xsl parses
values. This module writes the tree as data for them, because a template for each branch would
exceed Java's limit on the XPath operators in a stylesheet.

XSLT 1.0 has no arrays, so an answer is a vector of numbers from 0 to 1 in fixed-width text.
Processors round long decimals differently, so numbers are compared by their sort keys.
"""

import math
from collections.abc import Mapping
from decimal import ROUND_FLOOR, Context, Decimal
from itertools import chain
from string import ascii_lowercase

import numpy as np
from lxml import etree

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.notation import format_number
from treexml.document.parse import Element
from treexml.document.syntax import escape_name, escape_value, fits_xml
from treexml.export import template
from treexml.export.parsing import Input, InputKind, cased_letters, find_inputs, named_numbers
from treexml.tree import Classes, Known, Subset, ThresholdSplit, Tree

_NAMESPACE = "urn:treexml:xslt"

_GROUP_DIGITS = 15  # The digits that any processor reads exactly. A sort key has two such groups.
_EXPONENT_BIAS = 1001  # Added to a decimal exponent, so that it is positive for every double.
# A sort key rounded to one integer, by which the stylesheet tells that two numbers almost agree.
_ROUGH_STEP, _ROUGH_PER_EXPONENT = 1000, 9 * 10**11
_EXACT = Context(prec=2000)  # Enough digits for any double in full.
# The code points that have digits, or characters that `predict` rewrites.
_SCRIPTS = (range(0x3400), range(0xA000, 0xAC00), range(0xF900, 0x20000), range(0x2F800, 0x2FA20))
_DIGITS = "".join(filter(str.isdecimal, map(chr, chain(*_SCRIPTS))))

_DECIMALS = 15  # The decimal places of each number in an answer vector.
_SLOT_WIDTH = len("0. ") + _DECIMALS  # The characters that such a number takes, with its space.
_DIGITS_OF_SPAN = 12  # The digits that are still right after blending some thousand leaves.
_DIGITS_OF_DOUBLE = 17


def render(tree: Tree) -> str:
    model = etree.Element(f"{{{_NAMESPACE}}}model", nsmap={"t": _NAMESPACE})
    if tree.about.note:
        _add_text(model, "note", tree.about.note)
    vectors = _declare_outcome(model, tree)
    inputs = find_inputs(tree)
    _declare_attributes(model, tree, inputs)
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
        # The template leaves out the code that this model has no use for.
        kinds={column.kind for column in inputs.values()},
        uses=lambda path: bool(model.xpath(path)),
    )


def _describe_split(element: Element, tree: Tree, node: int) -> None:
    """Add a node's tested attribute, threshold and branches to its element."""
    split = tree.splits[node]
    element.set("attribute", str(split.attribute))
    if isinstance(split, ThresholdSplit):
        element.set("limit", _threshold_key(tree.attributes[split.attribute], split))
    for child in tree.children[node]:
        condition = tree.conditions[child]
        branch = etree.SubElement(element, "branch", to=str(child))
        if isinstance(condition, Subset):
            branch.set("test", f" {' '.join(map(str, condition.values))} ")
        elif not isinstance(condition, Known):
            branch.set("test", " low " if condition.upper else " high ")
        elif condition.is_known:
            branch.set("if-known", "yes")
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
        vectors = _declare_classes(model, tree.outcome, tree)
    else:
        vectors = _declare_number(model, tree.answers)
    for slot in range(vectors.shape[1]):
        etree.SubElement(model, "slot", at=_slot_position(slot))
    return vectors


def _declare_classes(model: Element, outcome: Classes, tree: Tree) -> Array:
    """Declare the classes. The one with the highest merit wins.

    The merit is the class's votes or, with costs, its negated expected cost. It has further slots
    unless it equals the probability.
    """
    merits, tie = tree.votes, outcome.tie
    if outcome.costs is not None:
        merits, _, span = _normalise(-(merits @ outcome.costs))
        tie /= span
    vectors = tree.answers if merits is tree.answers else np.hstack([tree.answers, merits])
    first_merit = vectors.shape[1] - outcome.n_outputs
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


def _declare_attributes(model: Element, tree: Tree, inputs: Mapping[int, Input]) -> None:
    """Declare the attributes. One that the tree does not test gets only a name, and no id."""
    for index, attribute in enumerate(tree.attributes):
        element = etree.SubElement(model, "attribute", tag=escape_name(attribute.name))
        _add_text(element, "name", f"={attribute.name}")
        if column := inputs.get(index):
            element.attrib.update({"id": str(index), "kind": column.kind.value})
            _declare_notation(element, column)
            _declare_spellings(element, column)
    # XPath 1.0 has no lower-case function and no sets of characters, so these are listed.
    letters = cased_letters(ascii_lowercase + "".join(map(str, model.itertext())).lower())
    doubtful = {c for column in inputs.values() for c in column.doubtful_characters(_SCRIPTS)}
    model.attrib.update({"lower": letters, "upper": letters.upper(), "digits": _DIGITS})
    model.set("doubtful", "".join(filter(fits_xml, sorted(doubtful))))


def _declare_notation(element: Element, column: Input) -> None:
    """Declare what may stand in a number besides its digits."""
    if column.has_grouping:
        element.set("grouping", "yes")
    if unit := column.unit:
        may_lead = {"may-lead": "yes"} if unit.may_lead else {}
        _add_text(element, "unit", unit.text, exponent=unit.exponent, **may_lead)


def _declare_spellings(element: Element, column: Input) -> None:
    """Declare the texts and numbers that have a special meaning in a column.

    The meaning is a label's code, a number's sort key, or "" for a missing value.
    """
    attribute = column.attribute
    codes = {value: code for code, value in enumerate(attribute.values)} | column.aliases
    for value, code in codes.items():
        _add_text(element, "value", f"={value}", means=str(code))
    for mark in column.missing_texts:
        _add_text(element, "mark", mark)
    words = {word: str(code) for word, code in column.words.items()}
    if not attribute.is_coded:
        words = {word: _sort_key(Decimal(repr(n))) for word, n in named_numbers(attribute).items()}
    for word, meaning in (words | dict.fromkeys(column.missing_words, "")).items():
        _add_text(element, "word", word, means=meaning)
    numbers = {number: str(code) for number, code in column.numbers.items()}
    for number, meaning in (numbers | dict.fromkeys(column.missing_values, "")).items():
        if column.kind is InputKind.DATE:
            etree.SubElement(element, "number", key=_date_key(round(number * 1000)), means=meaning)
            continue
        key = _sort_key(Decimal(repr(number)))
        exponent, digits, _ = map(int, key.split())
        rough = str(exponent * _ROUGH_PER_EXPONENT + round(digits / _ROUGH_STEP))
        etree.SubElement(element, "number", key=key, rough=rough, means=meaning)


def _date_key(microseconds: int) -> str:
    return "{} {:06} 0".format(*divmod(microseconds, 10**6))


def _threshold_key(attribute: Attribute, split: ThresholdSplit) -> str:
    """Return the sort key of the highest value that takes the low branch."""
    if attribute.kind == "date":
        microseconds = round(Decimal(split.threshold) * 1000)
        if split.branch(microseconds / 1000) != 0:
            microseconds -= 1
        return _date_key(microseconds)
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
    groups = (
        str(_EXPONENT_BIAS + number.adjusted()),
        digits[:_GROUP_DIGITS],
        digits[_GROUP_DIGITS:],
    )
    sign = "-" if number < 0 else ""
    return " ".join(sign + group for group in groups)
