"""Generating the XSD for a set of attributes, and validating a model against an XSD.

A tree's elements are named after its attributes, so no one schema fits all models. The generated
one is schemas/treexml.xsd plus an element for each attribute. Its XSD 1.1 version adds XPath 2.0
assertions, for the rules that XSD 1.0 cannot state.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, cast

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.document.parse import Element, XmlSource, line_of, parse, read_bytes
from treexml.document.syntax import (
    HEADER_TAG,
    LEAF_KEYS,
    NOMINAL_KEYS,
    ROOT_TAG,
    SIGN_BY_KEY,
    SUM_TOLERANCE,
    TEST_KEYS,
    WEIGHT,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
)
from treexml.document.write import DECLARATION
from treexml.errors import OptionError, TreeXMLError
from treexml.tree import TIE, Tree

_XS = "http://www.w3.org/2001/XMLSchema"
_VERSIONS = ("1.0", "1.1")


def build_schema(
    features: Sequence[Attribute], target: Attribute, version: str = "1.0", partial: bool = False
) -> Element:
    """Build the schema of the trees that test `features` and predict `target`.

    With `partial`, a split need not have a branch for every value.
    """
    if version not in _VERSIONS:
        raise OptionError(f"the XSD version must be {' or '.join(_VERSIONS)}")
    schema = _load_shared_types()
    counts = _add(_add(schema, "simpleType", name="counts"), "restriction", base="weights")
    _add(counts, "length", value=str(len(target.values) or 1))
    may_be_alone = partial or any(len(feature.values) == 1 for feature in features)
    root_type = _add_node_type(schema, "top", target, min_branches=1)
    branch_type = _add_node_type(schema, "branch", target, min_branches=1 if may_be_alone else 2)
    _add(branch_type, "attribute", name="missing", type="flag")
    _add(branch_type, "attribute", name="note", type="xs:string")
    if version == "1.1":
        on_every_node = _node_assertions(features, target, partial)
        for test in on_every_node:
            _add(branch_type, "assert", test=test)
        for test in [*on_every_node, *_root_assertions(target)]:
            _add(root_type, "assert", test=test)

    root = _add(schema, "element", name=ROOT_TAG, type="top")
    _constrain_children(root, ROOT_TAG, barred=ROOT_TAG)
    _add_constraint(root, "unique", "one-header", HEADER_TAG, "@version")
    for feature in features:
        _declare_feature(schema, feature)
    return schema


def schema_bytes(schema: Element) -> bytes:
    etree.indent(schema)
    return DECLARATION + etree.tostring(schema, encoding="UTF-8", xml_declaration=False) + b"\n"


def _load_shared_types() -> Element:
    package = os.path.dirname(os.path.dirname(__file__))
    path = os.path.join(package, "schemas", "treexml.xsd")
    if not os.path.exists(path):  # In a checkout, the folder stands beside the package.
        path = os.path.join(os.path.dirname(package), "schemas", "treexml.xsd")
    with open(path, "rb") as file:
        parser = etree.XMLParser(remove_blank_text=True, remove_comments=True)
        return etree.fromstring(file.read(), parser)


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return etree.SubElement(parent, f"{{{_XS}}}{tag}", attributes)


def _add_node_type(schema: Element, name: str, target: Attribute, min_branches: int) -> Element:
    node = _add(schema, "complexType", name=name, mixed="true")
    # A choice among all elements would say the same, but takes libxml2 quadratic time to compile.
    children = _add(node, "sequence", minOccurs="0")
    for _ in range(min_branches - 1):  # libxml2 takes a wildcard's minOccurs="2" for 1.
        _add(children, "any", namespace="##local")
    _add(children, "any", namespace="##local", maxOccurs="unbounded")
    _add(node, "attribute", name="counts", type="counts")
    if target.values:
        _add(node, "attribute", name="p", type="counts")
    else:
        _add(node, "attribute", name="sd", type="weight")
        _add(node, "attribute", name="mean", type="decimal")
    _add(node, "attribute", name="fixed", type="flag")
    return node


def _declare_feature(schema: Element, feature: Attribute) -> None:
    """Declare the element of the branches that test one feature."""
    name = escape_name(feature.name)
    element = _add(schema, "element", name=name)
    content = _add(_add(element, "complexType", mixed="true"), "complexContent")
    tests = _add(content, "extension", base="branch")
    _add(tests, "attribute", name="known", type="flag")
    keys = ["known"]
    if feature.values:
        keys += NOMINAL_KEYS
        _add_enumeration(_add(tests, "attribute", name="value"), map(escape_value, feature.values))
        group = _add(_add(_add(tests, "attribute", name="in"), "simpleType"), "restriction")
        _add_enumeration(
            _add(_add(group, "simpleType"), "list"), map(escape_member, feature.values)
        )
        _add(group, "minLength", value="1")
    elif not feature.is_coded:
        keys += SIGN_BY_KEY
        for key in SIGN_BY_KEY:
            kind = "instant" if feature.kind == "date" else "decimal"
            _add(tests, "attribute", name=key, type=kind)
    _add_constraint(
        element, "key", f"{name}.has-one-test", ".", "|".join(f"@{key}" for key in keys)
    )
    _constrain_children(element, name, barred=f"{ROOT_TAG}|{HEADER_TAG}")


def _add_enumeration(parent: Element, values: Iterable[str]) -> None:
    restriction = _add(_add(parent, "simpleType"), "restriction", base="xs:string")
    for value in values:
        _add(restriction, "enumeration", value=value)


def _constrain_children(element: Element, name: str, barred: str) -> None:
    # The wildcards admit every global element. To keep the `barred` ones out, require them to have
    # an XML attribute that does not exist.
    _add_constraint(element, "key", f"{name}.holds-only-branches", barred, "@never")
    fields = {"value": "@value|@in", "low": "@le|@lt", "high": "@gt|@ge", "known": "@known"}
    for key, field in fields.items():
        _add_constraint(element, "unique", f"{name}.each-{key}-once", "*", field)


def _add_constraint(element: Element, kind: str, name: str, selector: str, field: str) -> None:
    constraint = _add(element, kind, name=name)
    _add(constraint, "selector", xpath=selector)
    _add(constraint, "field", xpath=field)


# The assertions of XSD 1.1.

_BRANCHES = f"*[not(self::{HEADER_TAG})]"
_LABEL = "normalize-space(string-join(text(), ''))"
_HAS_LEAF_KEY = " or ".join(f"@{key}" for key in LEAF_KEYS)
_IS_FIXED = "string(@fixed) eq 'true'"
_LEAVES = f"descendant::*[{' or '.join(f'@{key}' for key in TEST_KEYS)}][not(*)]"


def _node_assertions(features: Sequence[Attribute], target: Attribute, partial: bool) -> list[str]:
    """Return the assertions about every node and its children."""
    first = f"name({_BRANCHES}[1])"
    members = (
        "(for $v in */@value return replace(string($v), ' ', '_x0020_'),"
        " for $m in data(*/@in) return tokenize(string($m), ' +'))"
    )
    is_answer = f"{_LABEL} = {_xpath_classes(target)}"
    if not target.values:
        is_answer = f"matches({_LABEL}, '^-?{WEIGHT}$')"
    tests = [
        # Siblings test one attribute.
        f"every $branch in {_BRANCHES} satisfies name($branch) eq {first}",
        # A node has either branches or an answer.
        f"if ({_BRANCHES}) then {_LABEL} eq '' and not({_HAS_LEAF_KEY}) else {is_answer}",
        # Thresholds come in matching pairs.
        f"empty(*[@le or @gt or @lt or @ge])"
        f" or (count({_BRANCHES}) eq 2 and (*/@le = */@gt or */@lt = */@ge))",
        # So do the tests of whether a value is known, which leave no missing value over.
        f"empty({_BRANCHES}[@known]) or (count({_BRANCHES}) eq 2"
        f" and count({_BRANCHES}[@known]) eq 2 and empty({_BRANCHES}[string(@missing) eq 'true']))",
        # No value has two branches.
        f"count({members}) eq count(distinct-values({members}))",
        # At most one branch takes missing values.
        f"count({_BRANCHES}[string(@missing) eq 'true']) le 1",
        # Probabilities add up to 1.
        f"empty(@p) or abs(sum({_xpath_numbers('@p')}) - 1) le {SUM_TOLERANCE:f}",
    ]
    if not partial:  # Every value has a branch.
        names = _xpath_sequence(escape_name(feature.name) for feature in features)
        sizes = ", ".join(str(len(feature.values)) for feature in features)
        size = f"(for $i in index-of({names}, {first}) return ({sizes})[$i])"
        tests.append(f"empty(*[@value or @in]) or count({members}) = {size}")
    return tests


def _root_assertions(target: Attribute) -> list[str]:
    """Return the assertions that need the header, or the whole tree.

    Labels that depend on costs, and monotone order, are checked only by ``treexml validate``.
    """
    tests = [
        # The header comes first.
        f"empty(*[position() gt 1][self::{HEADER_TAG}])",
        # After format 1, all leaves have counts or none has.
        f"string({HEADER_TAG}[1]/@version) eq '1' or empty({_LEAVES}[@counts])"
        f" or empty({_LEAVES}[not(@counts)])",
    ]
    if not target.values:
        return tests
    counts, classes = _xpath_numbers("@counts"), _xpath_classes(target)
    leaf_weight = f"{_xpath_numbers('if ($leaf/@p) then $leaf/@p else $leaf/@counts')}[$k]"
    parent_weight = (
        f"sum($leaf/../{_LEAVES}[@counts]/{counts}[$k])"
        f" + count($leaf/../{_LEAVES}[not(@counts)][{_LABEL} = {classes}[$k]])"
    )
    return [
        *tests,
        # A leaf's label is its most probable class, unless it is fixed.
        f"exists({HEADER_TAG}/cost) or (every $leaf in descendant-or-self::*[@counts or @p]"
        f"[not({_IS_FIXED})] satisfies {_label_is_best(leaf_weight, target)})",
        # A leaf that no row reached has its parent's label.
        f"exists(({HEADER_TAG}/cost, .//@p))"
        f" or (every $leaf in {_LEAVES}[@counts][sum({counts}) eq 0]"
        f"[not({_IS_FIXED})] satisfies {_label_is_best(parent_weight, target)})",
    ]


def _label_is_best(weight: str, target: Attribute) -> str:
    """Return XPath for whether $leaf's label ties with the heaviest class.

    `weight` is an expression for the weight of class $k.
    """
    weights = f"(for $k in 1 to {len(target.values)} return {weight})"
    return (
        f"(every $all in sum({weights}), $most in max({weights}),"
        f" $k in index-of({_xpath_classes(target)}, $leaf/{_LABEL})"
        f" satisfies ({weight}) ge $most - {TIE:f} * $all)"
    )


def _xpath_numbers(attribute: str) -> str:
    """Return XPath for the numbers of a list, whether the validator gives it typed or as text."""
    joined = f"string-join(for $n in data({attribute}) return string($n), ' ')"
    return f"(for $c in tokenize({joined}, ' +') return number($c))"


def _xpath_sequence(texts: Iterable[str]) -> str:
    return "(" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts) + ")"


def _xpath_classes(target: Attribute) -> str:
    return _xpath_sequence(
        re.sub("[ \t\r\n]+", " ", escape_label(label)) for label in target.values
    )


# Validating.


def loading_schema(tree: Tree) -> etree.XMLSchema:
    """Build the schema that a file must pass after the loader's own checks."""
    features = [tree.attributes[index] for index in tree.tested]
    schema = build_schema(features, tree.attributes[tree.target], partial=True)
    # The loader has already checked what the identity constraints do, and they take libxml2
    # several times as long as all the rest.
    etree.strip_elements(schema, *(f"{{{_XS}}}{tag}" for tag in ("key", "keyref", "unique")))
    return etree.XMLSchema(schema)


