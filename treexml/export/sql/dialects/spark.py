"""Spark takes all rows through each stage, with the table's own columns in a struct."""

from treexml.export.sql import layout
from treexml.export.sql.dialects.base import Dialect, Frame
from treexml.export.sql.dialects.values import ISO_DATE, plain_time
from treexml.export.sql.layout import Lines


class Spark(Dialect):
    name = "spark"
    text_type = "STRING"
    step_form = place_form = "array({})"
    quote = "`"
    # Spark puts settings and environment variables in place of ${...}, even inside quotes.
    unsafe = r"\\'$"
    reserved = r"\0|\$\{"

    def time(self, milliseconds: float) -> str:
        return f"TIMESTAMP '{plain_time(milliseconds)}Z'"

    def trimmed(self, text: str) -> str:
        return f"btrim({text}, ' ' || chr(9) || chr(10) || chr(13) || chr(160))"

    def is_text(self, cell: str) -> str:
        return self.matches(f"typeof({cell})", "string|char")

    def date_text(self, cell: str) -> str:
        """A TIMESTAMP's own text is in the session's zone, and does not say so."""
        zoned = f"date_format(TRY_CAST({cell} AS TIMESTAMP), 'yyyy-MM-dd HH:mm:ss.SSSSSSXXXXX')"
        return self.folded(f"if(typeof({cell}) = 'timestamp', {zoned}, {self.text(cell)})")

    def date(self, text: str) -> Lines:
        # Text gets the minutes, seconds and zone that it lacks.
        whole = f"upper({text})"
        for lacking, filled in [
            ("^(.{10})$", "$1 00:00"),
            ("^(.{16})(?!:)", "$1:00"),
            ("^(.{19}[.0-9]*)$", "$1Z"),
        ]:
            whole = f"regexp_replace({whole}, '{lacking}', '{filled}')"
        return layout.case([(self.matches(text, ISO_DATE), f"TRY_CAST({whole} AS TIMESTAMP)")])

    def microseconds(self, time: str) -> str:
        return f"unix_micros({time})"

    def failure(self, name: str, text: str, kind: str) -> str:
        return f"raise_error({self.complaint(name)} || {text})"

    def first_stage(self, frame: Frame) -> tuple[Lines, Lines]:
        return [f"SELECT struct(record.*) AS {frame.source},"], [f"FROM {frame.table} AS record"]

    def reaching(self, output: int) -> str:
        return (
            f"aggregate(ends, 0e0, (_sum, _at) -> _sum + if(_at.place = {output}, _at.weight, 0))"
        )
