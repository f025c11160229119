"""Reading a record's values from text, with the functions that all the engines have."""

from collections.abc import Iterable
from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.document.parse import Element
from treexml.export.pmml.dates import read_date
from treexml.export.pmml.elements import extension
from treexml.export.pmml.expressions import (
    Fields,
    Operand,
    apply,
    constant,
    look_up,
    matches,
    total,
    weighted_sum,
)
from treexml.export.reading import Kind, kind_of, missing_words, named_numbers
from treexml.export.spellings import loose_spellings, missing_labels, missing_numbers

_DIGIT = r"\p{Nd}"
_NUMBER = r"^(?:\+|-)?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e(?:\+|-)?\d+)?|inf|infinity)$"
_TIME = r"^((?:0|1)?\d|2(?:0|1|2|3)):((?!6|7|8|9)\d\d)(?::((?!6|7|8|9)\d\d))?$"
# An engine hands a double over as text too, such as 1.234 or 1345.0. So of the texts that are in
# doubt, only those that no double is written as can be refused.
_IN_DOUBT = {Kind.DECIMAL_COMMA: r"^(?:\+|-)?(?!0)\d{1,3}\.\d\d0$", Kind.CLOCK: r"^\d+$"}


class Reading(NamedTuple):
    value: str  # A field: a number or missing; or a label's code, from 1, or else 0.
    is_exact: Operand  # 0 unless a TreeModel can test the value.
    is_unreadable: Operand  # 1 for a figure that means nothing here, or else 0.


def read(index: int, attribute: Attribute, fields: Fields) -> Reading:
    lowered = apply("lowercase", apply("trimBlanks", attribute.name))
    text = fields.add(f"text{index}", _if_known(attribute.name, lowered), is_text=True)
    if attribute.is_coded:
        return _read_label(index, attribute, text, fields)
    return _read_measure(index, attribute, text, fields)


def _read_label(index: int, attribute: Attribute, text: str, fields: Fields) -> Reading:
    codes = ((label, code + 1) for code, label in enumerate(attribute.values))
    exact = fields.add(f"exact{index}", look_up(attribute.name, codes))
    spellings, marks = loose_spellings(attribute), missing_words(attribute)
    words = {word.lower(): code + 1 for word, code in spellings.words.items()}
    words |= dict.fromkeys(marks, 0)
    loose = look_up(text, words.items())
    are_figures = kind_of(attribute) is Kind.FIGURE_LABEL
    is_unreadable: Operand = 0
    if spellings.numbers or are_figures:
        number = fields.add(f"plain{index}", _plain_number(text, Kind.NUMBER))
        by_number = total(
            apply("if", apply("equal", number, spelt), code + 1, 0)
            for spelt, code in spellings.numbers.items()
        )
        loose = apply("max", loose, apply("if", apply("isMissing", number), 0, by_number))
        if are_figures:
            is_unreadable = apply("if", _is(exact, 0), _is_unreadable(text, number, words), 0)
    if exact_marks := missing_labels(attribute):
        trimmed = _if_known(attribute.name, apply("trimBlanks", attribute.name))
        is_mark = _is_among(fields.add(f"trimmed{index}", trimmed, is_text=True), exact_marks)
        loose = apply("if", _is(is_mark, 0), loose, 0)
    code = apply("if", _is(exact, 0), loose, exact)
    return Reading(fields.add(f"code{index}", code), exact, is_unreadable)


def _read_measure(index: int, attribute: Attribute, text: str, fields: Fields) -> Reading:
    kind, marks, named = kind_of(attribute), missing_words(attribute), named_numbers(attribute)
    if kind is Kind.DATE:
        name, value = f"{attribute.name} in ms since 1970", read_date(index, text, fields)
    else:
        name, value = f"{attribute.name} as a number", _plain_number(text, kind)
    if kind in (Kind.CLOCK, Kind.DURATION):
        number = fields.add(f"number{index}", value)
        value = apply("if", _is(matches(text, _TIME), 1), _seconds(index, text, fields), number)
    plain = fields.add(f"plain{index}", value)

    kept: Operand = plain
    if numbers := missing_numbers(attribute):
        kept = _if_known(plain, apply("if", apply("isNotIn", plain, *numbers), plain))
    if named:
        kept = apply("if", _is(_is_among(text, named), 1), look_up(text, named.items()), kept)
    if marks:
        kept = apply("if", _is(_is_among(text, marks), 0), kept)
    field = fields.add(name, kept, extension("column", attribute.name))
    is_known = apply("if", apply("isMissing", field), 0, 1)
    return Reading(field, is_known, _is_unreadable(text, plain, [*marks, *named]))


def _plain_number(text: str, kind: Kind) -> Element:
    """The digits, for a numeric field to read, or missing."""
    is_plain = matches(text, _NUMBER)
    if kind in _IN_DOUBT:
        is_plain = apply("-", is_plain, matches(text, _IN_DOUBT[kind]))
    return apply(
        "if", _is(is_plain, 1), apply("replace", text, constant("inf.*"), constant("1e999"))
    )


def _seconds(index: int, text: str, fields: Fields) -> Element:
    def part(group: int) -> str:
        digits = apply("replace", text, constant(_TIME), constant(f"0${group}"))
        return fields.add(f"time{index}.{group}", apply("if", _is(matches(text, _TIME), 1), digits))

    return weighted_sum((part(1), 3600), (part(2), 60), (part(3), 1))


def _is_unreadable(text: str, plain: str, known_texts: Iterable[str]) -> Element:
    is_other = apply("and", apply("isMissing", plain), _is(_is_among(text, known_texts), 0))
    return apply("if", is_other, matches(text, _DIGIT), 0)


def _is_among(field: str, texts: Iterable[str]) -> Element:
    return look_up(field, dict.fromkeys(texts, 1).items())


def _is(number: Operand, wanted: int) -> Element:
    return apply("equal", number, wanted)


def _if_known(field: str, value: Element) -> Element:
    return apply("if", apply("isNotMissing", field), value)
