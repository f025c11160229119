"""The dialect of SQLite, which has to make up for functions that the other engines have."""

import math
from collections.abc import Collection, Sequence
from decimal import Decimal
from fractions import Fraction

from treexml.data.notation import format_number
from treexml.export.parsing import DURATION_LETTERS, cased_letters
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines, When
from treexml.export.sql.standard import (
    EXACT_DIGITS,
    Dialect,
    OuterSelect,
    WalkPlan,
    ascii_lower,
    folds_alike,
    format_timestamp,
    is_short,
)

# SQLite rounds a decimal twice: to 64 bits or more, and then to a double's 53. That goes wrong only
# near the midpoint of two doubles, within this fraction of the distance between them.
_NEAR_HALFWAY = Fraction(1, 256)
_EXACT_POWERS = 1e-22, 1e22  # Outside this range, SQLite rounds the power of ten as well.
_SIGNIFICAND_BITS = 53
_INTEGER_BITS = 62  # The largest power of two that is an integer literal.

# Globs for what no duration holds: another character, a letter without its count, a space inside a
# count, and letters out of order.
_DURATION_FAULTS = (
    "[^0-9dhms ]",
    "[^0-9][dhms]",
    "[^dhms] ",
    "[dhms]*d",
    "[hms]*h",
    "[ms]*m",
    "s?",
)
_LONGEST_DURATION = 16


class SQLite(Dialect):
    """SQLite has no regular expressions and no type for times, and may misround a decimal."""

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
        return f"'{format_timestamp(milliseconds)}'"

    def trim(self, text: str) -> str:
        return f"trim({text}, char(32, 9, 10, 13, 160))"

    def fold(self, cell: str) -> str:
        return f"lower({self.trim(cell)})"

    def is_word(self, text: str, words: Sequence[str]) -> str:
        """SQLite lower-cases only ASCII, so a pattern allows both cases of any other letter."""
        plain = list(filter(folds_alike, words))
        tests = [super().is_word(text, plain)] if plain else []
        for word in words:
            if not folds_alike(word):
                sets = {c: f"[{c}{c.upper()}]" for c in cased_letters(word) if not c.isascii()}
                pattern = word.translate(str.maketrans(sets | {c: f"[{c}]" for c in "*?["}))
                tests.append(f"{text} GLOB {self.string(pattern)}")
        return " OR ".join(tests)

    def text(self, cell: str) -> str:
        return f"{super().text(cell)} COLLATE BINARY"

    def is_text(self, cell: str) -> str:
        return f"typeof({cell}) = 'text'"

    def number_text(self, cell: str) -> str:
        """Leave a REAL as it is, because its text would have only 15 digits."""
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

    def has_other_characters(self, text: str, ranges: Sequence[range]) -> str:
        codes = [str(code) for r in ranges for code in (r[0], ord("-"), r[-1])]
        groups = (
            codes[at : at + layout.MOST_ARGUMENTS]
            for at in range(0, len(codes), layout.MOST_ARGUMENTS)
        )
        members = [f"char({','.join(group)})" for group in groups]
        return f"{text} GLOB " + self.concat("'*[^'", *members, "']*'")

    def is_grouped(self, text: str) -> str:
        grouped = f"printf('%,d', abs(CAST(replace({text}, ',', '') AS INTEGER)))"
        return (
            f"ltrim({text}, '+-') || '.' GLOB {grouped} || '[.e]*' AND {text} NOT GLOB '*[.e]*,*'"
        )

    def may_be_thousands(self, text: str) -> str:
        has_three_decimals = f"ltrim({text}, '+-') || 'e' GLOB '[1-9]*.[0-9][0-9][0-9]e*'"
        return f"{has_three_decimals} AND CAST({text} AS INTEGER) BETWEEN -999 AND 999"

    def duration_case(self, text: str) -> When:
        short = f"replace(replace({text}, ' min', 'm'), 'min', 'm')"
        tests = [f"{short} GLOB '[0-9]*[dhms]'", f"length({text}) <= {_LONGEST_DURATION}"]
        tests += [f"{short} NOT GLOB '*{fault}*'" for fault in _DURATION_FAULTS]
        terms = []
        for letter, seconds in DURATION_LETTERS.items():
            before = f"substr({text}, 1, instr({text}, '{letter}') - 1)"
            count = f"substr({before}, length(rtrim({before}, '0123456789 ')) + 1)"
            terms.append(layout.times(str(seconds), self.as_double(count)))
        return " AND ".join(tests), " + ".join(terms)

    def number_cases(self, text: str, thresholds: Collection[float]) -> list[When]:
        whens = []
        # Misrounding the last bit matters only at a threshold, so those are matched first.
        for threshold in sorted(filter(_may_be_misread, thresholds)):
            neighbours = (f"'{math.nextafter(threshold, end)!r}'" for end in (-math.inf, math.inf))
            is_threshold = (
                f"{self.is_text(text)} AND CAST({text} AS REAL) = {threshold!r}"
                f" AND {self.is_number(text)} AND {text} NOT IN ({', '.join(neighbours)})"
            )
            whens.append((is_threshold, self.number(threshold)))
        return [
            *whens,
            (self.is_number(text), self.as_double(text)),
            (f"ltrim({text}, '+-') IN ('inf', 'infinity')", f"replace({text}, 'inf', '9e999') + 0"),
        ]

    def date(self, text: str) -> Lines:
        """Rewrite a date as text in one form and zone, which sorts as the times do.

        SQLite needs a zone written as +01:00, and keeps milliseconds at best. So the zone is
        rewritten, and the fraction of a second is handled apart.
        """
        return layout.render_template("sqlite-date", iso=[f"upper({text})"])

    def microseconds(self, time: str) -> str:
        return f"1000000 * unixepoch(substr({time}, 1, 19)) + round(1e6 * substr({time}, 20))"

    def failure(self, name: str, text: str, kind: str) -> str:
        # A bad JSON path is the only error whose message a query can choose.
        return f"json_extract('{{}}', {self.error_prefix(name)} || {text})"

    def select(self, outer: OuterSelect, stages: Lines, constants: Lines, **more: Lines) -> Lines:
        """A subquery returns only one value, so the outputs are packed in a JSON array."""
        unpacked = []
        for position, name in enumerate(outer.outputs):
            value = f"answer.value ->> {position}"
            unpacked.append(
                [f"{self.as_double(value) if name in outer.doubles else value} AS {name}"]
            )
        packed = list(outer.outputs)
        if "predicted" in outer.doubles:
            packed[0] = "json(quote(predicted))"  # JSON alone would keep just 15 digits.
        return super().select(
            outer,
            stages,
            constants,
            unpacked=layout.stack(unpacked),
            claimed=layout.commas([f"NULL AS {name}" for name in outer.outputs]),
            packed=_json_array(packed),
        )

    def constants(self, walk: WalkPlan) -> Lines:
        """Put the steps before the query, where SQLite stores and indexes them only once."""
        return layout.render_template("sqlite-steps", steps=self.steps(walk))


