"""Laying SQL out. Text stays a list of lines, as a quoted name may hold a line break."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from treexml.errors import printable
from treexml.export import template

Lines = list[str]
When = tuple[str, str]  # A test and its result.

MOST_ARGUMENTS = 100  # SQLite allows a function 127.

_WIDTH = 92  # Before a stage is indented.
_SHORT = 76  # Leaves room for a name after it.
# Engines parse a + b + c as a nest, and bound its depth. Groups keep the nest shallow.
_LONGEST_SUM = 40


def indented(lines: Iterable[str]) -> Lines:
    return [f"  {line}" if line else line for line in lines]


def filled(name: str, **parts: Sequence[str]) -> Lines:
    """A template of templates/sql, with the lines of each part in place of its ``{{name}}``.

    They are indented as the line that they start on. A line whose part is empty is left out.
    """
    found: Lines = []
    for line in template.read(f"sql/{name}.sql").splitlines():
        margin = line[: len(line) - len(line.lstrip())]
        start, *rest = re.split(r"\{\{(\w+)\}\}", line)
        if not all(parts[key] for key in rest[::2]):
            continue
        found.append(start)
        for key, after in zip(rest[::2], rest[1::2], strict=True):
            first, *others = parts[key]
            found[-1] += first
            found += [margin + other if other else "" for other in others]
            found[-1] += after
    return found


def around(before: str, lines: Sequence[str], after: str) -> Lines:
    found = [before + lines[0], *lines[1:]]
    found[-1] += after
    return found


def named(expression: Sequence[str], name: str) -> Lines:
    return around("", expression, f" AS {name}")


def wrapped(pieces: Sequence[str]) -> Lines:
    """The pieces with spaces between them, on as few lines as hold them."""
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"  {piece}")
    return lines


def chain(operator: str, terms: Sequence[str]) -> Lines:
    """As ``a AND b AND c``."""
    return wrapped([terms[0], *(f"{operator} {term}" for term in terms[1:])])


def commas(items: Sequence[str]) -> Lines:
    """As ``a, b, c``."""
    return wrapped([*(f"{item}," for item in items[:-1]), items[-1]])


def total(terms: Sequence[str]) -> Lines:
    if len(terms) <= _LONGEST_SUM:
        return chain("+", terms)
    lines: Lines = []
    for start in range(0, len(terms), _LONGEST_SUM):
        group = chain("+", terms[start : start + _LONGEST_SUM])
        lines += around("  + (" if lines else "(", group, ")")
    return lines


def shortest(number: float) -> str:
    """The shortest text that Python would read as the number."""
    return repr(float(number)).removesuffix(".0")


def fraction(number: float) -> str:
    """A share or a probability, without the noise in its last bits."""
    return f"{number:.15g}"


def times(factor: str, term: str) -> str:
    return term if factor == "1" else f"{factor} * {term}"


def listed(items: Sequence[Lines]) -> Lines:
    """One item below the other, with commas between them."""
    return [line for item in items[:-1] for line in around("", item, ",")] + items[-1]


def one_of(subject: str, values: Sequence[str]) -> str:
    return f"{subject} = {values[0]}" if len(values) == 1 else f"{subject} IN ({', '.join(values)})"


def case(whens: Sequence[When], otherwise: str = "") -> Lines:
    """On one line if it fits, or else with a line for each test."""
    lines = [line for test, result in whens for line in wrapped([f"WHEN {test}", f"THEN {result}"])]
    if otherwise:
        lines.append(f"ELSE {otherwise}")
    one_line = inline(["CASE", *lines, "END"])
    return [one_line] if len(one_line) <= _SHORT else ["CASE", *indented(lines), "END"]


def inline(lines: Sequence[str]) -> str:
    """An expression that holds no comment, on one line."""
    return " ".join(line.lstrip(" ") for line in lines)


def comment(text: str) -> Lines:
    lines = textwrap.wrap(harmless(text), _WIDTH, break_on_hyphens=False)
    # In Spark, a closing backslash would make the next line part of the comment.
    return [f"-- {line} ." if line.endswith("\\") else f"-- {line}" for line in lines]


def harmless(text: str) -> str:
    """Text on one line that cannot open or close a comment, nor have Spark expand ``${...}``."""
    return re.sub(r"(?<=/)(?=\*)|(?<=\*)(?=/)|(?<=\$)(?=\{)", " ", printable(text))
