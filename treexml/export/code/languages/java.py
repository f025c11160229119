"""Java 11, in ASCII, because before Java 18 javac reads a file in the machine's own encoding.

A method holds at most 64 KB of code, a class 65,535 constants, and a text constant 65,535 bytes.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from treexml.data.attribute import Attribute
from treexml.errors import OptionError, option, phrased, quoted
from treexml.export import template
from treexml.export.code.languages import Language, utf16_escapes
from treexml.export.code.parts import runs

DEFAULT_CLASS_NAME = "DecisionTree"

_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while yield
"""
_NOT_FOR_CLASSES = ("java", "permits", "record", "sealed", "var")
_LONGEST_CONSTANT = 10_000  # Characters, of which each takes up to 6 bytes.
_MOST_LISTED = 200  # Each text in a list costs code and constants, so more are written as one.
_PRIVATE_USE = range(0xF0000, 0xFFFFE)


class Java(Language):
    template_name = "java.txt"
    reserved = frozenset([*_KEYWORDS.split(), "String"])
    ascii_only = True

    part = "Part{}::tree"
    new_weight = "double {} = {};"
    read_number = "double {} = (Double) row.get({});"
    read_label = "String {} = {};"
    label_in_row = "(String) row.get({})"

    def __init__(self, class_name: str) -> None:
        code = re.sub(r"(?m)^\s*(/\*|\*|//).*", "", template.read(self.template_name))
        types = re.findall(r"\b[A-Z]\w*", code)
        is_name = re.fullmatch(r"(?!Part\d+$)[A-Za-z]\w*", class_name, re.ASCII)
        if not is_name or class_name in (*self.reserved, *_NOT_FOR_CLASSES, *types):
            advice = phrased(
                f"pass one such as {option('class_name', DEFAULT_CLASS_NAME)}",
                f"it takes the file's name, so choose one such as {DEFAULT_CLASS_NAME}.java",
            )
            raise OptionError(f"{quoted(class_name)} cannot be the name of the class; {advice}")
        self.class_name = class_name

    def escape(self, character: str) -> str:
        return utf16_escapes(character)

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
        """Always text, so that the methods have one signature."""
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
            lines = self.block(f"private static final class Part{number} {{", lines)
        return self.indented(lines)

    def start_up(self, statements: list[str]) -> list[str]:
        lines, *others = runs(statements, len) or [[]]
        for run in others:  # Each initialises a class of its own.
            lines += ["new Object() {{", *self.indented(run), "}};"]
        return self.indented(lines, 2)