def _json_array(values: list[str]) -> Lines:
    """Write a JSON array of any length, within the limit on a function's arguments."""
    first, per_call = layout.MOST_ARGUMENTS, layout.MOST_ARGUMENTS // 2
    array = layout.surround("json_array(", layout.commas(values[:first]), ")")
    for start in range(first, len(values), per_call):
        more = layout.commas([f"'$[#]', {value}" for value in values[start : start + per_call]])
        array = layout.surround("json_insert(", layout.stack([array, more]), ")")
    return array


def _may_be_misread(number: float) -> bool:
    """Whether SQLite might parse a number's shortest decimal as a neighbouring double."""
    if number and not _EXACT_POWERS[0] < abs(number) < _EXACT_POWERS[1]:
        return True
    error = abs(Fraction(repr(number)) - Fraction(number)) / Fraction(math.ulp(number))
    return error > Fraction(1, 2) - _NEAR_HALFWAY


def _by_arithmetic(number: float) -> str:
    """Write a number as arithmetic on exact values, which SQLite rounds correctly."""
    decimal = Decimal(repr(number))
    exponent = int(decimal.normalize().as_tuple().exponent)
    digits = int(decimal.scaleb(-min(exponent, 0)))
    if abs(digits) < 2**_SIGNIFICAND_BITS and exponent >= -EXACT_DIGITS:
        return f"{digits} / 1e{-exponent}" if exponent < 0 else f"{digits}.0"
    # Otherwise scale the significand by powers of two, each small enough for an integer literal.
    numerator, denominator = number.as_integer_ratio()
    shift = max(0, abs(numerator).bit_length() - _SIGNIFICAND_BITS)
    operator, n_bits = ("*", shift) if shift else ("/", denominator.bit_length() - 1)
    powers = [2 ** min(_INTEGER_BITS, n_bits - done) for done in range(0, n_bits, _INTEGER_BITS)]
    return f"1.0 * {numerator >> shift}" + "".join(f" {operator} {power}" for power in powers)
