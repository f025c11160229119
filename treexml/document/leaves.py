"""Reading a model's leaves, and checking that their labels, counts and probabilities agree."""

from typing import NamedTuple

import numpy as np

from treexml.document.branches import DomainLookup, Outline
from treexml.document.header import Header
from treexml.document.parse import Element, FaultLog, direct_text
from treexml.document.syntax import (
    LATEST_VERSION,
    LEAF_KEYS,
    MEASURED_KEYS,
    SUM_TOLERANCE,
    WEIGHTS,
    expected_form,
    parse_scalar,
    parse_weights,
)
from treexml.errors import counted, listing, quoted
from treexml.tree import Classes, Tree


class LeafFields(NamedTuple):
    """The arguments of `TreeBuilder.leaf`. Each is None if it is absent or invalid."""

    counts: list[float] | None = None
    answer: list[float] | None = None
    label: int | None = None
    deviation: float | None = None
    mean: float | None = None
    fixed: bool = False


class LeafReader:
    """Reads leaf elements, and logs their faults. `target` is the index of the target attribute."""

    def __init__(self, domains: DomainLookup, target: int) -> None:
        self._domains, self._log, self._header = domains, domains.log, domains.header
        self._index, self._target = target, domains.header.attributes[target]
        self._cache: dict[tuple[str | None, ...], LeafFields] = {}  # Leaves often repeat.

    def read(self, element: Element) -> LeafFields:
        stated = *map(element.get, LEAF_KEYS), direct_text(element)
        if stated in self._cache:
            return self._cache[stated]
        n_faults = len(self._log)
        leaf = self._read(element)._replace(fixed=self._log.read_flag(element, "fixed"))
        if len(self._log) == n_faults:
            self._cache[stated] = leaf
        return leaf

    def _read(self, element: Element) -> LeafFields:
        if self._header.about.bare:
            for key in MEASURED_KEYS:
                self._forbid_key(
                    element, key, "needs a header to say what it means; restore that, or"
                )
            return LeafFields(label=self.read_label(element))
        if self._target.kind == "numeric":
            return self._read_numeric_leaf(element)
        for key in ("sd", "mean"):
            self._forbid_key(element, key, "suits a numeric target only;")
        return LeafFields(
            self._read_per_class(element, "counts"),
            self._read_probabilities(element),
            self.read_label(element),
        )

    def read_label(self, element: Element) -> int | None:
        if label := direct_text(element):
            return self._domains.code(element, self._index, "label", label)
        self._log.add(element, "this branch has neither a label nor branches; give it a class")
        return None

    def _log_key(self, element: Element, key: str, problem: str) -> None:
        self._log.add(element, f"{key}={quoted(element.get(key, ''))} {problem}")

    def _forbid_key(self, element: Element, key: str, reason: str) -> None:
        if element.get(key) is not None:
            self._log_key(element, key, f"{reason} delete {key}=")

    def _read_per_class(self, element: Element, key: str) -> list[float] | None:
        """Read ``counts`` or ``p``, which hold one number per class."""
        classes = self._target.values
        if (text := element.get(key)) is None:
            return None
        if numbers := parse_weights(text, len(classes)):
            return numbers
        if not WEIGHTS.fullmatch(text):
            problem = "must be plain numbers, 0 or more, with spaces between them"
        elif (found := len(text.split())) != len(classes):
            problem = f"has {counted(found, 'number')}; give one per class ({listing(classes)})"
        else:
            problem = "is too large to add up; scale it down"
        self._log_key(element, key, problem)
        return None

    def _read_probabilities(self, element: Element) -> list[float] | None:
        probabilities = self._read_per_class(element, "p")
        if probabilities and abs(sum(probabilities) - 1) > SUM_TOLERANCE:
            self._log_key(element, "p", f"adds up to {sum(probabilities):.7g}; make that 1")
            return None
        return probabilities

    def _read_numeric_leaf(self, element: Element) -> LeafFields:
        self._forbid_key(element, "p", "suits classes only, and the target is a number;")
        text = direct_text(element)
        number = parse_scalar(self._target, text)
        if number is None:
            has = f"the text {quoted(text)}" if text else "neither a number nor branches"
            form = expected_form(self._target)
            self._log.add(element, f"this branch has {has}; give it {form}")
        deviation, mean = self._read_weight(element, "sd"), None
        if "mean" in element.attrib:
            mean = parse_scalar(self._target, element.get("mean", ""))
            if mean is None:
                self._log_key(element, "mean", f"must be {expected_form(self._target)}")
        return LeafFields(
            counts=self._read_weight(element, "counts"),
            answer=None if number is None else [number],
            deviation=deviation[0] if deviation else None,
            mean=mean,
        )

    def _read_weight(self, element: Element, key: str) -> list[float] | None:
        if (text := element.get(key)) is None:
            return None
        if not (numbers := parse_weights(text, 1)):
            self._log_key(element, key, "must be one plain number, 0 or more")
        return numbers


