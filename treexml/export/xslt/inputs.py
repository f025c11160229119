"""What templates/inputs.xsl needs to find a record's values, read them and compare them."""

import math
from decimal import ROUND_FLOOR, Context, Decimal
from string import ascii_lowercase

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.document.names import escape_name, escape_value, fits_xml
from treexml.document.parse import Element
from treexml.export.reading import kind_of, missing_words, named_numbers
from treexml.export.spellings import loose_spellings, missing_labels, missing_numbers
from treexml.tree import ThresholdSplit, Tree

_RUN = 15  # The digits that any processor reads exactly. A key has two such runs.
_MAGNITUDE_OF_ONE = 1001  # Keeps the magnitude of every double above 0.
_EXACT = Context(prec=2000)
_DIGITS = "".join(filter(str.isdecimal, map(chr, range(0x10000))))  # Of all scripts.


def add_text(parent: Element, tag: str, text: str, **fields: str) -> None:
    """Java would take braces in an XML attribute for an expression, so users' text is content."""
    etree.SubElement(parent, tag, fields).text = text if fits_xml(text) else escape_value(text)


def declare_attributes(model: Element, tree: Tree) -> None:
    """Those that the tree does not test have just a name, and no id."""
    model.set("digits", _DIGITS)
    tested = set(tree.tested)
    for index, attribute in enumerate(tree.attributes):
        element = etree.SubElement(model, "attribute", tag=escape_name(attribute.name))
        add_text(element, "name", f"={attribute.name}")
        if index in tested:
            element.attrib.update({"id": str(index), "kind": kind_of(attribute).value})
            _declare_readings(element, attribute)
    # XPath 1.0 has no lower-case function, so it is given the letters that matter.
    letters = set(ascii_lowercase + "".join(map(str, model.itertext())).lower())
    cased = "".join(sorted(c for c in letters if len(c.upper()) == 1 and c.upper() != c))
    model.attrib.update({"lower": cased, "upper": cased.upper()})


def _declare_readings(element: Element, attribute: Attribute) -> None:
    """What a text means is a label's code, a number's key, or nothing if it is missing."""
    words: dict[str, str] = {}
    numbers: dict[float, str] = {}
    if attribute.is_coded:
        for code, value in enumerate(attribute.values):
            add_text(element, "value", f"={value}", means=str(code))
        for mark in missing_labels(attribute):
            add_text(element, "mark", mark)
        spellings = loose_spellings(attribute)
        words = {word.lower(): str(code) for word, code in spellings.words.items()}
        numbers = {number: str(code) for number, code in spellings.numbers.items()}
    else:
        words = {word: _key(Decimal(repr(n))) for word, n in named_numbers(attribute).items()}
    words |= dict.fromkeys(missing_words(attribute), "")
    numbers |= dict.fromkeys(missing_numbers(attribute), "")
    for word, meaning in words.items():
        add_text(element, "word", word, means=meaning)
    for number, meaning in numbers.items():
        etree.SubElement(element, "number", key=_key(Decimal(repr(number))), means=meaning)


def limit_key(attribute: Attribute, split: ThresholdSplit) -> str:
    """The key of the highest value that takes the low branch."""
    if attribute.kind == "date":
        microseconds = round(Decimal(split.threshold) * 1000)
        if split.branch(microseconds / 1000) != 0:
            microseconds -= 1
        return "{} {} 0".format(*divmod(microseconds, 10**6))
    # A decimal is read as a double up to halfway to the next one; a tie goes to the even.
    low = split.highest_low
    gap = min(math.nextafter(low, math.inf) - low, math.ulp(low))
    halfway = _EXACT.add(Decimal(low), _EXACT.divide(Decimal(gap), 2))
    context = Context(prec=2 * _RUN, rounding=ROUND_FLOOR)
    highest = context.plus(halfway)
    return _key(highest if float(highest) <= low else context.next_minus(highest))


def _key(number: Decimal) -> str:
    """Three whole numbers that sort as the decimal does, and that any processor reads exactly."""
    if not number:
        return "0 0 0"
    digits = "".join(map(str, number.as_tuple().digits)).ljust(2 * _RUN, "0")
    parts = (str(_MAGNITUDE_OF_ONE + number.adjusted()), digits[:_RUN], digits[_RUN:])
    sign = "-" if number < 0 else ""
    return " ".join(sign + part for part in parts)
