"""Derived fields that parse a record's text, using only the functions that all engines have.

The rules are those of `export.parsing`. The regular expressions avoid character sets, for the
reason that `elements.constant` gives.
"""

from collections.abc import Iterable
from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.document.parse import Element
from treexml.export.parsing import (
    InputKind,
    input_kind,
    loose_spellings,
    missing_labels,
    missing_numbers,
    missing_words,
    named_numbers,
)
from treexml.export.pmml.elements import (
    DerivedFields,
    Operand,
    apply,
    constant,
    extension,
    look_up,
    matches,
    total,
    weighted_sum,
)

_ISO_TIME = (
    r"^(\d{4})-(\d\d)-(\d\d)(?:(?:t| )(\d\d):(\d\d)(?::(\d\d)(?:(?:\.|,)(\d{1,6})\d*)?)?)?"
    r" ?(?:z|(\+|-)(\d\d):?(\d\d)?)?$"
)
# The replacement that extracts each component from _ISO_TIME. Each gives a number even if its group
# is empty: the sign, for example, becomes -1, +1 or 1.
_DATE_COMPONENTS = {
    "year": "$1",
    "month": "$2",
    "day": "$3",
    "hour": "0$4",
    "minute": "0$5",
    "second": "0$6",
    "fraction": "0.$70",
    "sign": "$81",
    "zone hour": "0$9",
    "zone minute": "0$10",
}
_DAYS_BEFORE_1970 = 719_468  # Counted from 1 March of the year 0.

_DIGIT = r"\p{Nd}"
_NUMBER = r"^(?:\+|-)?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e(?:\+|-)?\d+)?|inf|infinity)$"
_TIME = r"^((?:0|1)?\d|2(?:0|1|2|3)):((?!6|7|8|9)\d\d)(?::((?!6|7|8|9)\d\d))?$"
# An engine hands a double over as text too, such as 1.234 or 1345.0. So an ambiguous text can be
# refused only if no double is written that way.
_AMBIGUOUS = {InputKind.DECIMAL_COMMA: r"^(?:\+|-)?(?!0)\d{1,3}\.\d\d0$", InputKind.CLOCK: r"^\d+$"}


class InputField(NamedTuple):
    """The fields and expressions that result from parsing one column."""

    value: str  # A field: a number or missing, or else a label's code from 1, with 0 for none.
    is_exact: Operand  # Nonzero if a TreeModel can test the value.
    is_unreadable: Operand  # 1 for text that has a digit but cannot be parsed, and else 0.


def parse_input(index: int, attribute: Attribute, fields: DerivedFields) -> InputField:
    """Add the derived fields that parse the column of the attribute at `index`."""
    lowered = apply("lowercase", apply("trimBlanks", attribute.name))
    text = fields.add(f"text{index}", _if_known(attribute.name, lowered), is_text=True)
    if attribute.is_coded:
        return _parse_label(index, attribute, text, fields)
    return _parse_measure(index, attribute, text, fields)


def _parse_label(index: int, attribute: Attribute, text: str, fields: DerivedFields) -> InputField:
    """Match a label exactly or, failing that, loosely. `text` is the trimmed, lower-case cell."""
    codes = ((label, code + 1) for code, label in enumerate(attribute.values))
    exact = fields.add(f"exact{index}", look_up(attribute.name, codes))
    spellings, marks = loose_spellings(attribute), missing_words(attribute)
    words = {word.lower(): code + 1 for word, code in spellings.words.items()}
    words |= dict.fromkeys(marks, 0)
    loose = look_up(text, words.items())
    has_numeric_labels = input_kind(attribute) is InputKind.NUMERIC_LABEL
    is_unreadable: Operand = 0
    if spellings.numbers or has_numeric_labels:
        number = fields.add(f"plain{index}", _standard_number(text, InputKind.NUMBER))
        by_number = total(
            apply("if", apply("equal", number, value), code + 1, 0)
            for value, code in spellings.numbers.items()
        )
        loose = apply("max", loose, apply("if", apply("isMissing", number), 0, by_number))
        if has_numeric_labels:
            is_unreadable = apply("if", _equals(exact, 0), _is_unreadable(text, number, words), 0)
    if exact_marks := missing_labels(attribute):
        trimmed = _if_known(attribute.name, apply("trimBlanks", attribute.name))
        is_mark = _is_among(fields.add(f"trimmed{index}", trimmed, is_text=True), exact_marks)
        loose = apply("if", _equals(is_mark, 0), loose, 0)
    code = apply("if", _equals(exact, 0), loose, exact)
    return InputField(fields.add(f"code{index}", code), exact, is_unreadable)


