"""Parse the text that Weka prints for a tree, alone or in the output of a whole run.

`read_printout` finds the tree's lines, and what the rest of the output says about the tree.
`read_branches` then parses each line, such as ``|   humidity <= 75: yes (2.0)``. Weka quotes
nothing, so a name or label may itself hold a sign or a colon, and a line may parse in several ways.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import NamedTuple

from treexml import limits
from treexml.data.dataset import Dataset
from treexml.data.notation import DECIMAL
from treexml.errors import TreeXMLError, counted, option, quoted

# The output around the tree.
_HEADING = re.compile(r"(J48) (?:un)?pruned tree|(REPTree|Id3)")
_UNDERLINE = re.compile(r"-+|=+")
_SUBTREE_HEADING = re.compile(r"Sub[tT]ree (\[S\d+\]):?")
_FOOTERS = ("Number of Leaves", "Size of the tree")
_SIZE = re.compile(r"Size of the tree\s*:\s*(\d{1,9})")
_CLASS_KEY = re.compile(r"\| +[a-z]+ = (.*)")  # This ends each row of a confusion matrix.
_MAIN_TREE = ""  # The name of the section that is not a subtree.

# The line of a branch.
_INDENT = re.compile(r"[|\s]*")
_SIGN = re.compile(r" (<=|>=|!=|<|>|=)(?= )")
_COLON = re.compile(": ")
_SUBTREE_REFERENCE = re.compile(r"\[S\d+\]$")
_COUNT = r"(?:-(?=0\b))?(\d{1,30}(?:\.\d{1,30})?(?:E\d{1,2})?)"  # Weka may print -0.
# A leaf ends in (weight/errors). REPTree adds [weight/errors] for the rows that it held out.
_LEAF_COUNTS = re.compile(rf" \({_COUNT}(?:/{_COUNT})?\)(?: \[{_COUNT}/{_COUNT}\])?$")
# Our own j48 export writes these after a fixed leaf, and after the test of a default branch.
_FIXED, _OR_MISSING = " [fixed]", " (or missing)"
# It also writes these tests, which are not read.
_GROUP_OR_KNOWN = re.compile(r" in \{| is (?:known|missing)(?::|$)")
_MAX_SEPARATORS = 20  # Only this many of a line's signs, and of its colons, are tried.

_ADVICE = "import a plain J48, Id3 or REPTree"
_LINEAR_MODELS = "this tree has regression models in its leaves, which a model cannot carry"
_UNSUPPORTED_MODELS = {  # The start of a line that Weka prints, and the reason for refusing it.
    "M5 pruned": _LINEAR_MODELS,
    "M5 unpruned": _LINEAR_MODELS,
    "Logistic model tree": _LINEAR_MODELS,
    "NBTree": "NBTree has naive Bayes models in its leaves, which a model cannot carry",
    "Decision Stump": "a DecisionStump's branch for missing values is not read",
    "RandomForest": "RandomForest is an ensemble, and a model is one tree",
    "RandomTree": "RandomTree does not print what its empty leaves answer",
    "FilteredClassifier using": "a FilteredClassifier's derived attributes cannot be carried",
    "CostSensitiveClassifier using minimized": "a CostSensitiveClassifier's costs are not read",
    "Threshold Selector": "a ThresholdSelector's threshold is not read",
}
# Above a tree, a line that speaks of a classifier shows that another learner has wrapped it.
_WRAPPER_LINE = re.compile(r"(?i)(?<!weka\.)classifier|All the models")
# These lines are from wrappers that only choose the tree's rows, columns or options.
_HARMLESS_WRAPPER_LINE = re.compile(
    r"@|Classifier( Model| Options:|: )|Base classifier:$|AttributeSelectedClassifier"
    r"|CostSensitiveClassifier using reweighted|AdaBoostM1: No boosting possible"
)
_MODEL_SECTION = "=== Classifier model"


class _PrintedLine(NamedTuple):
    number: int
    text: str  # Stripped, and never empty.


class Printout(NamedTuple):
    """A printed tree, and what the run's output says about it. What it leaves out is empty."""

    file: str
    learner: str
    is_unpruned: bool
    lines: list[_PrintedLine]  # Those of the main tree.
    subtrees: dict[str, list[_PrintedLine]]  # By their names, such as [S1].
    n_nodes: int | None
    options: list[str]
    relation: str
    attributes: list[str]
    classes: list[str]


