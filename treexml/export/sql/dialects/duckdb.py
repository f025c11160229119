"""DuckDB takes all rows through each stage, with the table's own columns in a struct."""

from treexml.export.sql import layout
from treexml.export.sql.dialects.base import Dialect, Frame
from treexml.export.sql.dialects.values import ISO_DATE
from treexml.export.sql.layout import Lines


class DuckDB(Dialect):
    name = "duckdb"

    def trimmed(self, text: str) -> str:
        return f"trim({text}, e' \\t\\r\\n' || chr(160))"

    def is_text(self, cell: str) -> str:
        return self.matches(f"typeof({cell})", "VARCHAR|ENUM")

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, '{pattern}')"

    def date(self, text: str) -> Lines:
        # A cast wants the seconds before a zone, and no space.
        whole = f"regexp_replace(upper({text}), '^(.{{16}})([ Z+-])', '\\1:00\\2')"
        zoned = f"CAST(regexp_replace({whole}, ' ([Z+-])', '\\1') AS TIMESTAMPTZ)"
        whens = [
            (f"NOT {self.matches(text, ISO_DATE)}", "NULL"),
            (self.matches(text, ":.*[z+-]"), f"make_timestamp(epoch_us({zoned}))"),
        ]
        return layout.case(whens, f"CAST(upper({text}) AS TIMESTAMP)")

    def microseconds(self, time: str) -> str:
        return f"epoch_us({time})"

    def failure(self, name: str, text: str, kind: str) -> str:
        return f"error({self.complaint(name)} || {text})"

    def first_stage(self, frame: Frame) -> tuple[Lines, Lines]:
        select = f"SELECT struct_pack(*COLUMNS(record.*)) AS {frame.source},"
        return [select], [f"FROM {frame.table} AS record"]
