"""How each SQL engine quotes text, and reads a column as a label, a number or a time."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from treexml.errors import TreeXMLError, quoted

_HAS_ZONE = "':[0-9.]+ ?(Z|[+-][0-9:]+)$'"


class Dialect(NamedTuple):
    # These read the column {0}, and give NULL for what they cannot read.
    text: str
    number: str
    microseconds: str  # Since 1970. A time without a zone is in UTC, whatever the session's zone.
    double: Callable[[float], str]
    # These fit the engine's template.
    step: str = "({})"
    node: str = "{},"  # Around a node's steps.
    input: str = "{expression},"
    probability: str = "coalesce(answer.ps[array_position(answer.classes, {})], 0)"
    quote: str = '"'
    character: str = "chr"  # The function that writes what a literal cannot safely hold.
    unsafe: str = ""  # Such characters, besides the controls.
    unheld: str = "[\ud800-\udfff]"  # A pattern for text that no table can hold.
    reserved: str = ""  # A pattern for names that no quoting protects.

    def identifier(self, name: str) -> str:
        if re.search("|".join(filter(None, ["\0", self.unheld, self.reserved])), name):
            raise TreeXMLError(f"this engine cannot take the name {quoted(name)}; rename it")
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def string(self, text: str) -> str:
        pieces = re.split(rf"([\x00-\x1f\x7f{self.unsafe}])", text)
        written = [
            f"{self.character}({ord(piece)})" if i % 2 else "'" + piece.replace("'", "''") + "'"
            for i, piece in enumerate(pieces)
            if piece
        ]
        return " || ".join(written) or "''"


def _with_exponent(number: float) -> str:
    """Without an exponent, a literal would be a decimal, which not all engines round rightly."""
    text = repr(number).replace(".0e", "e").removesuffix(".0")
    return text if "e" in text else f"{text}e0"


def _by_arithmetic(number: float) -> str:
    """SQLite does not round every literal rightly, but it does round division."""
    exponent = int(Decimal(repr(number)).normalize().as_tuple().exponent)
    digits = int(Decimal(repr(number)).scaleb(-min(exponent, 0)))
    if abs(digits) < 2**53 and exponent >= -15:
        return f"{digits} / 1e{-exponent}" if exponent < 0 else f"{digits}.0"
    numerator, denominator = number.as_integer_ratio()
    twos = max(0, abs(numerator).bit_length() - 53)
    sign, left = ("*", twos) if twos else ("/", denominator.bit_length() - 1)
    powers = [2 ** min(62, left - done) for done in range(0, left, 62)]
    return f"1.0 * {numerator >> twos}" + "".join(f" {sign} {power}" for power in powers)


DIALECTS = {
    "sqlite": Dialect(
        text="CAST({0} AS TEXT) COLLATE BINARY",
        # Comparing with a cast converts text only if all of it is a number.
        number="CASE WHEN typeof({0}) = 'integer' OR CAST({0} AS REAL) = {0}"
        " THEN CAST({0} AS REAL) END",
        # SQLite keeps milliseconds at best, so a fraction of a second is read apart.
        microseconds="CASE WHEN {0} GLOB '????-??-?????:??:??.*' THEN 1000000 * strftime('%s',"
        " substr({0}, 1, 19) || ltrim(substr({0}, 21), '0123456789'))"
        " + CAST(substr({0}, 20) * 1e6 + 1e-4 AS INTEGER)"
        " WHEN {0} GLOB '????-??-??*' THEN 1000000 * strftime('%s', {0}) END",
        double=_by_arithmetic,
        input="WHEN {number} THEN {expression}",
        probability="coalesce(json_extract(answer.value, '$.{}'), 0.0)",
        character="char",
    ),
    "duckdb": Dialect(
        text="CAST({0} AS VARCHAR)",
        number="nullif(TRY_CAST({0} AS DOUBLE), 'NaN'::DOUBLE)",
        microseconds=f"CASE WHEN regexp_matches(CAST({{0}} AS VARCHAR), {_HAS_ZONE})"
        " THEN epoch_us(TRY_CAST({0} AS TIMESTAMPTZ))"
        " ELSE epoch_us(TRY_CAST({0} AS TIMESTAMP)) END",
        double=_with_exponent,
    ),
    "postgres": Dialect(
        text="CAST({0} AS text)",
        number="CASE WHEN CAST({0} AS text)"
        " ~* '^ *[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity) *$'"
        " THEN CAST({0} AS float8) END",
        microseconds="1000000 * CASE WHEN pg_typeof({0}) = 'timestamptz'::regtype"
        f" OR CAST({{0}} AS text) ~ {_HAS_ZONE}"
        " THEN extract(epoch FROM CAST({0} AS timestamptz)) WHEN CAST({0} AS text) ~ '^[0-9]'"
        " THEN extract(epoch FROM CAST({0} AS timestamp)) END",
        double=_with_exponent,
        step="[{}]",
        unheld="[\0\ud800-\udfff]",
        unsafe=r"\\",  # An escape or not, by the server's settings.
    ),
    "spark": Dialect(
        text="CAST({0} AS STRING)",
        number="nanvl(TRY_CAST({0} AS DOUBLE), NULL)",
        # Text gets the minutes, seconds and zone that it lacks.
        microseconds="unix_micros(if(typeof({0}) = 'timestamp', TRY_CAST({0} AS TIMESTAMP),"
        " TRY_CAST(regexp_replace(regexp_replace(regexp_replace(CAST({0} AS STRING),"
        " '^(.{{10}})$', '$1 00:00'), '^(.{{16}})(?!:)', '$1:00'), '^(.{{19}}[.0-9]*)$', '$1Z')"
        " AS TIMESTAMP)))",
        double=_with_exponent,
        step="array({})",
        node="array({}),",
        probability="element_at(ps, {})",
        quote="`",
        # Spark puts settings and environment variables in place of ${...}, even inside quotes.
        unsafe=r"\\'$",
        reserved=r"\$\{",
    ),
}
