"""Walking a document's branches to make its `Tree`, with every fault on the way."""

import re
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.document.header import WEIGHT
from treexml.document.names import HEADER, escape_label, unescape
from treexml.document.parse import Element, line_of
from treexml.document.report import own_text
from treexml.document.splits import Splits
from treexml.errors import counted, listing, quoted
from treexml.tree import Tree
from treexml.tree.old import Condition, old_tree

_COUNTS = re.compile(rf" *{WEIGHT}(?: +{WEIGHT})* *")
_LARGEST_COUNT = 1e150  # Any number of these can be added without overflow.


class Outline(NamedTuple):
    """A document's nodes, numbered as in a `Tree`."""

    elements: list[Element]
    parents: list[int]
    conditions: dict[int, Condition]
    labels: dict[int, int | None]  # Of each leaf.


def walk(root: Element, branches: list[Element], splits: Splits) -> Outline:
    """`branches` are the root's children, without any header."""
    outline, report = Outline([], [], {}, {}), splits.report
    elements = outline.elements
    waiting: list[tuple[Element, int, Condition | None, int]] = [(root, -1, None, 0)]
    while waiting:
        element, parent, condition, depth = waiting.pop()
        node = len(elements)
        elements.append(element)
        outline.parents.append(parent)
        if condition:
            outline.conditions[node] = condition
        if not (len(element) if node else branches):
            label = (element.text or "").strip() if node else own_text(element)
            outline.labels[node] = _label(element, label, splits)
            continue
        children = list(element) if node else branches
        if depth >= limits.DEPTH.most:
            raise limits.DEPTH.error(report.file, line_of(children[0]))
        limits.NODES.check(node + len(waiting) + len(children) + 1, report.file, line_of(element))
        if label := own_text(element):
            report.add(
                element, f"the label {quoted(label)} stands beside branches; keep one or the other"
            )
        if element.get("counts") is not None:
            report.add(element, "counts stand on leaves only, and this has branches; delete them")
        conditions = splits.read(children)
        below = [(e, node, c, depth + 1) for e, c in zip(children, conditions, strict=True)]
        if not all(conditions):  # What a misplaced header holds is no branch.
            below = [entry for entry in below if entry[0].tag != HEADER]
        waiting += below if conditions[0] and conditions[0].operator == "gt" else below[::-1]
    return outline


def _label(element: Element, label: str, splits: Splits) -> int | None:
    attributes, target = splits.header.attributes, splits.header.target
    if not label:
        splits.report.add(element, "this branch has neither a label nor branches; give it a class")
    if not label or target is None:
        return None
    if (code := splits.find_value(target, "label")(label)) is None:
        name, classes = attributes[target].name, attributes[target].values
        splits.report.add(
            element,
            f"the label {quoted(unescape(label))} is not a class of {quoted(name)}"
            f" ({'in the data' if splits.loose else 'declared'}: {listing(classes)})"
            f"{splits.nearest(label, map(escape_label, classes), 'correct it')}",
        )
    return code


def weigh(outline: Outline, splits: Splits) -> Tree | None:
    """The tree with its counts. It is sound only if nothing has been reported."""
    header, report = splits.header, splits.report
    if header.target is None:
        return None
    classes = header.attributes[header.target].values
    limits.COUNTS.check(len(outline.parents) * len(classes), report.file, 1)
    counts = np.zeros((len(outline.parents), len(classes)))
    given = {}
    for leaf, label in outline.labels.items():
        if (text := outline.elements[leaf].get("counts")) is not None:
            if problem := _counts_problem(text, classes, splits.partial):
                report.add(outline.elements[leaf], f"counts={quoted(text)} {problem}")
            else:
                given[leaf] = text
        if leaf not in given and label is not None:
            counts[leaf, label] = 1
    numbers = np.array(" ".join(given.values()).split(), float)
    counts[list(given)] = numbers.reshape(len(given), len(classes))
    for leaf in np.flatnonzero((counts > _LARGEST_COUNT).any(axis=1)).tolist():
        report.add(outline.elements[leaf], "these counts are too large to add up; scale them down")
        counts[leaf] = 0
    tree = old_tree(
        header.attributes,
        header.target,
        tuple(outline.parents),
        outline.conditions,
        counts,
        uncounted=frozenset(outline.labels.keys() - given.keys()),
        bare=splits.partial,
        relation=header.relation,
        settings=header.settings,
    )
    _check_labels(tree, outline, splits)
    return tree


def _counts_problem(text: str, classes: tuple[str, ...], is_bare: bool) -> str | None:
    if is_bare:
        return "needs a header to say which class is which; restore the header, or delete counts"
    if not _COUNTS.fullmatch(text):
        return "must be plain numbers, 0 or more, with spaces between them"
    if (found := len(text.split())) != len(classes):
        return f"has {counted(found, 'number')}; give one per class ({listing(classes)})"
    return None


def _check_labels(tree: Tree, outline: Outline, splits: Splits) -> None:
    report, is_sound = splits.report, not splits.report
    if is_sound and not tree.weights[0]:
        report.add(outline.elements[0], "every count in the tree is 0; give some leaf a weight")
        return
    answers = tree.old_labels
    for leaf, label in outline.labels.items():
        # What an empty leaf answers depends on the other leaves, so they must be sound.
        if label is None or label == answers[leaf] or not (is_sound or tree.weights[leaf]):
            continue
        reason = "its counts give" if tree.weights[leaf] else "with counts of 0 its parent gives"
        report.add(
            outline.elements[leaf],
            f"this leaf is labelled {quoted(tree.classes[label])}, but {reason}"
            f" {quoted(tree.classes[answers[leaf]])}; to override that, delete its counts",
        )