class PrintedTest(NamedTuple):
    """A test such as ``humidity <= 75``."""

    name: str
    sign: str
    value: str
    is_default: bool = False

    @property
    def is_nominal(self) -> bool:
        return self.sign in ("=", "!=")


class PrintedLeaf(NamedTuple):
    label: str  # The class, or the predicted number.
    weight: float | None = None
    errors: float = 0.0  # The weight of the other classes. It has no such meaning for a number.
    is_fixed: bool = False


@dataclass(eq=False)
class PrintedBranch:
    """One line of the tree: a test, with either a leaf or further branches below it."""

    line: int
    text: str
    children: list["PrintedBranch"] = field(default_factory=list)
    test: PrintedTest = field(default=PrintedTest("", "", ""))  # The root has none.
    leaf: PrintedLeaf | None = None
    has_subtree: bool = False  # Whether its children are printed apart, under a name such as [S1].


def is_finite_number(text: str) -> bool:
    return bool(re.fullmatch(DECIMAL, text)) and math.isfinite(float(text))


# Finding the tree in the output.


def read_printout(texts: Iterable[str], file: str) -> Printout:
    """Find the one tree in the lines of a file."""
    lines = []
    for number, text in enumerate(texts, 1):
        if stripped := text.replace("\N{NO-BREAK SPACE}", " ").strip():
            lines.append(_PrintedLine(number, stripped))
            limits.NODES.check(len(lines), file, number)
    _refuse_unsupported_models(lines, file)
    heading, start = _find_tree_start(lines, file)
    _refuse_wrapped_tree(lines[:start], file)
    sections, end = _read_sections(lines, start)
    before, after = [line.text for line in lines[:start]], [line.text for line in lines[end:]]
    if after and _GROUP_OR_KNOWN.search(after[0]):
        raise TreeXMLError(
            "Weka prints no such test, and it cannot be imported; if treexml exported this tree,"
            " use its XML model or its PMML export",
            file,
            lines[end].number,
        )
    if not sections[_MAIN_TREE]:
        message = "no tree follows this heading; copy all of it"
        raise TreeXMLError(message, file, lines[end - 1].number)
    if any(text.startswith("|") and _SIGN.search(text) for text in after):
        message = "this line breaks the tree; give one tree, with each branch on a single line"
        raise TreeXMLError(message, file, lines[end].number)
    sizes = [int(size[1]) for line in lines[start:end] if (size := _SIZE.fullmatch(line.text))]
    return Printout(
        file,
        learner=(heading[1] or heading[2]) if heading else "",
        is_unpruned=bool(heading and "unpruned" in heading[0]),
        lines=sections.pop(_MAIN_TREE),
        subtrees=sections,
        n_nodes=sizes[0] if sizes else None,
        options=(_find_value(before, "Scheme:") or _find_value(before, "Options:")).split(),
        relation=_find_value(before, "Relation:"),
        attributes=_find_attribute_names(before),
        classes=_find_classes(after),
    )


def _refuse_unsupported_models(lines: Sequence[_PrintedLine], file: str) -> None:
    for number, text in lines:
        for start, reason in _UNSUPPORTED_MODELS.items():
            if text.startswith(start) and not _SIGN.search(text):
                raise TreeXMLError(f"{reason}; {_ADVICE}", file, number)


def _refuse_wrapped_tree(above: Sequence[_PrintedLine], file: str) -> None:
    """Refuse a tree whose answers another learner, such as AdditiveRegression, goes on to use."""
    starts = [i + 1 for i, line in enumerate(above) if line.text.startswith(_MODEL_SECTION)]
    for number, text in above[max(starts, default=0) :]:
        if _WRAPPER_LINE.search(text) and not _HARMLESS_WRAPPER_LINE.match(text):
            raise TreeXMLError(
                "this tree is a part of another learner, whose answers are not the tree's;"
                f" {_ADVICE}, or copy the tree alone to a file of its own",
                file,
                number,
            )


