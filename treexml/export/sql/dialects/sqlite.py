"""SQLite has no regular expressions and no type for times, and may misround a decimal."""

import math
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction

from treexml.data.notation import format_number
from treexml.export.sql import layout
from treexml.export.sql.dialects.base import Dialect, Frame, Walk
from treexml.export.sql.dialects.values import ascii_lower, is_short, plain_time
from treexml.export.sql.layout import Lines, When

# SQLite rounds a decimal twice: to 64 bits or more, and then to a double's 53. That goes wrong
# only for one that lies close to halfway between two doubles: within this part of their distance.
_NEAR_HALFWAY = Fraction(1, 256)
_EXACT_POWERS = 1e-22, 1e22  # Past these, it rounds the power of ten as well.
_SIGNIFICAND_BITS = 53
_INTEGER_BITS = 62


class SQLite(Dialect):
    name = "sqlite"
    double = "REAL"
    time_type = "TEXT"
    greatest = "max"
    least = "min"
    carries_source = False
    fence = "LIMIT 1 OFFSET 0"
    character = "char"

    def name_key(self, name: str) -> str:
        return ascii_lower(name)

    def number(self, number: float) -> str:
        if is_short(number) and not _may_be_misread(number):
            return format_number(number)
        return f"({_by_arithmetic(number)} /* {number!r} */)"

    def step_number(self, number: float) -> str:
        if is_short(number) and not _may_be_misread(number):
            return format_number(number)
        return _by_arithmetic(number)

    def time(self, milliseconds: float) -> str:
        return f"'{plain_time(milliseconds)}'"

    def trimmed(self, text: str) -> str:
        return f"trim({text}, char(32, 9, 10, 13, 160))"

    def folded(self, cell: str) -> str:
        return f"lower({self.trimmed(cell)})"

    def text(self, cell: str) -> str:
        return f"{super().text(cell)} COLLATE BINARY"

    def is_text(self, cell: str) -> str:
        return f"typeof({cell}) = 'text'"

    def number_text(self, cell: str) -> str:
        """A real stays as it is, because its text would have only 15 digits."""
        return f"iif(typeof({cell}) = 'real', {cell}, {super().number_text(cell)})"

    def indicator(self, test: str) -> str:
        return test

    def is_number(self, text: str) -> str:
        # Comparing with a cast converts text only if all of it is a number.
        return f"CAST({text} AS NUMERIC) = {text}"

    def contains(self, text: str, pattern: str) -> str:
        return self.fits(text, f"*{pattern}*")

    def fits(self, text: str, pattern: str) -> str:
        return f"{text} GLOB '{pattern}'"

    def may_be_thousands(self, text: str) -> str:
        return f"{text} GLOB '*.[0-9][0-9][0-9]' AND abs({text}) BETWEEN 1 AND 1000"

    def number_readings(self, text: str, thresholds: Collection[float]) -> list[When]:
        whens = []
        # A text's last bit matters only at a threshold.
        for threshold in sorted(filter(_may_be_misread, thresholds)):
            beside = (f"'{math.nextafter(threshold, end)!r}'" for end in (-math.inf, math.inf))
            is_it = (
                f"{self.is_text(text)} AND CAST({text} AS REAL) = {threshold!r}"
                f" AND {self.is_number(text)} AND {text} NOT IN ({', '.join(beside)})"
            )
            whens.append((is_it, self.number(threshold)))
        return [
            *whens,
            (self.is_number(text), self.as_double(text)),
            (f"ltrim({text}, '+-') IN ('inf', 'infinity')", f"replace({text}, 'inf', '9e999') + 0"),
        ]

    def date(self, text: str) -> Lines:
        """Text in one form and zone, which sorts as the times do.

        SQLite wants a zone as +01:00, and keeps milliseconds at best. So the zone is respelt, and
        a fraction of a second is set aside.
        """
        return layout.filled("sqlite-date", iso=[f"upper({text})"])

    def microseconds(self, time: str) -> str:
        return f"1000000 * unixepoch(substr({time}, 1, 19)) + round(1e6 * substr({time}, 20))"

    def failure(self, name: str, text: str, kind: str) -> str:
        # A bad path is the one error whose message a query can choose.
        return f"json_extract('{{}}', {self.complaint(name)} || {text})"

    def select(self, frame: Frame, stages: Lines, constants: Lines, **more: Lines) -> Lines:
        """A subquery gives one value, so the outputs leave it in a JSON array."""
        unpacked = []
        for place, name in enumerate(frame.outputs):
            value = f"answer.value ->> {place}"
            unpacked.append(
                [f"{self.as_double(value) if name in frame.doubles else value} AS {name}"]
            )
        packed = list(frame.outputs)
        if "predicted" in frame.doubles:
            packed[0] = "json(quote(predicted))"  # JSON alone would keep just 15 digits.
        return super().select(
            frame,
            stages,
            constants,
            unpacked=layout.listed(unpacked),
            claimed=layout.commas([f"NULL AS {name}" for name in frame.outputs]),
            packed=_json_array(packed),
        )

    def constants(self, walk: Walk) -> Lines:
        """There, the steps are stored and indexed just once."""
        return layout.filled("sqlite-steps", steps=self.steps(walk))


def _json_array(values: list[str]) -> Lines:
    first, per_call = layout.MOST_ARGUMENTS, layout.MOST_ARGUMENTS // 2
    array = layout.around("json_array(", layout.commas(values[:first]), ")")
    for start in range(first, len(values), per_call):
        more = layout.commas([f"'$[#]', {value}" for value in values[start : start + per_call]])
        array = layout.around("json_insert(", layout.listed([array, more]), ")")
    return array


def _may_be_misread(number: float) -> bool:
    if number and not _EXACT_POWERS[0] < abs(number) < _EXACT_POWERS[1]:
        return True
    error = abs(Fraction(repr(number)) - Fraction(number)) / Fraction(math.ulp(number))
    return error > Fraction(1, 2) - _NEAR_HALFWAY


def _by_arithmetic(number: float) -> str:
    """SQLite does not round every literal rightly, but it does round division."""
    exponent = int(Decimal(repr(number)).normalize().as_tuple().exponent)
    digits = int(Decimal(repr(number)).scaleb(-min(exponent, 0)))
    if abs(digits) < 2**_SIGNIFICAND_BITS and exponent >= -15:
        return f"{digits} / 1e{-exponent}" if exponent < 0 else f"{digits}.0"
    numerator, denominator = number.as_integer_ratio()
    twos = max(0, abs(numerator).bit_length() - _SIGNIFICAND_BITS)
    sign, left = ("*", twos) if twos else ("/", denominator.bit_length() - 1)
    powers = [2 ** min(_INTEGER_BITS, left - done) for done in range(0, left, _INTEGER_BITS)]
    return f"1.0 * {numerator >> twos}" + "".join(f" {sign} {power}" for power in powers)
