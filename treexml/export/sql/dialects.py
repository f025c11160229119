"""What differs from one SQL engine to the next.

Each class overrides `standard.Dialect`, and has its outer SELECT and its walk in templates/sql.
That of SQLite is in `sqlite`.
"""

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

from treexml.export.parsing import cased_letters
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines, When
from treexml.export.sql.sqlite import SQLite
from treexml.export.sql.standard import (
    ISO_DATE,
    Dialect,
    OuterSelect,
    WalkPlan,
    character_set,
    format_timestamp,
    is_short,
)

_POSTGRES_NAME_BYTES = 63  # PostgreSQL truncates a longer name.

_MYSQL_NAME_LENGTH = 64
_NOT_IN_MYSQL_NAMES = "[\0\U00010000-\U0010ffff]"


class DuckDB(Dialect):
    """DuckDB takes all rows through each stage, with the table's columns in a struct."""

    name = "duckdb"

    def trim(self, text: str) -> str:
        return f"trim({text}, e' \\t\\r\\n' || chr(160))"

    def is_text(self, cell: str) -> str:
        return self.matches(f"typeof({cell})", "VARCHAR|ENUM")

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, '{pattern}')"

    def first_match(self, text: str, pattern: str) -> str:
        return f"regexp_extract({text}, '{pattern}')"

    def has_other_characters(self, text: str, ranges: Sequence[range]) -> str:
        return self.matches(text, character_set(ranges, "\\x{{{:x}}}"))

    def date(self, text: str) -> Lines:
        # A cast needs the seconds before a time zone, and no space.
        with_seconds = f"regexp_replace(upper({text}), '^(.{{16}})([ Z+-])', '\\1:00\\2')"
        zoned = f"CAST(regexp_replace({with_seconds}, ' ([Z+-])', '\\1') AS TIMESTAMPTZ)"
        whens = [
            (f"NOT {self.matches(text, ISO_DATE)}", "NULL"),
            (self.matches(text, ":.*[z+-]"), f"make_timestamp(epoch_us({zoned}))"),
        ]
        return layout.case(whens, f"CAST(upper({text}) AS TIMESTAMP)")

    def microseconds(self, time: str) -> str:
        return f"epoch_us({time})"

    def failure(self, name: str, text: str, kind: str) -> str:
        return f"error({self.error_prefix(name)} || {text})"

    def first_stage(self, outer: OuterSelect) -> tuple[Lines, Lines]:
        select = f"SELECT struct_pack(*COLUMNS(record.*)) AS {outer.source},"
        return [select], [f"FROM {outer.table} AS record"]


class Postgres(Dialect):
    """PostgreSQL runs the stages for one row at a time, in a lateral join."""

    name = "postgres"
    double = "float8"
    text_type = "text"
    time_type = "timestamp"
    carries_source = False
    fence = "OFFSET 0"
    step_form = "[{}]"
    unstorable = "[\0\ud800-\udfff]"
    unsafe = r"\\"  # Whether a backslash escapes depends on the server's settings.

    def name_key(self, name: str) -> str:
        return _truncate(name, _POSTGRES_NAME_BYTES)

    def fit_name(self, stem: str, suffix: str) -> str:
        return _truncate(stem, _POSTGRES_NAME_BYTES - len(suffix)) + suffix

    def trim(self, text: str) -> str:
        return f"btrim({text}, E' \\t\\r\\n' || chr(160))"

    def text(self, cell: str) -> str:
        """Use the C collation, because in a Turkish one the lower case of I is not i."""
        return f'{cell}::text COLLATE "C"'

    def is_word(self, text: str, words: Sequence[str]) -> str:
        """The C collation lower-cases only ASCII, so the words' other letters are translated."""
        if letters := "".join(c for c in cased_letters("".join(words)) if not c.isascii()):
            text = f"translate({text}, {self.string(letters.upper())}, {self.string(letters)})"
        return super().is_word(text, words)

    def is_text(self, cell: str) -> str:
        return f"jsonb_typeof(to_jsonb({cell})) = 'string'"

    def date_text(self, cell: str) -> str:
        """Go through JSON, which writes a time in ISO form whatever the session's DateStyle."""
        return self.fold(f"(to_jsonb({cell}) #>> '{{}}')")

    def indicator(self, test: str) -> str:
        return f"({test})::int::float8"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ '{pattern}'"

    def first_match(self, text: str, pattern: str) -> str:
        return f"substring({text} FROM '{pattern}')"

    def date(self, text: str) -> Lines:
        # A cast would round what is finer than a microsecond.
        truncated = f"regexp_replace({text}, '(?<=[.][0-9]{{6}})[0-9]+', '')"
        whens = [
            (f"{text} !~ '{ISO_DATE}'", "NULL"),
            (
                self.matches(text, ":.*[z+-]"),
                f"CAST({truncated} AS timestamptz) AT TIME ZONE 'UTC'",
            ),
        ]
        return layout.case(whens, f"CAST({truncated} AS timestamp)")

    def microseconds(self, time: str) -> str:
        return f"1000000 * extract(epoch FROM {time})"

    def failure(self, name: str, text: str, kind: str) -> str:
        # A failed cast quotes its text. Unlike the concatenation operator, concat is not evaluated
        # during planning.
        error = self.as_double(f"concat({self.error_prefix(name)}, {text})")
        if kind == self.time_type:
            return f"CAST(to_timestamp({error}) AS {kind})"
        return error if kind == self.double else f"CAST({error} AS {kind})"

    def constants(self, walk: WalkPlan) -> Lines:
        """Put the steps in an array, because a table inside a query has no index."""
        starts = layout.commas(list(map(str, accumulate(map(len, walk.steps), initial=1))))
        return layout.render_template("postgres-steps", steps=self.steps(walk), starts=starts)