def _parse_measure(
    index: int, attribute: Attribute, text: str, fields: DerivedFields
) -> InputField:
    """Parse a number, date or time, and apply the missing-value marks and named numbers."""
    kind, marks, named = input_kind(attribute), missing_words(attribute), named_numbers(attribute)
    if kind is InputKind.DATE:
        name, value = f"{attribute.name} in ms since 1970", _parse_date(index, text, fields)
    else:
        name, value = f"{attribute.name} as a number", _standard_number(text, kind)
    if kind in (InputKind.CLOCK, InputKind.DURATION):
        number = fields.add(f"number{index}", value)
        is_time = _equals(matches(text, _TIME), 1)
        value = apply("if", is_time, _parse_time(index, text, fields), number)
    parsed = fields.add(f"plain{index}", value)

    kept: Operand = parsed
    if numbers := missing_numbers(attribute):
        kept = _if_known(parsed, apply("if", apply("isNotIn", parsed, *numbers), parsed))
    if named:
        kept = apply("if", _equals(_is_among(text, named), 1), look_up(text, named.items()), kept)
    if marks:
        kept = apply("if", _equals(_is_among(text, marks), 0), kept)
    field = fields.add(name, kept, extension("column", attribute.name))
    is_known = apply("if", apply("isMissing", field), 0, 1)
    return InputField(field, is_known, _is_unreadable(text, parsed, [*marks, *named]))


def _standard_number(text: str, kind: InputKind) -> Element:
    """Build an expression for the text if it is a standard number, and else missing."""
    is_standard = matches(text, _NUMBER)
    if kind in _AMBIGUOUS:
        is_standard = apply("-", is_standard, matches(text, _AMBIGUOUS[kind]))
    return apply(
        "if", _equals(is_standard, 1), apply("replace", text, constant("inf.*"), constant("1e999"))
    )


def _parse_time(index: int, text: str, fields: DerivedFields) -> Element:
    """Parse a time such as 13:45 or 13:45:30 into seconds."""

    def extract(group: int) -> str:
        digits = apply("replace", text, constant(_TIME), constant(f"0${group}"))
        return fields.add(
            f"time{index}.{group}", apply("if", _equals(matches(text, _TIME), 1), digits)
        )

    return weighted_sum((extract(1), 3600), (extract(2), 60), (extract(3), 1))


def _parse_date(index: int, text: str, fields: DerivedFields) -> Element:
    """Parse the ISO 8601 date in the lower-case field `text` into milliseconds since 1970.

    The result is missing unless the date exists. This is done by arithmetic because pypmml has no
    dates, and PMML's own have no time zone.
    """
    is_iso = fields.add(f"is iso{index}", matches(text, _ISO_TIME))

    def extract(name: str) -> str:
        digits = apply("replace", text, constant(_ISO_TIME), constant(_DATE_COMPONENTS[name]))
        return fields.add(
            f"{name}{index}", apply("if", apply("equal", is_iso, 1), digits, constant("0"))
        )

    year, month, day, hour, minute, second, fraction, sign, zone_hour, zone_minute = map(
        extract, _DATE_COMPONENTS
    )
    start = _first_day(f"this month{index}", weighted_sum((year, 12), (month, 1), (-3, 1)), fields)
    end = _first_day(f"next month{index}", weighted_sum((year, 12), (month, 1), (-2, 1)), fields)
    is_real = apply(
        "and",
        apply("isIn", month, *range(1, 13)),
        apply("greaterThan", day, 0),
        apply("lessOrEqual", day, apply("-", end, start)),
        apply("lessThan", apply("max", hour, zone_hour), 24),
        apply("lessThan", apply("max", minute, second), 60),
    )
    days = weighted_sum((start, 1), (day, 1), (-1, 1))
    zone = apply("*", sign, weighted_sum((zone_hour, 60), (zone_minute, 1)))
    seconds = weighted_sum((days, 86400), (hour, 3600), (minute, 60), (zone, -60), (second, 1))
    microseconds = weighted_sum((seconds, 1e6), (apply("round", apply("*", fraction, 1e6)), 1))
    return apply("if", is_real, apply("/", microseconds, 1000))


def _first_day(name: str, months_since_march: Element, fields: DerivedFields) -> str:
    """Add a field for the days from 1970 to the first day of a month.

    The months are counted from March of the year 0, which puts the leap day at the end of a year.
    """
    months = fields.add(f"{name} months", months_since_march)
    years = fields.add(f"{name} years", _quotient(months, 12))
    # From March on, every five months have 153 days.
    days_this_year = _quotient(weighted_sum((months, 153), (years, -12 * 153), (2, 1)), 5)
    days = weighted_sum(
        (years, 365),
        (_quotient(years, 4), 1),
        (_quotient(years, 100), -1),
        (_quotient(years, 400), 1),
        (days_this_year, 1),
        (_DAYS_BEFORE_1970, -1),
    )
    return fields.add(name, days)


def _quotient(dividend: Operand, divisor: int) -> Element:
    return apply("floor", apply("/", dividend, divisor))


def _is_unreadable(text: str, parsed: str, known_texts: Iterable[str]) -> Element:
    """Build an expression that is 1 for text with a digit that is neither parsed nor known."""
    is_other = apply("and", apply("isMissing", parsed), _equals(_is_among(text, known_texts), 0))
    return apply("if", is_other, matches(text, _DIGIT), 0)


def _is_among(field: str, texts: Iterable[str]) -> Element:
    return look_up(field, dict.fromkeys(texts, 1).items())


def _equals(number: Operand, wanted: int) -> Element:
    return apply("equal", number, wanted)


def _if_known(field: str, value: Element) -> Element:
    return apply("if", apply("isNotMissing", field), value)
