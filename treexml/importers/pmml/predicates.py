"""PMML's predicates, which are worked out one field at a time."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from treexml.errors import option, quoted
from treexml.importers import float32
from treexml.importers.pmml.elements import array_items, children, name_of, refusal, required
from treexml.importers.pmml.fields import Field, Key, Unknown, Value
from treexml.importers.pmml.schema import Schema
from treexml.runtime.safe_xml import Element

ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
AMONG, NOT_AMONG = ("equal", "isIn"), ("notEqual", "isNotIn")
_ON_MISSING = ("isMissing", "isNotMissing")
_TAGS = ("True", "False", "SimplePredicate", "SimpleSetPredicate", "CompoundPredicate")
_DEEPEST = 50  # Of compound predicates within each other, which are worked out by recursion.


class Truth(Enum):
    TRUE = "true"
    FALSE = "false"
    UNKNOWN = "unknown"  # From a missing value.

    @classmethod
    def of(cls, holds: bool) -> "Truth":
        return cls.TRUE if holds else cls.FALSE


@dataclass(frozen=True, eq=False)
class Test:
    element: Element
    field: Field
    is_float32: bool
    operator: str
    texts: tuple[str, ...]

    @cached_property
    def constants(self) -> frozenset[Key]:
        return frozenset(self.as_compared(self.field.key(t, self.element)) for t in self.texts)

    def as_compared(self, key: Key) -> Key:
        return float32.rounded(key) if self.is_float32 and isinstance(key, float) else key

    def truth(self, value: Value) -> Truth:
        if self.operator in _ON_MISSING:
            return Truth.of((value is Unknown.MISSING) == (self.operator == "isMissing"))
        if value is Unknown.MISSING:
            return Truth.UNKNOWN
        if isinstance(value, Unknown):
            return Truth.of(self.operator in NOT_AMONG)
        value = self.as_compared(value)
        if self.operator not in ORDERS:
            return Truth.of((value in self.constants) == (self.operator in AMONG))
        [constant] = self.constants
        if isinstance(value, float) and isinstance(constant, float):
            return Truth.of(ORDERS[self.operator](value, constant))
        ranks = self.field.codes
        if constant not in ranks or value not in ranks:
            message = f"{quoted(self.texts[0])} has no place in the order of the declared values"
            raise refusal(self.element, f"{message}; export the model again")
        return Truth.of(ORDERS[self.operator](ranks[value], ranks[constant]))


@dataclass(frozen=True)
class Compound:
    operator: str
    parts: tuple["Predicate", ...]


Predicate = Truth | Test | Compound


def tests_in(predicate: Predicate) -> Iterator[Test]:
    if isinstance(predicate, Test):
        yield predicate
    elif isinstance(predicate, Compound):
        for part in predicate.parts:
            yield from tests_in(part)


def given(predicate: Predicate, field: Field, value: Value) -> Predicate:
    """What is left to ask once one field's value is known."""
    if isinstance(predicate, Truth):
        return predicate
    if isinstance(predicate, Test):
        return predicate.truth(value) if predicate.field is field else predicate
    parts = [given(part, field, value) for part in predicate.parts]
    return _combined(predicate.operator, parts)


def _combined(how: str, parts: list[Predicate]) -> Predicate:
    if how == "surrogate":
        parts = [part for part in parts if part is not Truth.UNKNOWN] or [Truth.UNKNOWN]
        return parts[0] if isinstance(parts[0], Truth) else Compound(how, tuple(parts))
    if how == "and" and Truth.FALSE in parts:
        return Truth.FALSE
    if how == "or" and Truth.TRUE in parts:
        return Truth.TRUE
    if not all(isinstance(part, Truth) for part in parts):
        return Compound(how, tuple(parts))
    if Truth.UNKNOWN in parts:
        return Truth.UNKNOWN
    return Truth.of(parts.count(Truth.TRUE) % 2 == 1 if how == "xor" else how == "and")


class PredicateReader:
    """Reads the predicate of each Node, and remembers its tests."""

    def __init__(self, schema: Schema, drop_surrogates: bool) -> None:
        self._schema, self._drop_surrogates = schema, drop_surrogates
        self.tests: list[Test] = []
        self.has_dropped_surrogates = False

    def read(self, node: Element) -> Predicate:
        for element in node:
            if name_of(element) in _TAGS:
                predicate = self._predicate(element, 1)
                self.tests += tests_in(predicate)
                return predicate
        raise refusal(node, "this Node has no predicate; export the model again")

    def _predicate(self, element: Element, depth: int) -> Predicate:
        tag = name_of(element)
        if tag in ("True", "False"):
            return Truth.of(tag == "True")
        if tag != "CompoundPredicate":
            return self._test(element)
        if depth > _DEEPEST:
            raise refusal(element, f"predicates are nested more than {_DEEPEST} deep; flatten them")
        how = _one_of(element, "booleanOperator", ("and", "or", "xor", "surrogate"))
        parts = [self._predicate(part, depth + 1) for part in element if name_of(part) in _TAGS]
        if how == "surrogate":
            parts = self._without_other_fields(parts, element)
        return _combined(how, parts)

    def _test(self, element: Element) -> Test:
        if name_of(element) == "SimpleSetPredicate":
            how = _one_of(element, "booleanOperator", ("isIn", "isNotIn"))
            texts = [item for array in children(element, "Array") for item in array_items(array)]
        else:
            how = _one_of(element, "operator", ("equal", "notEqual", *ORDERS, *_ON_MISSING))
            texts = [] if how in _ON_MISSING else [required(element, "value")]
        return Test(element, *self._schema.find(element), how, tuple(texts))

    def _without_other_fields(self, parts: list[Predicate], element: Element) -> list[Predicate]:
        """What stands in for a missing value can be carried if it tests no further field."""
        own = {test.field for part in parts[:1] for test in tests_in(part)}
        kept = [part for part in parts if all(test.field in own for test in tests_in(part))]
        if len(kept) == len(parts):
            return parts
        if not self._drop_surrogates:
            raise refusal(
                element,
                "this tree has surrogate splits, which a model cannot carry; pass"
                f" {option('drop_surrogates', True)} to import it without them, which changes only"
                " answers for records with missing values",
            )
        self.has_dropped_surrogates = True
        return kept


def _one_of(element: Element, attribute: str, choices: tuple[str, ...]) -> str:
    if (text := required(element, attribute)) not in choices:
        raise refusal(element, f"{quoted(text)} is not a PMML {attribute}; export the model again")
    return text
