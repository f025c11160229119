"""SQL as most engines take it. Each method's arguments and result are SQL, unless it says not."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import NamedTuple

from treexml.data.notation import format_number
from treexml.errors import TreeXMLError, quoted
from treexml.export.sql import layout
from treexml.export.sql.dialects.values import (
    DECIMAL,
    FIGURE,
    SPACES,
    ascii_lower,
    folds_alike,
    is_short,
    plain_time,
    with_exponent,
)
from treexml.export.sql.layout import Lines, When


class Frame(NamedTuple):
    """What the outer SELECT is made of."""

    table: str
    cells: list[str]  # The tested columns of the table, whose alias is ``record``.
    source: str  # The column that leads from a stage back to the table's row.
    outputs: list[str]
    doubles: frozenset[str]  # The outputs of that type.


class Walk(NamedTuple):
    """What the walk through a large tree is made of. It reads the stage ``numbers``."""

    steps: list[list[str]]  # Those of each place, from place 1 on.
    root: int
    depth: int
    inputs: list[str]
    outputs: list[str]
    source: str


class Dialect(ABC):
    name: str
    double = "DOUBLE"
    text_type = "TEXT"
    time_type = "TIMESTAMP"
    greatest = "greatest"
    least = "least"
    folds_only_ascii = False

    # A stage holds all rows with their sources, or else it is run for one row at a time.
    carries_source = True
    # It keeps the engine from pasting one stage's expressions into the next, many times over.
    fence = ""
    step_form = "({})"  # Around a step of the walk,
    place_form = "{}"  # and around those of one place.

    quote = '"'
    character = "chr"  # The function that writes what a literal cannot safely hold.
    unsafe = ""  # Such characters, besides the controls.
    unheld = "[\ud800-\udfff]"  # A pattern for text that no table can hold.
    reserved = "\0"  # A pattern for names that no quoting protects.

    # Names and literals, from Python's values.

    def identifier(self, name: str) -> str:
        if not name or re.search(self.reserved, name) or not self.holds(name):
            raise TreeXMLError(f"this engine cannot take the name {quoted(name)}; rename it")
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def name_key(self, name: str) -> str:
        """The same for names that the engine takes for one."""
        return name.lower()

    def fitted(self, stem: str, suffix: str) -> str:
        """A name of ours, changed as far as the engine needs."""
        return stem + suffix

    def holds(self, text: str) -> bool:
        return not re.search(self.unheld, text)

    def string(self, text: str) -> str:
        pieces = re.split(rf"([\x00-\x1f\x7f{self.unsafe}])", text)
        written = [
            f"{self.character}({ord(piece)})" if i % 2 else "'" + piece.replace("'", "''") + "'"
            for i, piece in enumerate(pieces)
            if piece
        ]
        return f"({' || '.join(written)})" if len(written) > 1 else "".join(written) or "''"

    def number(self, number: float) -> str:
        """What is exactly this number once it meets a double.

        A literal without an exponent is a decimal, and not all engines round a long one rightly.
        """
        return format_number(number) if is_short(number) else with_exponent(number)

    def step_number(self, number: float) -> str:
        """The same for a long list, which must not turn into decimals of one common scale."""
        return self.number(number) if number.is_integer() else with_exponent(number)

    def time(self, milliseconds: float) -> str:
        return f"TIMESTAMP '{plain_time(milliseconds)}'"

    # Reading a column.

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS {self.text_type})"

    def folded(self, cell: str) -> str:
        return f"lower({self.trimmed(self.text(cell))})"

    def word(self, text: str) -> str:
        """What `folded` makes of Python's text."""
        text = text.strip(SPACES)
        if folds_alike(text) or self.folds_only_ascii:
            return self.string(ascii_lower(text))
        return f"lower({self.string(text)})"

    def exact(self, text: Lines) -> Lines:
        """A text that equals no other, whatever its case and trailing spaces."""
        return text

    def number_text(self, cell: str) -> str:
        """By way of text, a 32-bit 0.1 is 0.1, and no type needs a case of its own."""
        return self.folded(cell)

    def date_text(self, cell: str) -> str:
        return self.folded(cell)

    def as_double(self, value: str) -> str:
        return f"CAST({value} AS {self.double})"

    def indicator(self, test: str) -> str:
        """A test as 1, 0 or NULL."""
        return self.as_double(test)

    def matches(self, text: str, pattern: str) -> str:
        """`pattern` is a regular expression of ours, not yet in quotes."""
        return f"{text} REGEXP '{pattern}'"

    def contains(self, text: str, pattern: str) -> str:
        """`pattern` has only characters and sets of them, so that a glob can take it too."""
        return self.matches(text, pattern)

    def fits(self, text: str, pattern: str) -> str:
        """As `contains`, for all of the text."""
        return self.matches(text, f"^{pattern}$")

    def is_number(self, text: str) -> str:
        return self.matches(text, f"^[+-]?{DECIMAL}$")

    def has_figure(self, text: str) -> str:
        return self.contains(text, FIGURE)

    def may_be_thousands(self, text: str) -> str:
        return self.matches(text, "^[+-]?[1-9][0-9]{0,2}[.][0-9]{3}$")

    def number_readings(self, text: str, thresholds: Collection[float]) -> list[When]:
        """The doubles that a text can be, which are to be compared with `thresholds`."""
        return [(self.matches(text, f"^[+-]?({DECIMAL}|inf|infinity)$"), self.as_double(text))]

    def numbered_labels(self, text: str, labels: Mapping[float, str]) -> list[When]:
        """The labels that a number finds, however it is spelt."""
        # Written as the text is, so that an engine that misrounds the one misrounds the other.
        whens = " ".join(f"WHEN {layout.shortest(n)} THEN {s}" for n, s in labels.items())
        return [(self.is_number(text), f"CASE {self.as_double(text)} {whens} END")]

    def complaint(self, name: str) -> str:
        """How an error about the column `name`, which is Python's text, starts."""
        return self.string(f"cannot read this value of {name}: ")

    @abstractmethod
    def trimmed(self, text: str) -> str:
        """Without outer `SPACES`."""

    @abstractmethod
    def is_text(self, cell: str) -> str:
        """Whether a cell has a type of text."""

    @abstractmethod
    def date(self, text: str) -> Lines:
        """An ISO date to compare with `time`, or else NULL. Without a zone it is in UTC."""

    @abstractmethod
    def microseconds(self, time: str) -> str:
        """Since 1970."""

    @abstractmethod
    def failure(self, name: str, text: str, kind: str) -> str:
        """An expression of the type `kind` that stops the query, for a text in a column `name`."""

    # The shape of the query.

    def first_stage(self, frame: Frame) -> tuple[Lines, Lines]:
        """What stands before and after the columns of the first stage."""
        return ["SELECT"], []

    def select(self, frame: Frame, stages: Lines, constants: Lines, **more: Lines) -> Lines:
        """The whole query: the table's columns, and then the outputs of the stage ``answer``."""
        return layout.filled(
            self.name,
            stages=stages,
            constants=constants,
            table=[frame.table],
            source=[frame.source],
            outputs=layout.commas(frame.outputs),
            **more,
        )

    def walk(self, walk: Walk) -> Lines:
        """A SELECT of ``ending``, and of the sum that reaches each output."""
        sums = [[f"{self.reaching(-k)} AS {name}"] for k, name in enumerate(walk.outputs, 1)]
        picks = [f"WHEN {number} THEN {x}" for number, x in enumerate(walk.inputs, 1)]
        return layout.filled(
            f"{self.name}-walk",
            steps=self.steps(walk),
            root=[str(walk.root)],
            n_rounds=[str(walk.depth + 1)],  # The last leads from a leaf to the outputs.
            inputs=layout.commas(walk.inputs),
            picked=layout.wrapped(["CASE step.input", *picks, "END"]),
            source=[walk.source],
            sums=layout.listed(sums),
        )

    def constants(self, walk: Walk) -> Lines:
        """What must stand outside stages that are run for each row."""
        return []

    def steps(self, walk: Walk) -> Lines:
        """A line for each place."""
        places = (", ".join(map(self.step_form.format, steps)) for steps in walk.steps)
        return layout.listed([[self.place_form.format(place)] for place in places])

    def reaching(self, output: int) -> str:
        return f"sum(CASE WHEN place = {output} THEN weight ELSE 0 END)"
