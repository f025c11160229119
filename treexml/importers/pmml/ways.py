"""Where a TreeModel sends a record, by the rules of the standard.

A Node takes the first child whose predicate holds, and children may test different fields.
"""

import math
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from treexml.errors import quoted
from treexml.importers.pmml.elements import refusal
from treexml.importers.pmml.fields import Field, Value
from treexml.importers.pmml.nodes import Node, Score
from treexml.importers.pmml.predicates import Predicate, Truth, given
from treexml.runtime.safe_xml import Element
from treexml.tree import Missing

_STRATEGIES = ("none", "lastPrediction", "nullPrediction", "defaultChild", "weightedConfidence")


class Ask(NamedTuple):
    """The record has to meet what is left of a child's predicate, or try the later children."""

    node: Node
    position: int
    predicate: Predicate


class Answer(NamedTuple):
    """The record gets a node's own score."""

    node: Node


class NoAnswer(NamedTuple):
    """The tree has no answer, though the model may have a default one."""

    node: Node
    is_null: bool = True  # Keeps it from being equal to an `Answer`.


class Spread(Enum):
    EVERY_BRANCH = "every branch"


Way = Ask | Answer | NoAnswer | Spread


def file_order(way: Way) -> float:
    if isinstance(way, Ask):
        return way.node.children[way.position].number
    return way.node.number if isinstance(way, Answer) and not way.node.children else math.inf


class Rules:
    def __init__(self, model: Element, scores: Mapping[Node, Score | None]) -> None:
        self._scores = scores
        self._strategy = model.get("missingValueStrategy") or "none"
        self._returns_last = model.get("noTrueChildStrategy") == "returnLastPrediction"
        if self._strategy not in _STRATEGIES:
            raise refusal(
                model,
                f"the missingValueStrategy {quoted(self._strategy)} cannot be carried; change it to"
                " weightedConfidence, which differs only for records with missing values",
            )

    @property
    def missing(self) -> Missing:
        """The rule of ours that comes nearest."""
        stops = self._strategy == "lastPrediction"
        stops = stops or (self._strategy == "none" and self._returns_last)
        return Missing.STOP if stops else Missing.SPREAD

    @property
    def spreads(self) -> bool:
        return self._strategy == "weightedConfidence"

    def enter(self, node: Node) -> Way:
        return self.child(node, 0) if node.children else self._own(node)

    def child(self, node: Node, position: int) -> Way:
        """The way of a record that no child before `position` has taken."""
        if position < len(node.children):
            return Ask(node, position, node.children[position].predicate)
        return self._own(node) if self._returns_last else NoAnswer(node)

    def follow(self, way: Way, field: Field | None, value: Value) -> Way:
        """Go on among one node's children, as far as one field's value decides."""
        while isinstance(way, Ask):
            node, position, predicate = way
            left = predicate if field is None else given(predicate, field, value)
            if not isinstance(left, Truth):
                return Ask(node, position, left)
            if left is Truth.TRUE:
                return self.enter(node.children[position])
            if left is Truth.UNKNOWN and self._strategy != "none":
                return self._on_unknown(node)
            way = self.child(node, position + 1)
        return way

    def _own(self, node: Node) -> Way:
        return Answer(node) if self._scores[node] else NoAnswer(node)

    def _on_unknown(self, node: Node) -> Way:
        if self._strategy == "lastPrediction":
            return self._own(node)
        if self.spreads:
            return Spread.EVERY_BRANCH
        if self._strategy == "defaultChild" and (name := node.element.get("defaultChild")):
            for child in node.children:
                if child.element.get("id") == name:
                    return self.enter(child)
        return NoAnswer(node)
