"""The XSD for one set of attribute domains: schemas/treexml.xsd, plus an element per attribute.

The rules that XSD 1.0 cannot state, as XPath 2.0 tests for XSD 1.1.

Checking a model against an XSD, ours or a user's.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, cast

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.document.names import (
    HEADER,
    ROOT,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
)
from treexml.document.parse import Element, XmlSource, line_of, parse, read_bytes
from treexml.document.spelling import NOMINAL_TESTS, SIGNS, SUM_TOLERANCE, TESTS, WEIGHT
from treexml.document.write import DECLARATION
from treexml.errors import OptionError, TreeXMLError
from treexml.tree import TIE, Tree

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
        pass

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


_BRANCHES = f"*[not(self::{HEADER})]"
_LABEL = "normalize-space(string-join(text(), ''))"
_LEAVES = f"descendant::*[{' or '.join(f'@{key}' for key in TESTS)}][not(*)]"


def _numbers(attribute: str) -> str:
    """The numbers of a list, whether the checker hands it over typed or as one text."""
    joined = f"string-join(for $n in data({attribute}) return string($n), ' ')"
    return f"(for $c in tokenize({joined}, ' +') return number($c))"


def _sequence(texts: Iterable[str]) -> str:
    return "(" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts) + ")"


def _classes(target: Attribute) -> str:
    return _sequence(re.sub("[ \t\r\n]+", " ", escape_label(label)) for label in target.values)


def node_assertions(features: Sequence[Attribute], target: Attribute, partial: bool) -> list[str]:
    """What holds of every node and its children. In a `partial` tree, values may lack branches."""
    first = f"name({_BRANCHES}[1])"
    members = (
        "(for $v in */@value return replace(string($v), ' ', '_x0020_'),"
        " for $m in data(*/@in) return tokenize(string($m), ' +'))"
    )
    is_answer = f"{_LABEL} = {_classes(target)}"
    if not target.values:
        is_answer = f"matches({_LABEL}, '^-?{WEIGHT}$')"
    tests = [
        f"every $branch in {_BRANCHES} satisfies name($branch) eq {first}",
        f"if ({_BRANCHES}) then {_LABEL} eq '' and not(@counts or @p or @sd) else {is_answer}",
        f"empty(*[@le or @gt or @lt or @ge])"
        f" or (count({_BRANCHES}) eq 2 and (*/@le = */@gt or */@lt = */@ge))",
        f"count({members}) eq count(distinct-values({members}))",
        f"count({_BRANCHES}[string(@missing) eq 'true']) le 1",
        f"empty(@p) or abs(sum({_numbers('@p')}) - 1) le {SUM_TOLERANCE:f}",
    ]
    if not partial:
        names = _sequence(escape_name(feature.name) for feature in features)
        sizes = ", ".join(str(len(feature.values)) for feature in features)
        size = f"(for $i in index-of({names}, {first}) return ({sizes})[$i])"
        tests.append(f"empty(*[@value or @in]) or count({members}) = {size}")
    return tests


def root_assertions(target: Attribute) -> list[str]:
    """What needs the header, or the whole tree. Labels that follow costs are left to `validate`."""
    tests = [
        f"empty(*[position() gt 1][self::{HEADER}])",
        f"string({HEADER}[1]/@version) eq '1' or empty({_LEAVES}[@counts])"
        f" or empty({_LEAVES}[not(@counts)])",
    ]
    if not target.values:
        return tests
    counts, classes = _numbers("@counts"), _classes(target)
    own = f"{_numbers('if ($leaf/@p) then $leaf/@p else $leaf/@counts')}[$k]"
    parents = (
        f"sum($leaf/../{_LEAVES}[@counts]/{counts}[$k])"
        f" + count($leaf/../{_LEAVES}[not(@counts)][{_LABEL} = {classes}[$k]])"
    )
    return [
        *tests,
        f"exists({HEADER}/cost) or (every $leaf in descendant-or-self::*[@counts or @p]"
        f" satisfies {_leads(own, target)})",
        f"exists(({HEADER}/cost, .//@p)) or (every $leaf in {_LEAVES}[@counts][sum({counts}) eq 0]"
        f" satisfies {_leads(parents, target)})",
    ]


def _leads(weight: str, target: Attribute) -> str:
    """Whether the label of $leaf ties with the heaviest class. `weight` is that of class $k."""
    weights = f"(for $k in 1 to {len(target.values)} return {weight})"
    return (
        f"(every $all in sum({weights}), $most in max({weights}),"
        f" $k in index-of({_classes(target)}, $leaf/{_LABEL})"
        f" satisfies ({weight}) ge $most - {TIE:f} * $all)"
    )


def schema_faults(schema: etree.XMLSchema, root: Element) -> list[tuple[int, str]]:
    try:
        if schema.validate(root):
            return []
    except etree.XMLSchemaValidateError:  # Its log says why.
        pass
    faults: list[tuple[int, str]] = []
    for entry in cast(Any, schema.error_log):
        line = entry.line or 1
        # A bad value also upsets each identity constraint that reads it, which is no news.
        if entry.type_name == "SCHEMAV_CVC_IDC" and faults and faults[-1][0] == line:
            continue
        message = re.sub(r"\[facet '\w+'\] ", "", entry.message).rstrip(".\n")
        message = re.sub(r"^Element '([^']*)'(?:, attribute '([^']*)')?:", _subject, message)
        faults.append((line, f"the schema does not allow this {message}"))
    return faults


def _subject(match: re.Match[str]) -> str:
    return f"{match[2]}= of <{match[1]}>:" if match[2] else f"<{match[1]}>:"


def load_schema(source: XmlSource) -> etree.XMLSchema:
    """A user's XSD. It must be whole in itself."""
    content, file = read_bytes(source)
    root = parse(content, file)
    for element in root.iter(
        *(f"{{{XS}}}{t}" for t in ("include", "import", "redefine", "override"))
    ):
        message = "this schema refers to another one, which is never loaded; paste that in instead"
        raise TreeXMLError(message, file, line_of(element))
    for element in root.iter(f"{{{XS}}}assert"):
        message = "this is XSD 1.1, which libxml2 cannot run; use the 1.0 schema here"
        raise TreeXMLError(message, file, line_of(element))
    try:
        return etree.XMLSchema(root)
    except etree.XMLSchemaParseError as error:
        line = next((entry.line for entry in cast(Any, error).error_log if entry.line > 0), 1)
        raise TreeXMLError(f"this is not a usable XSD ({error}); repair it", file, line) from None
