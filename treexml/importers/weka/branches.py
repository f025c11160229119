"""Reading a printed tree's lines, such as ``|   humidity <= 75: yes (2.0)``.

Weka quotes nothing, so a name or label may itself hold a sign or a colon.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from treexml import limits
from treexml.data.dataset import Dataset
from treexml.data.notation import DECIMAL
from treexml.errors import TreeXMLError, counted, option, quoted
from treexml.importers.weka.report import SIGN, Line, Report

_BARS = re.compile(r"[|\s]*")
_COLON = re.compile(": ")
_REFERENCE = re.compile(r"\[S\d+\]$")
_FIGURE = r"(?:-(?=0\b))?(\d{1,30}(?:\.\d{1,30})?(?:E\d{1,2})?)"  # Weka may print -0.
# The weight and its errors; then, from REPTree, the same for the rows that it held out.
_FIGURES = re.compile(rf" \({_FIGURE}(?:/{_FIGURE})?\)(?: \[{_FIGURE}/{_FIGURE}\])?$")
_MOST_READINGS = 20  # Of signs, or of colons, that are tried in one line.


class Test(NamedTuple):
    name: str
    sign: str
    value: str

    @property
    def is_nominal(self) -> bool:
        return self.sign in ("=", "!=")


class Leaf(NamedTuple):
    label: str  # Or the number.
    weight: float | None = None
    errors: float = 0.0  # Means nothing for a number.


@dataclass(eq=False)
class Branch:
    line: int
    text: str
    children: list["Branch"] = field(default_factory=list)
    test: Test = field(default=Test("", "", ""))  # The root has none.
    leaf: Leaf | None = None
    is_continued: bool = False  # Whether its children are printed apart, as a subtree.


def read_branches(report: Report, data: Dataset | None) -> list[Branch]:
    """The root, and then every branch in the order of the text with its subtrees put in place."""
    first = report.lines[0]
    if first.text.startswith(": "):
        return [Branch(first.number, "", leaf=_leaf(first.text[2:], report))]
    branches = _outline(report)
    inner = [branch for branch in branches[1:] if branch.children and not branch.is_continued]
    if all(branch.text.endswith(":") for branch in inner):  # As C4.5 itself prints them.
        for branch in inner:
            branch.text = branch.text.removesuffix(":")
    for branch in branches[1:]:
        _read(branch, report, data)
    _check_figures(branches, report.file)
    if report.n_nodes not in (None, len(branches)):
        raise TreeXMLError(
            f"the tree has {counted(len(branches), 'node')}, but its size is given as"
            f" {report.n_nodes:,}; copy all of its lines",
            report.file,
            first.number,
        )
    return branches


def _check_figures(branches: list[Branch], file: str) -> None:
    """Figures that cannot be read would otherwise pass for a part of the label."""
    leaves = [(branch, branch.leaf) for branch in branches if branch.leaf]
    without = [branch for branch, leaf in leaves if leaf.weight is None]
    if 0 < len(without) < len(leaves):
        message = "this leaf does not end in figures such as (14.0/5.0), as others do; restore them"
        raise TreeXMLError(message, file, without[0].line)


def _outline(report: Report) -> list[Branch]:
    root = Branch(report.lines[0].number, "")
    branches, path = [root], [root]
    unused = dict(report.subtrees)
    waiting = [(line, 1) for line in reversed(report.lines)]  # With the depth of their block.
    while waiting:
        (number, text), depth = waiting.pop()
        indent = _BARS.findall(text)[0]
        depth += indent.count("|")
        if depth > len(path):
            message = "this branch has more bars than the line above allows; copy all of the tree"
            raise TreeXMLError(message, report.file, number)
        limits.DEPTH.check(depth, report.file, number)
        branch = Branch(number, text[len(indent) :])
        del path[depth:]
        path[-1].children.append(branch)
        path.append(branch)
        branches.append(branch)
        waiting += [(line, depth + 1) for line in reversed(_subtree(branch, unused, report))]
    return branches


def _subtree(branch: Branch, unused: dict[str, list[Line]], report: Report) -> list[Line]:
    """The lines that a branch refers to, if it ends in a name such as [S1], which it loses."""
    reference = _REFERENCE.search(branch.text)
    if not reference:
        return []
    if not unused.get(reference[0]):
        message = f"there is no Subtree {reference[0]} for this branch; copy it too"
        raise TreeXMLError(message, report.file, branch.line)
    branch.text = branch.text[: reference.start()].rstrip().removesuffix(":")
    branch.is_continued = True
    return unused.pop(reference[0])


def _read(branch: Branch, report: Report, data: Dataset | None) -> None:
    text = branch.text
    if branch.children:
        parts = [(text, "")]
    else:
        colons = islice(_COLON.finditer(text), _MOST_READINGS)
        parts = [(text[: colon.start()], text[colon.end() :]) for colon in colons]
    readings = [(test, rest) for start, rest in parts if (test := _test(start, data))]
    if data is not None and len(readings) > 1:
        readings = [(test, rest) for test, rest in readings if _holds(data, test)]
    if len(readings) > 1:
        raise TreeXMLError(
            "a value or the class holds a colon, so this line can be read in two ways; give the"
            f" training rows with {option('data')}",
            report.file,
            branch.line,
        )
    if not readings:
        raise TreeXMLError(
            f"{quoted(text)} is neither a test with branches below it nor a test, a colon and an"
            " answer; copy all of the tree as Weka printed it",
            report.file,
            branch.line,
        )
    [(branch.test, rest)] = readings
    branch.leaf = None if branch.children else _leaf(rest, report)


def _test(text: str, data: Dataset | None) -> Test | None:
    """The first reading of a test, but one that names a column of the data if there is such."""
    tests = list(_tests(text + " "))
    if data is not None:
        tests = [test for test in tests if data.find(test.name) is not None] or tests
    return tests[0] if tests else None


def _tests(text: str) -> Iterator[Test]:
    for sign in islice(SIGN.finditer(text), _MOST_READINGS):
        test = Test(text[: sign.start()].strip(), sign[1], text[sign.end() :].strip())
        if test.is_nominal or is_number(test.value):
            yield test


def is_number(text: str) -> bool:
    return bool(re.fullmatch(DECIMAL, text)) and math.isfinite(float(text))


def _holds(data: Dataset, test: Test) -> bool:
    return test.value in data.attributes[data.index(test.name)].values


def _leaf(text: str, report: Report) -> Leaf:
    figures = None if report.learner == "Id3" else _FIGURES.search(text)
    if not figures:
        return Leaf(text.strip())
    weight, errors, held_weight, held_errors = map(float, figures.groups("0"))
    return Leaf(text[: figures.start()].strip(), weight + held_weight, errors + held_errors)
