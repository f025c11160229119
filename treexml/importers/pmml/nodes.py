"""The Nodes of a TreeModel, and what each of them answers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.importers.pmml.elements import amount, children, name_of, number, refusal, required
from treexml.importers.pmml.fields import Field
from treexml.importers.pmml.predicates import Predicate, PredicateReader
from treexml.runtime.safe_xml import Element
from treexml.tree import TIE

_EMBEDDED_MODELS = ("Regression", "DecisionTree")
_CASTS: dict[str, Callable[[float], float]] = {
    "round": lambda value: math.floor(value + 0.5),
    "ceiling": math.ceil,
    "floor": math.floor,
}


@dataclass(eq=False)
class Node:
    element: Element
    number: int  # In the order of the file.
    predicate: Predicate
    children: list["Node"] = field(default_factory=list)


class Score(NamedTuple):
    decision: float  # The class's index, or the number.
    weight: float | None = None
    shares: Array | None = None  # Of each class in that weight.
    probabilities: Array | None = None


def read_nodes(
    model: Element, reader: PredicateReader, continued: Mapping[str | None, Element]
) -> list[Node]:
    """Every Node, in the order of the file. `continued` has, by id, what holds its children."""
    roots = children(model, "Node")
    if len(roots) != 1:
        raise refusal(model, "a TreeModel must have one root Node; export the model again")
    nodes: list[Node] = []
    elsewhere = dict(continued)
    waiting: list[tuple[Element, Node | None]] = [(roots[0], None)]
    while waiting:
        element, parent = waiting.pop()
        for part in element:
            if name_of(part) in _EMBEDDED_MODELS:
                message = f"this Node holds a {name_of(part)} model, which a leaf cannot carry"
                raise refusal(part, f"{message}; export a tree with plain answers")
        nodes.append(Node(element, len(nodes), reader.read(element)))
        limits.NODES.check(len(nodes))
        if parent:
            parent.children.append(nodes[-1])
        below = children(elsewhere.pop(element.get("id"), element), "Node")
        waiting += [(child, nodes[-1]) for child in reversed(below)]
    return nodes


def add_classes(target: Field, nodes: Sequence[Node]) -> None:
    """Complete the target's labels with those that only the nodes name."""
    for node in nodes:
        rows = children(node.element, "ScoreDistribution")
        target.add_labels(required(row, "value") for row in rows)
        if (score := node.element.get("score")) is not None:
            target.add_labels([score])
    limits.CLASSES.check(len(target.labels))
    limits.COUNTS.check(len(target.labels) * len(nodes))


def class_score(node: Element, target: Field, sources: Sequence[str]) -> Score | None:
    """`sources` name the attributes that may give the probabilities, the best first."""
    rows = children(node, "ScoreDistribution")
    figures = {name: by_class(rows, name, target) for name in sources}
    found = [figures[name] / figures[name].sum() for name in sources if figures[name].any()]
    if (label := node.get("score")) is not None:
        decision = target.codes[target.label_key(label)]
    elif found:  # Of the classes that tie, the first to be listed wins.
        listed = (target.codes[target.label_key(required(row, "value"))] for row in rows)
        decision = max(listed, key=lambda code: float(found[0][code]))
    else:
        return None
    counts = figures["recordCount"]
    weight = amount(node, "recordCount")
    if counts.any() and not weight:
        weight = float(counts.sum())
    # With priors or costs, the counts may not account for the score, where the confidences do.
    fitting = [shares for shares in found if shares[decision] >= shares.max() - TIE]
    probabilities = next(iter(fitting + found), None)
    return Score(
        decision, weight, counts / counts.sum() if counts.any() else probabilities, probabilities
    )


def by_class(rows: Sequence[Element], attribute: str, target: Field) -> Array:
    figures = np.zeros(len(target.labels))
    for row in rows:
        code = target.codes[target.label_key(required(row, "value"))]
        figures[code] += amount(row, attribute) or 0
    return figures


def number_score(node: Element, rules: Element | None) -> Score | None:
    """`rules` is the Target element, which may bound, rescale and round the number."""
    if (value := number(node, "score")) is None:
        return None
    if rules is not None:
        for bound, keep in (("min", max), ("max", min)):
            if (limit := number(rules, bound)) is not None:
                value = keep(value, limit)
        factor = number(rules, "rescaleFactor")
        value = value * (1 if factor is None else factor) + (number(rules, "rescaleConstant") or 0)
        if math.isinf(value):
            raise refusal(rules, "this makes a score infinite; export the model again")
        value = _CASTS.get(rules.get("castInteger", ""), float)(value)
    return Score(value, amount(node, "recordCount"))


def default_score(rules: Element | None, target: Field, is_number: bool) -> Score | None:
    """What the Target element answers where the tree does not."""
    values = [] if rules is None else children(rules, "TargetValue")
    if is_number:
        default = number(values[0], "defaultValue") if values else None
        return None if default is None else Score(default)
    priors = by_class([v for v in values if v.get("priorProbability")], "priorProbability", target)
    if not priors.any():
        return None
    return Score(int(priors.argmax()), None, priors / priors.sum(), priors / priors.sum())
