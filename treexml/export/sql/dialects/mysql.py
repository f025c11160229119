"""MySQL and MariaDB. The latter has no lateral join, and neither can leave a column out of ``*``.

So the stages score each distinct combination of the tested cells, and the table is joined to that.
"""

import re
import sys
from collections.abc import Collection, Mapping

from treexml.export.sql import layout
from treexml.export.sql.dialects.base import Dialect, Frame
from treexml.export.sql.dialects.values import ISO_DATE, is_short
from treexml.export.sql.layout import Lines, When

_NAME_LENGTH = 64
_PAST_NAMES = "[\0\U00010000-\U0010ffff]"


class MySQL(Dialect):
    name = "mysql"
    text_type = "CHAR"
    time_type = "DATETIME(6)"
    fence = "LIMIT 18446744073709551615"
    step_form = "[{}]"  # In JSON, because the two engines write a list of rows differently.
    quote = "`"
    reserved = _PAST_NAMES

    def fitted(self, stem: str, suffix: str) -> str:
        stem = re.sub(_PAST_NAMES, "_", stem)[: _NAME_LENGTH - len(suffix)]
        return (stem + suffix).rstrip()

    def string(self, text: str) -> str:
        """The same under any connection's character set, and whether or not ``\\`` escapes."""
        if re.search(r"[\x00-\x1f\x7f\\]", text):
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return super().string(text) if text.isascii() else f"_utf8mb4{super().string(text)}"

    def step_number(self, number: float) -> str:
        """MySQL may misround a number in JSON, but not a string that holds one."""
        is_safe = number.is_integer() and is_short(number)
        return self.number(number) if is_safe else f'"{number!r}"'

    def text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin"

    def trimmed(self, text: str) -> str:
        return f"REGEXP_REPLACE({text}, '^[[:space:]]+|[[:space:]]+$', '')"

    def exact(self, text: Lines) -> Lines:
        return layout.around("CAST(", text, " AS BINARY)")

    def is_text(self, cell: str) -> str:
        return f"CHARSET({cell}) <> 'binary'"

    def number_readings(self, text: str, thresholds: Collection[float]) -> list[When]:
        """It has no infinity."""
        return [
            (self.is_number(text), self.as_double(text)),
            (f"{text} IN ('inf', '+inf', 'infinity', '+infinity')", repr(sys.float_info.max)),
            (f"{text} IN ('-inf', '-infinity')", repr(-sys.float_info.max)),
        ]

    def numbered_labels(self, text: str, labels: Mapping[float, str]) -> list[When]:
        """As text, a BIT(1) is a byte."""
        bits = [(f"{text} = {self.string(chr(n))}", labels[n]) for n in (0, 1) if n in labels]
        return super().numbered_labels(text, labels) + bits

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
        # A SELECT cannot raise an error of its own, but that of an overflow quotes its expression.
        error = f"EXP(1000 + LENGTH(CONCAT({self.complaint(name)}, {text})))"
        return error if kind == self.double else f"CAST({error} AS {kind})"

    def first_stage(self, frame: Frame) -> tuple[Lines, Lines]:
        select = layout.around("SELECT DISTINCT ", _fingerprint(frame), f" AS {frame.source},")
        return select, [f"FROM {frame.table} AS record"]

    def select(self, frame: Frame, stages: Lines, constants: Lines, **more: Lines) -> Lines:
        return super().select(frame, stages, constants, fingerprint=_fingerprint(frame))


def _fingerprint(frame: Frame) -> Lines:
    quoted = [f"QUOTE(CAST({cell} AS BINARY))" for cell in frame.cells] or ["''"]
    return layout.around("SHA2(CONCAT(", layout.commas(quoted), "), 256)")
