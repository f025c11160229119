"""The base class of the SQL dialects, and the literals and patterns that they share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from treexml.data.notation import format_date, format_number
from treexml.errors import TreeXMLError, quoted
from treexml.export.parsing import DURATION, DURATION_LETTERS
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines, When

SPACES = " \t\r\n\xa0"  # What every dialect trims from a text.

# Patterns for lower-case text. They avoid backslashes, which engines read in different ways.
_DECIMAL = "([0-9]+([.][0-9]*)?|[.][0-9]+)(e[+-]?[0-9]+)?"
ISO_DATE = (
    "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    "([t ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
    " ?(z|[+-]([01][0-9]|2[0-3])(:?[0-5][0-9])*)?)?$"
)
_DIGIT = "[^ -/:-~]"  # A digit, or what may be one in another script.

# A double holds every integer and every power of ten of this many digits exactly.
EXACT_DIGITS = 15


class OuterSelect(NamedTuple):
    """The names that the outermost SELECT is built from."""

    table: str
    cells: list[str]  # The tested columns of the table, whose alias is ``record``.
    source: str  # The column that leads from a stage back to the table's row.
    outputs: list[str]
    doubles: frozenset[str]  # The outputs that are doubles.


class WalkPlan(NamedTuple):
    """The values for a dialect's walk template, which reads the stage ``numbers``."""

    steps: list[list[str]]  # The steps that leave each place, from place 1 on.
    root: int
    depth: int
    inputs: list[str]
    outputs: list[str]
    source: str


