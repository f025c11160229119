"""Derived fields, and the arithmetic in them."""

from collections.abc import Iterable

from treexml.document.parse import Element
from treexml.export.pmml.elements import NUMBER, TEXT, make, number, with_text
from treexml.tree import Tree

Operand = Element | float | str  # A text names a field.


def apply(function: str, *operands: Operand) -> Element:
    return make("Apply", *map(_expression, operands), function=function)


def total(terms: Iterable[Operand]) -> Element:
    return apply("sum", 0, *(list(terms) or [0]))


def weighted_sum(*pairs: tuple[Operand, Operand]) -> Element:
    return total(apply("*", *pair) for pair in pairs)


def constant(text: str, kind: str = "string") -> Element:
    """pypmml keeps only what follows the last ] of a Constant, so a pattern must have none."""
    return with_text(make("Constant", dataType=kind), text)


def matches(field: str, pattern: str) -> Element:
    """1 if a pattern is found in a field's text, or else 0."""
    found = apply("if", apply("matches", field, constant(pattern)), 1, 0)
    return apply("if", apply("isMissing", field), 0, found)


def look_up(field: str, numbers: Iterable[tuple[str, float]]) -> Element:
    """The number paired with a field's text, or 0. An engine may trim a Constant, but not this."""
    return total(
        apply("*", make("NormDiscrete", field=field, value=text, mapMissingTo="0"), paired)
        for text, paired in numbers
    )


def _expression(operand: Operand) -> Element:
    if isinstance(operand, str):
        return make("FieldRef", field=operand)
    return constant(number(operand), "double") if isinstance(operand, float | int) else operand


class Fields:
    """Derived fields, under names that no attribute has."""

    def __init__(self, tree: Tree, tag: str) -> None:
        self.element = make(tag)
        self._prefix = "treexml."
        while any(attribute.name.startswith(self._prefix) for attribute in tree.attributes):
            self._prefix += "."

    def add(self, name: str, value: Operand, *extensions: Element, is_text: bool = False) -> str:
        """The result is the field's full name. A text given to a numeric field is read."""
        name = self._prefix + name
        kind = TEXT if is_text else NUMBER
        self.element.append(
            make("DerivedField", *extensions, _expression(value), name=name, **kind)
        )
        return name
