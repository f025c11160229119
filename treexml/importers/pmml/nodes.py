"""The Nodes of a TreeModel and their predicates, as the file states them.

A predicate is true, false or, if a value is missing, unknown. `substitute` evaluates it for one
field at a time, which is how a predicate on several fields becomes a chain of our splits.
"""

import dataclasses
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from treexml import limits
from treexml.errors import option, quoted
from treexml.importers.common import round_to_float32
from treexml.importers.pmml.elements import (
    error_at,
    find_all,
    get_choice,
    get_required,
    parse_array,
    tag_of,
)
from treexml.importers.pmml.fields import Key, MiningSchema, PmmlField, SpecialValue, Value
from treexml.runtime.safe_xml import Element

ORDER_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
MEMBERSHIP_OPERATORS = ("equal", "isIn")
_EXCLUSION_OPERATORS = ("notEqual", "isNotIn")
_MISSING_OPERATORS = ("isMissing", "isNotMissing")
_SIMPLE_OPERATORS = ("equal", "notEqual", *ORDER_OPERATORS, *_MISSING_OPERATORS)
_PREDICATE_TAGS = ("True", "False", "SimplePredicate", "SimpleSetPredicate", "CompoundPredicate")
_EMBEDDED_MODEL_TAGS = ("Regression", "DecisionTree")
_MAX_NESTING = 50  # CompoundPredicates are read and evaluated by recursion, so they need a limit.


class Truth(Enum):
    """The value of a predicate, in PMML's three-valued logic."""

    TRUE = "true"
    FALSE = "false"
    UNKNOWN = "unknown"

    @classmethod
    def of(cls, holds: bool) -> "Truth":
        return cls.TRUE if holds else cls.FALSE


@dataclass(frozen=True, eq=False)
class SimplePredicate:
    """A test of one field: a SimplePredicate or a SimpleSetPredicate."""

    element: Element
    field: PmmlField
    is_float32: bool  # This and the next are as in `FieldRef`.
    rounds_constants: bool
    operator: str
    texts: tuple[str, ...]  # The constants as the file writes them.

    @cached_property
    def constants(self) -> frozenset[Key]:
        """The parsed constants. They wait until all predicates have decided the field's type."""
        keys = (self.field.parse_constant(text, self.element) for text in self.texts)
        return frozenset(map(_as_float32, keys) if self.rounds_constants else keys)

    def evaluate(self, value: Value) -> Truth:
        if self.operator in _MISSING_OPERATORS:
            return Truth.of((value is SpecialValue.MISSING) == (self.operator == "isMissing"))
        if value is SpecialValue.MISSING:
            return Truth.UNKNOWN
        if isinstance(value, SpecialValue):
            return Truth.of(self.operator in _EXCLUSION_OPERATORS)
        value = _as_float32(value) if self.is_float32 else value
        if self.operator not in ORDER_OPERATORS:
            return Truth.of((value in self.constants) == (self.operator in MEMBERSHIP_OPERATORS))
        compare = ORDER_OPERATORS[self.operator]
        [constant] = self.constants
        if isinstance(value, float) and isinstance(constant, float):
            return Truth.of(compare(value, constant))
        ranks = self.field.codes  # The labels of an ordinal field rank as they are declared.
        if constant not in ranks or value not in ranks:
            message = f"{quoted(self.texts[0])} has no place in the order of the declared values"
            raise error_at(self.element, f"{message}; export the model again")
        return Truth.of(compare(ranks[value], ranks[constant]))


def _as_float32(key: Key) -> Key:
    return round_to_float32(key) if isinstance(key, float) else key


@dataclass(frozen=True)
class CompoundPredicate:
    operator: str  # "and", "or", "xor" or "surrogate".
    operands: tuple["Predicate", ...]


Predicate = Truth | SimplePredicate | CompoundPredicate


def simple_predicates_in(predicate: Predicate) -> Iterator[SimplePredicate]:
    if isinstance(predicate, SimplePredicate):
        yield predicate
    elif isinstance(predicate, CompoundPredicate):
        for operand in predicate.operands:
            yield from simple_predicates_in(operand)


def substitute(predicate: Predicate, field: PmmlField, value: Value) -> Predicate:
    """Put in one field's value, and return what remains of the predicate.

    For ``x < 5 and y = a``, an x of 3 leaves the test of y, and an x of 7 leaves `Truth.FALSE`.
    """
    if isinstance(predicate, Truth):
        return predicate
    if isinstance(predicate, SimplePredicate):
        return predicate.evaluate(value) if predicate.field is field else predicate
    operands = [substitute(operand, field, value) for operand in predicate.operands]
    return _combine(predicate.operator, operands)


