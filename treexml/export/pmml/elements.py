"""Builders for the PMML elements that all models use, and for derived fields' expressions."""

from collections.abc import Iterable, Sequence
from typing import Any

from lxml import etree

from treexml.document.parse import Element
from treexml.document.syntax import escape_value, fits_xml
from treexml.errors import TreeXMLError, quoted
from treexml.tree import Tree

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
TEXT = {"optype": "categorical", "dataType": "string"}
NUMBER = {"optype": "continuous", "dataType": "double"}
OPERATORS = {"<=": "lessOrEqual", "<": "lessThan", ">": "greaterThan", ">=": "greaterOrEqual"}


def make(tag: str, /, *children: Element, **attributes: str) -> Element:
    """Create an element in PMML's namespace. The keywords become its XML attributes."""
    for text in attributes.values():
        if not fits_xml(text):
            raise TreeXMLError(
                f"PMML cannot hold a character of {quoted(text)}; rename it in the data"
            )
    default_namespace: Any = {None: _NAMESPACE}
    element = etree.Element(f"{{{_NAMESPACE}}}{tag}", attributes, default_namespace)
    element.extend(children)
    return element


def with_text(element: Element, text: str) -> Element:
    element.text = escape_remark(text)
    return element


def escape_remark(text: str) -> str:
    """Escape what XML cannot hold. This is only for text on which no answer depends."""
    return text if fits_xml(text) else escape_value(text)


def format_double(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def extension(name: str, value: str) -> Element:
    """Create an Extension, for a fact that PMML has no place for. Engines ignore it."""
    return make("Extension", extender="treexml", name=name, value=value)


def compare(field: str, operator: str, value: str) -> Element:
    return make("SimplePredicate", field=field, operator=operator, value=value)


def model(tag: str, tree: Tree, *children: Element, **attributes: str) -> Element:
    """Create a model of any kind, with its inputs and its target declared."""
    schema = make("MiningSchema")
    for index in tree.tested:
        attribute = tree.attributes[index]
        treatment = "asIs" if attribute.is_coded else "asMissing"
        schema.append(make("MiningField", name=attribute.name, invalidValueTreatment=treatment))
    schema.append(make("MiningField", name=tree.attributes[tree.target].name, usageType="target"))
    function = "classification" if tree.classes else "regression"
    return make(tag, schema, *children, functionName=function, **attributes)


def output(tree: Tree, probabilities: Sequence[str] = ()) -> Element:
    """Declare the outputs ``predicted`` and ``p_<class>``.

    For a model that gives no probabilities itself, `probabilities` names the fields that hold them.
    """
    taken = {tree.attributes[index].name for index in (*tree.tested, tree.target)}
    element = make("Output")

    def add(name: str, *children: Element, **attributes: str) -> None:
        while name in taken:  # All fields share one namespace, so the output is renamed.
            name += "_"
        taken.add(name)
        element.append(make("OutputField", *children, name=name, **attributes))

    add("predicted", feature="predictedValue", **(TEXT if tree.classes else NUMBER))
    for index, label in enumerate(tree.classes):
        if probabilities:
            source = make("FieldRef", field=probabilities[index])
            add(f"p_{label}", source, feature="transformedValue", **NUMBER)
        else:
            add(f"p_{label}", feature="probability", value=label, **NUMBER)
    return element


Operand = Element | float | str  # A string is the name of a field.


def apply(function: str, *operands: Operand) -> Element:
    """Build a call of one of PMML's built-in functions."""
    return make("Apply", *map(_expression, operands), function=function)


def total(terms: Iterable[Operand]) -> Element:
    return apply("sum", 0, *(list(terms) or [0]))


def weighted_sum(*pairs: tuple[Operand, Operand]) -> Element:
    return total(apply("*", *pair) for pair in pairs)


def constant(text: str, kind: str = "string") -> Element:
    """Build a Constant. A pattern must have no ``]``: pypmml drops all up to the last one."""
    return with_text(make("Constant", dataType=kind), text)


def matches(field: str, pattern: str) -> Element:
    """Build an expression that is 1 if a pattern is found in a field's text, and else 0."""
    found = apply("if", apply("matches", field, constant(pattern)), 1, 0)
    return apply("if", apply("isMissing", field), 0, found)


def look_up(field: str, numbers: Iterable[tuple[str, float]]) -> Element:
    """Build an expression for the number paired with a field's text, or 0 if there is none.

    It uses NormDiscrete, because an engine may trim the text of a Constant.
    """
    return total(
        apply("*", make("NormDiscrete", field=field, value=text, mapMissingTo="0"), paired)
        for text, paired in numbers
    )


def _expression(operand: Operand) -> Element:
    if isinstance(operand, str):
        return make("FieldRef", field=operand)
    return (
        constant(format_double(operand), "double") if isinstance(operand, float | int) else operand
    )


class DerivedFields:
    """An element that collects derived fields, under names that no attribute has."""

    def __init__(self, tree: Tree, tag: str) -> None:
        self.element = make(tag)
        self._prefix = "treexml."
        while any(attribute.name.startswith(self._prefix) for attribute in tree.attributes):
            self._prefix += "."

    def add(self, name: str, value: Operand, *extensions: Element, is_text: bool = False) -> str:
        """Add a field and return its full name. The engine parses text given to a numeric one."""
        name = self._prefix + name
        kind = TEXT if is_text else NUMBER
        self.element.append(
            make("DerivedField", *extensions, _expression(value), name=name, **kind)
        )
        return name
