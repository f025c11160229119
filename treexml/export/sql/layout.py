"""Formatting SQL: indenting, wrapping, lists, CASE expressions, comments and templates.

SQL stays a list of lines until the end, and is never split at line breaks. A quoted name may hold a
line break, and indenting after that would change the name.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence

from treexml.errors import printable
from treexml.export import template

Lines = list[str]
When = tuple[str, str]  # A test and its result.

MOST_ARGUMENTS = 100  # SQLite allows a function 127.

_WIDTH = 92  # The width of a line before its stage is indented.
_LONGEST_INLINE_CASE = 76  # The longest one-line CASE, which leaves room for a name after it.
# Engines parse a + b + c as nested sums, and limit their depth. Summing in groups of this many
# terms keeps the nesting shallow.
_LONGEST_SUM = 40
# Stands for a line break inside a line while a template is rendered. No query holds a NUL: names
# with one are refused, and literals and comments escape it.
_INNER_BREAK = "\0"


def indent(lines: Iterable[str]) -> Lines:
    return [f"  {line}" if line else line for line in lines]


def render_template(name: str, **values: Sequence[str]) -> Lines:
    """Render a template of templates/sql. Each value is a list of lines, and so is the result."""
    texts = {
        key: "\n".join(line.replace("\n", _INNER_BREAK) for line in lines)
        for key, lines in values.items()
    }
    rendered = template.render(f"sql/{name}.sql", **texts).removesuffix("\n")
    return [line.replace(_INNER_BREAK, "\n") for line in rendered.split("\n")]


def surround(before: str, lines: Sequence[str], after: str) -> Lines:
    """Put `before` at the start of the first line, and `after` at the end of the last."""
    result = [before + lines[0], *lines[1:]]
    result[-1] += after
    return result


def alias(expression: Sequence[str], name: str) -> Lines:
    return surround("", expression, f" AS {name}")


def wrap(pieces: Sequence[str]) -> Lines:
    """Join pieces with spaces, on as few lines as hold them."""
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"  {piece}")
    return lines


def chain(operator: str, terms: Sequence[str]) -> Lines:
    """Join terms with an operator, as in ``a AND b AND c``."""
    return wrap([terms[0], *(f"{operator} {term}" for term in terms[1:])])


def commas(items: Sequence[str]) -> Lines:
    """Join items as in ``a, b, c``."""
    return wrap([*(f"{item}," for item in items[:-1]), items[-1]])


def total(terms: Sequence[str]) -> Lines:
    """Write the sum of any number of terms."""
    if len(terms) <= _LONGEST_SUM:
        return chain("+", terms)
    lines: Lines = []
    for start in range(0, len(terms), _LONGEST_SUM):
        group = chain("+", terms[start : start + _LONGEST_SUM])
        lines += surround("  + (" if lines else "(", group, ")")
    return lines


def shortest(number: float) -> str:
    """Format a number as the shortest text that Python would read back exactly."""
    return repr(float(number)).removesuffix(".0")


def fraction(number: float) -> str:
    """Format a share or a probability, without the noise in its last bits."""
    return f"{number:.15g}"


def times(factor: str, term: str) -> str:
    return term if factor == "1" else f"{factor} * {term}"


def stack(items: Sequence[Lines]) -> Lines:
    """Put each item below the one before it, with commas between them."""
    return [line for item in items[:-1] for line in surround("", item, ",")] + items[-1]


def one_of(subject: str, values: Sequence[str]) -> str:
    return f"{subject} = {values[0]}" if len(values) == 1 else f"{subject} IN ({', '.join(values)})"


def case(whens: Sequence[When], otherwise: str = "") -> Lines:
    """Write a CASE on one line if it fits, and otherwise with a line for each test."""
    lines = [line for test, result in whens for line in wrap([f"WHEN {test}", f"THEN {result}"])]
    if otherwise:
        lines.append(f"ELSE {otherwise}")
    one_line = inline(["CASE", *lines, "END"])
    return [one_line] if len(one_line) <= _LONGEST_INLINE_CASE else ["CASE", *indent(lines), "END"]


def inline(lines: Sequence[str]) -> str:
    """Put an expression on one line. It must hold no comment."""
    return " ".join(line.lstrip(" ") for line in lines)


def comment(text: str) -> Lines:
    lines = textwrap.wrap(escape_comment(text), _WIDTH, break_on_hyphens=False)
    # In Spark, a closing backslash would make the next line part of the comment.
    return [f"-- {line} ." if line.endswith("\\") else f"-- {line}" for line in lines]


def escape_comment(text: str) -> str:
    """Escape text so that it cannot end its line, open or close a comment, or expand in Spark.

    Spark expands ``${...}`` even in comments.
    """
    return re.sub(r"(?<=/)(?=\*)|(?<=\*)(?=/)|(?<=\$)(?=\{)", " ", printable(text))
