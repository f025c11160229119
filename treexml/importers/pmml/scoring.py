"""PMML's scoring procedure: where a TreeModel sends a record, and what it predicts there.

A record enters the first child whose predicate is true. If a predicate is unknown, the model's
missingValueStrategy applies, and if none is true, its noTrueChildStrategy.

`Scorer` runs this procedure without a whole record. It takes the value of one field, goes as far
as that value decides, and returns the `State` that the record is then in.
"""

import math
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.errors import quoted
from treexml.importers.pmml.elements import (
    error_at,
    find_all,
    get_non_negative,
    get_number,
    get_required,
)
from treexml.importers.pmml.fields import PmmlField, Value
from treexml.importers.pmml.nodes import PmmlNode, Predicate, Truth, substitute
from treexml.runtime.safe_xml import Element
from treexml.tree import TIE, MissingRule

_MISSING_VALUE_STRATEGIES = (
    "none",
    "lastPrediction",
    "nullPrediction",
    "defaultChild",
    "weightedConfidence",
)
_INTEGER_CASTS: dict[str, Callable[[float], float]] = {
    "round": lambda value: math.floor(value + 0.5),
    "ceiling": math.ceil,
    "floor": math.floor,
}


class Score(NamedTuple):
    """What a Node predicts. The arrays have one entry for each class."""

    value: float  # The code of the class, or the number.
    weight: float | None = None  # The recordCount.
    class_fractions: Array | None = None  # How that weight is divided among the classes.
    probabilities: Array | None = None


class PendingPredicate(NamedTuple):
    """The record is at `node`, and enters the child at `position` if `predicate` is true."""

    node: PmmlNode
    position: int
    predicate: Predicate  # What remains of that child's predicate after the fields seen so far.


class NodePrediction(NamedTuple):
    """The record ends at `node`, and gets its score."""

    node: PmmlNode


class NullPrediction(NamedTuple):
    """The record ends at `node` with no prediction, though the Target may have a default."""

    node: PmmlNode
    is_null: bool = True  # Without this, the tuple would equal the same node's `NodePrediction`.


class WeightedConfidence(Enum):
    """A predicate was unknown, and this strategy sends the record on to all the children."""

    ALL_CHILDREN = "all children"


# How far a record has got. Records in equal states are scored alike from there on.
State = PendingPredicate | NodePrediction | NullPrediction | WeightedConfidence


class Scorer:
    """The scores and strategies of a TreeModel. Making one completes the classes of `target`.

    Attributes:
        scores: The score of each Node, or None if it has none.
        default_score: What the Target element predicts in place of a null prediction, if anything.
    """

    def __init__(self, model: Element, nodes: Sequence[PmmlNode], target: PmmlField) -> None:
        self.is_regression = model.get("functionName") == "regression"
        self._missing_strategy = model.get("missingValueStrategy") or "none"
        self._returns_last = model.get("noTrueChildStrategy") == "returnLastPrediction"
        self.is_weighted_confidence = self._missing_strategy == "weightedConfidence"

        target_element = next(iter(find_all(model, "Targets/Target")), None)
        target_values = [] if target_element is None else find_all(target_element, "TargetValue")
        if self.is_regression:
            self.scores = {node: _regression_score(node.element, target_element) for node in nodes}
        else:
            target.add_labels(filter(None, (value.get("value") for value in target_values)))
            add_node_classes(target, nodes)
            sources = ["probability", "recordCount", "confidence"]
            if self.is_weighted_confidence:
                sources = ["confidence", "probability", "recordCount"]
            self.scores = {node: _class_score(node.element, target, sources) for node in nodes}
        if self._missing_strategy not in _MISSING_VALUE_STRATEGIES:
            raise error_at(
                model,
                f"the missingValueStrategy {quoted(self._missing_strategy)} cannot be carried;"
                " change it to weightedConfidence, which differs only for records with missing"
                " values",
            )
        self.default_score = _default_score(target_values, target, self.is_regression)

    @property
    def missing_rule(self) -> MissingRule:
        """Our rule for missing values that is closest to the model's strategies."""
        # Under "none" an unknown predicate counts as false, so the record enters no child.
        finds_no_child = self._missing_strategy == "none"
        if self._missing_strategy == "lastPrediction" or (finds_no_child and self._returns_last):
            return MissingRule.STOP
        return MissingRule.SPREAD

    def enter(self, node: PmmlNode) -> State:
        """Return the state of a record that has just entered a Node."""
        return self.try_child(node, 0) if node.children else self._end_at(node)

    def try_child(self, node: PmmlNode, position: int) -> State:
        """Return the state of a record that has entered none of the children before `position`."""
        if position < len(node.children):
            return PendingPredicate(node, position, node.children[position].predicate)
        return self._end_at(node) if self._returns_last else NullPrediction(node)

    def advance(self, state: State, field: PmmlField | None, value: Value) -> State:
        """Try the children of one Node in turn, for as long as a field's treated value decides.

        With no field, only the predicates that are constant are decided.
        """
        while isinstance(state, PendingPredicate):
            node, position, predicate = state
            remainder = predicate if field is None else substitute(predicate, field, value)
            if not isinstance(remainder, Truth):
                return PendingPredicate(node, position, remainder)
            if remainder is Truth.TRUE:
                return self.enter(node.children[position])
            if remainder is Truth.UNKNOWN and self._missing_strategy != "none":
                return self._apply_missing_strategy(node)
            state = self.try_child(node, position + 1)
        return state

    def _end_at(self, node: PmmlNode) -> State:
        return NodePrediction(node) if self.scores[node] else NullPrediction(node)

    def _apply_missing_strategy(self, node: PmmlNode) -> State:
        if self._missing_strategy == "lastPrediction":
            return self._end_at(node)
        if self.is_weighted_confidence:
            return WeightedConfidence.ALL_CHILDREN
        default_id = node.element.get("defaultChild")
        if self._missing_strategy == "defaultChild" and default_id:
            for child in node.children:
                if child.element.get("id") == default_id:
                    return self.enter(child)
        return NullPrediction(node)