class Dialect(ABC):
    """SQL as most engines take it. Arguments and results are SQL unless a method says otherwise."""

    name: str
    double = "DOUBLE"
    text_type = "TEXT"
    time_type = "TIMESTAMP"
    greatest = "greatest"
    least = "least"
    length = "length"  # The function that counts characters.

    # True if a stage holds all rows, each with its source column. False if the stages run for one
    # row at a time.
    carries_source = True
    # A clause that stops the engine from inlining a stage's expressions many times in the next.
    fence = ""
    step_form = "({})"  # The format of one step of the walk.
    place_form = "{}"  # The format of all the steps that leave one place.

    quote = '"'
    character = "chr"  # The function that turns a code point into a character.
    unsafe = ""  # The characters, besides control characters, that are unsafe in a literal.
    unstorable = "[\ud800-\udfff]"  # A pattern for text that no table can hold.
    reserved = "\0"  # A pattern for names that no quoting protects.

    # Names and literals. These methods take Python values, not SQL.

    def identifier(self, name: str) -> str:
        if not name or re.search(self.reserved, name) or not self.can_hold(name):
            raise TreeXMLError(f"this engine cannot take the name {quoted(name)}; rename it")
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def name_key(self, name: str) -> str:
        """Return a key that is equal for names that the engine treats as the same."""
        return name.lower()

    def fit_name(self, stem: str, suffix: str) -> str:
        """Join a stem and a suffix into a name, shortened or cleaned as the engine needs."""
        return stem + suffix

    def can_hold(self, text: str) -> bool:
        """Whether a table in this engine can hold a text."""
        return not re.search(self.unstorable, text)

    def string(self, text: str) -> str:
        pieces = re.split(rf"([\x00-\x1f\x7f{self.unsafe}])", text)
        written = [
            f"{self.character}({ord(piece)})" if i % 2 else "'" + piece.replace("'", "''") + "'"
            for i, piece in enumerate(pieces)
            if piece
        ]
        return f"({' || '.join(written)})" if len(written) > 1 else "".join(written) or "''"

    def number(self, number: float) -> str:
        """Write a literal that becomes exactly this double.

        A literal without an exponent is a decimal, and some engines round a long decimal wrongly.
        """
        return format_number(number) if is_short(number) else _with_exponent(number)

    def step_number(self, number: float) -> str:
        """Write a number for the table of steps, which must not become decimals of one scale."""
        return self.number(number) if number.is_integer() else _with_exponent(number)

    def time(self, milliseconds: float) -> str:
        return f"TIMESTAMP '{format_timestamp(milliseconds)}'"

    # Reading a column.

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS {self.text_type})"

    def fold(self, cell: str) -> str:
        """Convert a cell to trimmed, lower-case text."""
        return f"lower({self.trim(self.text(cell))})"

    def is_word(self, text: str, words: Sequence[str]) -> str:
        """Test whether a text from `fold` is one of `words`: Python strings in lower case."""
        return layout.one_of(text, list(map(self.string, words)))

    def concat(self, *texts: str) -> str:
        return " || ".join(texts)

    def exact(self, text: Lines) -> Lines:
        """Make comparisons with a text sensitive to case and to trailing spaces."""
        return text

    def number_text(self, cell: str) -> str:
        """Convert a numeric cell of any type to text, so that a 32-bit 0.1 is parsed as 0.1."""
        return self.fold(cell)

    def date_text(self, cell: str) -> str:
        return self.fold(cell)

    def as_double(self, value: str) -> str:
        return f"CAST({value} AS {self.double})"

    def indicator(self, test: str) -> str:
        """Convert a test to 1, 0 or NULL."""
        return self.as_double(test)

    def matches(self, text: str, pattern: str) -> str:
        """Test for a regular expression. `pattern` is one of ours, and is not yet quoted."""
        return f"{text} REGEXP '{pattern}'"

    def contains(self, text: str, pattern: str) -> str:
        """Search for a pattern of characters and character sets, which also works as a glob."""
        return self.matches(text, pattern)

    def fits(self, text: str, pattern: str) -> str:
        """Match the whole text against a pattern such as `contains` takes."""
        return self.matches(text, f"^{pattern}$")

    def is_number(self, text: str) -> str:
        return self.matches(text, f"^[+-]?{_DECIMAL}$")

    def has_digit(self, text: str) -> str:
        return self.contains(text, _DIGIT)

    def has_other_characters(self, text: str, ranges: Sequence[range]) -> str:
        """Test for a character outside some ranges of code points. The test itself is ASCII."""
        return self.matches(text, character_set(ranges, "\\u{:04x}"))

    def is_grouped(self, text: str) -> str:
        """Test whether a text starts like 1,200.5, with commas between groups of three digits."""
        return self.matches(text, "^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+([.e][^,]*)?$")

    def may_be_thousands(self, text: str) -> str:
        """Test for text such as 1.200, which means 1200 where the decimal mark is a comma."""
        return self.matches(text, "^[+-]?[1-9][0-9]{0,2}[.][0-9]{3}(e|$)")

    def number_cases(self, text: str, thresholds: Collection[float]) -> list[When]:
        """Return the cases that parse a text as a double, to be compared with `thresholds`."""
        return [(self.matches(text, f"^[+-]?({_DECIMAL}|inf|infinity)$"), self.as_double(text))]

    def numeric_label_cases(
        self, text: str, labels: Mapping[float, str], otherwise: str = ""
    ) -> list[When]:
        """Return the cases that match labels that are numbers, however a cell spells them.

        Any other number gives `otherwise` or, without that, NULL.
        """
        # Each number is written as a cell would have it, so that an engine that rounds one wrongly
        # does the same to the other.
        whens = [f"WHEN {layout.shortest(n)} THEN {label}" for n, label in labels.items()]
        if otherwise:
            whens.append(f"ELSE {otherwise}")
        return [(self.is_number(text), f"CASE {self.as_double(text)} {' '.join(whens)} END")]

    def duration_case(self, text: str) -> When:
        """Return the case that parses a duration such as 2h 50m as seconds."""
        terms = []
        for letter, seconds in DURATION_LETTERS.items():
            found = self.first_match(text, f"[0-9]+ ?{letter}")
            count = self.concat("'0'", f"coalesce(replace({found}, '{letter}', ''), '')")
            terms.append(layout.times(str(seconds), self.as_double(count)))
        return f"{text} <> '' AND {self.matches(text, DURATION)}", " + ".join(terms)

    def first_match(self, text: str, pattern: str) -> str:
        """Find a regular expression. Without a match, the result is empty or NULL."""
        return f"regexp_substr({text}, '{pattern}')"

    def error_prefix(self, name: str) -> str:
        """Write the start of the error message for a column. `name` is a Python string."""
        return self.string(f"cannot read this value of {name}: ")

    @abstractmethod
    def trim(self, text: str) -> str:
        """Remove `SPACES` from both ends of a text."""

    @abstractmethod
    def is_text(self, cell: str) -> str:
        """Test whether a cell's type is a text type."""

    @abstractmethod
    def date(self, text: str) -> Lines:
        """Parse an ISO date into a value that compares with `time`, or NULL if it is not one.

        A date without a zone is in UTC.
        """

    @abstractmethod
    def microseconds(self, time: str) -> str:
        """Convert a time to microseconds since 1970."""

    @abstractmethod
    def failure(self, name: str, text: str, kind: str) -> str:
        """Write an expression of the type `kind` that fails on a text in the column `name`."""

    # The shape of the query.

    def first_stage(self, outer: OuterSelect) -> tuple[Lines, Lines]:
        """Return the lines before and the lines after the columns of the first stage."""
        return ["SELECT"], []

    def select(self, outer: OuterSelect, stages: Lines, constants: Lines, **more: Lines) -> Lines:
        """Write the whole query: the table's columns, then the outputs of the stage ``answer``."""
        return layout.render_template(
            self.name,
            stages=stages,
            constants=constants,
            table=[outer.table],
            source=[outer.source],
            outputs=layout.commas(outer.outputs),
            **more,
        )

    def walk(self, walk: WalkPlan) -> Lines:
        """Write a SELECT of ``ending`` and of the total weight that reaches each output."""
        sums = [[f"{self.weight_reaching(-k)} AS {name}"] for k, name in enumerate(walk.outputs, 1)]
        picks = [f"WHEN {number} THEN {x}" for number, x in enumerate(walk.inputs, 1)]
        return layout.render_template(
            f"{self.name}-walk",
            steps=self.steps(walk),
            root=[str(walk.root)],
            n_rounds=[str(walk.depth + 1)],  # The last round leads from a leaf to the outputs.
            inputs=layout.commas(walk.inputs),
            picked=layout.wrap(["CASE step.input", *picks, "END"]),
            source=[walk.source],
            sums=layout.stack(sums),
        )

    def constants(self, walk: WalkPlan) -> Lines:
        """Write the tables that must stand outside stages that run once for each row."""
        return []

    def steps(self, walk: WalkPlan) -> Lines:
        """Write the table of steps, with a line for each place."""
        places = (", ".join(map(self.step_form.format, steps)) for steps in walk.steps)
        return layout.stack([[self.place_form.format(place)] for place in places])

    def weight_reaching(self, output: int) -> str:
        """Write the sum of the weights that reach an output."""
        return f"sum(CASE WHEN place = {output} THEN weight ELSE 0 END)"


def character_set(ranges: Sequence[range], escape: str) -> str:
    """Write a pattern for a character outside `ranges`. `escape` formats a code beyond ASCII."""
    ends = [
        [chr(n) if chr(n).isascii() else escape.format(n) for n in (r[0], r[-1])] for r in ranges
    ]
    return f"[^{''.join(map('-'.join, ends))}]"


def is_short(number: float) -> bool:
    """Whether a number is an integer over a power of ten, both of which a double holds exactly."""
    _, digits, exponent = Decimal(format_number(number)).as_tuple()
    return max(len(digits), -int(exponent)) <= EXACT_DIGITS


def _with_exponent(number: float) -> str:
    return repr(number) if "e" in repr(number) else f"{number!r}e0"


def folds_alike(text: str) -> bool:
    """Whether every engine gives the same lower case for a text."""
    return all(c.isascii() or c.lower() == c.upper() for c in text)


def ascii_lower(text: str) -> str:
    return "".join(c.lower() if c.isascii() else c for c in text)


def format_timestamp(milliseconds: float) -> str:
    """Format a time in UTC, as in ``2024-01-31 09:30:00``."""
    return format_date(milliseconds).replace("T", " ").removesuffix("Z")