def check_leaves(
    outline: Outline, leaves: dict[int, LeafFields], header: Header, log: FaultLog
) -> None:
    """Run the checks that are possible even if the tree has other faults."""
    assert header.target is not None
    outcome = Classes(header.attributes[header.target].values, header.costs)
    _check_labels(outline, leaves, outcome, header.about.version, log)
    if header.about.version > 1 and not header.about.bare:
        _check_all_or_none_counted(outline, leaves, header.about.version, log)


def _check_labels(
    outline: Outline, leaves: dict[int, LeafFields], outcome: Classes, version: int, log: FaultLog
) -> None:
    """Check that each leaf's label is a best class by its ``p`` or counts, unless it is fixed."""
    nodes, labels, vectors = [], [], []
    for node, leaf in leaves.items():
        vector = leaf.counts if outline.elements[node].get("p") is None else leaf.answer
        if leaf.label is not None and not leaf.fixed and vector and any(vector):
            nodes.append(node)
            labels.append(leaf.label)
            vectors.append(vector)
    if not nodes:
        return
    weights = np.array(vectors)
    allowed = outcome.allowed(weights / weights.sum(axis=1, keepdims=True))
    for row in np.flatnonzero(~allowed[np.arange(len(nodes)), labels]).tolist():
        reason = "its p gives" if leaves[nodes[row]].answer else "its counts give"
        message = _contradiction_message(
            outcome, labels[row], reason, allowed[row].argmax(), version
        )
        log.add(outline.elements[nodes[row]], message)


def _check_all_or_none_counted(
    outline: Outline, leaves: dict[int, LeafFields], version: int, log: FaultLog
) -> None:
    """Check that either all leaves have counts, or none.

    A leaf without counts weighs one row, which would distort the answers for missing values.
    """
    uncounted = [node for node, leaf in leaves.items() if leaf.counts is None]
    uncounted = [node for node in uncounted if outline.elements[node].get("counts") is None]
    if len(uncounted) == len(leaves):
        return
    for node in uncounted:
        message = (
            "this leaf has no counts, but others have, and they weigh the branches for records with"
            " missing values; restore its counts"
        )
        if not leaves[node].fixed:
            message += f", and to override its answer {_override_advice(version)}"
        log.add(outline.elements[node], message)


def check_empty_leaves(tree: Tree, outline: Outline, log: FaultLog) -> None:
    """Check the labels of the leaves that no row reached.

    Such a leaf takes its parent's answer, so this check needs the finished tree.
    """
    if not tree.weights[0]:
        log.add(outline.elements[0], "every count in the tree is 0; give some leaf a weight")
        return
    if not isinstance(tree.outcome, Classes):
        return
    empty = [node for node in np.flatnonzero(tree.weights == 0).tolist() if node not in tree.splits]
    for node, allowed in zip(empty, tree.outcome.allowed(tree.answers[empty]), strict=True):
        label, reason = tree.leaf_labels[node], "with counts of 0 its parent gives"
        if not allowed[label] and node not in tree.fixed:
            best = allowed.argmax()
            message = _contradiction_message(tree.outcome, label, reason, best, tree.about.version)
            log.add(outline.elements[node], message)


def _contradiction_message(
    outcome: Classes, label: int, reason: str, best: int, version: int
) -> str:
    at_costs = "" if outcome.costs is None else " at the header's costs"
    return (
        f"this leaf is labelled {quoted(outcome.labels[label])}, but {reason}"
        f" {quoted(outcome.labels[best])}{at_costs}; to override that, {_override_advice(version)}"
    )


def _override_advice(version: int) -> str:
    upgrade = f', and version="{LATEST_VERSION}" in the header' if version < LATEST_VERSION else ""
    return f'write fixed="true" on it{upgrade}'