def load_schema(source: XmlSource) -> etree.XMLSchema:
    """Load a user's XSD. It must be XSD 1.0, and must not refer to other files."""
    content, file = read_bytes(source)
    root = parse(content, file)
    references = [f"{{{_XS}}}{tag}" for tag in ("include", "import", "redefine", "override")]
    for element in root.iter(*references):
        message = "this schema refers to another one, which is never loaded; paste that in instead"
        raise TreeXMLError(message, file, line_of(element))
    for element in root.iter(f"{{{_XS}}}assert"):
        message = "this is XSD 1.1, which libxml2 cannot run; use the 1.0 schema here"
        raise TreeXMLError(message, file, line_of(element))
    try:
        return etree.XMLSchema(root)
    except etree.XMLSchemaParseError as error:
        line = next((entry.line for entry in cast(Any, error).error_log if entry.line > 0), 1)
        raise TreeXMLError(f"this is not a usable XSD ({error}); repair it", file, line) from None


def schema_faults(schema: etree.XMLSchema, root: Element) -> list[tuple[int, str]]:
    """Validate a document, and return the line and message of each fault."""
    try:
        if schema.validate(root):
            return []
    except etree.XMLSchemaValidateError:  # Its log says why.
        pass
    faults: list[tuple[int, str]] = []
    for entry in cast(Any, schema.error_log):
        line = entry.line or 1
        # A bad value also breaks each identity constraint that reads it. Report it only once.
        if entry.type_name == "SCHEMAV_CVC_IDC" and faults and faults[-1][0] == line:
            continue
        message = re.sub(r"\[facet '\w+'\] ", "", entry.message).rstrip(".\n")
        message = re.sub(r"^Element '([^']*)'(?:, attribute '([^']*)')?:", _format_subject, message)
        faults.append((line, f"the schema does not allow this {message}"))
    return faults


def _format_subject(match: re.Match[str]) -> str:
    return f"{match[2]}= of <{match[1]}>:" if match[2] else f"<{match[1]}>:"
