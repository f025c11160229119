"""The PMML elements that both of its models use."""

from itertools import filterfalse
from typing import Any

from lxml import etree

from treexml.document.names import fits_xml
from treexml.document.parse import Element
from treexml.errors import TreeXMLError, quoted
from treexml.tree import Tree

NAMESPACE = "http://www.dmg.org/PMML-4_4"
OPERATORS = {"in": "equal", "le": "lessOrEqual", "gt": "greaterThan"}


def make(tag: str, /, *children: Element, **fields: str) -> Element:
    for text in filterfalse(fits_xml, fields.values()):
        raise TreeXMLError(f"PMML cannot hold a character of {quoted(text)}; rename it in the data")
    default: Any = {None: NAMESPACE}
    element = etree.Element(f"{{{NAMESPACE}}}{tag}", fields, default)
    element.extend(children)
    return element


def number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def model(tag: str, tree: Tree, *children: Element, **fields: str) -> Element:
    inputs = (
        make(
            "MiningField", name=a.name, invalidValueTreatment="asIs" if a.is_coded else "asMissing"
        )
        for a in (tree.attributes[index] for index in tree.tested)
    )
    target = make("MiningField", name=tree.attributes[tree.target].name, usageType="target")
    # The answers of a MiningModel are those of the segment that it selects.
    output = [] if tag == "MiningModel" else [_output(tree)]
    schema = make("MiningSchema", *inputs, target)
    return make(tag, schema, *output, *children, functionName="classification", **fields)


def _output(tree: Tree) -> Element:
    """Fields share one set of names, so an answer gives way to an attribute."""
    taken = {tree.attributes[index].name for index in (*tree.tested, tree.target)}

    def field(name: str, **fields: str) -> Element:
        while name in taken:
            name += "_"
        taken.add(name)
        return make("OutputField", name=name, **fields)

    number = {"optype": "continuous", "dataType": "double", "feature": "probability"}
    return make(
        "Output",
        field("predicted", optype="categorical", dataType="string", feature="predictedValue"),
        *(field(f"p_{label}", value=label, **number) for label in tree.classes),
    )
