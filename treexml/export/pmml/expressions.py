"""Derived fields, and the arithmetic in them."""

from collections.abc import Iterable

from treexml.document.parse import Element
from treexml.export.pmml.elements import make, number
from treexml.tree import Tree

Operand = Element | float | str  # A text names a field.


def apply(function: str, *operands: Operand) -> Element:
    return make("Apply", *map(_expression, operands), function=function)


def total(terms: Iterable[Operand]) -> Element:
    return apply("sum", 0, *(list(terms) or [0]))


def constant(text: str, kind: str = "string") -> Element:
    element = make("Constant", dataType=kind)
    element.text = text
    return element


def _expression(operand: Operand) -> Element:
    if isinstance(operand, str):
        return make("FieldRef", field=operand)
    return constant(number(operand), "double") if isinstance(operand, float | int) else operand


class Fields:
    """Derived fields, under names that no attribute has."""

    def __init__(self, tree: Tree, tag: str) -> None:
        self.element, self._prefix = make(tag), "treexml."
        while any(attribute.name.startswith(self._prefix) for attribute in tree.attributes):
            self._prefix += "."

    def add(self, name: str, value: Operand, is_text: bool = False) -> str:
        optype, kind = ("categorical", "string") if is_text else ("continuous", "double")
        name = self._prefix + name
        self.element.append(
            make("DerivedField", _expression(value), name=name, optype=optype, dataType=kind)
        )
        return name
