"""Reading a record's labels and times, with the functions that all the engines have."""

from collections.abc import Iterable

from treexml.data.attribute import Attribute
from treexml.data.notation.canonical import format_number
from treexml.document.parse import Element
from treexml.export.pmml.elements import make
from treexml.export.pmml.expressions import Fields, Operand, apply, constant, total
from treexml.export.spellings import loose_spellings

# Without brackets, because pypmml keeps only what follows the last ] of a Constant.
_ISO_TIME = (
    r"^\s*(\d{4})-(\d\d)-(\d\d)(?:(?:T| )(\d\d):(\d\d)(?::(\d\d)(?:(?:\.|,)(\d{1,6})\d*)?)?)?"
    r" ?(?:Z|(\+|-)(\d\d):?(\d\d)?)?\s*$"
)
_TIME_PARTS = {
    **{"year": "$1", "month": "$2", "day": "$3", "hour": "0$4", "minute": "0$5", "second": "0$6"},
    **{"fraction": "0.$70", "sign": "$81", "zone hour": "0$9", "zone minute": "0$10"},
}


def _code(field: str, codes: Iterable[tuple[str, int]]) -> Element:
    """1 more than the code of a field's text, or 0. An engine may trim a Constant, but not this."""
    tests = ((make("NormDiscrete", field=field, value=v, mapMissingTo="0"), c) for v, c in codes)
    return total(apply("*", test, code + 1) for test, code in tests)


def exact_code(attribute: Attribute) -> Element:
    return _code(attribute.name, ((value, code) for code, value in enumerate(attribute.values)))


def loose_code(index: int, attribute: Attribute, fields: Fields) -> str:
    name, loose = attribute.name, loose_spellings(attribute)
    exact = fields.add(f"exact{index}", exact_code(attribute))
    lowered = apply(
        "if", apply("isNotMissing", name), apply("lowercase", apply("trimBlanks", name))
    )
    folded = fields.add(f"folded{index}", lowered, is_text=True)
    codes = {word.lower(): code for word, code in loose.words.items()}
    codes |= {spell(n): c for n, c in loose.numbers.items() for spell in (repr, format_number)}
    either = apply("if", apply("greaterThan", exact, 0), exact, _code(folded, codes.items()))
    return fields.add(f"code{index}", either)


def milliseconds(index: int, attribute: Attribute, fields: Fields) -> str:
    """A time since 1970 from its ISO 8601 text. pypmml has no dates, and PMML's have no zone."""
    name = attribute.name
    fits = apply(
        "if",
        apply("isMissing", name),
        0,
        apply("if", apply("matches", name, constant(_ISO_TIME)), 1, 0),
    )
    is_time = fields.add(f"is time{index}", fits)

    def if_time(value: Element, *otherwise: Operand) -> Element:
        return apply("if", apply("equal", is_time, 1), value, *otherwise)

    year, month, day, hour, minute, second, fraction, sign, zone_hour, zone_minute = (
        fields.add(
            f"{part}{index}",
            if_time(apply("replace", name, constant(_ISO_TIME), constant(group)), constant("0")),
        )
        for part, group in _TIME_PARTS.items()
    )

    def whole(dividend: Operand, divisor: int) -> Element:
        return apply("floor", apply("/", dividend, divisor))

    def weighted(*pairs: tuple[Operand, float]) -> Element:
        return total(apply("*", *pair) for pair in pairs)

    # Counting from March puts the leap day last.
    months = fields.add(f"months{index}", weighted((year, 12), (month, 1), (-3, 1)))
    years = fields.add(f"years{index}", whole(months, 12))
    days = weighted(
        *((years, 365), (whole(years, 4), 1), (whole(years, 100), -1), (whole(years, 400), 1)),
        *(
            (whole(weighted((months, 153), (years, -12 * 153), (2, 1)), 5), 1),
            (day, 1),
            (-719469, 1),
        ),
    )
    zone = apply("*", sign, weighted((zone_hour, 60), (zone_minute, 1)))
    seconds = weighted((days, 86400), (hour, 3600), (minute, 60), (zone, -60), (second, 1))
    microseconds = weighted((seconds, 1e6), (apply("round", apply("*", fraction, 1e6)), 1))
    return fields.add(f"{name} in ms since 1970", if_time(apply("/", microseconds, 1000)))
