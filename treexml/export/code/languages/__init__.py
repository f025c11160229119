"""How each language spells the few things that the generator writes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace

from treexml.data.attribute import Attribute
from treexml.tree.outcomes import python_labels

LARGEST_INT = 2**31 - 1  # Java takes no larger number without a point.
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Language(ABC):
    """The defaults are those of the languages with braces. Each {} takes a piece of code."""

    template_name: str
    reserved: frozenset[str]  # Its keywords, and the names that the tree's functions use.
    ascii_only = False
    class_name = ""  # Of the class that holds everything, in a language that needs one.
    between_functions = "\n\n"

    indent = "    "
    comment = "// {}"
    statement = "{};"
    if_line = "if ({}) {{"
    closing: tuple[str, ...] = ("}",)
    either = "{} || {}"
    null = "null"
    booleans = ("false", "true")
    helper = "{}"  # The name of a function that users do not call.
    part = "part{}"
    new_weight: str  # Its name and value.
    read_number: str  # A variable's name, and its column's.
    read_label: str  # A variable's name, and a `label_in_row`.
    label_in_row = "row.get({})"

    @abstractmethod
    def escape(self, character: str) -> str:
        """A character that may not stand in a literal as it is."""

    @abstractmethod
    def is_one_of(self, variable: str, labels: Sequence[str]) -> str:
        """A test that a missing value fails."""

    @abstractmethod
    def function(self, number: int, weight: str, body: list[str]) -> list[str]:
        """The tree's first function, whose number is 0, or a later part."""

    def text(self, text: str) -> str:
        """A literal, which is also safe in a comment that runs to the end of its line."""
        return f'"{"".join(map(self._spelt, text))}"'

    def _spelt(self, character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        is_plain = character.isprintable() and (character.isascii() or not self.ascii_only)
        return character if is_plain else self.escape(character)

    def number(self, value: float) -> str:
        text = repr(float(value) + 0.0)
        return text.removesuffix(".0") if abs(value) <= LARGEST_INT else text

    def fraction(self, numerator: int, denominator: int) -> str:
        return f"{numerator} / {denominator}"

    def array(self, items: Iterable[str]) -> str:
        """Pieces of code, as the last argument of a call."""
        return f"[{', '.join(items)}]"

    def texts(self, texts: Sequence[str]) -> str:
        return self.array(map(self.text, texts))

    def label(self, target: Attribute, index: int) -> str:
        """A class, of the type that `Model.predict` gives it."""
        text = target.values[index]
        if target.label_type is None:
            return self.text(text)
        (label,) = python_labels(replace(target, values=(text,)))
        return self.booleans[label] if isinstance(label, bool) else str(label)

    def classes(self, target: Attribute) -> str:
        return self.array(self.label(target, index) for index in range(len(target.values)))

    def matrix(self, rows: list[list[float]]) -> str:
        return self.array(self.array(map(self.number, row)) for row in rows)

    def start_up(self, statements: list[str]) -> list[str]:
        """The lines of some statements that run once, when the file is loaded."""
        return statements

    def call(self, helper: str, *arguments: str) -> str:
        return f"{self.helper.format(helper)}({', '.join(arguments)})"

    def block(self, first_line: str, body: Iterable[str]) -> list[str]:
        return [first_line, *self.indented(body), *self.closing]

    def indented(self, lines: Iterable[str], levels: int = 1) -> list[str]:
        return [self.indent * levels + line if line else line for line in lines]


def utf16_escapes(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