def add_node_classes(target: PmmlField, nodes: Sequence[PmmlNode]) -> None:
    """Add to the target's labels the classes that only the Nodes name."""
    for node in nodes:
        distributions = find_all(node.element, "ScoreDistribution")
        target.add_labels(get_required(element, "value") for element in distributions)
        if (score := node.element.get("score")) is not None:
            target.add_labels([score])
    limits.CLASSES.check(len(target.labels))
    limits.COUNTS.check(len(target.labels) * len(nodes))


def sum_by_class(elements: Sequence[Element], attribute: str, target: PmmlField) -> Array:
    """Add up an attribute of ScoreDistributions or TargetValues, with one total for each class."""
    totals = np.zeros(len(target.labels))
    for element in elements:
        code = target.code_of(get_required(element, "value"))
        totals[code] += get_non_negative(element, attribute) or 0
    return totals


def _class_score(node: Element, target: PmmlField, sources: Sequence[str]) -> Score | None:
    """Read the score of a classifier's Node.

    `sources` are the attributes of ScoreDistribution that may give the probabilities, best first.
    """
    distributions = find_all(node, "ScoreDistribution")
    totals = {source: sum_by_class(distributions, source, target) for source in sources}
    candidates = [by_class / by_class.sum() for by_class in totals.values() if by_class.any()]
    if (label := node.get("score")) is not None:
        predicted = target.code_of(label)
    elif candidates:  # Of the classes that tie, the first to be listed wins.
        listed = (target.code_of(get_required(element, "value")) for element in distributions)
        predicted = max(listed, key=lambda code: float(candidates[0][code]))
    else:
        return None
    counts = totals["recordCount"]
    weight = get_non_negative(node, "recordCount")
    if counts.any() and not weight:
        weight = float(counts.sum())
    # Prefer probabilities in which the predicted class leads. With priors or costs, it may lead
    # in the confidences but not in the counts.
    consistent = [each for each in candidates if each[predicted] >= each.max() - TIE]
    probabilities = next(iter(consistent + candidates), None)
    class_fractions = counts / counts.sum() if counts.any() else probabilities
    return Score(predicted, weight, class_fractions, probabilities)


def _regression_score(node: Element, target_element: Element | None) -> Score | None:
    if (value := get_number(node, "score")) is None:
        return None
    if target_element is not None:
        value = _post_process(value, target_element)
    return Score(value, get_non_negative(node, "recordCount"))


def _post_process(value: float, target_element: Element) -> float:
    """Bound, rescale and round a predicted number, as a Target element says."""
    if (lowest := get_number(target_element, "min")) is not None:
        value = max(value, lowest)
    if (highest := get_number(target_element, "max")) is not None:
        value = min(value, highest)
    if (factor := get_number(target_element, "rescaleFactor")) is not None:
        value *= factor
    value += get_number(target_element, "rescaleConstant") or 0
    if math.isinf(value):
        raise error_at(target_element, "this makes a score infinite; export the model again")
    cast = _INTEGER_CASTS.get(target_element.get("castInteger", ""), float)
    return cast(value)


def _default_score(
    target_values: Sequence[Element], target: PmmlField, is_regression: bool
) -> Score | None:
    """Read the defaultValue of a number, or the priorProbability of each class, as a score."""
    if is_regression:
        default = get_number(target_values[0], "defaultValue") if target_values else None
        return None if default is None else Score(default)
    with_priors = [value for value in target_values if value.get("priorProbability")]
    priors = sum_by_class(with_priors, "priorProbability", target)
    if not priors.any():
        return None
    probabilities = priors / priors.sum()
    return Score(int(priors.argmax()), None, probabilities, probabilities)
