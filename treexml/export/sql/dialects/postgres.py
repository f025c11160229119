"""PostgreSQL runs the stages for one row at a time, in a lateral join."""

from itertools import accumulate

from treexml.export.sql import layout
from treexml.export.sql.dialects.base import Dialect, Walk
from treexml.export.sql.dialects.values import ISO_DATE
from treexml.export.sql.layout import Lines

_NAME_BYTES = 63  # It cuts a longer name short.


class Postgres(Dialect):
    name = "postgres"
    double = "float8"
    text_type = "text"
    time_type = "timestamp"
    folds_only_ascii = True
    carries_source = False
    fence = "OFFSET 0"
    step_form = "[{}]"
    unheld = "[\0\ud800-\udfff]"
    unsafe = r"\\"  # An escape or not, by the server's settings.

    def name_key(self, name: str) -> str:
        return _cut(name, _NAME_BYTES)

    def fitted(self, stem: str, suffix: str) -> str:
        return _cut(stem, _NAME_BYTES - len(suffix)) + suffix

    def trimmed(self, text: str) -> str:
        return f"btrim({text}, E' \\t\\r\\n' || chr(160))"

    def text(self, cell: str) -> str:
        """In a Turkish collation, I would not become i."""
        return f'{cell}::text COLLATE "C"'

    def is_text(self, cell: str) -> str:
        return f"jsonb_typeof(to_jsonb({cell})) = 'string'"

    def date_text(self, cell: str) -> str:
        """JSON has a time in ISO form, whatever the session's DateStyle."""
        return self.folded(f"(to_jsonb({cell}) #>> '{{}}')")

    def indicator(self, test: str) -> str:
        return f"({test})::int::float8"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ '{pattern}'"

    def date(self, text: str) -> Lines:
        # A cast would round what is finer than a microsecond.
        cut_short = f"regexp_replace({text}, '(?<=[.][0-9]{{6}})[0-9]+', '')"
        whens = [
            (f"{text} !~ '{ISO_DATE}'", "NULL"),
            (
                self.matches(text, ":.*[z+-]"),
                f"CAST({cut_short} AS timestamptz) AT TIME ZONE 'UTC'",
            ),
        ]
        return layout.case(whens, f"CAST({cut_short} AS timestamp)")

    def microseconds(self, time: str) -> str:
        return f"1000000 * extract(epoch FROM {time})"

    def failure(self, name: str, text: str, kind: str) -> str:
        # The error of a cast quotes the text. Unlike ||, concat is not worked out while planning.
        error = self.as_double(f"concat({self.complaint(name)}, {text})")
        if kind == self.time_type:
            return f"CAST(to_timestamp({error}) AS {kind})"
        return error if kind == self.double else f"CAST({error} AS {kind})"

    def constants(self, walk: Walk) -> Lines:
        """The steps are in an array, because a table in a query has no index."""
        starts = layout.commas(list(map(str, accumulate(map(len, walk.steps), initial=1))))
        return layout.filled("postgres-steps", steps=self.steps(walk), starts=starts)


def _cut(name: str, n_bytes: int) -> str:
    return name.encode(errors="replace")[:n_bytes].decode(errors="ignore")
