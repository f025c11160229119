"""Checking that the leaves' labels, counts and probabilities agree."""

import numpy as np

from treexml.document.branches import Outline
from treexml.document.header import Header
from treexml.document.leaves import Leaf
from treexml.document.report import Report
from treexml.errors import quoted
from treexml.tree import Classes, Tree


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
