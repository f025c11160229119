"""The syntax of Python, JavaScript and Java, as far as the generated code needs it."""

import keyword
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from treexml.data.attribute import Attribute
from treexml.errors import OptionError, option, phrased, quoted
from treexml.export import template
from treexml.tree.outcomes import python_labels

LARGEST_INT = 2**31 - 1  # Java refuses a larger literal unless it has a decimal point.
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}

_Item = TypeVar("_Item")

# The most code in one function. A character compiles to at most 2 bytes, and a Java method holds
# 64 KB.
MOST_CHARACTERS = 24_000
MOST_LEVELS = 24  # Python allows 100 levels of indentation, and people can follow far fewer.

_JAVASCRIPT_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof var
    void while with yield
"""
_JAVASCRIPT_HELPERS = "missing only share utc"

DEFAULT_CLASS_NAME = "DecisionTree"

_JAVA_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while yield
"""
_NOT_FOR_CLASSES = ("java", "permits", "record", "sealed", "var")
_LONGEST_CONSTANT = 10_000  # In characters, each of which takes up to 6 bytes.
# Each string in a list costs code and constants, so a longer list is written as one string, which
# is split at run time.
_MOST_LISTED = 200
_PRIVATE_USE = range(0xF0000, 0xFFFFE)


class Language(ABC):
    """One language's syntax. The defaults suit the languages with braces.

    In the format strings, each ``{}`` takes a piece of code.
    """

    template_name: str
    reserved: frozenset[str]  # Its keywords, and the names that the tree's functions use.
    ascii_only = False
    class_name = ""  # The class that holds everything, in a language that needs one.
    between_functions = "\n\n"

    indent = "    "
    comment = "// {}"
    statement = "{};"
    if_line = "if ({}) {{"
    closing: tuple[str, ...] = ("}",)
    either = "{} || {}"
    negation = "!{}"
    null = "null"
    booleans = ("false", "true")
    helper = "{}"  # The name of a function that users do not call.
    continuation = "subtree{}"
    new_weight: str  # Takes the variable's name and its value.
    read_number: str  # Takes the variable's name and the column's.
    read_label: str  # Takes the variable's name and a `label_in_row`.
    label_in_row = "row.get({})"

    @abstractmethod
    def escape(self, character: str) -> str:
        """Escape a character that may not stand in a string literal as it is."""

    @abstractmethod
    def is_one_of(self, variable: str, labels: Sequence[str]) -> str:
        """Write a test for membership in `labels`. A missing value must fail it."""

    @abstractmethod
    def function(self, number: int, weight: str, body: list[str]) -> list[str]:
        """Write the root's function, whose number is 0, or a continuation."""

    def text(self, text: str) -> str:
        """Write a string literal, which is also safe inside a line comment."""
        return f'"{"".join(map(self._escape_if_needed, text))}"'

    def _escape_if_needed(self, character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        is_safe = character.isprintable() and (character.isascii() or not self.ascii_only)
        return character if is_safe else self.escape(character)

    def replacement(self, text: str) -> str:
        """Write a pattern's replacement, in which ``$1`` stands for its first group."""
        return self.text(text)

    def number(self, value: float) -> str:
        text = repr(float(value) + 0.0)  # Adding zero turns -0.0 into 0.0.
        return text.removesuffix(".0") if abs(value) <= LARGEST_INT else text

    def fraction(self, numerator: int, denominator: int) -> str:
        return f"{numerator} / {denominator}"

    def array(self, items: Iterable[str]) -> str:
        """Write a list of expressions, for use as the last argument of a call."""
        return f"[{', '.join(items)}]"

    def texts(self, texts: Sequence[str]) -> str:
        return self.array(map(self.text, texts))

    def label(self, target: Attribute, index: int) -> str:
        """Write a class as a literal of the type that `Model.predict` gives it."""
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
        """Lay out statements that run once, when the file is loaded."""
        return statements

    def call(self, helper: str, *arguments: str) -> str:
        return f"{self.helper.format(helper)}({', '.join(arguments)})"

    def block(self, first_line: str, body: Iterable[str]) -> list[str]:
        return [first_line, *self.indent_lines(body), *self.closing]

    def indent_lines(self, lines: Iterable[str], levels: int = 1) -> list[str]:
        return [self.indent * levels + line if line else line for line in lines]


class Python(Language):
    template_name = "python.txt"
    reserved = frozenset(keyword.kwlist)
    between_functions = "\n\n\n"

    comment = "# {}"
    statement = "{}"
    if_line = "if {}:"
    closing = ()
    either = "{} or {}"
    negation = "not {}"
    null = "None"
    booleans = ("False", "True")
    helper = "_{}"
    continuation = "_subtree{}"
    new_weight = "{} = {}"
    read_number = "{} = row[{}]"
    read_label = "{} = {}"
    label_in_row = "row[{}]"

    def escape(self, character: str) -> str:
        return ascii(character)[1:-1]

    def replacement(self, text: str) -> str:
        return self.text(text.replace("$", "\\"))

    def is_one_of(self, variable: str, labels: Sequence[str]) -> str:
        if len(labels) == 1:
            return f"{variable} == {self.text(labels[0])}"
        return f"{variable} in {{{', '.join(map(self.text, labels))}}}"

    def function(self, number: int, weight: str, body: list[str]) -> list[str]:
        name = self.continuation.format(number) if number else "_tree"
        return self.block(f"def {name}(row, walk, {weight}):", body)


class JavaScript(Language):
    """JavaScript, as an ES module."""

    template_name = "javascript.txt"
    reserved = frozenset(f"{_JAVASCRIPT_KEYWORDS} {_JAVASCRIPT_HELPERS}".split())

    indent = "  "
    new_weight = "const {} = {};"
    read_number = "const {} = row.get({});"
    read_label = "const {} = {};"

    def escape(self, character: str) -> str:
        return _utf16_escapes(character)

    def is_one_of(self, variable: str, labels: Sequence[str]) -> str:
        if len(labels) == 1:
            return f"{variable} === {self.text(labels[0])}"
        return f"{self.texts(labels)}.includes({variable})"

    def function(self, number: int, weight: str, body: list[str]) -> list[str]:
        name = self.continuation.format(number) if number else "tree"
        return self.block(f"function {name}(row, walk, {weight}) {{", body)


class Java(Language):
    """Java 11, in ASCII, because before Java 18 javac reads a file in the machine's encoding.

    A method holds at most 64 KB of code, a class 65,535 constants, and a string constant 65,535
    bytes.
    """

    template_name = "java.txt"
    reserved = frozenset([*_JAVA_KEYWORDS.split(), "String"])
    ascii_only = True

    continuation = "Subtree{}::tree"
    new_weight = "double {} = {};"
    read_number = "double {} = (Double) row.get({});"
    read_label = "String {} = {};"
    label_in_row = "(String) row.get({})"

    def __init__(self, class_name: str) -> None:
        if fault := self._fault_of(class_name):
            advice = phrased(
                f"pass one such as {option('class_name', DEFAULT_CLASS_NAME)}",
                f"it takes the file's name, so choose one such as {DEFAULT_CLASS_NAME}.java",
            )
            message = f"{quoted(class_name)} cannot be the name of the class, because {fault}"
            raise OptionError(f"{message}; {advice}")
        self.class_name = class_name

    def _fault_of(self, class_name: str) -> str | None:
        """Say why a class cannot have this name, or return None if it can."""
        if not re.fullmatch(r"[A-Za-z]\w*", class_name, re.ASCII):
            return "that must start with a letter, and hold only A to Z, digits and underscores"
        if class_name in (*_JAVA_KEYWORDS.split(), *_NOT_FOR_CLASSES):
            return "Java reserves that word"
        # Outside comments and strings, a word in mixed case is a type, unless a dot precedes it.
        code = re.sub(r'(?s:/\*.*?\*/)|//.*|"(\\.|[^"\\])*"', "", template.read(self.template_name))
        types = re.findall(r"(?<![\w.])[A-Z][a-z]\w*", code)
        if class_name in types or re.fullmatch(r"Subtree\d+", class_name):
            return "the generated code uses another class of that name"
        return None

    def escape(self, character: str) -> str:
        return _utf16_escapes(character)

    def text(self, text: str) -> str:
        if len(text) <= _LONGEST_CONSTANT:
            return super().text(text)
        starts = range(0, len(text), _LONGEST_CONSTANT)
        pieces = (self.text(text[start : start + _LONGEST_CONSTANT]) for start in starts)
        return f'String.join("", {", ".join(pieces)})'

    def fraction(self, numerator: int, denominator: int) -> str:
        return f"{numerator}.0 / {denominator}"

    def array(self, items: Iterable[str]) -> str:
        return ", ".join(items)

    def texts(self, texts: Sequence[str]) -> str:
        if len(texts) <= _MOST_LISTED:
            return super().texts(texts)
        used = set("".join(texts))
        separator = next(c for c in chain(",;", map(chr, _PRIVATE_USE)) if c not in used)
        return f"{self.text(separator.join(texts))}.split({self.text(separator)}, -1)"

    def label(self, target: Attribute, index: int) -> str:
        """Write a class as a string always, so that the methods have one signature."""
        return self.text(target.values[index])

    def classes(self, target: Attribute) -> str:
        return self.texts(target.values)

    def matrix(self, rows: list[list[float]]) -> str:
        return self.text("; ".join(" ".join(map(self.number, row)) for row in rows))

    def is_one_of(self, variable: str, labels: Sequence[str]) -> str:
        if len(labels) == 1:
            return f"{self.text(labels[0])}.equals({variable})"
        return self.call("isOneOf", variable, self.texts(labels))

    def function(self, number: int, weight: str, body: list[str]) -> list[str]:
        head = f"private static void tree(Map<String, Object> row, Walk walk, double {weight}) {{"
        lines = self.block(head, body)
        if number:
            lines = self.block(f"private static final class Subtree{number} {{", lines)
        return self.indent_lines(lines)

    def start_up(self, statements: list[str]) -> list[str]:
        lines, *others = group_by_size(statements, len) or [[]]
        for group in others:  # Each further group goes into an anonymous class's initialiser.
            lines += ["new Object() {{", *self.indent_lines(group), "}};"]
        return self.indent_lines(lines, 2)


def group_by_size(items: Iterable[_Item], size: Callable[[_Item], int]) -> list[list[_Item]]:
    """Group items, in order, so that each group fits one function. A larger item stands alone."""
    groups: list[list[_Item]] = []
    room = 0
    for item in items:
        if not groups or size(item) > room:
            groups.append([])
            room = MOST_CHARACTERS
        groups[-1].append(item)
        room -= size(item)
    return groups


def _utf16_escapes(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
