"""An ISO 8601 text as milliseconds since 1970. pypmml has no dates, and PMML's have no zone."""

from treexml.document.parse import Element
from treexml.export.pmml.expressions import Fields, Operand, apply, constant, matches, weighted_sum

_ISO_TIME = (
    r"^(\d{4})-(\d\d)-(\d\d)(?:(?:t| )(\d\d):(\d\d)(?::(\d\d)(?:(?:\.|,)(\d{1,6})\d*)?)?)?"
    r" ?(?:z|(\+|-)(\d\d):?(\d\d)?)?$"
)
# Each is a number even where its group is empty: the sign, for one, becomes -1, +1 or 1.
_PARTS = {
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
_DAYS_BEFORE_1970 = 719_468  # From 1 March of the year 0.


def read_date(index: int, text: str, fields: Fields) -> Element:
    """`text` is a field in lower case. The result is missing unless that is a real date."""
    is_iso = fields.add(f"is iso{index}", matches(text, _ISO_TIME))

    def part(name: str) -> str:
        digits = apply("replace", text, constant(_ISO_TIME), constant(_PARTS[name]))
        return fields.add(
            f"{name}{index}", apply("if", apply("equal", is_iso, 1), digits, constant("0"))
        )

    year, month, day, hour, minute, second, fraction, sign, zone_hour, zone_minute = map(
        part, _PARTS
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


def _first_day(name: str, months_since_march: Element, fields: Fields) -> str:
    """The days from 1970 to a month. Counting from March of the year 0 puts the leap day last."""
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
