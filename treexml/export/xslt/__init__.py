"""An XSLT 1.0 stylesheet that classifies records: templates/classify.xsl, with the tree as data.

Templates made from the branches would pass Java's limit on the XPath operators in a stylesheet.
"""

from lxml import etree

from treexml.data.notation import format_number
from treexml.document.parse import Element
from treexml.export import template
from treexml.export.xslt.answers import DECIMALS, declare_outcome
from treexml.export.xslt.inputs import add_text, declare_attributes, limit_key
from treexml.tree import Subset, ThresholdSplit, Tree

_NAMESPACE = "urn:treexml:xslt"


def render(tree: Tree) -> str:
    model = etree.Element(f"{{{_NAMESPACE}}}model", nsmap={"t": _NAMESPACE})
    if tree.about.note:
        add_text(model, "note", tree.about.note)
    vectors = declare_outcome(model, tree)
    declare_attributes(model, tree)
    for node in range(len(tree)):
        element = etree.SubElement(
            model, "node", id=str(node), share=format_number(tree.shares[node])
        )
        if node in tree.notes:
            add_text(element, "note", tree.notes[node])
        if node in tree.splits:
            _describe_split(element, tree, node)
        if node not in tree.splits or tree.stops_at(node):
            element.set("decision", format_number(tree.decisions[node]))
            element.set("vector", " ".join(f"{number:.{DECIMALS}f}" for number in vectors[node]))
    etree.indent(model, level=1)
    return template.fill(
        "classify.xsl",
        model=etree.tostring(model, encoding="unicode"),
        classes=tree.classes,
        inputs=template.read("inputs.xsl").strip(),
    )


def _describe_split(element: Element, tree: Tree, node: int) -> None:
    split = tree.splits[node]
    element.set("attribute", str(split.attribute))
    if isinstance(split, ThresholdSplit):
        element.set("limit", limit_key(tree.attributes[split.attribute], split))
    for child in tree.children[node]:
        condition = tree.conditions[child]
        if isinstance(condition, Subset):
            test = " ".join(map(str, condition.values))
        else:
            test = "low" if condition.upper else "high"
        branch = etree.SubElement(element, "branch", to=str(child), test=f" {test} ")
        if tree.shares[child] > 0:
            branch.set("if-missing", "yes")