def _truncate(name: str, n_bytes: int) -> str:
    return name.encode(errors="replace")[:n_bytes].decode(errors="ignore")


class MySQL(Dialect):
    """MySQL and MariaDB. MariaDB has no lateral join, and neither can drop a column from ``*``.

    So the stages score each distinct combination of the tested cells, and the table is joined to
    the result.
    """

    name = "mysql"
    text_type = "CHAR"
    time_type = "DATETIME(6)"
    length = "CHAR_LENGTH"
    fence = "LIMIT 18446744073709551615"
    step_form = "[{}]"  # JSON, because the two engines write a list of rows differently.
    quote = "`"
    reserved = _NOT_IN_MYSQL_NAMES

    def fit_name(self, stem: str, suffix: str) -> str:
        stem = re.sub(_NOT_IN_MYSQL_NAMES, "_", stem)[: _MYSQL_NAME_LENGTH - len(suffix)]
        return (stem + suffix).rstrip()

    def string(self, text: str) -> str:
        """Write a literal that depends neither on the character set nor on backslash escapes."""
        if re.search(r"[\x00-\x1f\x7f\\]", text):
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return super().string(text) if text.isascii() else f"_utf8mb4{super().string(text)}"

    def step_number(self, number: float) -> str:
        """Quote all but short integers: MySQL may misround a JSON number, but not a string."""
        is_safe = number.is_integer() and is_short(number)
        return self.number(number) if is_safe else f'"{number!r}"'

    def text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin"

    def trim(self, text: str) -> str:
        return f"REGEXP_REPLACE({text}, '^[[:space:]]+|[[:space:]]+$', '')"

    def concat(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def has_other_characters(self, text: str, ranges: Sequence[range]) -> str:
        return f"{text} REGEXP _utf8mb4 X'{character_set(ranges, '{:c}').encode().hex()}'"

    def exact(self, text: Lines) -> Lines:
        return layout.surround("CAST(", text, " AS BINARY)")

    def is_text(self, cell: str) -> str:
        return f"CHARSET({cell}) <> 'binary'"

    def number_cases(self, text: str, thresholds: Collection[float]) -> list[When]:
        """MySQL has no infinity, so the largest double stands in for it."""
        return [
            (self.is_number(text), self.as_double(text)),
            (f"{text} IN ('inf', '+inf', 'infinity', '+infinity')", repr(sys.float_info.max)),
            (f"{text} IN ('-inf', '-infinity')", repr(-sys.float_info.max)),
        ]

    def numeric_label_cases(
        self, text: str, labels: Mapping[float, str], otherwise: str = ""
    ) -> list[When]:
        """Also match a BIT(1), whose text is the byte 0 or 1."""
        bits = [(f"{text} = {self.string(chr(n))}", labels[n]) for n in (0, 1) if n in labels]
        return super().numeric_label_cases(text, labels, otherwise) + bits

    def date(self, text: str) -> Lines:
        local = f"REPLACE(REGEXP_SUBSTR({text}, '^.{{10}}(.[0-9:]+([.][0-9]{{1,6}})?)?'), 't', ' ')"
        zone = f"REPLACE(REGEXP_SUBSTR(SUBSTR({text}, 11), '[+-].*'), ':', '')"
        time = f"CAST({local} AS {self.time_type})"
        whens = [
            (f"NOT {self.matches(text, ISO_DATE)} OR TO_DAYS(LEFT({text}, 10)) IS NULL", "NULL"),
            (
                self.matches(text, ":.*[+-]"),
                f"SUBTIME({time}, CAST(RPAD({zone}, 7, '0') AS SIGNED))",
            ),
        ]
        return layout.case(whens, time)

    def microseconds(self, time: str) -> str:
        return f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {time})"

    def failure(self, name: str, text: str, kind: str) -> str:
        # A SELECT cannot raise an error of its own, but an overflow error quotes its expression.
        error = f"EXP(1000 + LENGTH(CONCAT({self.error_prefix(name)}, {text})))"
        return error if kind == self.double else f"CAST({error} AS {kind})"

    def first_stage(self, outer: OuterSelect) -> tuple[Lines, Lines]:
        select = layout.surround("SELECT DISTINCT ", _fingerprint(outer), f" AS {outer.source},")
        return select, [f"FROM {outer.table} AS record"]

    def select(self, outer: OuterSelect, stages: Lines, constants: Lines, **more: Lines) -> Lines:
        return super().select(outer, stages, constants, fingerprint=_fingerprint(outer))