def _combine(boolean_operator: str, operands: list[Predicate]) -> Predicate:
    """Make a CompoundPredicate, or return its `Truth` if the operands already decide it."""
    if boolean_operator == "surrogate":  # The first operand that is not unknown decides.
        operands = [operand for operand in operands if operand is not Truth.UNKNOWN]
        if not operands:
            return Truth.UNKNOWN
        if isinstance(operands[0], Truth):
            return operands[0]
    if boolean_operator == "and" and Truth.FALSE in operands:
        return Truth.FALSE
    if boolean_operator == "or" and Truth.TRUE in operands:
        return Truth.TRUE
    if not all(isinstance(operand, Truth) for operand in operands):
        return CompoundPredicate(boolean_operator, tuple(operands))
    if Truth.UNKNOWN in operands:
        return Truth.UNKNOWN
    if boolean_operator == "xor":
        return Truth.of(operands.count(Truth.TRUE) % 2 == 1)
    return Truth.of(boolean_operator == "and")  # An "and" with no false, or an "or" with no true.


class PredicateReader:
    """Reads the predicate of each Node, and collects the simple predicates of them all."""

    def __init__(self, schema: MiningSchema, drop_surrogates: bool) -> None:
        self._schema, self._drop_surrogates = schema, drop_surrogates
        self.simple_predicates: list[SimplePredicate] = []
        self.has_dropped_surrogates = False

    def read(self, node: Element) -> Predicate:
        for element in node:
            if tag_of(element) in _PREDICATE_TAGS:
                predicate = self._read_predicate(element, depth=1)
                self.simple_predicates += simple_predicates_in(predicate)
                return predicate
        raise error_at(node, "this Node has no predicate; export the model again")

    def _read_predicate(self, element: Element, depth: int) -> Predicate:
        tag = tag_of(element)
        if tag in ("True", "False"):
            return Truth.of(tag == "True")
        if tag != "CompoundPredicate":
            return self._read_simple_predicate(element)
        if depth > _MAX_NESTING:
            message = f"predicates are nested more than {_MAX_NESTING} deep; flatten them"
            raise error_at(element, message)
        boolean_operator = get_choice(element, "booleanOperator", ("and", "or", "xor", "surrogate"))
        operands = [
            self._read_predicate(child, depth + 1)
            for child in element
            if tag_of(child) in _PREDICATE_TAGS
        ]
        if boolean_operator == "surrogate":
            operands = self._remove_surrogate_splits(operands, element)
        return _combine(boolean_operator, operands)

    def _read_simple_predicate(self, element: Element) -> SimplePredicate:
        if tag_of(element) == "SimpleSetPredicate":
            comparison = get_choice(element, "booleanOperator", ("isIn", "isNotIn"))
            texts = [item for array in find_all(element, "Array") for item in parse_array(array)]
        else:
            comparison = get_choice(element, "operator", _SIMPLE_OPERATORS)
            texts = [] if comparison in _MISSING_OPERATORS else [get_required(element, "value")]
        return SimplePredicate(element, *self._schema.resolve(element), comparison, tuple(texts))

    def _remove_surrogate_splits(
        self, operands: list[Predicate], element: Element
    ) -> list[Predicate]:
        """Keep the operands of a surrogate predicate that test only the fields of the first one.

        Those only say where a missing value goes, which our tree can hold. An operand that falls
        back on another field is a surrogate split, and is refused unless the user lets it go.
        """
        if not operands:
            return operands
        fields = [{simple.field for simple in simple_predicates_in(each)} for each in operands]
        kept = [each for each, used in zip(operands, fields, strict=True) if used <= fields[0]]
        if len(kept) == len(operands):
            return operands
        if not self._drop_surrogates:
            raise error_at(
                element,
                "this tree has surrogate splits, which a model cannot carry; pass"
                f" {option('drop_surrogates', True)} to import it without them, which changes only"
                " answers for records with missing values",
            )
        self.has_dropped_surrogates = True
        return kept


@dataclass(eq=False)
class PmmlNode:
    element: Element
    index: int  # Its position among all the Nodes, in document order.
    predicate: Predicate
    children: list["PmmlNode"] = dataclasses.field(default_factory=list)


def read_nodes(
    model: Element, reader: PredicateReader, subtrees: Mapping[str | None, Element]
) -> list[PmmlNode]:
    """Read every Node of a TreeModel, in document order.

    `subtrees` is for Nodes whose children stand elsewhere in the file. It maps the id of such a
    Node to the element that holds them.
    """
    roots = find_all(model, "Node")
    if len(roots) != 1:
        raise error_at(model, "a TreeModel must have one root Node; export the model again")
    nodes: list[PmmlNode] = []
    unused_subtrees = dict(subtrees)  # Each is used only once, so that ids cannot form a loop.
    stack: list[tuple[Element, PmmlNode | None]] = [(roots[0], None)]
    while stack:
        element, parent = stack.pop()
        for child in element:
            if tag_of(child) in _EMBEDDED_MODEL_TAGS:
                message = f"this Node holds a {tag_of(child)} model, which a leaf cannot carry"
                raise error_at(child, f"{message}; export a tree with plain answers")
        node = PmmlNode(element, len(nodes), reader.read(element))
        nodes.append(node)
        limits.NODES.check(len(nodes))
        if parent:
            parent.children.append(node)
        children = find_all(unused_subtrees.pop(element.get("id"), element), "Node")
        stack += [(child, node) for child in reversed(children)]
    return nodes
