"""A `Tree` as the bytes of a model file."""

from functools import cache

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.data.notation.canonical import format_number
from treexml.document.bare import THRESHOLD_IN_VALUE
from treexml.document.names import (
    HEADER,
    ROOT,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
)
from treexml.tree import Tree
from treexml.tree.old import Condition

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


def serialise(tree: Tree, plain: bool = False) -> bytes:
    """lxml spells each distinct tag once. An element for every node takes three times as long."""
    plain = plain or tree.bare

    @cache
    def tags(condition: Condition) -> tuple[str, str]:
        attribute = tree.attributes[condition.attribute]
        name = escape_name(attribute.name)
        return _open_tag(name, _test(condition, attribute, plain)), f"</{name}>"

    labels, count = [_content(label) for label in tree.classes], cache(format_number)
    counted = [] if plain else [leaf for leaf in tree.leaves if leaf not in tree.uncounted]
    rows = zip(counted, tree.leaf_counts[counted].tolist(), strict=True)
    counts = {leaf: f' counts="{" ".join(map(count, row))}"' for leaf, row in rows}
    lines = [f"<{ROOT}{counts.get(0, '')}>", *([] if plain else _header(tree))]
    for node, going_in in tree.walk():
        if node and (going_in or tree.children[node]):
            (start, end), indent = tags(tree.old_conditions[node]), "  " * tree.depths[node]
            if tree.children[node]:
                lines.append(f"{indent}{start}>" if going_in else indent + end)
            else:
                label = labels[tree.old_labels[node]]
                lines.append(f"{indent}{start}{counts.get(node, '')}>{label}{end}")
    if len(tree) == 1:
        lines.append(("" if plain else "  ") + labels[tree.old_labels[0]])
    newline = "" if plain and len(tree) == 1 else "\n"
    return DECLARATION + newline.join([*lines, f"</{ROOT}>\n"]).encode()


def _open_tag(name: str, attributes: dict[str, str]) -> str:
    """Without its closing bracket."""
    return etree.tostring(etree.Element(name, attributes), encoding="unicode").removesuffix("/>")


def _content(label: str) -> str:
    element = etree.Element("a")
    element.text = escape_label(label)
    return etree.tostring(element, encoding="unicode").removeprefix("<a>").removesuffix("</a>")


def _header(tree: Tree) -> list[str]:
    relation = {"relation": tree.about.relation} if tree.about.relation else {}
    fields = {"version": "1", **relation, "target": tree.attributes[tree.target].name}
    escaped = {key: escape_value(value) for key, value in {**fields, **tree.about.settings}.items()}
    lines = [f"  {_open_tag(HEADER, escaped)}>"]
    for attribute in tree.attributes:
        element = etree.Element("attribute", name=escape_value(attribute.name), type=attribute.kind)
        for value in attribute.values:
            etree.SubElement(element, "value").text = escape_label(value)
        lines.append(f"    {etree.tostring(element, encoding='unicode')}")
    return [*lines, f"  </{HEADER}>"]


def _test(condition: Condition, attribute: Attribute, plain: bool) -> dict[str, str]:
    if condition.operator != "in":
        return {condition.operator: attribute.spell(condition.threshold)}
    values = [attribute.values[code] for code in condition.values]
    # Without a header, value="<=30" and value=">30" would be taken for a threshold.
    if len(values) > 1 or (plain and all(map(THRESHOLD_IN_VALUE.fullmatch, attribute.values))):
        return {"in": " ".join(map(escape_member, values))}
    return {"value": escape_value(values[0])}