def _fingerprint(outer: OuterSelect) -> Lines:
    """Write a hash of a row's tested cells, by which the row finds its answer."""
    quoted = [f"QUOTE(CAST({cell} AS BINARY))" for cell in outer.cells] or ["''"]
    return layout.surround("SHA2(CONCAT(", layout.commas(quoted), "), 256)")


class Spark(Dialect):
    """Spark takes all rows through each stage, with the table's columns in a struct."""

    name = "spark"
    text_type = "STRING"
    step_form = place_form = "array({})"
    quote = "`"
    # Spark puts settings and environment variables in place of ${...}, even inside quotes.
    unsafe = r"\\'$"
    reserved = r"\0|\$\{"

    def time(self, milliseconds: float) -> str:
        return f"TIMESTAMP '{format_timestamp(milliseconds)}Z'"

    def trim(self, text: str) -> str:
        return f"btrim({text}, ' ' || chr(9) || chr(10) || chr(13) || chr(160))"

    def is_text(self, cell: str) -> str:
        return self.matches(f"typeof({cell})", "string|char")

    def date_text(self, cell: str) -> str:
        """Add the zone to a TIMESTAMP, whose text is in the session's zone without saying so."""
        zoned = f"date_format(TRY_CAST({cell} AS TIMESTAMP), 'yyyy-MM-dd HH:mm:ss.SSSSSSXXXXX')"
        return self.fold(f"if(typeof({cell}) = 'timestamp', {zoned}, {self.text(cell)})")

    def date(self, text: str) -> Lines:
        # Add the time of day, the seconds and the zone where the text lacks them.
        complete = f"upper({text})"
        for pattern, replacement in [
            ("^(.{10})$", "$1 00:00"),
            ("^(.{16})(?!:)", "$1:00"),
            ("^(.{19}[.0-9]*)$", "$1Z"),
        ]:
            complete = f"regexp_replace({complete}, '{pattern}', '{replacement}')"
        return layout.case([(self.matches(text, ISO_DATE), f"TRY_CAST({complete} AS TIMESTAMP)")])

    def microseconds(self, time: str) -> str:
        return f"unix_micros({time})"

    def failure(self, name: str, text: str, kind: str) -> str:
        return f"raise_error({self.error_prefix(name)} || {text})"

    def first_stage(self, outer: OuterSelect) -> tuple[Lines, Lines]:
        return [f"SELECT struct(record.*) AS {outer.source},"], [f"FROM {outer.table} AS record"]

    def weight_reaching(self, output: int) -> str:
        return (
            f"aggregate(ends, 0e0, (_sum, _at) -> _sum + if(_at.place = {output}, _at.weight, 0))"
        )


DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect for dialect in (SQLite(), DuckDB(), Postgres(), MySQL(), Spark())
}