def _find_tree_start(lines: Sequence[_PrintedLine], file: str) -> tuple[re.Match[str] | None, int]:
    """Return the tree's heading, if it was copied too, and the index of the tree's first line."""
    headings = [
        (heading, index)
        for index, line in enumerate(lines)
        if (heading := _HEADING.fullmatch(line.text))
    ]
    if len(headings) > 1:
        _, second = headings[1]
        raise TreeXMLError(
            f"this holds {len(headings):,} trees, from an ensemble or several runs, and a model is"
            " one tree; copy one of them to a file of its own",
            file,
            lines[second].number,
        )
    if headings:
        [(heading, index)] = headings
        return heading, index + 1
    for index, line in enumerate(lines):
        if line.text.startswith(_MODEL_SECTION):
            raise TreeXMLError(f"this run is of another learner; {_ADVICE}", file, line.number)
        if _SIGN.search(line.text):
            return None, index
    raise TreeXMLError(
        "there is no tree here to import; give PMML, a tree that Weka printed, or the folder of a"
        " Spark model",
        file,
        1,
    )


def _read_sections(
    lines: Sequence[_PrintedLine], start: int
) -> tuple[dict[str, list[_PrintedLine]], int]:
    """Return the lines of the main tree and of each subtree by name, and the index after them."""
    sections: dict[str, list[_PrintedLine]] = {_MAIN_TREE: []}
    section: list[_PrintedLine] | None = sections[_MAIN_TREE]
    for index in range(start, len(lines)):
        text = lines[index].text
        if subtree := _SUBTREE_HEADING.fullmatch(text):
            section = sections.setdefault(subtree[1], [])
        elif text.startswith(_FOOTERS):  # This ends a section, but subtrees may still follow.
            section = None
        elif section is not None and (_SIGN.search(text) or text.startswith(": ")):
            section.append(lines[index])
        elif not _UNDERLINE.fullmatch(text):
            return sections, index
    return sections, len(lines)


def _find_value(texts: Sequence[str], key: str) -> str:
    """Return the rest of the first line that starts with `key`, or "" if there is none."""
    return next((text.removeprefix(key).strip() for text in texts if text.startswith(key)), "")


def _find_attribute_names(texts: Sequence[str]) -> list[str]:
    """Return the names that the Explorer lists below "Attributes: 5". It omits a long list."""
    for index, text in enumerate(texts):
        if text.startswith("Attributes:"):
            names = list(takewhile(lambda t: not t.startswith("Test mode:"), texts[index + 1 :]))
            has_all = text.split()[-1] == str(len(names)) and not names[0].startswith("[list of")
            return names if has_all else []
    return []


def _find_classes(texts: Sequence[str]) -> list[str]:
    """Return the classes of the confusion matrix, in their order."""
    for index, text in enumerate(texts):
        if text.endswith("<-- classified as"):
            keys = takewhile(bool, map(_CLASS_KEY.search, texts[index + 1 :]))
            return [key[1].strip() for key in keys if key]
    return []


# Parsing the tree's lines.


def read_branches(printout: Printout, data: Dataset | None) -> list[PrintedBranch]:
    """Return the root and then every branch in document order, with the subtrees put in place.

    The names and labels in `data` decide how to parse a line that is ambiguous.
    """
    first = printout.lines[0]
    if first.text.startswith(": "):  # The tree is a single leaf.
        leaf = _parse_leaf(first.text.removeprefix(": "), printout)
        return [PrintedBranch(first.number, "", leaf=leaf)]
    branches = _nest_lines(printout)
    inner = [branch for branch in branches[1:] if branch.children and not branch.has_subtree]
    if all(branch.text.endswith(":") for branch in inner):  # C4.5 itself prints these colons.
        for branch in inner:
            branch.text = branch.text.removesuffix(":")
    for branch in branches[1:]:
        _parse_branch(branch, printout, data)
    _check_leaf_counts(branches, printout.file)
    if printout.n_nodes not in (None, len(branches)):
        raise TreeXMLError(
            f"the tree has {counted(len(branches), 'node')}, but its size is given as"
            f" {printout.n_nodes:,}; copy all of its lines",
            printout.file,
            first.number,
        )
    return branches


def _nest_lines(printout: Printout) -> list[PrintedBranch]:
    """Make a branch of each line, and find its parent by the number of bars before it."""
    root = PrintedBranch(printout.lines[0].number, "")
    branches, path = [root], [root]
    unused_subtrees = dict(printout.subtrees)
    stack = [(line, 1) for line in reversed(printout.lines)]  # With the depth of their section.
    while stack:
        (number, text), depth = stack.pop()
        indent = _INDENT.findall(text)[0]
        depth += indent.count("|")
        if depth > len(path):
            message = "this branch has more bars than the line above allows; copy all of the tree"
            raise TreeXMLError(message, printout.file, number)
        limits.DEPTH.check(depth, printout.file, number)
        branch = PrintedBranch(number, text[len(indent) :])
        del path[depth:]
        path[-1].children.append(branch)
        path.append(branch)
        branches.append(branch)
        subtree = _take_subtree(branch, unused_subtrees, printout.file)
        stack += [(line, depth + 1) for line in reversed(subtree)]
    return branches


