"""A `Tree` as the bytes of a model file."""

from functools import cache

from lxml import etree

from treexml.dataset import Attribute
from treexml.document.bare import THRESHOLD_IN_VALUE
from treexml.document.names import (
    HEADER,
    ROOT,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
)
from treexml.document.parse import Element
from treexml.tree import Condition, Tree
from treexml.values import format_number

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


def serialise(tree: Tree, plain: bool = False) -> bytes:
    plain = plain or tree.bare

    @cache
    def branch(condition: Condition) -> tuple[str, dict[str, str]]:
        attribute = tree.attributes[condition.attribute]
        return escape_name(attribute.name), _test(condition, attribute, plain)

    root = etree.Element(ROOT)
    header = None if plain else _header(root, tree)
    elements = [root]
    for node in range(1, len(tree)):
        elements.append(
            etree.SubElement(elements[tree.parents[node]], *branch(tree.conditions[node]))
        )
    labels, count = [escape_label(label) for label in tree.classes], cache(format_number)
    for leaf, counts in zip(tree.leaves, tree.leaf_counts[list(tree.leaves)].tolist(), strict=True):
        if not plain and leaf not in tree.uncounted:
            elements[leaf].set("counts", " ".join(map(count, counts)))
        if leaf or header is None:
            elements[leaf].text = labels[tree.labels[leaf]]
        else:
            header.tail = f"\n  {labels[tree.labels[leaf]]}\n"
    etree.indent(root)
    for declaration in () if header is None else header:  # Each stays on one line.
        declaration.text = None
        for value in declaration:
            value.tail = None
    return DECLARATION + etree.tostring(root, encoding="UTF-8", xml_declaration=False) + b"\n"


def _header(root: Element, tree: Tree) -> Element:
    relation = {"relation": tree.relation} if tree.relation else {}
    fields = {"version": "1", **relation, "target": tree.attributes[tree.target].name}
    escaped = {key: escape_value(value) for key, value in {**fields, **tree.settings}.items()}
    header = etree.SubElement(root, HEADER, escaped)
    for attribute in tree.attributes:
        name = escape_value(attribute.name)
        declaration = etree.SubElement(header, "attribute", name=name, type=attribute.kind)
        for value in attribute.values:
            etree.SubElement(declaration, "value").text = escape_label(value)
    return header


def _test(condition: Condition, attribute: Attribute, plain: bool) -> dict[str, str]:
    if condition.operator != "in":
        return {condition.operator: attribute.spell(condition.threshold)}
    values = [attribute.values[code] for code in condition.values]
    # Without a header, value="<=30" and value=">30" would be taken for a threshold.
    if len(values) > 1 or (plain and all(map(THRESHOLD_IN_VALUE.fullmatch, attribute.values))):
        return {"in": " ".join(map(escape_member, values))}
    return {"value": escape_value(values[0])}
