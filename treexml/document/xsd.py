"""The XSD for one set of attribute domains: schemas/treexml.xsd, plus an element per attribute."""

import os
from collections.abc import Iterable, Sequence

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.document.names import HEADER, ROOT, escape_member, escape_name, escape_value
from treexml.document.parse import Element
from treexml.document.spelling import NOMINAL_TESTS, SIGNS
from treexml.document.write import DECLARATION
from treexml.errors import OptionError
from treexml.tree import Tree

XS = "http://www.w3.org/2001/XMLSchema"
VERSIONS = ("1.0", "1.1")


def _shared_types() -> Element:
    package = os.path.dirname(os.path.dirname(__file__))
    path = os.path.join(package, "schemas", "treexml.xsd")
    if not os.path.exists(path):  # In a checkout, the folder stands beside the package.
        path = os.path.join(os.path.dirname(package), "schemas", "treexml.xsd")
    with open(path, "rb") as file:
        parser = etree.XMLParser(remove_blank_text=True, remove_comments=True)
        return etree.fromstring(file.read(), parser)


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return etree.SubElement(parent, f"{{{XS}}}{tag}", attributes)


def schema_element(
    features: Sequence[Attribute], target: Attribute, version: str = "1.0", partial: bool = False
) -> Element:
    """`features` are what a branch may test. In a `partial` tree, values may lack branches."""
    if version not in VERSIONS:
        raise OptionError(f"the XSD version must be {' or '.join(VERSIONS)}")
    schema = _shared_types()
    counts = _add(_add(schema, "simpleType", name="counts"), "restriction", base="weights")
    _add(counts, "length", value=str(len(target.values) or 1))
    may_be_alone = partial or any(len(feature.values) == 1 for feature in features)
    root_type = _node_type(schema, "top", target, least=1)
    branch_type = _node_type(schema, "branch", target, least=1 if may_be_alone else 2)
    _add(branch_type, "attribute", name="missing", type="flag")
    _add(branch_type, "attribute", name="note", type="xs:string")
    if version == "1.1":
        from treexml.document.assertions import node_assertions, root_assertions

        on_every_node = node_assertions(features, target, partial)
        for test in on_every_node:
            _add(branch_type, "assert", test=test)
        for test in [*on_every_node, *root_assertions(target)]:
            _add(root_type, "assert", test=test)

    root = _add(schema, "element", name=ROOT, type="top")
    _constrain_children(root, ROOT, barred=ROOT)
    _constrain(root, "unique", "one-header", HEADER, "@version")
    for feature in features:
        _declare(schema, feature)
    return schema


def loading_schema(tree: Tree) -> etree.XMLSchema:
    """What a file must pass once the loader's own walk has found it sound."""
    features = [tree.attributes[index] for index in tree.tested]
    schema = schema_element(features, tree.attributes[tree.target], partial=True)
    # The walk has covered these, and they take libxml2 several times as long as all the rest.
    etree.strip_elements(schema, *(f"{{{XS}}}{tag}" for tag in ("key", "keyref", "unique")))
    return etree.XMLSchema(schema)


def schema_bytes(schema: Element) -> bytes:
    etree.indent(schema)
    return DECLARATION + etree.tostring(schema, encoding="UTF-8", xml_declaration=False) + b"\n"


def _node_type(schema: Element, name: str, target: Attribute, least: int) -> Element:
    node = _add(schema, "complexType", name=name, mixed="true")
    # A choice among all elements would say the same, but takes libxml2 quadratic time to compile.
    children = _add(node, "sequence", minOccurs="0")
    for _ in range(least - 1):  # libxml2 takes a wildcard's minOccurs="2" for 1.
        _add(children, "any", namespace="##local")
    _add(children, "any", namespace="##local", maxOccurs="unbounded")
    _add(node, "attribute", name="counts", type="counts")
    if target.values:
        _add(node, "attribute", name="p", type="counts")
    else:
        _add(node, "attribute", name="sd", type="weight")
    return node


def _declare(schema: Element, feature: Attribute) -> None:
    name = escape_name(feature.name)
    element = _add(schema, "element", name=name)
    content = _add(_add(element, "complexType", mixed="true"), "complexContent")
    tests = _add(content, "extension", base="branch")
    if feature.kind == "nominal":
        _enumerate(_add(tests, "attribute", name="value"), map(escape_value, feature.values))
        group = _add(_add(_add(tests, "attribute", name="in"), "simpleType"), "restriction")
        _enumerate(_add(_add(group, "simpleType"), "list"), map(escape_member, feature.values))
        _add(group, "minLength", value="1")
    else:
        for key in SIGNS:
            kind = "instant" if feature.kind == "date" else "decimal"
            _add(tests, "attribute", name=key, type=kind)
    keys = "|".join(f"@{key}" for key in (NOMINAL_TESTS if feature.kind == "nominal" else SIGNS))
    _constrain(element, "key", f"{name}.has-one-test", ".", keys)
    _constrain_children(element, name, barred=f"{ROOT}|{HEADER}")


def _enumerate(parent: Element, values: Iterable[str]) -> None:
    restriction = _add(_add(parent, "simpleType"), "restriction", base="xs:string")
    for value in values:
        _add(restriction, "enumeration", value=value)


def _constrain_children(element: Element, name: str, barred: str) -> None:
    # The wildcards admit every global element. A key that nothing has keeps the `barred` ones out.
    _constrain(element, "key", f"{name}.holds-only-branches", barred, "@never")
    for key, field in (("value", "@value|@in"), ("low", "@le|@lt"), ("high", "@gt|@ge")):
        _constrain(element, "unique", f"{name}.each-{key}-once", "*", field)


def _constrain(element: Element, kind: str, name: str, selector: str, field: str) -> None:
    constraint = _add(element, kind, name=name)
    _add(constraint, "selector", xpath=selector)
    _add(constraint, "field", xpath=field)
