"""Reading what each leaf states.

Checking that the leaves' labels, counts and probabilities agree.
"""

from typing import NamedTuple

import numpy as np

from treexml.document import spelling
from treexml.document.branches import Outline
from treexml.document.header import Domains, Header
from treexml.document.parse import Element, Report, own_text
from treexml.errors import counted, listing, quoted
from treexml.tree import Classes, Tree


class Leaf(NamedTuple):
    """The arguments of `TreeBuilder.leaf`. Each is None where it is absent or at fault."""

    counts: list[float] | None = None
    answer: list[float] | None = None
    label: int | None = None
    deviation: float | None = None


class LeafReader:
    def __init__(self, domains: Domains, target: int) -> None:
        self._domains, self._report, self._header = domains, domains.report, domains.header
        self._index, self._target = target, domains.header.attributes[target]
        self._sound: dict[tuple[str | None, ...], Leaf] = {}  # A large tree repeats its leaves.

    def read(self, element: Element) -> Leaf:
        stated = element.get("counts"), element.get("p"), element.get("sd"), own_text(element)
        if stated in self._sound:
            return self._sound[stated]
        n_faults, leaf = len(self._report), self._read(element)
        if len(self._report) == n_faults:
            self._sound[stated] = leaf
        return leaf

    def _read(self, element: Element) -> Leaf:
        if self._header.about.bare:
            for key in spelling.LEAF_KEYS:
                self._refuse(element, key, "needs a header to say what it means; restore that, or")
            return Leaf(label=self.label(element))
        if self._target.kind == "numeric":
            return self._number_leaf(element)
        self._refuse(element, "sd", "suits a numeric target only;")
        return Leaf(self._per_class(element, "counts"), self._p(element), self.label(element))

    def label(self, element: Element) -> int | None:
        if label := own_text(element):
            return self._domains.code(element, self._index, "label", label)
        self._report.add(element, "this branch has neither a label nor branches; give it a class")
        return None

    def _add(self, element: Element, key: str, problem: str) -> None:
        self._report.add(element, f"{key}={quoted(element.get(key, ''))} {problem}")

    def _refuse(self, element: Element, key: str, reason: str) -> None:
        if element.get(key) is not None:
            self._add(element, key, f"{reason} delete {key}=")

    def _per_class(self, element: Element, key: str) -> list[float] | None:
        classes = self._target.values
        if (text := element.get(key)) is None:
            return None
        if numbers := spelling.read_weights(text, len(classes)):
            return numbers
        if not spelling.WEIGHTS.fullmatch(text):
            problem = "must be plain numbers, 0 or more, with spaces between them"
        elif (found := len(text.split())) != len(classes):
            problem = f"has {counted(found, 'number')}; give one per class ({listing(classes)})"
        else:
            problem = "is too large to add up; scale it down"
        self._add(element, key, problem)
        return None

    def _p(self, element: Element) -> list[float] | None:
        probabilities = self._per_class(element, "p")
        if probabilities and abs(sum(probabilities) - 1) > spelling.SUM_TOLERANCE:
            self._add(element, "p", f"adds up to {sum(probabilities):.7g}; make that 1")
            return None
        return probabilities

    def _number_leaf(self, element: Element) -> Leaf:
        self._refuse(element, "p", "suits classes only, and the target is a number;")
        text = own_text(element)
        number = spelling.read_measure(self._target, text)
        if number is None:
            has = f"the text {quoted(text)}" if text else "neither a number nor branches"
            form = spelling.measure_form(self._target)
            self._report.add(element, f"this branch has {has}; give it {form}")
        deviation = self._single(element, "sd")
        return Leaf(
            counts=self._single(element, "counts"),
            answer=None if number is None else [number],
            deviation=deviation[0] if deviation else None,
        )

    def _single(self, element: Element, key: str) -> list[float] | None:
        if (text := element.get(key)) is None:
            return None
        if not (numbers := spelling.read_weights(text, 1)):
            self._add(element, key, "must be one plain number, 0 or more")
        return numbers


def check_leaves(outline: Outline, leaves: dict[int, Leaf], header: Header, report: Report) -> None:
    """All that can be checked even if the tree has other faults."""
    assert header.target is not None
    outcome = Classes(header.attributes[header.target].values, header.costs)
    _check_own_labels(outline, leaves, outcome, header.about.version, report)
    if header.about.version > 1 and not header.about.bare:
        _check_all_or_none_counted(outline, leaves, outcome, report)


def _check_own_labels(
    outline: Outline, leaves: dict[int, Leaf], outcome: Classes, version: int, report: Report
) -> None:
    nodes, labels, vectors = [], [], []
    for node, leaf in leaves.items():
        vector = leaf.counts if outline.elements[node].get("p") is None else leaf.answer
        if leaf.label is not None and vector and any(vector):
            nodes.append(node)
            labels.append(leaf.label)
            vectors.append(vector)
    if not nodes:
        return
    weights = np.array(vectors)
    allowed = outcome.allowed(weights / weights.sum(axis=1, keepdims=True))
    for row in np.flatnonzero(~allowed[np.arange(len(nodes)), labels]).tolist():
        reason = "its p gives" if leaves[nodes[row]].answer else "its counts give"
        message = _contradiction(outcome, labels[row], reason, allowed[row].argmax(), version)
        report.add(outline.elements[nodes[row]], message)


def _check_all_or_none_counted(
    outline: Outline, leaves: dict[int, Leaf], outcome: Classes, report: Report
) -> None:
    """A leaf without counts weighs one row, which would shift records that have missing values."""
    uncounted = [node for node, leaf in leaves.items() if leaf.counts is None]
    uncounted = [node for node in uncounted if outline.elements[node].get("counts") is None]
    if len(uncounted) == len(leaves):
        return
    for node in uncounted:
        message = (
            "this leaf has no counts, but others have, and they weigh the branches for records with"
            " missing values; restore its counts"
        )
        if (label := leaves[node].label) is not None:
            message += f", and to override its answer add {_certain(outcome, label)}"
        report.add(outline.elements[node], message)


def check_empty_leaves(tree: Tree, outline: Outline, report: Report) -> None:
    """A leaf that no row reached answers as its parent does, so this needs a sound tree."""
    if not tree.weights[0]:
        report.add(outline.elements[0], "every count in the tree is 0; give some leaf a weight")
        return
    if not isinstance(tree.outcome, Classes):
        return
    empty = [node for node in np.flatnonzero(tree.weights == 0).tolist() if node not in tree.splits]
    for node, allowed in zip(empty, tree.outcome.allowed(tree.answers[empty]), strict=True):
        label, reason = tree.leaf_labels[node], "with counts of 0 its parent gives"
        if not allowed[label]:
            best = allowed.argmax()
            message = _contradiction(tree.outcome, label, reason, best, tree.about.version)
            report.add(outline.elements[node], message)


def _contradiction(outcome: Classes, label: int, reason: str, best: int, version: int) -> str:
    at_costs = "" if outcome.costs is None else " at the header's costs"
    upgrade = ', and version="2" in the header' if version == 1 else ""
    return (
        f"this leaf is labelled {quoted(outcome.labels[label])}, but {reason}"
        f" {quoted(outcome.labels[best])}{at_costs}; to override that, write"
        f" {_certain(outcome, label)} on it{upgrade}"
    )


def _certain(outcome: Classes, label: int) -> str:
    probabilities = ["1" if code == label else "0" for code in range(outcome.n_outputs)]
    return f'p="{" ".join(probabilities)}"'
