"""The PMML elements that all of its models use."""

from collections.abc import Sequence
from typing import Any

from lxml import etree

from treexml.document.names import escape_value, fits_xml
from treexml.document.parse import Element
from treexml.errors import TreeXMLError, quoted
from treexml.tree import Tree

NAMESPACE = "http://www.dmg.org/PMML-4_4"
TEXT = {"optype": "categorical", "dataType": "string"}
NUMBER = {"optype": "continuous", "dataType": "double"}
OPERATORS = {"<=": "lessOrEqual", "<": "lessThan", ">": "greaterThan", ">=": "greaterOrEqual"}


def make(tag: str, /, *children: Element, **fields: str) -> Element:
    for text in fields.values():
        if not fits_xml(text):
            raise TreeXMLError(
                f"PMML cannot hold a character of {quoted(text)}; rename it in the data"
            )
    default_namespace: Any = {None: NAMESPACE}
    element = etree.Element(f"{{{NAMESPACE}}}{tag}", fields, default_namespace)
    element.extend(children)
    return element


def with_text(element: Element, text: str) -> Element:
    element.text = remark(text)
    return element


def remark(text: str) -> str:
    """A text that no answer depends on, so that what XML cannot hold may be spelt out."""
    return text if fits_xml(text) else escape_value(text)


def number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def extension(name: str, value: str) -> Element:
    """A fact that PMML has no place for. Engines pass over it."""
    return make("Extension", extender="treexml", name=name, value=value)


def compare(field: str, operator: str, value: str) -> Element:
    return make("SimplePredicate", field=field, operator=operator, value=value)


def model(tag: str, tree: Tree, *children: Element, **fields: str) -> Element:
    """A model of any kind, with its inputs and its target declared."""
    schema = make("MiningSchema")
    for index in tree.tested:
        attribute = tree.attributes[index]
        treatment = "asIs" if attribute.is_coded else "asMissing"
        schema.append(make("MiningField", name=attribute.name, invalidValueTreatment=treatment))
    schema.append(make("MiningField", name=tree.attributes[tree.target].name, usageType="target"))
    function = "classification" if tree.classes else "regression"
    return make(tag, schema, *children, functionName=function, **fields)


def output(tree: Tree, probabilities: Sequence[str] = ()) -> Element:
    """``predicted`` and ``p_<class>``. `probabilities` are fields, for a model that gives none."""
    taken = {tree.attributes[index].name for index in (*tree.tested, tree.target)}
    found = make("Output")

    def add(name: str, *children: Element, **fields: str) -> None:
        while name in taken:  # Fields share one set of names, so an answer gives way.
            name += "_"
        taken.add(name)
        found.append(make("OutputField", *children, name=name, **fields))

    add("predicted", feature="predictedValue", **(TEXT if tree.classes else NUMBER))
    for index, label in enumerate(tree.classes):
        if probabilities:
            source = make("FieldRef", field=probabilities[index])
            add(f"p_{label}", source, feature="transformedValue", **NUMBER)
        else:
            add(f"p_{label}", feature="probability", value=label, **NUMBER)
    return found