def _take_subtree(
    branch: PrintedBranch, unused_subtrees: dict[str, list[_PrintedLine]], file: str
) -> list[_PrintedLine]:
    """If a branch ends in a name such as [S1], remove the name and return that subtree's lines."""
    reference = _SUBTREE_REFERENCE.search(branch.text)
    if not reference:
        return []
    if not unused_subtrees.get(reference[0]):
        message = f"there is no Subtree {reference[0]} for this branch; copy it too"
        raise TreeXMLError(message, file, branch.line)
    branch.text = branch.text[: reference.start()].rstrip().removesuffix(":")
    branch.has_subtree = True
    return unused_subtrees.pop(reference[0])


def _parse_branch(branch: PrintedBranch, printout: Printout, data: Dataset | None) -> None:
    """Set a branch's test from its text, and its leaf if it has no children."""
    text = branch.text
    if branch.children:
        candidates = [(text, "")]
    else:  # Any of the colons may be the one between the test and the leaf.
        colons = islice(_COLON.finditer(text), _MAX_SEPARATORS)
        candidates = [(text[: colon.start()], text[colon.end() :]) for colon in colons]
    parses = [
        (test, leaf_text)
        for test_text, leaf_text in candidates
        if (test := _parse_test(test_text, data))
    ]
    if data is not None and len(parses) > 1:
        parses = [
            (test, leaf_text)
            for test, leaf_text in parses
            if test.value in data.attributes[data.index(test.name)].values
        ]
    if len(parses) > 1:
        raise TreeXMLError(
            "a value or the class holds a colon, so this line can be read in two ways; give the"
            f" training rows with {option('data')}",
            printout.file,
            branch.line,
        )
    if not parses:
        raise TreeXMLError(
            f"{quoted(text)} is neither a test with branches below it nor a test, a colon and an"
            " answer; copy all of the tree as Weka printed it",
            printout.file,
            branch.line,
        )
    [(branch.test, leaf_text)] = parses
    branch.leaf = None if branch.children else _parse_leaf(leaf_text, printout)


def _parse_test(text: str, data: Dataset | None) -> PrintedTest | None:
    """Parse a test at the first sign that fits, preferring one that follows a column of `data`."""
    # With the space, a sign may have an empty value.
    tests = list(_possible_tests(text.removesuffix(_OR_MISSING) + " "))
    if data is not None:
        tests = [test for test in tests if data.find(test.name) is not None] or tests
    return tests[0]._replace(is_default=text.endswith(_OR_MISSING)) if tests else None


def _possible_tests(text: str) -> Iterator[PrintedTest]:
    for sign in islice(_SIGN.finditer(text), _MAX_SEPARATORS):
        test = PrintedTest(text[: sign.start()].strip(), sign[1], text[sign.end() :].strip())
        if test.is_nominal or is_finite_number(test.value):
            yield test


def _parse_leaf(text: str, printout: Printout) -> PrintedLeaf:
    is_fixed, text = text.endswith(_FIXED), text.removesuffix(_FIXED)
    counts = None if printout.learner == "Id3" else _LEAF_COUNTS.search(text)  # Id3 prints none.
    if not counts:
        return PrintedLeaf(text.strip(), is_fixed=is_fixed)
    weight, errors, held_out_weight, held_out_errors = map(float, counts.groups("0"))
    label = text[: counts.start()].strip()
    return PrintedLeaf(label, weight + held_out_weight, errors + held_out_errors, is_fixed)


def _check_leaf_counts(branches: Sequence[PrintedBranch], file: str) -> None:
    """Refuse a tree where only some leaves have counts, since damaged ones read as a label."""
    leaves = [(branch, branch.leaf) for branch in branches if branch.leaf]
    uncounted = [branch for branch, leaf in leaves if leaf.weight is None]
    if 0 < len(uncounted) < len(leaves):
        message = "this leaf does not end in figures such as (14.0/5.0), as others do; restore them"
        raise TreeXMLError(message, file, uncounted[0].line)
