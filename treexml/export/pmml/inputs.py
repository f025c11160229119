"""Derived fields that parse a record's text, using only the functions that all engines have.

The rules are those of `export.parsing`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from treexml.export.parsing import DURATION, DURATION_LETTERS, Input, InputKind, named_numbers
from treexml.export.pmml.elements import (
    DerivedFields,
    Element,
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
    r"^(\d{4})-(\d\d)-(\d\d)(?:[t ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d*)?)?"
    r" ?(?:z|([+-])(\d\d):?(\d\d)?)?)?$"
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

_ODD_SPACE = r"(?! )[\p{Z}\x85]"  # An engine may not trim it from a word such as "true".
_NUMBER = r"^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)$"
_TIME = r"^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$"
_DURATION_GROUPS = (1, 2, 3, 5)  # The groups of DURATION with the days, hours, minutes and seconds.
# The numbers that are refused as ambiguous. As a time of day all are, since an engine hands over
# the double 1345 and the text "1345.0" alike.
_AMBIGUOUS = {
    InputKind.DECIMAL_COMMA: r"^[+-]?[1-9]\d{0,2}\.\d{3}(?:e.*)?$",
    InputKind.CLOCK: ".",
}
# The texts that may be a label in another notation.
_OTHER_NOTATIONS = {
    InputKind.NUMERIC_LABEL: rf"^(?!{_NUMBER})(?!.*[a-df-z]).*\d",
    InputKind.FORMATTED_LABEL: r"\d",
}
_NO_LABEL, _UNSEEN = 0, -1


class InputField(NamedTuple):
    """The fields and expressions that result from parsing one column."""

    value: str  # A field: a number or missing; or a label's code from 1, _NO_LABEL or _UNSEEN.
    is_exact: Operand  # Nonzero if a TreeModel can test the value.
    is_unreadable: Operand  # 1 for a text that the export must refuse, and else 0.
    # For a known split, a field that is 1 if there is a value, 0 if not, and missing if refused.
    is_known: str = ""


def parse_input(index: int, column: Input, fields: DerivedFields) -> InputField:
    """Add the derived fields that parse the column of the attribute at `index`."""
    name, is_coded = column.attribute.name, column.attribute.is_coded
    lowered = apply("lowercase", apply("trimBlanks", name))
    text = fields.add(f"text{index}", _if_known(name, lowered), is_text=True)
    parsed = (_parse_label if is_coded else _parse_measure)(index, column, text, fields)
    if not column.is_asked_if_known:
        return parsed
    is_unreadable = fields.add(f"unreadable{index}", parsed.is_unreadable)
    is_missing = _equals(parsed.value, _NO_LABEL) if is_coded else apply("isMissing", parsed.value)
    flag = apply("if", _equals(is_unreadable, 0), apply("if", is_missing, 0, 1))
    is_known = fields.add(f"{name} is known", flag, extension("known", name))
    return parsed._replace(is_unreadable=is_unreadable, is_known=is_known)


def _parse_label(index: int, column: Input, text: str, fields: DerivedFields) -> InputField:
    """Match a label exactly or, failing that, loosely. `text` is the trimmed, lower-case cell."""
    name = column.attribute.name
    codes = [(label, code + 1) for code, label in enumerate(column.attribute.values)]
    exact = fields.add(f"exact{index}", look_up(name, codes))

    # Each way of matching gives a code, 0 for no match, or `blank` for a text that means "missing".
    blank = len(codes) + 1
    words = {word: code + 1 for word, code in column.words.items()}
    matched = [look_up(text, (words | dict.fromkeys(column.missing_words, blank)).items())]
    if column.aliases:
        matched.append(look_up(name, [(alias, code + 1) for alias, code in column.aliases.items()]))
    numbers = {number: code + 1 for number, code in column.numbers.items()}
    if numbers := numbers | dict.fromkeys(column.missing_values, blank):
        number = fields.add(f"plain{index}", _standard_number(text, InputKind.NUMBER))
        by_number = total(apply("if", _equals(number, n), code, 0) for n, code in numbers.items())
        matched.append(apply("if", apply("isMissing", number), 0, by_number))
    if column.missing_texts:
        trimmed = _if_known(name, apply("trimBlanks", name))
        trimmed_field = fields.add(f"trimmed{index}", trimmed, is_text=True)
        matched.append(look_up(trimmed_field, dict.fromkeys(column.missing_texts, blank).items()))
    if_absent = apply("if", apply("isMissing", name), blank, 0)
    loose = fields.add(f"loose{index}", apply("max", if_absent, *matched))
    by_loose = apply(
        "if", _equals(loose, 0), _UNSEEN, apply("if", _equals(loose, blank), _NO_LABEL, loose)
    )
    code = fields.add(f"code{index}", apply("if", _equals(exact, 0), by_loose, exact))

    doubtful = _other_characters(column)
    if column.kind in _OTHER_NOTATIONS:
        doubtful += f"|{_OTHER_NOTATIONS[column.kind]}"
    return InputField(code, exact, apply("if", _equals(code, _UNSEEN), matches(text, doubtful), 0))


def _other_characters(column: Input) -> str:
    """Write a pattern for a character that may hide a label or bin in another Unicode form."""
    ranges = "".join(rf"\u{codes[0]:04x}-\u{codes[-1]:04x}" for codes in column.plain_ranges())
    return f"[^{ranges}]"


def _parse_measure(index: int, column: Input, text: str, fields: DerivedFields) -> InputField:
    """Parse a number, date or time, and apply the missing-value marks and named numbers."""
    attribute, kind, marks = column.attribute, column.kind, column.missing_words
    if kind is InputKind.DATE:
        name, value = f"{attribute.name} in ms since 1970", _parse_date(index, text, fields)
    else:
        name = f"{attribute.name} as a number"
        value = _standard_number(_rewrite(index, column, fields) or text, kind)
    parsed = fields.add(f"plain{index}", value)

    kept: Operand = parsed
    is_parsed = apply("isNotMissing", parsed)
    if column.missing_values:
        kept = _if_known(
            parsed, apply("if", apply("isNotIn", parsed, *column.missing_values), parsed)
        )
    if attribute.measure == "time":
        time = fields.add(f"time{index}", _parse_time(index, text, kind, fields))
        kept = apply("if", apply("isMissing", time), kept, time)
        is_parsed = apply("or", is_parsed, apply("isNotMissing", time))
    if named := named_numbers(attribute):
        kept = apply("if", _equals(_is_among(text, named), 1), look_up(text, named.items()), kept)
    if marks:
        kept = apply("if", _equals(_is_among(text, marks), 0), kept)
    field = fields.add(name, kept, extension("column", attribute.name))

    is_read = apply("or", is_parsed, _equals(_is_among(text, [*marks, *named]), 1))
    # Any other text is a word, and so missing, unless it has a digit or may be a bin.
    doubtful = rf"\p{{Nd}}|{_other_characters(column) if attribute.bins else _ODD_SPACE}"
    is_unreadable = apply("if", is_read, 0, matches(text, doubtful))
    return InputField(field, apply("if", apply("isMissing", field), 0, 1), is_unreadable)


def _rewrite(index: int, column: Input, fields: DerivedFields) -> str | None:
    """Add a field for the cell in lower case, without its unit and grouping, if it may have any."""
    if not column.rewrites:
        return None
    text = apply("trimBlanks", column.attribute.name)
    for pattern, replacement in column.rewrites:
        text = apply("replace", text, constant(pattern), constant(replacement))
    lowered = _if_known(column.attribute.name, apply("lowercase", text))
    return fields.add(f"rewritten{index}", lowered, is_text=True)


def _standard_number(text: str, kind: InputKind) -> Element:
    """Build an expression for the text if it is a standard number, and else missing."""
    is_standard = matches(text, _NUMBER)
    if kind in _AMBIGUOUS:
        is_standard = apply("-", is_standard, matches(text, _AMBIGUOUS[kind]))
    return apply(
        "if", _equals(is_standard, 1), apply("replace", text, constant("inf.*"), constant("1e999"))
    )


def _parse_time(index: int, text: str, kind: InputKind, fields: DerivedFields) -> Element:
    """Parse 13:45, 13:45:30 or, as a duration, 2h 50m into seconds. Any other text is missing."""

    def add_up(
        name: str, pattern: str, seconds_by_group: dict[int, int], *otherwise: Element
    ) -> Element:
        fits = fields.add(f"is {name}{index}", matches(text, pattern))
        terms = []
        for group, seconds in seconds_by_group.items():
            count = apply("replace", text, constant(pattern), constant(f"0${group}"))
            digits = apply("replace", count, constant(r"\D.*"), constant("e0"))
            field = fields.add(f"{name}{index}.{group}", apply("if", _equals(fits, 1), digits))
            terms.append((field, seconds))
        return apply("if", _equals(fits, 1), weighted_sum(*terms), *otherwise)

    durations = []
    if kind is InputKind.DURATION:
        by_group = dict(zip(_DURATION_GROUPS, DURATION_LETTERS.values(), strict=True))
        durations.append(add_up("duration", f"(?=.){DURATION}", by_group))
    return add_up("clock", _TIME, {1: 3600, 2: 60, 3: 1}, *durations)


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
        apply("greaterThan", apply("min", year, day), 0),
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


def _is_among(field: str, texts: Iterable[str]) -> Element:
    return look_up(field, dict.fromkeys(texts, 1).items())


def _equals(number: Operand, wanted: float) -> Element:
    return apply("equal", number, wanted)


def _if_known(field: str, value: Element) -> Element:
    return apply("if", apply("isNotMissing", field), value)
